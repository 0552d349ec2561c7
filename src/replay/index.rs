//! Finds the recording for a request, in a time that does not depend on how many there are.
//!
//! A request is a set of fields, and its key is the sum of their hashes, so no order matters. A
//! `Mask` says which fields stay out of the key. Recordings with one key form a `Queue`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use http::Method;
use http::header::CONTENT_ENCODING;
use sha2::{Digest, Sha256};

use crate::cassette::fields::{self, Field, WHOLE_FIELD};
use crate::cassette::redact::Template;
use crate::cassette::{Exchange, Matching, Request, Response};

#[derive(Default)]
pub(super) struct Index {
    hasher: RandomState,
    pub recordings: Vec<Recording>,
    masks: HashMap<Arc<Mask>, usize>,
    /// The masks in use on each path, with their numbers.
    masks_by_path: HashMap<String, Vec<(usize, Arc<Mask>)>>,
    /// The masks that allow more than one path.
    masks_on_any_path: Vec<(usize, Arc<Mask>)>,
    queues: Vec<Queue>,
    /// Queues share a key if they differ only inside redacted fields. Those are tried in turn.
    queues_by_key: HashMap<u64, Vec<usize>>,
    queues_by_identity: HashMap<u64, usize>,
    /// A request that is sent just as it was recorded needs no parsing.
    verbatim: HashMap<u64, usize>,
}

pub(super) struct Recording {
    /// The cassette's name.
    pub source: Arc<str>,
    /// Its position in the cassette, from 1.
    pub number: usize,
    pub request: Request,
    pub response: Arc<Response>,
    pub mask: Arc<Mask>,
    pub field_hashes: Box<[u64]>,
}

/// How a request is compared with some recordings.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Mask {
    matching: Arc<Matching>,
    /// Fields in which a placeholder stands for anything.
    redacted: Vec<String>,
    /// Whether the recorded body is only a size and a hash.
    digest: bool,
}

/// Equal requests, answered in order. The last answer repeats.
struct Queue {
    templates: Vec<Template>,
    recordings: Vec<usize>,
    next: AtomicUsize,
}

impl Index {
    pub fn add(
        &mut self,
        source: &Arc<str>,
        number: usize,
        matching: &Arc<Matching>,
        exchange: Exchange,
    ) {
        let Exchange { mut request, response, mut redacted } = exchange;
        let verbatim = self.verbatim_key(&request);
        let _ = request.decompress();
        let digest = request.has_digest_body();
        let exact = Mask { matching: matching.clone(), redacted: Vec::new(), digest };
        let all = request.fields();
        let fields = exact.fields(&request, &all);
        let is_hidden_header = |(name, value): &&Field| {
            name.starts_with("header.")
                && ["xx", "000000", "999999"].iter().any(|it| value.contains(it))
        };
        redacted.extend(fields.iter().filter(is_hidden_header).map(|field| field.0.clone()));
        redacted.sort();

        // A client that sends back the very placeholder that it was given gets that recording.
        let (queue, mut mask) = self.enqueue(exact.clone(), &request.method, &fields);
        if matching.headers.is_empty() {
            self.verbatim.entry(verbatim).or_insert(queue);
        }
        if !redacted.is_empty() {
            let loose = Mask { redacted, ..exact };
            let fields = loose.fields(&request, &all);
            mask = self.enqueue(loose, &request.method, &fields).1;
        }
        let field_hashes = fields.iter().map(|field| self.field_hash(field)).collect();
        let (source, response) = (source.clone(), Arc::new(response));
        self.recordings.push(Recording { source, number, request, response, mask, field_hashes });
    }

    /// Puts the next recording in its queue under `mask`.
    fn enqueue(&mut self, mask: Mask, method: &Method, fields: &[Field]) -> (usize, Arc<Mask>) {
        let count = self.masks.len();
        let entry = self.masks.entry(Arc::new(mask));
        let (mask, number) = (entry.key().clone(), *entry.or_insert(count));
        let path = fields.first().filter(|(name, _)| name == "path" && !mask.is_redacted(name));
        let masks = match path {
            Some((_, path)) => self.masks_by_path.entry(path.clone()).or_default(),
            None => &mut self.masks_on_any_path,
        };
        if !masks.iter().any(|known| known.0 == number) {
            let place = if mask.redacted.is_empty() {
                masks.partition_point(|known| known.1.redacted.is_empty())
            } else {
                masks.len()
            };
            masks.insert(place, (number, mask.clone()));
        }

        let (key, hidden) = self.key(number, &mask, method, fields);
        let templates: Vec<_> = hidden.into_iter().map(Template::of).collect();
        let identity = self.hasher.hash_one((key, &templates));
        let queue = *self.queues_by_identity.entry(identity).or_insert_with(|| {
            self.queues_by_key.entry(key).or_default().push(self.queues.len());
            self.queues.push(Queue {
                templates,
                recordings: Vec::new(),
                next: AtomicUsize::new(0),
            });
            self.queues.len() - 1
        });
        self.queues[queue].recordings.push(self.recordings.len());
        (queue, mask)
    }

