//! What changed in a protocol between two sets of cassettes.
//!
//! Flows of the same name are reduced to their shape (`shape`) and compared route by route
//! (`compare`). This file weighs each difference: against the evidence for the old cassette, and
//! against what the other flows show.

mod compare;
mod report;
mod shape;

use std::collections::{BTreeMap, BTreeSet};

use compare::Difference;
pub use report::{Change, Drift, Kind, Requirement, Uncompared};
pub use shape::Flow;
use shape::{Message, Route};

use super::Provenance;

/// Flows by name.
pub type Flows = BTreeMap<String, Flow>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Request,
    Reply(u16),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Route,
    Status,
    Header(String),
    Parameter(String),
    Event(String),
    /// The `id:` line of the event with this name.
    EventId(String),
    /// A path into an event's data, or into a body. The empty path is all of it.
    Field(Option<String>, Vec<String>),
}

impl Subject {
    /// If this is a part of one event, the same part without the event's name.
    fn part_of_any_event(self) -> Option<Self> {
        match self {
            Self::EventId(_) => Some(Self::EventId(String::new())),
            Self::Field(Some(_), path) => Some(Self::Field(None, path)),
            _ => None,
        }
    }
}

impl Drift {
    /// Compares the flows that both sets name.
    ///
    /// A lone new flow of another name, such as an imported HAR, is compared on each route with
    /// the old flow most like it. `requirements` gives those that rest on a path, event or field.
    pub fn between(
        old: &Flows,
        new: &Flows,
        requirements: &dyn Fn(&str) -> Vec<Requirement>,
    ) -> Self {
        let mut judge = Judge { old, new, changes: BTreeMap::new(), drift: Self::default() };
        let mut used = BTreeSet::new();
        for (name, flow) in new {
            let counterpart = old.get_key_value(name);
            match counterpart.or(old.first_key_value().filter(|_| old.len() + new.len() == 2)) {
                Some((old_name, old_flow)) => {
                    used.insert(old_name);
                    judge.flows(name, old_flow, flow);
                }
                None if new.len() == 1 => used.extend(judge.by_closest_routes(name, flow)),
                None => judge.skip(name, "only in the new set".into()),
            }
        }
        for name in old.keys().filter(|name| !used.contains(name)) {
            judge.skip(name, "only in the old set".into());
        }

        let Judge { changes, mut drift, .. } = judge;
        // A change to an envelope shows in every event, and is told once.
        let mut told = BTreeMap::new();
        for ((kind, route, side, subject, description), flows) in changes {
            let mut change = Change::new(kind, &route, side, &subject, description, flows);
            if kind == Kind::Breaking {
                change.requirements = affected(&route, &subject, requirements);
                change.reconstructed = still_using(old, new, &route, side, &subject);
            }
            if let Some(part) = subject.part_of_any_event() {
                let key = (kind, route, side, part, change.description.clone());
                let (index, events) = told.entry(key).or_insert((drift.changes.len(), 0));
                *events += 1;
                if let Some(first) = drift.changes.get_mut(*index) {
                    first.absorb(change, *events);
                    continue;
                }
            }
            drift.changes.push(change);
        }
        drift
    }
}

struct Judge<'a> {
    old: &'a Flows,
    new: &'a Flows,
    /// Each change, with the flows that show it.
    changes: BTreeMap<(Kind, String, Side, Subject, String), Vec<String>>,
    drift: Drift,
}

impl<'a> Judge<'a> {
    fn flows(&mut self, name: &str, old: &Flow, new: &Flow) {
        self.drift.compared.push(name.into());
        let went_wrong = (new.routes.values().flat_map(|route| &route.replies))
            .any(|(&status, reply)| status >= 400 || reply.cut);
        for (route, old_route) in &old.routes {
            match new.routes.get(route) {
                Some(new_route) => self.routes(name, route, (old, old_route), (new, new_route)),
                None if went_wrong || new.routes.is_empty() => {
                    self.skip(name, format!("it failed before {route}"));
                }
                // The client had no need of it this time.
                None if new.is_recorded()
                    && shows(self.new, route, Side::Request, &Subject::Route) => {}
                None => {
                    self.add(name, Kind::Breaking, route, Side::Request, Subject::Route, "is gone")
                }
            }
        }
        new.routes.keys().for_each(|route| self.add_if_unknown(name, route));
    }

