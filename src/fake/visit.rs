//! One request on its way through the engine, and the reply that it leaves with.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::journal::Prompt;
use super::route::Route;
use super::rules::{Broken, Rule};
use crate::cassette::{Request, Response};

/// A request, and what has been found out about it.
pub(super) struct Visit<'a> {
    pub request: &'a Request,
    pub route: Route,
    /// The session or upload that the path names.
    pub path_id: &'a str,
    /// The body, or null if it is not JSON.
    pub json: &'a Value,
    pub broken: Vec<Broken>,
    pub session: Option<String>,
    /// Uploads, and sessions other than its own, that it created or used.
    pub touched: Vec<String>,
    pub marker: Option<Marker>,
    pub prompt: Option<Prompt>,
}

impl Visit<'_> {
    pub fn broke(&mut self, rule: Rule, message: impl Into<String>) {
        self.broken.push(Broken { rule, message: message.into() });
    }

    /// The text of the body's top-level field `key`; empty without one.
    pub fn field(&self, key: &str) -> &str {
        self.json[key].as_str().unwrap_or_default()
    }
}

/// A reply's start, and where the rest will come from if it is a stream that waits.
pub(super) struct Reply {
    pub response: Response,
    pub rest: Option<UnboundedReceiver<Response>>,
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        Self { response, rest: None }
    }
}

/// `tape:NAME` or `tape:NAME/NONCE`, which a prompt holds to choose its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Marker {
    pub name: String,
    /// The name again, if the marker has no nonce.
    pub nonce: String,
}

impl Marker {
    pub fn last_in(text: &[u8]) -> Option<Self> {
        static MARKER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)tape:[\w-]{1,128}(?:/[\w-]{1,128})?").expect("the pattern is valid")
        });
        // This program's own name, before a colon, is not a marker.
        let markers = MARKER.find_iter(text).filter(|at| !text[..at.start()].ends_with(b"tab"));
        let marker = &markers.last()?.as_bytes()["tape:".len()..];
        Some(Self::new(&String::from_utf8_lossy(marker)))
    }

    /// Reads `NAME` or `NAME/NONCE`.
    pub fn new(text: &str) -> Self {
        let (name, nonce) = text.split_once('/').unwrap_or((text, text));
        Self { name: name.into(), nonce: nonce.into() }
    }
}
