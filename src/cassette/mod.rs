//! Recorded HTTP traffic: the model, and the YAML file that holds it.

#[cfg(feature = "tools")]
mod archive;
pub(crate) mod checksums;
mod compression;
#[cfg(feature = "tools")]
pub mod drift;
pub(crate) mod fields;
mod format;
#[cfg(feature = "tools")]
pub mod har;
mod headers;
pub(crate) mod identity;
#[cfg(feature = "tools")]
pub mod import;
pub(crate) mod json;
pub(crate) mod multipart;
pub(crate) mod origin;
pub(crate) mod placeholder;
mod pretty;
pub(crate) mod redact;
#[cfg(feature = "tools")]
mod scan;
pub(crate) mod store;
#[cfg(feature = "tools")]
mod timeline;
#[cfg(feature = "tools")]
pub mod vcr;
mod version1;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method, StatusCode, Uri};
use percent_encoding::{AsciiSet, CONTROLS};
use serde::{Deserialize, Serialize};

pub use format::{FORMAT_VERSION, FormatError};
pub use placeholder::{Check, Placeholder, SecretKind};
pub use redact::{Finding, Hidden, RULES_VARIABLE, Redacted, Redactor, Rules, RulesError, Summary};
#[cfg(feature = "tools")]
pub use scan::{Leak, Scan, scan};
pub use store::{LoadError, MAX_FILE_BYTES};
#[cfg(feature = "tools")]
pub use timeline::Detail;

/// The longest body that is recorded, matched or decompressed.
pub const MAX_BODY_BYTES: usize = 64 << 20;

/// What other tools leave in a URL, and a client would have had to escape.
const UNESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// What every command that writes a cassette tells its user.
pub const PRIVACY_NOTICE: &str =
    "Secrets are redacted, but prompts and answers stay in the file: read it before you share it.";

/// One flow of traffic, in the order in which it happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Cassette {
    /// What the flow shows, for a reader.
    pub title: Option<String>,
    /// Where the traffic came from.
    pub provenance: Provenance,
    /// Why the flow that was recorded did not succeed, if it did not.
    pub failure: Option<Failure>,
    /// What replay compares besides the method, path, query and body, and what it leaves out.
    pub matching: Matching,
    /// Whether the recorder died before it could sort the file and redact it a second time.
    pub unfinished: bool,
    /// The requests and their replies.
    pub exchanges: Vec<Exchange>,
}

impl Cassette {
    /// A finished cassette with no title and the usual matching.
    pub fn new(provenance: Provenance, exchanges: Vec<Exchange>) -> Self {
        Self {
            title: None,
            provenance,
            failure: None,
            matching: Matching::default(),
            unfinished: false,
            exchanges,
        }
    }
}

/// What went wrong in a recorded flow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// Why the flow did not succeed.
    pub reason: String,
    /// Whether the service no longer fits the client. If not, the failure may be a passing one.
    pub changed: bool,
}

/// A cassette's own rules for telling whether a request is one that it holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Matching {
    /// Headers that must be equal. All others are ignored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    /// Fields that may differ, such as `query.page` or `body.items[*].id`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    #[serde(skip)]
    pub _non_exhaustive: (),
}

impl Matching {
    /// Adds `more` rules to these.
    pub fn extend(&mut self, more: &Self) {
        add_missing(&mut self.headers, &more.headers);
        add_missing(&mut self.ignore, &more.ignore);
    }

    /// Refuses a rule that could never apply, since it would be ignored in silence.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let is_field = |field: &String| {
            matches!(field.split(['.', '[']).next(), Some("path" | "query" | "body"))
        };
        if !self.ignore.iter().all(is_field) {
            return Err(
                "a field to ignore starts with path, query or body, as in body.items[*].id",
            );
        }
        let is_header = |name: &String| name.parse::<http::HeaderName>().is_ok();
        if !self.headers.iter().all(is_header) {
            return Err("a header to match has an invalid name");
        }
        Ok(())
    }
}

