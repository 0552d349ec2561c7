//! Which process a case runs on, and when that is probed or replaced.

use std::collections::HashSet;
use std::sync::Mutex;

use tabtape::conformance::{Session, Suite, Verdict};

use super::stub::{SUITE, Stub, relay, reply};
use super::{assert_passed, failure, run};
use crate::check::case_file;

/// The question of each request since the last look, in a list for each process in turn.
fn questions(stub: &Stub) -> Vec<Vec<String>> {
    let heard = stub.take_heard();
    let processes = heard.chunk_by(|one, next| one.process == next.process);
    processes.map(|heard| heard.iter().map(|heard| heard.question()).collect()).collect()
}

/// A stub that refuses the question `refuse`. After `tire`, that process refuses everything.
fn tiring() -> Stub {
    let tired = Mutex::new(HashSet::new());
    Stub::start(move |heard| {
        let mut tired = tired.lock().unwrap();
        let refuses = heard.question() == "refuse" || tired.contains(&heard.process);
        if heard.question() == "tire" {
            tired.insert(heard.process.clone());
        }
        async move { if refuses { reply(429, "Slow down.") } else { relay(heard).await } }
    })
}

const REFUSED: &str = "[{ ask: { user: refuse }, expect: { outcome: error } }]";
const PLAIN: &str = "[{ ask: { user: plain } }]";

#[tokio::test]
async fn a_target_is_probed_before_the_case_that_follows_an_error_and_no_other() {
    let stub = tiring();
    let session = stub.open("").await;
    for (steps, asked) in [
        (PLAIN, &["plain"][..]),
        (REFUSED, &["refuse"]),
        (PLAIN, &["Count", "plain"]),
        (PLAIN, &["plain"]),
    ] {
        assert_passed(run(&session, steps).await);
        assert_eq!(questions(&stub), [asked]);
    }
}

#[tokio::test]
async fn a_target_that_cases_share_at_once_is_not_probed() {
    let stub = tiring();
    let session = stub.open("parallel: true").await;
    for steps in [REFUSED, PLAIN] {
        assert_passed(run(&session, steps).await);
    }
    assert_eq!(questions(&stub), [["refuse", "plain"]]);
}

#[tokio::test]
async fn a_case_that_pays_for_an_earlier_one_is_tried_again_on_a_new_process() {
    let stub = tiring();
    let session = stub.open("").await;
    assert_passed(run(&session, "[{ ask: { user: tire } }]").await);
    assert_passed(run(&session, PLAIN).await);
    assert_eq!(questions(&stub), [&["tire", "plain", "Count"][..], &["plain"]]);
}

#[tokio::test]
async fn a_case_that_fails_on_a_fit_target_is_not_tried_again() {
    let stub = tiring();
    let session = stub.open("").await;
    let failure = failure(run(&session, "[{ ask: { user: refuse } }]").await);
    assert_eq!(failure.symptoms, ["outcome=error"]);
    assert_eq!(questions(&stub), [["refuse", "Count"]]);
}

#[tokio::test]
async fn a_step_can_restart_the_target() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    let steps = "[{ ask: { user: before } }, { restart: true, ask: { user: after } }]";
    assert_passed(run(&session, steps).await);
    assert_eq!(questions(&stub), [["before"], ["after"]]);
}

#[tokio::test]
async fn each_run_is_counted_and_has_a_connection_of_its_own() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    let verdict = session.run_case(&case_file("splits: [whole]\nsteps: [{}]")).await.unwrap();
    assert!(matches!(verdict, Verdict::Pass { runs: 4 }), "{verdict:?}");
    let connections: HashSet<_> = stub.take_heard().iter().map(|heard| heard.connection).collect();
    assert_eq!(connections.len(), 4);
}

#[tokio::test]
async fn a_case_with_its_own_process_runs_beside_those_that_take_turns() {
    let stub = Stub::start(relay);
    let cases = SUITE.catalogue().cases();
    let [shared, isolated] = ["gateway/stream/plain", "gateway/wire/stale-key"]
        .map(|id| cases.iter().position(|case| case.id == id).unwrap());
    for (keys, apart) in [("parallel: false", [false, true]), ("parallel: true", [false, false])] {
        let session = stub.open(keys).await;
        assert_eq!([shared, isolated].map(|index| session.runs_apart(index)), apart, "{keys}");
    }
}
