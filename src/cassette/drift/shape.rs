//! What is left of a flow without its wording, ids and chunking.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Hints;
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

/// The types that one JSON position has held, and what was inside it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Tree {
    types: u8,
    /// By a field's name, or by one of the three marks below.
    pub children: BTreeMap<String, Tree>,
}

/// The child that holds an array's items.
pub(super) const ITEMS: &str = "[]";
/// The child that holds the entries of an object whose keys are data.
const ENTRIES: &str = "{id}";
/// Starts a child that is a value which acts as a name.
pub(super) const VALUE: &str = "= ";

const TYPE_NAMES: [&str; 7] = ["null", "boolean", "number", "string", "array", "object", "text"];
const NULL: u8 = 1;
const BOOLEAN: u8 = 1 << 1;
const NUMBER: u8 = 1 << 2;
const STRING: u8 = 1 << 3;
const ARRAY: u8 = 1 << 4;
const OBJECT: u8 = 1 << 5;
/// Not JSON at all.
const TEXT: u8 = 1 << 6;

/// Whether a child's key is the name of a field.
pub(super) fn is_field(key: &str) -> bool {
    key != ITEMS && key != ENTRIES && !key.starts_with(VALUE)
}

/// What reading one cassette needs besides its bytes.
struct Context<'a> {
    hints: &'a Hints,
    /// The values that the traffic has called ids so far.
    ids: HashSet<String>,
}

impl Flow {
    /// The shape of `cassette`.
    pub fn of(cassette: &Cassette, hints: &Hints) -> Self {
        let mut context = Context { hints, ids: HashSet::new() };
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

/// `17`, `r-1` and `a3f9c2` do; `v3`, `v1beta2` and `oauth2` do not.
fn looks_like_id(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let digits = text.matches(is_digit).count();
    let is_version = text.len() <= 10
        && digits <= 3
        && text.strip_prefix('v').is_some_and(|rest| rest.starts_with(is_digit));
    let stem = text.trim_end_matches(is_digit);
    let is_word =
        digits <= 2 && !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_lowercase());
    text.starts_with("xxxx") || digits > 0 && !is_version && !is_word
}

impl Message {
    /// The body's shape, and then each event's with its name.
    pub fn trees(&self) -> impl Iterator<Item = (Option<&String>, &Tree)> {
        let events = self.events.data.children.iter().map(|(name, data)| (Some(name), data));
        [(None, &self.body)].into_iter().chain(events)
    }

    /// What a refusal said, fit to quote. A cassette that was written by hand may hold a secret.
    pub fn words(&self) -> Option<String> {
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

impl Tree {
    fn add(&mut self, json: &[u8], context: &mut Context) {
        let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json).trim_ascii();
        // A bare number or word is wording, even when it happens to be JSON.
        if matches!(json.first(), Some(b'{' | b'['))
            && serde_json::from_slice::<IgnoredAny>(json).is_ok()
        {
            let reader = Reader { tree: self, context, key: "" };
            let _ = reader.deserialize(&mut serde_json::Deserializer::from_slice(json));
        } else if !json.is_empty() {
            self.types |= TEXT;
        }
    }

    /// The types that say something: a null is what any field may be.
    pub fn types(&self) -> u8 {
        self.types & !NULL
    }

    /// Whether its children are all that it can hold: an object's fields, or the values seen.
    pub fn lists_members(&self) -> bool {
        self.types & OBJECT != 0 || self.children.keys().any(|key| key.starts_with(VALUE))
    }

    pub fn is_nullable(&self) -> bool {
        self.types & NULL != 0
    }

    pub fn type_names(&self) -> String {
        let held = (0..).zip(TYPE_NAMES).filter(|(bit, _)| self.types & 1 << bit != 0);
        let names: Vec<_> = held.map(|(_, name)| name).collect();
        if names.is_empty() { "empty".into() } else { names.join(" or ") }
    }

    fn child(&mut self, key: &str) -> &mut Self {
        if !self.children.contains_key(key) {
            self.children.insert(key.into(), Self::default());
        }
        self.children.get_mut(key).expect("it was just inserted")
    }
}

/// Merges a JSON text into a tree as it is parsed, with no value in between.
struct Reader<'a, 'hints> {
    tree: &'a mut Tree,
    context: &'a mut Context<'hints>,
    /// The member whose value comes next.
    key: &'a str,
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Reader<'_, '_> {
    fn is_name(&self) -> bool {
        self.context.hints.naming_fields.contains(self.key)
    }

    fn saw<E>(self, kind: u8) -> Result<(), E> {
        self.tree.types |= kind;
        Ok(())
    }
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.saw(NULL)
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        self.saw(BOOLEAN)
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        self.saw(NUMBER)
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        if self.is_name() {
            self.tree.child(&format!("{VALUE}{number}"));
        }
        self.saw(NUMBER)
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        self.saw(NUMBER)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.is_name() && !looks_like_id(text) {
            self.tree.child(&format!("{VALUE}{text}"));
        }
        let is_id = self.key == "id" || self.key.ends_with("_id") || self.key.ends_with("Id");
        if is_id && !text.is_empty() && !looks_like_id(text) && !self.context.ids.contains(text) {
            self.context.ids.insert(text.into());
        }
        self.saw(STRING)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let tree = self.tree.child(ITEMS);
        while items.next_element_seed(Reader { tree, context: self.context, key: "" })?.is_some() {}
        self.saw(ARRAY)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

        while let Some(Key(key)) = members.next_key()? {
            // An object may be a table, whose keys are data.
            let is_data =
                key.bytes().filter(u8::is_ascii_digit).count() > 3.min(key.len().saturating_sub(1));
            let tree = self.tree.child(if is_data { ENTRIES } else { &key });
            members.next_value_seed(Reader { tree, context: self.context, key: &key })?;
        }
        self.saw(OBJECT)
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
