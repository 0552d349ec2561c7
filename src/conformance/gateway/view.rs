//! Both sides of one request, as the named fields that a case can expect things of.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderMap;
use serde_json::{Value, json};

use super::api::{Api, Reading};
use super::call::Call;
use super::capabilities::spelled;
use crate::fake::{LoggedRequest, Prompt, Route, Rule};

/// What was asked, as far as reading the reply depends on it.
#[derive(Debug, Clone)]
pub struct Asked {
    pub api: Api,
    /// The request went to the API's own route, so a success has the API's form.
    pub is_turn: bool,
    pub stream: bool,
    pub usage: bool,
    /// What follows `tape:` in the request.
    pub marker: String,
    pub api_key: String,
}

pub struct View {
    asked: Asked,
    outcome: &'static str,
    status: Option<u16>,
    headers: HeaderMap,
    raw: String,
    body: Value,
    transport_error: Option<String>,
    reading: Reading,
    upstream: Vec<LoggedRequest>,
}

type Field = (&'static str, fn(&View) -> Value);

const FIELDS: &[Field] = &[
    // What the client got.
    ("outcome", |view| view.outcome.into()),
    ("status", |view| view.status.into()),
    ("headers", |view| headers(&view.headers)),
    ("raw", |view| view.raw.as_str().into()),
    ("body", |view| view.body.clone()),
    ("events", |view| view.reading.events.clone().into()),
    ("longest_line", |view| view.raw.lines().map(str::len).max().into()),
    ("id", |view| view.reading.id.clone()),
    ("ids", View::ids),
    ("model", |view| view.reading.model.clone()),
    ("text", |view| view.reading.text.as_str().into()),
    ("reasoning", |view| view.reading.reasoning.as_str().into()),
    ("calls", |view| view.reading.calls.clone().into()),
    ("finish", |view| view.reading.finish.clone().into()),
    ("usage", |view| view.reading.usage.clone()),
    ("keepalives", |view| view.reading.keepalives.into()),
    ("error", |view| view.reading.error.clone().into()),
    ("retried", |view| view.is_retried().into()),
    // What Tabbit got. `content`, `session` and `uploads` are the first turn's.
    ("submits", |view| view.turns().count().into()),
    ("turns", |view| view.turns().map(turn).collect()),
    ("prompt", |view| view.prompt().into()),
    ("unmarked_prompt", |view| view.prompt().map(|all| all.replace(&view.asked.marker, "")).into()),
    ("content", |view| view.turns().next().map(|(_, sent)| sent.content.as_str()).into()),
    ("session", |view| view.turns().next().and_then(|(logged, _)| logged.session.clone()).into()),
    ("uploads", |view| view.turns().next().map(|(_, sent)| uploads(sent)).into()),
    ("sessions", View::sessions),
    ("joins", |view| view.on(&[Route::Join]).map(LoggedRequest::json).collect()),
    ("stops", |view| view.on(&[Route::Stop, Route::Cancel]).count().into()),
    ("hits", View::hits),
    ("key_sent_in", View::key_sent_in),
];

impl View {
    pub fn new(asked: Asked, call: &Call, upstream: Vec<LoggedRequest>) -> Self {
        let reply = call.reply.borrow();
        let status = reply.head.as_ref().map(|(status, _)| status.as_u16());
        let headers = reply.head.as_ref().map(|(_, headers)| headers.clone()).unwrap_or_default();
        let kind =
            headers.get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let ended = reply.end.is_some();
        let mut reading = Reading::default();
        match status {
            Some(status @ 400..) if ended => asked.api.read_error(status, &body, &mut reading),
            // An answer in the wrong mode is read as it came, so that only that rule is broken.
            Some(200..300) if asked.is_turn && body.is_null() && (asked.stream || ended) => {
                reading.require("CC-4", asked.stream, "the answer is not one JSON document");
                let labelled = status == Some(200) && kind.starts_with("text/event-stream");
                reading.require(
                    "CC-5",
                    labelled,
                    format_args!("a stream has the content type {kind:?}"),
                );
                asked.api.read_stream(&reply.body, ended, asked.usage, &mut reading);
            }
            Some(200..300) if asked.is_turn && ended => {
                reading.require(
                    "CC-5",
                    !asked.stream,
                    "a stream was asked for, and one document came",
                );
                let labelled = kind.starts_with("application/json");
                reading.require(
                    "CC-4",
                    labelled,
                    format_args!("a document has the content type {kind:?}"),
                );
                asked.api.read_body(&body, &mut reading);
            }
            _ => {}
        }
        let succeeded =
            reading.finish.is_some() || (!asked.is_turn && matches!(status, Some(200..300)));
        let outcome = match reply.end {
            None => "open",
            Some(_) if reading.error.is_some() => "error",
            Some(Ok(())) if succeeded => "answer",
            Some(_) => "broken",
        };
        let raw = String::from_utf8_lossy(&reply.body).into_owned();
        let transport_error = reply.end.clone().and_then(Result::err);
        Self { asked, outcome, status, headers, raw, body, transport_error, reading, upstream }
    }

    pub fn field_names() -> impl Iterator<Item = &'static str> {
        FIELDS.iter().map(|(name, _)| *name)
    }

    pub fn has_field(name: &str) -> bool {
        Self::field_names().any(|field| field == name)
    }

    pub fn outcome(&self) -> &'static str {
        self.outcome
    }

    pub fn field(&self, name: &str) -> Option<Value> {
        FIELDS.iter().find(|(field, _)| *field == name).map(|(_, read)| read(self))
    }

    pub fn is_answer(&self) -> bool {
        self.outcome == "answer"
    }

    /// How the request came out, in words.
    pub fn describe(&self) -> String {
        let status =
            self.status.map_or("no status".to_owned(), |status| format!("status {status}"));
        match (&self.reading.error, &self.transport_error) {
            (Some(Value::Null), _) => format!("an error ({status}): {}", self.raw),
            (Some(error), _) => {
                format!("an error ({status}): {}", error.get("message").unwrap_or(error))
            }
            (None, Some(error)) => format!("a broken connection ({status}): {error}"),
            _ if self.is_answer() && !self.asked.is_turn => format!("a success ({status})"),
            _ if self.is_answer() => {
                format!("a success ({status}) with the text {:?}", self.reading.text)
            }
            _ if self.outcome == "open" => format!("no end yet ({status})"),
            _ => format!("a reply ({status}) that ends with neither a finish reason nor an error"),
        }
    }

    /// The requirements that either side shows to be broken, each with how.
    pub fn violations(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let upstream = self.upstream.iter().flat_map(|logged| &logged.broken);
        let upstream = upstream.map(|broken| (requirement(broken.rule), broken.message.as_str()));
        self.reading.violations.iter().map(|(rule, fault)| (*rule, fault.as_str())).chain(upstream)
    }

    /// Whether the official SDKs would send the request again.
    fn is_retried(&self) -> bool {
        match self.headers.get("x-should-retry") {
            Some(told) => told == "true",
            None => matches!(self.status, Some(408 | 409 | 429 | 500..)),
        }
    }

    fn ids(&self) -> Value {
        let calls = self.reading.calls.iter().map(|call| &call["id"]);
        [&self.reading.id].into_iter().chain(&self.reading.item_ids).chain(calls).cloned().collect()
    }

    fn turns(&self) -> impl Iterator<Item = (&LoggedRequest, &Prompt)> {
        self.upstream.iter().filter_map(|logged| Some((logged, logged.prompt.as_ref()?)))
    }

    /// All that the model is given up to the request's marker, which may take several turns.
    fn prompt(&self) -> Option<String> {
        let prompts = Vec::from_iter(self.turns().map(|(_, sent)| prompt(sent)));
        let marked = prompts.iter().position(|text| text.contains(&self.asked.marker));
        Some(prompts.get(..=marked.unwrap_or(0))?.join("\n"))
    }

    /// Each part of an upstream request that holds the client's key.
    fn key_sent_in(&self) -> Value {
        let has_key = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(&self.asked.api_key);
        let mut places = Vec::new();
        for logged in &self.upstream {
            let headers =
                logged.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
            let parts =
                headers.chain([("URL", logged.target.as_bytes()), ("body", &logged.body[..])]);
            for (part, _) in parts.filter(|(_, bytes)| has_key(bytes)) {
                places.push(format!("{part} of {} {}", logged.method, logged.target));
            }
        }
        places.into()
    }

    fn sessions(&self) -> Value {
        BTreeSet::from_iter(self.turns().map(|(logged, _)| &logged.session)).len().into()
    }

    fn on<'a>(&'a self, routes: &'a [Route]) -> impl Iterator<Item = &'a LoggedRequest> {
        self.upstream.iter().filter(|logged| routes.contains(&logged.route))
    }

    fn hits(&self) -> Value {
        let mut hits = BTreeMap::<_, usize>::new();
        for logged in &self.upstream {
            *hits.entry(spelled(logged.route)).or_default() += 1;
        }
        hits.into_iter().collect()
    }
}

