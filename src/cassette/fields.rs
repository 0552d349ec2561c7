//! A request as named values, which is how replay compares two of them.
//!
//! The names are `path`, `query.page`, `body.messages[0].content` for JSON, `body.name` for a
//! form or a multipart part, `body` for any other body, `header.accept` and `cookie.sid`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use memchr::{memchr, memchr_iter};
use percent_encoding::percent_decode;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};

use super::identity::{Identity, Keys};
use super::json::{self, Kind};
use super::{Request, has_media_type, multipart};

/// Below a longer name JSON is compared whole, since each leaf would repeat the name.
const MAX_NAME_BYTES: usize = 1024;
/// Starts the text that stands for a file.
pub(crate) const DIGEST_PREFIX: &str = "<file: ";

/// One value of a request.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    pub name: String,
    pub identity: Identity,
    /// The value, decoded.
    pub value: Cow<'a, [u8]>,
    /// Where it is written, in the URL's path and query, in the body or in its header.
    pub span: Range<usize>,
    pub coding: Coding,
}

/// How a field's value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coding {
    Plain,
    Percent,
    /// Percent escapes, and `+` for a space.
    Form,
    JsonString,
}

/// The parts of a request that are compared as one text. A secret in a field's name calls for it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct AsText {
    pub query: bool,
    pub body: bool,
}

impl<'a> Field<'a> {
    pub fn new(name: String, source: &'a [u8], span: Range<usize>, coding: Coding) -> Self {
        let value = coding.decode(&source[span.clone()]);
        Self { name, identity: Identity::default(), value, span, coding }
    }

    /// The JSON string `"1"` is not the number `1`.
    pub fn is_string(&self) -> bool {
        self.coding == Coding::JsonString
    }
}

impl Coding {
    pub fn decode(self, text: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Plain => text.into(),
            Self::Form if text.contains(&b'+') => {
                let spaced = Vec::from_iter(text.iter().map(|&b| if b == b'+' { b' ' } else { b }));
                percent_decode(&spaced).collect::<Vec<_>>().into()
            }
            Self::Percent | Self::Form => percent_decode(text).into(),
            Self::JsonString => json::unescape(text),
        }
    }
}

impl Request {
    /// Replaces the body with its size and SHA-256, which is all that replay needs of an upload.
    pub fn digest_body(&mut self) {
        if !self.has_digest_body() {
            self.body = digest_of(&self.body).into();
        }
        self.headers.remove(CONTENT_LENGTH);
    }

    /// Whether the body is the size and hash of a file.
    pub fn has_digest_body(&self) -> bool {
        let text = Some(&self.body).filter(|body| body.len() < 128);
        let text = text.and_then(|body| str::from_utf8(body).ok());
        let hash = text.and_then(|text| text.strip_prefix(DIGEST_PREFIX)?.split_once(", sha256 "));
        hash.is_some_and(|(_, hash)| hash.len() == 65 && hash.ends_with('>'))
    }

    /// The URL from its path on.
    pub(crate) fn target(&self) -> String {
        match self.url.query() {
            Some(query) => format!("{}?{query}", self.url.path()),
            None => self.url.path().into(),
        }
    }

    /// The path, and then the query and the body field by field.
    pub(crate) fn fields(&self, as_text: AsText) -> Vec<Field<'_>> {
        let mut fields = Vec::with_capacity(12);
        self.add_url_fields(as_text, &mut fields);
        self.add_body_fields(as_text, &mut fields);
        fields
    }

    pub(crate) fn add_url_fields<'a>(&'a self, as_text: AsText, fields: &mut Vec<Field<'a>>) {
        let path = self.url.path().as_bytes();
        // An escaped slash is not a separator, so such a path is compared as it was sent.
        let is_slash = |at: usize| {
            path[at..].get(..3).is_some_and(|escape| escape.eq_ignore_ascii_case(b"%2f"))
        };
        let coding =
            if memchr_iter(b'%', path).any(is_slash) { Coding::Plain } else { Coding::Percent };
        fields.push(Field::new("path".into(), path, 0..path.len(), coding));

        let first = fields.len();
        let query = self.url.query().unwrap_or_default().as_bytes();
        if as_text.query {
            fields.push(Field::new("query".into(), query, 0..query.len(), Coding::Form));
        } else {
            add_form("query", query, fields);
        }
        let start = path.len() + 1;
        for field in &mut fields[first..] {
            field.span = start + field.span.start..start + field.span.end;
        }
    }

    pub(crate) fn add_body_fields<'a>(&'a self, as_text: AsText, fields: &mut Vec<Field<'a>>) {
        let body = &self.body[..];
        if body.is_empty() {
            return;
        }
        if as_text.body || self.has_digest_body() {
            fields.push(Field::new("body".into(), body, 0..body.len(), Coding::Plain));
        } else if is_json(body) {
            // Whatever its label says: many clients send JSON as `text/plain` or as a form.
            add_json(body, fields);
        } else if let Some(parts) = parts(&self.headers, body) {
            add_parts(body, parts, fields);
        } else if is_form(&self.headers) {
            add_form("body", body, fields);
        } else {
            fields.push(Field::new("body".into(), body, 0..body.len(), Coding::Plain));
        }
    }

    /// The fields of each header called `name`, in lower case.
    pub(crate) fn header_fields(&self, name: &str) -> Vec<Field<'_>> {
        let values = self.headers.get_all(name).iter().enumerate();
        values.flat_map(|(index, value)| header_fields(name, index, value)).collect()
    }
}

