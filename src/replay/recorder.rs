//! Collects traffic as it passes, from a proxy or from a tap in a client.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, DATE, HOST};
use http::{HeaderMap, StatusCode};

use super::journal::Journal;
use super::remove_connection_headers;
use crate::cassette::{
    Cassette, Chunk, Ending, Exchange, MAX_BODY_BYTES, Matching, Request, Response, Rules,
};

/// A plain reply that arrives within this time is stored in one piece, with no timing: where the
/// network happened to cut it would only make two recordings differ.
const NOISE: Duration = Duration::from_millis(500);

/// What a recording is, and how it is written.
#[derive(Clone, Debug, Default)]
pub struct RecordOptions {
    /// What the flow shows, for a reader.
    pub title: Option<String>,
    /// The service that is recorded.
    pub origin: String,
    /// What counts as a secret.
    pub rules: Rules,
    /// How replay will match requests.
    pub matching: Matching,
    /// Whether a file that already exists may be replaced.
    pub overwrite: bool,
    /// A cassette to add to. It keeps its title and provenance.
    pub kept: Option<Cassette>,
}

/// What a finished recorder holds.
#[derive(Clone, Debug, Default)]
pub struct Recorded {
    /// The new exchanges, in a stable order. They are **not** redacted; the file is.
    pub exchanges: Vec<Exchange>,
    /// How many requests are left out, because no reply came or the cassette was full.
    pub lost: usize,
}

/// Records exchanges. Its clones share one cassette.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Shared>);

/// Two locks, so that a chunk never waits for the disk.
#[derive(Default)]
struct Shared {
    under_way: Mutex<UnderWay>,
    ended: Mutex<Ended>,
}

#[derive(Default)]
struct UnderWay {
    /// Counts starts and ends, to tell which exchanges overlapped.
    clock: u64,
    exchanges: BTreeMap<u64, Draft>,
}

#[derive(Default)]
struct Ended {
    exchanges: Vec<Timed>,
    lost: usize,
    journal: Option<Journal>,
}

struct Draft {
    request: Request,
    response: Option<Response>,
    began: Instant,
    /// Whole milliseconds from `began` to the last chunk, so that rounding does not add up.
    elapsed: Duration,
    length: usize,
}

struct Timed {
    start: u64,
    end: u64,
    exchange: Exchange,
}

impl Recorder {
    /// A recorder that appends each exchange to `path`, redacted, as soon as it ends.
    pub fn create(path: impl AsRef<Path>, options: RecordOptions) -> io::Result<Self> {
        let recorder = Self::in_memory();
        lock(&recorder.0.ended).journal = Some(Journal::create(path.as_ref(), options)?);
        Ok(recorder)
    }

    /// A recorder that writes nothing, and only hands its exchanges to [`finish`](Self::finish).
    pub fn in_memory() -> Self {
        Self::default()
    }

    /// Starts an exchange, as its request is sent.
    pub fn begin(&self, request: Request) -> Recording {
        let (began, elapsed) = (Instant::now(), Duration::ZERO);
        let mut under_way = lock(&self.0.under_way);
        under_way.clock += 1;
        let start = under_way.clock;
        under_way
            .exchanges
            .insert(start, Draft { request, response: None, began, elapsed, length: 0 });
        Recording { recorder: self.clone(), start }
    }

    /// Marks the replies still under way as open, sorts parallel calls, redacts everything again
    /// and replaces the file. If that fails, the file keeps what was appended.
    pub fn finish(&self) -> io::Result<Recorded> {
        let starts: Vec<u64> = lock(&self.0.under_way).exchanges.keys().copied().collect();
        starts.into_iter().for_each(|start| self.end(start, Ending::Open));
        let Ended { exchanges, lost, journal } = std::mem::take(&mut *lock(&self.0.ended));
        let exchanges = stable_order(exchanges);
        if let Some(journal) = journal {
            journal.finish(exchanges.clone())?;
        }
        Ok(Recorded { exchanges, lost })
    }

    fn end(&self, start: u64, ending: Ending) {
        // Taken first, so that `finish` cannot run between this exchange's two homes.
        let mut ended = lock(&self.0.ended);
        let mut under_way = lock(&self.0.under_way);
        let Some(draft) = under_way.exchanges.remove(&start) else { return };
        under_way.clock += 1;
        let end = under_way.clock;
        drop(under_way);

        let Ended { exchanges, lost, journal } = &mut *ended;
        let Some(exchange) = draft.into_exchange(ending) else {
            *lost += 1;
            return;
        };
        exchanges.push(Timed { start, end, exchange: exchange.clone() });
        let all = || exchanges.iter().map(|timed| timed.exchange.clone()).collect();
        match journal.as_mut().map(|journal| journal.append(exchange, all)) {
            Some(Err(error)) if error.kind() == io::ErrorKind::QuotaExceeded => {
                tracing::error!("an exchange is not recorded: {error}");
                exchanges.pop();
                *lost += 1;
            }
            Some(Err(error)) => {
                tracing::error!("an exchange is held in memory until the recording ends: {error}");
            }
            Some(Ok(())) | None => {}
        }
    }
}

