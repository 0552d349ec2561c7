//! From turns to one answer: repairs, continuations, tool choice, JSON output and limits.

use std::sync::Arc;

use serde_json::{Value, json};
use tabtape::gateway::api;
use tabtape::gateway::conversation::{Conversation, Output, Usage};
use tabtape::gateway::reply::{Next, Reply};
use tabtape::model::TurnEvent;

use super::rig::chat;

fn decode(request: &Value) -> Arc<Conversation> {
    api::read(request.to_string().as_bytes(), api::chat::decode).unwrap().conversation.into()
}

/// Plays `turns`, where `«f {…}»` is a call, whole and then a character at a time. The transcript
/// has the text, each follow-up's reason in `⟨⟩`, each call in `⟦⟧`, and how the answer ended.
#[track_caller]
fn check(request: &Value, turns: &[&str], expected: &str) {
    let call = regex::Regex::new(r"«(\S+) ([^»]*)»").unwrap();
    let spell = |turn| {
        call.replace_all(
            turn,
            r#"<dsh_function_call>{"name":"$1","arguments":$2}</dsh_function_call>"#,
        )
    };
    let conversation = decode(request);
    for size in [usize::MAX, 1] {
        let (mut reply, mut transcript) = (Reply::new(conversation.clone(), 1), String::new());
        for turn in turns.iter().copied().map(spell) {
            for chunk in Vec::from_iter(turn.chars()).chunks(size) {
                reply.handle(TurnEvent::Text(&String::from_iter(chunk)));
            }
            let next = reply.end_turn(&[]);
            transcript.extend(reply.outputs().map(|output| match output {
                Output::Text(text) | Output::Reasoning(text) => text,
                Output::Call(call) => format!("⟦{} {}⟧", call.name.bare, call.arguments),
            }));
            transcript += &match next {
                Ok(Next::FollowUp(follow_up)) => format!("⟨{follow_up:?}⟩"),
                Ok(Next::Finish(finish)) => format!(" {:?}", finish.reason),
                Err(error) => format!(" {}", error.kind.code()),
            };
        }
        assert_eq!(transcript, expected, "in chunks of {size}");
    }
}

/// Offers `f`, which needs `a`, and `g`.
fn with_tools(mut extra: Value) -> Value {
    let tool = |name, required| {
        json!({
            "type": "function",
            "function": {"name": name, "parameters": {"required": required}},
        })
    };
    extra["tools"] = json!([tool("f", json!(["a"])), tool("g", json!([]))]);
    chat("Hi", extra)
}

const NEEDS_A: &str = r#"⟨BrokenCall("for `f`, `arguments` needs the field \"a\"")⟩"#;

