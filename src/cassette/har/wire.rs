//! The parts of a HAR file that an import reads. Writers may omit nearly any of them.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::cassette::{Ending, Matching, Provenance};

#[derive(Deserialize)]
pub(super) struct File {
    pub log: Log,
}

#[derive(Deserialize)]
pub(super) struct Log {
    pub entries: Vec<Entry>,
    #[serde(rename = "_tabtape")]
    pub tabtape: Option<CassetteHead>,
}

/// What an export adds to the log, so that it imports as the same cassette.
#[derive(Deserialize, Serialize)]
pub(super) struct CassetteHead {
    pub title: Option<String>,
    pub provenance: Provenance,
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
    pub redacted: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    pub started_date_time: Option<String>,
    pub request: Option<Request>,
    pub response: Option<Response>,
    #[serde(rename = "_eventSourceMessages")]
    pub messages: Option<Vec<Message>>,
    #[serde(rename = "_tabtape")]
    pub exact: Option<Exact>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Request {
    pub method: String,
    pub url: String,
    pub headers: Option<Vec<Pair>>,
    pub cookies: Option<Vec<Pair>>,
    pub post_data: Option<Content>,
    pub body_size: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Response {
    pub status: Option<i64>,
    pub headers: Option<Vec<Pair>>,
    pub content: Option<Content>,
    #[serde(rename = "_error")]
    pub error: Option<String>,
}

/// A response's `content`, or a request's `postData`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Content {
    pub mime_type: Option<String>,
    pub size: Option<f64>,
    pub text: Option<Text>,
    #[serde(alias = "_encoding")]
    pub encoding: Option<String>,
    pub params: Option<Vec<Pair>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Pair {
    pub name: String,
    pub value: Option<Text>,
    pub file_name: Option<String>,
    pub content_type: Option<String>,
    /// A header's value, if it is not UTF-8.
    #[serde(rename = "_base64")]
    pub base64: Option<String>,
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
