//! The result of a comparison, as JSON and as text.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::shape::{ITEMS, VALUE};
use super::{Side, Subject};
use crate::text::{count, excerpt};

/// How two sets of cassettes differ.
#[derive(Debug, Default, Serialize)]
pub struct Drift {
    /// The differences, the gravest first.
    pub changes: Vec<Change>,
    /// The flows that were compared.
    pub compared: Vec<String>,
    /// The flows, or parts of flows, about which nothing can be said.
    pub not_compared: Vec<Uncompared>,
}

/// How much a change matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Something is gone, renamed, moved or of another type.
    Breaking,
    /// Something is new, and an old client can ignore it.
    Additive,
    /// The old cassette had no evidence for it, so this is news and not drift.
    Guessed,
    /// It is missing from one flow, as it sometimes was before, and other new flows have it.
    Optional,
}

/// One difference.
#[derive(Debug, Serialize)]
pub struct Change {
    /// How much it matters.
    pub kind: Kind,
    /// The method and path, with `{id}` for each id.
    pub route: String,
    /// The status of the reply that differs. `None` is the request.
    pub status: Option<u16>,
    /// What differs, such as `field payload.delta of event assistant_message_delta`.
    pub subject: String,
    /// How, such as `is renamed to text`.
    pub description: String,
    /// The flows that show it.
    pub flows: Vec<String>,
    /// The requirements that rest on it, if it is breaking.
    pub requirements: Vec<Requirement>,
    /// The reconstructed cassettes that still have it the old way, if it is breaking.
    pub reconstructed: Vec<String>,
}

/// A rule of the conformance suites.
#[derive(Clone, Debug, Serialize)]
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
    /// Whether the protocol changed, as opposed to a guess being corrected.
    pub fn found(&self) -> bool {
        self.changes.iter().any(|change| change.kind <= Kind::Additive)
    }

    fn of(&self, kind: Kind) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.kind == kind)
    }
}

impl Change {
    pub(super) fn new(
        kind: Kind,
        route: &str,
        side: Side,
        subject: &Subject,
        description: String,
        flows: Vec<String>,
    ) -> Self {
        let (status, whose) = match side {
            Side::Request => (None, "request "),
            Side::Reply(status) => (Some(status), ""),
        };
        let dotted = |path: &[String]| {
            let path = path.join(".").replace(&format!(".{ITEMS}"), ITEMS);
            path.replace(&format!(".{VALUE}"), &format!(" {VALUE}"))
        };
        let subject = match subject {
            Subject::Route => "route".into(),
            Subject::Status => format!("status {}", status.unwrap_or_default()),
            Subject::Header(name) => format!("{whose}header {name}"),
            Subject::Parameter(name) => format!("query parameter {name}"),
            Subject::Event(name) => format!("event {name}"),
            Subject::EventId(name) => format!("id line of event {name}"),
            Subject::Field(None, path) if path.is_empty() => format!("{whose}body"),
            Subject::Field(None, path) => format!("{whose}field {}", dotted(path)),
            Subject::Field(Some(event), path) if path.is_empty() => {
                format!("data of event {event}")
            }
            Subject::Field(Some(event), path) => format!("field {} of event {event}", dotted(path)),
        };
        let (requirements, reconstructed) = (Vec::new(), Vec::new());
        Self {
            kind,
            route: route.into(),
            status,
            subject,
            description,
            flows,
            requirements,
            reconstructed,
        }
    }

    /// Takes in the same change to another event, making `events` in all.
    pub(super) fn absorb(&mut self, other: Self, events: usize) {
        let field = self.subject.rsplit_once(" of ").map_or("", |(field, _)| field);
        self.subject = format!("{field} of {events} events");
        for (own, more) in
            [(&mut self.flows, other.flows), (&mut self.reconstructed, other.reconstructed)]
        {
            own.extend(more);
            own.sort();
            own.dedup();
        }
        self.requirements.extend(other.requirements);
        self.requirements.sort_by(|one, other| one.id.cmp(&other.id));
        self.requirements.dedup_by(|one, other| one.id == other.id);
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = [
            (Kind::Breaking, "Breaking"),
            (Kind::Additive, "Additive"),
            (Kind::Guessed, "Different from a guess (not drift)"),
            (Kind::Optional, "Optional, and absent this time (not drift)"),
        ];
        for (kind, heading) in
            headings.into_iter().filter(|(kind, _)| self.of(*kind).next().is_some())
        {
            writeln!(out, "{heading}")?;
            let mut last_route = "";
            for change in self.of(kind) {
                if std::mem::replace(&mut last_route, &change.route) != change.route {
                    writeln!(out, "  {}", excerpt(&change.route, WIDTH))?;
                }
                write!(out, "{change}")?;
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
        let flows = count(self.compared.len(), "flow");
        let (breaking, additive) =
            (self.of(Kind::Breaking).count(), self.of(Kind::Additive).count());
        match self.found() {
            true => writeln!(
                out,
                "Drift in {flows} compared: {breaking} breaking, {additive} additive."
            ),
            false => writeln!(out, "No drift in {flows} compared."),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_usual = |status: &u16| *status == 200 || self.subject.starts_with("status");
        let status = self.status.filter(|it| !is_usual(it)).map(|it| format!(" (status {it})"));
        let line = format!("{} {}{}", self.subject, self.description, status.unwrap_or_default());
        writeln!(out, "    {}", excerpt(&line, 2 * WIDTH))?;
        list(out, 6, "seen in", &self.flows)?;
        for Requirement { id, text } in &self.requirements {
            writeln!(out, "      affects {id}: {}", excerpt(text.trim(), WIDTH - 20))?;
        }
        list(out, 6, "reconstructed cassettes that still use it", &self.reconstructed)
    }
}

const WIDTH: usize = 100;

/// `label: a, b, c`, wrapped.
fn list(out: &mut fmt::Formatter<'_>, indent: usize, label: &str, names: &[String]) -> fmt::Result {
    let mut line = format!("{:indent$}{}:", "", excerpt(label, WIDTH));
    for (index, name) in names.iter().enumerate() {
        if line.len() + name.len() + 2 > WIDTH {
            writeln!(out, "{}", std::mem::replace(&mut line, " ".repeat(indent + 1)))?;
        }
        line +=
            &format!(" {}{}", excerpt(name, WIDTH), if index + 1 < names.len() { "," } else { "" });
    }
    if names.is_empty() { Ok(()) } else { writeln!(out, "{line}") }
}
