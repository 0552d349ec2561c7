//! Collects traffic as it passes, from a proxy or from a tap in a client.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, HOST};
use http::{HeaderMap, HeaderValue, StatusCode};
use sha2::{Digest, Sha256};

use super::journal::Destination;
use super::stable::{self, Position};
use super::writer::{Job, Ticket, Writer};
use super::{RecordOptions, Recorded, lock, remove_connection_headers};
use crate::cassette::{Chunk, Ending, Exchange, MAX_BODY_BYTES, Request, Response, Rules, fields};

/// Records exchanges. Its clones share one cassette.
///
/// Nothing but [`settle`](Self::settle) and [`finish`](Self::finish) waits for the disk or for the
/// redactor, which have threads of their own.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Signalled when an exchange ends.
    ended: Condvar,
    /// With none, uploads are kept whole.
    rules: Option<Rules>,
}

#[derive(Default)]
struct State {
    /// Counts starts and ends, to tell which exchanges overlapped.
    clock: u64,
    under_way: BTreeMap<u64, UnderWay>,
    lost: usize,
    /// With none, exchanges go to `in_memory`.
    writer: Option<Writer>,
    in_memory: Vec<(Position, Exchange)>,
}

struct UnderWay {
    request: Request,
    sent: SentBody,
    response: Option<Response>,
    began: Instant,
    /// Whole milliseconds from `began` to the last chunk, so that rounding does not add up.
    elapsed: Duration,
    length: usize,
}

/// As much of a request's body as has been sent in pieces.
enum SentBody {
    Bytes(Vec<u8>),
    /// Of an upload, or of a body past the limit, only the size and the hash are kept.
    Digest(u64, Sha256),
}

impl Recorder {
    /// A recorder that appends each exchange to `path`, redacted, as soon as it ends.
    pub fn create(path: impl AsRef<Path>, options: RecordOptions) -> io::Result<Self> {
        let rules = Some(options.rules.clone());
        let writer = Some(Writer::start(path.as_ref(), options)?);
        let state = Mutex::new(State { writer, ..State::default() });
        Ok(Self(Arc::new(Shared { state, ended: Condvar::new(), rules })))
    }

    /// A recorder that writes nothing, and only hands its exchanges to [`finish`](Self::finish).
    pub fn in_memory() -> Self {
        Self::default()
    }

    /// Starts an exchange, as its request is sent.
    pub fn begin(&self, mut request: Request) -> Recording {
        request.headers = owned(&request.headers);
        request.headers.remove(HOST);
        let is_upload = self.0.rules.as_ref().is_some_and(|rules| rules.is_upload(&request));
        let head = Request { body: Bytes::new(), ..request.clone() };
        let sent = if is_upload {
            SentBody::Digest(0, Sha256::new())
        } else {
            SentBody::Bytes(Vec::new())
        };
        let under_way = UnderWay {
            request,
            sent,
            response: None,
            began: Instant::now(),
            elapsed: Duration::ZERO,
            length: 0,
        };
        let mut state = lock(&self.0.state);
        state.clock += 1;
        let start = state.clock;
        state.under_way.insert(start, under_way);
        let head_learnt = state.writer.as_mut().map(|writer| writer.submit(Job::Head(head.into())));
        Recording { recorder: self.clone(), start, head_learnt }
    }

    /// Blocks until no exchange is under way, or for as long as `patience`.
    pub fn settle(&self, patience: Duration) {
        let is_busy = |state: &mut State| !state.under_way.is_empty();
        drop(self.0.ended.wait_timeout_while(lock(&self.0.state), patience, is_busy));
    }

    /// Marks the replies still under way as open, sorts parallel calls, redacts everything again
    /// and replaces the cassette. If that fails, the file keeps what was appended.
    pub fn finish(&self) -> io::Result<Recorded> {
        self.finish_to(Destination::Cassette)
    }

    /// Like [`finish`](Self::finish), but completes the [`draft`](RecordOptions::draft) and leaves
    /// the cassette as it was.
    pub fn finish_as_draft(&self) -> io::Result<Recorded> {
        self.finish_to(Destination::Draft)
    }

