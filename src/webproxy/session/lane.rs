//! What one carrier channel holds: frames on their way to the client, and its retry state.

use std::collections::VecDeque;
use std::task::Waker;

use bytes::Bytes;

use super::waker::wake;
use crate::webproxy::budget::{Budget, Cost};
use crate::webproxy::frame::StreamId;

#[derive(Debug, Default)]
pub(super) struct Lane {
    /// Streams that are owed a `WINDOW`. The amount stays with the stream, so that grants merge
    /// (WP-183), and they overtake `queue`, so that a download does not slow an upload.
    pub grants: VecDeque<StreamId>,
    pub queue: VecDeque<Queued>,
    /// The last batch handed out, kept and charged until it is acknowledged (WP-181).
    pub unacknowledged: Option<Batch>,
    /// How many batches have been handed out.
    pub cursor: u64,
    /// How many polls have begun. Only the latest is served (WP-123).
    pub polls: u64,
    /// The number and digest of the last upload that was applied.
    pub last_applied: (u64, [u8; 32]),
    pub waker: Option<Waker>,
}

#[derive(Debug)]
pub(super) enum Queued {
    Data(StreamId, Bytes),
    Close(StreamId),
}

#[derive(Debug)]
pub(super) struct Batch {
    pub bytes: Bytes,
    pub cost: Cost,
    /// The stream and cost in bytes of each `DATA` frame.
    pub shares: Vec<(StreamId, usize)>,
}

impl Lane {
    pub fn push(&mut self, frame: Queued) {
        self.queue.push_back(frame);
        wake(&mut self.waker);
    }

    /// Drops what is queued for `stream` (WP-98).
    pub fn discard(&mut self, stream: StreamId, budget: &mut Budget) {
        let mut freed = Cost::default();
        self.queue.retain(|frame| {
            let is_dropped = matches!(frame, Queued::Data(id, _) if *id == stream);
            if is_dropped {
                freed += frame.cost();
            }
            !is_dropped
        });
        budget.release_down(freed);
    }

    pub fn release(mut self, budget: &mut Budget) {
        let costs = (self.grants.iter().map(|_| Cost::CONTROL))
            .chain(self.queue.iter().map(Queued::cost))
            .chain(self.unacknowledged.iter().map(|batch| batch.cost));
        budget.release_down(costs.fold(Cost::default(), |sum, cost| sum + cost));
        wake(&mut self.waker);
    }
}

impl Queued {
    pub fn cost(&self) -> Cost {
        match self {
            Self::Data(_, payload) => Cost::of_frame(payload.len()),
            Self::Close(_) => Cost::CONTROL,
        }
    }
}
