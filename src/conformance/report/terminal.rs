//! The report for a terminal. Styles are always written; `anstream` removes them where unwanted.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Tally, evidence, matrix, sections, summary, verdict};
use crate::conformance::{CaseResult, Failure, Outcome, Requirement, Results};
use crate::text::{both_ends, excerpt};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// How much of each message is shown when there are other failures to read too.
const BRIEF_CHARS: usize = 700;
/// How much of a reason a line of progress shows.
const REASON_CHARS: usize = 200;

/// The line for a case that has just ended, unless it passed.
pub fn progress(case: &CaseResult) -> Option<String> {
    let style = style(case);
    let reason = case.reason.as_ref().map(|reason| excerpt(reason.trim(), REASON_CHARS));
    let reason = reason.map(|reason| format!(" {DIM}({reason}){DIM:#}"));
    let outcome = case.outcome.as_str();
    (case.outcome != Outcome::Pass)
        .then(|| format!("{style}{outcome}{style:#} {}{}", case.id, reason.unwrap_or_default()))
}

/// Each failure in full, then the totals and the verdict.
pub fn terminal(results: &Results) -> String {
    fmt::from_fn(|out| {
        let failed =
            Vec::from_iter(results.cases.iter().filter(|case| case.outcome == Outcome::Fail));
        for case in &failed {
            writeln!(out, "{}", failure(case, &results.requirements, failed.len() > 1))?;
        }
        if results.targets.len() > 1 {
            side_by_side(out, results)?;
        } else if failed.len() > 1 {
            for case in &failed {
                let style = style(case);
                writeln!(out, "{style}fail{style:#} {:<9} {}", case.level, case.id)?;
            }
            writeln!(out)?;
        }
        let sections = sections(results);
        let width = sections.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
        for (name, cases) in &sections {
            writeln!(out, "{BOLD}{name:width$}{BOLD:#}  {}", Tally::of(cases.iter().copied()))?;
        }
        let style = if results.passed() { GREEN } else { RED }.bold();
        writeln!(out, "\n{style}{}{style:#}: {}", verdict(results), summary(results))?;
        evidence(results).map_or(Ok(()), |evidence| writeln!(out, "{DIM}{evidence}{DIM:#}"))
    })
    .to_string()
}

/// One failure: the rule, what went wrong, the diff, the traffic and how to rerun it.
pub fn failure(case: &CaseResult, requirements: &[Requirement], brief: bool) -> String {
    fmt::from_fn(|out| {
        let style = style(case).bold();
        writeln!(
            out,
            "{style}FAIL{style:#} {BOLD}{}{BOLD:#} [{}] on {}",
            case.id, case.level, case.target
        )?;
        writeln!(out, "  {}", case.title)?;
        for rule in requirements.iter().filter(|rule| case.requirements.contains(&rule.id)) {
            writeln!(
                out,
                "  {BOLD}{}{BOLD:#} ({}, evidence: {}) {}",
                rule.id, rule.level, rule.evidence, rule.text
            )?;
            if !rule.clients.is_empty() {
                writeln!(out, "    breaks: {}", rule.clients.join(", "))?;
            }
        }
        if let Some(failure) = &case.failure {
            findings(out, failure, if brief { BRIEF_CHARS } else { usize::MAX })?;
        }
        writeln!(out, "\n  rerun: {}", case.rerun)
    })
    .to_string()
}

fn findings(out: &mut impl Write, failure: &Failure, limit: usize) -> fmt::Result {
    writeln!(out)?;
    if !failure.run.is_empty() {
        writeln!(out, "  run: {}", failure.run)?;
    }
    indented(out, 2, RED, &failure.message)?;
    let diff = failure.diff();
    if !diff.is_empty() {
        writeln!(out, "\n  {GREEN}- expected{GREEN:#}  {RED}+ actual{RED:#}")?;
    }
    for (sign, line) in diff {
        let style = match sign {
            '-' => GREEN,
            '+' => RED,
            _ => DIM,
        };
        writeln!(out, "  {style}{sign} {line}{style:#}")?;
    }
    if !failure.traffic.is_empty() {
        writeln!(out, "\n  traffic:")?;
    }
    for wire in &failure.traffic {
        let time = wire.at_ms.map(|ms| format!("{ms:.1} ms")).unwrap_or_default();
        writeln!(out, "  {time:>11}  {:<18}  {BOLD}{}{BOLD:#}", wire.hop.label(), wire.summary)?;
        indented(out, 15, DIM, &both_ends(&wire.detail, limit))?;
    }
    if !failure.log.is_empty() {
        writeln!(out, "\n  the target's output:")?;
    }
    indented(out, 4, DIM, &failure.log)
}

fn indented(out: &mut impl Write, width: usize, style: Style, text: &str) -> fmt::Result {
    let mut lines = text.lines().filter(|line| !line.is_empty());
    lines.try_for_each(|line| writeln!(out, "{:width$}{style}{line}{style:#}", ""))
}

/// The cases that some target fails, with a column for each target.
fn side_by_side(out: &mut impl Write, results: &Results) -> fmt::Result {
    let (targets, mut rows) = matrix(results);
    rows.retain(|row| row.cells.iter().flatten().any(|case| case.failure.is_some()));
    let width = rows.iter().map(|row| row.case.id.len()).max().unwrap_or_default();
    let column =
        targets.iter().map(|name| name.chars().count()).fold("known-failure".len(), usize::max);
    write!(out, "{:width$}  {:9}", "", "")?;
    targets.iter().try_for_each(|name| write!(out, "  {BOLD}{name:column$}{BOLD:#}"))?;
    for row in rows {
        write!(out, "\n{:width$}  {:9}", row.case.id, row.case.level)?;
        for cell in row.cells {
            let (style, word) =
                cell.map_or((DIM, "-"), |case| (style(case), case.outcome.as_str()));
            write!(out, "  {style}{word:column$}{style:#}")?;
        }
    }
    writeln!(out, "\n")
}

fn style(case: &CaseResult) -> Style {
    match case.outcome {
        Outcome::Pass => GREEN,
        Outcome::Fail if case.blocking => RED,
        Outcome::Fail | Outcome::KnownFailure => YELLOW,
        Outcome::Skip => DIM,
    }
}
