//! What sessions may hold: queued bytes and items, streams, dials, and the rate of new things.
//!
//! One pot holds both directions, but each has a floor that the other cannot take. Without the
//! floors, a backend that answers as it reads would deadlock: uplink data fills the pot, so the
//! relay stops reading the backend, so the backend stops reading the relay.

use std::collections::HashMap;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::frame::{HEADER, MAX_FRAMES};
use super::limits::Limits;
use super::lock;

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
    up: Cost,
    down: Cost,
    /// The limit, less a reserve for control frames, which are never refused (WP-182).
    pot: Cost,
    up_floor: Cost,
    down_floor: Cost,
    refused: Vec<Waker>,
}

impl Ledger {
    pub(super) fn of_session(limits: &Limits) -> Self {
        let limit = Cost { bytes: limits.session_bytes, items: limits.session_items };
        Self::new(limit, limits.session_streams, limits.body_bytes)
    }

    pub(super) fn of_relay(limits: &Limits) -> Self {
        let limit = Cost { bytes: limits.relay_bytes, items: limits.relay_items };
        Self::new(limit, limits.relay_streams, limits.body_bytes)
    }

    fn new(limit: Cost, streams: usize, body_bytes: usize) -> Self {
        // A stream can have one `WINDOW` in flight, another waiting, and a `CLOSE`.
        let pot = limit.zip(Cost::CONTROL.times(16 + 3 * streams), usize::saturating_sub);
        let third = Cost { bytes: pot.bytes / 3, items: pot.items / 3 };
        Self {
            up: Cost::default(),
            down: Cost::default(),
            pot,
            up_floor: Cost::CONTROL.times(MAX_FRAMES) + Cost { bytes: body_bytes, items: 0 },
            down_floor: Cost::of_frame(CHUNK).times(streams).zip(third, usize::min),
            refused: Vec::new(),
        }
    }

    /// Whether, when empty, it admits every kind of claim.
    pub(super) fn is_workable(&self) -> bool {
        self.admits(Claim::Backlog, Cost::of_frame(CHUNK))
    }

    fn admits(&self, claim: Claim, cost: Cost) -> bool {
        let held = match claim {
            Claim::Uplink => self.up + self.down.zip(self.down_floor, usize::max),
            Claim::FirstChunk => self.down + self.up.zip(self.up_floor, usize::max),
            Claim::Backlog => self.down + self.up.zip(self.up_floor, usize::max) + self.down_floor,
        };
        (held + cost).is_within(self.pot)
    }

    fn release(&mut self, up: Cost, down: Cost) {
        self.up -= up;
        self.down -= down;
        self.refused.drain(..).for_each(Waker::wake);
    }
}

/// What all the sessions of a relay share.
#[derive(Debug)]
pub struct Pool {
    limits: Limits,
    shared: Mutex<Shared>,
}

#[derive(Debug)]
struct Shared {
    ledger: Ledger,
    streams_by_profile: HashMap<usize, usize>,
    dials: usize,
    stream_rate: Rate,
}

impl Pool {
    /// An empty pool.
    pub fn new(limits: Limits) -> Arc<Self> {
        let shared = Mutex::new(Shared {
            ledger: Ledger::of_relay(&limits),
            streams_by_profile: HashMap::new(),
            dials: 0,
            stream_rate: Rate::new(limits.stream_rate, limits.stream_burst),
        });
        Arc::new(Self { limits, shared })
    }

    /// The relay's limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// What is held right now.
    pub fn usage(&self) -> Usage {
        let shared = lock(&self.shared);
        Usage {
            queued: shared.ledger.up + shared.ledger.down,
            streams: shared.streams_by_profile.values().sum(),
            dials: shared.dials,
        }
    }
}

/// What a relay holds at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Both directions of every session.
    pub queued: Cost,
    /// Open streams.
    pub streams: usize,
    /// Those of them that are still connecting.
    pub dials: usize,
}

