//! What is left of a flow without its wording, ids and chunking.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};

use super::Hints;
use super::tree::{Context, Tree, looks_like_id};
use crate::cassette::{
    Cassette, Ending, Exchange, Failure, Provenance, Redactor, Request, Response,
};
use crate::sse;
use crate::text::excerpt;

/// Headers that come and go with browsers, caches, proxies and the HTTP version. `*` stands for
/// any end.
const VOLATILE_HEADERS: &str = "accept-encoding accept-language age alt-svc cache-control cf-* \
    connection content-encoding content-length date dnt eo-* etag expires host if-modified-since \
    if-none-match keep-alive last-modified nel pragma priority report-to sec-* server-timing \
    set-cookie te transfer-encoding vary via x-amz-cf-* x-cache*";
/// How much of a refusal's body is kept, and how many characters of that a report quotes.
const REFUSAL_BYTES: usize = 4096;
const QUOTED_CHARS: usize = 200;

/// The protocol that one cassette shows.
#[derive(Debug)]
pub struct Flow {
    /// A missing flow has none.
    pub(super) provenance: Option<Provenance>,
    pub(super) failure: Option<Failure>,
    /// By method and path, with `{id}` for each id.
    pub(super) routes: BTreeMap<String, Route>,
    /// The route and status of the last refusal, unless that route then answered.
    pub(super) refused: Option<(String, u16)>,
}

#[derive(Debug, Default)]
pub(super) struct Route {
    pub query: BTreeSet<String>,
    pub request: Message,
    pub replies: BTreeMap<u16, Message>,
    pub last_status: u16,
}

/// All the requests, or all the replies of one status, on a route.
#[derive(Debug, Default)]
pub(super) struct Message {
    pub headers: BTreeSet<String>,
    pub media_types: BTreeSet<String>,
    pub body: Tree,
    pub events: Events,
    pub finished: bool,
    pub cut: bool,
    /// The start of a refusal's body.
    refusal: String,
}

impl Flow {
    /// The shape of `cassette`.
    pub fn of(cassette: &Cassette, hints: &Hints) -> Self {
        let mut context = Context { naming_fields: &hints.naming_fields, ids: HashSet::new() };
        let mut routes = BTreeMap::<_, Route>::new();
        let mut refusals = Vec::new();
        for exchange in &cassette.exchanges {
            let Exchange { mut request, mut response, .. } = exchange.clone();
            // A body that cannot be decoded keeps what could, and a reply then counts as cut.
            _ = request.decompress();
            _ = response.decompress();
            let body = response.body();
            let is_upload = is_upload(&request);
            let path = if is_upload {
                "{presigned URL}".into()
            } else {
                template(request.url.path(), &context.ids, &body)
            };
            let name = format!("{} {path}", request.method);
            let route = routes.entry(name.clone()).or_default();
            if !is_upload {
                route.add_request(&request, &mut context);
            }
            route.add_reply(&response, &body, &mut context);
            if route.ends_refused() {
                refusals.push((name, route.last_status));
            }
        }
        Self {
            provenance: Some(cassette.provenance.clone()),
            failure: cassette.failure.clone(),
            refused: refusals.into_iter().rfind(|(name, _)| routes[name].ends_refused()),
            routes,
        }
    }

    /// A flow that should be in a set, and for this `reason` is not.
    pub fn missing(reason: &str) -> Self {
        let failure = Some(Failure { reason: reason.into(), changed: false });
        Self { provenance: None, failure, routes: BTreeMap::new(), refused: None }
    }

    /// Whether it was seen on the wire.
    pub fn is_recorded(&self) -> bool {
        matches!(self.provenance, Some(Provenance::Recorded { .. }))
    }

    /// Why it did not succeed, if its cassette says so.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// Whether a reply was a refusal or was cut.
    pub(super) fn went_wrong(&self) -> bool {
        let mut replies = self.routes.values().flat_map(|route| &route.replies);
        replies.any(|(&status, reply)| status >= 400 || reply.cut)
    }
}

/// An object store's URL and headers are new for each file.
fn is_upload(request: &Request) -> bool {
    let is_signed = request.url.query().is_some_and(|query| query.contains("sig"));
    request.method == Method::PUT && (request.has_digest_body() || is_signed)
}

