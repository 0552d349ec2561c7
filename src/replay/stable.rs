//! Keeps chance out of a cassette, so that recording the same traffic again changes no line.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use http::header::{CONTENT_LENGTH, DATE};
use http::{HeaderMap, Method};

use crate::cassette::fields::AsText;
use crate::cassette::{
    Cassette, Chunk, Ending, Exchange, Provenance, Response, SecretKind, has_media_type,
};

/// A plain reply that takes less is stored without timing.
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
/// Pieces that come this close together were sent as one.
const ONE_WRITE: Duration = Duration::from_millis(20);
/// Nobody reads the diff of a longer cassette, and comparing with it would take memory.
const LONGEST_COMPARED: u64 = 16 << 20;

/// Drops from a reply what would only make two recordings of it differ: its `Date`, and where the
/// network happened to cut a body that was sent in one piece.
pub(super) fn remove_noise(response: &mut Response) {
    response.headers.remove(DATE);
    let spread: Duration = response.chunks.iter().skip(1).map(|chunk| chunk.gap).sum();
    let is_one_piece = response.chunks.len() == 1
        || response.headers.contains_key(CONTENT_LENGTH) && spread < SHORTEST_WAIT
        || has_media_type(&response.headers, "application/json") && spread < ONE_WRITE;
    let is_plain = response.end == Ending::Finished && !response.is_event_stream();
    if is_plain && is_one_piece && !response.chunks.is_empty() {
        let gap = Some(response.duration()).filter(|wait| *wait >= SHORTEST_WAIT);
        response.chunks = vec![Chunk { gap: gap.unwrap_or_default(), bytes: response.body() }];
    }
}

/// When an exchange began and ended, on a clock that counts such events, and what it sorts by.
pub(super) struct Position {
    start: u64,
    end: u64,
    path: String,
    method: Method,
    rest: u64,
}

impl Position {
    pub fn new(start: u64, end: u64, Exchange { request, .. }: &Exchange) -> Self {
        let rest = hash((request.url.host(), request.url.query(), &request.body));
        Self { start, end, path: request.url.path().into(), method: request.method.clone(), rest }
    }
}

/// The indexes of `positions` in the order of the file. An exchange that ended before another began
/// stays before it. Those that overlapped go by their requests, so that the order in which they
/// happened to finish does not show.
pub(super) fn order(positions: &[&Position]) -> Vec<usize> {
    let mut by_start = Vec::from_iter(0..positions.len());
    by_start.sort_by_key(|&index| positions[index].start);
    let mut waiting = by_start.into_iter().peekable();
    let mut ends: BTreeSet<u64> = positions.iter().map(|position| position.end).collect();
    let mut ready = BinaryHeap::new();
    let mut order = Vec::with_capacity(positions.len());
    while let Some(&first_end) = ends.first() {
        while let Some(index) = waiting.next_if(|&index| positions[index].start < first_end) {
            let Position { path, method, rest, start, .. } = positions[index];
            ready.push(Reverse((path, method.as_str(), rest, start, index)));
        }
        let Some(Reverse((.., index))) = ready.pop() else { break };
        ends.remove(&positions[index].end);
        order.push(index);
    }
    order
}

/// What is worth keeping of the cassette that a recording replaces.
#[derive(Default)]
pub(super) struct Previous {
    provenance: Option<Provenance>,
    /// The [`request_key`] of each exchange, in order.
    requests: Vec<u64>,
    /// By a hash of the request and of the reply's body.
    replies: HashMap<u64, VecDeque<OldReply>>,
    has_changed: bool,
}

struct OldReply {
    /// A hash of the status and of all headers.
    head: u64,
    /// Each chunk's gap and length.
    chunks: Vec<(Duration, usize)>,
}

impl Previous {
    /// There is nothing to keep of a file that is missing, damaged or very long.
    pub fn load(path: &Path) -> Self {
        let is_short = path.metadata().is_ok_and(|file| file.len() <= LONGEST_COMPARED);
        if !is_short {
            return Self::default();
        }
        let Ok(old) = Cassette::load(path) else { return Self::default() };
        let mut previous = Self { provenance: Some(old.provenance), ..Self::default() };
        for exchange in &old.exchanges {
            previous.requests.push(request_key(exchange));
            let chunks = exchange.response.chunks.iter().map(|c| (c.gap, c.bytes.len())).collect();
            let reply = OldReply { head: head_hash(exchange), chunks };
            previous.replies.entry(traffic_hash(exchange)).or_default().push_back(reply);
        }
        previous
    }

    /// Puts `new` exchanges, each with its [`request_key`], in the old order if they are the same
    /// requests, since the order of parallel calls is chance. Equal requests keep their own order.
    pub fn order(&self, new: Vec<(u64, usize)>) -> Vec<usize> {
        let mut by_key = HashMap::<u64, VecDeque<usize>>::new();
        for &(key, index) in &new {
            by_key.entry(key).or_default().push_back(index);
        }
        let as_before: Option<Vec<_>> =
            self.requests.iter().map(|key| by_key.get_mut(key)?.pop_front()).collect();
        let as_before = as_before.filter(|order| order.len() == new.len());
        as_before.unwrap_or_else(|| new.into_iter().map(|(_, index)| index).collect())
    }