/// One session's account. Each charge goes on its own ledger and on the relay's.
#[derive(Debug)]
pub struct Budget {
    pool: Arc<Pool>,
    ledger: Ledger,
    profile: usize,
    profile_streams: usize,
}

impl Budget {
    /// An account for a session of `profile`, whose sessions may have `profile_streams` in all.
    pub fn new(pool: Arc<Pool>, profile: usize, profile_streams: usize) -> Self {
        Self { ledger: Ledger::of_session(&pool.limits), pool, profile, profile_streams }
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.pool.limits
    }

    /// Charges `cost` if both ledgers have room. If not, the task is woken when room is freed.
    pub(super) fn poll_claim(&mut self, claim: Claim, cost: Cost, cx: &Context<'_>) -> Poll<()> {
        let mut shared = lock(&self.pool.shared);
        let mut ledgers = [&mut self.ledger, &mut shared.ledger];
        if let Some(full) = ledgers.iter_mut().find(|ledger| !ledger.admits(claim, cost)) {
            if !full.refused.iter().any(|waker| waker.will_wake(cx.waker())) {
                full.refused.push(cx.waker().clone());
            }
            return Poll::Pending;
        }
        for ledger in ledgers {
            match claim {
                Claim::Uplink => ledger.up += cost,
                Claim::FirstChunk | Claim::Backlog => ledger.down += cost,
            }
        }
        Poll::Ready(())
    }

    pub(super) fn charge_control(&mut self) {
        self.ledger.down += Cost::CONTROL;
        lock(&self.pool.shared).ledger.down += Cost::CONTROL;
    }

    pub(super) fn release_up(&mut self, cost: Cost) {
        self.release(cost, Cost::default());
    }

    pub(super) fn release_down(&mut self, cost: Cost) {
        self.release(Cost::default(), cost);
    }

    fn release(&mut self, up: Cost, down: Cost) {
        self.ledger.release(up, down);
        lock(&self.pool.shared).ledger.release(up, down);
    }

    /// Counts a new stream and its dial, unless a limit of the profile or the relay forbids it.
    pub(super) fn admit_stream(&mut self, now: Instant) -> bool {
        let shared = &mut *lock(&self.pool.shared);
        let all: usize = shared.streams_by_profile.values().sum();
        let of_profile = shared.streams_by_profile.entry(self.profile).or_default();
        let is_admitted = all < self.pool.limits.relay_streams
            && *of_profile < self.profile_streams
            && shared.dials < self.pool.limits.dials
            && shared.stream_rate.admit(now);
        if is_admitted {
            *of_profile += 1;
            shared.dials += 1;
        }
        is_admitted
    }

    pub(super) fn release_dial(&mut self) {
        lock(&self.pool.shared).dials -= 1;
    }

    pub(super) fn release_stream(&mut self) {
        lock(&self.pool.shared).streams_by_profile.entry(self.profile).and_modify(|n| *n -= 1);
    }
}

/// A token bucket.
#[derive(Debug)]
pub(super) struct Rate {
    per_minute: f64,
    burst: f64,
    spent: f64,
    updated: Option<Instant>,
}

impl Rate {
    pub(super) fn new(per_minute: usize, burst: usize) -> Self {
        Self { per_minute: per_minute as f64, burst: burst as f64, spent: 0.0, updated: None }
    }

    pub(super) fn admit(&mut self, now: Instant) -> bool {
        // Threads read the clock before they take the lock, so `now` can step back.
        let updated = self.updated.unwrap_or(now);
        let minutes = now.duration_since(updated).div_duration_f64(Duration::from_secs(60));
        self.updated = Some(updated.max(now));
        self.spent = (self.spent - minutes * self.per_minute).max(0.0);
        let is_admitted = self.spent + 1.0 <= self.burst;
        if is_admitted {
            self.spent += 1.0;
        }
        is_admitted
    }
}
