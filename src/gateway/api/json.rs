//! Reads a request one level at a time.
//!
//! Unknown fields are skipped without being built, `null` reads as absent, schemas and arguments
//! keep their bytes, and an error names its field.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::gateway::error::{Error, Kind};

/// The most list items and object fields that are read from one request.
const MAX_ENTRIES: usize = 500_000;
/// The longest name of a model or tool. Names are repeated, in prompts and in every event.
pub const MAX_NAME_BYTES: usize = 256;

/// The deepest value that serde_json will build.
const MAX_DEPTH: usize = 127;

/// A request's body.
pub struct Request<'a> {
    text: Cow<'a, str>,
    entries: Cell<usize>,
}

/// A value somewhere in a request.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    /// Where paths start.
    root: &'a str,
    text: &'a str,
    entries: &'a Cell<usize>,
}

pub struct Object<'a> {
    json: Json<'a>,
    fields: BTreeMap<String, &'a RawValue>,
}

impl<'a> Request<'a> {
    pub fn new(body: &'a [u8]) -> Result<Self, Error> {
        let text = str::from_utf8(body)
            .map_err(|error| Kind::InvalidRequest.because(format!("the body: {error}")))?;
        let text = without_lone_surrogates(text.trim_start_matches('\u{feff}').trim_start());
        Ok(Self { text, entries: Cell::new(0) })
    }

    pub fn object(&self) -> Result<Object<'_>, Error> {
        Json { root: &self.text, text: &self.text, entries: &self.entries }.object()
    }
}

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.fields.get(key).map(|value| self.json.child(value)).filter(|json| json.text != "null")
    }

    pub fn need(&self, key: &str) -> Result<Json<'a>, Error> {
        self.get(key).ok_or_else(|| {
            let path = join(&self.json.path(), key);
            Kind::InvalidRequest.because(format!("`{path}` is required")).at(path)
        })
    }

    pub fn optional<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>, Error> {
        self.get(key).map(Json::read).transpose()
    }

    pub fn string(&self, key: &str) -> Result<String, Error> {
        self.need(key)?.read()
    }

    pub fn name(&self, key: &str) -> Result<String, Error> {
        self.need(key)?.name()
    }

    /// The `type` field, or nothing.
    pub fn kind(&self) -> Result<String, Error> {
        Ok(self.optional("type")?.unwrap_or_default())
    }

    pub fn object(&self, key: &str) -> Result<Option<Self>, Error> {
        self.get(key).map(Json::object).transpose()
    }

    /// The items of a list, or none if it is absent.
    pub fn list(&self, key: &str) -> Result<Vec<Json<'a>>, Error> {
        self.get(key).map_or(Ok(Vec::new()), Json::list)
    }

    pub fn invalid(&self, why: impl Display) -> Error {
        self.json.invalid(why)
    }
}

impl<'a> Json<'a> {
    pub fn is_string(self) -> bool {
        self.text.starts_with('"')
    }

