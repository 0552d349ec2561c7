//! Reads the lines of `wire.yaml`, and notes where the cassettes must show each.

use std::collections::BTreeMap;

use super::lines::Lines;
use super::{Account, Chat, Envelope, EventRole, History, NewSession, Rooms, Uploads, Wire};
use crate::fake::role::{Part, Role};
use crate::fake::route::{IMAGE_CASSETTE, Protocol, Route, Routes};

impl Wire {
    pub(super) fn new(lines: Lines) -> Result<Self, String> {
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
