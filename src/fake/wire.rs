//! `wire.yaml`: what Tabbit calls things. No other part of the fake names a route, field or event.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;

use super::pointer;
use super::role::{Part, Role};
use super::route::{IMAGE_CASSETTE, Protocol, Route, Routes};
use crate::cassette::Request;
use crate::yaml;

pub(super) const BUILTIN: &str = include_str!("../../conformance/fake/wire.yaml");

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

    /// Each role that differs from the built-in one, after that one.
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

    fn new(lines: Lines) -> Result<Self, String> {
        let mut reader = Reader { lines, roles: Vec::new() };
        let routes = reader.routes()?;
        let v1 = reader.chat(Protocol::V1)?;
        let v3 = reader.chat(Protocol::V3)?;
        let rooms = reader.rooms()?;
        let history = reader.history(&rooms)?;
        let new_sessions = reader.new_sessions()?;
        let uploads = reader.uploads(&v3)?;
        let account = reader.account()?;
        if let Some(name) = reader.lines.keys().next() {
            return Err(format!(
                "there is no role `{name}`; `tabtape fake --export` writes them all"
            ));
        }
        let roles = reader.roles;
        Ok(Self { roles, routes, v1, v3, rooms, history, new_sessions, uploads, account })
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

type Lines = BTreeMap<String, Vec<String>>;

fn lines(text: &[u8]) -> Result<Lines, String> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a role takes a text or a list of texts")]
    enum Values {
        One(String),
        Many(Vec<String>),
    }
    let lines: Option<BTreeMap<String, Values>> =
        yaml::from_slice(text).map_err(|error| error.to_string())?;
    let line = |(name, values)| match values {
        Values::One(value) => (name, vec![value]),
        Values::Many(values) => (name, values),
    };
    Ok(lines.into_iter().flatten().map(line).collect())
}

/// A role that has yet to be given its name and values.
fn place(route: Route, part: Part) -> Role {
    let cassettes = vec![route.cassette().into()];
    Role {
        name: String::new(),
        values: Vec::new(),
        route,
        part,
        rows: None,
        cassettes,
        needs_all: false,
    }
}

/// Takes each line out in turn, and notes where the cassettes must show it.
struct Reader {
    lines: Lines,
    roles: Vec<Role>,
}

impl Reader {
    fn list(&mut self, name: &str, place: Role) -> Result<Vec<String>, String> {
        let values = self.lines.remove(name).ok_or_else(|| format!("`{name}` is missing"))?;
        let is_constant = name.ends_with(".with");
        let is_field = matches!(place.part, Part::Request | Part::Reply | Part::Event(_));
        if values.is_empty() && !is_constant {
            return Err(format!("`{name}` needs a value"));
        }
        for value in &values {
            if is_constant && !value.contains('=') {
                return Err(format!("`{name}` takes POINTER=TEXT, and not `{value}`"));
            }
            if is_field && !value.starts_with('/') {
                return Err(format!("`{name}` takes a JSON pointer, such as `/{value}`"));
            }
        }
        self.roles.push(Role { name: name.into(), values: values.clone(), ..place });
        Ok(values)
    }

    fn one(&mut self, name: &str, place: Role) -> Result<String, String> {
        let values = <[String; 1]>::try_from(self.list(name, place)?);
        values.map(|[value]| value).map_err(|_| format!("`{name}` takes one value"))
    }

    /// Reads `name`, and `name.with` and `name.at` where the role has them.
    fn event(&mut self, name: &str, stream: Role) -> Result<EventRole, String> {
        let event = self.one(name, stream.clone())?;
        let field = Role { part: Part::Event(Some(event.clone())), needs_all: true, ..stream };
        let mut read = |suffix: &str| {
            let name = format!("{name}.{suffix}");
            if self.lines.contains_key(&name) {
                self.list(&name, field.clone())
            } else {
                Ok(Vec::new())
            }
        };
        Ok(EventRole { with: read("with")?, at: read("at")?, event })
    }

    fn routes(&mut self) -> Result<Routes, String> {
        let names = Vec::from_iter(self.lines.keys().cloned());
        let mut routes = Routes::default();
        for name in names {
            let Some(Ok(route)) = name.strip_prefix("route.").map(str::parse) else { continue };
            for pattern in self.list(&name, place(route, Part::Route))? {
                routes
                    .add(route, &pattern)
                    .ok_or_else(|| format!("`{name}` takes METHOD /PATH"))?;
            }
        }
        Ok(routes)
    }

    fn chat(&mut self, protocol: Protocol) -> Result<Chat, String> {
        let name = |role: &str| format!("{protocol}.{role}");
        let request = || place(protocol.submit(), Part::Request);
        let stream = |flow: &str| {
            let cassettes = vec![format!("{protocol}-{flow}")];
            Role { cassettes, ..place(protocol.stream(), Part::EventName) }
        };
        let (session, envelope) = match protocol {
            Protocol::V1 => {
                // Only the recipes need this one.
                self.one("v1.answer-end", stream("plain"))?;
                (request(), None)
            }
            Protocol::V3 => (place(Route::Submit, Part::Unseen), Some(self.envelope()?)),
        };
        Ok(Chat {
            protocol,
            session: self.one(&name("session"), session)?,
            prompt: self.one(&name("prompt"), request())?,
            model: self.one(&name("model"), request())?,
            references: self.one(&name("references"), request())?,
            envelope,
            question: self.event(&name("question"), stream("plain"))?,
            answer: self.event(&name("answer"), stream("plain"))?,
            reasoning: self.event(&name("reasoning"), stream("thinking"))?,
            reasoning_end: self.event(&name("reasoning-end"), stream("thinking"))?,
            text: self.event(&name("text"), stream("plain"))?,
            calls: self.event(&name("calls"), stream("native-call"))?,
            closing: self.one(&name("closing"), stream("plain"))?,
        })
    }