    /// The recording whose turn it is to answer `request`.
    pub fn take(&self, request: &Request) -> Option<&Recording> {
        let queue = match self.verbatim.get(&self.verbatim_key(request)) {
            Some(&queue) => &self.queues[queue],
            None => self.search(request)?,
        };
        let last = queue.recordings.len() - 1;
        let advance = |turn| (turn < last).then_some(turn + 1);
        let (Ok(turn) | Err(turn)) =
            queue.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance);
        Some(&self.recordings[queue.recordings[turn]])
    }

    fn search(&self, request: &Request) -> Option<&Queue> {
        let mut request = Cow::Borrowed(request);
        if request.headers.contains_key(CONTENT_ENCODING) {
            request.to_mut().decompress().ok()?;
        }
        let all = request.fields();
        let (_, path) = &all[0];
        let on_path = self.masks_by_path.get(path).into_iter().flatten();
        on_path.chain(&self.masks_on_any_path).find_map(|(number, mask)| {
            let fields = mask.fields(&request, &all);
            let (key, hidden) = self.key(*number, mask, &request.method, &fields);
            let queues = self.queues_by_key.get(&key)?.iter().map(|&queue| &self.queues[queue]);
            let fits = |queue: &&Queue| {
                queue.templates.iter().zip(&hidden).all(|(it, value)| it.fits(value))
            };
            // Of several that fit, the one with the most literal text is meant.
            let literal =
                |queue: &&Queue| queue.templates.iter().map(Template::literal_len).sum::<usize>();
            queues.filter(fits).min_by_key(|queue| std::cmp::Reverse(literal(queue)))
        })
    }

    /// The key, and the values that it leaves out because they are redacted, in a fixed order.
    fn key<'a>(
        &self,
        number: usize,
        mask: &Mask,
        method: &Method,
        fields: &'a [Field],
    ) -> (u64, Vec<&'a str>) {
        let (mut key, mut hidden) = (self.hasher.hash_one((number, method)), Vec::new());
        for field in fields {
            key = key.wrapping_add(if mask.is_redacted(&field.0) {
                hidden.push(field);
                self.hasher.hash_one(&field.0)
            } else {
                self.field_hash(field)
            });
        }
        hidden.sort();
        (key, hidden.into_iter().map(|field| field.1.as_str()).collect())
    }

    pub fn field_hash(&self, field: &Field) -> u64 {
        self.hasher.hash_one(field)
    }

    fn verbatim_key(&self, request: &Request) -> u64 {
        let Request { method, url, body, .. } = request;
        self.hasher.hash_one((method, url.path_and_query().map(|it| it.as_str()), body))
    }
}

impl Mask {
    /// Those of `all` of a request's fields that count, and the headers that do.
    pub fn fields<'a>(&self, request: &Request, all: &'a [Field]) -> Cow<'a, [Field]> {
        let mut fields = Cow::Borrowed(all);
        if self.digest && !request.has_digest_body() {
            let digest =
                fields::digest(request.body.len() as u64, Sha256::new_with_prefix(&request.body));
            let outside_body = all.iter().filter(|field| !field.0.starts_with("body"));
            fields = outside_body.cloned().chain([("body".into(), digest)]).collect();
        }
        for name in &self.matching.headers {
            let values =
                request.headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_ref()));
            let value = values.collect::<Vec<_>>().join(", ");
            fields.to_mut().push((format!("header.{}", name.to_ascii_lowercase()), value));
        }
        let whole = self.redacted.iter().filter_map(|name| name.strip_suffix(WHOLE_FIELD));
        for pattern in self.matching.ignore.iter().map(String::as_str).chain(whole) {
            fields.to_mut().retain(|field| !covers(pattern.as_bytes(), field.0.as_bytes()));
        }
        fields
    }

    pub fn is_redacted(&self, name: &str) -> bool {
        self.redacted.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
    }
}

/// Whether `pattern` names this field or one that holds it. `*` is any one key or index.
fn covers(pattern: &[u8], name: &[u8]) -> bool {
    let Some(star) = memchr::memchr(b'*', pattern) else {
        return name
            .strip_prefix(pattern)
            .is_some_and(|rest| matches!(rest.first(), None | Some(b'.' | b'[')));
    };
    name.strip_prefix(&pattern[..star]).is_some_and(|rest| {
        let key = rest.iter().take_while(|it| !b".[]".contains(it)).count();
        covers(&pattern[star + 1..], &rest[key..])
    })
}
