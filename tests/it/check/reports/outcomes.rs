//! How reports count outcomes and word them.

use regex::Regex;
use tabtape::conformance::{CaseResult, Requirement, Results, report};

use super::made_up::{
    below_must, blocked, failed, known, passed, rule, run_of, short_report, skipped,
};

#[test]
fn the_last_line_gives_the_verdict_and_counts_each_outcome() {
    let ran = |runs| CaseResult { runs, ..passed("a") };
    for (cases, expected) in [
        (vec![skipped("a")], "PASS: 0 passed, 1 skipped."),
        (vec![ran(1)], "PASS: 1 passed. Passing cases made 1 run."),
        (vec![ran(2), ran(3)], "PASS: 2 passed. Passing cases made 5 runs."),
        (vec![CaseResult { runs: 1, ..known("a") }], "PASS: 0 passed, 1 known to fail."),
        (vec![known("a"), known("b")], "PASS: 0 passed, 2 known to fail."),
        (
            vec![ran(1), failed("b", &[]), blocked("c", "b"), skipped("d"), skipped("e")],
            "FAIL: 1 passed, 1 failed, 1 blocked by those, 2 skipped.",
        ),
        (
            vec![below_must("a", &[])],
            "PASS at MUST: 0 passed, 1 failed below MUST. \
             A failure below MUST fails the run only with --strict.",
        ),
        (
            vec![failed("a", &[]), below_must("b", &[])],
            "FAIL: 0 passed, 1 failed, 1 more below MUST. \
             A failure below MUST fails the run only with --strict.",
        ),
    ] {
        assert_eq!(short_report(cases).lines().last(), Some(expected));
    }
}

#[test]
fn junit_marks_as_skipped_whatever_neither_passes_nor_fails_the_run() {
    let mark = Regex::new(r#"<(failure|error|skipped)( message="[^"]*")?"#).unwrap();
    for (case, expected) in [
        (passed("a"), None),
        (failed("a", &[]), Some(r#"<failure message="it broke""#)),
        (below_must("a", &[]), Some(r#"<skipped message="unmet SHOULD: it broke""#)),
        (known("a"), Some(r#"<skipped message="known failure: not yet""#)),
        (skipped("a"), Some(r#"<skipped message="no tools""#)),
    ] {
        let xml = report::junit(&run_of(vec![case]));
        assert_eq!(mark.find(&xml).map(|found| found.as_str()), expected, "{xml}");
    }
}

#[test]
fn markdown_ends_with_the_requirements_that_have_no_case() {
    let untested = |id, why: &str| Requirement { no_case: Some(why.into()), ..rule(id) };
    let requirements =
        vec![untested("R-1", "It binds the app."), rule("R-2"), untested("R-3", "Unseen.")];
    let markdown = report::markdown(&Results { requirements, ..Results::default() });
    insta::assert_snapshot!(markdown.split_once("## Cases\n\n").unwrap().1, @r"
    ## Requirements without a case

    | Id | Level | Requirement | Why not |
    |---|---|---|---|
    | R-1 | MUST | The rule. | It binds the app. |
    | R-3 | MUST | The rule. | Unseen. |

    <!-- Written by `tabtape check`. Edits are lost on the next run. -->
    ");
}
