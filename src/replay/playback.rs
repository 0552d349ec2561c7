//! Sends one recorded reply: through hyper as it arrived, or through wiremock in one piece.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue};
use hyper::body::{Body, Frame, SizeHint};
use tokio::time::{Sleep, sleep};

use super::Fault;
use super::cut::PendingCut;
use crate::cassette::{Ending, Response};

/// Whether a replay waits between chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// Send every chunk at once.
    #[default]
    None,
    /// Keep the recorded gaps.
    Recorded,
}

/// The reply to send for `response`: its gaps kept or dropped, then each fault applied in turn.
///
/// Timing comes first so that a pause which a fault adds is kept under [`Timing::None`].
pub fn prepare(mut response: Response, timing: Timing, faults: &[Fault]) -> Response {
    if timing == Timing::None {
        response.chunks.iter_mut().for_each(|chunk| chunk.gap = Duration::ZERO);
    }
    faults.iter().for_each(|fault| fault.apply(&mut response));
    response
}

/// A hyper response that sends each chunk after its gap, and ends as the recording did.
pub fn play(response: impl Into<Arc<Response>>) -> http::Response<Playback> {
    let response = response.into();
    let status = response.status;
    let headers = wire_headers(&response);
    let mut reply = http::Response::new(Playback::new(response));
    *reply.status_mut() = status;
    *reply.headers_mut() = headers;
    reply
}

/// The recorded headers, with framing that fits the bytes about to be sent.
pub(super) fn wire_headers(response: &Response) -> HeaderMap {
    let mut headers = response.headers.clone();
    headers.remove(TRANSFER_ENCODING);
    headers.remove(CONNECTION);
    if response.end != Ending::Finished {
        headers.remove(CONTENT_LENGTH);
    } else if !response.chunks.is_empty() {
        // A reply to HEAD has no chunks, and keeps the length of the body that it describes.
        let length = response.body_len();
        let stale = |stated: &HeaderValue| {
            stated.to_str().ok().and_then(|stated| stated.parse().ok()) != Some(length)
        };
        if let Some(stated) = headers.get_mut(CONTENT_LENGTH).filter(|stated| stale(stated)) {
            *stated = length.into();
        }
    }
    headers
}

/// The body of a recorded reply: one frame for each chunk, then its ending.
///
/// A cut is an error, on which hyper drops the connection. An open reply never ends.
#[derive(Debug)]
pub struct Playback {
    response: Arc<Response>,
    next: usize,
    /// Runs from one deadline to the next, so that lateness does not add up.
    timer: Option<Pin<Box<Sleep>>>,
    waiting: bool,
    pending_cut: PendingCut,
}

impl Playback {
    /// Plays `response`'s chunks and ending.
    pub fn new(response: impl Into<Arc<Response>>) -> Self {
        Self {
            response: response.into(),
            next: 0,
            timer: None,
            waiting: false,
            pending_cut: PendingCut::default(),
        }
    }

    fn poll_gap(&mut self, gap: Duration, context: &mut Context<'_>) -> Poll<()> {
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(Duration::ZERO)));
        if !self.waiting {
            self.waiting = true;
            let deadline = timer.deadline() + gap.min(LONGEST_GAP);
            timer.as_mut().reset(deadline);
        }
        ready!(timer.as_mut().poll(context));
        self.waiting = false;
        Poll::Ready(())
    }
}

/// As good as for ever, and far from overflowing a clock.
const LONGEST_GAP: Duration = Duration::from_secs(365 * 24 * 60 * 60);

impl Body for Playback {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let Some(gap) = self.response.chunks.get(self.next).map(|chunk| chunk.gap) else {
            return match self.response.end {
                Ending::Finished => Poll::Ready(None),
                Ending::Cut => self.pending_cut.poll_cut(context).map(|error| Some(Err(error))),
                Ending::Open => Poll::Pending,
            };
        };
        if !gap.is_zero() {
            ready!(self.poll_gap(gap, context));
        }
        let mut bytes = self.response.chunks[self.next].bytes.clone();
        self.next += 1;
        if self.response.end == Ending::Cut && self.next == self.response.chunks.len() {
            bytes = self.pending_cut.watch(bytes);
        }
        Poll::Ready(Some(Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        self.response.end == Ending::Finished && self.next == self.response.chunks.len()
    }

    fn size_hint(&self) -> SizeHint {
        match &self.response.chunks[self.next..] {
            [only] if self.next == 0 && self.response.is_whole() => {
                SizeHint::with_exact(only.bytes.len() as u64)
            }
            _ => SizeHint::default(),
        }
    }
}
