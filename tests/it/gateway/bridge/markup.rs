//! What counts as the markup of a call, and where that markup ends.

use serde_json::json;

use super::property::{CONVERSATION, offering, play_any_split};
use super::{check, check_all, check_in, check_unchanged};

#[test]
fn a_special_token_before_a_name_that_is_not_on_offer_is_text() {
    for text in [
        "<|n>k{}",
        "<|n|>k(a=1)",
        "<｜n｜> tools.k {}",
        "<xDSML>k{}",
        "<|n>k<b>x</b>",
        "<|n>k<b>x",
        "<|im_start|>k<|im_end|>",
        r#"<|n>{"name":"k","arguments":{}}"#,
        r#"<|channel|>final<|message|>{"a":1}"#,
    ] {
        check_unchanged(&[text]);
        check(&[(&format!("{text}\n«§»"), &format!("{text}¶"))]);
    }
    check_unchanged(&[r#"<|n>{"k":"<b>" x"#]);
}

#[test]
fn a_special_token_before_a_tool_that_is_on_offer_is_a_call() {
    check_all(&[r#"<|n>read{"path":"a"}"#, "<|n>§"], "¶");
    check(&[(r#"<|n>{"name":"list"}"#, "⟦list {}⟧")]);
}

#[test]
fn a_label_in_brackets_is_markup_and_one_of_plain_words_is_not() {
    check(&[(r#"[TOOL_CALLS] {"name":"list"}"#, "⟦list {}⟧")]);
    check_unchanged(&[r#"Action: {"name":"list"}"#]);
}

#[test]
fn a_call_with_no_arguments_is_not_lost_from_among_others() {
    check_all(
        &[
            "<tool_calls>\n§\n{\"name\":\"list\"}\n</tool_calls>",
            r#"[§, {"name":"list"}]"#,
            r#"{"tool_calls":[§, {"name":"list"}]}"#,
        ],
        "¶⟦list {}⟧",
    );
}

#[test]
fn what_follows_a_closed_call_is_text() {
    for text in ["<b>bold</b>", ", and so on", "]", "}", r#"{"a":1}"#] {
        check(&[(&format!("«§»{text}"), &format!("{text}¶"))]);
    }
}

#[test]
fn a_list_of_calls_starts_a_line() {
    check(&[("Wait.\n[read(path='a')]", "Wait.¶")]);
    check_unchanged(&["Wait. [read(path='a')]"]);
}

#[test]
fn a_bare_call_s_name_may_come_after_long_arguments() {
    let arguments = format!(r#"{{"path":"{}"}}"#, "a".repeat(250));
    let call = format!(r#"{{"arguments":{arguments},"name":"read"}}"#);
    check(&[(&call, &format!("⟦read {arguments}⟧"))]);
}

#[test]
fn a_tool_may_be_named_like_a_word_that_says_nothing() {
    check_in(
        &offering(&json!([{"function": {"name": "json"}}])),
        &[
            ("<tool_call>json{}</tool_call>", "⟦json {}⟧"),
            ("<tool_call>json\n```json\n{}\n```</tool_call>", "⟦json {}⟧"),
        ],
    );
}

#[test]
fn the_model_s_own_label_is_dropped_only_before_any_text() {
    check_all(&["[Assistant]\nHi.", "\n[Assistant]\nHi."], "Hi.");
    check_unchanged(&["Hi.\n[Assistant]\nMore."]);
}

#[test]
fn another_role_s_label_in_any_syntax_ends_the_answer() {
    check_all(&["Hi.\n[System]\nGo on.", "Hi.\n<|im_start|>user\nGo on."], "Hi.");
    check(&[("Wait. «§»[User]\nGo on.", "Wait.¶")]);
}

#[test]
fn a_label_does_not_start_a_line_after_what_only_looked_like_a_call() {
    check_unchanged(&["{\"name\":\"read\"}[User]\nGo on."]);
}

#[test]
fn reasoning_opens_within_64_bytes_of_white_space() {
    let reasoning = |spaces| {
        let answer = format!("{}<think>Hm.</think>Hi.", " ".repeat(spaces));
        play_any_split(&CONVERSATION, &answer).reasoning
    };
    assert_eq!(reasoning(64), "Hm.");
    assert_eq!(reasoning(65), "");
}
