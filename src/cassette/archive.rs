//! Traffic that another tool has saved, in one form for every tool.

use http::Uri;

use super::{Cassette, Exchange, Matching};

pub(super) type Time = chrono::DateTime<chrono::FixedOffset>;

/// The traffic in a HAR, vcrpy or VCR file. Nothing in it is redacted yet.
#[derive(Default)]
pub struct Archive {
    /// How the imported cassette will match requests.
    pub matching: Matching,
    pub(super) entries: Vec<Entry>,
    /// The cassette that was exported as this file, without its exchanges.
    pub(super) head: Option<Cassette>,
}

#[derive(Default)]
pub(super) struct Entry {
    pub number: usize,
    /// The method, and the URL up to its query.
    pub label: String,
    /// The absolute URL, which an exported exchange may not have.
    pub url: Uri,
    pub began: Option<Time>,
    /// `None` unless the request is HTTP.
    pub exchange: Option<Exchange>,
    /// Why the exchange must not be stored.
    pub unusable: Option<&'static str>,
    /// What the exchange lacks, though it is of use.
    pub lacks: Option<&'static str>,
}

impl Archive {
    /// Whatever each entry holds of an HTTP exchange, usable or not, with its position from 1.
    pub fn exchanges(self) -> impl Iterator<Item = (usize, Exchange)> {
        self.entries.into_iter().filter_map(|entry| Some((entry.number, entry.exchange?)))
    }
}
