//! What sessions may hold: queued bytes and items, streams, dials, and the rate of new things.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Instant;

pub use super::ledger::Cost;
use super::ledger::{Claim, Ledger};
use super::limits::Limits;
use super::lock;
use super::rate::Rate;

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
            ledger: limits.relay_ledger(),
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
        Self { ledger: pool.limits.session_ledger(), pool, profile, profile_streams }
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
