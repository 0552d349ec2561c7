//! Explains why no recording answers a request, briefly and without its secrets.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use super::index::{Index, Recording};
use crate::cassette::redact::Template;
use crate::cassette::{Exchange, Redactor, Request, Response, Rules};
use crate::text::excerpt;

const MOST_FIELDS: usize = 3;
const VALUE_WIDTH: usize = 60;

/// A request that no recording matches. The text names the nearest one and how it differs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Miss(String);

impl Miss {
    pub(super) fn explain(index: &Index, request: &Request, rules: &Rules) -> Self {
        let mut request = request.clone();
        let undecodable = request.decompress().err();
        if undecodable.is_some() {
            request.body.clear();
        }
        let mut redactor = Redactor::new(rules.clone());
        let sent = Shown::new(&request, &mut redactor);
        let mut text = format!("no recording matches {}", sent.line);
        if let Some(error) = undecodable {
            let _ = write!(text, "\n  its body cannot be decoded: {error}");
        }
        if let Some(nearest) = nearest(index, &request) {
            let recorded = Shown::new(&nearest.request, &mut redactor);
            let Recording { source, number, .. } = nearest;
            let _ = write!(text, "\n  nearest: {source}, exchange {number}: {}", recorded.line);
            if nearest.request.method != request.method {
                let _ = write!(
                    text,
                    "\n  method: recorded {}, sent {}",
                    nearest.request.method, request.method
                );
            }
            let (was, is) = (recorded.fields(nearest), sent.fields(nearest));
            let names = differing(nearest, &request);
            for name in names.iter().take(MOST_FIELDS) {
                let (was, is) = match (was.get(name), is.get(name)) {
                    // What the recorder knew to hide here, this redactor may not.
                    (Some(was), Some(_)) if nearest.mask.is_redacted(name) => {
                        (excerpt(was, VALUE_WIDTH), "a value of another form".into())
                    }
                    (was, is) => around_difference(was, is),
                };
                let name = excerpt(&redactor.text(name), VALUE_WIDTH);
                let _ = write!(text, "\n  {name}: recorded {was}, sent {is}");
            }
            if names.len() > MOST_FIELDS {
                let _ = write!(text, "\n  and {} more", names.len() - MOST_FIELDS);
            }
            text += "\nhelp: record this request, or list a field that varies under match.ignore";
        }
        Self(text)
    }
}

/// A request as it may be printed.
struct Shown {
    request: Request,
    line: String,
}

impl Shown {
    fn new(request: &Request, redactor: &mut Redactor) -> Self {
        let mut request = request.clone();
        // Nothing of a binary file will be shown, so there is no need to search it.
        if str::from_utf8(&request.body).is_err() && !request.body.starts_with(b"--") {
            request.digest_body();
        }
        let exchange = redactor.exchange(Exchange::new(request, Response::default()));
        let request = exchange.into_inner().request;
        let line = format!("{} {}", request.method, excerpt(request.url.path(), 2 * VALUE_WIDTH));
        Self { request, line }
    }

    fn fields(&self, recording: &Recording) -> HashMap<String, String> {
        compared_fields(recording, &self.request)
    }
}

fn compared_fields(recording: &Recording, request: &Request) -> HashMap<String, String> {
    recording.mask.fields(request, &request.fields()).iter().cloned().collect()
}

/// The same path, or failing that the most similar; then the same method; then the fewest changes.
fn nearest<'a>(index: &'a Index, request: &Request) -> Option<&'a Recording> {
    let sent: HashSet<u64> = request.fields().iter().map(|field| index.field_hash(field)).collect();
    let path = request.url.path();
    index.recordings.iter().min_by_key(|recording| {
        let own = recording.request.url.path();
        let fits = recording.mask.is_redacted("path") && Template::of(own).fits(path);
        let edits = if fits { 0 } else { differing_middle(own, path) };
        let shared = recording.field_hashes.iter().filter(|hash| sent.contains(hash)).count();
        let changes = (recording.field_hashes.len() + sent.len()).saturating_sub(2 * shared);
        (edits, recording.request.method != request.method, changes)
    })
}

/// The length of the longer text, less the start and the end that the two share.
fn differing_middle(one: &str, other: &str) -> usize {
    let start = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count();
    one.len().max(other.len()) - (start + end).min(one.len()).min(other.len())
}

fn differing(recording: &Recording, request: &Request) -> Vec<String> {
    let (was, is) =
        (compared_fields(recording, &recording.request), compared_fields(recording, request));
    let differs = |name: &&String| match (was.get(*name), is.get(*name)) {
        (Some(was), Some(is)) if recording.mask.is_redacted(name) => !Template::of(was).fits(is),
        (was, is) => was != is,
    };
    // The path first, then the query, a header and the body.
    let names = was.keys().chain(is.keys()).filter(differs);
    let ordered: BTreeSet<_> =
        names.map(|name| (*name != "path", name.starts_with("body"), name)).collect();
    ordered.into_iter().map(|(.., name)| name.clone()).collect()
}

/// Both values, from a little before the first character in which they differ.
fn around_difference(was: Option<&String>, is: Option<&String>) -> (String, String) {
    let pairs = was.zip(is).into_iter().flat_map(|(was, is)| was.chars().zip(is.chars()));
    let same = pairs.take_while(|(a, b)| a == b).count();
    let skipped = if same > VALUE_WIDTH * 2 / 3 { same - VALUE_WIDTH / 3 } else { 0 };
    let show = |value: Option<&String>| match value {
        None => "nothing".into(),
        Some(value) if value.starts_with("<file: ") => excerpt(value, VALUE_WIDTH),
        Some(value) => {
            let rest: String = value.chars().skip(skipped).take(VALUE_WIDTH + 1).collect();
            format!("{}{}", if skipped > 0 { "…" } else { "" }, excerpt(&rest, VALUE_WIDTH))
        }
    };
    (show(was), show(is))
}