/// The header that holds the field `name`, if a header does.
pub(crate) fn header_of(name: &str) -> Option<&str> {
    if name.starts_with("cookie.") {
        return Some("cookie");
    }
    name.strip_prefix("header.")?.split('[').next()
}

/// One field for a header's value, or one for each cookie in it. `index` counts repeats.
pub(crate) fn header_fields<'a>(
    name: &str,
    index: usize,
    value: &'a HeaderValue,
) -> Vec<Field<'a>> {
    let value = value.as_bytes();
    if name != "cookie" {
        let name = indexed(format!("header.{name}"), index);
        return vec![Field::new(name, value, 0..value.len(), Coding::Plain)];
    }
    let mut keys = Keys::new();
    let cookie = |pair: Range<usize>| {
        let (name, span) = match memchr(b'=', &value[pair.clone()]) {
            Some(equals) => (&value[pair.start..][..equals], pair.start + equals + 1..pair.end),
            None => (&b""[..], pair),
        };
        let identity = keys.next(Identity::default(), name.trim_ascii());
        let name = format!("cookie.{}", String::from_utf8_lossy(name.trim_ascii()));
        Field { identity, ..Field::new(name, value, span, Coding::Plain) }
    };
    split(value, 0..value.len(), b';').map(cookie).collect()
}

/// A name's second value is `name[1]`.
pub(crate) fn indexed(name: String, index: usize) -> String {
    if index == 0 { name } else { format!("{name}[{index}]") }
}

/// Whether `body` is one JSON object or array.
pub(crate) fn is_json(body: &[u8]) -> bool {
    matches!(body.trim_ascii_start().first(), Some(b'{' | b'['))
        && serde_json::from_slice::<IgnoredAny>(body).is_ok()
}

pub(crate) fn is_form(headers: &HeaderMap) -> bool {
    has_media_type(headers, "application/x-www-form-urlencoded")
}

pub(crate) fn parts<'a>(headers: &HeaderMap, body: &'a [u8]) -> Option<Vec<multipart::Part<'a>>> {
    multipart::parts(headers.get(CONTENT_TYPE)?.to_str().ok()?, body)
}

/// The pieces of `range` in `text` between each two `separator`s, but for empty ones.
pub(crate) fn split(
    text: &[u8],
    range: Range<usize>,
    separator: u8,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    text[range].split(move |&byte| byte == separator).filter_map(move |piece| {
        let range = start..start + piece.len();
        start = range.end + 1;
        (!piece.is_empty()).then_some(range)
    })
}

/// The name and the value of each `name=value` in `range` of a form or query.
pub(crate) fn form_pairs(
    text: &[u8],
    range: Range<usize>,
) -> impl Iterator<Item = (Cow<'_, [u8]>, Range<usize>)> {
    split(text, range, b'&').map(|pair| {
        let equals = memchr(b'=', &text[pair.clone()]).map_or(pair.end, |at| pair.start + at);
        (Coding::Form.decode(&text[pair.start..equals]), pair.end.min(equals + 1)..pair.end)
    })
}

/// What stands for a file of `size` bytes that `hasher` has read.
pub(crate) fn digest(size: u64, hasher: Sha256) -> String {
    format!("{DIGEST_PREFIX}{size} bytes, sha256 {}>", hex::encode(hasher.finalize()))
}

pub(crate) fn digest_of(file: &[u8]) -> String {
    digest(file.len() as u64, Sha256::new_with_prefix(file))
}

/// Numbers each name's repeats, so that the order of different names does not matter.
#[derive(Default)]
struct Repeats(HashMap<String, usize>);