    fn finish_to(&self, destination: Destination) -> io::Result<Recorded> {
        let mut state = lock(&self.0.state);
        while let Some(&start) = state.under_way.keys().next() {
            state.end(start, Ending::Open);
        }
        // The clock goes on, so that a recording from before cannot end one from after.
        let fresh = State { clock: state.clock, ..State::default() };
        let State { lost, writer, in_memory, .. } = std::mem::replace(&mut *state, fresh);
        drop(state);
        let mut recorded = match writer {
            Some(writer) => writer.finish(destination)?,
            None => {
                let positions = Vec::from_iter(in_memory.iter().map(|(position, _)| position));
                let order = stable::order(&positions);
                let exchanges =
                    Vec::from_iter(order.iter().map(|&index| in_memory[index].1.clone()));
                Recorded { saved: exchanges.len(), exchanges, ..Recorded::default() }
            }
        };
        recorded.lost += lost;
        Ok(recorded)
    }

    /// Removes the request headers that its rules take for credentials.
    pub(super) fn remove_credentials(&self, headers: &mut HeaderMap) {
        let rules = self.0.rules.clone().unwrap_or_default();
        let names: Vec<_> =
            headers.keys().filter(|name| rules.is_credential(name)).cloned().collect();
        for name in names {
            headers.remove(name);
        }
    }

    fn end(&self, start: u64, ending: Ending) -> Option<Ticket> {
        let ticket = lock(&self.0.state).end(start, ending);
        self.0.ended.notify_all();
        ticket
    }

    fn change(&self, start: u64, change: impl FnOnce(&mut UnderWay)) {
        lock(&self.0.state).under_way.get_mut(&start).map(change);
    }
}

impl State {
    fn end(&mut self, start: u64, ending: Ending) -> Option<Ticket> {
        let Some(mut exchange) = self.under_way.remove(&start)?.into_exchange(ending) else {
            self.lost += 1;
            return None;
        };
        self.clock += 1;
        let end = self.clock;
        if let Some(writer) = &mut self.writer {
            return Some(writer.submit(Job::Exchange { start, end, exchange: exchange.into() }));
        }
        stable::remove_noise(&mut exchange.response);
        self.in_memory.push((Position::new(start, end, &exchange), exchange));
        None
    }
}

/// One exchange under way. Dropping it ends the reply as [`Ending::Open`].
pub struct Recording {
    recorder: Recorder,
    start: u64,
    head_learnt: Option<Ticket>,
}

impl Recording {
    /// Sets the request's body, for one that was still being sent when the exchange began.
    pub fn request_body(&mut self, body: Bytes) {
        self.recorder.change(self.start, |exchange| exchange.request.body = body);
    }

    /// A function to show each piece of the request's body to, as it is sent.
    pub(super) fn request_pieces(&self) -> impl Fn(&[u8]) + use<> {
        let recorder = self.recorder.clone();
        let start = self.start;
        move |piece| recorder.change(start, |exchange| exchange.sent.push(piece))
    }

    /// Waits until the credentials in the request's head are gone from the earlier exchanges.
    pub(super) async fn head_learnt(&mut self) {
        if let Some(ticket) = self.head_learnt.take() {
            ticket.done().await;
        }
    }

    /// The reply's status and headers have arrived.
    pub fn head(&mut self, status: StatusCode, headers: &HeaderMap) {
        let response = Response { status, headers: owned(headers), ..Response::default() };
        self.recorder.change(self.start, |exchange| exchange.response = Some(response));
    }

    /// More of the reply's body has arrived.
    pub fn chunk(&mut self, bytes: &[u8]) {
        self.recorder.change(self.start, |exchange| {
            exchange.length += bytes.len();
            let Some(response) = &mut exchange.response else { return };
            if !bytes.is_empty() && exchange.length <= MAX_BODY_BYTES {
                let elapsed = Duration::from_millis(exchange.began.elapsed().as_millis() as u64);
                let gap = elapsed - exchange.elapsed;
                exchange.elapsed = elapsed;
                // A copy, since a slice would keep the connection's whole read buffer alive.
                response.chunks.push(Chunk { gap, bytes: Bytes::copy_from_slice(bytes) });
            }
        });
    }