    fn envelope(&mut self) -> Result<Envelope, String> {
        let field = || place(Route::Join, Part::Event(None));
        Ok(Envelope {
            id: self.one("v3.event-id", field())?,
            name: self.one("v3.event-name", field())?,
            payload: self.one("v3.payload", field())?,
            run: self.one("v3.run", field())?,
        })
    }

    fn rooms(&mut self) -> Result<Rooms, String> {
        let stream = || place(Route::Join, Part::EventName);
        Ok(Rooms {
            submitted_run: self.one("v3.submitted-run", place(Route::Submit, Part::Reply))?,
            cursor: self.one("v3.cursor", place(Route::Join, Part::Request))?,
            command: self.one("v3.command", place(Route::Cancel, Part::Request))?,
            history: self.event("v3.history", stream())?,
            active_runs: self.event("v3.active-runs", stream())?,
            snapshot_end: self.one("v3.snapshot-end", stream())?,
        })
    }

    fn history(&mut self, rooms: &Rooms) -> Result<History, String> {
        let row = |list: &EventRole| {
            let events = place(Route::Join, Part::Event(Some(list.event.clone())));
            Role { rows: list.at.first().cloned(), ..events }
        };
        let optional = || place(Route::Join, Part::Unseen);
        Ok(History {
            in_panel: self.one("panel-data.history", place(Route::PanelData, Part::Reply))?,
            message_id: self.one("message.id", row(&rooms.history))?,
            role: self.one("message.role", row(&rooms.history))?,
            text: self.one("message.text", row(&rooms.history))?,
            reasoning: self.one("message.reasoning", optional())?,
            run_id: self.one("active-run.id", row(&rooms.active_runs))?,
            run_status: self.one("active-run.status", optional())?,
            run_answer: self.one("active-run.answer", row(&rooms.active_runs))?,
        })
    }

    fn new_sessions(&mut self) -> Result<BTreeMap<Route, NewSession>, String> {
        use Route::*;
        let mut found = BTreeMap::new();
        for route in [PanelSession, CreateRoom, ListSessions] {
            let field = self.one(&format!("{route}.session"), place(route, Part::Reply))?;
            found.insert(route, NewSession::Field(field));
        }
        for route in [LegacyList, LegacyCreate, LegacySessionNew, LegacyChatNew] {
            let text = self.one(&format!("{route}.session"), place(route, Part::ReplyText))?;
            found.insert(route, NewSession::Text(text));
        }
        Ok(found)
    }

    fn uploads(&mut self, v3: &Chat) -> Result<Uploads, String> {
        let document = Route::Presign.cassette();
        let image = IMAGE_CASSETTE;
        let within = |cassettes: &[&str], route, part| {
            let cassettes = cassettes.iter().map(|name| name.to_string()).collect();
            Role { cassettes, ..place(route, part) }
        };
        let presign = |part| within(&[document, image], Route::Presign, part);
        let submit = within(&[document], Route::Submit, Part::Request);
        let reference = Role { rows: Some(v3.references.clone()), ..submit };
        let download = within(&[image], Route::Presign, Part::Reply);
        let complete = place(Route::CompleteUpload, Part::Request);
        Ok(Uploads {
            category: self.one("presign.category", presign(Part::Request))?,
            filename: self.one("presign.filename", presign(Part::Request))?,
            content_type: self.one("presign.content-type", presign(Part::Request))?,
            size: self.one("presign.size", presign(Part::Request))?,
            file: self.one("presign.file", presign(Part::Reply))?,
            url: self.one("presign.url", presign(Part::Reply))?,
            download_url: self.one("presign.download-url", download)?,
            completed_file: self.one("complete-upload.file", complete)?,
            referenced_file: self.list("reference.file", reference)?,
            inline: self.list("reference.inline", place(Route::Submit, Part::Unseen))?,
            inline_text: self.one("reference.text", place(Route::Submit, Part::Unseen))?,
        })
    }

    fn account(&mut self) -> Result<Account, String> {
        use Route::*;
        let row =
            |route, list: &String| Role { rows: Some(list.clone()), ..place(route, Part::Reply) };
        let models = self.one("catalogue.models", place(Catalogue, Part::Reply))?;
        let results = self.one("check-in.results", place(CheckInStatus, Part::Reply))?;
        // Only the recipes need this one.
        self.one("usage.used", place(Usage, Part::Reply))?;
        Ok(Account {
            model_name: self.one("catalogue.name", row(Catalogue, &models))?,
            user_id: self.one("user.id", place(User, Part::Reply))?,
            usage_user: self.one("usage.user", place(Usage, Part::Query))?,
            status_scenes: self.one("check-in-status.scenes", place(CheckInStatus, Part::Query))?,
            claimed_scenes: self.one("check-in.scenes", place(CheckIn, Part::Request))?,
            claim_key: self.one("check-in.key", place(CheckIn, Part::Request))?,
            scene: self.one("check-in.scene", row(CheckInStatus, &results))?,
            offered_scenes: self.list("check-in.offered", place(CheckIn, Part::Unseen))?,
            models,
            results,
        })
    }
}
