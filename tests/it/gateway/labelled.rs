//! The tool bridge, measured on model-written, model-labelled replies.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tabtape::gateway::prompt::FollowUp;

use super::bridge::property::{Outcome, offering, play_any_split};
use crate::support::repository;

#[derive(serde::Deserialize)]
struct Labelled {
    label: String,
    reply: String,
    #[serde(default)]
    calls: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Right,
    /// The model is asked to write the call again, which costs a turn.
    Repaired,
    Wrong,
}

fn judge(labelled: &Labelled, outcome: &Outcome) -> Verdict {
    let call = |(name, arguments): &(String, String)| json!({"name": name, "arguments": serde_json::from_str::<Value>(arguments).unwrap()});
    let calls = Vec::from_iter(outcome.calls.iter().map(call));
    let outside_spans = String::from_iter(outcome.text.split('`').step_by(2));
    let has_markup = outside_spans.contains(['<', '{']) || outcome.text.contains("```");
    let is_right = match (labelled.label.as_str(), &outcome.follow_up) {
        ("call", Some(FollowUp::BrokenCall(_))) if !has_markup => return Verdict::Repaired,
        ("call", None) => calls == labelled.calls && !has_markup,
        ("quoted" | "final", None) => calls.is_empty() && outcome.text == labelled.reply,
        ("announcement", Some(FollowUp::Continue)) => true,
        _ => false,
    };
    if is_right { Verdict::Right } else { Verdict::Wrong }
}

/// With `--nocapture` it prints the score, and each reply that was not read rightly at once.
#[test]
fn calls_arrive_and_no_answer_is_changed() {
    let read = |name| std::fs::read_to_string(repository("tests/fixtures/replies").join(name));
    let tools: Vec<Value> = serde_json::from_str(&read("tools.json").unwrap()).unwrap();
    let conversation = offering(&tools.iter().map(|tool| json!({"function": tool})).collect());
    let mut score = BTreeMap::<_, usize>::new();
    for line in read("replies.jsonl").unwrap().lines() {
        let labelled: Labelled = serde_json::from_str(line).unwrap();
        let outcome = play_any_split(&conversation, &labelled.reply);
        let verdict = judge(&labelled, &outcome);
        if verdict != Verdict::Right {
            println!("{verdict:?} {}: {:?}\n    {outcome:?}", labelled.label, labelled.reply);
        }
        *score.entry((labelled.label, verdict)).or_default() += 1;
    }
    println!("{score:?}");
    // These are the figures in docs/tools.md.
    let right = [("call", 174), ("quoted", 44), ("final", 99), ("announcement", 10)];
    let right = right.map(|(label, count)| ((label.to_owned(), Verdict::Right), count));
    assert_eq!(score, BTreeMap::from(right));
}
