//! Which cases the suite runs on a relay, how often, and what it makes of one that does not start.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::{BoxFuture, FutureExt};
use tabtape::conformance::webproxy::Webproxy;
use tabtape::conformance::webproxy::launch::{Capabilities, Launched, Launcher, Own, Plan};
use tabtape::conformance::{Error, Suite, Verdict};

use super::SECRET;

static SUITE: LazyLock<Webproxy> = LazyLock::new(|| Webproxy::load().unwrap());

/// Our relay, as a target that may offer less.
struct Target {
    capabilities: Capabilities,
    /// Settings that it has whatever the case says, in JSON.
    settings: &'static str,
    /// How often it starts before it fails to.
    good_starts: usize,
    starts: AtomicUsize,
}

fn target() -> Target {
    let own = Own.capabilities();
    let capabilities = Capabilities {
        modes: own.modes.clone(),
        host: own.host.clone(),
        base_path: String::new(),
        secret: None,
        settings: own.settings.clone(),
        ..*own
    };
    Target { capabilities, settings: "{}", good_starts: usize::MAX, starts: AtomicUsize::new(0) }
}

impl Launcher for Target {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn launch<'a>(&'a self, plan: &'a Plan) -> BoxFuture<'a, Result<Launched, Error>> {
        async move {
            if self.starts.fetch_add(1, Ordering::Relaxed) >= self.good_starts {
                let [target, cause, log] = ["relay", "it exited", ""].map(String::from);
                return Err(Error::NotStarted { target, cause, log });
            }
            let mut own = Plan::new(plan.mode, plan.secret.clone(), plan.backend, plan.site);
            own.base_path.clone_from(&plan.base_path);
            own.settings = serde_json::from_str(self.settings).unwrap();
            Own.launch(&own).await
        }
        .boxed()
    }
}

async fn outcome(case: &str, target: Target) -> String {
    let id = format!("webproxy/{case}");
    let index = SUITE.catalogue().cases().iter().position(|case| case.id == id).unwrap();
    match SUITE.against(target).run(index).await {
        Ok(Verdict::Pass { runs }) => format!("pass in {runs}"),
        Ok(Verdict::Skip(reason)) => format!("skip: {reason}"),
        Ok(Verdict::Fail(failure)) => format!("fail in {}: {}", failure.run, failure.message),
        Err(error) => format!("error: {error}"),
    }
}

#[test]
fn the_slow_cases_are_those_that_wait_in_real_time() {
    for case in SUITE.catalogue().cases() {
        assert_eq!(case.slow, case.id.starts_with("webproxy/real-time/"), "{}", case.id);
    }
}

#[test]
fn as_many_cases_run_at_once_as_the_target_can_take() {
    let mut target = target();
    target.capabilities.concurrency = 3;
    assert_eq!(SUITE.against(target).concurrency(), 3);
}

#[tokio::test]
async fn a_case_runs_in_each_of_its_modes_unless_it_is_slow_and_holds_for_all() {
    for (case, settings, expected) in [
        ("page/padded-secret", "{}", "pass in 4"),
        ("real-time/silent-peer", r#"{"long_poll_ms": 10}"#, "pass in 2"),
        ("real-time/stalled-body", r#"{"body_deadline_ms": 10}"#, "pass in 1"),
    ] {
        assert_eq!(outcome(case, Target { settings, ..target() }).await, expected, "{case}");
    }
}

#[tokio::test]
async fn a_failure_to_start_ends_the_check_only_if_the_relay_has_never_started() {
    for (good_starts, expected) in [
        (0, "error: the target relay did not start: it exited"),
        (1, "fail in https-lanes: the target relay did not start: it exited"),
    ] {
        assert_eq!(outcome("session/race", Target { good_starts, ..target() }).await, expected);
    }
}

#[tokio::test]
async fn a_relay_that_is_already_running_is_neither_restarted_nor_given_a_secret() {
    for case in ["session/restart", "page/padded-secret"] {
        let mut target = target();
        target.capabilities.secret = Some(SECRET.into());
        let expected = "skip: the suite must start the relay itself, with a {secret} of its own";
        assert_eq!(outcome(case, target).await, expected);
    }
}

#[tokio::test]
async fn a_case_that_needs_a_base_path_runs_if_the_relay_has_one_or_takes_one() {
    for (has, takes, expected) in [
        ("", true, "pass in 4"),
        ("fixed", false, "pass in 4"),
        ("", false, "skip: the target takes no {base_path}, and names no `base_path`"),
    ] {
        let mut target = target();
        target.capabilities.base_path = has.into();
        target.capabilities.takes_base_path = takes;
        assert_eq!(outcome("page/base-path", target).await, expected);
    }
}
