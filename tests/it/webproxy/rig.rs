//! A session with no sockets and a clock of our own.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use tabtape::conformance::webproxy::client::wire;
use tabtape::webproxy::Mode;
use tabtape::webproxy::budget::{Budget, Pool};
use tabtape::webproxy::limits::Limits;
use tabtape::webproxy::session::{Delivery, Refusal, Session, Upload};

pub const NOBODY: Context<'static> = Context::from_waker(Waker::noop());

/// A session in an HTTPS mode, driven in the suite's notation.
pub struct Rig {
    pub session: Session,
    sequences: [u64; 200],
    pub now: Instant,
}

impl Rig {
    pub fn new(mode: Mode, pool: &Arc<Pool>) -> Self {
        let (budget, now) = (Budget::new(pool.clone(), 0, usize::MAX), Instant::now());
        Self { session: Session::new(mode, budget, now), sequences: [0; _], now }
    }

    pub fn up(&mut self, lane: u32, batch: &str) -> Result<Vec<u32>, Refusal> {
        let (batch, sequence) =
            (wire::assemble(batch).unwrap(), &mut self.sequences[lane as usize]);
        let opened =
            self.session.handle_upload(lane, &Upload::new(*sequence + 1, &batch), self.now)?;
        *sequence += 1;
        Ok(opened)
    }

    pub fn down(&mut self, lane: u32, cursor: u64) -> String {
        let ticket = self.session.begin_poll(lane, cursor, self.now).unwrap();
        match self.session.poll_delivery(ticket, &NOBODY) {
            Poll::Ready(Ok(Delivery::Batch(batch, _))) => wire::describe(&batch),
            other => format!("{other:?}"),
        }
    }

    /// Reads from an endless backend for as long as that is allowed. Returns the bytes read.
    pub fn gorge(&mut self, id: u32, cx: &Context<'_>) -> usize {
        static CHUNK: [u8; 64 << 10] = [0; _];
        let mut total = 0;
        while let Poll::Ready(Some(allowed)) = self.session.poll_read(id, cx) {
            self.session.handle_read(id, CHUNK[..allowed].into());
            total += allowed;
        }
        total
    }
}

pub fn pool(limits: &[&str]) -> Arc<Pool> {
    Pool::new(Limits::with(limits).unwrap())
}
