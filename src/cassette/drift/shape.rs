//! What is left of a flow without its wording, ids and chunking.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::cassette::{Cassette, Ending, Exchange, Provenance};
use crate::sse;

/// Headers that come and go with caches, proxies and the HTTP version. `*` stands for any end.
const VOLATILE_HEADERS: &str = "accept-encoding age alt-svc cf-* connection content-encoding \
    content-length date eo-* etag expires host keep-alive last-modified nel priority report-to \
    sec-* server-timing set-cookie transfer-encoding vary via x-amz-cf-* x-cache*";

/// The protocol that one cassette shows.
#[derive(Debug)]
pub struct Flow {
    pub(super) provenance: Provenance,
    /// By method and path, with `{id}` for each id.
    pub(super) routes: BTreeMap<String, Route>,
}

#[derive(Debug, Default)]
pub(super) struct Route {
    pub query: BTreeSet<String>,
    pub request: Message,
    pub replies: BTreeMap<u16, Message>,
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
}

/// The types that one JSON position has held, and what was inside it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Tree {
    types: u8,
    /// An array's items are the child `[]`.
    pub children: BTreeMap<String, Tree>,
}

pub(super) const ITEMS: &str = "[]";
/// Starts a child that is a value. A `chunk_type` is an event's real name, and a `code` a status.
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

impl Flow {
    /// The shape of `cassette`.
    pub fn of(cassette: &Cassette) -> Self {
        let (mut routes, mut ids) = (BTreeMap::<_, Route>::new(), HashSet::new());
        for exchange in &cassette.exchanges {
            let Exchange { mut request, mut response, .. } = exchange.clone();
            let _ = (request.decompress(), response.decompress());
            let body = response.body();
            let is_upload = request.method == Method::PUT
                && (request.has_digest_body()
                    || request.url.query().is_some_and(|it| it.contains("sig")));
            let path = request.url.path();
            let name =
                if is_upload { "{presigned URL}".into() } else { template(path, &ids, &body) };
            let route = routes.entry(format!("{} {name}", request.method)).or_default();
            if !is_upload {
                let query =
                    url::form_urlencoded::parse(request.url.query().unwrap_or("").as_bytes());
                route.query.extend(query.map(|(name, _)| name.into_owned()));
                route.request.add_headers(&request.headers);
                route.request.body.add(&request.body, &mut ids);
            }

            let reply = route.replies.entry(response.status.as_u16()).or_default();
            reply.add_headers(&response.headers);
            reply.finished |= response.end == Ending::Finished;
            reply.cut |= response.end == Ending::Cut;
            if response.is_event_stream() {
                reply.events.add(&body, &mut ids);
            } else if response.end == Ending::Finished {
                reply.body.add(&body, &mut ids);
            }
        }
        Self { provenance: cassette.provenance.clone(), routes }
    }

    pub(super) fn is_recorded(&self) -> bool {
        matches!(self.provenance, Provenance::Recorded { .. })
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
            serde_json::from_str(data).map_or("message".into(), |it: Typed| it.r#type)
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
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_version = text.len() <= 10
        && digits <= 3
        && text.strip_prefix('v').is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()));
    let stem = text.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_word = digits <= 2 && !stem.is_empty() && stem.bytes().all(|it| it.is_ascii_lowercase());
    text.starts_with("xxxx") || digits > 0 && !is_version && !is_word
}

impl Message {
    fn add_headers(&mut self, headers: &HeaderMap) {
        let is_volatile = |name: &str| {
            VOLATILE_HEADERS
                .split(' ')
                .any(|it| it.strip_suffix('*').map_or(it == name, |it| name.starts_with(it)))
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
    fn add(&mut self, json: &[u8], ids: &mut HashSet<String>) {
        let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json).trim_ascii();
        // A bare number or word is wording, even when it happens to be JSON.
        if matches!(json.first(), Some(b'{' | b'['))
            && serde_json::from_slice::<IgnoredAny>(json).is_ok()
        {
            let reader = Reader { tree: self, ids, key: "" };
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

    pub fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |tree, key| tree.children.get(key))
    }

    /// Whether a field at any depth has this name.
    pub fn mentions(&self, name: &str) -> bool {
        self.children.iter().any(|(key, child)| key == name || child.mentions(name))
    }

    fn child(&mut self, key: &str) -> &mut Self {
        if !self.children.contains_key(key) {
            self.children.insert(key.into(), Self::default());
        }
        self.children.get_mut(key).expect("it was just inserted")
    }
}

/// Merges a JSON text into a tree as it is parsed, with no value in between.
struct Reader<'a> {
    tree: &'a mut Tree,
    ids: &'a mut HashSet<String>,
    /// The member whose value comes next.
    key: &'a str,
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Reader<'_> {
    fn saw<E>(self, kind: u8) -> Result<(), E> {
        self.tree.types |= kind;
        Ok(())
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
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
        if self.key == "code" {
            self.tree.child(&format!("{VALUE}{number}"));
        }
        self.saw(NUMBER)
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        self.saw(NUMBER)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.key == "chunk_type" {
            self.tree.child(&format!("{VALUE}{text}"));
        }
        let is_id = self.key == "id" || self.key.ends_with("_id") || self.key.ends_with("Id");
        if is_id && !text.is_empty() && !looks_like_id(text) && !self.ids.contains(text) {
            self.ids.insert(text.into());
        }
        self.saw(STRING)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let tree = self.tree.child(ITEMS);
        while items.next_element_seed(Reader { tree, ids: self.ids, key: "" })?.is_some() {}
        self.saw(ARRAY)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

        while let Some(Key(key)) = members.next_key()? {
            // An object may be a table, whose keys are data.
            let is_data =
                key.bytes().filter(u8::is_ascii_digit).count() > 3.min(key.len().saturating_sub(1));
            let tree = self.tree.child(if is_data { "{id}" } else { &key });
            members.next_value_seed(Reader { tree, ids: self.ids, key: &key })?;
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
    fn add(&mut self, stream: &[u8], ids: &mut HashSet<String>) {
        let mut last_id = String::new();
        let _ = sse::Decoder::default().feed(stream, |event| {
            let name = event_name(event);
            if !self.has(&name) {
                self.order.push(name.clone());
            }
            self.data.child(&name).add(event.data.as_bytes(), ids);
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
