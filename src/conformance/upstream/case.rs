//! A case of the `upstream` suite: what to do, and the shape that Tabbit's replies must have.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Flow;
use super::gateway::GatewayChat;
use crate::cassette::{Exchange, Response};
use crate::conformance::{Failure, pattern};
use crate::fake::Route;
use crate::sse;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CaseFile {
    pub title: String,
    pub requirements: Vec<String>,
    pub run: Action,
    #[serde(default)]
    pub expect: Vec<Shape>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Action {
    /// Cases that name one flow share one run of it.
    Flow(Flow),
    /// A path to GET, with the cookie.
    Get(String),
    /// A chat through our own gateway.
    Gateway(GatewayChat),
}

/// What the last reply on a route looks like.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shape {
    route: Route,
    #[serde(default = "ok")]
    status: u16,
    /// A pattern for its JSON.
    body: Option<Value>,
    /// Events that come in this order, whatever comes between them.
    #[serde(default)]
    events: Vec<String>,
    /// A pattern for the data of every event of each name.
    #[serde(default)]
    data: BTreeMap<String, Value>,
}

fn ok() -> u16 {
    200
}

impl Shape {
    pub fn check(&self, traffic: &[Exchange]) -> Result<(), Box<Failure>> {
        let response = self.reply_in(traffic);
        let response =
            response.ok_or_else(|| Failure::new(format!("no request reached {}", self.route)))?;
        if response.status != self.status {
            let expected = self.status.to_string();
            return Err(self.mismatch("the status differs", expected, response.status.as_str()));
        }
        let body = response.body();
        if let Some(pattern) = &self.body {
            self.check_json("the reply", pattern, &body)?;
        }
        let events = sse::decode(&body).unwrap_or_default();
        let mut names: Vec<&str> = events.iter().map(|event| &*event.name).collect();
        let mut rest = names.iter();
        if let Some(missing) = self.events.iter().find(|wanted| !rest.any(|name| name == wanted)) {
            names.dedup();
            let what = format!("the stream has no `{missing}` where one belongs");
            return Err(self.mismatch(&what, self.events.join("\n"), &names.join("\n")));
        }
        for event in &events {
            if let Some(pattern) = self.data.get(&event.name) {
                self.check_json(&format!("`{}`", event.name), pattern, event.data.as_bytes())?;
            }
        }
        Ok(())
    }

    fn reply_in<'a>(&self, traffic: &'a [Exchange]) -> Option<&'a Response> {
        let on_route = traffic.iter().filter(|exchange| Route::of(&exchange.request) == self.route);
        let mut replies = on_route.map(|exchange| &exchange.response);
        match self.route {
            // A client may have joined again for an event that never came. The fullest reply shows why.
            Route::Join => replies.max_by_key(|reply| reply.body_len()),
            _ => replies.next_back(),
        }
    }

    fn check_json(&self, whose: &str, pattern: &Value, json: &[u8]) -> Result<(), Box<Failure>> {
        let value = serde_json::from_slice(json).unwrap_or_default();
        let Some(found) = pattern::mismatches(pattern, &value).into_iter().next() else {
            return Ok(());
        };
        let what = format!("{whose} differs at `{}`", found.path);
        Err(self.mismatch(&what, found.expected, &found.actual))
    }

    fn mismatch(&self, what: &str, expected: String, actual: &str) -> Box<Failure> {
        Failure::mismatch(format!("{}: {what}", self.route), expected, actual).into()
    }
}
