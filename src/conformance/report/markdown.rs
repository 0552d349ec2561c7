//! The Markdown report. A run without failures renders the same bytes every time.

use std::fmt::{self, Write};

use super::causes::causes;
use super::{Row, Tally, area, evidence, matrix, sections, summary, verdict};
use crate::conformance::{Outcome, Results};

/// The report's last line, by which tabtape knows a file for its own.
pub const MARKDOWN_MARK: &str =
    "<!-- Written by `tabtape check`. Edits are lost on the next run. -->";

pub fn markdown(results: &Results) -> String {
    fmt::from_fn(|out| {
        writeln!(out, "# Conformance report\n\n**{}**: {}\n", verdict(results), summary(results))?;
        if let Some(evidence) = evidence(results) {
            writeln!(out, "{evidence}\n")?;
        }
        totals(out, results)?;
        failures(out, results)?;
        cases(out, results)?;
        untested(out, results)?;
        writeln!(out, "\n{MARKDOWN_MARK}")
    })
    .to_string()
}

fn totals(out: &mut impl Write, results: &Results) -> fmt::Result {
    let heading = if results.targets.is_empty() { "Suite" } else { "Target" };
    writeln!(
        out,
        "| {heading} | Passed | Failed | Known failures | Skipped |\n|---|--:|--:|--:|--:|"
    )?;
    for (name, cases) in sections(results) {
        let Tally { pass, fail, known_failure, skip, .. } = Tally::of(cases);
        writeln!(out, "| {} | {pass} | {fail} | {known_failure} | {skip} |", escaped(name))?;
    }
    Ok(())
}

fn failures(out: &mut impl Write, results: &Results) -> fmt::Result {
    for note in &results.notes {
        writeln!(out, "\n{}: {}", escaped(&note.target), escaped(&note.text))?;
    }
    let causes = causes(results);
    if !causes.is_empty() {
        writeln!(out, "\n## Failures")?;
    }
    for cause in causes {
        let id = cause.rule.map_or("", |rule| &rule.id);
        let target = escaped(&cause.example().target);
        writeln!(out, "\n### {} {} on {target}", cause.level(), escaped(id))?;
        if let Some(rule) = cause.rule {
            writeln!(out, "\n{}", escaped(&rule.text))?;
        }
        for case in cause.cases {
            let message = case.failure.as_ref().map_or("", |failure| &failure.message);
            let text = format!("{}: {}\n{message}\nrerun: {}\n", case.id, case.title, case.rerun);
            // A fence longer than any run of backticks inside keeps recorded text from closing it.
            let longest =
                text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
            let fence = "`".repeat(longest.max(2) + 1);
            writeln!(out, "\n{fence}text\n{text}{fence}")?;
        }
    }
    Ok(())
}

fn cases(out: &mut impl Write, results: &Results) -> fmt::Result {
    writeln!(out, "\n## Cases")?;
    let (targets, rows) = matrix(results);
    let names = String::from_iter(targets.iter().map(|name| format!(" {} |", escaped(name))));
    for rows in rows.chunk_by(|a, b| area(a.case) == area(b.case)) {
        let area = area(rows[0].case);
        writeln!(
            out,
            "\n### {area}\n\n| Case | Checks that | Requirement | Level | Evidence |{names}"
        )?;
        writeln!(out, "{}|", "|---".repeat(5 + targets.len()))?;
        for Row { case, cells } in rows {
            let name = &case.id[area.len() + 1..];
            let rules = case.requirements.join(", ");
            write!(
                out,
                "| `{name}` | {} | {rules} | {} | {} |",
                escaped(&case.title),
                case.level,
                case.evidence
            )?;
            for cell in cells {
                match cell.map(|case| (case.outcome, &case.reason)) {
                    Some((Outcome::Fail, _)) => write!(out, " **fail** |"),
                    Some((outcome, Some(reason))) => {
                        write!(out, " {}: {} |", outcome.as_str(), escaped(reason))
                    }
                    Some((outcome, None)) => write!(out, " {} |", outcome.as_str()),
                    None => write!(out, " |"),
                }?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

/// What the verdict does not cover.
fn untested(out: &mut impl Write, results: &Results) -> fmt::Result {
    let untested =
        results.requirements.iter().filter_map(|rule| Some((rule, rule.no_case.as_ref()?)));
    for (index, (rule, reason)) in untested.enumerate() {
        if index == 0 {
            writeln!(out, "\n## Requirements without a case\n")?;
            writeln!(out, "| Id | Level | Requirement | Why not |\n|---|---|---|---|")?;
        }
        writeln!(
            out,
            "| {} | {} | {} | {} |",
            rule.id,
            rule.level,
            escaped(&rule.text),
            escaped(reason)
        )?;
    }
    Ok(())
}

/// `text` on one line, with nothing in it that Markdown or HTML would act on.
fn escaped(text: &str) -> String {
    let mut line = String::new();
    for character in text.trim().chars() {
        if "\\`*[]<>|&~#".contains(character) {
            line.push('\\');
        }
        line.push(if character.is_control() { ' ' } else { character });
    }
    line
}