    /// The reply has ended. The exchange reaches the file a moment later.
    pub fn end(self, ending: Ending) {
        self.recorder.end(self.start, ending);
    }

    /// Ends the reply, and waits until the exchange is in the file.
    pub(super) async fn save(self, ending: Ending) {
        if let Some(ticket) = self.recorder.end(self.start, ending) {
            ticket.done().await;
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.recorder.end(self.start, Ending::Open);
    }
}

impl SentBody {
    fn push(&mut self, piece: &[u8]) {
        match self {
            Self::Bytes(bytes) if bytes.len() + piece.len() <= MAX_BODY_BYTES => {
                bytes.extend_from_slice(piece);
            }
            Self::Bytes(bytes) => {
                *self = Self::Digest(bytes.len() as u64, Sha256::new_with_prefix(bytes));
                self.push(piece);
            }
            Self::Digest(size, hasher) => {
                *size += piece.len() as u64;
                hasher.update(piece);
            }
        }
    }
}

impl UnderWay {
    fn into_exchange(self, ending: Ending) -> Option<Exchange> {
        let Self { mut request, sent, response, length, .. } = self;
        let Some(mut response) = response else {
            tracing::warn!("a {} request got no reply, and is not recorded", request.method);
            return None;
        };
        match sent {
            SentBody::Bytes(bytes) if !bytes.is_empty() => request.body = bytes.into(),
            SentBody::Digest(size, hasher) if size > 0 => {
                request.body = fields::digest(size, hasher).into();
                request.headers.remove(CONTENT_LENGTH);
            }
            _ => {}
        }
        response.end = ending;
        if length > MAX_BODY_BYTES {
            tracing::error!(
                "a reply is over the limit of {MAX_BODY_BYTES} bytes; it is stored as cut"
            );
            response.end = Ending::Cut;
        }
        Some(Exchange::new(request, response))
    }
}

/// The end-to-end headers, copied out of the connection's read buffer.
fn owned(headers: &HeaderMap) -> HeaderMap {
    let mut copy = headers.clone();
    remove_connection_headers(&mut copy);
    for value in copy.values_mut() {
        if let Ok(mut own) = HeaderValue::from_bytes(value.as_bytes()) {
            own.set_sensitive(value.is_sensitive());
            *value = own;
        }
    }
    copy
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_body_is_kept_up_to_the_limit_and_then_only_measured() {
        let mut bytes = vec![0; MAX_BODY_BYTES];
        bytes.truncate(MAX_BODY_BYTES - 2);
        let mut sent = SentBody::Bytes(bytes);
        sent.push(b"ab");
        assert!(matches!(&sent, SentBody::Bytes(bytes) if bytes.ends_with(b"ab")));
        sent.push(b"c");
        assert!(matches!(sent, SentBody::Digest(size, _) if size == MAX_BODY_BYTES as u64 + 1));
    }

    #[tokio::test]
    async fn once_a_head_is_learnt_its_credential_is_gone_from_the_file() {
        const KEY: &str = "Zq8Xk2Lp9Vw4Rt7Ym3Nb";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tape.yaml");
        let holds_key = || std::fs::read_to_string(&path).unwrap().contains(KEY);
        let recorder = Recorder::create(&path, RecordOptions::default()).unwrap();
        let mut login = recorder.begin(Request::default());
        login.head(StatusCode::OK, &HeaderMap::new());
        login.chunk(KEY.as_bytes());
        login.save(Ending::Finished).await;
        assert!(holds_key(), "nothing has named it yet");

        let mut next = Request::default();
        next.headers.insert("x-api-key", HeaderValue::from_static(KEY));
        recorder.begin(next).head_learnt().await;
        assert!(!holds_key());
    }
}
