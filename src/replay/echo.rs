//! Puts the hidden values that a client sends back into the replies that held them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::HeaderValue;

use super::lock;
use super::template::{self, Template};
use crate::cassette::fields::{self, AsText};
use crate::cassette::placeholder::REPLY;
use crate::cassette::redact::{self, has_same_shape, unescape};
use crate::cassette::{Cassette, Chunk, Placeholder, Request, Response, checksums};

/// The placeholders that a cassette has both in requests and in replies, and what the client last
/// sent for each.
#[derive(Clone, Default)]
pub(super) struct SentValues(Arc<Mutex<Values>>);

type Values = HashMap<Vec<u8>, Vec<u8>>;

/// What one recording takes from its request, and puts in its reply.
pub(super) struct Echo {
    sent: SentValues,
    as_text: AsText,
    sources: Vec<Template>,
    targets: Vec<Placeholder>,
}

impl SentValues {
    pub fn new(cassette: &Cassette) -> Self {
        let all = cassette.exchanges.iter().flat_map(|exchange| &exchange.hidden);
        let (replied, sent): (Vec<_>, Vec<_>) = all.partition(|hidden| hidden.is_in_reply());
        let replied: HashSet<_> = replied.iter().map(|hidden| hidden.text.as_bytes()).collect();
        let sent = sent.iter().map(|hidden| unescape(hidden.text.as_bytes()));
        let both = sent.filter(|text| replied.contains(&text[..]));
        Self(Arc::new(Mutex::new(both.map(|text| (text.to_vec(), text.to_vec())).collect())))
    }

    /// The echo of an exchange with these placeholders, if it has one.
    pub fn echo(&self, hidden: &[Placeholder], mut sources: Vec<Template>) -> Option<Box<Echo>> {
        let values = lock(&self.0);
        sources.retain(|template| {
            let mut placeholders = template.holes.iter().map(|hole| template.placeholder(hole));
            placeholders.any(|text| values.contains_key(&unescape(text)[..]))
        });
        let is_target = |hidden: &&Placeholder| {
            hidden.is_in_reply() && values.contains_key(hidden.text.as_bytes())
        };
        let targets: Vec<_> = hidden.iter().filter(is_target).cloned().collect();
        let as_text = template::as_text(hidden);
        (!sources.is_empty() || !targets.is_empty())
            .then(|| Box::new(Echo { sent: self.clone(), as_text, sources, targets }))
    }
}

impl Echo {
    /// Whether putting values back may take a search of the reply.
    pub fn may_search(&self) -> bool {
        self.targets.iter().any(|target| !target.at.is_empty())
    }

    /// Notes the hidden values that `request` sends. Returns `recorded` with the latest values put
    /// back, unless that would change nothing.
    pub fn apply(&self, request: &Request, recorded: &Response) -> Option<Response> {
        let mut request = request.clone();
        let _ = request.decompress();
        let names = self.sources.iter().map(|template| template.name.as_str());
        let fields = template::fields_named(&request, self.as_text, names);
        let fields: HashMap<_, _> = fields.iter().map(|field| (&field.name, field)).collect();

        let mut values = lock(&self.sent.0);
        for template in &self.sources {
            let sent = fields.get(&template.name).and_then(|field| template.capture(field));
            for (hole, value) in template.holes.iter().zip(sent.unwrap_or_default()) {
                if let Some(last) = values.get_mut(&unescape(template.placeholder(hole))[..]) {
                    *last = unescape(value).into();
                }
            }
        }
        let mut places = BTreeMap::<&str, Vec<(&Placeholder, Vec<u8>)>>::new();
        for target in &self.targets {
            let value = &values[target.text.as_bytes()];
            if value != target.text.as_bytes() {
                let place = &target.place[REPLY.len()..];
                places.entry(place).or_default().push((target, value.clone()));
            }
        }
        drop(values);
        (!places.is_empty()).then(|| restore_reply(recorded.clone(), &places))
    }
}

fn restore_reply(
    mut response: Response,
    places: &BTreeMap<&str, Vec<(&Placeholder, Vec<u8>)>>,
) -> Response {
    let headers: HashSet<_> = places.keys().filter_map(|place| fields::header_of(place)).collect();
    for name in headers {
        let Ok(http::header::Entry::Occupied(mut all)) = response.headers.try_entry(name) else {
            continue;
        };
        for (index, header) in all.iter_mut().enumerate() {
            let place = fields::indexed(format!("header.{name}"), index);
            let Some(values) = places.get(place.as_str()) else { continue };
            let (text, _) = restore(header.as_bytes(), values);
            *header = HeaderValue::from_bytes(&text).unwrap_or_else(|_| header.clone());
        }
    }
    if let Some(values) = places.get("body") {
        let old = response.body();
        let (new, splices) = restore(&old, values);
        checksums::update(&mut response.headers, &old, &new);
        rechunk(&mut response.chunks, new.into(), &splices);
    }
    response
}

/// A stretch of the recorded text, and the length of what took its place.
type Splice = (Range<usize>, usize);

/// `recorded` with each value in its placeholder's places.
fn restore(recorded: &[u8], values: &[(&Placeholder, Vec<u8>)]) -> (Vec<u8>, Vec<Splice>) {
    let mut plain = Vec::new();
    let mut encoded = Vec::new();
    let mut encoded_at = HashSet::new();
    for (placeholder, value) in values {
        let text = placeholder.text.as_bytes();
        let fits = has_same_shape(text, value);
        // Another credential may have another shape, and must not break the syntax around it.
        let needs_no_escape =
            value.iter().all(|b| b.is_ascii_graphic() && !b"\"'\\<>&".contains(b));
        for at in placeholder.offsets(recorded) {
            if !recorded.get(at..).is_some_and(|rest| rest.starts_with(text)) {
                encoded_at.insert(at);
            } else if fits || needs_no_escape {
                plain.push((at..at + text.len(), value));
            }
        }
        if fits {
            encoded.push((text, &value[..]));
        }
    }
    let mut text = recorded.to_vec();
    if !encoded_at.is_empty() {
        redact::restore(&mut text, &encoded, &encoded_at);
    }
    plain.sort_by_key(|(span, _)| span.start);
    plain.dedup_by(|(next, _), (previous, _)| next.start < previous.end);
    let mut restored = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (span, value) in &plain {
        restored.extend_from_slice(&text[copied..span.start]);
        restored.extend_from_slice(value);
        copied = span.end;
    }
    restored.extend_from_slice(&text[copied..]);
    (restored, plain.into_iter().map(|(span, value)| (span, value.len())).collect())
}

/// Cuts `body` where the recorded one was cut. A chunk grows or shrinks with the splices in it.
fn rechunk(chunks: &mut [Chunk], mut body: Bytes, splices: &[Splice]) {
    let mut splices = splices.iter().peekable();
    let mut old_end = 0;
    let mut growth = 0;
    let mut new_end = 0;
    for chunk in chunks {
        old_end += chunk.bytes.len();
        while let Some((span, length)) = splices.next_if(|(span, _)| span.end <= old_end) {
            growth += *length as isize - span.len() as isize;
        }
        let length = old_end.saturating_add_signed(growth).saturating_sub(new_end).min(body.len());
        chunk.bytes = body.split_to(length);
        new_end += length;
    }
}
