//! Pairs the flows of two sets, and weighs each difference between them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::difference::{Difference, How, Side, Subject};
use super::index::{Index, RouteUse};
use super::shape::{Flow, Route};
use super::{Change, Drift, Flows, Hints, Kind, Requirement, Uncompared, compare};
use crate::cassette::Provenance;
use crate::text::count;

/// How many old flows are tried, on each route, to find the one most like a failed flow. The limit
/// keeps the cost linear when all flows fail, and the failure is reported whichever is found.
const MOST_TRIED_FOR_A_FAILURE: usize = 64;

/// Gives the requirements that rest on a path, an event, a field, or `id:` lines.
type Requirements<'a> = &'a dyn Fn(&str) -> Vec<Requirement>;

impl Drift {
    /// Compares the flows that both sets name.
    ///
    /// A flow that only the new set names is compared if it failed, or is alone in its set as an
    /// imported HAR is. Each of its routes is then compared with the most similar old flow. If a
    /// new flow failed, the verdict is never [`Clear`](super::Verdict::Clear).
    pub fn between(old: &Flows, new: &Flows, hints: &Hints, requirements: Requirements) -> Self {
        let mut judge = Judge {
            old: Index::new(old, new),
            new: Index::new(new, old),
            hints,
            findings: BTreeMap::new(),
            compared: Vec::new(),
            not_compared: Vec::new(),
        };
        let mut used = BTreeSet::new();
        // The old flows whose place a new one takes.
        let mut replaced = BTreeSet::new();
        let lone_old = old.first_key_value().filter(|_| old.len() == 1 && new.len() == 1);
        for (name, flow) in new {
            judge.failure(name, flow);
            match old.get_key_value(name).or(lone_old) {
                Some((old_name, old_flow)) => {
                    replaced.insert(old_name.as_str());
                    judge.pair(name, old_flow, flow);
                }
                None if new.len() == 1 || flow.failure.is_some() => {
                    used.extend(judge.by_closest_routes(name, flow));
                }
                None => judge.skip(name, "only in the new set".into()),
            }
        }
        for name in old.keys().map(String::as_str) {
            if !used.contains(name) && !replaced.contains(name) {
                judge.skip(name, "only in the old set".into());
            }
        }
        let changes = judge.changes(&replaced, requirements);
        Self::new(changes, judge.compared, judge.not_compared)
    }
}

struct Judge<'a> {
    old: Index<'a>,
    new: Index<'a>,
    hints: &'a Hints,
    findings: BTreeMap<Finding, Occurrences>,
    compared: Vec<String>,
    not_compared: Vec<Uncompared>,
}

/// A change, wherever it shows. Findings sort as they are reported.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    kind: Kind,
    route: String,
    side: Side,
    /// If it is a part of an event, that part of any event.
    subject: Subject,
    description: String,
}

#[derive(Default)]
struct Occurrences {
    flows: BTreeSet<String>,
    /// The finding's subject in each event that shows it, or else the subject itself.
    subjects: BTreeSet<Subject>,
}

impl<'a> Judge<'a> {
    fn failure(&mut self, name: &str, flow: &Flow) {
        let Some(failure) = &flow.failure else { return };
        let kind = if failure.changed { Kind::Breaking } else { Kind::Inconclusive };
        let outcome = match &flow.refused {
            Some((_, status)) => format!("now gets {status}"),
            None if flow.routes.is_empty() => "has no traffic".into(),
            None => "now fails".into(),
        };
        let (route, side) = match &flow.refused {
            Some((route, status)) => (route.clone(), Side::Reply(*status)),
            None => (String::new(), Side::Request),
        };
        let description = format!("{outcome}: {}", failure.reason);
        self.add(name, Finding { kind, route, side, subject: Subject::Flow, description });
    }

    fn pair(&mut self, name: &str, old: &Flow, new: &Flow) {
        if new.routes.is_empty() && new.failure.is_some() {
            return;
        }
        self.compared.push(name.into());
        for (route, old_route) in &old.routes {
            if let Some(new_route) = new.routes.get(route) {
                let differences = self.differences(route, old_route, new_route);
                self.weigh_all(name, route, old, new, differences);
            } else if new.failure.is_some() {
                self.skip(name, format!("it failed before {route}"));
            } else if new.went_wrong() || new.routes.is_empty() {
                self.add_route(name, Kind::Inconclusive, route, "was not reached");
            } else if !new.is_recorded() || self.new.uses(route).is_empty() {
                // If another recording uses it, the client only had no need of it this time.
                self.add_route(name, Kind::Breaking, route, "is gone");
            }
        }
        for route in new.routes.keys() {
            self.add_if_unknown(name, new, route);
        }
    }

