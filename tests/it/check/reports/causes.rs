//! Which failures a report puts together, and which it puts first.

use regex::Regex;
use tabtape::conformance::{CaseResult, report};

use super::made_up::{below_must, blocked, failed, known, on, passed, run_of};

/// Each cause of the Markdown report, as its heading and the names of its cases.
fn causes(cases: Vec<CaseResult>) -> Vec<String> {
    let markdown = report::markdown(&run_of(cases));
    let (failures, _) = markdown.split_once("## Cases").unwrap();
    let outline = |cause: &str| {
        let heading = cause.lines().next().unwrap();
        let names = cause.lines().filter_map(|line| line.strip_prefix("rerun: check "));
        format!("{heading}: {}", Vec::from_iter(names).join(" "))
    };
    failures.split("### ").skip(1).map(outline).collect()
}

#[test]
fn failures_share_a_cause_only_with_the_same_rule_level_and_target() {
    let cases = vec![
        failed("a", &["R-1"]),
        failed("other-rule", &["R-2"]),
        below_must("other-level", &["R-1"]),
        on("two", failed("other-target", &["R-1"])),
        failed("b", &["R-3", "R-1"]),
    ];
    let expected = [
        "MUST R-1 on one: a b",
        "MUST R-2 on one: other-rule",
        "MUST R-1 on two: other-target",
        "SHOULD R-1 on one: other-level",
    ];
    assert_eq!(causes(cases), expected);
}

#[test]
fn a_known_failure_that_now_passes_is_a_cause_of_its_own() {
    let stale = |name| CaseResult { stale: true, ..failed(name, &["R-1"]) };
    let cases = vec![stale("x"), failed("a", &["R-1"]), stale("y"), failed("b", &["R-1"])];
    assert_eq!(causes(cases), ["MUST R-1 on one: a b", "MUST R-1 on one: x", "MUST R-1 on one: y"]);
}

#[test]
fn the_firmest_cause_comes_first_and_then_the_largest() {
    let cases = vec![
        below_must("a", &["R-1"]),
        below_must("b", &["R-1"]),
        below_must("c", &["R-1"]),
        failed("d", &["R-2"]),
        failed("e", &["R-3"]),
        failed("f", &["R-3"]),
    ];
    let expected = ["MUST R-3 on one: e f", "MUST R-2 on one: d", "SHOULD R-1 on one: a b c"];
    assert_eq!(causes(cases), expected);
}

#[test]
fn the_cases_that_a_failure_blocks_on_its_own_target_add_to_its_size() {
    let cases = vec![
        failed("a", &["R-1"]),
        failed("b", &["R-2"]),
        blocked("x", "b"),
        on("two", blocked("y", "a")),
        on("two", blocked("z", "a")),
    ];
    assert_eq!(causes(cases), ["MUST R-2 on one: b", "MUST R-1 on one: a"]);
}

#[test]
fn the_html_table_lifts_unmet_cases_firmest_first() {
    let cases = vec![passed("a"), below_must("b", &[]), passed("c"), known("d"), failed("e", &[])];
    let page = report::html(&run_of(cases));
    let row = Regex::new(r#" id="suite/(.)""#).unwrap();
    let names = Vec::from_iter(row.captures_iter(&page).map(|found| found[1].to_owned()));
    assert_eq!(names, ["d", "e", "b", "a", "c"]);
}