impl Route {
    /// Whether its last reply gave the client no answer: an error, or a redirect.
    pub fn ends_refused(&self) -> bool {
        self.last_status >= 300 && self.last_status != 304
    }

    fn add_request(&mut self, request: &Request, context: &mut Context) {
        let query = url::form_urlencoded::parse(request.url.query().unwrap_or("").as_bytes());
        self.query.extend(query.map(|(name, _)| name.into_owned()));
        self.request.add_headers(&request.headers);
        self.request.body.add(&request.body, context);
    }

    fn add_reply(&mut self, response: &Response, body: &[u8], context: &mut Context) {
        self.last_status = response.status.as_u16();
        let is_refusal = self.ends_refused();
        let reply = self.replies.entry(self.last_status).or_default();
        reply.add_headers(&response.headers);
        reply.finished |= response.end == Ending::Finished;
        reply.cut |= response.end == Ending::Cut;
        if is_refusal {
            reply.refusal = String::from_utf8_lossy(&body[..body.len().min(REFUSAL_BYTES)]).into();
        }
        if response.is_event_stream() {
            reply.events.add(body, context);
        } else if response.end == Ending::Finished {
            reply.body.add(body, context);
        }
    }
}

/// An unnamed event goes by its `type`, as in several chat APIs.
fn event_name(event: sse::Event<&str>) -> String {
    #[derive(serde::Deserialize)]
    struct Typed {
        #[serde(alias = "event_type")]
        r#type: String,
    }
    match (event.name, event.data) {
        ("message", "[DONE]") => "[DONE]".into(),
        ("message", data) if data.trim_start().starts_with('{') => {
            serde_json::from_str(data).map_or("message".into(), |typed: Typed| typed.r#type)
        }
        (name, _) => name.into(),
    }
}

/// `path` with `{id}` for each segment that looks like an id, or that the traffic calls one.
fn template(path: &str, ids: &HashSet<String>, reply: &[u8]) -> String {
    let reply = String::from_utf8_lossy(&reply[..reply.len().min(1024)]).replace(": ", ":");
    let is_id = |segment: &str| {
        looks_like_id(segment)
            || ids.contains(segment)
            || !segment.is_empty() && reply.contains(&format!("_id\":\"{segment}\""))
    };
    let segments = path.split('/').map(|segment| if is_id(segment) { "{id}" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}

impl Message {
    /// The body's shape, and then each event's with its name.
    pub fn trees(&self) -> impl Iterator<Item = (Option<&String>, &Tree)> {
        let events = self.events.data.children.iter().map(|(name, data)| (Some(name), data));
        [(None, &self.body)].into_iter().chain(events)
    }

    /// What a refusal said, fit to quote. A cassette that was written by hand may hold a secret.
    pub fn refusal_text(&self) -> Option<String> {
        let words = self.refusal.trim();
        (!words.is_empty()).then(|| excerpt(&Redactor::default().text(words), QUOTED_CHARS))
    }

    fn add_headers(&mut self, headers: &HeaderMap) {
        let is_volatile = |name: &str| {
            VOLATILE_HEADERS.split(' ').any(|volatile| match volatile.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == volatile,
            })
        };
        for name in headers.keys().map(|name| name.as_str()) {
            if !self.headers.contains(name) && !is_volatile(name) {
                self.headers.insert(name.into());
            }
        }
        let label =
            headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok()?.split(';').next());
        self.media_types.extend(label.map(|label| label.trim().to_ascii_lowercase()));
    }
}

/// A stream's events by name, remembering the order in which each first came.
#[derive(Debug, Default)]
pub(super) struct Events {
    pub order: Vec<String>,
    /// Each event is a child, and its data is below that.
    pub data: Tree,
    /// The events that have come with a new `id:` line, from which a client can resume.
    pub with_id: BTreeSet<String>,
}

impl Events {
    fn add(&mut self, stream: &[u8], context: &mut Context) {
        let mut last_id = String::new();
        let _ = sse::Decoder::default().feed(stream, |event| {
            let name = event_name(event);
            if !self.has(&name) {
                self.order.push(name.clone());
            }
            self.data.child(&name).add(event.data.as_bytes(), context);
            if event.id != last_id {
                event.id.clone_into(&mut last_id);
                self.with_id.insert(name);
            }
        });
    }

    pub fn has(&self, name: &str) -> bool {
        self.data.children.contains_key(name)
    }
}
