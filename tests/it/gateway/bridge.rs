//! Finding calls in text. Every example is also fed in chunks of several sizes.

#[path = "../properties/bridge.rs"]
mod property;

use property::Found;
use proptest::prelude::*;
use proptest::sample::select;
use tabtape::gateway::bridge::{CallTooLarge, MAX_CALL_BYTES, Scanner};

use crate::support::{replay_seeds, seeded};

/// `«` and `»` stand for the two tags. In `expected`, a call is in `⟦⟧` and a broken one is `✗`.
#[track_caller]
fn check(answer: &str, expected: &str) {
    let spell =
        |text: &str| text.replace('«', "<dsh_function_call>").replace('»', "</dsh_function_call>");
    let found = property::scan_any_split(&spell(answer)).into_iter().map(|found| match found {
        Found::Text(text) => text,
        Found::Call(json) => format!("⟦{json}⟧"),
        Found::Broken(_) => "✗".into(),
    });
    assert_eq!(String::from_iter(found), spell(expected));
}

#[test]
fn calls_and_text_keep_their_order() {
    check(
        r#"Before. «{"a":1}» and «{"b":[2,{}]}» After."#,
        r#"Before. ⟦{"a":1}⟧ and ⟦{"b":[2,{}]}⟧ After."#,
    );
    check("«\n {} \n»\n«{}»\n", "⟦{}⟧\n⟦{}⟧\n");
}

#[test]
fn a_string_hides_tags_braces_and_commas() {
    check(r#"«{"a":"» } \" \\", "b":"«,]"}»"#, r#"⟦{"a":"» } \" \\", "b":"«,]"}⟧"#);
}

#[test]
fn what_has_one_reading_is_mended() {
    check("«{\"a\":\"x\ny\tz\r\"}»", r#"⟦{"a":"x\ny\u0009z\u000d"}⟧"#);
    check(r#"«{"a":[1, 2, ], }»"#, r#"⟦{"a":[1, 2]}⟧"#);
    check("«{}</｜DSML｜invoke>\n</｜DSML｜function_calls>next", "⟦{}⟧next");
    check("«```json\n{}\n```»", "⟦{}⟧");
    check("«{}}»»</div>", "⟦{}⟧</div>");
    check("«{}", "⟦{}⟧");
    check("«{}</dsh_fun", "⟦{}⟧");
    check("«{} Done.", "⟦{}⟧ Done.");
    check("«{}«{}»", "⟦{}⟧⟦{}⟧");
    check("«{}</a\nb>", "⟦{}⟧</a\nb>");
    let long = format!("</{}>", "x".repeat(64));
    check(&format!("«{{}}{long}"), &format!("⟦{{}}⟧{long}"));
}

#[test]
fn anything_else_is_broken_and_leaks_nothing() {
    check(r#"So «{"path":"/et"#, "So ✗");
    check("So «", "So ✗");
    check(r#"«{"a":{}» next"#, "✗ next");
    check(r#"«{"a":1},"b":2}» next"#, "✗ next");
    check("«f(1)» next", "✗ next");
    check(r#"<dsh_function_call name="f">cut"#, "✗");
    check(r#"«"name":"f" «{}»"#, "✗⟦{}⟧");
}

#[test]
fn code_and_mentions_are_text() {
    for text in [
        "The `«` tag opens a call.",
        "Write ``a ` «{}»`` so.",
        "Like this:\n  ```xml\n«{}»\n``\n«{}»\n```",
        "````\n```\n«{}»\n````",
        "The « tag opens a call.",
        "a < b, <dsh_function",
    ] {
        check(text, text);
    }
}

#[test]
fn code_ends_where_markdown_ends_it() {
    check("`a` «{}»", "`a` ⟦{}⟧");
    check("it`s «{}»", "it`s ⟦{}⟧");
    check("it`s «{}»\n`", "it`s ⟦{}⟧\n`");
    check("it`s\n«{\"a\":\"`\"}»", "it`s\n⟦{\"a\":\"`\"}⟧");
    check("```\nx\n```\n«{}»", "```\nx\n```\n⟦{}⟧");
    check("use ``` to fence\n«{}»", "use ``` to fence\n⟦{}⟧");
    check("<```\n«{}»", "<```\n⟦{}⟧");
    check("« is the tag ```\n«{}»", "« is the tag ```\n⟦{}⟧");
}

#[test]
fn a_fence_that_is_never_closed_hides_no_call() {
    check("```sh\nls\n«{\"a\":\"```\"}»", "```sh\nls\n⟦{\"a\":\"```\"}⟧");
    check("```js\nf('```');\n```\n«{}» ``", "```js\nf('```');\n```\n⟦{}⟧ ``");
    for closed in ["```\n«{}»```", "```\n«{}»\n```.", "```\n«{}»\n  ``` so"] {
        check(closed, closed);
    }
}

#[test]
fn another_syntax_at_the_start_of_a_line_is_a_broken_call() {
    check("<tool_call>\n{\"name\":\"f\"}\n</tool_call>", "✗");
    check("So.\n <｜DSML｜function_calls>\n<｜DSML｜invoke name=\"f\">", "So.\n ✗");
    check("<invoke name=\"f\"></invoke>\n«{}»", "✗⟦{}⟧");
    check("<function_calls>\n«{}»\n</function_calls>", "⟦{}⟧");
    // Only tags are dropped as a wrapper, and only around a call.
    check("<function_calls>\nDelete the copy.\n«{}»", "✗⟦{}⟧");
    check("<function_calls>\n«is the tag", "✗");
    for text in ["<tool_call> is a tag", "As in <tool_call>{}", "```\n<tool_call>{}\n```"] {
        check(text, text);
    }
}

#[test]
fn a_result_that_the_model_makes_up_ends_its_answer() {
    check("«{}»\nWait.\n [Result of f, call 1]\nx\n«{}»", "⟦{}⟧\nWait.\n ");
    check("«{}»[Error from f, call 1]", "⟦{}⟧");
    check(
        "[Result of a vote]\n«{}» See [Result of it].\n[Res",
        "[Result of a vote]\n⟦{}⟧ See [Result of it].\n[Res",
    );
}

#[test]
fn a_call_may_reach_the_limit_but_not_pass_it() {
    assert_eq!(MAX_CALL_BYTES, 8 * 1024 * 1024);
    let mut scanner = Scanner::default();
    let mut feed = |text: &str| scanner.feed(text, &mut |_| {});
    assert_eq!(feed("text <dsh_function_call>{\""), Ok(()));
    assert_eq!(feed(&"x".repeat(MAX_CALL_BYTES - 21)), Ok(()));
    assert_eq!(feed("x"), Err(CallTooLarge));
}

const PIECES: &[&str] = &[
    "<dsh_function_call>",
    "</dsh_function_call>",
    "<dsh_function_call",
    "<dsh_",
    "<tool_call>",
    "[Result of ",
    "</",
    "</invoke>",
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
    "\n",
    " ",
    "雨",
    "text",
];

proptest! {
    #![proptest_config(seeded(400))]
    #[test]
    fn any_split_gives_one_result(pieces in prop::collection::vec(select(PIECES), 0..24)) {
        property::holds(pieces.concat().as_bytes());
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("bridge", property::holds);
}