/// One exchange under way. Dropping it ends the reply as [`Ending::Open`].
pub struct Recording {
    recorder: Recorder,
    start: u64,
}

impl Recording {
    /// Sets the request's body, for one that was still being sent when the exchange began.
    pub fn request_body(&mut self, body: Bytes) {
        self.with_draft(|draft| draft.request.body = body);
    }

    /// The reply's status and headers have arrived.
    pub fn head(&mut self, status: StatusCode, headers: &HeaderMap) {
        let response = Response { status, headers: owned(headers), ..Response::default() };
        self.with_draft(|draft| draft.response = Some(response));
    }

    /// More of the reply's body has arrived.
    pub fn chunk(&mut self, bytes: &[u8]) {
        self.with_draft(|draft| {
            draft.length += bytes.len();
            let Some(response) = &mut draft.response else { return };
            if !bytes.is_empty() && draft.length <= MAX_BODY_BYTES {
                let elapsed = Duration::from_millis(draft.began.elapsed().as_millis() as u64);
                let gap = elapsed - std::mem::replace(&mut draft.elapsed, elapsed);
                // A copy, since a slice would keep the connection's whole read buffer alive.
                response.chunks.push(Chunk { gap, bytes: Bytes::copy_from_slice(bytes) });
            }
        });
    }

    /// The reply has ended. The exchange is on disk when this returns.
    pub fn end(self, ending: Ending) {
        self.recorder.end(self.start, ending);
    }

    fn with_draft(&self, change: impl FnOnce(&mut Draft)) {
        lock(&self.recorder.0.under_way).exchanges.get_mut(&self.start).map(change);
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.recorder.end(self.start, Ending::Open);
    }
}

impl Draft {
    fn into_exchange(self, ending: Ending) -> Option<Exchange> {
        let Self { mut request, response, elapsed, length, .. } = self;
        let Some(mut response) = response else {
            tracing::warn!("a {} request got no reply, and is not recorded", request.method);
            return None;
        };
        response.end = ending;
        if length > MAX_BODY_BYTES {
            tracing::error!(
                "a reply is over the limit of {MAX_BODY_BYTES} bytes; it is stored as cut"
            );
            response.end = Ending::Cut;
        }
        let is_plain = response.headers.contains_key(CONTENT_LENGTH) && !response.is_event_stream();
        let spread = response.chunks.iter().skip(1).map(|chunk| chunk.gap).sum::<Duration>();
        if elapsed < NOISE && spread < NOISE / 25 && (is_plain || response.is_whole()) && length > 0
        {
            response.chunks = vec![response.body().into()];
        }
        request.headers = owned(&request.headers);
        request.headers.remove(HOST);
        // The cassette has its own date, and a replay sends a fresh one.
        response.headers.remove(DATE);
        Some(Exchange::new(request, response))
    }
}

/// The end-to-end headers, copied out of the connection's read buffer.
fn owned(headers: &HeaderMap) -> HeaderMap {
    let mut copy = headers.clone();
    remove_connection_headers(&mut copy);
    for value in copy.values_mut() {
        *value = value.as_bytes().try_into().unwrap_or_else(|_| value.clone());
    }
    copy
}

/// An exchange that ended before another began stays before it. Those that overlapped go by their
/// requests, so that the order in which they happened to finish does not show.
fn stable_order(mut timed: Vec<Timed>) -> Vec<Exchange> {
    timed.sort_by_key(|timed| timed.start);
    let mut ends: BTreeSet<u64> = timed.iter().map(|timed| timed.end).collect();
    let mut waiting = timed.iter().enumerate().peekable();
    let (mut ready, mut order) = (BinaryHeap::new(), Vec::with_capacity(timed.len()));
    while let Some(&first_end) = ends.first() {
        while let Some((index, timed)) = waiting.next_if(|(_, timed)| timed.start < first_end) {
            let Request { url, method, body, .. } = &timed.exchange.request;
            ready.push(Reverse((url.path(), method.as_str(), url.query(), body, index)));
        }
        let Some(Reverse((.., index))) = ready.pop() else { break };
        ends.remove(&timed[index].end);
        order.push(timed[index].exchange.clone());
    }
    order
}

/// A panic elsewhere must not cost the traffic that is already collected.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
