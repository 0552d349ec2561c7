//! The report for a terminal. Styles are always written; `anstream` removes them where unwanted.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};

use super::causes::{Cause, causes};
use super::{Tally, evidence, matrix, sections, skips, summary, verdict};
use crate::conformance::{CaseResult, Failure, Outcome, Requirement, Results};
use crate::text::{both_ends, count, excerpt, printable};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// How much of each message is shown when there are other failures to read too.
const BRIEF_CHARS: usize = 700;

/// The most lines of a short report. A few are left for the paths of the files that were written.
const MAX_LINES: usize = 144;
/// The most characters in a short report's list of cases. A rule or a message may have twice that.
const LINE_CHARS: usize = 150;
/// The most lines for reasons to skip, and for a comparison of targets.
const MAX_SKIP_LINES: usize = 30;
const MAX_MATRIX_LINES: usize = 40;

/// How much a report says of each failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// A few lines for each cause, unless the run had only one case.
    Short,
    /// Every failure, with its traffic.
    Verbose,
}

/// The failures, the reasons to skip, the totals and the verdict.
pub fn terminal(results: &Results, detail: Detail) -> String {
    let causes = causes(results);
    let is_short = detail == Detail::Short && results.cases.len() > 1;
    let limit = |lines| if is_short { lines } else { usize::MAX };
    let mut ending = String::new();
    if results.targets.len() > 1 {
        ending += &first_lines(&side_by_side(results), limit(MAX_MATRIX_LINES), "case");
    }
    ending += &first_lines(&skip_lines(results), limit(MAX_SKIP_LINES), "reason");
    ending += &totals(results).to_string();
    if is_short {
        return short_causes(results, &causes, MAX_LINES.saturating_sub(ending.lines().count()))
            + &ending;
    }
    let failed = Vec::from_iter(causes.iter().flat_map(|cause| &cause.cases));
    let in_full =
        |case: &&CaseResult| failure(case, &results.requirements, failed.len() > 1) + "\n";
    String::from_iter(failed.iter().copied().map(in_full)) + &ending
}

/// As many causes as fit in `room` lines get a paragraph, and the rest a line each.
fn short_causes(results: &Results, causes: &[Cause], room: usize) -> String {
    let mut paragraphs = String::new();
    let mut lines = Vec::new();
    for (index, cause) in causes.iter().enumerate() {
        let paragraph = paragraph(results, cause).to_string();
        // A failure that fails the run is not cut short for the sake of those that do not.
        let later = &causes[index + 1..];
        let kept_for = |other: &&Cause| other.example().blocking || !cause.example().blocking;
        let reserved = later.iter().filter(kept_for).count().min(room / 2) + 2;
        let needed = paragraphs.lines().count() + paragraph.lines().count() + reserved;
        if lines.is_empty() && needed <= room {
            paragraphs += &paragraph;
        } else {
            lines.push(one_line(results, cause));
        }
    }
    let room = room.saturating_sub(paragraphs.lines().count());
    paragraphs + &first_lines(&lines, room, "cause")
}

/// `lines` and a blank one in at most `room` lines, with a count of the `things` left out.
fn first_lines(lines: &[String], room: usize, thing: &str) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let shown = if lines.len() < room { lines.len() } else { room.saturating_sub(2) };
    let mut text = String::from_iter(lines[..shown].iter().map(|line| format!("{line}\n")));
    if shown < lines.len() {
        let rest = count(lines.len() - shown, &format!("more {thing}"));
        text += &format!("… and {rest}; see --verbose or --html FILE\n");
    }
    text + "\n"
}

/// The rule, what went wrong in one case, the other cases, and how to see more.
fn paragraph(results: &Results, cause: &Cause) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        let case = cause.example();
        let rule = cause.rule.map_or("", |rule| rule.text.trim());
        writeln!(out, "{} {}", heading(results, cause), excerpt(rule, 2 * LINE_CHARS))?;
        writeln!(out, "  {BOLD}{}{BOLD:#}: {}", case.id, case.title)?;
        for line in case.failure.iter().flat_map(|failure| failure.message.lines()).take(2) {
            writeln!(out, "    {RED}{}{RED:#}", both_ends(line, 2 * LINE_CHARS))?;
        }
        if let Some(reason) = case.reason.as_ref().filter(|_| !case.stale) {
            writeln!(out, "    {reason}")?;
        }
        if cause.cases.len() > 1 {
            writeln!(out, "  also: {}", short_ids(&cause.cases[1..]))?;
        }
        writeln!(out, "  {DIM}rerun: {}{DIM:#}\n", case.rerun)
    })
}

