//! One result, many renderings. This file holds the sums and sentences that they share.

mod causes;
mod html;
mod junit;
mod listing;
mod markdown;
mod terminal;

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

pub use html::html;
pub use junit::junit;
pub use listing::{Listing, explain};
pub use markdown::{MARKDOWN_MARK, markdown};
pub use terminal::{Detail, failure, terminal};

use super::{CaseResult, Outcome, Results, VERSION};
use crate::text::count;

/// The version of the JSON report's shape.
const JSON_VERSION: u32 = 1;

/// The report for programs.
pub fn json(results: &Results) -> String {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u32,
        /// The version of tabtape that wrote the report.
        tabtape: &'static str,
        passed: bool,
        summary: Tally,
        #[serde(flatten)]
        results: &'a Results,
    }
    let summary = Tally::of(&results.cases);
    let document = Document {
        version: JSON_VERSION,
        tabtape: VERSION,
        passed: results.passed(),
        summary,
        results,
    };
    serde_json::to_string_pretty(&document).expect("every key is text") + "\n"
}

/// How many results had each outcome.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Tally {
    pass: usize,
    fail: usize,
    /// Those of `fail` that do not fail the run.
    #[serde(skip)]
    below_must: usize,
    known_failure: usize,
    skip: usize,
    /// Those of `skip` that another failure keeps from being judged.
    #[serde(skip)]
    blocked: usize,
}

impl Tally {
    fn of<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut tally = Self::default();
        for case in cases {
            match case.outcome {
                Outcome::Pass => tally.pass += 1,
                Outcome::Fail => tally.fail += 1,
                Outcome::KnownFailure => tally.known_failure += 1,
                Outcome::Skip => tally.skip += 1,
            }
            tally.below_must += usize::from(case.outcome == Outcome::Fail && !case.blocking);
            tally.blocked += usize::from(case.blocked_by().is_some());
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.pass)?;
        let binding = self.fail - self.below_must;
        let others = [
            (binding, "failed"),
            (self.below_must, if binding > 0 { "more below MUST" } else { "failed below MUST" }),
            (self.known_failure, "known to fail"),
            (self.blocked, "blocked by those"),
            (self.skip - self.blocked, "skipped"),
        ];
        let mut others = others.into_iter().filter(|(count, _)| *count > 0);
        others.try_for_each(|(count, word)| write!(f, ", {count} {word}"))
    }
}

fn verdict(results: &Results) -> &'static str {
    match Tally::of(&results.cases).fail {
        0 => "PASS",
        _ if results.passed() => "PASS at MUST",
        _ => "FAIL",
    }
}

/// The sentence after the verdict.
fn summary(results: &Results) -> String {
    let tally = Tally::of(&results.cases);
    let passing = results.cases.iter().filter(|case| case.outcome == Outcome::Pass);
    let runs: usize = passing.map(|case| case.runs).sum();
    if tally.below_must > 0 {
        format!("{tally}. A failure below MUST fails the run only with --strict.")
    } else if tally.fail == 0 && runs > 0 {
        format!("{tally}. Passing cases made {}.", count(runs, "run"))
    } else {
        format!("{tally}.")
    }
}

/// How much of the traffic behind the verdict was ever seen on the wire.
fn evidence(results: &Results) -> Option<String> {
    use crate::fake::FlowEvidence::{Derived, Reconstructed, Recorded};
    let all = results.cassettes.len();
    let count = |kind| results.cassettes.iter().filter(|source| source.evidence == kind).count();
    let [recorded, reconstructed, derived] = [Recorded, Reconstructed, Derived].map(count);
    let mut text = format!(
        "The fake's {all} flows: {recorded} recorded, {reconstructed} reconstructed from public \
         evidence, and {derived} derived from those."
    );
    if !results.cassettes.iter().any(|source| source.recorded) {
        let none = if recorded == 0 { "none recorded" } else { "none from Tabbit's own hosts" };
        text += &format!(" With {none}, a pass does not prove that the live service agrees.");
    }
    (all > 0).then_some(text)
}

/// The results that share each key, in the order in which the keys first appear.
fn grouped<'a>(
    cases: impl IntoIterator<Item = &'a CaseResult>,
    key: impl Fn(&'a CaseResult) -> &'a str,
) -> Vec<(&'a str, Vec<&'a CaseResult>)> {
    let mut groups: Vec<(_, Vec<_>)> = Vec::new();
    for case in cases {
        match groups.iter_mut().rfind(|(name, _)| *name == key(case)) {
            Some((_, group)) => group.push(case),
            None => groups.push((key(case), vec![case])),
        }
    }
    groups
}

/// Each reason to skip with its cases, the commonest first.
fn skips<'a>(
    cases: impl IntoIterator<Item = &'a CaseResult>,
) -> Vec<(&'a str, Vec<&'a CaseResult>)> {
    let skipped = cases.into_iter().filter(|case| case.outcome == Outcome::Skip);
    let mut skips = grouped(skipped, |case| case.reason.as_deref().unwrap_or_default());
    skips.sort_by_key(|(_, cases)| (cases[0].blocked_by().is_none(), Reverse(cases.len())));
    skips
}

/// A line of the summary: each outside target, or else each suite.
fn sections(results: &Results) -> Vec<(&str, Vec<&CaseResult>)> {
    grouped(
        &results.cases,
        |case| if results.targets.is_empty() { case.suite } else { &case.target },
    )
}

/// A case with its result on each target, in the order of the columns.
struct Row<'a> {
    case: &'a CaseResult,
    cells: Vec<Option<&'a CaseResult>>,
}

/// The targets' names, and a row for each case.
fn matrix(results: &Results) -> (Vec<&str>, Vec<Row<'_>>) {
    let targets = grouped(&results.cases, |case| &case.target);
    let targets = Vec::from_iter(targets.into_iter().map(|(name, _)| name));
    let rows = grouped(&results.cases, |case| &case.id).into_iter().map(|(_, cases)| Row {
        case: cases[0],
        cells: targets
            .iter()
            .map(|name| cases.iter().copied().find(|case| case.target == *name))
            .collect(),
    });
    let rows = rows.collect();
    (targets, rows)
}

/// A case's id without its last part, such as `gateway/stream`.
fn area(case: &CaseResult) -> &str {
    case.id.rsplit_once('/').map_or(case.suite, |(area, _)| area)
}
