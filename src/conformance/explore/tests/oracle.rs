//! What is expected of a gateway, and what is left to it.

use serde_json::{Value, json};

use super::{capabilities, exchange, with_tools, yaml};
use crate::conformance::explore::oracle::Oracle;
use crate::conformance::gateway::Capabilities;

fn expectation(capabilities: &Capabilities, fields: Value) -> Value {
    Oracle { capabilities, strict: false }.expectation(&exchange(fields), None)
}

fn allows_an_error(expected: &Value) -> bool {
    expected["$any"][1] == json!({ "outcome": "error" })
}

/// What is expected when the model writes a call between these two texts.
fn around_a_call(before: &str, after: &str) -> Value {
    let say = json!([before, { "name": "okapi", "arguments": {} }, after]);
    expectation(&with_tools(), json!({ "turn": { "say": say } }))
}

#[test]
fn each_message_and_the_words_of_each_tool_have_to_reach_the_prompt() {
    let fields = yaml(
        r#"
        request:
          system: be brief
          history: [assistant: "\n\n  indented \n"]
          user: [one, two]
          then: [used: { name: f, arguments: { a: [x y] }, result: three }]
          tools: [{ name: f, description: "a b\x01c<d" }]
        turn: { say: [okapi] }
        "#,
    );
    let prompt = yaml(
        r#"
        $all:
          - $conveys: [be brief]
          - $conveys: ["  indented", one, two, three]
          - $conveys: [a, b, c, d]
          - $conveys: [x, y]
        "#,
    );
    let expected = json!({ "prompt": prompt, "calls": [], "text": "okapi" });
    assert_eq!(expectation(&with_tools(), fields), expected);
}

#[test]
fn a_prompt_lacks_the_words_that_only_an_earlier_conversation_had() {
    let earlier = exchange(yaml("{ request: { user: okapi gecko }, turn: { say: [ibex] } }"));
    let later = exchange(yaml("{ request: { user: okapi }, turn: { say: [kudu] } }"));
    let oracle = Oracle { capabilities: &with_tools(), strict: false };
    assert_eq!(
        oracle.expectation(&later, Some(&earlier))["prompt"],
        yaml("$all: [$conveys: [okapi], $lacks: [gecko, ibex]]")
    );
}

#[test]
fn a_long_prompt_may_fail_unless_the_target_declares_long_prompts() {
    // A prompt is long from 6,001 bytes, of which each message's framing is taken to be 100.
    for (bytes, features, may_fail) in
        [(5_799, "[]", false), (5_800, "[]", true), (5_800, "[long_prompts]", false)]
    {
        let request = json!({ "system": "a", "user": "x".repeat(bytes) });
        let fields = json!({ "request": request, "turn": { "say": ["okapi"] } });
        let expected = expectation(&capabilities(json!({ "features": yaml(features) })), fields);
        assert_eq!(allows_an_error(&expected), may_fail, "{bytes} {features}");
    }
}

#[test]
fn a_blank_message_or_answer_may_fail() {
    for (user, answer, may_fail) in
        [("a", "b", false), ("", "b", true), (" \n\u{feff}", "b", true), ("a", "\u{1c}\t", true)]
    {
        let fields = json!({ "request": { "user": user }, "turn": { "say": [answer] } });
        let expected = expectation(&with_tools(), fields);
        assert_eq!(allows_an_error(&expected), may_fail, "{user:?} {answer:?}");
    }
}

#[test]
fn each_of_several_copies_has_to_get_its_own_answer() {
    let fields = yaml("{ copies: 1, turn: { say: [okapi] } }");
    assert_eq!(expectation(&with_tools(), fields), json!({ "text": "${nonce}okapi" }));
}

#[test]
fn reasoning_is_due_if_it_is_declared_and_whole_and_no_policy_covers_it() {
    let reasons =
        capabilities(yaml("{ features: [reasoning], policies: [{ in: reasoning, matches: z }] }"));
    let reasoning = |capabilities: &Capabilities, turn: &str| {
        let expected = expectation(capabilities, yaml(&format!("turn: {{ {turn} }}")));
        let of_an_answer = expected.pointer("/$any/0").unwrap_or(&expected);
        of_an_answer["reasoning"].clone()
    };
    assert_eq!(reasoning(&reasons, "thinking: [a, b], say: [c]"), "ab");
    assert_eq!(reasoning(&reasons, "thinking: [a], say: [{ name: f, arguments: {} }]"), "a");
    assert_eq!(reasoning(&with_tools(), "thinking: [a], say: [c]"), Value::Null);
    for excused in ["thinking: [' ']", "thinking: [z]", "thinking: [a], faults: ['cut:9']"] {
        assert_eq!(reasoning(&reasons, &format!("{excused}, say: [c]")), Value::Null, "{excused}");
    }
}

#[test]
fn a_call_that_may_only_be_quoted_or_mentioned_is_not_judged() {
    let anything = yaml("$any: [outcome: answer, outcome: error]");
    for (before, after) in [
        ("`\n", ""),
        ("~~~\n", ""),
        ("a <think>\n", ""),
        ("a\n > ", ""),
        ("a \"", ""),
        ("a <|\n", ""),
        ("", "\n|> a"),
        ("I would write ", " here"),
    ] {
        assert_eq!(around_a_call(before, after), anything, "{before:?} {after:?}");
    }
}

