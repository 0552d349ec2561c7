//! The fake's state, and the path of every request: check the rules, answer, take a note.
//!
//! The engine has no socket and no clock to wait on, so hyper and wiremock can both drive it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

use serde_json::Value;

use super::context::{Answer, Arrival, Origin, RequestContext};
use super::journal::{Journal, LoggedRequest};
use super::marker::Marker;
use super::memory::{self, Memory, REMEMBERED};
use super::object_store::StoredUpload;
use super::options::Options;
use super::plan::Script;
use super::role::{Part, Role};
use super::route::{Route, Routed};
use super::rules::{Rule, Strictness};
use super::session::Session;
use super::wire::Wire;
use super::{headers, pointer, reply};
use crate::cassette::{Request, Response};
use crate::replay::{Fault, Timing, prepare};
use crate::text::excerpt;

pub(super) struct Engine {
    pub options: Options,
    /// The port of [`Origin::Elsewhere`].
    pub other_port: u16,
    /// The cassette that holds the signing key now.
    pub key_cassette: &'static str,
    pub key: String,
    pub models: HashSet<String>,
    /// The request fields that an overlay has renamed: each built-in role, and its successor.
    renamed: Vec<(Role, Role)>,
    pub sessions: Memory<Session>,
    pub uploads: Memory<StoredUpload>,
    /// How many submits each marker with several turns has had.
    pub submits: Memory<usize>,
    pub scripts: HashMap<String, Script>,
    /// The marker for prompts that have none.
    pub current: Option<Marker>,
    /// Cassettes that stand in for a route's next replies.
    pub queued: HashMap<Route, VecDeque<String>>,
    /// The check-in scenes that have been claimed.
    pub claimed: HashSet<String>,
    pub journal: Journal,
}

impl Engine {
    pub fn new(options: Options, other_port: u16) -> Self {
        let wire = options.cassettes.wire();
        let catalogue =
            options.cassettes.exchange(Route::Catalogue.cassette(), Route::Catalogue, 0);
        let catalogue =
            catalogue.map(|exchange| reply::json(&exchange.response)).unwrap_or_default();
        let rows = pointer::rows(&catalogue, &wire.account.models).iter();
        let models = rows.filter_map(|row| pointer::text(row, &wire.account.model_name));
        let builtin = Wire::builtin();
        let renamed =
            wire.changes(&builtin).into_iter().filter(|(old, _)| old.part == Part::Request);
        let mut engine = Self {
            other_port,
            key_cassette: "",
            key: String::new(),
            models: models.map(String::from).collect(),
            renamed: renamed.map(|(old, new)| (old.clone(), new.clone())).collect(),
            sessions: Memory::new(REMEMBERED),
            uploads: Memory::new(REMEMBERED),
            submits: Memory::new(REMEMBERED),
            scripts: HashMap::new(),
            current: None,
            queued: HashMap::new(),
            claimed: HashSet::new(),
            journal: Journal::default(),
            options,
        };
        engine.use_key(Route::SignKey.cassette());
        engine
    }

    pub fn use_key(&mut self, cassette: &'static str) {
        let exchange = self.options.cassettes.exchange(cassette, Route::SignKey, 0);
        let body = exchange.map(|exchange| exchange.response.body()).unwrap_or_default();
        self.key = String::from_utf8_lossy(&body).trim().into();
        self.key_cassette = cassette;
    }

    pub fn handle(&mut self, request: &Request, arrival: Arrival) -> Answer {
        let cassettes = self.options.cassettes.clone();
        let wire = cassettes.wire();
        let path = match (wire.routes.of(request), arrival.origin) {
            (path @ Routed { route: Route::Put, .. }, Origin::Elsewhere) => path,
            (_, Origin::Elsewhere) => Route::Elsewhere.into(),
            (Routed { route: Route::Put, .. }, Origin::Tabbit) => Route::Unknown.into(),
            (path, Origin::Tabbit) => path,
        };
        let route = path.route;
        let json = match route {
            Route::Put => Value::Null,
            _ => serde_json::from_slice(&request.body).unwrap_or_default(),
        };
        let from_app = match path.session {
            Some(id) => self.sessions.peek(id).is_some_and(|session| session.from_app),
            None => route == Route::Submit,
        };
        let mut context = RequestContext {
            request,
            arrival,
            wire,
            route,
            path,
            json: &json,
            from_app,
            broken: Vec::new(),
            session: None,
            uploads: Vec::new(),
            marker: None,
            codewords: Vec::new(),
            prompt: None,
        };
        headers::check(&mut context, &self.options.token, &self.key);
        self.inspect_names(&mut context);
        self.inspect(&mut context);

        let faults = self.faults(Some(route));
        let mut answer = match self.stand_in(&mut context, &faults) {
            Some(response) => response.into(),
            None => self.answer(&mut context),
        };
        // A run has timed its own frames, and may have added a pause of its own.
        let timing = match route {
            Route::Completion | Route::Join => Timing::Recorded,
            _ => self.options.timing,
        };
        answer.response = prepare(answer.response, timing, &faults);
        self.note(context, &answer.response);
        answer
    }

