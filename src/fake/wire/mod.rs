//! `wire.yaml`: what Tabbit calls things. The fake finds routes, fields and events by it alone.

mod lines;
mod read;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use self::lines::lines;
use super::pointer;
use super::role::Role;
use super::route::{Protocol, Route, Routes};
use crate::cassette::Request;

pub(super) const BUILTIN: &str = include_str!("../../../conformance/fake/wire.yaml");

/// The roles, by which the fake reads requests and cassettes. Fields are JSON pointers.
#[derive(Debug)]
pub struct Wire {
    roles: Vec<Role>,
    pub(super) routes: Routes,
    v1: Chat,
    v3: Chat,
    pub(super) rooms: Rooms,
    pub(super) history: History,
    /// Where each route that opens a session names it.
    pub(super) new_sessions: BTreeMap<Route, NewSession>,
    pub(super) uploads: Uploads,
    pub(super) account: Account,
}

/// One protocol's request and events.
#[derive(Debug)]
pub(super) struct Chat {
    pub protocol: Protocol,
    pub session: String,
    pub prompt: String,
    pub model: String,
    pub references: String,
    pub envelope: Option<Envelope>,
    pub question: EventRole,
    pub answer: EventRole,
    pub reasoning: EventRole,
    pub reasoning_end: EventRole,
    pub text: EventRole,
    pub calls: EventRole,
    pub closing: String,
}

/// What v3 wraps around the data of every event.
#[derive(Debug)]
pub(super) struct Envelope {
    pub id: String,
    pub name: String,
    pub payload: String,
    pub run: String,
}

/// A kind of event, and where it carries its value.
#[derive(Clone, Debug)]
pub(super) struct EventRole {
    pub event: String,
    /// `POINTER=TEXT`, for each constant that tells it from other events of that name.
    pub with: Vec<String>,
    pub at: Vec<String>,
}

/// What only v3 has.
#[derive(Debug)]
pub(super) struct Rooms {
    pub submitted_run: String,
    pub cursor: String,
    pub command: String,
    pub history: EventRole,
    pub active_runs: EventRole,
    pub snapshot_end: String,
}

/// The rows of a session's history and of a room's active runs.
#[derive(Debug)]
pub(super) struct History {
    pub in_panel: String,
    pub message_id: String,
    pub role: String,
    pub text: String,
    pub reasoning: String,
    pub run_id: String,
    pub run_status: String,
    pub run_answer: String,
}

#[derive(Debug)]
pub(super) enum NewSession {
    Field(String),
    /// The text around `{session}`.
    Text(String),
}

#[derive(Debug)]
pub(super) struct Uploads {
    pub category: String,
    pub filename: String,
    pub content_type: String,
    pub size: String,
    pub file: String,
    pub url: String,
    pub download_url: String,
    pub completed_file: String,
    pub referenced_file: Vec<String>,
    /// `POINTER=TEXT`, for each kind of reference that holds its own text.
    pub inline: Vec<String>,
    pub inline_text: String,
}

#[derive(Debug)]
pub(super) struct Account {
    pub models: String,
    pub model_name: String,
    pub user_id: String,
    pub usage_user: String,
    pub status_scenes: String,
    pub claimed_scenes: String,
    pub claim_key: String,
    pub results: String,
    pub scene: String,
    pub offered_scenes: Vec<String>,
}

impl Wire {
    /// The roles compiled into this program.
    pub fn builtin() -> Arc<Self> {
        static WIRE: LazyLock<Arc<Wire>> = LazyLock::new(|| {
            let wire = lines(BUILTIN.as_bytes()).and_then(Wire::new);
            Arc::new(wire.expect("a test reads the built-in wire.yaml"))
        });
        WIRE.clone()
    }

    /// Every role.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    /// These roles, with the lines of another `wire.yaml` in their namesakes' places.
    pub(super) fn overlay(&self, yaml: &[u8]) -> Result<Self, String> {
        let own = self.roles.iter().map(|role| (role.name.clone(), role.values.clone()));
        Self::new(own.chain(lines(yaml)?).collect())
    }

    /// `name` itself, or if it is `$ROLE`, the value of that role or of `PROTOCOL.ROLE`.
    pub(super) fn resolve<'a>(
        &'a self,
        name: &'a str,
        protocol: Option<Protocol>,
    ) -> Result<&'a str, String> {
        let Some(wanted) = name.strip_prefix('$') else { return Ok(name) };
        let wanted = protocol.map_or(wanted.into(), |protocol| format!("{protocol}.{wanted}"));
        let role = self.roles.iter().find(|role| role.name == wanted);
        let value = role.and_then(|role| role.values.first());
        value.map(String::as_str).ok_or_else(|| format!("there is no role `{wanted}`"))
    }

    /// The roles that differ from the built-in ones, as pairs of the old and the new.
    pub(super) fn changes<'a>(&'a self, builtin: &'a Self) -> Vec<(&'a Role, &'a Role)> {
        builtin
            .roles
            .iter()
            .zip(&self.roles)
            .filter(|(old, new)| old.values != new.values)
            .collect()
    }

    pub(super) fn chat(&self, protocol: Protocol) -> &Chat {
        match protocol {
            Protocol::V1 => &self.v1,
            Protocol::V3 => &self.v3,
        }
    }
}

impl Route {
    /// The route of a request to Tabbit's own origin, by the built-in roles.
    pub fn of(request: &Request) -> Self {
        Wire::builtin().routes.of(request).route
    }
}

impl EventRole {
    pub fn matches(&self, event: &str, data: &Value) -> bool {
        self.event == event && self.with.iter().all(|constant| has_constant(data, constant))
    }

    /// The text that `data` carries in this role.
    pub fn text<'a>(&self, data: &'a Value) -> Option<&'a str> {
        self.at.iter().find_map(|at| pointer::text(data, at))
    }

    /// Gives `data` this role's constants, and `value` in each of its places.
    pub fn fill(&self, data: &mut Value, value: &Value) {
        for (at, text) in self.with.iter().filter_map(|constant| constant.split_once('=')) {
            pointer::put(data, at, text);
        }
        for at in &self.at {
            pointer::put(data, at, value.clone());
        }
    }
}

/// Whether `data` has `constant`, which is `POINTER=TEXT`.
pub(super) fn has_constant(data: &Value, constant: &str) -> bool {
    constant.split_once('=').is_some_and(|(at, text)| pointer::text(data, at) == Some(text))
}
