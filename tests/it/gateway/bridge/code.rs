//! Calls in and around Markdown's blocks and spans of code.

use super::{check, check_unchanged};

#[test]
fn a_block_is_closed_only_by_the_mark_that_opened_it() {
    check(&[("```\nx\n```\n§", "```\nx\n```¶"), ("~~~\nx\n~~~\n§", "~~~\nx\n~~~¶")]);
    check_unchanged(&["~~~\nx\n```\n§", "```\nx\n~~~\n§"]);
}

#[test]
fn three_marks_open_a_block_only_at_the_start_of_a_line() {
    check(&[
        ("~~~\n§\n~~~", "¶"),
        ("use ``` to fence\n§", "use ``` to fence¶"),
        ("about ~5 «§»", "about ~5¶"),
    ]);
}

#[test]
fn a_span_that_is_open_at_the_end_of_its_line_hides_no_call() {
    check(&[("it`s «§»\nDone.", "it`s \nDone.¶")]);
}

#[test]
fn a_block_may_be_closed_on_the_line_of_the_call_that_it_quotes() {
    check_unchanged(&["```sh\n«§»```", "```sh\n«§»``` and so on", "```sh\n«§»\n```and so on"]);
}

#[test]
fn backticks_in_a_call_s_string_do_not_close_a_block() {
    for command in ["echo `date` twice", "echo ```md"] {
        let arguments = format!(r#"{{"command":"{command}"}}"#);
        let answer = format!("```sh\nls\n«run_shell{arguments}»");
        check(&[(&answer, &format!("```sh\nls⟦run_shell {arguments}⟧"))]);
    }
}

#[test]
fn a_block_that_holds_more_than_calls_is_only_code() {
    check_unchanged(&[
        "```\n§\nand then\n«§»\n```",
        "```\n§\njson §\n```",
        "````\n§\n```\n§\n```\n````",
    ]);
}

#[test]
fn blocks_with_nothing_between_them_are_judged_together() {
    check_unchanged(&["```json\n§\n```\n```json\n§\n```\nThat reads the file twice."]);
    check(&[("```\n«§»\n```\n```\n«open{}»\n```", "✗")]);
}
