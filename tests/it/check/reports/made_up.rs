//! Results that no suite produced, for rendering.

use std::time::Duration;

use anstream::adapter::strip_str;
use tabtape::conformance::report::{self, Detail};
use tabtape::conformance::{CaseResult, Evidence, Failure, Level, Outcome, Requirement, Results};

/// The case `suite/NAME`, passed by the target `one`.
pub fn passed(name: &str) -> CaseResult {
    CaseResult {
        id: format!("suite/{name}"),
        suite: "suite",
        target: "one".into(),
        title: "It works".into(),
        level: Level::Must,
        evidence: Evidence::default(),
        requirements: Vec::new(),
        outcome: Outcome::Pass,
        blocking: false,
        runs: 0,
        reason: None,
        failure: None,
        rerun: format!("check {name}"),
        stale: false,
        duration: Duration::ZERO,
    }
}

/// A failure of a MUST that cites `rules`.
pub fn failed(name: &str, rules: &[&str]) -> CaseResult {
    CaseResult {
        requirements: rules.iter().map(|&rule| rule.into()).collect(),
        outcome: Outcome::Fail,
        blocking: true,
        failure: Some(Box::new(Failure::new("it broke"))),
        ..passed(name)
    }
}

/// A failure of a SHOULD, which does not fail the run.
pub fn below_must(name: &str, rules: &[&str]) -> CaseResult {
    CaseResult { level: Level::Should, blocking: false, ..failed(name, rules) }
}

pub fn known(name: &str) -> CaseResult {
    let reason = Some("not yet".into());
    CaseResult { outcome: Outcome::KnownFailure, blocking: false, reason, ..failed(name, &[]) }
}

pub fn skipped(name: &str) -> CaseResult {
    CaseResult { outcome: Outcome::Skip, reason: Some("no tools".into()), ..passed(name) }
}

/// A case that is skipped because the case `blocker` fails.
pub fn blocked(name: &str, blocker: &str) -> CaseResult {
    let failure = Failure { blocked_by: Some(format!("suite/{blocker}")), ..Failure::default() };
    CaseResult { failure: Some(Box::new(failure)), ..skipped(name) }
}

pub fn on(target: &str, case: CaseResult) -> CaseResult {
    CaseResult { target: target.into(), ..case }
}

pub fn rule(id: &str) -> Requirement {
    Requirement {
        id: id.into(),
        level: Level::Must,
        evidence: Evidence::default(),
        text: "The rule.".into(),
        clients: Vec::new(),
        touches: Vec::new(),
        no_case: None,
    }
}

/// A run of `cases`, with the targets and rules that they name.
pub fn run_of(cases: Vec<CaseResult>) -> Results {
    let mut results = Results::default();
    for case in &cases {
        if !results.targets.contains(&case.target) {
            results.targets.push(case.target.clone());
        }
        for id in &case.requirements {
            if !results.requirements.iter().any(|rule| rule.id == *id) {
                results.requirements.push(rule(id));
            }
        }
    }
    Results { cases, ..results }
}

/// The short terminal report, without its styles and the padding at the ends of its lines.
pub fn short_report(cases: Vec<CaseResult>) -> String {
    let styled = report::terminal(&run_of(cases), Detail::Short);
    let plain = strip_str(&styled).to_string();
    Vec::from_iter(plain.lines().map(str::trim_end)).join("\n")
}
