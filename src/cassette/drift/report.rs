//! The result of a comparison, as JSON and as text.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::text::{count, excerpt};

const WIDTH: usize = 100;
/// The most characters in the line that states a change, which may quote a refusal.
const STATEMENT_WIDTH: usize = 6 * WIDTH;

/// How two sets of cassettes differ.
#[derive(Debug, Serialize)]
pub struct Drift {
    /// What the changes add up to.
    pub verdict: Verdict,
    /// The differences, the gravest first.
    pub changes: Vec<Change>,
    /// The flows that were compared.
    pub compared: Vec<String>,
    /// The flows, or parts of flows, about which nothing can be said.
    pub not_compared: Vec<Uncompared>,
}

/// Whether the protocol changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Flows were compared, all of them worked, and nothing changed.
    Clear,
    /// Something changed.
    Drift,
    /// No change was shown, but there may have been one.
    Inconclusive,
}

/// How much a change matters, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Something is gone, renamed, moved, refused or of another type.
    Breaking,
    /// Something is new, and an old client can ignore it.
    Additive,
    /// It may or may not be a change: a flow failed, is missing, or did not show something.
    Inconclusive,
    /// The old cassette had no evidence for it, so this is news and not drift.
    Guessed,
    /// It is missing from one flow, as it sometimes is, and other new flows have it.
    Optional,
}

/// One difference.
#[derive(Debug, Serialize)]
pub struct Change {
    /// How much it matters.
    pub kind: Kind,
    /// The method and path, with `{id}` for each id. Empty for a flow that no one route failed.
    pub route: String,
    /// The status of the reply that differs. `None` is the request, or no reply at all.
    pub status: Option<u16>,
    /// What differs, such as `field payload.delta of event assistant_message_delta`.
    pub subject: String,
    /// How, such as `is renamed to text`.
    pub description: String,
    /// The events that it is, or is a part of.
    pub events: Vec<String>,
    /// The flows that show it.
    pub flows: Vec<String>,
    /// The requirements that rest on it, if it is breaking.
    pub requirements: Vec<Requirement>,
    /// The reconstructed cassettes that still have it the old way, if it is breaking.
    pub reconstructed: Vec<String>,
    /// Whether the subject or the description already gives the status.
    #[serde(skip)]
    pub(super) names_status: bool,
}

/// A rule of the conformance suites.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Requirement {
    /// Its id.
    pub id: String,
    /// What it demands.
    pub text: String,
}

/// A flow that could not be compared, in whole or in part.
#[derive(Debug, Serialize)]
pub struct Uncompared {
    /// Its name.
    pub flow: String,
    /// Why not.
    pub reason: String,
}

impl Drift {
    /// `changes` has the gravest first.
    pub(super) fn new(
        changes: Vec<Change>,
        compared: Vec<String>,
        not_compared: Vec<Uncompared>,
    ) -> Self {
        let verdict = match changes.first().map(|gravest| gravest.kind) {
            Some(Kind::Breaking | Kind::Additive) => Verdict::Drift,
            Some(Kind::Inconclusive) => Verdict::Inconclusive,
            _ if compared.is_empty() => Verdict::Inconclusive,
            _ => Verdict::Clear,
        };
        Self { verdict, changes, compared, not_compared }
    }

    fn count(&self, kind: Kind) -> usize {
        self.changes.iter().filter(|change| change.kind == kind).count()
    }

    fn write_verdict(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flows = count(self.compared.len(), "flow");
        let inconclusive = self.count(Kind::Inconclusive);
        match self.verdict {
            Verdict::Clear => writeln!(out, "No drift in {flows} compared."),
            Verdict::Inconclusive => {
                let open = count(inconclusive, "open question");
                writeln!(out, "Inconclusive: {flows} compared, {open}.")
            }
            Verdict::Drift => {
                let breaking = self.count(Kind::Breaking);
                let additive = self.count(Kind::Additive);
                write!(out, "Drift in {flows} compared: {breaking} breaking, {additive} additive")?;
                if inconclusive > 0 {
                    write!(out, ", {inconclusive} inconclusive")?;
                }
                writeln!(out, ".")
            }
        }
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for of_kind in self.changes.chunk_by(|one, next| one.kind == next.kind) {
            writeln!(out, "{}", of_kind[0].kind.heading())?;
            for on_route in of_kind.chunk_by(|one, next| one.route == next.route) {
                if !on_route[0].route.is_empty() {
                    writeln!(out, "  {}", excerpt(&on_route[0].route, WIDTH))?;
                }
                on_route.iter().try_for_each(|change| write!(out, "{change}"))?;
            }
            writeln!(out)?;
        }

        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for Uncompared { flow, reason } in &self.not_compared {
            by_reason.entry(reason).or_default().push(flow.clone());
        }
        if !by_reason.is_empty() {
            writeln!(out, "Not compared")?;
            by_reason.iter().try_for_each(|(reason, flows)| list(out, 2, reason, flows))?;
            writeln!(out)?;
        }
        self.write_verdict(out)
    }
}

impl Kind {
    fn heading(self) -> &'static str {
        match self {
            Self::Breaking => "Breaking",
            Self::Additive => "Additive",
            Self::Inconclusive => "Inconclusive (a change, or only this once)",
            Self::Guessed => "Different from a guess (not drift)",
            Self::Optional => "Optional, and absent this time (not drift)",
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut statement = format!("{} {}", self.subject, self.description);
        if let Some(status) = self.status.filter(|status| *status != 200 && !self.names_status) {
            statement += &format!(" (status {status})");
        }
        writeln!(out, "    {}", excerpt(&statement, STATEMENT_WIDTH))?;
        if self.events.len() > 1 {
            list(out, 6, "events", &self.events)?;
        }
        list(out, 6, "seen in", &self.flows)?;
        for Requirement { id, text } in &self.requirements {
            writeln!(out, "      affects {id}: {}", excerpt(text.trim(), WIDTH - 20))?;
        }
        list(out, 6, "reconstructed cassettes that still use it", &self.reconstructed)
    }
}

/// `label: a, b, c`, wrapped.
fn list(out: &mut fmt::Formatter<'_>, indent: usize, label: &str, names: &[String]) -> fmt::Result {
    if names.is_empty() {
        return Ok(());
    }
    let mut line = format!("{:indent$}{}:", "", excerpt(label, WIDTH));
    for (index, name) in names.iter().enumerate() {
        if line.len() + name.len() + 2 > WIDTH {
            writeln!(out, "{line}")?;
            line = " ".repeat(indent + 1);
        }
        let comma = if index + 1 < names.len() { "," } else { "" };
        line += &format!(" {}{comma}", excerpt(name, WIDTH));
    }
    writeln!(out, "{line}")
}