    /// Returns the names of the old flows that it used.
    fn by_closest_routes(&mut self, name: &str, new: &Flow) -> Vec<&'a String> {
        let mut used = Vec::new();
        for (route, new_route) in &new.routes {
            let candidates = self
                .old
                .iter()
                .filter_map(|(name, flow)| Some((name, flow, flow.routes.get(route)?)));
            // Of equals, the one whose stream is longest is the least likely to be a failure's.
            let distance = |old: &Route| {
                let differences = compare::routes(old, new_route);
                let statuses =
                    differences.iter().filter(|it| it.subject == Subject::Status).count();
                let events: usize =
                    old.replies.values().map(|reply| reply.events.order.len()).sum();
                (statuses, differences.len(), std::cmp::Reverse(events))
            };
            match candidates.min_by_key(|candidate| distance(candidate.2)) {
                Some((old_name, old, old_route)) => {
                    used.push(old_name);
                    self.routes(name, route, (old, old_route), (new, new_route));
                }
                None => self.add_if_unknown(name, route),
            }
        }
        match used.is_empty() {
            true => self.skip(name, "it shares no route with the old set".into()),
            false => self.drift.compared.push(name.into()),
        }
        used
    }

    fn routes(&mut self, name: &str, route: &str, old: (&Flow, &Route), new: (&Flow, &Route)) {
        // A reconstruction lists only the headers that matter, and its requests are only examples.
        let against_sketch = !old.0.is_recorded() && new.0.is_recorded();
        for difference in compare::routes(old.1, new.1) {
            let Difference { side, ref subject, kind, is_presence, .. } = difference;
            let is_header = matches!(subject, Subject::Header(_));
            let kind = match kind {
                Kind::Additive if against_sketch && is_header => continue,
                Kind::Additive if shows(self.old, route, side, subject) => continue,
                _ if is_guessed(&old.0.provenance, route, &difference) => Kind::Guessed,
                _ if against_sketch && side == Side::Request => Kind::Guessed,
                // Two recordings of one flow may differ in a title, a retry or a thought.
                Kind::Breaking
                    if is_presence
                        && new.0.is_recorded()
                        && matches!(subject, Subject::Event(_) | Subject::Status)
                        && shows(self.new, route, side, subject)
                        && self.is_optional(route, side, subject) =>
                {
                    Kind::Optional
                }
                kind => kind,
            };
            self.add(name, kind, route, side, difference.subject, &difference.description);
        }
    }

    /// Whether some old flow that is compared here ended well on this route without `subject`.
    fn is_optional(&self, route: &str, side: Side, subject: &Subject) -> bool {
        let compared = self.old.iter().filter(|(name, _)| self.new.contains_key(*name));
        compared.filter_map(|(_, flow)| flow.routes.get(route)).any(|route| {
            !route.shows(side, subject)
                && (*subject == Subject::Status
                    || route.message(side).is_some_and(|it| it.finished))
        })
    }

    fn add_if_unknown(&mut self, name: &str, route: &str) {
        if !shows(self.old, route, Side::Request, &Subject::Route) {
            self.add(name, Kind::Additive, route, Side::Request, Subject::Route, "is new");
        }
    }

    fn add(
        &mut self,
        flow: &str,
        kind: Kind,
        route: &str,
        side: Side,
        subject: Subject,
        what: &str,
    ) {
        let key = (kind, route.into(), side, subject, what.into());
        self.changes.entry(key).or_default().push(flow.into());
    }

    fn skip(&mut self, flow: &str, reason: String) {
        self.drift.not_compared.push(Uncompared { flow: flow.into(), reason });
    }
}

