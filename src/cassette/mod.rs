//! Recorded HTTP traffic: the model, and the YAML file that holds it.

mod format;

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, Uri};

pub use format::{FORMAT_VERSION, FormatError};

/// One flow of traffic, in the order in which it happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Cassette {
    /// What the flow shows, for a reader.
    pub title: Option<String>,
    /// Where the traffic came from.
    pub provenance: Provenance,
    /// The requests and their replies.
    pub exchanges: Vec<Exchange>,
}

/// How far a cassette can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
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
        /// Events and fields for which there is no evidence.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        guessed: Vec<String>,
    },
}

/// A request and the reply to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    /// What the client sent.
    pub request: Request,
    /// What the server answered.
    pub response: Response,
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
}

/// Bytes that arrived together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// The time since the previous chunk, or since the headers.
    pub gap: Duration,
    /// The bytes, which may end inside a character.
    pub bytes: Bytes,
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The body was complete.
    #[default]
    Finished,
    /// The connection broke.
    Cut,
    /// The server was still holding the stream open.
    Open,
}