fn add_missing(names: &mut Vec<String>, more: &[String]) {
    for name in more {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
}

/// How far a cassette can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Provenance {
    /// Seen on the wire.
    Recorded {
        /// The service that was recorded.
        origin: String,
        /// The day, as `YYYY-MM-DD`.
        date: String,
    },
    /// Written from what others have published.
    Reconstructed {
        /// The public evidence.
        source: String,
        /// What there is no evidence for: a field, an event (its data), `event?` (its presence and
        /// place too), or `METHOD /path` (the whole reply).
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        guessed: Vec<String>,
    },
}

impl Provenance {
    /// The origin of a recording, or the evidence for a reconstruction.
    pub fn source(&self) -> &str {
        let (Self::Recorded { origin: source, .. } | Self::Reconstructed { source, .. }) = self;
        source
    }

    /// Traffic seen today at `origin`.
    pub fn recorded_today(origin: &str) -> Self {
        Self::Recorded { origin: origin.into(), date: chrono::Utc::now().date_naive().to_string() }
    }
}

/// A request and the reply to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    /// What the client sent.
    pub request: Request,
    /// What the server answered.
    pub response: Response,
    /// Where its placeholders are, and what each stands for.
    pub hidden: Vec<Placeholder>,
    /// Fields of this request that may differ, besides those that its cassette ignores.
    pub ignore: Vec<String>,
}

impl Exchange {
    /// An exchange that has not been through the redactor.
    pub fn new(request: Request, response: Response) -> Self {
        Self { request, response, hidden: Vec::new(), ignore: Vec::new() }
    }
}

/// What a client sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The method.
    pub method: Method,
    /// The URL, absolute or from the path on.
    pub url: Uri,
    /// The headers.
    pub headers: HeaderMap,
    /// The whole body.
    pub body: Bytes,
}

/// What a server answered, as it arrived.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// The status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, read by read.
    pub chunks: Vec<Chunk>,
    /// How the body ended.
    pub end: Ending,
}

impl Response {
    /// The chunks, joined.
    pub fn body(&self) -> Bytes {
        match &self.chunks[..] {
            [only] => only.bytes.clone(),
            chunks => {
                chunks.iter().map(|chunk| &chunk.bytes[..]).collect::<Vec<_>>().concat().into()
            }
        }
    }

    /// Puts `body`, which is as long as the old one, in the same chunks.
    pub(crate) fn refill(&mut self, mut body: Bytes) {
        for chunk in &mut self.chunks {
            chunk.bytes = body.split_to(chunk.bytes.len());
        }
    }

    /// The body's length in bytes.
    pub fn body_len(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.bytes.len()).sum()
    }

    /// The time from the request to the last chunk.
    pub fn duration(&self) -> Duration {
        self.chunks.iter().fold(Duration::ZERO, |sum, chunk| sum.saturating_add(chunk.gap))
    }

    /// Whether the body is labelled as server-sent events.
    pub fn is_event_stream(&self) -> bool {
        has_media_type(&self.headers, "text/event-stream")
    }

    /// Whether this is a plain reply: finished, in one piece, and no event stream.
    pub fn is_whole(&self) -> bool {
        self.end == Ending::Finished && self.chunks.len() <= 1 && !self.is_event_stream()
    }
}

/// Whether the `Content-Type` starts with `prefix`, in any letter case.
pub(crate) fn has_media_type(headers: &HeaderMap, prefix: &str) -> bool {
    let start = headers.get(CONTENT_TYPE).and_then(|value| value.as_bytes().get(..prefix.len()));
    start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

/// Bytes that arrived together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// The time since the previous chunk, or since the request.
    pub gap: Duration,
    /// The bytes, which may end inside a character.
    pub bytes: Bytes,
}

impl Chunk {
    /// The gap as files store it.
    pub(crate) fn gap_ms(&self) -> u64 {
        self.gap.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

impl From<Bytes> for Chunk {
    fn from(bytes: Bytes) -> Self {
        Self { gap: Duration::ZERO, bytes }
    }
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The body was complete.
    #[default]
    Finished,
    /// The connection broke.
    Cut,
    /// The server was still holding the stream open.
    Open,
}

/// Decodes base64 that may be wrapped over several lines.
fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).ok()
}

/// `text` without a UTF-8 byte order mark at its start.
fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
