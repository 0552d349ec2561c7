//! What the model is told of a broken call, and how much of the answer goes with that call.

use tabtape::gateway::prompt::FollowUp;

use super::property::{CONVERSATION, play_any_split};
use super::{check, check_arguments, check_unchanged, spell};

/// Each answer must be asked for again for this reason, and none of it may reach the client.
#[track_caller]
fn check_reason(why: &str, answers: &[&str]) {
    for answer in answers {
        let outcome = play_any_split(&CONVERSATION, &spell(answer));
        assert_eq!(outcome.follow_up, Some(FollowUp::BrokenCall(why.into())), "{answer}");
        assert_eq!(outcome.text, "", "{answer}");
    }
}

#[test]
fn a_call_that_stops_early_is_said_to_be_cut_short() {
    check_reason(
        "it is cut short",
        &[
            "«",
            "<function=list>",
            "<｜tool▁call▁begin｜>",
            r#"«{"name":"read","arguments":{"path":"/et"#,
            r#"read{"path":"/et"#,
            r#"<|message|>read{"path":"/et"#,
        ],
    );
}

#[test]
fn pieces_in_no_known_order_are_said_to_be_in_the_wrong_syntax() {
    check_reason(
        "it is not in the syntax asked for",
        &[
            "«open the file»",
            "«read path=a",
            r#"«"name":"read""#,
            "<read>\n<path>a</path>\n</div>",
            r#"<invoke name="list" path="a">{"order":"size"}</invoke>"#,
        ],
    );
}

#[test]
fn json_with_no_one_reading_is_said_to_be_invalid() {
    check_reason(
        "it is not valid JSON",
        &[
            r#"«{"name":"read","arguments":{"path":nothing}}»"#,
            r#"«§,"limit":2}»"#,
            // With one key, more than the last brace may be missing.
            r#"«{"function":§»"#,
        ],
    );
}

#[test]
fn a_missing_half_of_a_pair_is_named() {
    check_reason(
        "a quotation mark in a string is not escaped",
        &[r#"«{"name":"run_shell","arguments":{"command":"echo "hi there"}}»"#],
    );
    check_reason(
        "an argument's closing tag is missing",
        &["<function=write><parameter=path>a<parameter=content>b</parameter></function>"],
    );
}

#[test]
fn an_unknown_tool_is_named_if_the_syntax_shows_that_it_was_called() {
    check_reason(
        "`open` is not one of the tools on offer",
        &["«open{}»", "<tool_call>open{}</tool_call>", "<|tool_call>open{}<tool_call|>"],
    );
    check_reason(
        "`functions.open` is not one of the tools on offer",
        &[
            "<|channel|>commentary to=functions.open <|constrain|>json<|message|>{}<|call|>",
            "<|start|>assistant to=functions.open<|channel|>commentary json<|message|>{}<|call|>",
        ],
    );
}

#[test]
fn only_a_number_may_follow_a_tool_s_name_and_a_colon() {
    check(&[(r#"«read:12{"path":"a"}»"#, "¶")]);
    check_reason("`read:all` is not one of the tools on offer", &[r#"«read:all{"path":"a"}»"#]);
}

#[test]
fn a_call_may_be_nested_a_hundred_deep() {
    // The call and its arguments are the first two levels.
    let nested = |lists| format!(r#"{{"x":{}{}}}"#, "[".repeat(lists), "]".repeat(lists));
    check_arguments("list", &[(&nested(98), &nested(98))]);
    let call = format!(r#"«{{"name":"list","arguments":{}}}»"#, nested(99));
    check_reason("it is nested too deeply", &[&call]);
}

#[test]
fn a_broken_call_ends_with_its_own_closing_tags() {
    check(&[
        ("«{x}» After.", "After.✗"),
        ("«{x y\n```\nz}»", "✗"),
        ("«{x}»</div>", "</div>✗"),
        ("<function_calls>«{x}»\n</function_calls>\nAfter.", "After.✗"),
    ]);
}

#[test]
fn bare_json_that_is_broken_is_a_call_only_if_it_has_arguments() {
    check(&[(r#"{"name":"read","args":1 2}"#, "✗")]);
    check_unchanged(&[r#"{"name":"read","size":1 2}"#]);
}
