//! The terminal report: its layout, what it leaves out to stay short, and its colours.

use std::time::Duration;

use tabtape::conformance::report::{self, Detail};
use tabtape::conformance::{CaseResult, Failure, Hop, Wire};

use super::made_up::{below_must, failed, known, on, passed, run_of, short_report, skipped};

#[test]
fn a_cause_shows_one_case_with_its_reason_and_names_the_others() {
    let reason = || Some("It is listed, but failed in another way.".to_owned());
    let cases = vec![
        CaseResult { reason: reason(), ..failed("a", &["R-1"]) },
        failed("b", &["R-1"]),
        failed("c", &["R-1"]),
        // The message of a stale entry says all that there is to say.
        CaseResult { reason: reason(), stale: true, ..failed("d", &["R-2"]) },
    ];
    insta::assert_snapshot!(short_report(cases), @r"
    FAIL MUST R-1 The rule.
      suite/a: It works
        it broke
        It is listed, but failed in another way.
      also: b, c
      rerun: check a

    FAIL MUST R-2 The rule.
      suite/d: It works
        it broke
      rerun: check d

    FAIL: 0 passed, 4 failed.
    ");
}

#[test]
fn several_targets_are_compared_on_the_cases_that_any_of_them_fails() {
    let cases = vec![
        passed("a"),
        passed("b"),
        known("c"),
        on("two", passed("a")),
        on("two", failed("b", &["R-1"])),
    ];
    insta::assert_snapshot!(short_report(cases), @r"
    FAIL MUST R-1 on two The rule.
      suite/b: It works
        it broke
      rerun: check b

                        one            two
    suite/b  MUST       pass           fail
    suite/c  MUST       known-failure  -

    one  2 passed, 1 known to fail
    two  1 passed, 1 failed

    FAIL: 3 passed, 1 failed, 1 known to fail.
    ");
}

#[test]
fn the_other_cases_of_a_cause_are_named_as_far_as_150_characters_go() {
    let [short, long, huge] = [74, 75, 200].map(|length| "x".repeat(length));
    for (others, expected) in [
        (vec![&short, &short], format!("{short}, {short}")),
        (vec![&short, &long], format!("{short} and 1 more")),
        (vec![&huge], huge.clone()),
        (vec![&huge, &short, &short], format!("{huge} and 2 more")),
    ] {
        let mut cases = vec![failed("example", &["R-1"])];
        cases.extend(others.into_iter().map(|name| failed(name, &["R-1"])));
        let report = short_report(cases);
        let named = report.lines().find_map(|line| line.strip_prefix("  also: "));
        assert_eq!(named, Some(&*expected));
    }
}

/// `count` failures made by `case`, each of a rule of its own.
fn distinct(count: usize, case: fn(&str, &[&str]) -> CaseResult) -> Vec<CaseResult> {
    (1..=count).map(|number| case(&number.to_string(), &[&format!("R-{number}")])).collect()
}

/// A paragraph here has five lines, and the report 144. Up to half is kept for single lines.
#[test]
fn causes_get_a_paragraph_while_there_is_room_then_a_line_and_then_a_count() {
    for (musts, shoulds, expected) in [
        (28, 0, (28, 0, None)),
        (29, 0, (28, 1, None)),
        (30, 0, (27, 3, None)),
        (86, 0, (14, 72, None)),
        (87, 0, (14, 71, Some("2 more causes"))),
        (0, 100, (14, 71, Some("15 more causes"))),
        // What fails the run gives up no room to what does not.
        (20, 60, (20, 41, Some("19 more causes"))),
    ] {
        let report =
            short_report([distinct(musts, failed), distinct(shoulds, below_must)].concat());
        let paragraphs = report.matches("rerun: ").count();
        let single_lines = report.matches("FAIL ").count() - paragraphs;
        let left_out = report.lines().find_map(|line| {
            line.strip_prefix("… and ")?.strip_suffix("; see --verbose or --html FILE")
        });
        assert_eq!((paragraphs, single_lines, left_out), expected, "{musts} and {shoulds}");
        assert!(report.lines().count() <= 144, "{report}");
    }
}

#[test]
fn a_cause_on_a_single_line_counts_its_other_cases() {
    for (size, expected) in [
        (1, "FAIL MUST R-30 suite/30: It works"),
        (3, "FAIL MUST R-30 suite/30 and 2 more: It works"),
    ] {
        let report = short_report(vec![distinct(30, failed); size].concat());
        assert_eq!(report.lines().find(|line| line.contains("R-30")), Some(expected));
    }
}

#[test]
fn long_traffic_is_cut_only_when_there_are_other_failures_to_read() {
    let mut case = failed("a", &[]);
    let wire = Wire::new(Duration::ZERO, Hop::ToClient, "200 OK", "~".repeat(1000));
    case.failure.as_mut().unwrap().traffic.push(wire);
    for (other, shown) in [(passed("b"), 1000), (failed("b", &[]), 700)] {
        let report = report::terminal(&run_of(vec![case.clone(), other]), Detail::Verbose);
        assert_eq!(report.matches('~').count(), shown);
    }
}

const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const YELLOW: &str = "\x1b[33m";
const DIM: &str = "\x1b[2m";

/// The last style that is set before `text` first appears.
fn style_of<'a>(text: &str, report: &'a str) -> &'a str {
    let (before, _) = report.split_once(text).unwrap();
    &before[before.rfind('\x1b').unwrap()..]
}

#[test]
fn only_an_outcome_that_fails_the_run_is_red() {
    for (case, word, style) in [
        (passed("a"), "pass", GREEN),
        (failed("a", &[]), "fail", RED),
        (below_must("a", &[]), "fail", YELLOW),
        (skipped("a"), "skip", DIM),
    ] {
        let results = run_of(vec![case, on("two", known("a"))]);
        let report = report::terminal(&results, Detail::Short);
        let row = report.lines().find(|line| line.starts_with("suite/a")).unwrap();
        assert_eq!([style_of(word, row), style_of("known-failure", row)], [style, YELLOW]);
    }
}

#[test]
fn a_diff_is_green_for_what_was_expected_and_red_for_what_came() {
    let failure = Failure::mismatch("it broke", "same\nwanted", "same\ngot");
    let case = CaseResult { failure: Some(Box::new(failure)), ..failed("a", &[]) };
    let report = report::failure(&case, &[], false);
    let styles = ["  same", "- wanted", "+ got"].map(|line| style_of(line, &report));
    assert_eq!(styles, [DIM, GREEN, RED]);
}
