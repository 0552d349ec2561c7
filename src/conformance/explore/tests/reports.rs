//! What a search prints.

use std::time::Duration;

use anstream::adapter::strip_str;
use insta::assert_snapshot;

use super::ROUTE;
use crate::conformance::Failure;
use crate::conformance::explore::aspects::Aspect;
use crate::conformance::explore::{Finding, Tally, report};
use crate::conformance::gateway::Place;

fn finding(failure: Failure, is_refusal: bool) -> Finding {
    let failure = Failure { run: "chat, v1".to_owned(), ..failure };
    Finding { number: 7, title: "A title".to_owned(), case: String::new(), failure, is_refusal }
}

/// Fifty cases in two seconds, with nothing found.
fn clean_tally() -> Tally {
    let aspects = [
        (Aspect::Data(Place::Prompt, "HTML"), 5),
        (Aspect::Data(Place::Answer, "HTML"), 6),
        (Aspect::Data(Place::Answer, "spaces"), 7),
        (Aspect::Shape("a call".to_owned()), 8),
        (Aspect::Shape("tools".to_owned()), 9),
        (Aspect::Route("streaming".to_owned()), 30),
    ];
    Tally {
        cases: 50,
        elapsed: Duration::from_secs(2),
        routes: [(report::route(ROUTE), 50)].into(),
        aspects: aspects.into(),
        ..Tally::default()
    }
}

fn summary(tally: &Tally) -> String {
    strip_str(&report::summary(tally, 3)).to_string()
}

#[test]
fn a_fault_shows_the_start_of_its_message_the_end_of_the_log_and_how_to_run_it() {
    let failure = Failure {
        difference: Some("character 6".to_owned()),
        log: "1\n2\n3\n4\n5\n6\n7\n".to_owned(),
        ..Failure::new("a\nb\nc\nd\ne\nf\ng")
    };
    let text = report::finding(&finding(failure, false), Some("tabtape check"));
    assert_snapshot!(strip_str(&text), @r"
    FAULT A title
      case 7: chat, v1
      a
      b
      c
      d
      e
      f
      first difference: character 6
      | 2
      | 3
      | 4
      | 5
      | 6
      | 7
      tabtape check
    ");
}

#[test]
fn a_refusal_is_not_called_a_fault() {
    let text = report::finding(&finding(Failure::new("too long"), true), None);
    assert_eq!(strip_str(&text).to_string(), "REFUSED A title\n  case 7: chat, v1\n  too long\n\n");
}

#[test]
fn progress_is_the_cases_and_the_faults_so_far() {
    assert_eq!(report::progress(&Tally { faults: 1, ..clean_tally() }), "50 cases, 1 fault");
}

#[test]
fn a_clean_summary_says_only_what_was_covered() {
    assert_snapshot!(summary(&clean_tally()), @r"
    Cases by route: chat on v1 50
    Cases with: a call 8, tools 9
    Data covered (prompt, answer): HTML, spaces
    0 faults in 50 cases, 2.0 s (25 a second), seed 3
    ");
}

#[test]
fn a_summary_owns_up_to_all_that_was_left_open() {
    let unconfirmed = vec![(4, Failure::new("first")), (9, Failure::new("second"))];
    let tally =
        Tally { faults: 1, refusals: 1, repeats: 5, undecided: 3, unconfirmed, ..clean_tally() };
    assert_snapshot!(summary(&tally), @r"
    Cases by route: chat on v1 50
    Cases with: a call 8, tools 9
    Data covered (prompt, answer): HTML, spaces
    Not confirmed: 2 failures that a new process did not repeat. Case 4: first
    Not judged: 3 cases, in which the target was still retrying at its timeout.
    A refusal is a fault, and is saved, only with --strict.
    5 more cases had the cause of a finding, and may hide other faults.
    1 fault in 50 cases, 2.0 s (25 a second), seed 3
    ");
}

#[test]
fn the_verdict_is_green_only_without_a_fault() {
    for (faults, verdict) in [(0, "\x1b[32m0 faults"), (2, "\x1b[31m2 faults")] {
        let text = report::summary(&Tally { faults, ..clean_tally() }, 3);
        assert!(text.contains(verdict), "{text:?}");
    }
}

#[test]
fn a_list_is_wrapped_at_a_hundred_columns() {
    let widths = |length| {
        let routes = [("a".repeat(length), 1), ("b".to_owned(), 1)].into();
        let text = summary(&Tally { routes, ..clean_tally() });
        Vec::from_iter(text.lines().take(2).map(str::len))
    };
    assert_eq!(widths(81), [100, "  b 1".len()]);
    assert_eq!(widths(82), ["Cases by route:".len(), 91]);
}
