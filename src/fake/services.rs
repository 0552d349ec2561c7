//! The routes that take no prompt: keys, sessions, stopping, and the account.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use http::header::{HOST, LOCATION};
use http::uri::Authority;
use http::{HeaderValue, Uri};
use serde_json::Value;

use super::engine::Engine;
use super::ids::{Stamp, handed_out, literals};
use super::route::Route;
use super::rules::{Rule, Rules, header, presented_token};
use super::session::Session;
use super::visit::Visit;
use crate::cassette::{Exchange, Request, Response};

/// The longest idempotency key that a check-in takes.
const REQUEST_NO_LIMIT: usize = 64;

impl Engine {
    pub(super) fn inspect_account(&self, visit: &mut Visit) {
        let query = |wanted: &str| -> Vec<String> {
            let query = visit.request.url.query().unwrap_or_default().as_bytes();
            let pairs = url::form_urlencoded::parse(query).filter(|(key, _)| key == wanted);
            pairs.map(|(_, value)| value.into_owned()).filter(|value| !value.is_empty()).collect()
        };
        let scenes = match visit.route {
            Route::Usage if query("user_id").is_empty() => {
                return visit.broke(Rule::Request, "the query has no user_id");
            }
            Route::Usage => return,
            Route::CheckInStatus => query("scene_codes"),
            _ => serde_json::from_value(visit.json["scene_codes"].clone()).unwrap_or_default(),
        };
        let status = self.options.cassettes.exchange("check-in", Route::CheckInStatus, 0);
        let offered = literals(&status.map(|e| e.response.body()).unwrap_or_default());
        // Sources disagree on which scenes exist.
        let is_offered = |scene: &String| {
            self.options.rules == Rules::Lenient || offered.iter().any(|text| text.value == *scene)
        };
        if scenes.is_empty() || !scenes.iter().all(is_offered) {
            visit.broke(Rule::Request, "scene_codes must list scenes from the check-in cassette");
        }
        let length = visit.field("request_no").chars().count();
        if visit.route == Route::CheckIn && !(1..=REQUEST_NO_LIMIT).contains(&length) {
            let message = format!("request_no must have 1 to {REQUEST_NO_LIMIT} characters");
            visit.broke(Rule::Request, message);
        }
    }

    pub(super) fn serve(&mut self, visit: &mut Visit) -> Response {
        let session = visit.session.as_deref().and_then(|id| self.sessions.get(id));
        let (mut name, mut nth) = (visit.route.cassette(), 0);
        match (visit.route, session) {
            (Route::SignKey, _) => name = self.key_cassette,
            (Route::PanelData, None) => name = Route::Unknown.cassette(),
            (Route::PanelData, Some(session)) if !session.runs.is_empty() => name = "panel-used",
            (Route::Stop, Some(session)) => session.stop(),
            (Route::Cancel, Some(session)) => match is_cancel(visit, session) {
                Ok(()) => session.stop(),
                Err(message) => {
                    visit.broke(Rule::Request, message);
                    name = self.options.rules.refusal(Rule::Request, visit.route).unwrap_or(name);
                }
            },
            (Route::CheckInStatus, _) => nth = self.checked_in.into(),
            (Route::CheckIn, _) => nth = std::mem::replace(&mut self.checked_in, true).into(),
            (Route::LegacyWarmUp, _) => {
                let target = self.options.cassettes.exchange(name, visit.route, 1);
                nth = target
                    .is_some_and(|e| e.request.url.query() == visit.request.url.query())
                    .into();
            }
            _ => {}
        }
        self.recorded(visit, name, nth)
    }

    /// The `nth` reply that the cassette `name` has for this route, with this request's ids.
    pub(super) fn recorded(&mut self, visit: &mut Visit, name: &str, nth: usize) -> Response {
        let cassettes = self.options.cassettes.clone();
        let Some(Exchange { request, response, .. }) = cassettes.exchange(name, visit.route, nth)
        else {
            return Response::default();
        };
        let mut response = response.clone();
        echo_token(&mut response, presented_token(request), visit.request);
        if let (Some(recorded), Some(live)) = (Route::with_id(request).1, &visit.session) {
            replace(&mut response, recorded, live);
        }
        if response.status.is_redirection() {
            self.redirect(&mut response, request, visit);
        }
        let hands_out = visit.route.opens_session() || visit.route == Route::User;
        if hands_out && response.status.is_success() {
            for recorded in handed_out(&response.body()) {
                let live = match visit.route {
                    Route::User => subject(&self.options.token).unwrap_or(recorded.clone()),
                    _ => self.open_session(visit, &recorded),
                };
                replace(&mut response, &recorded, &live);
            }
        }
        response
    }

    fn open_session(&mut self, visit: &mut Visit, recorded: &str) -> String {
        let id = Stamp::random().fresh(recorded);
        self.sessions.insert(id.clone(), Session::default());
        visit.session.get_or_insert_with(|| id.clone());
        visit.touched.push(id.clone());
        id
    }

    /// Points a recorded redirect at this request's path, and at no host but the fake's own.
    fn redirect(&self, response: &mut Response, recorded: &Request, visit: &Visit) {
        let Some(location) = response.headers.get_mut(LOCATION) else { return };
        let Ok(url) = Uri::try_from(location.as_bytes()) else { return };
        let foreign = url.host().is_some() && url.host() != recorded.url.host();
        let origin = if foreign { self.other_origin(visit.request) } else { String::new() };
        let path = if url.path() == recorded.url.path() { &visit.request.url } else { &url }.path();
        let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
        *location = HeaderValue::try_from(format!("{origin}{path}{query}")).expect("a URL's parts");
    }

    /// The fake's second origin, under the host name by which the client reached the first.
    pub(super) fn other_origin(&self, request: &Request) -> String {
        let authority = header(request, HOST.as_str()).and_then(|host| host.parse().ok());
        let host = authority.as_ref().map_or("127.0.0.1", Authority::host);
        format!("http://{host}:{}", self.other_port)
    }
}

/// Checks that a command cancels the room's latest run.
fn is_cancel(visit: &Visit, session: &Session) -> Result<(), &'static str> {
    let named = visit.request.url.path().rsplit('/').nth(1).unwrap_or_default();
    let is_named = |run: &super::session::Run| match &run.take.run {
        Some(recorded) => run.stamp.fresh(recorded) == named,
        // The reply to its submit was lost, so only its events have named it.
        None => true,
    };
    if !session.runs.back().is_some_and(is_named) {
        return Err("the path does not name the room's latest run");
    }
    let mut values = visit.json.as_object().into_iter().flat_map(|body| body.values());
    values.any(|value| value == "cancel").then_some(()).ok_or("the command is not `cancel`")
}

/// Where a refusal repeated the token that it was recorded with, repeats this request's.
pub(super) fn echo_token(response: &mut Response, recorded: Option<&str>, live: &Request) {
    let refuses = response.status == http::StatusCode::UNAUTHORIZED;
    if let (true, Some(recorded), Some(live)) = (refuses, recorded, presented_token(live)) {
        replace(response, recorded, live);
    }
}

/// Replaces `old` in the body, which becomes one chunk if it held any.
pub(super) fn replace(response: &mut Response, old: &str, new: &str) {
    let body = response.body();
    if let Some(text) =
        str::from_utf8(&body).ok().filter(|text| !old.is_empty() && text.contains(old))
    {
        response.chunks.truncate(1);
        response.chunks[0].bytes = text.replace(old, new).into();
    }
}

/// The account that a JWT names.
fn subject(token: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    Some(serde_json::from_slice::<Value>(&claims).ok()?["sub"].as_str()?.into())
}