/// The requirement behind each of the fake's rules.
fn requirement(rule: Rule) -> &'static str {
    match rule {
        Rule::Cookie => "TB-1",
        Rule::Signature => "TB-2",
        Rule::RequestContext | Rule::UniqueUuid => "TB-3",
        Rule::TraceId => "TB-3.1",
        Rule::ForeignCookie => "TB-6",
        Rule::ForeignHeader => "TB-6.1",
        Rule::KnownModel | Rule::ModelArray => "TB-9",
        Rule::KnownSession => "TB-12",
        Rule::Busy => "TB-13",
        Rule::Length => "TB-18",
        Rule::UploadOrder => "TB-20",
        Rule::KnownRoute | Rule::KnownCassette => "TB-35",
        Rule::Request => "TB-35.1",
    }
}

fn turn((logged, sent): (&LoggedRequest, &Prompt)) -> Value {
    let mut body = logged.json();
    // v3 wraps what v1 sends bare.
    let input = body.get_mut("input_payload").map(Value::take).unwrap_or(body);
    json!({
        "prompt": prompt(sent),
        "model": sent.model,
        "input": input,
        "headers": headers(&logged.headers),
        "broken": Value::from_iter(logged.broken.iter().map(|broken| spelled(broken.rule))),
    })
}

/// All the text that the model is given: the attachments, the inline references, and then `content`.
fn prompt(sent: &Prompt) -> String {
    let attached = sent.uploads.iter().filter_map(|upload| str::from_utf8(&upload.bytes).ok());
    Vec::from_iter(
        attached.chain(sent.inline.iter().map(String::as_str)).chain([sent.content.as_str()]),
    )
    .join("\n")
}

fn uploads(sent: &Prompt) -> Value {
    let uploads = sent.uploads.iter().map(|upload| {
        json!({
            "category": upload.category,
            "content_type": upload.content_type,
            "base64": BASE64_STANDARD.encode(&upload.bytes),
        })
    });
    uploads.collect()
}

fn headers(headers: &HeaderMap) -> Value {
    headers
        .iter()
        .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())))
        .collect()
}
