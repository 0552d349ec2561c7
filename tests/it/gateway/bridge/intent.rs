//! What the prose says: whether a call is meant, and whether a step is only announced.

use std::sync::Arc;

use tabtape::gateway::bridge::announces_next_step;
use tabtape::gateway::conversation::{Choice, Conversation, Tools};
use tabtape::gateway::prompt::FollowUp;

use super::property::CONVERSATION;
use super::{check, check_in, check_unchanged};

#[test]
fn a_block_after_a_colon_is_a_call_if_the_sentence_takes_a_step() {
    let answer = |lead_in| format!("{lead_in}\n```json\n§\n```");
    for step in [
        "Reading the file:",
        "Writing it down:",
        "Running it:",
        "I'm just checking:",
        "Now the file:",
        "读取配置：",
    ] {
        check(&[(&answer(step), &format!("{step}¶"))]);
    }
    for caption in ["Nothing new:", "Test data:", "Nowhere else:", "The body for now:", "请求体："]
    {
        check_unchanged(&[&answer(caption)]);
    }
}

#[test]
fn our_own_tag_stays_text_after_a_description_of_the_syntax() {
    check_unchanged(&["The call format is:\n«§»"]);
    check(&[("I'll use the call format:\n«§»", "I'll use the call format:¶")]);
}

#[test]
fn an_example_is_a_call_only_if_it_is_a_step_and_not_about_calls() {
    check_unchanged(&[
        "For instance:\n<tool_call>§</tool_call>",
        "Let me write a tool call, for instance:\n<tool_call>§</tool_call>",
    ]);
    check(&[(
        "Let me read one, for instance:\n<tool_call>§</tool_call>",
        "Let me read one, for instance:¶",
    )]);
}

#[test]
fn with_prose_after_it_a_bare_call_must_be_announced() {
    check(&[
        ("I'll read it.\n§\nOne moment.", "I'll read it.\n\nOne moment.¶"),
        ("I'll read it.\nread({\"path\":\"a\"})\nOne moment.", "I'll read it.\n\nOne moment.¶"),
    ]);
    check_unchanged(&["It may be wrong.\n§\nOne moment.", "§, and so on."]);
}

#[test]
fn with_prose_after_it_a_call_in_another_model_s_tags_must_not_be_presented() {
    check(&[
        ("<tool_call>§</tool_call> One moment.", "One moment.¶"),
        (
            "It may be wrong.\n<tool_call>§</tool_call>\nOne moment.",
            "It may be wrong.\n\nOne moment.¶",
        ),
    ]);
    check_unchanged(&["Qwen:\n<tool_call>§</tool_call>\nAnd so on."]);
}

#[test]
fn an_unknown_tool_in_another_model_s_tags_is_called_only_by_a_step_that_ends_the_reply() {
    check(&[("I'll open it.\n<tool_call>open{}</tool_call>", "I'll open it.✗")]);
    check_unchanged(&[
        "Qwen:\n<tool_call>open{}</tool_call>",
        "<tool_call>open{}</tool_call>\nAnd so on.",
        "```\n<tool_call>open{}</tool_call>\n```",
    ]);
}

#[test]
fn the_sentence_before_a_call_is_read_after_any_amount_of_prose() {
    let prose = "And so on. ".repeat(200);
    check_unchanged(&[&format!("{prose}A call looks like this:\n«§»")]);
}

#[test]
fn a_model_that_must_call_is_not_taken_to_be_giving_an_example() {
    let offered = CONVERSATION.tools.offered.clone();
    let tools = Tools { offered, choice: Choice::Required, ..Tools::default() };
    let explained = "<tool_call>§</tool_call>\nThat is the format that Qwen uses.";
    check_in(
        &Arc::new(Conversation { tools, ..Conversation::default() }),
        &[
            ("A call looks like this:\n«§»\nDone.", "A call looks like this:\n\nDone.¶"),
            ("Here is the body:\n```json\n§\n```", "Here is the body:¶"),
            (explained, &format!("{explained}✗")),
        ],
    );
}

#[test]
fn a_call_is_expected_only_after_a_follow_up_that_asks_for_one() {
    for (follow_up, is_expected) in [
        (FollowUp::BrokenCall(String::new()), true),
        (FollowUp::MissingCall, true),
        (FollowUp::Continue, true),
        (FollowUp::UnwantedCall, false),
        (FollowUp::BadJson(String::new()), false),
    ] {
        assert_eq!(follow_up.asks_for_call(), is_expected, "{follow_up:?}");
    }
}

#[test]
fn a_step_in_a_list_a_table_a_quotation_or_under_a_heading_is_the_answer_itself() {
    for (start, is_announced) in [
        ("", true),
        ("Next: ", true),
        ("Translation: ", false),
        ("1. ", false),
        ("- ", false),
        ("| ", false),
        ("> ", false),
    ] {
        let reply = format!("{start}I will write the file.");
        assert_eq!(announces_next_step(&reply), is_announced, "{reply}");
    }
}

#[test]
fn an_announcement_is_at_most_600_bytes() {
    let reply = |bytes: usize| format!("{:x>bytes$}", ". I will write the file.");
    assert!(announces_next_step(&reply(600)));
    assert!(!announces_next_step(&reply(601)));
}