    /// Returns the names of the old flows that it used.
    fn by_closest_routes(&mut self, name: &str, new: &Flow) -> Vec<&'a str> {
        let most = if new.failure.is_some() { MOST_TRIED_FOR_A_FAILURE } else { usize::MAX };
        let mut used = Vec::new();
        for (route, new_route) in &new.routes {
            let tried = self.old.uses(route).iter().take(most);
            let tried = tried.map(|&old| (old, self.differences(route, old.route, new_route)));
            match tried.min_by_key(|(old, differences)| distance(old, differences)) {
                Some((old, differences)) => {
                    used.push(old.name);
                    self.weigh_all(name, route, old.flow, new, differences);
                }
                None => self.add_if_unknown(name, new, route),
            }
        }
        if !used.is_empty() {
            self.compared.push(name.into());
        } else if new.failure.is_none() {
            self.skip(name, "it shares no route with the old set".into());
        }
        used
    }

    fn differences(&self, route: &str, old: &Route, new: &Route) -> Vec<Difference> {
        compare::routes(old, new, &|subject| self.hints.is_occasional(route, subject))
    }

    fn weigh_all(&mut self, name: &str, route: &str, old: &Flow, new: &Flow, all: Vec<Difference>) {
        for difference in all {
            let kind = match (self.weigh(route, old, new, &difference), &new.failure) {
                (None, _) => continue,
                // The failure's own line has the status, and is better placed to explain it.
                (_, Some(_)) if difference.subject == Subject::Status => continue,
                // A failure that may be temporary proves no change, whatever its traffic shows.
                (Some(kind), Some(failure)) if !failure.changed => kind.max(Kind::Inconclusive),
                (Some(kind), _) => kind,
            };
            let Difference { side, subject, how } = difference;
            let description = how.to_string();
            self.add(name, Finding { kind, route: route.into(), side, subject, description });
        }
    }

    /// How much `difference` matters, if it is worth telling.
    fn weigh(&self, route: &str, old: &Flow, new: &Flow, difference: &Difference) -> Option<Kind> {
        let Difference { side, subject, how } = difference;
        let is_occasional = self.hints.is_occasional(route, subject);
        // A reconstruction lists only the headers that matter, and its requests are only examples.
        let against_reconstruction = !old.is_recorded() && new.is_recorded();
        let is_usually_left_out = || match side {
            Side::Request => self.hints.is_also_sent(route, subject),
            Side::Reply(_) => matches!(subject, Subject::Header(_)),
        };
        let others_have_it = || self.new.flows_with(route, *side, subject).is_some();
        let was_optional = || {
            matches!(subject, Subject::Event(_) | Subject::Status)
                && new.is_recorded()
                && self.old.is_sometimes_absent(route, *side, subject)
        };
        Some(match how {
            How::New | How::Unread if is_occasional => return None,
            How::Reordered(_) if self.hints.is_unordered(route, subject) => return None,
            How::New if against_reconstruction && is_usually_left_out() => return None,
            How::New if self.old.flows_with(route, *side, subject).is_some() => return None,
            _ if is_guessed(old, route, subject) => Kind::Guessed,
            How::New => Kind::Additive,
            How::Unread => Kind::Inconclusive,
            How::Gone if against_reconstruction && *side == Side::Request => Kind::Guessed,
            How::Gone if (is_occasional || was_optional()) && others_have_it() => Kind::Optional,
            How::Gone | How::Reordered(_) if is_occasional => Kind::Inconclusive,
            _ => Kind::Breaking,
        })
    }

    /// A failed flow also holds the calls that prepared it, which no old flow need have.
    fn add_if_unknown(&mut self, name: &str, flow: &Flow, route: &str) {
        if flow.failure.is_none() && self.old.uses(route).is_empty() {
            self.add_route(name, Kind::Additive, route, "is new");
        }
    }

    fn add_route(&mut self, flow: &str, kind: Kind, route: &str, description: &str) {
        let finding = Finding {
            kind,
            route: route.into(),
            side: Side::Request,
            subject: Subject::Route,
            description: description.into(),
        };
        self.add(flow, finding);
    }

    fn add(&mut self, flow: &str, mut finding: Finding) {
        let general = finding.subject.in_any_event();
        let subject = std::mem::replace(&mut finding.subject, general);
        let occurrences = self.findings.entry(finding).or_default();
        occurrences.flows.insert(flow.into());
        occurrences.subjects.insert(subject);
    }

    fn skip(&mut self, flow: &str, reason: String) {
        self.not_compared.push(Uncompared { flow: flow.into(), reason });
    }

    fn changes(&self, replaced: &BTreeSet<&str>, requirements: Requirements) -> Vec<Change> {
        let change = |(finding, Occurrences { flows, subjects }): (&Finding, &Occurrences)| {
            let events = Vec::from_iter(subjects.iter().filter_map(Subject::event));
            let whose = match events[..] {
                [only] => format!("event {only}"),
                _ => count(events.len(), "event"),
            };
            let mut affected = BTreeSet::new();
            let mut reconstructed = BTreeSet::new();
            for subject in subjects.iter().filter(|_| finding.kind == Kind::Breaking) {
                affected.extend(affected_requirements(&finding.route, subject, requirements));
                reconstructed.extend(self.still_using(finding, subject, replaced));
            }
            Change {
                kind: finding.kind,
                route: finding.route.clone(),
                status: match finding.side {
                    Side::Request => None,
                    Side::Reply(status) => Some(status),
                },
                subject: finding.subject.describe(finding.side, &whose),
                description: finding.description.clone(),
                events: events.into_iter().map(String::from).collect(),
                flows: flows.iter().cloned().collect(),
                requirements: affected.into_iter().collect(),
                reconstructed: reconstructed.into_iter().map(String::from).collect(),
                names_status: matches!(finding.subject, Subject::Flow | Subject::Status),
            }
        };
        self.findings.iter().map(change).collect()
    }

    /// The reconstructed cassettes that have the old form and are not replaced, and so need an
    /// edit.
    fn still_using(
        &self,
        finding: &Finding,
        subject: &Subject,
        replaced: &BTreeSet<&str>,
    ) -> Vec<&'a str> {
        // A name that no recording's reply uses any more has changed on every route.
        let retired = match subject {
            Subject::Field(_, path) => path.last(),
            _ => None,
        };
        let retired = retired
            .filter(|name| self.new.mentioning(name).is_none_or(|flows| !flows.any_recorded));
        let using = |set: &Index<'a>| {
            let on_route = set.flows_with(&finding.route, finding.side, subject);
            let elsewhere = retired.and_then(|name| set.mentioning(name));
            let flows = on_route.into_iter().chain(elsewhere);
            Vec::from_iter(flows.flat_map(|flows| flows.reconstructed.iter().copied()))
        };
        let mut names = using(&self.old);
        names.retain(|name| !replaced.contains(name));
        names.extend(using(&self.new));
        names
    }
}

