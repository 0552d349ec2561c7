//! Batches from the client: checked whole, admitted whole, then applied.

use std::collections::HashMap;
use std::task::{Context, Poll, Waker, ready};
use std::time::Instant;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::stream::Stream;
use super::waker::wake;
use super::{INITIAL_WINDOW, LaneId, Refusal, Session, Violation};
use crate::webproxy::Mode;
use crate::webproxy::frame::{self, Frame, StreamId};
use crate::webproxy::ledger::{Claim, Cost};

const MAX_PONG: usize = 64;

/// A numbered batch of the HTTPS modes.
#[derive(Debug)]
pub struct Upload<'a> {
    sequence: u64,
    batch: &'a [u8],
    digest: [u8; 32],
}

impl<'a> Upload<'a> {
    /// Hashes the batch, which is best done before the session is locked.
    pub fn new(sequence: u64, batch: &'a [u8]) -> Self {
        Self { sequence, batch, digest: Sha256::digest(batch).into() }
    }
}

impl Session {
    /// A body of at most `size` bytes is about to be read. All such together get no more than the
    /// session may queue.
    ///
    /// A lane may have several, since a retry must get past a first try whose connection has died.
    pub fn begin_upload(&mut self, size: usize) -> Result<(), Refusal> {
        if self.arriving + size > self.budget.limits().session_bytes {
            return Err(Refusal::Busy);
        }
        self.arriving += size;
        Ok(())
    }

    /// The upload of `size` that [`Self::begin_upload`] let in is over, however it went.
    pub fn end_upload(&mut self, size: usize) {
        self.arriving -= size;
    }

    /// The number of the last upload that was applied on `lane`, or 0.
    pub fn last_upload(&self, lane: LaneId) -> u64 {
        self.lanes.get(&lane).map_or(0, |lane| lane.last_applied.0)
    }

    /// Applies an upload, unless it repeats the last. Returns the streams to connect.
    pub fn handle_upload(
        &mut self,
        lane: LaneId,
        upload: &Upload<'_>,
        now: Instant,
    ) -> Result<Vec<StreamId>, Refusal> {
        if self.is_closed {
            return Err(Refusal::Unknown);
        }
        self.active_at = now;
        let last_applied = self.lanes.get(&lane).map(|lane| lane.last_applied);
        if last_applied == Some((upload.sequence, upload.digest)) {
            return Ok(Vec::new());
        }
        let frames = self.check(lane, upload.batch).map_err(|fault| self.fail_with(lane, fault))?;
        if last_applied.is_none() && !matches!(frames[0], Frame::Open(_)) {
            // Late frames for a lane that has been forgotten, along with its numbering (WP-140).
            return Ok(Vec::new());
        }
        if upload.sequence != last_applied.map_or(1, |(last, _)| last + 1) {
            return Err(self.fail_with(lane, Violation::Sequence));
        }
        let nobody = Context::from_waker(Waker::noop());
        let Poll::Ready(opened) = self.poll_apply(lane, &frames, now, &nobody) else {
            return Err(Refusal::Busy);
        };
        if let Some(lane) = self.lanes.get_mut(&lane) {
            lane.last_applied = (upload.sequence, upload.digest);
        }
        Ok(opened)
    }

    /// Applies a WebSocket message once there is room for it. Returns the streams to connect.
    pub fn poll_message(
        &mut self,
        lane: LaneId,
        batch: &[u8],
        now: Instant,
        cx: &Context<'_>,
    ) -> Poll<Result<Vec<StreamId>, Refusal>> {
        if !self.lanes.contains_key(&lane) {
            return Poll::Ready(Err(Refusal::Unknown));
        }
        let frames = self.check(lane, batch).map_err(|fault| self.fail_with(lane, fault))?;
        self.poll_apply(lane, &frames, now, cx).map(Ok)
    }

