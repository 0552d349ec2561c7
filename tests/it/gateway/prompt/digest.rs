//! How the room in a message is shared out when the conversation moves to an attachment.

use std::collections::HashMap;

use tabtape::gateway::api;
use tabtape::gateway::conversation::Conversation;
use tabtape::gateway::prompt::Flattened;

use super::history;

const LIMIT: usize = 20_000;
/// A message that could fill the room alone.
const LONG: usize = 30_000;
/// A message that takes less than a hundredth of it.
const SHORT: usize = 10;

fn conversation(roles: &str, text: impl Fn(usize) -> String) -> Conversation {
    let request = history(roles, text).to_string();
    api::read(request.as_bytes(), api::chat::decode).unwrap().conversation
}

fn digest(conversation: &Conversation, limit: usize) -> String {
    Flattened::new(conversation, &HashMap::new()).into_content(limit).0
}

/// A conversation in which each message is its own index, repeated to its length.
fn of_lengths(roles: &str, lengths: &[usize]) -> Conversation {
    conversation(roles, |index| index.to_string().repeat(lengths[index]))
}

/// The whole percentage of the limit that each message of [`of_lengths`] is given.
fn shares(conversation: &Conversation) -> Vec<usize> {
    let content = digest(conversation, LIMIT);
    let share = |index: usize| content.matches(&index.to_string()).count() * 100 / LIMIT;
    (0..conversation.messages.len()).map(share).collect()
}

/// The opening and the labels take a little from each documented share: 25% for the task, 7% for
/// later requests, and 15% for the last three steps, which here has two long results to serve.
#[test]
fn each_kind_of_message_has_its_share_and_the_latest_result_has_the_rest() {
    let lengths = [LONG, SHORT, LONG, SHORT, SHORT, SHORT, LONG, SHORT, LONG];
    assert_eq!(shares(&of_lengths("uauauatat", &lengths)), [24, 0, 6, 0, 0, 0, 7, 0, 58]);
}

#[test]
fn the_latest_request_has_all_but_the_task_s_share() {
    assert_eq!(shares(&of_lengths("uau", &[LONG, SHORT, LONG])), [24, 0, 73]);
}

#[test]
fn only_the_last_three_steps_have_a_share() {
    let lengths = [SHORT, SHORT, LONG, SHORT, LONG, SHORT, LONG, SHORT, LONG];
    assert_eq!(shares(&of_lengths("uatatatat", &lengths)), [0, 0, 0, 0, 4, 0, 4, 0, 87]);
}

#[test]
fn the_assistant_s_last_message_is_among_the_latest_only_if_it_is_to_be_continued() {
    assert_eq!(shares(&of_lengths("uat", &[SHORT, LONG, LONG])), [0, 7, 90]);
    let prefilled = Conversation { prefilled: true, ..of_lengths("ua", &[LONG, LONG]) };
    assert_eq!(shares(&prefilled), [53, 43]);
}

#[test]
fn what_a_result_does_not_need_goes_to_a_longer_one() {
    let in_one_step = of_lengths("uatt", &[SHORT, SHORT, 8700, 11_500]);
    assert_eq!(shares(&in_one_step), [0, 0, 43, 54]);
    let in_two_steps = of_lengths("uatat", &[SHORT, SHORT, 13_000, SHORT, 9000]);
    assert_eq!(shares(&in_two_steps), [0, 0, 52, 0, 45]);
}

#[test]
fn a_question_that_does_not_fit_keeps_as_much_of_its_start_as_of_its_end() {
    let question = conversation("u", |_| "<".repeat(LONG) + &">".repeat(LONG));
    for (limit, kept) in [(2000, 853), (2001, 854)] {
        let content = digest(&question, limit);
        let (_opening, shown) = content.split_once("\n\n").unwrap();
        let start = "<".repeat(kept);
        let end = ">".repeat(kept);
        assert_eq!(shown, format!("{start}\n[… the rest is in the attachment …] {end}\n\n"));
    }
}

#[test]
fn a_message_of_one_character_is_shown_whatever_its_bytes() {
    for answer in ["y", "é", "是", "👍"] {
        let long = "x".repeat(LONG);
        let conversation = conversation("uau", |index| [&long, "Well?", answer][index].into());
        assert!(digest(&conversation, LIMIT).ends_with(&format!("[User]\n{answer}\n\n")));
    }
}

#[test]
fn a_continued_session_is_told_that_the_attachment_is_the_next_part() {
    let conversation = of_lengths("uau", &[SHORT, SHORT, LONG]);
    let (content, _) = Flattened::continuing(&conversation, &HashMap::new(), 2).into_content(LIMIT);
    assert_eq!(
        content.split_once(". ").unwrap().0,
        "The next part of our conversation is too long for one message, so I have attached all of \
         it as conversation-from-3.txt"
    );
}
