//! The rule that continues a reply, measured on model-written, model-labelled replies.

use tabtape::gateway::bridge::announces_next_step;

#[derive(serde::Deserialize)]
struct Labelled {
    lang: String,
    label: String,
    reply: String,
}

/// Of the replies in `language` with this label: how many the rule continues, and how many there are.
fn continued(set: &str, language: &str, label: &str) -> (usize, usize) {
    let file = std::fs::read_to_string(
        crate::support::repository("tests/fixtures/announcements").join(set),
    )
    .unwrap();
    let replies = file.lines().map(|line| serde_json::from_str::<Labelled>(line).unwrap());
    let replies =
        Vec::from_iter(replies.filter(|reply| reply.lang == language && reply.label == label));
    (replies.iter().filter(|labelled| announces_next_step(&labelled.reply)).count(), replies.len())
}

fn measure(set: &str) -> [(usize, usize); 4] {
    [("en", "continue"), ("zh", "continue"), ("en", "stop"), ("zh", "stop")]
        .map(|(language, label)| continued(set, language, label))
}

#[test]
fn on_the_replies_it_was_tuned_on() {
    assert_eq!(measure("tuning.jsonl"), [(50, 54), (47, 54), (0, 66), (0, 66)]);
}

/// docs/gateway.md quotes these figures. Tuning the rule on this set would void them.
#[test]
fn on_replies_it_was_not_tuned_on() {
    assert_eq!(measure("held-out.jsonl"), [(39, 45), (33, 45), (1, 55), (1, 55)]);
}

#[test]
fn a_long_reply_a_question_or_code_is_never_continued() {
    let step = "Now I will write the file.";
    assert!(announces_next_step(&format!("{}{step}", "Done. ".repeat(90))));
    assert!(!announces_next_step(&format!("{}{step}", "Done. ".repeat(100))));
    assert!(!announces_next_step("Now I will write the file?"));
    assert!(!announces_next_step(&format!("{step}\n```\nlet me see\n```")));
    assert!(!announces_next_step(&format!("<summary>Read it.\n{step}</summary>")));
}
