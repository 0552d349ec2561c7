//! Reads a request one level at a time.
//!
//! Unknown fields are skipped without being built, `null` reads as absent, schemas and arguments
//! keep their bytes, and an error names its field.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::gateway::error::{Error, Kind};

/// The most items in one list of a request, and the most fields in one object.
pub const MAX_ITEMS: usize = 100_000;

/// A value somewhere in a request.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    request: &'a str,
    text: &'a str,
}

pub struct Object<'a> {
    json: Json<'a>,
    fields: BTreeMap<String, &'a RawValue>,
}

impl<'a> Object<'a> {
    pub fn request(body: &'a [u8]) -> Result<Self, Error> {
        let invalid = |why: &dyn Display| {
            Kind::InvalidRequest.because(format!("the body is not a JSON object: {why}"))
        };
        let text = str::from_utf8(body)
            .map_err(|error| invalid(&error))?
            .trim_start_matches('\u{feff}')
            .trim_start();
        if !text.starts_with('{') {
            return Err(invalid(&"it does not start with `{`"));
        }
        let Fields(fields) = serde_json::from_str(text).map_err(|error| invalid(&error))?;
        Ok(Self { json: Json { request: text, text }, fields })
    }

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
            self.invalid(format_args!(
                "{:.200}",
                text.rsplit_once(" at line ").map_or(&*text, |(why, _)| why)
            ))
        })
    }

    pub fn object(self) -> Result<Object<'a>, Error> {
        self.read().map(|Fields(fields)| Object { json: self, fields })
    }

    pub fn list(self) -> Result<Vec<Self>, Error> {
        self.read().map(|Items(items)| items.into_iter().map(|item| self.child(item)).collect())
    }

    /// The value as it was written.
    pub fn text(self) -> &'a str {
        self.text
    }

    pub fn invalid(self, why: impl Display) -> Error {
        let path = self.path();
        Kind::InvalidRequest.because(format!("`{path}`: {why}")).at(path)
    }

    fn child(self, value: &'a RawValue) -> Self {
        Self { text: value.get(), ..self }
    }

    /// Finds this value from the top of the request, so that only errors pay for paths.
    fn path(self) -> String {
        let (mut path, mut outer) = (String::new(), self.request);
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
            (path, outer) = (longer, value.get());
        }
        path
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

/// An object's fields, and a list's items, refused at the limit before they cost memory.
struct Fields<'a>(BTreeMap<String, &'a RawValue>);
struct Items<'a>(Vec<&'a RawValue>);

fn admit<E: serde::de::Error>(count: usize) -> Result<(), E> {
    if count < MAX_ITEMS {
        Ok(())
    } else {
        Err(E::custom(format_args!("it has over the limit of {MAX_ITEMS} entries")))
    }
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
