//! Finding calls in text. Every example is also fed in chunks of several sizes.

#[path = "../properties/bridge.rs"]
pub mod property;

mod arguments;
mod broken;
mod code;
mod intent;
mod markup;
mod streaming;

use std::sync::Arc;

use property::{CONVERSATION, play, play_any_split};
use proptest::prelude::*;
use proptest::sample::select;
use tabtape::gateway::bridge::MAX_CALL_BYTES;
use tabtape::gateway::conversation::{Conversation, Output};
use tabtape::gateway::reply::Reply;
use tabtape::model::TurnEvent;

use crate::support::{replay_seeds, seeded};

/// `«` and `»` stand for our two tags, and `§` for a call of `read` as a JSON object.
fn spell(text: &str) -> String {
    text.replace('«', "<dsh_function_call>")
        .replace('»', "</dsh_function_call>")
        .replace('§', r#"{"name":"read","arguments":{"path":"a"}}"#)
}

/// Each answer must give its transcript: the trimmed text, each call in `⟦⟧`, and `✗` for a
/// further turn. `¶` stands for the call that `§` spells.
#[track_caller]
fn check(examples: &[(&str, &str)]) {
    check_in(&CONVERSATION, examples);
}

/// The same as [`check`], with other tools on offer or another choice among them.
#[track_caller]
fn check_in(conversation: &Arc<Conversation>, examples: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (answer, expected) in examples {
        let outcome = play_any_split(conversation, &spell(answer));
        let mut transcript = outcome.text.trim().to_owned();
        transcript.extend(outcome.calls.iter().map(|(name, json)| format!("⟦{name} {json}⟧")));
        transcript.extend(outcome.follow_up.as_ref().map(|_| "✗"));
        if transcript != spell(expected).replace('¶', r#"⟦read {"path":"a"}⟧"#) {
            wrong.push(format!("{answer:?}\n    {outcome:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn check_all(answers: &[&str], expected: &str) {
    check(&Vec::from_iter(answers.iter().map(|answer| (*answer, expected))));
}

#[track_caller]
fn check_unchanged(answers: &[&str]) {
    check(&Vec::from_iter(answers.iter().map(|answer| (*answer, *answer))));
}

/// Each call of `tool` must be delivered with these arguments, or asked for again if there are none.
#[track_caller]
fn check_arguments(tool: &str, examples: &[(&str, &str)]) {
    let spelt = Vec::from_iter(examples.iter().map(|(written, mended)| {
        let expected =
            if mended.is_empty() { "✗".into() } else { format!("⟦{tool} {mended}⟧") };
        (format!(r#"«{{"name":"{tool}","arguments":{written}}}»"#), expected)
    }));
    check(&Vec::from_iter(spelt.iter().map(|(answer, expected)| (&**answer, &**expected))));
}

#[test]
fn calls_and_text_keep_their_order() {
    check(&[
        ("Before. «§» and «§» After.", "Before.  and  After.¶¶"),
        ("before «§» after", "before  after¶"),
        ("«\n § \n»\n«§»\n", "¶¶"),
        ("list«§»", "list¶"),
        ("«§ Done.", "Done.¶"),
        ("«§}»»</div>", "</div>¶"),
        ("You're right, the format was wrong.\n«§»", "You're right, the format was wrong.¶"),
        ("The fix looks like this:\n«§»", "The fix looks like this:¶"),
    ]);
}

#[test]
fn slips_in_our_syntax_are_mended() {
    check_all(
        &[
            "«§",
            "«§</dsh_fun",
            "«§</｜DSML｜invoke>\n</｜DSML｜function_calls>",
            "«§</parameter>»",
            "«```json\n§\n```»",
            "<dsh_function_call§»",
            "<function_calls>\n«§»\n</function_calls>",
            "§»",
            r#"«{"name":"read","arguments":{"path":"a"}»"#,
            r#"«{'name': 'Read', arguments: {path: 'a',},}»"#,
            r#"«{"name":"read","arguments":{},"path":"a"}»"#,
            r#"«{"name":"read","path":"a","id":"call_1","type":"function"}»"#,
            r#"<dsh_function_call name="read">{"path":"a"}»"#,
            "«read(path=\"a\")»",
        ],
        "¶",
    );
}

#[test]
fn each_model_s_own_syntax_is_read() {
    check_all(
        &[
            "<tool_call>\n§\n</tool_call>",
            "<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
            "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
            "<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
            "<function=read><parameter=path>a</parameter></function></tool_call>",
            "<function=read>\n<parameter=path>a</parameter>",
            r#"<function=read>{"path":"a"}</function>"#,
            "<minimax:tool_call>\n<invoke name=\"read\">\n<parameter name=\"path\">a</parameter>\n</invoke>\n</minimax:tool_call>",
            "<｜｜DSML｜｜ calls><｜｜DSML｜｜ invoke name=\"read\"><｜｜DSML｜｜ parameter name=\"path\" string=\"true\">a</｜｜DSML｜｜ parameter></｜｜DSML｜｜ invoke></｜｜DSML｜｜ calls>",
            "<|DSML|invoke name=\"read\"><|DSML|parameter name=\"path\">a</|DSML|parameter></|DSML|invoke>",
            r#"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path":"a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜><｜end▁of▁sentence｜>"#,
            "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{\"path\":\"a\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
            r#"<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>"#,
            r#"<|tool_call>call:read{path:<|"|>a<|"|>}<tool_call|>"#,
            r#"<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"path":"a"}<|call|>"#,
            "<|FunctionCallBegin|>[§]<|FunctionCallEnd|>",
            "[TOOL_CALLS] [§]",
            r#"[TOOL_CALLS]read[ARGS]{"path":"a"}"#,
            "<tool_use><name>read</name><arguments><path>a</path></arguments></tool_use>",
            "<read>\n<path>a</path>\n</read>",
            "<read path=\"a\"/>",
            "Action: read\nAction Input: {\"path\": \"a\"}",
            "[read(path='a')]",
            "functions.read({\"path\": \"a\"})",
            "read\n{\"path\": \"a\"}",
            "§",
            "```json\n§\n```",
            "```\n«§»\n```",
            "`«§»`",
            r#"{"tool_calls":[{"id":"1","type":"function","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}]}"#,
            r#"{"tool":"read","path":"a"}"#,
        ],
        "¶",
    );
    check_all(&["<tool_calls>\n§\n§\n</tool_calls>", "§\n§", "```json\n§\n§\n```", "[§, §]"], "¶¶");
    check_all(&["<tool_call>list</tool_call>", "<invoke name=\"list\"/>"], "⟦list {}⟧");
}

#[test]
fn a_value_between_tags_is_text_until_the_schema_says_otherwise() {
    let call = |name: &str, arguments: [(&str, &str); 2]| {
        let parameter = |(key, value)| format!("<parameter={key}>{value}</parameter>");
        format!("<function={name}>{}</function>", arguments.map(parameter).concat())
    };
    check(&[
        (&call("read", [("path", "7"), ("limit", "7")]), r#"⟦read {"path":"7","limit":7}⟧"#),
        (
            &call("write", [("path", "a"), ("content", "\n  <b></parameter> {}\n\n")]),
            r#"⟦write {"path":"a","content":"  <b></parameter> {}\n"}⟧"#,
        ),
    ]);
}

#[test]
fn a_reply_that_ends_in_a_call_is_no_final_answer() {
    check(&[
        ("One moment. <tool_call>§</tool_call>", "One moment.¶"),
        ("The config may be wrong.\n§", "The config may be wrong.¶"),
        ("I'll read it first:\n```json\n§\n```", "I'll read it first:¶"),
        ("先看一下配置：\n```json\n§\n```", "先看一下配置：¶"),
        ("我来读取文件。<function=read><parameter=path>a</parameter>", "我来读取文件。¶"),
        ("<tool_call>§</tool_call>\nWaiting for it.", "Waiting for it.¶"),
    ]);
}

#[test]
fn what_has_no_one_reading_is_asked_for_again_and_leaks_nothing() {
    check_all(
        &[
            r#"«{"name":"read","arguments":{"path":"/et"#,
            "«",
            "«f(1)»",
            "«§,\"limit\":2}»",
            r#"«{"name":"list","arguments":{},"depth":2}»"#,
            r#"«{"name":"read","arguments":{"path":"a"},"path":"b"}»"#,
            r#"«{"name":"open","arguments":{}}»"#,
            r#"<tool_call>{"name":"open","arguments":{}}</tool_call>"#,
            "<tool_call>read path=a</tool_call>",
            "<function=list><parameter=path>sr",
            "<function=write><parameter=path>a<parameter=content>b</parameter></function>",
            "<function=list>",
            r#"{"name":"read","arguments":{"path":"/et"#,
            "```json\n{\"name\":\"read\",\"arguments\":{\"path\":a b}}\n```",
            "read(\"a\")",
        ],
        "✗",
    );
}

#[test]
fn prose_that_quotes_or_explains_a_call_stays_prose() {
    check_unchanged(&[
        "The `«` tag opens a call.",
        "Write ``a ` «§»`` so.",
        "The « tag opens a call.",
        "Put it between « and » tags.",
        "To use a tool I write «§» and the program runs it.",
        "A call looks like this:\n«§»",
        "Like this:\n  ```xml\n«§»\n``\n«§»\n```",
        "````\n```\n«§»\n````",
        "> «§»",
        "Qwen's format is:\n<tool_call>§</tool_call>",
        "<tool_call>§</tool_call>\nThat is the format that Qwen uses.",
        "Here is the request body:\n```json\n§\n```",
        "调用格式如下：\n```json\n§\n```",
        "```json\n§\n```\nThat reads the file.",
        "```python\nread(path=\"a\")\n```",
        "read(path) returns the text.",
        "read(\"a\") returns the text.",
        r#"{"name":"Ada","arguments":3}"#,
        r#"{"name":"read","description":"Reads.","parameters":{"type":"object"}}"#,
        r#"{"name":"read"}"#,
        r#"{"id":3,"name":"list"}"#,
        "<tool_call> is a tag",
        "a < b, <dsh_function",
        "<list> of things",
        "list<sup>1</sup>",
        "Action: read the manual",
        "read",
    ]);
}

#[test]
fn code_that_is_never_closed_hides_no_call() {
    check(&[
        ("`a` «§»", "`a`¶"),
        ("it`s «§»", "it`s¶"),
        ("```\nx\n```\n«§»", "```\nx\n```¶"),
        ("use ``` to fence\n«§»", "use ``` to fence¶"),
        ("```sh\nls\n«§»", "```sh\nls¶"),
    ]);
}

#[test]
fn a_made_up_turn_or_result_ends_the_answer() {
    check(&[
        ("Shall I?\n\n[User]\nYes.\n\n[Assistant]\n«§»", "Shall I?"),
        ("«§»\nWait.\n [Result of f, call 1]\nx\n«§»", "Wait.¶"),
        ("«§»[Error from f", "¶"),
        ("<tool_call>§</tool_call>\n<tool_response>\nx\n</tool_response>\nIt says x.", "¶"),
        (
            "[Result of a vote]\n«§» See [Result of it].",
            "[Result of a vote]\n See [Result of it].¶",
        ),
        (r#"<think>«{"name":"list"}»</think>«§»"#, "¶"),
    ]);
}

#[test]
fn strings_are_mended_where_they_have_one_reading() {
    let command = |text: &str| format!(r#"{{"command":"{text}"}}"#);
    let examples = [
        ("x\ny\t»,}", r"x\ny\t»,}"),
        (r"grep \d+", r"grep \\d+"),
        (r#"echo "hi" there"#, r#"echo \"hi\" there"#),
        (r#"print("a")"#, r#"print(\"a\")"#),
        (r"it\'s \ud83d\ude00", "it's 😀"),
        (r"class C:\n\tpass", r"class C:\n\tpass"),
        (r"a\nb \d", ""),
        (r"type C:\temp\notes.txt", ""),
        (r#"a" "quiet": "b"#, ""),
    ];
    for (written, mended) in examples {
        let mended = if mended.is_empty() { String::new() } else { command(mended) };
        check_arguments("run_shell", &[(&command(written), &mended)]);
    }
    check_arguments(
        "read",
        &[
            (r#"{"path":"C:\temp\notes.txt"}"#, r#"{"path":"C:\\temp\\notes.txt"}"#),
            (r#"{"path":"C:\users\new"}"#, r#"{"path":"C:\\users\\new"}"#),
            (r#"{"path":"C:\\temp"}"#, r#"{"path":"C:\\temp"}"#),
            (r#"{"path":"\u96e8.txt"}"#, r#"{"path":"雨.txt"}"#),
        ],
    );
}

#[test]
fn arguments_are_held_to_the_schema() {
    check_arguments(
        "read",
        &[
            (r#"{"path":"a","limit":"20"}"#, r#"{"path":"a","limit":20}"#),
            (r#"{"path":7,"limit":null}"#, r#"{"path":"7"}"#),
            (
                r#"{"Path":"a","n":123456789012345678901}"#,
                r#"{"path":"a","n":123456789012345678901}"#,
            ),
            (r#"{"path":"a","limit":"many"}"#, ""),
            (r#"{"path":{"a":1}}"#, ""),
            (r#"{"path":"a","path":"b"}"#, ""),
        ],
    );
    check_arguments(
        "list",
        &[
            (r#"{"arguments":{"path":"a"}}"#, r#"{"path":"a"}"#),
            (r#"{"name":"list","arguments":{"path":"a"}}"#, r#"{"path":"a"}"#),
            (r#"{"order":"Size"}"#, r#"{"order":"size"}"#),
            (r#"{"order":"age"}"#, ""),
            ("null", "{}"),
        ],
    );
    check_arguments("edit", &[(r#"{"edits":"[{\"line\":\"2\"}]"}"#, r#"{"edits":[{"line":2}]}"#)]);
    check(&[
        (r#"«{"name":"edit","arguments":{},"id":"7"}»"#, r#"⟦edit {"id":"7"}⟧"#),
        (r#"«{"name":"edit","arguments":{},"id":"call_7"}»"#, "⟦edit {}⟧"),
        (
            r#"«{"name":"RunShell","arguments":{"command":"ls"}}»"#,
            r#"⟦run_shell {"command":"ls"}⟧"#,
        ),
    ]);
}

#[test]
fn prose_and_ordinary_code_are_not_held_back() {
    let text = spell("See `«`, <b> and {x}.\n```json\n{\"a\": 1}\n```\n[1] read on, and so on.");
    let mut reply = Reply::new(CONVERSATION.clone(), 1);
    reply.handle(TurnEvent::Text(&text));
    assert_eq!(Vec::from_iter(reply.outputs()), [Output::Text(text)]);
}

#[test]
fn a_call_past_the_limit_is_an_error() {
    let error = |bytes: usize| {
        let call = format!(r#"«{{"name":"list","arguments":{{"path":"{}"}}}}»"#, "x".repeat(bytes));
        play(&CONVERSATION, [spell(&call)]).error
    };
    assert_eq!(error(MAX_CALL_BYTES - 100), None);
    assert_eq!(error(MAX_CALL_BYTES).unwrap(), "a tool call is over the limit of 8388608 bytes");
}

/// Were any of these quadratic, this would not end.
#[test]
fn text_that_keeps_starting_a_call_is_read_once() {
    for start in
        ["```\n«\n", "`«", "<|a|> b ", "{\"name\":\"read\" x\n", "read(", "<read><a>", "[§,"]
    {
        play(&CONVERSATION, std::iter::repeat_n(spell(start), 20_000));
    }
}

const PIECES: &[&str] = &[
    "«",
    "»",
    "§",
    "<dsh_",
    "<tool_call>",
    "<function=read>",
    "<parameter=path>",
    "</parameter>",
    "<|end|>",
    "<think>",
    "</think>",
    "[Result of ",
    "[User]",
    "[Assistant]",
    "Action:",
    "read",
    "(",
    ")",
    "</",
    "<",
    ">",
    "{",
    "}",
    "[",
    "]",
    ",",
    "\"",
    "\\",
    "\"name\"",
    "`",
    "```",
    "~~~",
    "json",
    "\n",
    " ",
    "雨",
    "text",
];

proptest! {
    #![proptest_config(seeded(600))]
    #[test]
    fn any_split_gives_one_result(pieces in prop::collection::vec(select(PIECES), 0..24)) {
        property::holds(spell(&pieces.concat()).as_bytes());
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("bridge", property::holds);
}

#[test]
fn an_operator_with_bars_is_no_special_token() {
    check(&[("<|>r«§»", "<|>r¶"), ("<||>r«§»", "<||>r¶")]);
}

#[test]
fn a_special_token_is_no_call_by_itself() {
    check_unchanged(&["<|endoftext|>", "It is <|endoftext|>", "<|o>"]);
    check(&[("<|o|>r«§»", "<|o|>r¶")]);
}

#[test]
fn without_markup_a_word_with_a_mark_at_its_end_is_not_the_tool() {
    check_unchanged(&["read-{", "_read{", r#"read.{"path":"a"}"#]);
    check(&[("read-{«§»", "read-{¶"), ("«§»read-{", "read-{¶"), (r#"Read{"path":"a"}"#, "¶")]);
}

#[test]
fn words_in_an_address_or_a_file_name_say_nothing_of_a_call() {
    check(&[
        ("https://example.com/tools «§»", "https://example.com/tools¶"),
        ("src/parser/tags.rs:\n«§»", "src/parser/tags.rs:¶"),
    ]);
    check_unchanged(&["A call in tags.rs, e.g. «§»"]);
}
