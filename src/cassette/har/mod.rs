//! HTTP Archive files, as browsers and proxies really write them.

mod content;
mod entry;
mod error;
mod export;
mod wire;

use std::path::Path;

use serde::de::IgnoredAny;

pub use self::error::HarError;
use super::archive::Archive;
use super::json::{self, Kind};
use super::{Cassette, Request, without_bom};

/// Every request in a HAR file, unredacted, with its cookies as a `Cookie` header.
pub fn requests(har: &[u8]) -> Result<Vec<Request>, HarError> {
    Ok(read(har, None)?.exchanges().map(|(_, exchange)| exchange.request).collect())
}

/// Reads a file that is in `folder`. Each entry is parsed alone, so an odd one costs only itself.
pub(super) fn read(text: &[u8], folder: Option<&Path>) -> Result<Archive, HarError> {
    if text.starts_with(b"PK\x03\x04") {
        return Err(HarError("it is a zip archive; unpack it, and import the HAR inside".into()));
    }
    let text = without_bom(text);
    serde_json::from_slice::<IgnoredAny>(text).map_err(|error| HarError(error.to_string()))?;
    let nodes = json::nodes(text);
    let member = |object: usize, name: &str, kind: Kind| {
        nodes.iter().position(|node| {
            node.parent() == Some(object) && node.key(text) == name.as_bytes() && node.kind == kind
        })
    };
    let missing = || HarError("it has no list of `log.entries`".into());
    let log = member(0, "log", Kind::Object).ok_or_else(missing)?;
    let list = member(log, "entries", Kind::Array).ok_or_else(missing)?;
    let head = member(log, "_tabtape", Kind::Object).map(|head| &text[nodes[head].value()]);
    let head = head.and_then(|head| serde_json::from_slice::<wire::CassetteHead>(head).ok());
    let spans: Vec<_> =
        nodes.iter().filter(|node| node.parent() == Some(list)).map(json::Node::value).collect();
    drop(nodes);

    let head = head.map(|wire::CassetteHead { title, provenance, failure, matching }| Cassette {
        title,
        failure,
        matching,
        ..Cassette::new(provenance, Vec::new())
    });
    let matching = head.as_ref().map(|head| head.matching.clone());
    let entries = (1..).zip(spans).map(|(number, span)| entry::read(number, &text[span], folder));
    Ok(Archive {
        matching: matching.filter(|matching| matching.check().is_ok()).unwrap_or_default(),
        entries: entries.collect(),
        head,
    })
}