#[test]
fn any_other_call_is_judged_with_the_text_before_it() {
    let calls = yaml("[{ name: okapi, arguments: { $exactly: {} } }]");
    for (before, after, text) in [
        ("a ", "", "$trimmed: a"),
        ("a ", " \n", "$trimmed: a"),
        ("> a\n", "", "$trimmed: '> a'"),
        ("\"a\"\n", "", "$trimmed: '\"a\"'"),
        ("a\n", " b", "$in_order: [a]"),
        ("a ", "\nb", "$in_order: [a]"),
        ("a\n", "\n`b`", "$in_order: [a]"),
        // Only some languages trim a byte order mark.
        ("\u{feff}a\n", "", "$in_order: [a]"),
    ] {
        let expected = json!({ "calls": calls, "text": yaml(text) });
        assert_eq!(around_a_call(before, after), expected, "{before:?} {after:?}");
    }
}

#[test]
fn a_dialect_without_escapes_need_not_carry_what_looks_like_its_tags() {
    for (dialect, arguments, is_judged) in [
        ("dsh-json", "a b: <c>", true),
        ("trigger-xml", "a: b", true),
        ("trigger-xml", "a: b<", false),
        ("trigger-xml", "a: b>", false),
        ("trigger-xml", "a b: c", false),
    ] {
        let call = json!({ "name": "f", "arguments": yaml(arguments) });
        let capabilities = capabilities(json!({ "tool_dialect": dialect }));
        let expected = expectation(&capabilities, json!({ "turn": { "say": [call] } }));
        assert_eq!(expected["calls"].is_array(), is_judged, "{dialect} {arguments}");
    }
}

/// The text that is expected when the model says `prose`, with the tool `okapi` on offer.
fn text_beside_a_tool(prose: &str) -> Value {
    let request = json!({ "tools": [{ "name": "okapi", "description": "" }] });
    let fields = json!({ "request": request, "turn": { "say": [prose] } });
    expectation(&with_tools(), fields)["text"].clone()
}

#[test]
fn call_markup_is_left_to_the_gateway_wherever_it_is_in_the_prose() {
    let long = "x".repeat(195);
    for ambiguous in [
        "a <tool_call> b",
        "a <tool_call\n",
        "<<tool_call>",
        "<![CDATA[a]]>]]>",
        &format!("{long}<tool_call>"),
        &format!("{long}{long}<tool_call>{long}{long}"),
    ] {
        assert_eq!(text_beside_a_tool(ambiguous), Value::Null, "{ambiguous}");
    }
    for prose in ["a tool_call", "<![CDATA[a]]>"] {
        assert_eq!(text_beside_a_tool(prose), prose);
    }
}

#[test]
fn a_tools_name_starts_a_call_before_a_bracket_unless_it_ends_a_longer_word() {
    assert_eq!(text_beside_a_tool("an okapi (a)"), Value::Null);
    assert_eq!(text_beside_a_tool("anokapi (a)"), "anokapi (a)");
}

#[test]
fn a_policy_excuses_only_the_texts_that_it_names() {
    let trims = capabilities(json!({ "policies": [{ "in": "answer", "matches": r"^\s" }] }));
    let said = |text| json!({ "request": { "user": " okapi" }, "turn": { "say": ["", text] } });
    let prompt = json!({ "$conveys": [" okapi"] });
    assert_eq!(expectation(&trims, said("a ")), json!({ "prompt": prompt, "text": "a " }));
    assert_eq!(
        expectation(&trims, said(" a")),
        json!({ "$any": [{ "prompt": prompt, "outcome": "answer" }, { "outcome": "error" }] })
    );
}

#[test]
fn our_own_policy_excuses_only_a_cut_closing_tag_after_the_calls() {
    let target = include_bytes!("../../../../conformance/gateway/target.yaml");
    let target: Value = crate::yaml::from_slice(target).unwrap();
    let policies = serde_json::from_value(target["policies"].clone()).unwrap();
    let capabilities = &Capabilities { policies, ..with_tools() };
    let expected = |say: Value| {
        let exchange = exchange(json!({ "turn": { "say": say } }));
        Oracle { capabilities, strict: true }.expectation(&exchange, None)
    };
    let call = json!({ "name": "f", "arguments": {} });
    assert_eq!(expected(json!(["a </b"]))["text"], "a </b");
    assert_eq!(expected(json!(["</b"]))["text"], "</b");
    assert_eq!(expected(json!([call, "\na </b"]))["text"], json!({ "$in_order": ["", "a </b"] }));

    let cut = expected(json!(["a\n", call, "\n</b"]));
    assert_eq!(cut["text"], json!({ "$in_order": ["a"] }));
    assert_eq!(cut["calls"][0]["name"], "f");
}

#[test]
fn a_tools_name_starts_a_call_only_right_after_a_special_token() {
    for ambiguous in ["<|im_end|>okapi", "<|im_end|>\n Okapi", "<|okapi|>"] {
        assert_eq!(text_beside_a_tool(ambiguous), Value::Null, "{ambiguous}");
    }
    for prose in ["<|im_end|> The okapi", "a <| b, said the okapi"] {
        assert_eq!(text_beside_a_tool(prose), prose);
    }
}

#[test]
fn stop_strings_that_overlap_have_no_one_right_answer() {
    let text = |stop: Value| {
        let fields = json!({ "request": { "stop": stop }, "turn": { "say": ["ab", "cde"] } });
        expectation(&with_tools(), fields)["text"].clone()
    };
    assert_eq!(text(json!(["e", "bc", "z"])), "a");
    assert_eq!(text(json!(["bcde", "cd"])), Value::Null);
    assert_eq!(text(json!(["bcd", "cd"])), Value::Null);
}
