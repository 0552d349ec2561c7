//! One request on its way through the engine, and the answer that it leaves with.

use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::journal::Prompt;
use super::marker::Marker;
use super::pointer;
use super::route::{Route, Routed};
use super::rules::{Broken, Rule};
use super::wire::Wire;
use crate::cassette::{Request, Response};

/// How a request reached the fake.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub origin: Origin,
    /// It came through an intercepting proxy, so the client knows the fake by HTTPS names.
    pub intercepted: bool,
}

/// One of the fake's two origins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Tabbit,
    /// The object store, which is also where a redirect to another origin leads.
    Elsewhere,
}

/// A request, and what has been found out about it.
pub(super) struct RequestContext<'a> {
    pub request: &'a Request,
    pub arrival: Arrival,
    pub wire: &'a Wire,
    pub route: Route,
    /// The ids in its path.
    pub path: Routed<'a>,
    /// The body, or null if it is not JSON.
    pub json: &'a Value,
    /// It follows the Android app's rules, and not the browser's.
    pub from_app: bool,
    pub broken: Vec<Broken>,
    pub session: Option<String>,
    /// The uploads that it created or used.
    pub uploads: Vec<String>,
    pub marker: Option<Marker>,
    /// The codewords in its prompt's attachments.
    pub codewords: Vec<String>,
    pub prompt: Option<Prompt>,
}

impl<'a> RequestContext<'a> {
    pub fn broke(&mut self, rule: Rule, message: impl Into<String>) {
        self.broken.push(Broken { rule, message: message.into() });
    }

    /// The body's text at `pointer`.
    pub fn text(&self, pointer: &str) -> Option<&'a str> {
        pointer::text(self.json, pointer)
    }

    /// The same, for a field that the route needs.
    pub fn required_text(&mut self, pointer: &str) -> Option<&'a str> {
        let text = self.text(pointer);
        if text.is_none() {
            self.broke(Rule::Request, format!("the body has no text at `{pointer}`"));
        }
        text
    }

    /// The values of the query's parameter `name` that are not empty.
    pub fn query(&self, name: &str) -> Vec<String> {
        let query = self.request.url.query().unwrap_or_default().as_bytes();
        let pairs = url::form_urlencoded::parse(query).filter(|(key, _)| key == name);
        pairs.map(|(_, value)| value.into_owned()).filter(|value| !value.is_empty()).collect()
    }
}

/// A reply's start, and where the rest will come from if it is a stream that waits.
pub(super) struct Answer {
    pub response: Response,
    pub rest: Option<UnboundedReceiver<Response>>,
}

impl From<Response> for Answer {
    fn from(response: Response) -> Self {
        Self { response, rest: None }
    }
}