    /// The chunks that the redacted `exchange` had in the old cassette. There are none if it has
    /// changed, or now takes a very different time.
    pub fn chunks(&mut self, exchange: &Exchange) -> Option<Vec<(Duration, usize)>> {
        let old = self.replies.get_mut(&traffic_hash(exchange)).and_then(VecDeque::pop_front);
        let now = exchange.response.duration();
        let old = old.filter(|old| {
            let then =
                old.chunks.iter().fold(Duration::ZERO, |sum, (gap, _)| sum.saturating_add(*gap));
            now.abs_diff(then) <= now.min(then).max(Duration::from_secs(1))
        });
        self.has_changed |= old.as_ref().is_none_or(|old| old.head != head_hash(exchange));
        Some(old?.chunks)
    }

    /// The old provenance, if all of the traffic was the same, and so only its date can differ.
    pub fn provenance(self, new: &Provenance) -> Option<Provenance> {
        let is_same = !self.has_changed && self.replies.values().all(VecDeque::is_empty);
        let is_alike = |old: &Provenance| match (old, new) {
            (Provenance::Recorded { origin, .. }, Provenance::Recorded { .. }) => {
                origin == new.source()
            }
            _ => false,
        };
        self.provenance.filter(|old| is_same && is_alike(old))
    }
}

/// A hash of a redacted request, without its placeholders: their numbers depend on the order.
pub(super) fn request_key(Exchange { request, hidden, .. }: &Exchange) -> u64 {
    let places: HashSet<_> = hidden.iter().map(|placeholder| &placeholder.place).collect();
    let fields = request.fields(AsText::default());
    let plain = fields.iter().filter(|field| !places.contains(&field.name));
    let plain = Vec::from_iter(plain.map(|field| (&field.name, &field.value)));
    let personal = hidden.iter().filter(|placeholder| placeholder.kind == SecretKind::Personal);
    let checks = Vec::from_iter(personal.filter_map(|placeholder| placeholder.check));
    hash((&request.method, request.url.host(), plain, checks))
}

fn traffic_hash(Exchange { request, response, .. }: &Exchange) -> u64 {
    hash((&request.method, &request.url, &request.body, response.body()))
}

fn head_hash(Exchange { request, response, .. }: &Exchange) -> u64 {
    let unordered = |headers: &HeaderMap| headers.iter().map(hash).fold(0, u64::wrapping_add);
    hash((unordered(&request.headers), unordered(&response.headers), response.status))
}

/// The same in every run.
pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZED: (&str, &str) = ("content-length", "2");
    const JSON: (&str, &str) = ("content-type", "application/json");
    const TEXT: (&str, &str) = ("content-type", "text/plain");
    const EVENTS: (&str, &str) = ("content-type", "text/event-stream");

    /// The gaps that are stored of a reply whose chunks came after `gaps`, all in milliseconds.
    fn stored(header: (&'static str, &str), end: Ending, gaps: &[u64]) -> Vec<u64> {
        let chunk = |&ms: &u64| Chunk { gap: Duration::from_millis(ms), bytes: "a".into() };
        let chunks = gaps.iter().map(chunk).collect();
        let mut response = Response { chunks, end, ..Response::default() };
        response.headers.insert(header.0, header.1.parse().unwrap());
        remove_noise(&mut response);
        assert_eq!(response.body(), "a".repeat(gaps.len()));
        response.chunks.iter().map(Chunk::gap_ms).collect()
    }

    #[test]
    fn a_plain_reply_keeps_its_wait_from_half_a_second_on() {
        assert_eq!(stored(TEXT, Ending::Finished, &[499]), [0]);
        assert_eq!(stored(TEXT, Ending::Finished, &[500]), [500]);
    }

    #[test]
    fn the_pieces_of_a_body_that_was_sent_as_one_are_joined() {
        assert_eq!(stored(SIZED, Ending::Finished, &[7, 499]), [506]);
        assert_eq!(stored(SIZED, Ending::Finished, &[7, 500]), [7, 500]);
        assert_eq!(stored(JSON, Ending::Finished, &[7, 19]), [0]);
        assert_eq!(stored(JSON, Ending::Finished, &[7, 20]), [7, 20]);
        assert_eq!(stored(TEXT, Ending::Finished, &[7, 0]), [7, 0]);
    }

    #[test]
    fn a_stream_a_cut_and_an_empty_reply_stay_as_they_came() {
        assert_eq!(stored(EVENTS, Ending::Finished, &[7]), [7]);
        assert_eq!(stored(SIZED, Ending::Cut, &[7]), [7]);
        assert!(stored(SIZED, Ending::Finished, &[]).is_empty());
    }
}