    pub fn read<T: Deserialize<'a>>(self) -> Result<T, Error> {
        serde_json::from_str(self.text).map_err(|error| {
            let text = error.to_string();
            let place = format!(" at line {} column {}", error.line(), error.column());
            let why = text.strip_suffix(&place).unwrap_or(&text);
            if self.is_root() {
                self.invalid(format_args!("not a JSON object: {why:.200}{place}"))
            } else {
                // Its position counts from this value, and would mislead.
                self.invalid(format_args!("{why:.200}"))
            }
        })
    }

    /// The whole value. It is known to be JSON, so only a limit can stop this.
    pub fn tree(self) -> Result<serde_json::Value, Error> {
        serde_json::from_str(self.text).map_err(|_| {
            let why = "or has a number that is out of range";
            self.invalid(format_args!("it is nested past the limit of {MAX_DEPTH} levels, {why}"))
        })
    }

    pub fn name(self) -> Result<String, Error> {
        let name: String = self.read()?;
        if name.len() > MAX_NAME_BYTES {
            return Err(
                self.invalid(format_args!("it is over the limit of {MAX_NAME_BYTES} bytes"))
            );
        }
        Ok(name)
    }

    pub fn object(self) -> Result<Object<'a>, Error> {
        let Fields(fields) = self.read()?;
        self.count(fields.len())?;
        Ok(Object { json: self, fields })
    }

    pub fn list(self) -> Result<Vec<Self>, Error> {
        let Items(items) = self.read()?;
        self.count(items.len())?;
        Ok(items.into_iter().map(|item| self.child(item)).collect())
    }

    /// This value, with paths that start here. An error then costs no search of the request.
    pub fn detached(self) -> Self {
        Self { root: self.text, ..self }
    }

    /// The value as it was written.
    pub fn text(self) -> &'a str {
        self.text
    }

    pub fn invalid(self, why: impl Display) -> Error {
        if self.is_root() {
            return Kind::InvalidRequest.because(why);
        }
        let path = self.path();
        Kind::InvalidRequest.because(format!("`{path}`: {why}")).at(path)
    }

    fn is_root(self) -> bool {
        self.root.as_ptr() == self.text.as_ptr()
    }

    fn count(self, entries: usize) -> Result<(), Error> {
        self.entries.set(self.entries.get() + entries);
        admit(self.entries.get()).map_err(|error: serde_json::Error| self.invalid(error))
    }

    fn child(self, value: &'a RawValue) -> Self {
        Self { text: value.get(), ..self }
    }

    /// Finds this value from the top of the request, so that only errors pay for paths.
    fn path(self) -> String {
        let mut path = String::new();
        let mut outer = self.root;
        let holds =
            |value: &RawValue| value.get().as_bytes().as_ptr_range().contains(&self.text.as_ptr());
        while outer.as_ptr() != self.text.as_ptr() {
            let step = match serde_json::from_str(outer) {
                Ok(Fields(fields)) => fields
                    .into_iter()
                    .find(|(_, value)| holds(value))
                    .map(|(key, value)| (join(&path, &key), value)),
                Err(_) => serde_json::from_str(outer).ok().and_then(|Items(items)| {
                    let index = items.iter().position(|item| holds(item))?;
                    Some((format!("{path}[{index}]"), items[index]))
                }),
            };
            let Some((longer, value)) = step else { break };
            path = longer;
            outer = value.get();
        }
        path
    }
}

/// An agent that shortens a tool's output may cut an emoji in two, and then sends that half with
/// every later request. It becomes U+FFFD.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\ud800".len();
    let unit =
        |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE)?.strip_prefix(r"\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
    let mut paired = None;
    let may_be_half = |at: &usize| matches!(json.as_bytes().get(at + 2), Some(b'd' | b'D'));
    for at in memchr::memmem::find_iter(json.as_bytes(), r"\u").filter(may_be_half) {
        let backslashes = json[..at].bytes().rev().take_while(|byte| *byte == b'\\').count();
        match (unit(at), unit(at + ESCAPE)) {
            _ if backslashes % 2 == 1 || paired == Some(at) => {}
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => paired = Some(at + ESCAPE),
            (Some(0xd800..0xe000), _) => mended.to_mut().replace_range(at..at + ESCAPE, r"\ufffd"),
            _ => {}
        }
    }
    mended
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

/// An object's fields, and a list's items, refused at the limit before they cost memory.
struct Fields<'a>(BTreeMap<String, &'a RawValue>);
struct Items<'a>(Vec<&'a RawValue>);

fn admit<E: serde::de::Error>(entries: usize) -> Result<(), E> {
    if entries > MAX_ENTRIES {
        return Err(E::custom(format_args!(
            "the request has over the limit of {MAX_ENTRIES} entries"
        )));
    }
    Ok(())
}

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: serde::Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'a> serde::de::Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            admit(self.0.len())?;
            self.0.insert(key, value);
        }
        Ok(self)
    }
}

impl<'a> Deserialize<'a> for Items<'a> {
    fn deserialize<D: serde::Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_seq(Self(Vec::new()))
    }
}

impl<'a> serde::de::Visitor<'a> for Items<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: serde::de::SeqAccess<'a>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element()? {
            admit(self.0.len())?;
            self.0.push(item);
        }
        Ok(self)
    }
}
