//! Rests the account when Tabbit keeps refusing turns. More turns are reported to deepen its limit.
//!
//! ```text
//! Open --a second refusal in a row--> Held --time is up--> Testing --an answer--> Spaced
//!                                      ^                      |                     |
//!                                      +--refused: for longer-+      after a while, as Open
//! ```

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::error::{Error, Kind};

/// The longest hold, unless Tabbit asks for more.
const MAX_HOLD: Duration = Duration::from_secs(600);
/// The longest hold that Tabbit can ask for.
const MAX_ASKED_HOLD: Duration = Duration::from_secs(3600);
/// How long to tell a client to wait while another request tests whether the limit has lifted.
const TEST_WAIT: Duration = Duration::from_secs(2);
/// After a hold, requests start this far apart, for this long.
const SPACING: Duration = Duration::from_millis(1200);
const SPACED_FOR: Duration = Duration::from_secs(600);

pub struct Hold(Mutex<State>);

/// Permission to call Tabbit, through which a request reports how that went.
pub struct HoldPermit<'a> {
    hold: &'a Hold,
    round: u64,
}

struct State {
    /// The length of the first hold. Zero holds nothing.
    first: Duration,
    phase: Phase,
    /// Refusals since the last answer.
    refusals: u32,
    /// Counts holds and tests. The outcome of a request from an earlier round is ignored.
    round: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Open,
    Held { until: Instant },
    Testing,
    Spaced { until: Instant, next_start: Instant },
}

#[derive(Debug, PartialEq, Eq)]
enum Entry {
    Now { round: u64 },
    NotBefore(Instant),
    Refused { wait: Duration },
}

impl Hold {
    pub fn new(first: Duration) -> Self {
        Self(Mutex::new(State::new(first)))
    }

    /// How long requests will still be refused, if they are now. It is rounded up to whole
    /// seconds, so that a client which waits that long is not early.
    pub fn remaining(&self) -> Option<Duration> {
        self.state().remaining(Instant::now()).map(whole_seconds)
    }

    /// Refuses during a hold.
    pub fn check(&self) -> Result<(), Error> {
        self.remaining().map_or(Ok(()), |wait| Err(held(wait)))
    }

    /// Refuses during a hold. For a while after one, it spaces the requests out.
    pub async fn enter(&self) -> Result<HoldPermit<'_>, Error> {
        loop {
            let entry = self.state().enter(Instant::now());
            match entry {
                Entry::Now { round } => return Ok(HoldPermit { hold: self, round }),
                Entry::NotBefore(start) => tokio::time::sleep_until(start).await,
                Entry::Refused { wait } => return Err(held(whole_seconds(wait))),
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HoldPermit<'_> {
    /// The model has begun to answer.
    pub fn answered(&self) {
        self.hold.state().answered(self.round, Instant::now());
    }

    /// Counts a refusal for too many requests, and adds to it the length of any hold.
    pub fn refused(&self, error: Error) -> Error {
        self.hold.state().refused(self.round, error.retry_after, Instant::now());
        let retry_after = self.hold.remaining().max(error.retry_after);
        Error { retry_after, ..error }
    }
}

impl Drop for HoldPermit<'_> {
    fn drop(&mut self) {
        self.hold.state().left(self.round, Instant::now());
    }
}

impl State {
    fn new(first: Duration) -> Self {
        Self { first, phase: Phase::Open, refusals: 0, round: 0 }
    }

    fn remaining(&self, now: Instant) -> Option<Duration> {
        match self.phase {
            Phase::Held { until } if now < until => Some(until - now),
            Phase::Testing => Some(TEST_WAIT),
            _ => None,
        }
    }

    fn enter(&mut self, now: Instant) -> Entry {
        if let Some(wait) = self.remaining(now) {
            return Entry::Refused { wait };
        }
        match &mut self.phase {
            Phase::Held { .. } => {
                self.phase = Phase::Testing;
                self.round += 1;
            }
            Phase::Spaced { until, .. } if now >= *until => self.phase = Phase::Open,
            Phase::Spaced { next_start, .. } if now < *next_start => {
                return Entry::NotBefore(*next_start);
            }
            Phase::Spaced { next_start, .. } => *next_start = now + SPACING,
            Phase::Open | Phase::Testing => {}
        }
        Entry::Now { round: self.round }
    }

    fn answered(&mut self, round: u64, now: Instant) {
        if round != self.round {
            return;
        }
        self.refusals = 0;
        if self.phase == Phase::Testing {
            self.phase = Phase::Spaced { until: now + SPACED_FOR, next_start: now + SPACING };
        }
    }

    fn refused(&mut self, round: u64, asked: Option<Duration>, now: Instant) {
        if round != self.round || self.first.is_zero() {
            return;
        }
        self.refusals += 1;
        let Some(earlier_holds) = self.refusals.checked_sub(2) else { return };
        let grown = self.first.saturating_mul(2_u32.saturating_pow(earlier_holds));
        let asked = asked.unwrap_or_default().min(MAX_ASKED_HOLD);
        let length = grown.min(MAX_HOLD).max(self.first).max(asked);
        tracing::warn!("Tabbit keeps refusing turns, so none is sent for {length:?}");
        self.phase = Phase::Held { until: now + length };
        self.round += 1;
    }

    /// If the test ends with neither an answer nor a refusal, the next request becomes the test.
    fn left(&mut self, round: u64, now: Instant) {
        if round == self.round && self.phase == Phase::Testing {
            self.phase = Phase::Held { until: now };
        }
    }
}

fn held(wait: Duration) -> Error {
    let error = Kind::RateLimited.because(format!(
        "Tabbit refused several turns in a row, so this one was not sent; try again in {wait:?}"
    ));
    Error { retry_after: Some(wait), ..error }
}

fn whole_seconds(wait: Duration) -> Duration {
    Duration::from_secs(wait.as_secs_f64().ceil() as u64)
}

#[cfg(test)]
mod tests;