/// Whether the cassette admits that it has no evidence for what differs.
fn is_guessed(provenance: &Provenance, route: &str, difference: &Difference) -> bool {
    let Provenance::Reconstructed { guessed, .. } = provenance else { return false };
    guessed.iter().any(|guess| match &difference.subject {
        // An event's name is known even when its data is not. `title?` may also move or go.
        Subject::Event(name) => guess.strip_suffix('?') == Some(name),
        Subject::EventId(name) => guess == "id:" || guess == name || guess == route,
        Subject::Header(name) | Subject::Parameter(name) => guess == name || guess == route,
        Subject::Field(event, path) => {
            let full: Vec<&str> = event.iter().chain(path).map(String::as_str).collect();
            let guess_path: Vec<&str> = guess.split('.').collect();
            guess == route || full.contains(&guess.as_str()) || full.starts_with(&guess_path)
        }
        Subject::Route | Subject::Status => false,
    })
}

/// The requirements on the narrowest thing that has any: the field, its event, or the route.
fn affected(
    route: &str,
    subject: &Subject,
    find: &dyn Fn(&str) -> Vec<Requirement>,
) -> Vec<Requirement> {
    let path = route.split_once(' ').map_or(route, |(_, path)| path);
    let mut names: Vec<&str> = match subject {
        Subject::Route | Subject::Status => Vec::new(),
        Subject::EventId(_) => vec!["last_event_id"],
        Subject::Header(name) | Subject::Parameter(name) | Subject::Event(name) => vec![name],
        Subject::Field(event, path) => {
            path.last().into_iter().chain(event).map(String::as_str).collect()
        }
    };
    names.push(path);
    names.into_iter().map(find).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The reconstructed cassettes that outlive this change, and so will need an edit by hand.
fn still_using(
    old: &Flows,
    new: &Flows,
    route: &str,
    side: Side,
    subject: &Subject,
) -> Vec<String> {
    // A name that no recording's reply uses any more has changed on every route.
    let name = match subject {
        Subject::Field(_, path) => path.last(),
        _ => None,
    };
    let mentions = |flow: &Flow, name: &str| {
        let mut replies = flow.routes.values().flat_map(|route| route.replies.values());
        replies.any(|reply| reply.body.mentions(name) || reply.events.data.mentions(name))
    };
    let retired =
        name.filter(|name| !new.values().any(|it| it.is_recorded() && mentions(it, name)));
    let uses = |flow: &Flow| {
        flow.routes.get(route).is_some_and(|route| route.shows(side, subject))
            || retired.is_some_and(|name| mentions(flow, name))
    };
    let lone_pair = old.len() + new.len() == 2;
    let kept = old.iter().filter(|(name, _)| !new.contains_key(*name) && !lone_pair);
    let stale = kept.chain(new).filter(|(_, flow)| !flow.is_recorded() && uses(flow));
    stale.map(|(name, _)| name.clone()).collect()
}

fn shows(flows: &Flows, route: &str, side: Side, subject: &Subject) -> bool {
    flows.values().filter_map(|flow| flow.routes.get(route)).any(|it| it.shows(side, subject))
}

impl Route {
    fn message(&self, side: Side) -> Option<&Message> {
        match side {
            Side::Request => Some(&self.request),
            Side::Reply(status) => self.replies.get(&status),
        }
    }

    fn shows(&self, side: Side, subject: &Subject) -> bool {
        self.message(side).is_some_and(|message| match subject {
            Subject::Route | Subject::Status => true,
            Subject::Header(name) => message.headers.contains(name),
            Subject::Parameter(name) => self.query.contains(name),
            Subject::Event(name) => message.events.has(name),
            Subject::EventId(name) => message.events.with_id.contains(name),
            Subject::Field(event, path) => {
                let root = match event {
                    Some(event) => message.events.data.children.get(event),
                    None => Some(&message.body),
                };
                root.filter(|root| root.types() != 0).and_then(|root| root.at(path)).is_some()
            }
        })
    }
}
