//! The runs that one case makes.

use tabtape::conformance::gateway::Capabilities;
use tabtape::conformance::{Api, Failure};
use tabtape::fake::Protocol;

use super::case_file;

#[test]
fn each_api_runs_unsplit_and_the_splits_take_the_apis_in_turn() {
    let apis = vec![Api::Chat, Api::Responses, Api::Messages];
    let target = Capabilities { apis, ..Capabilities::default() };
    let case = case_file("splits: [whole, byte, character]\nsteps: [{}]");
    let runs = case.variations(&target, &[Protocol::V3]).unwrap();
    let runs = Vec::from_iter(runs.iter().map(ToString::to_string));
    insta::assert_snapshot!(runs.join("\n"), @r"
    chat, v3, not streamed, a chunk for each event
    responses, v3, not streamed, a chunk for each event
    messages, v3, not streamed, a chunk for each event
    responses, v3, not streamed, the reply in one chunk
    messages, v3, not streamed, a chunk for each byte
    chat, v3, not streamed, an event for each character
    chat, v3, streamed, a chunk for each event
    responses, v3, streamed, a chunk for each event
    messages, v3, streamed, a chunk for each event
    chat, v3, streamed, the reply in one chunk
    responses, v3, streamed, a chunk for each byte
    messages, v3, streamed, an event for each character
    ");
}

#[test]
fn a_failure_is_compared_with_the_nearest_run_that_could_fail_alike() {
    let runs = |keys: &str| {
        let case = case_file(&format!("{keys}\nsteps: [{{}}]"));
        case.variations(&Capabilities::default(), &[Protocol::V1]).unwrap()
    };
    let failed = runs("stream: true\nsplits: [byte]")[1];
    for (other_case, symptom, nearest) in [
        ("splits: [byte]", "text", Some("chat, v1, streamed, a chunk for each byte")),
        ("splits: [whole]", "text", Some("chat, v1, streamed, a chunk for each event")),
        ("stream: false", "text", None),
        ("stream: false", "prompt", Some("chat, v1, not streamed, a chunk for each event")),
    ] {
        let failure = Failure { symptoms: vec![symptom.to_owned()], ..Failure::default() };
        let found = failed.counterpart(&runs(other_case), &failure).map(|run| run.to_string());
        assert_eq!(found.as_deref(), nearest, "{symptom} beside {other_case}");
    }
}

#[test]
fn a_body_is_split_only_at_places_inside_it() {
    let offsets = |split: &str, body: &str| {
        let case = case_file(&format!("steps: [{{ ask: {{ split_body: {split} }} }}]"));
        case.steps[0].ask.split_body.as_ref().unwrap().offsets(body)
    };
    assert_eq!(offsets("inside_characters", "aé雨b"), [2, 4]);
    assert_eq!(offsets("inside_characters", &"雨".repeat(17)).len(), 16);
    assert_eq!(offsets("{ at: [3, 0, 1, 3, 4] }", "abcd"), [1, 3]);
}

#[test]
fn a_case_that_lets_real_time_pass_is_slow() {
    for (step, is_slow) in [
        ("{}", false),
        ("{ wait_seconds: 1 }", true),
        ("{ within_seconds: 1 }", true),
        ("{ wait_seconds: 1, within_seconds: 18446744073709551615 }", true),
    ] {
        assert_eq!(case_file(&format!("steps: [{step}]")).is_slow(), is_slow, "{step}");
    }
}