impl Repeats {
    /// The name and the identity of the next `key` in `place`.
    fn next(&mut self, place: &str, key: &[u8]) -> (String, Identity) {
        let name = format!("{place}.{}", String::from_utf8_lossy(key));
        let index = *self.0.entry(name.clone()).and_modify(|seen| *seen += 1).or_insert(0);
        (indexed(name, index), Identity::default().child(key))
    }
}

fn add_form<'a>(place: &str, form: &'a [u8], fields: &mut Vec<Field<'a>>) {
    let mut repeats = Repeats::default();
    for (key, value) in form_pairs(form, 0..form.len()) {
        let (name, identity) = repeats.next(place, &key);
        fields.push(Field { identity, ..Field::new(name, form, value, Coding::Form) });
    }
}

/// Each part's content, and its file name and type as `NAME.filename` and `NAME.type`.
fn add_parts<'a>(body: &'a [u8], parts: Vec<multipart::Part<'a>>, fields: &mut Vec<Field<'a>>) {
    let mut repeats = Repeats::default();
    for part in parts {
        let (name, identity) = repeats.next("body", part.name.unwrap_or("part").as_bytes());
        let field = |name, span| Field { identity, ..Field::new(name, body, span, Coding::Plain) };
        for (detail, text) in [("filename", part.filename), ("type", part.content_type)] {
            let Some(text) = text else { continue };
            let start = text.as_ptr().addr() - body.as_ptr().addr();
            fields.push(field(format!("{name}.{detail}"), start..start + text.len()));
        }
        fields.push(field(name, part.content));
    }
}

fn add_json<'a>(body: &'a [u8], fields: &mut Vec<Field<'a>>) {
    /// An object or array whose members are being named.
    struct Open {
        node: usize,
        name_length: usize,
        identity: Identity,
        members: usize,
    }
    let nodes = json::nodes(body);
    let mut name = String::with_capacity(128) + "body";
    let mut open: Vec<Open> = Vec::new();
    let mut keys = Keys::new();
    let mut compared_until = 0;
    for (index, node) in nodes.iter().enumerate() {
        if node.value().start < compared_until {
            continue;
        }
        while open.pop_if(|container| Some(container.node) != node.parent()).is_some() {}
        let mut identity = Identity::default();
        if let Some(parent) = open.last_mut() {
            name.truncate(parent.name_length);
            if nodes[parent.node].kind == Kind::Array {
                name.extend(["[", itoa::Buffer::new().format(parent.members), "]"]);
                identity = parent.identity.child(parent.members);
            } else {
                let key = json::unescape(node.key(body));
                push_key(&mut name, &String::from_utf8_lossy(&key));
                identity = keys.next(parent.identity, &key);
            }
            parent.members += 1;
        }
        let has_members = nodes.get(index + 1).is_some_and(|next| next.parent() == Some(index));
        if has_members && name.len() < MAX_NAME_BYTES {
            open.push(Open { node: index, name_length: name.len(), identity, members: 0 });
            continue;
        }
        let coding = if node.kind == Kind::String { Coding::JsonString } else { Coding::Plain };
        let mut field = Field { identity, ..Field::new(name.clone(), body, node.value(), coding) };
        match node.kind {
            Kind::Object if !has_members => field.value = b"{}".into(),
            Kind::Array if !has_members => field.value = b"[]".into(),
            // An integer stays as it is.
            Kind::Number if field.value.iter().any(|byte| b".eE".contains(byte)) => {
                field.value = usual_spelling(&node.string(body)).into_bytes().into();
            }
            _ => {}
        }
        compared_until = field.span.end;
        fields.push(field);
    }
}

/// `0.70` and `7e-1` are both `0.7`. A decimal that a float cannot hold stays as it is.
fn usual_spelling(decimal: &str) -> String {
    let digits = |number: &str| {
        let significand = number.split(['e', 'E']).next().unwrap_or_default();
        significand.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let float = decimal.parse::<f64>().map(|float| format!("{float:?}"));
    let is_exact = |float: &String| float == decimal || digits(float) == digits(decimal);
    float.ok().filter(is_exact).unwrap_or_else(|| decimal.into())
}

fn push_key(name: &mut String, key: &str) {
    name.push('.');
    let mut copied = 0;
    for (at, byte) in key.bytes().enumerate() {
        if matches!(byte, b'.' | b'[' | b'\\') {
            name.extend([&key[copied..at], "\\"]);
            copied = at;
        }
    }
    name.push_str(&key[copied..]);
}