    /// Notes a field that is sent under its old name. If it is optional, no other check would.
    fn inspect_names(&self, context: &mut RequestContext) {
        for (old, new) in self.renamed.iter().filter(|(old, _)| old.rows.is_none()) {
            let sent = |role: &Role| context.json.pointer(&role.values[0]).is_some();
            if old.route == context.route && sent(old) && !sent(new) {
                let message =
                    format!("the body has `{}`, which is now `{}`", old.values[0], new.values[0]);
                context.broke(Rule::Request, message);
            }
        }
    }

    /// Finds what the request is about, and the rules that depend on state.
    fn inspect(&mut self, context: &mut RequestContext) {
        match context.route {
            Route::Completion | Route::Submit => self.inspect_prompt(context),
            Route::Stop => {
                // The vendor's own body is unknown, so any field may name the session.
                let values = context.json.as_object().into_iter().flat_map(|body| body.values());
                let id =
                    values.filter_map(Value::as_str).find(|id| self.sessions.contains_key(*id));
                self.inspect_session(context, id);
            }
            Route::Presign | Route::Put | Route::CompleteUpload => self.inspect_upload(context),
            Route::Usage | Route::CheckIn | Route::CheckInStatus => self.inspect_account(context),
            Route::Elsewhere | Route::Unknown => {
                let Request { method, url, body, .. } = context.request;
                context.marker = Marker::last_in(body);
                let path = excerpt(url.path(), 200);
                context.broke(Rule::KnownRoute, format!("{method} {path} is no route of Tabbit's"));
            }
            _ if context.path.session.is_some() => {
                self.inspect_session(context, context.path.session)
            }
            _ => {}
        }
    }

    pub fn inspect_session(&mut self, context: &mut RequestContext, id: Option<&str>) {
        context.session = id.map(String::from);
        match id.and_then(|id| self.sessions.get(id)) {
            Some(session) => context.marker = session.marker.clone(),
            None => {
                let caveat = memory::caveat(&self.sessions);
                let message = format!("it names no session that Tabbit created{caveat}");
                context.broke(Rule::KnownSession, message);
            }
        }
    }

    /// The reply, if a broken rule, a queued cassette or a fault keeps the request from acting.
    fn stand_in(&mut self, context: &mut RequestContext, faults: &[Fault]) -> Option<Response> {
        let rules = self.options.rules;
        let route = context.route;
        let refusal = context.broken.iter().find_map(|broken| rules.refusal(broken.rule, route));
        if !self.options.journal {
            let verdict = if refusal.is_some() { "refused" } else { "accepted" };
            let Request { method, url, .. } = context.request;
            for broken in &context.broken {
                if rules != Strictness::Lenient || rules.refusal(broken.rule, route).is_some() {
                    let path = url.path();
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
        let response = self.recorded(context, &name, 0);
        Some(prepare(response, self.options.timing, &[]))
    }

    fn answer(&mut self, context: &mut RequestContext) -> Answer {
        match context.route {
            Route::Completion | Route::Submit => self.submit(context),
            Route::Join => self.join(context),
            Route::Presign | Route::Put | Route::CompleteUpload => self.upload(context).into(),
            Route::CheckIn => self.check_in(context).into(),
            _ => self.serve(context).into(),
        }
    }

    /// The faults injected for `route`. `None` gives those that name no route, which spoil answers.
    pub fn faults(&self, route: Option<Route>) -> Vec<Fault> {
        let faults = self.options.faults.iter().filter(|injected| injected.route == route);
        faults.map(|injected| injected.fault).collect()
    }

    fn note(&mut self, context: RequestContext, response: &Response) {
        if !self.options.journal {
            return;
        }
        let request = context.request;
        let at = Instant::now();
        let logged = LoggedRequest {
            at,
            route: context.route,
            method: request.method.clone(),
            target: request.url.path_and_query().map_or("", |target| target.as_str()).into(),
            headers: request.headers.clone(),
            body: request.body.clone(),
            status: response.status.as_u16(),
            reply: response.chunks.iter().map(|chunk| (at, chunk.bytes.clone())).collect(),
            broken: context.broken,
            session: context.session.clone(),
            prompt: context.prompt,
        };
        let nonce = context.marker.as_ref().map(|marker| &*marker.nonce);
        self.journal.add(logged, nonce, context.session.iter().chain(&context.uploads));
    }
}

#[cfg(test)]
mod tests;
