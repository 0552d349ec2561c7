//! The routes that take no prompt and no file: keys, sessions and stopping.

use http::header::{HOST, LOCATION};
use http::uri::Authority;
use http::{HeaderValue, Uri};

use super::context::RequestContext;
use super::engine::Engine;
use super::headers::{header, presented_token};
use super::hosts::ELSEWHERE_HOST;
use super::ids::Salt;
use super::role::session_in;
use super::route::Route;
use super::rules::{Rule, Strictness};
use super::run::Run;
use super::session::Session;
use super::wire::NewSession;
use super::{history, pointer, reply};
use crate::cassette::{Exchange, Request, Response};

impl Engine {
    pub(super) fn serve(&mut self, context: &mut RequestContext) -> Response {
        let route = context.route;
        let session = context.session.as_deref().and_then(|id| self.sessions.get_mut(id));
        let mut name = route.cassette();
        let mut nth = 0;
        let mut history = Vec::new();
        match (route, session) {
            (Route::SignKey, _) => name = self.key_cassette,
            (Route::PanelData, None) => name = "error-404",
            (Route::PanelData, Some(session)) => {
                history = history::rows(&session.runs, context.wire)
            }
            (Route::Stop, Some(session)) => session.stop(),
            (Route::Cancel, Some(session)) => match cancel_fault(context, session) {
                None => session.stop(),
                Some(fault) => {
                    context.broke(Rule::Request, fault);
                    name = self.options.rules.refusal(Rule::Request, route).unwrap_or(name);
                }
            },
            // The redirect is only sometimes seen, so it is left to the case that queues one.
            (Route::LegacyWarmUp, _) if self.options.rules == Strictness::Observe => nth = 1,
            (Route::LegacyWarmUp, _) => {
                // The second request is the one that the first is redirected to.
                let second = self.options.cassettes.exchange(name, route, 1);
                let query = context.request.url.query();
                nth = second.is_some_and(|second| second.request.url.query() == query).into();
            }
            _ => {}
        }
        let mut response = self.recorded(context, name, nth);
        if !history.is_empty() && response.status.is_success() {
            let at = &context.wire.history.in_panel;
            reply::edit_json(&mut response, |body| pointer::put(body, at, history));
        }
        response
    }

    /// The `nth` reply that the cassette `name` has for this route, with this request's ids.
    pub(super) fn recorded(
        &mut self,
        context: &mut RequestContext,
        name: &str,
        nth: usize,
    ) -> Response {
        let cassettes = self.options.cassettes.clone();
        let Some(Exchange { request, response, .. }) = cassettes.exchange(name, context.route, nth)
        else {
            return Response::default();
        };
        let mut response = response.clone();
        reply::echo_token(&mut response, presented_token(request), context.request);
        if let (Some(recorded), Some(live)) =
            (context.wire.routes.of(request).session, &context.session)
        {
            reply::replace(&mut response, recorded, live);
        }
        if response.status.is_redirection() {
            self.redirect(&mut response, request, context);
        }
        if response.status.is_success() {
            self.open_session(context, &mut response);
            self.fill_account(context, name, &mut response);
        }
        response
    }

    /// Where the reply hands out a session, makes a new one for it.
    fn open_session(&mut self, context: &mut RequestContext, response: &mut Response) {
        let recorded = match context.wire.new_sessions.get(&context.route) {
            Some(NewSession::Field(at)) => {
                pointer::text(&reply::json(response), at).map(String::from)
            }
            Some(NewSession::Text(around)) => {
                session_in(&String::from_utf8_lossy(&response.body()), around).map(String::from)
            }
            None => None,
        };
        let Some(recorded) = recorded else { return };
        let id = Salt::random().fresh(&recorded);
        reply::replace(response, &recorded, &id);
        self.sessions.insert(id.clone(), Session::new(&id));
        context.session = Some(id);
    }

    /// Points a recorded redirect at this request's path, and at no host but the fake's own.
    fn redirect(&self, response: &mut Response, recorded: &Request, context: &RequestContext) {
        let Some(location) = response.headers.get_mut(LOCATION) else { return };
        let Ok(url) = Uri::try_from(location.as_bytes()) else { return };
        let foreign = url.host().is_some() && url.host() != recorded.url.host();
        let origin =
            if foreign { self.other_origin(context, ELSEWHERE_HOST) } else { String::new() };
        let path =
            if url.path() == recorded.url.path() { &context.request.url } else { &url }.path();
        let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
        *location = HeaderValue::try_from(format!("{origin}{path}{query}")).expect("a URL's parts");
    }

    /// The fake's second origin, as this client reaches it. Behind a proxy, its host is `hostname`.
    pub(super) fn other_origin(&self, context: &RequestContext, hostname: &str) -> String {
        if context.arrival.intercepted {
            return format!("https://{hostname}");
        }
        let authority = header(context.request, HOST.as_str()).and_then(|host| host.parse().ok());
        let host = authority.as_ref().map_or("127.0.0.1", Authority::host);
        format!("http://{host}:{}", self.other_port)
    }
}

/// Why a command does not cancel the room's latest run, if it does not.
fn cancel_fault(context: &RequestContext, session: &Session) -> Option<String> {
    let latest = session.runs.last().and_then(Run::id);
    if latest.is_none() || latest.as_deref() != context.path.run {
        return Some("the path does not name the room's latest run".into());
    }
    let command = &context.wire.rooms.command;
    (context.text(command) != Some("cancel")).then(|| format!("`{command}` is not `cancel`"))
}
