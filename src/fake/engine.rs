//! The fake's state, and the path of every request: check the rules, answer, take a note.
//!
//! The engine has no socket and no clock to wait on, so hyper and wiremock can both drive it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

use super::chat::Script;
use super::ids::literals;
use super::journal::{Journal, Seen};
use super::recent::Recent;
use super::route::Route;
use super::rules::{self, Rule, Rules};
use super::session::Session;
use super::uploads::Stored;
use super::visit::{Marker, Reply, Visit};
use super::{Cassettes, Options};
use crate::cassette::{Request, Response};
use crate::replay::{Fault, prepare};

/// Which of the fake's two origins a request came to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Tabbit,
    /// The object store, which is also where a redirect to another origin leads.
    Elsewhere,
}

pub(super) struct Engine {
    pub options: Options,
    /// The port of [`Site::Elsewhere`].
    pub other_port: u16,
    /// The cassette that holds the signing key now.
    pub key_cassette: &'static str,
    pub key: String,
    pub models: HashSet<String>,
    pub sessions: Recent<Session>,
    pub uploads: Recent<Stored>,
    /// How many submits each marker with several turns has had.
    pub submits: Recent<usize>,
    pub scripts: HashMap<String, Script>,
    /// The marker for prompts that have none.
    pub current: Option<Marker>,
    /// Cassettes that stand in for a route's next replies.
    pub queued: HashMap<Route, VecDeque<String>>,
    pub checked_in: bool,
    pub journal: Journal,
}

impl Engine {
    pub fn new(options: Options, other_port: u16) -> Self {
        let catalogue = body_of(&options.cassettes, Route::Catalogue.cassette(), Route::Catalogue);
        let mut engine = Self {
            other_port,
            key_cassette: "",
            key: String::new(),
            models: literals(catalogue.as_bytes()).into_iter().map(|text| text.value).collect(),
            sessions: Recent::default(),
            uploads: Recent::default(),
            submits: Recent::default(),
            scripts: HashMap::new(),
            current: None,
            queued: HashMap::new(),
            checked_in: false,
            journal: Journal::default(),
            options,
        };
        engine.use_key(Route::SignKey.cassette());
        engine
    }

    pub fn use_key(&mut self, cassette: &'static str) {
        self.key = body_of(&self.options.cassettes, cassette, Route::SignKey).trim().into();
        self.key_cassette = cassette;
    }

    pub fn handle(&mut self, request: &Request, site: Site) -> Reply {
        let (route, path_id) = match (Route::with_id(request), site) {
            ((Route::Put, id), Site::Elsewhere) => (Route::Put, id),
            ((_, _), Site::Elsewhere) => (Route::Elsewhere, None),
            ((Route::Put, _), Site::Tabbit) => (Route::Unknown, None),
            (found, Site::Tabbit) => found,
        };
        let json = serde_json::from_slice(if route == Route::Put { &[] } else { &request.body });
        let mut visit = Visit {
            request,
            route,
            path_id: path_id.unwrap_or_default(),
            json: &json.unwrap_or_default(),
            broken: Vec::new(),
            session: None,
            touched: Vec::new(),
            marker: None,
            prompt: None,
        };
        rules::check_headers(&mut visit, &self.options.token, &self.key);
        self.inspect(&mut visit);

        let faults = self.faults(Some(route));
        let mut reply = match self.stand_in(&mut visit, &faults) {
            Some(response) => response.into(),
            None => self.answer(&mut visit),
        };
        // A run has timed its own frames, and may have added a pause of its own.
        let timing = match route {
            Route::Completion | Route::Join => crate::replay::Timing::Recorded,
            _ => self.options.timing,
        };
        reply.response = prepare(reply.response, timing, &faults);
        self.note(visit, &reply.response);
        reply
    }

    /// Finds what the request is about, and the rules that depend on state.
    fn inspect(&mut self, visit: &mut Visit) {
        match visit.route {
            Route::Completion | Route::Submit => self.inspect_prompt(visit),
            Route::Join | Route::Cancel | Route::PanelData | Route::LegacyWarmUp => {
                self.inspect_session(visit, Some(visit.path_id));
            }
            Route::Stop => {
                // The vendor's own body is unknown, so any field may name the session.
                let mut values = visit.json.as_object().into_iter().flat_map(|body| body.values());
                let id = values.find_map(|id| id.as_str().filter(|id| self.sessions.contains(id)));
                self.inspect_session(visit, id);
            }
            Route::Presign | Route::Put | Route::CompleteUpload => self.inspect_upload(visit),
            Route::Usage | Route::CheckIn | Route::CheckInStatus => self.inspect_account(visit),
            Route::Elsewhere | Route::Unknown => {
                visit.marker = Marker::last_in(&visit.request.body);
                visit.broke(Rule::KnownRoute, "Tabbit has no such route");
            }
            _ => {}
        }
    }

    pub fn inspect_session(&mut self, visit: &mut Visit, id: Option<&str>) {
        visit.session = id.map(String::from);
        match id.and_then(|id| self.sessions.get(id)) {
            Some(session) => visit.marker = session.marker.clone(),
            None => {
                let caveat = self.sessions.caveat();
                let message = format!("it names no session that Tabbit created{caveat}");
                visit.broke(Rule::KnownSession, message);
            }
        }
    }

