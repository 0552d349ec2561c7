//! The queued bytes and items of a session or a relay, counted against a limit.
//!
//! Both directions share one capacity, but each has a floor that the other cannot take. Without the
//! floors, a backend that answers as it reads would deadlock: uplink data fills the capacity, so
//! the relay stops reading the backend, so the backend stops reading the relay.

use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::task::Waker;

use super::frame::{HEADER, MAX_FRAMES};

/// The most that is read from a backend at once, and so the largest `DATA` payload sent (WP-78).
pub const CHUNK: usize = 64 << 10;

/// What each item is charged on top of its encoded size (WP-179).
const OVERHEAD: usize = 256;

/// An amount of queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Encoded bytes, plus an overhead for each item.
    pub bytes: usize,
    /// Frames and writes.
    pub items: usize,
}

impl Cost {
    /// A `WINDOW` or a `CLOSE`.
    pub const CONTROL: Self = Self::of_frame(4);

    /// One frame with a payload of this length.
    pub const fn of_frame(payload: usize) -> Self {
        Self { bytes: HEADER + payload + OVERHEAD, items: 1 }
    }

    /// Whether neither measure exceeds that of `limit`.
    pub fn is_within(self, limit: Self) -> bool {
        self.bytes <= limit.bytes && self.items <= limit.items
    }

    fn times(self, count: usize) -> Self {
        Self { bytes: self.bytes.saturating_mul(count), items: self.items.saturating_mul(count) }
    }

    fn zip(self, other: Self, combine: fn(usize, usize) -> usize) -> Self {
        Self { bytes: combine(self.bytes, other.bytes), items: combine(self.items, other.items) }
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.zip(other, usize::add)
    }
}

impl Sub for Cost {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.zip(other, usize::sub)
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Cost {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// Who asks for room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// A client's batch.
    Uplink,
    /// A backend read for a stream with nothing queued. It may use the downlink's floor, so
    /// stalled streams, however many, cannot stop one whose reader keeps up.
    FirstChunk,
    /// Any other backend read.
    Backlog,
}

/// The queues of one session, or of the whole relay.
#[derive(Debug)]
pub(super) struct Ledger {
    pub(super) up: Cost,
    pub(super) down: Cost,
    /// The limit, less a reserve for control frames, which are never refused (WP-182).
    capacity: Cost,
    up_floor: Cost,
    down_floor: Cost,
    pub(super) refused: Vec<Waker>,
}

impl Ledger {
    pub(super) fn new(limit: Cost, streams: usize, body_bytes: usize) -> Self {
        // A stream can have one `WINDOW` in flight, another waiting, and a `CLOSE`.
        let capacity = limit.zip(Cost::CONTROL.times(16 + 3 * streams), usize::saturating_sub);
        let third = Cost { bytes: capacity.bytes / 3, items: capacity.items / 3 };
        Self {
            up: Cost::default(),
            down: Cost::default(),
            capacity,
            up_floor: Cost::CONTROL.times(MAX_FRAMES) + Cost { bytes: body_bytes, items: 0 },
            down_floor: Cost::of_frame(CHUNK).times(streams).zip(third, usize::min),
            refused: Vec::new(),
        }
    }

    /// Whether, when empty, it admits every kind of claim.
    pub(super) fn is_workable(&self) -> bool {
        self.admits(Claim::Backlog, Cost::of_frame(CHUNK))
    }

    pub(super) fn admits(&self, claim: Claim, cost: Cost) -> bool {
        let held = match claim {
            Claim::Uplink => self.up + self.down.zip(self.down_floor, usize::max),
            Claim::FirstChunk => self.down + self.up.zip(self.up_floor, usize::max),
            Claim::Backlog => self.down + self.up.zip(self.up_floor, usize::max) + self.down_floor,
        };
        (held + cost).is_within(self.capacity)
    }

    pub(super) fn release(&mut self, up: Cost, down: Cost) {
        self.up -= up;
        self.down -= down;
        self.refused.drain(..).for_each(Waker::wake);
    }
}
