//! Finds the recording for a request, in a time that does not depend on how many there are.
//!
//! A request is a set of fields, and its key is the sum of their hashes, so no order matters. A
//! `FieldMask` says which fields stay out of the key. Recordings of one and the same request form a
//! `Queue`. Queues share a key if they differ only in their host, in a credential, or in the text
//! around a placeholder, and those are tried in turn.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};
use http::Method;
use http::header::{CONTENT_ENCODING, HOST};
use smallvec::SmallVec;

use super::mask::FieldMask;
use super::template::{self, Distance, Template};
use crate::cassette::fields::{self, AsText, Field};
use crate::cassette::origin::Origin;
use crate::cassette::{Check, Exchange, Matching, Request, SecretKind};

/// A list that is nearly always of one. Held in place, it spares a large index a cache miss.
type Few<T> = SmallVec<[T; 1]>;

#[derive(Default)]
pub(super) struct Index {
    /// Keys are sums of these hashes, so every bit of them has to be well mixed.
    hasher: RandomState,
    pub requests: Vec<Indexed>,
    masks: HashMap<Arc<FieldMask>, usize>,
    /// The masks in use on each path, with their numbers, by the path's hash.
    masks_by_path: HashMap<u64, Few<(usize, Arc<FieldMask>)>>,
    /// The masks that allow more than one path.
    masks_on_any_path: Few<(usize, Arc<FieldMask>)>,
    queues: Vec<Queue>,
    queues_by_key: HashMap<u64, Few<usize>>,
    queues_by_identity: HashMap<u64, usize>,
    /// The key of each request as it was recorded. One that is sent just so needs no parsing.
    verbatim: HashMap<u64, u64>,
    hosts: HashSet<Vec<u8>>,
}

/// A recorded request.
pub(super) struct Indexed {
    pub request: Request,
    pub mask: Arc<FieldMask>,
    pub field_hashes: Box<[u64]>,
    queue: usize,
}

/// Equal requests, answered in order.
pub(super) struct Queue {
    pub origin: Option<Origin>,
    /// The compared fields that hold placeholders.
    pub templates: Vec<Template>,
    /// The other headers that hold credentials.
    credentials: Vec<Template>,
    requests: Few<usize>,
    played: AtomicUsize,
}

/// A queue that matches a request.
struct Candidate {
    queue: usize,
    /// How far its credentials are from the request's.
    distance: usize,
}

/// What answers a request once all of its recordings have been played.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WhenPlayed {
    RepeatLast,
    Miss,
}

impl Index {
    /// Adds the next recording, which was made on `origin`, and returns its templates.
    pub fn add(
        &mut self,
        exchange: &Exchange,
        matching: &Arc<Matching>,
        origin: Option<Origin>,
    ) -> Vec<Template> {
        let mut request = exchange.request.clone();
        let verbatim = self.verbatim_key(&request);
        let _ = request.decompress();
        let all = Template::all(&request, &exchange.hidden);
        let mask = FieldMask::new(exchange, matching, &all);
        let (templates, mut credentials): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|template| mask.is_hidden(&template.name));
        credentials.retain(|template| {
            fields::header_of(&template.name).is_some()
                && template.holes.iter().any(|hole| hole.kind == SecretKind::Credential)
        });

        let usual = request.fields(AsText::default());
        let (number, mask) = self.register(mask, &usual[0]);
        let fields = mask.fields(&request, &usual);
        let (key, hidden) = self.key(number, &mask, &request.method, &fields);
        let keys = match mask.keyed_field(&templates) {
            Some((position, check)) => {
                vec![self.with_value(key, &hidden[position].value), self.with_check(key, check)]
            }
            None => vec![key],
        };
        if matching.headers.is_empty() {
            self.verbatim.entry(verbatim).or_insert(keys[0]);
        }
        let field_hashes = fields.iter().map(|field| self.field_hash(field)).collect();

