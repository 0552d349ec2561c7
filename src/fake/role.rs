//! One line of `wire.yaml`, and whether a cassette bears it out.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use super::pointer;
use super::route::{Route, Routes};
use crate::cassette::{Cassette, Exchange};
use crate::sse;

/// Something that the fake has to find in Tabbit's traffic, such as the prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Role {
    /// Its key in `wire.yaml`.
    pub name: String,
    /// What Tabbit calls it: routes, JSON pointers or event names.
    pub values: Vec<String>,
    /// The route whose traffic holds it.
    pub route: Route,
    /// Where in that traffic.
    pub part: Part,
    /// For a field of a row, the pointer to the list of rows.
    pub rows: Option<String>,
    /// The cassettes that must show it.
    pub(super) cassettes: Vec<String>,
    /// They must show all its values, and not just one.
    pub(super) needs_all: bool,
}

/// A part of an exchange.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The method and path.
    Route,
    /// A parameter of the query.
    Query,
    /// A field of the request's body.
    Request,
    /// A field of the reply's body.
    Reply,
    /// The text around `{session}`, in a reply that is not JSON.
    ReplyText,
    /// The name of an event.
    EventName,
    /// A field of the events with this name, or of any event.
    Event(Option<String>),
    /// Something that no cassette has to show.
    Unseen,
}

/// What a cassette says about a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Found,
    Missing,
    /// The cassette has no such part: it is a refusal, say, or leaves out its request's body.
    Silent,
}

impl Role {
    /// The line of `wire.yaml` that gives this role `values`.
    pub fn line(&self, values: &[String]) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_-=. ".contains(c);
        let scalar = |value: &String| {
            if value.chars().all(is_plain) {
                value.clone()
            } else {
                Value::from(&**value).to_string()
            }
        };
        match values {
            [only] => format!("{}: {}", self.name, scalar(only)),
            _ => {
                format!("{}: [{}]", self.name, Vec::from_iter(values.iter().map(scalar)).join(", "))
            }
        }
    }

    pub(super) fn presence(&self, cassette: &Cassette, routes: &Routes) -> Presence {
        let Some(names) = self.names(cassette, routes) else { return Presence::Silent };
        let found = self.values.iter().filter(|value| names.contains(*value)).count();
        let needed = if self.needs_all { self.values.len() } else { self.values.len().min(1) };
        if found >= needed { Presence::Found } else { Presence::Missing }
    }

    /// All the names that `cassette` has where this role belongs, if it has that part at all.
    pub(super) fn names(&self, cassette: &Cassette, routes: &Routes) -> Option<BTreeSet<String>> {
        let on_route = |exchange: &&Exchange| routes.of(&exchange.request).route == self.route;
        let exchanges = cassette.exchanges.iter().filter(on_route);
        let answered = exchanges.clone().filter(|exchange| exchange.response.status.is_success());
        let replies = answered.map(|exchange| exchange.response.body());
        let events = replies.clone().map(|body| sse::decode(&body).unwrap_or_default());
        let places: Vec<Vec<String>> = match &self.part {
            Part::Route => return self.routes_in(cassette, routes),
            Part::Unseen => Vec::new(),
            Part::Query => exchanges.filter_map(parameters).collect(),
            Part::Request => self.fields(exchanges.map(|exchange| exchange.request.body.clone())),
            Part::Reply => self.fields(replies),
            Part::ReplyText => replies.map(|body| self.templates_in(&body)).collect(),
            Part::EventName => {
                events.map(|events| events.into_iter().map(|event| event.name).collect()).collect()
            }
            Part::Event(name) => {
                let is_named =
                    |event: &sse::Event| name.as_ref().is_none_or(|name| *name == event.name);
                self.fields(events.flatten().filter(is_named).map(|event| event.data))
            }
        };
        (!places.is_empty()).then(|| places.into_iter().flatten().collect())
    }

    /// This role's route if `cassette` uses it, and the requests that fit no route.
    fn routes_in(&self, cassette: &Cassette, routes: &Routes) -> Option<BTreeSet<String>> {
        // Every other chat is derived from the plain one, so that has to be a success.
        let is_chat = self.route.carries_chat();
        let mut names = BTreeSet::new();
        for Exchange { request, response, .. } in &cassette.exchanges {
            let route = routes.of(request).route;
            if route == self.route && (response.status.is_success() || !is_chat) {
                names.extend(self.values.iter().cloned());
            } else if route == Route::Unknown {
                names.insert(format!("{} {}", request.method, request.url.path()));
            }
        }
        (is_chat || !names.is_empty()).then_some(names)
    }

    /// For each body, or each of its rows: its pointers, or for a `with` role `POINTER=TEXT`.
    fn fields(&self, bodies: impl Iterator<Item = impl AsRef<[u8]>>) -> Vec<Vec<String>> {
        let is_constant = self.values.iter().any(|value| value.contains('='));
        let name = |(pointer, value): (String, &Value)| {
            if is_constant { Some(format!("{pointer}={}", value.as_str()?)) } else { Some(pointer) }
        };
        let names = |value: &Value| pointer::walk(value).into_iter().filter_map(name).collect();
        let mut places = Vec::new();
        for body in bodies.filter(|body| !body.as_ref().is_empty()) {
            let body: Value = serde_json::from_slice(body.as_ref()).unwrap_or_default();
            match &self.rows {
                Some(rows) => places.extend(pointer::rows(&body, rows).iter().map(names)),
                None => places.push(names(&body)),
            }
        }
        places
    }

    fn templates_in(&self, body: &[u8]) -> Vec<String> {
        let body = String::from_utf8_lossy(body);
        let fits = |template: &&String| session_in(&body, template).is_some();
        self.values.iter().filter(fits).cloned().collect()
    }
}