    /// The reply, if a broken rule, a queued cassette or a fault keeps the request from acting.
    fn stand_in(&mut self, visit: &mut Visit, faults: &[Fault]) -> Option<Response> {
        let (rules, route) = (self.options.rules, visit.route);
        let refusal = visit.broken.iter().find_map(|broken| rules.refusal(broken.rule, route));
        if !self.options.journal {
            for broken in &visit.broken {
                let verdict = if refusal.is_some() { "refused" } else { "accepted" };
                if rules != Rules::Lenient || rules.refusal(broken.rule, route).is_some() {
                    let (method, path) = (&visit.request.method, visit.request.url.path());
                    tracing::warn!(
                        "{verdict} {method} {path}: {}: {}",
                        broken.rule,
                        broken.message
                    );
                }
            }
        }
        if faults.iter().any(|fault| matches!(fault, Fault::Status(_))) {
            return Some(Response::default());
        }
        let name = match refusal {
            Some(name) => name.into(),
            None => self.queued.get_mut(&route)?.pop_front()?,
        };
        let response = self.recorded(visit, &name, 0);
        Some(prepare(response, self.options.timing, &[]))
    }

    fn answer(&mut self, visit: &mut Visit) -> Reply {
        match visit.route {
            Route::Completion | Route::Submit => self.submit(visit),
            Route::Join => self.join(visit),
            Route::Presign | Route::Put | Route::CompleteUpload => self.upload(visit).into(),
            _ => self.serve(visit).into(),
        }
    }

    /// The injected faults for `route`, or with none those for answers.
    pub fn faults(&self, route: Option<Route>) -> Vec<Fault> {
        let faults = self.options.faults.iter().filter(|injected| injected.route == route);
        faults.map(|injected| injected.fault).collect()
    }

    fn note(&mut self, visit: Visit, response: &Response) {
        if !self.options.journal {
            return;
        }
        let (request, at) = (visit.request, Instant::now());
        let seen = Seen {
            at,
            route: visit.route,
            method: request.method.clone(),
            target: request.url.path_and_query().map_or("", |target| target.as_str()).into(),
            headers: request.headers.clone(),
            body: request.body.clone(),
            status: response.status.as_u16(),
            reply: response.chunks.iter().map(|chunk| (at, chunk.bytes.clone())).collect(),
            broken: visit.broken,
            session: visit.session.clone(),
            prompt: visit.prompt,
        };
        let nonce = visit.marker.as_ref().map(|marker| &*marker.nonce);
        self.journal.add(seen, nonce, visit.session.iter().chain(&visit.touched));
    }
}

fn body_of(cassettes: &Cassettes, name: &str, route: Route) -> String {
    let body = cassettes.exchange(name, route, 0).map(|exchange| exchange.response.body());
    String::from_utf8_lossy(&body.unwrap_or_default()).into()
}

#[cfg(test)]
mod tests {
    use http::header::COOKIE;
    use serde_json::{Value, json};

    use super::*;
    use crate::fake::recent::REMEMBERED;

    /// The reply's status and body, and the rules that the request broke.
    fn send(engine: &mut Engine, method: &str, url: &str, body: Value) -> (u16, Value, String) {
        let cookie = format!("token={}", engine.options.token).parse().unwrap();
        let request = Request {
            method: method.parse().unwrap(),
            url: url.parse().unwrap(),
            headers: [(COOKIE, cookie)].into_iter().collect(),
            body: body.to_string().into(),
        };
        let response = engine.handle(&request, Site::Tabbit).response;
        let broken = engine.journal.all().last().unwrap().broken.iter();
        let broken = broken.map(|broken| broken.message.as_str()).collect();
        (response.status.as_u16(), serde_json::from_slice(&response.body()).unwrap(), broken)
    }

    /// Stands for `count` other clients, whose real requests would take seconds.
    fn crowd<V: Default>(map: &mut Recent<V>, count: usize) {
        (0..count).for_each(|_| map.insert(rand::random::<u64>().to_string(), V::default()));
    }

    #[test]
    fn a_session_past_the_limit_is_forgotten_and_the_refusal_says_so() {
        let engine = &mut Engine::new(Options::default(), 0);
        let (_, created, _) = send(engine, "POST", "/panel/session", json!({}));
        let data = format!("/panel/{}/data", created["chat_session_id"].as_str().unwrap());
        crowd(&mut engine.sessions, REMEMBERED);
        assert_eq!(send(engine, "GET", &data, json!({})).0, 200);

        crowd(&mut engine.sessions, 2 * REMEMBERED);
        let (status, _, broken) = send(engine, "GET", &data, json!({}));
        assert!(status == 404 && broken.contains("the latest 4096"), "{status} {broken}");
    }

    #[test]
    fn an_upload_past_the_limit_is_forgotten_and_the_refusal_says_so() {
        let engine = &mut Engine::new(Options::default(), 0);
        let file =
            json!({ "file_category": "document", "original_filename": "a", "content_type": "a/b" });
        let (_, ticket, _) = send(engine, "POST", "/proxy/v0/cos/presigned-upload-url", file);
        let complete = |engine: &mut Engine| {
            let body = json!({ "file_id": ticket["file_id"] });
            send(engine, "POST", "/api/v0/cos/complete-upload", body).2
        };
        crowd(&mut engine.uploads, REMEMBERED);
        assert_eq!(complete(engine), "the upload was completed before its PUT");

        crowd(&mut engine.uploads, 2 * REMEMBERED);
        assert!(complete(engine).contains("no upload that was presigned, among the latest 4096"));
    }
}