#[test]
fn a_repaired_call_takes_the_place_of_the_broken_one() {
    let (request, broken) = (with_tools(json!({})), "«g {\"n\":1}»\n«f {}»\n«g {\"n\":2}»");
    let expected = format!(r#"{NEEDS_A}⟦g {{"n":1}}⟧⟦f {{"a":1}}⟧⟦g {{"n":2}}⟧ Calls"#);
    check(&request, &[broken, r#"«f {"a":1}»"#], &expected);
    check(&request, &[broken, r#"«g {"n":1}»«f {"a":1}»«g {"n":2}»"#], &expected);
    check(&request, &["«g {}»«g {}»"], "⟦g {}⟧⟦g {}⟧ Calls");
}

#[test]
fn one_repair_is_all_and_no_call_survives_its_failure() {
    let request = with_tools(json!({}));
    check(&request, &["«g {}»«f {}»", "«f {}»"], &format!("{NEEDS_A} invalid_model_output"));
    check(
        &request,
        &["So.«g {}»«f {}»", "Sorry."],
        &format!("So.{NEEDS_A}\n\nSorry. invalid_model_output"),
    );
    check(&request, &["«f {}»", " "], &format!("{NEEDS_A} empty_reply"));
}

#[test]
fn arguments_are_found_in_the_forms_that_models_write() {
    let (request, tag) = (with_tools(json!({})), "<dsh_function_call>");
    check(&request, &[r#"«f "{\"a\": 1.10}"»"#], r#"⟦f {"a":1.10}⟧ Calls"#);
    check(
        &request,
        &[&format!(r#"{tag}{{"name":"f","parameters":{{"a":1}}}}"#)],
        r#"⟦f {"a":1}⟧ Calls"#,
    );
    check(
        &request,
        &[&format!(r#"{tag}{{"name":"g","id":"x","type":"function"}}"#)],
        "⟦g {}⟧ Calls",
    );
    check(
        &request,
        &[&format!(r#"{tag}{{"name":"g","a":1}}"#)],
        r#"⟨BrokenCall("`a` is not inside `arguments`")⟩"#,
    );
    check(&request, &["«g [1]»"], r#"⟨BrokenCall("its `arguments` is not a JSON object")⟩"#);
}

#[test]
fn an_announcement_is_continued_twice_at_most() {
    let step = "Let me check.";
    check(&with_tools(json!({})), &[step, "«g {}»"], &format!("{step}⟨Continue⟩⟦g {{}}⟧ Calls"));
    check(&with_tools(json!({})), &[step; 3], &format!("{step}⟨Continue⟩⟨Continue⟩ End"));
    for in_vain in ["Done.", " "] {
        check(&with_tools(json!({})), &[step, in_vain], &format!("{step}⟨Continue⟩ End"));
    }
    check(&with_tools(json!({})), &[&format!("{step}«g {{}}»")], &format!("{step}⟦g {{}}⟧ Calls"));
    check(&with_tools(json!({"stop": "."})), &[step], r#"Let me check StopString(".")"#);
    for request in [chat("Hi", json!({})), with_tools(json!({"tool_choice": "none"}))] {
        check(&request, &[step], &format!("{step} End"));
    }
}

#[test]
fn tool_choice_is_enforced() {
    let (none, required) = (
        with_tools(json!({"tool_choice": "none"})),
        with_tools(json!({"tool_choice": "required"})),
    );
    check(&none, &["Fine.«g {}»"], "Fine. End");
    check(&none, &["«g {}»", "Fine."], "⟨UnwantedCall⟩Fine. End");
    check(&required, &["No.", "«g {}»"], "No.⟨MissingCall⟩⟦g {}⟧ Calls");
    let single = with_tools(json!({"parallel_tool_calls": false}));
    check(&single, &["«g {}»«f {}»"], "⟦g {}⟧ Calls");
    check(
        &single,
        &["«f {}»«g {}»", r#"«f {"a":1}»"#],
        &format!(r#"{NEEDS_A}⟦f {{"a":1}}⟧ Calls"#),
    );
}

#[test]
fn json_output_is_bare_and_fits_its_schema() {
    let format = |schema| {
        json!({
            "response_format": {"type": "json_schema", "json_schema": {"schema": schema}},
        })
    };
    let (object, list) = (
        chat("Hi", json!({"response_format": {"type": "json_object"}})),
        chat("Hi", format(json!({"type": "array"}))),
    );
    check(&object, &["See [1]:\n```json\n{\"a\": 1}\n```\nDone."], r#"{"a": 1} End"#);
    check(&object, &["Here: {\"a\": [1]} Done."], r#"{"a": [1]} End"#);
    check(
        &object,
        &["[{}]", "[{}"],
        r#"⟨BadJson("it is not a JSON object")⟩ invalid_model_output"#,
    );
    check(&list, &["Here: [{}]."], "[{}] End");
    check(
        &list,
        &["{}"],
        r#"⟨BadJson("it does not fit the schema: `$` must be of type \"array\"")⟩"#,
    );
    check(&with_tools(format(json!({}))), &["First this.«g {}»"], "⟦g {}⟧ Calls");
    let mut limited = object.clone();
    limited["max_tokens"] = 1.into();
    check(&limited, &["{\"a\": 1"], "{\"a\" Length");
    check(&limited, &["{\"a\""], r#"⟨BadJson("it is not valid JSON")⟩"#);
}

#[test]
fn the_stop_string_that_ends_first_wins() {
    let stop = |stop: Value| chat("Hi", json!({"stop": stop}));
    check(&stop(json!(["abcd", "bc"])), &["xabcd"], r#"xa StopString("bc")"#);
    check(&stop(json!(["c", "abc"])), &["xabc"], r#"x StopString("abc")"#);
    check(&stop(json!(["雨雨!", ""])), &["雨雨雨! more"], r#"雨 StopString("雨雨!")"#);
    check(&stop(json!("abc")), &["ab ab"], "ab ab End");
    check(&with_tools(json!({"stop": "a"})), &[r#"«f {"a":1}» a «g {}»"#], r#" ⟦f {"a":1}⟧ Calls"#);
}

#[test]
fn the_limit_cuts_between_characters_and_never_inside_a_call() {
    check(&chat("Hi", json!({"max_tokens": 2})), &["12345678"], "12345678 End");
    check(&chat("Hi", json!({"max_tokens": 2})), &["雨雨雨x"], "雨雨 Length");
    check(&chat("Hi", json!({"max_tokens": 1e30})), &["  a "], "  a  End");
    check(&with_tools(json!({"max_tokens": 7})), &["x«g {}»"], "x⟦g {}⟧ Calls");
    check(&with_tools(json!({"max_tokens": 7, "stop": "y!"})), &["xxy«g {}»"], "xxy Length");
    check(&with_tools(json!({"max_tokens": 15})), &["«f {}»«g {}»«g {}»"], " Length");
    check(&with_tools(json!({"max_tokens": 7})), &["«g {}»«g {}»"], "⟦g {}⟧ Length");
}

#[test]
fn usage_is_estimated_unless_tabbit_reports_it() {
    let conversation = decode(&with_tools(json!({})));
    let usage = |reported: &[TurnEvent]| {
        let mut reply = Reply::new(conversation.clone(), 9);
        let ends = ["Let me check.", "Done."].map(|text| {
            [TurnEvent::Reasoning("12345"), TurnEvent::Text(text)]
                .iter()
                .chain(reported)
                .for_each(|event| reply.handle(*event));
            reply.end_turn(&[])
        });
        let [_, Ok(Next::Finish(finish))] = ends else { panic!("{ends:?}") };
        finish.usage
    };
    assert_eq!(usage(&[]), Usage { input: 9, output: 5, reasoning: 2, estimated: true });
    assert_eq!(
        usage(&[TurnEvent::Usage { input: 4, output: 1 }]),
        Usage { input: 4, output: 2, reasoning: 2, estimated: false }
    );
}

#[test]
fn long_text_is_sent_in_small_deltas() {
    let conversation = decode(&chat("Hi", json!({})));
    let mut reply = Reply::new(conversation.clone(), 1);
    reply.handle(TurnEvent::Text(&"雨".repeat(6000)));
    assert_eq!(
        Vec::from_iter(reply.outputs()),
        [5461, 539].map(|count| Output::Text("雨".repeat(count)))
    );
}

#[test]
fn one_call_past_the_limit_is_broken() {
    let conversation = decode(&with_tools(json!({})));
    for (calls, finishes) in [(1024, true), (1025, false)] {
        let mut reply = Reply::new(conversation.clone(), 1);
        reply.handle(TurnEvent::Text(
            &r#"<dsh_function_call>{"name":"g"}</dsh_function_call>"#.repeat(calls),
        ));
        assert_eq!(matches!(reply.end_turn(&[]).unwrap(), Next::Finish(_)), finishes);
    }
}

#[test]
fn an_answer_ends_where_another_role_s_turn_starts() {
    let said = |role, text| json!({"role": role, "content": text});
    let messages = [said("user", "Hi"), said("assistant", "Hello"), said("user", "Tidy up")];
    let talk = chat("", json!({"messages": messages}));
    check(&talk, &["[Assistant]\nShall I?\n\n[User]\nYes."], "Shall I?\n\n End");
    for text in ["```ini\n[User]\n```", "[User] is a section", "[user]\nname = a"] {
        check(&talk, &[text], &format!("{text} End"));
    }
    // A lone question has no labels, so the model's are its own.
    check(&chat("Hi", json!({})), &["A play:\n[User]\nYes."], "A play:\n[User]\nYes. End");
}

#[test]
fn a_leading_think_block_is_reasoning() {
    let plain = chat("Hi", json!({}));
    let outputs = |text: &str| {
        let mut reply = Reply::new(decode(&plain), 1);
        reply.handle(TurnEvent::Text(text));
        reply.end_turn(&[]).map(|_| Vec::from_iter(reply.outputs()))
    };
    assert_eq!(
        outputs("\n<think>Hm.</think>\n\nHello!").unwrap(),
        [Output::Reasoning("Hm.".into()), Output::Text("Hello!".into())]
    );
    assert_eq!(outputs("<think>Hm.").unwrap_err().kind.code(), "empty_reply");
    check(&plain, &["Use <think>x</think>."], "Use <think>x</think>. End");
    check(&plain, &["<thin"], "<thin End");
    let object = chat("Hi", json!({"response_format": {"type": "json_object"}}));
    check(&object, &["<think>{a}</think>{}"], "{a}{} End");
}

#[test]
fn a_call_in_a_tool_event_is_delivered_and_what_follows_it_is_not() {
    let play = |events: &[TurnEvent]| {
        let mut reply = Reply::new(decode(&with_tools(json!({}))), 1);
        events.iter().for_each(|event| reply.handle(*event));
        let is_over = reply.is_over();
        reply.end_turn(&[]).unwrap();
        let outputs = reply.outputs().map(|output| match output {
            Output::Text(text) | Output::Reasoning(text) => text,
            Output::Call(call) => format!("⟦{}⟧", call.arguments),
        });
        (String::from_iter(outputs), is_over, reply.is_faithful())
    };
    let call = |name, arguments| TurnEvent::ToolCall { name, arguments };
    let calls = [call("f", r#"{"a": 1}"#), TurnEvent::MessageEnd, call("g", "{}")];
    let events = [&[TurnEvent::Text("So.")], &calls[..], &[TurnEvent::Text("Written.")]].concat();
    assert_eq!(play(&events), (r#"So.⟦{"a":1}⟧⟦{}⟧"#.into(), true, false));
    assert_eq!(play(&[call("G", "{}"), TurnEvent::Text("Found.")]), ("Found.".into(), false, true));
    let written = TurnEvent::Text(r#"<dsh_function_call>{"name":"g"}</dsh_function_call>"#);
    assert_eq!(play(&[written, call("g", "{}")]).0, "⟦{}⟧");
}

/// A reply to `request` that has been given `events`.
fn after(request: &Value, events: &[TurnEvent]) -> Reply {
    let mut reply = Reply::new(decode(request), 1);
    events.iter().for_each(|event| reply.handle(*event));
    reply
}

const EVENT_CALL: TurnEvent = TurnEvent::ToolCall { name: "g", arguments: "{}" };

#[test]
fn a_model_that_goes_on_after_a_tool_event_is_not_heard_again() {
    let late_call = TurnEvent::ToolCall { name: "f", arguments: r#"{"a": 1}"# };
    let events = [EVENT_CALL, TurnEvent::MessageEnd, TurnEvent::Text("It worked."), late_call];
    let mut reply = after(&with_tools(json!({})), &events);
    reply.end_turn(&[]).unwrap();
    let outputs = Vec::from_iter(reply.outputs());
    assert!(matches!(&outputs[..], [Output::Call(call)] if call.name.bare == "g"), "{outputs:?}");
}

#[test]
fn ending_a_turn_is_work_only_with_a_call_to_read_or_json_to_check() {
    let tools = with_tools(json!({}));
    let json = chat("Hi", json!({"response_format": {"type": "json_object"}}));
    for (request, event, has_work) in [
        (&tools, TurnEvent::Text("Hello."), false),
        (&tools, TurnEvent::Text(r#"<dsh_function_call>{"name":"g"}"#), true),
        (&tools, EVENT_CALL, true),
        (&json, TurnEvent::Text("Hello."), true),
    ] {
        assert_eq!(after(request, &[event]).has_work(), has_work, "{event:?}");
    }
}

#[test]
fn a_session_that_remembers_more_than_the_client_got_is_not_faithful() {
    for (extra, turns, is_faithful) in [
        (json!({}), &["One, two."][..], true),
        (json!({"stop": "two"}), &["One, two."], false),
        (json!({}), &["Let me check.", "Done."], false),
    ] {
        let mut reply = after(&with_tools(extra), &[]);
        for turn in turns {
            reply.handle(TurnEvent::Text(turn));
            reply.end_turn(&[]).unwrap();
        }
        assert_eq!(reply.is_faithful(), is_faithful, "{turns:?}");
    }
}