    /// Plays the batch through without changing anything (WP-81, WP-82).
    fn check<'a>(&self, lane: LaneId, batch: &'a [u8]) -> Result<Vec<Frame<'a>>, Violation> {
        #[derive(Clone, Copy)]
        enum State {
            Unused,
            Open { credit: usize },
            Closed,
        }
        let frames = frame::decode(batch)?;
        let mut states = HashMap::new();
        for frame in &frames {
            let id = frame.stream();
            if self.lane_of(id) != lane {
                return Err(Violation::WrongLane(id));
            }
            let state = states.entry(id).or_insert_with(|| match self.streams.get(&id) {
                Some(stream) => State::Open { credit: stream.uplink_credit },
                None if self.tombstones.contains(&id) => State::Closed,
                None => State::Unused,
            });
            *state = match (*frame, *state) {
                (Frame::Pong(token), _) if token.len() <= MAX_PONG => continue,
                _ if id == 0 => return Err(Violation::UnexpectedFrame),
                (Frame::Open(_), State::Unused) => State::Open { credit: INITIAL_WINDOW },
                (Frame::Open(_), _) => return Err(Violation::Reopened(id)),
                (_, State::Unused) if self.mode == Mode::HttpsLanes => State::Closed,
                (_, State::Unused) => return Err(Violation::NeverOpened(id)),
                (Frame::Data(_, bytes), State::Open { credit }) => State::Open {
                    credit: credit.checked_sub(bytes.len()).ok_or(Violation::Overdrawn(id))?,
                },
                (Frame::Close(_), _) => State::Closed,
                (_, unchanged) => unchanged,
            };
        }
        Ok(frames)
    }

    fn poll_apply(
        &mut self,
        lane: LaneId,
        frames: &[Frame<'_>],
        now: Instant,
        cx: &Context<'_>,
    ) -> Poll<Vec<StreamId>> {
        let mut claimed = frames.iter().fold(Cost::default(), |sum, frame| match frame {
            Frame::Data(_, bytes) => sum + Cost::of_frame(bytes.len()),
            // It may earn a `CLOSE`, and a client that never collects those must be stopped.
            Frame::Open(_) => sum + Cost::CONTROL,
            _ => sum,
        });
        // `WINDOW` and `CLOSE` make room, so they never wait for it.
        if claimed != Cost::default() {
            ready!(self.budget.poll_claim(Claim::Uplink, claimed, cx));
        }
        self.lanes.entry(lane).or_default();
        let mut opened = Vec::new();
        for frame in frames {
            match (*frame, self.streams.get_mut(&frame.stream())) {
                (Frame::Open(id), _) => opened.extend(self.open(id, now)),
                (Frame::Data(_, bytes), Some(stream)) => {
                    // A copy, because a slice would keep its whole batch alive, uncharged.
                    stream.enqueue(Bytes::copy_from_slice(bytes));
                    claimed -= Cost::of_frame(bytes.len());
                }
                (Frame::Window(_, credit), Some(stream)) => {
                    stream.downlink_credit = stream.downlink_credit.saturating_add(credit.get());
                    wake(&mut stream.waker);
                }
                (Frame::Close(id), Some(stream)) => {
                    if let Some(lane) = self.lanes.get_mut(&lane).filter(|_| stream.backlog > 0) {
                        lane.discard(id, &mut self.budget);
                    }
                    self.end_stream(id);
                }
                _ => {}
            }
        }
        if claimed != Cost::default() {
            self.budget.release_up(claimed);
        }
        Poll::Ready(opened)
    }

    /// Over a limit, the answer is `CLOSE` and the session goes on (WP-102).
    fn open(&mut self, id: StreamId, now: Instant) -> Option<StreamId> {
        if self.streams.len() < self.budget.limits().session_streams
            && self.budget.admit_stream(now)
        {
            self.streams.insert(id, Stream::new());
            return Some(id);
        }
        self.send_close(id);
        None
    }
}