/// Orders old flows by how like a new one they are, on one route.
fn distance(old: &RouteUse, differences: &[Difference]) -> impl Ord + use<> {
    let statuses = differences.iter().filter(|found| found.subject == Subject::Status).count();
    // A tie goes to the longest stream, since a short one may be from a failure.
    let events: usize = old.route.replies.values().map(|reply| reply.events.order.len()).sum();
    (statuses, differences.len(), Reverse(events))
}

/// Whether the cassette lists `subject` as guessed.
fn is_guessed(flow: &Flow, route: &str, subject: &Subject) -> bool {
    let Some(Provenance::Reconstructed { guessed, .. }) = &flow.provenance else { return false };
    guessed.iter().any(|guess| match subject {
        // An event's name is known even when its data is not. `title?` may also move or go.
        Subject::Event(name) => guess.strip_suffix('?') == Some(name),
        Subject::EventId(name) => guess == "id:" || guess == name || guess == route,
        Subject::Header(name) | Subject::Parameter(name) => guess == name || guess == route,
        Subject::Field(event, path) => {
            let full: Vec<&str> = event.iter().chain(path).map(String::as_str).collect();
            let guess_path: Vec<&str> = guess.split('.').collect();
            guess == route || full.contains(&guess.as_str()) || full.starts_with(&guess_path)
        }
        Subject::Flow | Subject::Route | Subject::Status => false,
    })
}

/// The requirements on the narrowest thing that has any: the field, its event, or the route.
fn affected_requirements(route: &str, subject: &Subject, find: Requirements) -> Vec<Requirement> {
    let own_name =
        if matches!(subject, Subject::EventId(_)) { Some("id:") } else { subject.name() };
    let path = route.split_once(' ').map(|(_, path)| path);
    let names = [own_name, subject.event(), path].into_iter().flatten();
    names.map(find).find(|found| !found.is_empty()).unwrap_or_default()
}
