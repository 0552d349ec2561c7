//! Limits how often something new may begin.

use std::time::{Duration, Instant};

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