        self.hosts.extend(origin.iter().map(|origin| origin.host().into()));
        let identity = self.hasher.hash_one((key, &origin, &templates, &credentials));
        let queue = *self.queues_by_identity.entry(identity).or_insert_with(|| {
            for key in keys {
                self.queues_by_key.entry(key).or_default().push(self.queues.len());
            }
            let played = AtomicUsize::new(0);
            self.queues.push(Queue {
                origin,
                templates,
                credentials,
                requests: Few::new(),
                played,
            });
            self.queues.len() - 1
        });
        self.queues[queue].requests.push(self.requests.len());
        self.requests.push(Indexed { request, mask, field_hashes, queue });
        all
    }

    /// Numbers `mask`, and lists it under `path`.
    fn register(&mut self, mask: FieldMask, path: &Field) -> (usize, Arc<FieldMask>) {
        let count = self.masks.len();
        let entry = self.masks.entry(Arc::new(mask));
        let mask = entry.key().clone();
        let number = *entry.or_insert(count);
        let masks = if mask.is_hidden("path") || mask.is_ignored("path") {
            &mut self.masks_on_any_path
        } else {
            self.masks_by_path.entry(self.hasher.hash_one(&path.value)).or_default()
        };
        if !masks.iter().any(|(known, _)| *known == number) {
            masks.push((number, mask.clone()));
        }
        (number, mask)
    }

    /// The number of the recording whose turn it is to answer `request`.
    pub fn take(&self, request: &Request, when_played: WhenPlayed) -> Option<usize> {
        let queues = self.queues_for(request);
        let queues = || queues.iter().map(|&queue| &self.queues[queue]);
        loop {
            let unplayed = queues().filter_map(|queue| {
                let turn = queue.played.load(Ordering::Relaxed);
                Some((*queue.requests.get(turn)?, turn, &queue.played))
            });
            let Some((recording, turn, played)) = unplayed.min_by_key(|(recording, ..)| *recording)
            else {
                let last = queues().filter_map(|queue| queue.requests.last().copied()).max();
                return last.filter(|_| when_played == WhenPlayed::RepeatLast);
            };
            // Another thread may have taken this turn.
            if played.compare_exchange(turn, turn + 1, Ordering::Relaxed, Ordering::Relaxed).is_ok()
            {
                return Some(recording);
            }
        }
    }

    /// The queues that may answer `request`.
    pub fn queues_for(&self, request: &Request) -> Cow<'_, [usize]> {
        let key = self.verbatim.get(&self.verbatim_key(request));
        if let Some(only @ [queue]) = key.map(|key| &self.queues_by_key[key][..])
            && self.is_on_host(request, &self.queues[*queue])
        {
            return only.into();
        }
        let mut request = Cow::Borrowed(request);
        if request.headers.contains_key(CONTENT_ENCODING) && request.to_mut().decompress().is_err()
        {
            return Cow::Borrowed(&[]);
        }
        let mut candidates = self.candidates(&request);
        if candidates.len() > 1 {
            self.add_header_distances(&request, &mut candidates);
        }
        let nearest = candidates.iter().map(|candidate| candidate.distance).min();
        candidates.retain(|candidate| Some(candidate.distance) == nearest);
        candidates.into_iter().map(|candidate| candidate.queue).collect()
    }

    fn candidates(&self, request: &Request) -> Vec<Candidate> {
        let usual = request.fields(AsText::default());
        let path = self.hasher.hash_one(&usual[0].value);
        let on_path = self.masks_by_path.get(&path).into_iter().flatten();
        let mut candidates = Vec::new();
        for (number, mask) in on_path.chain(&self.masks_on_any_path) {
            let fields = mask.fields(request, &usual);
            let (key, hidden) = self.key(*number, mask, &request.method, &fields);
            let keys = match mask.sent_keyed_field(&hidden) {
                Some((value, check)) => {
                    [Some(self.with_value(key, value)), Some(self.with_check(key, check))]
                }
                None => [Some(key), None],
            };
            let numbers = keys.iter().flatten().filter_map(|key| self.queues_by_key.get(key));
            for &number in numbers.flatten() {
                let queue = &self.queues[number];
                let distances = queue.templates.iter().zip(&hidden);
                let distance: Option<usize> =
                    distances.map(|(template, sent)| template.distance(sent)).sum();
                if let Some(distance) = distance
                    && self.is_on_host(request, queue)
                {
                    candidates.push(Candidate { queue: number, distance });
                }
            }
        }
        candidates
    }

    /// Headers are not compared, but their credentials tell otherwise equal recordings apart.
    fn add_header_distances(&self, request: &Request, candidates: &mut [Candidate]) {
        let recorded =
            candidates.iter().flat_map(|candidate| &self.queues[candidate.queue].credentials);
        let names: HashSet<&str> = recorded.map(|template| template.name.as_str()).collect();
        let sent = template::fields_named(request, AsText::default(), names.iter().copied());
        let sent = sent.iter().filter(|field| names.contains(field.name.as_str()));
        let sent: HashMap<&str, &Field> = sent.map(|field| (field.name.as_str(), field)).collect();
        for Candidate { queue, distance } in candidates {
            let credentials = &self.queues[*queue].credentials;
            let mut shared = 0;
            for template in credentials {
                let Some(field) = sent.get(template.name.as_str()) else { continue };
                *distance += template.distance(field).unwrap_or(Distance::Other as usize);
                shared += 1;
            }
            // A client that sends no cookies is as far from one as from ten.
            let absent =
                sent.len().saturating_sub(shared) + usize::from(shared < credentials.len());
            *distance += absent * Distance::Absent as usize;
        }
    }

    /// A request names its host in an absolute URL, or in a `Host` that some recording has.
    pub fn is_on_host(&self, request: &Request, queue: &Queue) -> bool {
        let Some(recorded) = &queue.origin else { return true };
        if let Some(origin) = Origin::of(&request.url) {
            return origin == *recorded;
        }
        let host = request.headers.get(HOST).filter(|_| self.hosts.len() > 1);
        let host = host.map(|host| Origin::bare_host(host.as_bytes()));
        host.filter(|host| self.hosts.contains(host)).is_none_or(|host| host == recorded.host())
    }

    pub fn queue_of(&self, request: &Indexed) -> &Queue {
        &self.queues[request.queue]
    }

    /// Whether the recording with this number has answered a request.
    pub fn is_played(&self, number: usize) -> bool {
        let queue = self.queue_of(&self.requests[number]);
        let next = queue.requests.get(queue.played.load(Ordering::Relaxed));
        next.is_none_or(|&next| number < next)
    }

    /// The numbers of the recordings that were never played, in order.
    pub fn unplayed(&self) -> Vec<usize> {
        let rest = |queue: &Queue| queue.requests[queue.played.load(Ordering::Relaxed)..].to_vec();
        let mut unplayed: Vec<_> = self.queues.iter().flat_map(rest).collect();
        unplayed.sort_unstable();
        unplayed
    }

    /// The key, and the fields whose values it leaves out because they are hidden, by name.
    fn key<'a>(
        &self,
        number: usize,
        mask: &FieldMask,
        method: &Method,
        fields: &'a [Field<'a>],
    ) -> (u64, Vec<&'a Field<'a>>) {
        let mut key = self.hasher.hash_one((number, method));
        let mut hidden = Vec::new();
        for field in fields.iter().filter(|field| !mask.is_ignored(&field.name)) {
            key = key.wrapping_add(if mask.is_hidden(&field.name) {
                hidden.push(field);
                self.hasher.hash_one((&field.name, field.identity))
            } else {
                self.field_hash(field)
            });
        }
        hidden.sort_by_key(|field| &field.name);
        (key, hidden)
    }

    fn with_value(&self, key: u64, value: &[u8]) -> u64 {
        self.hasher.hash_one((key, value))
    }

    fn with_check(&self, key: u64, check: Check) -> u64 {
        self.hasher.hash_one((key, check))
    }

    pub fn field_hash(&self, field: &Field) -> u64 {
        self.hasher.hash_one((&field.name, field.identity, field.is_string(), &field.value))
    }

    fn verbatim_key(&self, request: &Request) -> u64 {
        let Request { method, url, body, .. } = request;
        self.hasher.hash_one((method, url.path(), url.query(), body))
    }
}
