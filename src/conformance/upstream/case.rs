//! A case of the `upstream` suite: what to do, and the shape that Tabbit's replies must have.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Flow;
use super::gateway::Chat;
use crate::cassette::Exchange;
use crate::conformance::Failure;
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
    Gateway(Chat),
}

/// What the last reply on a route looks like.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shape {
    route: Route,
    #[serde(default = "ok")]
    status: u16,
    /// JSON pointers into the body, each with its type or its exact value.
    #[serde(default)]
    fields: Fields,
    /// Events that come in this order, whatever comes between them.
    #[serde(default)]
    events: Vec<String>,
    /// Fields of every event of each name.
    #[serde(default)]
    data: BTreeMap<String, Fields>,
}

type Fields = BTreeMap<String, Value>;

fn ok() -> u16 {
    200
}

impl Shape {
    pub fn check(&self, traffic: &[Exchange]) -> Result<(), Box<Failure>> {
        let on_route = traffic.iter().filter(|exchange| Route::of(&exchange.request) == self.route);
        // A client may have joined again for an event that never came. The fullest reply shows why.
        let Some(Exchange { response, .. }) = on_route.max_by_key(|e| match self.route {
            Route::Join => e.response.body().len(),
            _ => 0,
        }) else {
            return Err(Failure::new(format!("no request reached {}", self.route)).into());
        };
        let fail = |what: &str, expected: String, actual: String| {
            Err(Failure::mismatch(format!("{}: {what}", self.route), expected, actual).into())
        };
        if response.status != self.status {
            return fail(
                "the status differs",
                self.status.to_string(),
                response.status.as_str().into(),
            );
        }
        let body = response.body();
        if let Some((what, expected, actual)) = differing(&self.fields, &body) {
            return fail(&format!("the reply {what}"), expected, actual);
        }
        let events = sse::decode(&body).unwrap_or_default();
        let mut names: Vec<&str> = events.iter().map(|event| &*event.name).collect();
        let mut rest = names.iter();
        if let Some(missing) = self.events.iter().find(|wanted| !rest.any(|name| name == wanted)) {
            names.dedup();
            let what = format!("the stream has no `{missing}` where one belongs");
            return fail(&what, self.events.join("\n"), names.join("\n"));
        }
        for event in &events {
            let fields = self.data.get(&event.name);
            if let Some((what, expected, actual)) =
                fields.and_then(|f| differing(f, event.data.as_bytes()))
            {
                return fail(&format!("`{}` {what}", event.name), expected, actual);
            }
        }
        Ok(())
    }
}

/// The first of `fields` that `json` lacks, what was expected there, and what is there instead.
/// Only names and types are told, never values.
fn differing(fields: &Fields, json: &[u8]) -> Option<(String, String, String)> {
    let json: Value = serde_json::from_slice(json).unwrap_or_default();
    let fits = |wanted: &Value, found: &Value| wanted == found || wanted == type_of(found);
    let (pointer, wanted) = (fields.iter()).find(|(pointer, wanted)| {
        !json.pointer(pointer).is_some_and(|found| fits(wanted, found))
    })?;
    let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
    let siblings = json.pointer(parent).and_then(Value::as_object).into_iter().flatten();
    let actual = siblings.map(|(key, value)| format!("{key}: {}\n", type_of(value))).collect();
    let wanted = wanted.as_str().map_or_else(|| wanted.to_string(), String::from);
    Some((format!("has no {wanted} at `{pointer}`"), format!("{key}: {wanted}"), actual))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
