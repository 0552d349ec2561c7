//! The parts of a HAR file that an import reads. Writers may omit nearly any of them.

use std::fmt;

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::cassette::{Ending, Failure, Matching, Placeholder, Provenance};

/// What an export adds to the log, so that it imports as the same cassette.
#[derive(Deserialize, Serialize)]
pub(super) struct CassetteHead {
    pub title: Option<String>,
    pub provenance: Provenance,
    pub failure: Option<Failure>,
    #[serde(rename = "match")]
    pub matching: Matching,
}

/// What an export adds to an entry, for all that HAR has no field for.
#[derive(Deserialize, Serialize)]
pub(super) struct Exact {
    /// As the cassette has it, which may be without an origin.
    pub url: String,
    /// Each chunk's length in bytes, and the milliseconds before it.
    pub chunks: Vec<(usize, u64)>,
    pub end: Ending,
    #[serde(default)]
    pub hidden: Vec<Placeholder>,
    #[serde(default)]
    pub ignore: Vec<String>,
    /// What a cassette of format 1 had in place of those two.
    #[serde(default, skip_serializing)]
    pub redacted: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(deserialize_with = "or_default")]
    pub started_date_time: String,
    pub request: Option<Request>,
    pub response: Option<Response>,
    #[serde(rename = "_eventSourceMessages", deserialize_with = "or_default")]
    pub messages: Vec<Message>,
    #[serde(rename = "_tabtape")]
    pub exact: Option<Exact>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Request {
    pub method: String,
    pub url: String,
    #[serde(deserialize_with = "pairs")]
    pub headers: Vec<Pair>,
    #[serde(deserialize_with = "pairs")]
    pub cookies: Vec<Pair>,
    pub post_data: Option<Content>,
    #[serde(deserialize_with = "or_default")]
    pub body_size: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Response {
    #[serde(deserialize_with = "status")]
    pub status: i64,
    #[serde(deserialize_with = "pairs")]
    pub headers: Vec<Pair>,
    pub content: Option<Content>,
    #[serde(rename = "_error")]
    pub error: Value,
}

/// A response's `content`, or a request's `postData`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Content {
    #[serde(deserialize_with = "or_default")]
    pub mime_type: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub size: Option<f64>,
    pub text: Option<Text>,
    #[serde(alias = "_encoding")]
    pub encoding: Option<String>,
    #[serde(deserialize_with = "pairs")]
    pub params: Vec<Pair>,
    /// Polly.js 5 writes bytes in hex.
    #[serde(rename = "_isBinary", deserialize_with = "or_default")]
    pub is_hex: bool,
    /// Where Playwright put the body.
    #[serde(rename = "_file", deserialize_with = "or_default")]
    pub file: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Pair {
    pub name: String,
    pub value: Value,
    pub file_name: Option<String>,
    pub content_type: Option<String>,
    /// A header's value, if it is not UTF-8.
    #[serde(rename = "_base64")]
    pub base64: Option<String>,
}

impl Pair {
    /// The value. A list has one line for each item.
    pub fn text(&self) -> String {
        fn text(value: &Value) -> String {
            match value {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
                other => other.to_string(),
            }
        }
        text(&self.value)
    }
}

/// A detail that is not of its usual type counts as missing.
fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// A list of names and values, or an object of them.
fn pairs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Pair>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Array(items) => items.into_iter().flat_map(Pair::deserialize).collect(),
        Value::Object(members) => {
            let pair = |(name, value)| Pair { name, value, ..Pair::default() };
            members.into_iter().map(pair).collect()
        }
        _ => Vec::new(),
    })
}

/// A number, or one in quotes.
fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    let status = Value::deserialize(deserializer)?;
    Ok(status.as_i64().or_else(|| status.as_str()?.parse().ok()).unwrap_or_default())
}

/// An event as Chrome lists it. The sanitised export leaves out `data`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message {
    /// In seconds.
    pub time: f64,
    pub event_name: String,
    pub event_id: String,
    pub data: Option<String>,
}

/// A string's bytes. Half a surrogate pair in one body must not make the whole file unreadable.
#[derive(Default)]
pub(super) struct Text(pub Vec<u8>);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.into()))
    }
}
