//! One session's streams, windows and tombstones, whatever carries them.
//!
//! ```text
//!             uplink.rs                     backend.rs
//! carrier --- batches ---> [ Stream.to_backend ] ---> backend connection
//! carrier <-- batches ---- [ Lane.queue        ] <--- backend connection
//!             downlink.rs
//! ```
//!
//! The caller owns the sockets and the clock. `handle_*` methods report what happened; `poll_*`
//! methods say what to do next, or keep the task's waker until there is something. A mode without
//! lanes is one whose streams all share lane 0, and a WebSocket is a poller that never loses a
//! reply, so nothing here is written twice.

mod backend;
mod downlink;
mod lane;
mod stream;
mod uplink;
mod waker;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

pub use self::downlink::{Delivery, Ticket};
use self::lane::Lane;
pub use self::stream::INITIAL_WINDOW;
use self::stream::Stream;
pub use self::uplink::Upload;
use self::waker::wake;
use super::Mode;
use super::budget::Budget;
use super::frame::{Malformed, StreamId};

/// A carrier channel: a stream's id in the modes with lanes, and otherwise 0.
pub type LaneId = StreamId;

/// Why a carrier's request had no effect on the streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The same request can succeed later.
    #[error("there is no room at the moment")]
    Busy,
    /// It names something that does not exist, or no longer does.
    #[error("there is no such session or lane")]
    Unknown,
    /// The session has been ended for it; in `websocket-lanes`, only the lane (WP-82).
    #[error(transparent)]
    Violation(#[from] Violation),
}

/// How a client broke the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    /// The bytes are no batch.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// A relay's frame, a second `HELLO` or an overlong `PONG`.
    #[error("a frame is not one that a client may send in a session")]
    UnexpectedFrame,
    /// WP-130, WP-167.
    #[error("a frame of stream {0} is on another stream's lane")]
    WrongLane(StreamId),
    /// WP-86.
    #[error("stream {0} was opened twice")]
    Reopened(StreamId),
    /// WP-81.
    #[error("stream {0} was never opened")]
    NeverOpened(StreamId),
    /// WP-91.
    #[error("stream {0} sent more than its credit")]
    Overdrawn(StreamId),
    /// WP-109.
    #[error("an upload is neither the next one nor a repeat of the last")]
    Sequence,
    /// WP-122.
    #[error("a cursor is neither the current one nor a repeat of the last")]
    Cursor,
}

/// The relay's side of a session.
#[derive(Debug)]
pub struct Session {
    mode: Mode,
    budget: Budget,
    streams: HashMap<StreamId, Stream>,
    lanes: HashMap<LaneId, Lane>,
    tombstones: HashSet<StreamId>,
    tombstones_by_age: VecDeque<StreamId>,
    /// The total size of the uploads whose bodies are still arriving.
    arriving: usize,
    active_at: Instant,
    is_closed: bool,
}

impl Session {
    /// A session with no streams.
    pub fn new(mode: Mode, budget: Budget, now: Instant) -> Self {
        let lanes = (!mode.has_sockets()).then(|| (0, Lane::default())).into_iter().collect();
        Self {
            mode,
            budget,
            streams: HashMap::new(),
            lanes,
            tombstones: HashSet::new(),
            tombstones_by_age: VecDeque::new(),
            arriving: 0,
            active_at: now,
            is_closed: false,
        }
    }

    /// Whether it has ended, which it does here if its carrier has been away too long (WP-63).
    pub fn has_ended(&mut self, now: Instant) -> bool {
        // A socket that has gone silent is dropped by its own timer.
        let has_socket = self.mode.has_sockets() && !self.lanes.is_empty();
        if !has_socket && now.duration_since(self.active_at) >= self.budget.limits().session_idle {
            self.close();
        }
        self.is_closed
    }

    /// Ends the session, and with it every stream and lane (WP-59).
    pub fn close(&mut self) {
        self.is_closed = true;
        for (_, stream) in std::mem::take(&mut self.streams) {
            stream.release(&mut self.budget);
        }
        for (_, lane) in std::mem::take(&mut self.lanes) {
            lane.release(&mut self.budget);
        }
        self.tombstones = HashSet::new();
        self.tombstones_by_age = VecDeque::new();
    }

    /// Gives `lane` to a new WebSocket, if it is free (WP-152, WP-163 to WP-165, WP-177).
    pub fn attach_socket(&mut self, lane: LaneId) -> Result<(), Refusal> {
        let is_free = self.mode.has_sockets()
            && self.mode.has_lanes() == (lane != 0)
            && !self.is_closed
            && !self.lanes.contains_key(&lane)
            && !self.tombstones.contains(&lane)
            && self.lanes.len() < self.budget.limits().session_streams;
        if !is_free {
            return Err(Refusal::Unknown);
        }
        self.lanes.insert(lane, Lane::default());
        Ok(())
    }

    /// The socket of `lane` is gone, and takes with it all that it carried (WP-154, WP-170).
    pub fn handle_socket_lost(&mut self, lane: LaneId, now: Instant) {
        if self.lanes.contains_key(&lane) {
            self.active_at = now;
            self.fail(lane);
        }
    }

    fn fail(&mut self, lane: LaneId) {
        if self.mode != Mode::WebsocketLanes {
            return self.close();
        }
        self.end_stream(lane);
        self.drop_lane(lane);
    }

    fn fail_with(&mut self, lane: LaneId, violation: Violation) -> Refusal {
        self.fail(lane);
        violation.into()
    }

    /// Ends a stream and remembers its id, at the expense of the oldest one (WP-101, WP-139).
    fn end_stream(&mut self, id: StreamId) {
        if let Some(stream) = self.streams.remove(&id) {
            stream.release(&mut self.budget);
        }
        if let Some(lane) = self.lanes.get_mut(&self.lane_of(id)) {
            wake(&mut lane.waker);
        }
        if self.tombstones.insert(id) {
            self.tombstones_by_age.push_back(id);
        }
        if self.tombstones.len() > self.budget.limits().tombstones
            && let Some(oldest) = self.tombstones_by_age.pop_front()
        {
            self.tombstones.remove(&oldest);
            self.drop_lane(oldest);
        }
    }

    fn drop_lane(&mut self, lane: LaneId) {
        if let Some(lane) = self.lanes.remove(&lane) {
            lane.release(&mut self.budget);
        }
    }

    fn lane_of(&self, stream: StreamId) -> LaneId {
        if self.mode.has_lanes() { stream } else { 0 }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}