fn parameters(exchange: &Exchange) -> Option<Vec<String>> {
    let pairs = url::form_urlencoded::parse(exchange.request.url.query()?.as_bytes());
    Some(pairs.map(|(name, _)| name.into_owned()).collect())
}

/// What stands in `text` where `template` has `{session}`.
pub(super) fn session_in<'a>(text: &'a str, template: &str) -> Option<&'a str> {
    let (before, after) = template.split_once("{session}")?;
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

/// A role that a cassette lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingRole {
    /// The role, as it stands.
    pub role: Role,
    /// The cassette's name.
    pub cassette: String,
    /// The role's values that the cassette does not have.
    pub wanted: Vec<String>,
    /// The cassette's names in that place which the built-in one does not have.
    pub new_names: Vec<String>,
    /// The line of `wire.yaml` to write, with `NEW` unless one new name stands out.
    pub line: String,
}

impl MissingRole {
    /// `names` are the cassette's, and `known` those of its built-in namesake.
    pub(super) fn new(
        role: &Role,
        cassette: &str,
        names: &BTreeSet<String>,
        known: &BTreeSet<String>,
    ) -> Self {
        let is_wanted = |value: &String| !names.contains(value);
        let new_names = Vec::from_iter(names.difference(known).cloned());
        let mut values = role.values.clone();
        let replaced = if role.needs_all { values.len() } else { 1 };
        for value in values.iter_mut().take(replaced).filter(|value| is_wanted(value)) {
            *value = successor(value, &new_names).map_or("NEW".into(), String::clone);
        }
        Self {
            role: role.clone(),
            cassette: cassette.into(),
            wanted: role
                .values
                .iter()
                .take(replaced)
                .filter(|value| is_wanted(value))
                .cloned()
                .collect(),
            new_names,
            line: role.line(&values),
        }
    }
}

/// The one new name that `old` has plainly become: it has moved, or else been renamed in place.
fn successor<'a>(old: &str, new_names: &'a [String]) -> Option<&'a String> {
    let split = |name: &'_ str| {
        let (parent, key) = name.rsplit_once('/').unwrap_or(("", name));
        (parent.to_owned(), key.to_owned())
    };
    let (parent, key) = split(old);
    let moved = Vec::from_iter(new_names.iter().filter(|name| split(name).1 == key));
    let renamed = Vec::from_iter(new_names.iter().filter(|name| split(name).0 == parent));
    match (&moved[..], &renamed[..]) {
        // A recorded path has an id where the route needs `{session}`.
        _ if old.contains('{') => None,
        ([only], _) | ([], [only]) => Some(only),
        _ => None,
    }
}

impl fmt::Display for MissingRole {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// How many new names are worth reading.
        const SHOWN: usize = 6;
        let Self { role, cassette, wanted, new_names, line } = self;
        let what = match role.part {
            Part::Route => "successful request to",
            Part::Query => "query parameter",
            Part::Request => "request field",
            Part::Reply => "reply field",
            Part::ReplyText => "reply text",
            Part::EventName => "event",
            Part::Event(_) | Part::Unseen => "event field",
        };
        let list = |names: &[String]| {
            let quoted =
                names.iter().take(SHOWN).map(|name| format!("`{}`", crate::text::printable(name)));
            Vec::from_iter(quoted).join(", ")
        };
        write!(out, "role {}: the cassette {cassette} has no {what} {}", role.name, list(wanted))?;
        if !new_names.is_empty() {
            write!(out, ", and is new in having {}", list(new_names))?;
        }
        write!(out, "\n    {}", crate::text::printable(line))
    }
}
