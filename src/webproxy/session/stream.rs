//! What one stream holds: its credit, and the bytes on their way to its backend.

use std::collections::VecDeque;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;

use super::waker::wake;
use crate::webproxy::budget::{Budget, Cost};

/// The credit that a stream starts with, in each direction (WP-90).
pub const INITIAL_WINDOW: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct Stream {
    /// What the client may still send.
    pub uplink_credit: usize,
    /// Bytes written to the backend that no `WINDOW` has returned yet.
    pub owed: u32,
    /// What the client will still accept.
    pub downlink_credit: u32,
    /// The cost in bytes of its `DATA` that the client has not acknowledged.
    pub backlog: usize,
    pub waker: Option<Waker>,
    pub to_backend: VecDeque<Bytes>,
    /// How much of the first piece has been written.
    pub written: usize,
    /// The size of the read under way, which is charged in advance.
    pub reading: Option<usize>,
    pub is_dialling: bool,
}

impl Stream {
    pub fn new() -> Self {
        Self {
            uplink_credit: INITIAL_WINDOW,
            owed: 0,
            downlink_credit: INITIAL_WINDOW as u32,
            backlog: 0,
            waker: None,
            to_backend: VecDeque::new(),
            written: 0,
            reading: None,
            is_dialling: true,
        }
    }

    pub fn enqueue(&mut self, bytes: Bytes) {
        self.uplink_credit -= bytes.len();
        self.to_backend.push_back(bytes);
        wake(&mut self.waker);
    }

    pub fn release(mut self, budget: &mut Budget) {
        let costs = self.to_backend.iter().map(|piece| Cost::of_frame(piece.len()));
        budget.release_up(costs.fold(Cost::default(), |sum, cost| sum + cost));
        budget.release_down(self.reading.map(Cost::of_frame).unwrap_or_default());
        if self.is_dialling {
            budget.release_dial();
        }
        budget.release_stream();
        wake(&mut self.waker);
    }

    pub fn park<T>(&mut self, cx: &Context<'_>) -> Poll<T> {
        self.waker = Some(cx.waker().clone());
        Poll::Pending
    }
}
