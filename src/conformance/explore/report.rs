//! What a search prints. Styles are always written; `anstream` removes them where unwanted.

use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};

use super::aspects::Aspect;
use super::scenario::Route;
use super::{Finding, Tally};
use crate::conformance::gateway::spelled;
use crate::text::{count, excerpt};

const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// How much is shown of a message, and of a crashed target's output.
const LINE_CHARS: usize = 240;
const MAX_LINES: usize = 6;
/// Where a list is wrapped.
const WIDTH: usize = 100;

/// A finding in a few lines, and then the command that runs it again, if it was saved.
pub fn finding(finding: &Finding, rerun: Option<&str>) -> String {
    let Finding { number, title, failure, is_refusal, .. } = finding;
    let (style, label) = if *is_refusal { (YELLOW, "REFUSED") } else { (RED, "FAULT") };
    let mut lines = vec![format!("case {number}: {}", failure.run)];
    lines.extend(failure.message.lines().take(MAX_LINES).map(|line| excerpt(line, LINE_CHARS)));
    lines.extend(failure.difference.iter().map(|at| format!("first difference: {at}")));
    let log = Vec::from_iter(failure.log.lines());
    let log = &log[log.len().saturating_sub(MAX_LINES)..];
    lines.extend(log.iter().map(|line| format!("| {}", excerpt(line, LINE_CHARS))));
    lines.extend(rerun.map(str::to_owned));
    format!("{style}{label}{style:#} {title}\n  {}\n\n", lines.join("\n  "))
}

/// One line, for a progress bar.
pub fn progress(tally: &Tally) -> String {
    format!("{}, {}", count(tally.cases as usize, "case"), count(tally.faults, "fault"))
}

/// What was covered, what was left open, and the verdict.
pub fn summary(tally: &Tally, seed: u64) -> String {
    let mut text = coverage(tally);
    if let Some((number, failure)) = tally.unconfirmed.first() {
        let message = excerpt(&failure.message, LINE_CHARS);
        text += &format!(
            "{YELLOW}Not confirmed{YELLOW:#}: {} that a new process did not repeat. Case {number}: \
             {message}\n",
            count(tally.unconfirmed.len(), "failure")
        );
    }
    if tally.undecided > 0 {
        let cases = count(tally.undecided as usize, "case");
        text += &format!(
            "Not judged: {cases}, in which the target was still retrying at its timeout.\n"
        );
    }
    if tally.refusals > 0 {
        text += "A refusal is a fault, and is saved, only with --strict.\n";
    }
    if tally.repeats > 0 {
        let cases = count(tally.repeats as usize, "more case");
        text += &format!("{cases} had the cause of a finding, and may hide other faults.\n");
    }
    let style = if tally.faults == 0 { GREEN } else { RED };
    let seconds = tally.elapsed.as_secs_f64();
    text + &format!(
        "{style}{}{style:#} in {}, {seconds:.1} s ({:.0} a second), seed {seed}\n",
        count(tally.faults, "fault"),
        count(tally.cases as usize, "case"),
        tally.cases as f64 / seconds,
    )
}

pub(super) fn route(route: Route) -> String {
    format!("{} on {}", spelled(route.api), spelled(route.protocol))
}

fn coverage(tally: &Tally) -> String {
    let routes = tally.routes.iter().map(|(route, cases)| format!("{route} {cases}"));
    let mut shapes = Vec::new();
    let mut kinds = BTreeSet::new();
    let mut places = BTreeSet::new();
    for (aspect, cases) in &tally.aspects {
        match aspect {
            Aspect::Shape(name) => shapes.push(format!("{name} {cases}")),
            Aspect::Data(place, kind) => {
                kinds.insert((*kind).to_owned());
                places.insert(*place);
            }
            Aspect::Route(_) => {}
        }
    }
    let places = Vec::from_iter(places.into_iter().map(spelled)).join(", ");
    wrapped("Cases by route:", routes)
        + &wrapped("Cases with:", shapes)
        + &wrapped(&format!("Data covered ({places}):"), kinds)
}

/// `items` after `heading`, on as many lines as they need.
fn wrapped(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut lines = vec![heading.to_owned()];
    for item in items {
        let item = format!(" {item},");
        match lines.last_mut().filter(|line| line.len() + item.len() <= WIDTH) {
            Some(line) => *line += &item,
            None => lines.push(format!(" {item}")),
        }
    }
    format!("{}\n", lines.join("\n").trim_end_matches(','))
}
