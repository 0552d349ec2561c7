//! Explains why no recording answers a request, briefly and without its secrets.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use super::index::{Index, Indexed};
use crate::cassette::fields::{self, AsText, Field};
use crate::cassette::origin::Origin;
use crate::cassette::{Exchange, Redactor, Request, Response, Rules};
use crate::text::excerpt;

const MOST_FIELDS: usize = 3;
const VALUE_WIDTH: usize = 60;

/// A request that no recording matches. The text names the nearest one and how it differs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Miss(String);

impl Miss {
    pub(super) fn new(text: String) -> Self {
        Self(text)
    }

    /// `source` says where the recording with a number is from.
    pub(super) fn explain(
        index: &Index,
        request: &Request,
        rules: &Rules,
        source: impl Fn(usize) -> String,
    ) -> Self {
        let mut request = request.clone();
        let undecodable = request.decompress().err();
        if undecodable.is_some() {
            request.body.clear();
        }
        let mut redactor = Redactor::new(rules.clone());
        let sent = redacted(&request, &mut redactor);
        let mut text = format!("no recording matches {}", label(&sent));
        if let Some(error) = undecodable {
            let _ = write!(text, "\n  its body cannot be decoded: {error}");
        }
        let Some(number) = nearest(index, &request) else { return Self::new(text) };
        let nearest = &index.requests[number];
        let recorded = redacted(&nearest.request, &mut redactor);
        let _ = write!(text, "\n  nearest: {}: {}", source(number), label(&recorded));
        let queue = index.queue_of(nearest);
        if let Some(origin) = queue.origin.as_ref().filter(|_| !index.is_on_host(&request, queue)) {
            let _ = write!(text, "\n  host: recorded {origin}, sent another");
        }
        if recorded.method != sent.method {
            let _ = write!(text, "\n  method: recorded {}, sent {}", recorded.method, sent.method);
        }
        let was = shown_fields(nearest, &recorded);
        let is = shown_fields(nearest, &sent);
        let names = differing(index, nearest, &request);
        for name in names.iter().take(MOST_FIELDS) {
            let (was, is) = match (was.get(name), is.get(name)) {
                // What the recorder knew to hide here, this redactor may not.
                (Some(was), Some(is)) if nearest.mask.is_hidden(name) || was == is => {
                    (excerpt(was, VALUE_WIDTH), "another value".into())
                }
                (was, is) => around_difference(was, is),
            };
            let name = excerpt(&redactor.text(name), VALUE_WIDTH);
            let _ = write!(text, "\n  {name}: recorded {was}, sent {is}");
        }
        if names.len() > MOST_FIELDS {
            let _ = write!(text, "\n  and {} more", names.len() - MOST_FIELDS);
        }
        Self::new(
            text + "\nhelp: record this request, or list a field that varies under match.ignore",
        )
    }
}

/// A request as it may be printed.
fn redacted(request: &Request, redactor: &mut Redactor) -> Request {
    let mut request = request.clone();
    // Nothing of a binary file will be shown, so there is no need to search it.
    if str::from_utf8(&request.body).is_err() && !request.body.starts_with(b"--") {
        request.digest_body();
    }
    redactor.exchange(Exchange::new(request, Response::default())).into_inner().request
}

/// The method, and the URL up to its query.
pub(super) fn label(request: &Request) -> String {
    let origin = Origin::of(&request.url).map(|origin| origin.to_string()).unwrap_or_default();
    format!("{} {origin}{}", request.method, excerpt(request.url.path(), 2 * VALUE_WIDTH))
}

fn shown_fields(recording: &Indexed, request: &Request) -> HashMap<String, String> {
    let shown = |field: &Field| match str::from_utf8(&field.value) {
        Ok(text) if field.is_string() => format!("\"{text}\""),
        Ok(text) => text.into(),
        Err(_) => fields::digest_of(&field.value),
    };
    let usual = request.fields(AsText::default());
    let fields = recording.mask.fields(request, &usual);
    fields.iter().map(|field| (field.name.clone(), shown(field))).collect()
}

/// The same path, or failing that the most similar; then the same host and method; then the fewest
/// changes; then one that has not been played.
fn nearest(index: &Index, request: &Request) -> Option<usize> {
    let fields = request.fields(AsText::default());
    let sent: HashSet<u64> = fields.iter().map(|field| index.field_hash(field)).collect();
    (0..index.requests.len()).min_by_key(|&number| {
        let recording = &index.requests[number];
        let queue = index.queue_of(recording);
        let mut templates = queue.templates.iter().filter(|template| template.name == "path");
        let edits = if templates.any(|template| template.capture(&fields[0]).is_some()) {
            0
        } else {
            differing_middle(recording.request.url.path(), request.url.path())
        };
        let shared = recording.field_hashes.iter().filter(|hash| sent.contains(hash)).count();
        let changes = (recording.field_hashes.len() + sent.len()).saturating_sub(2 * shared);
        let is_elsewhere = !index.is_on_host(request, queue);
        let is_other_method = recording.request.method != request.method;
        (edits, is_elsewhere, is_other_method, changes, index.is_played(number))
    })
}

/// The length of the longer text, less the start and the end that the two share.
fn differing_middle(one: &str, other: &str) -> usize {
    let start = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count();
    one.len().max(other.len()) - (start + end).min(one.len()).min(other.len())
}

/// The names of the fields that keep `request` from matching.
fn differing(index: &Index, recording: &Indexed, request: &Request) -> Vec<String> {
    let mask = &recording.mask;
    let requests = [&recording.request, request];
    let usual = requests.map(|request| request.fields(AsText::default()));
    let fields = [0, 1].map(|side| mask.fields(requests[side], &usual[side]));
    let [was, is]: [HashMap<&String, &Field>; 2] =
        fields.each_ref().map(|fields| fields.iter().map(|field| (&field.name, field)).collect());
    let templates = index.queue_of(recording).templates.iter();
    let templates: HashMap<_, _> = templates.map(|template| (&template.name, template)).collect();
    let differs = |name: &&String| match (was.get(name), is.get(name), templates.get(name)) {
        (_, Some(is), Some(template)) => template.capture(is).is_none(),
        (Some(was), Some(is), None) => index.field_hash(was) != index.field_hash(is),
        _ => true,
    };
    // The path first, then the query, a header and the body.
    let names = was.keys().chain(is.keys()).copied().filter(|name| !mask.is_ignored(name));
    let ordered: BTreeSet<_> = names
        .filter(differs)
        .map(|name| (name != "path", name.starts_with("body"), name))
        .collect();
    ordered.into_iter().map(|(.., name)| name.clone()).collect()
}

/// Both values, from a little before the first character in which they differ.
fn around_difference(was: Option<&String>, is: Option<&String>) -> (String, String) {
    let pairs = was.zip(is).into_iter().flat_map(|(was, is)| was.chars().zip(is.chars()));
    let same = pairs.take_while(|(a, b)| a == b).count();
    let skipped = if same > VALUE_WIDTH * 2 / 3 { same - VALUE_WIDTH / 3 } else { 0 };
    let show = |value: Option<&String>| match value {
        None => "nothing".into(),
        Some(value) => {
            let rest: String = value.chars().skip(skipped).take(VALUE_WIDTH + 1).collect();
            format!("{}{}", if skipped > 0 { "…" } else { "" }, excerpt(&rest, VALUE_WIDTH))
        }
    };
    (show(was), show(is))
}