fn one_line(results: &Results, cause: &Cause) -> String {
    let case = cause.example();
    let others = match cause.cases.len() - 1 {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    format!("{} {}{others}: {}", heading(results, cause), case.id, case.title)
}

/// Such as `FAIL MUST TB-25`, and the target if there are several.
fn heading(results: &Results, cause: &Cause) -> String {
    let case = cause.example();
    let style = style(case).bold();
    let rule = cause.rule.map_or("", |rule| &rule.id);
    let mut heading = format!("{style}FAIL {}{style:#} {BOLD}{rule}{BOLD:#}", case.level);
    if results.targets.len() > 1 {
        heading += &format!(" on {}", case.target);
    }
    heading
}

/// As many of the ids as fit on a line, without the name of their suite.
fn short_ids(cases: &[&CaseResult]) -> String {
    let mut line = String::new();
    for (index, case) in cases.iter().enumerate() {
        let id = case.id.split_once('/').map_or(case.id.as_str(), |(_, rest)| rest);
        if line.len() + ", ".len() + id.len() > LINE_CHARS && index > 0 {
            return format!("{line} and {} more", cases.len() - index);
        }
        line += if index > 0 { ", " } else { "" };
        line += id;
    }
    line
}

fn skip_lines(results: &Results) -> Vec<String> {
    let line = |(reason, cases): (&str, Vec<&CaseResult>)| {
        let reason = excerpt(reason.trim(), LINE_CHARS);
        match cases[..] {
            [case] => format!("{DIM}skip{DIM:#} {} ({reason})", case.id),
            _ => format!("{DIM}skip{DIM:#} {} ({reason})", count(cases.len(), "case")),
        }
    };
    skips(&results.cases).into_iter().map(line).collect()
}

fn totals(results: &Results) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        for note in &results.notes {
            writeln!(out, "{}: {}\n", note.target, printable(&note.text))?;
        }
        let sections = sections(results);
        if sections.len() > 1 {
            let names = sections.iter().map(|(name, _)| name.chars().count());
            let width = names.max().unwrap_or_default();
            for (name, cases) in sections {
                writeln!(out, "{BOLD}{name:width$}{BOLD:#}  {}", Tally::of(cases))?;
            }
            writeln!(out)?;
        }
        let style = if results.passed() { GREEN } else { RED }.bold();
        writeln!(out, "{style}{}{style:#}: {}", verdict(results), summary(results))?;
        evidence(results).map_or(Ok(()), |evidence| writeln!(out, "{DIM}{evidence}{DIM:#}"))
    })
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
    if let Some(difference) = &failure.difference {
        writeln!(out, "  first difference: {difference}")?;
    }
    if let Some(blocker) = &failure.blocked_by {
        writeln!(out, "  This may only follow from {blocker}, which fails in the same way.")?;
    }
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

/// The cases that some target fails, the firmest first, with a column for each target.
fn side_by_side(results: &Results) -> Vec<String> {
    let (targets, mut rows) = matrix(results);
    rows.retain(|row| row.cells.iter().flatten().any(|case| case.is_unmet()));
    rows.sort_by_key(|row| row.case.level);
    let Some(width) = rows.iter().map(|row| row.case.id.len()).max() else { return Vec::new() };
    let column =
        targets.iter().map(|name| name.chars().count()).fold("known-failure".len(), usize::max);
    let names = String::from_iter(targets.iter().map(|name| format!("  {name:column$}")));
    let mut lines = vec![format!("{:width$}  {:9}{BOLD}{names}{BOLD:#}", "", "")];
    for row in rows {
        let mut line = format!("{:width$}  {:9}", row.case.id, row.case.level);
        for cell in row.cells {
            let style = cell.map_or(DIM, style);
            let word = cell.map_or("-", |case| case.outcome.as_str());
            line += &format!("  {style}{word:column$}{style:#}");
        }
        lines.push(line);
    }
    lines
}

fn style(case: &CaseResult) -> Style {
    match case.outcome {
        Outcome::Pass => GREEN,
        Outcome::Fail if case.blocking => RED,
        Outcome::Fail | Outcome::KnownFailure => YELLOW,
        Outcome::Skip => DIM,
    }
}
