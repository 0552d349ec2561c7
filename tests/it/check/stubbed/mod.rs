//! The gateway suite on a stub, whose behaviour each test writes for itself.

mod blocking;
mod failures;
mod first_chat;
mod processes;
mod steps;
mod stub;

use tabtape::conformance::gateway::GatewaySession;
use tabtape::conformance::{Failure, Verdict};

use super::case_file;

/// Runs a case that has these `steps`, once and not streamed.
async fn run(session: &GatewaySession<'_>, steps: &str) -> Verdict {
    session.run_case(&case_file(&format!("stream: false\nsteps: {steps}"))).await.unwrap()
}

#[track_caller]
fn assert_passed(verdict: Verdict) {
    assert!(matches!(verdict, Verdict::Pass { .. }), "{verdict:?}");
}

#[track_caller]
fn failure(verdict: Verdict) -> Failure {
    let Verdict::Fail(failure) = verdict else { panic!("not a failure: {verdict:?}") };
    *failure
}
