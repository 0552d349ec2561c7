//! The HTML report: one page with no script, which loads nothing. The template escapes all text.

use askama::Template;

use super::causes::{Cause, causes};
use super::{Row, Tally, area, evidence, grouped, matrix, sections, skips, summary, verdict};
use crate::conformance::{CaseResult, Results, VERSION};

pub fn html(results: &Results) -> String {
    let (targets, mut rows) = matrix(results);
    // The sort is stable: failures rise, firmest first, and the rest keep their order.
    rows.sort_by_key(|row| {
        let failed = row.cells.iter().flatten().any(|case| case.is_unmet());
        (!failed, failed.then_some(row.case.level))
    });
    let cards = sections(results).into_iter().map(|(name, cases)| Card {
        name,
        tally: Tally::of(cases.iter().copied()),
        areas: grouped(cases, area),
    });
    let mut areas = Vec::from_iter(grouped(&results.cases, area).into_iter().map(|(name, _)| name));
    areas.sort_unstable();
    let cards = cards.collect();
    Page { results, cards, causes: causes(results), areas, targets, rows }.to_string()
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    results: &'a Results,
    cards: Vec<Card<'a>>,
    causes: Vec<Cause<'a>>,
    areas: Vec<&'a str>,
    targets: Vec<&'a str>,
    rows: Vec<Row<'a>>,
}

/// The overview of one target or suite.
struct Card<'a> {
    name: &'a str,
    tally: Tally,
    areas: Vec<(&'a str, Vec<&'a CaseResult>)>,
}
