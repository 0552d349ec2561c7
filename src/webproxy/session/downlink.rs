//! Batches for the client: cut from a lane's queue, and kept until a cursor acknowledges them.

use std::num::NonZeroU32;
use std::task::{Context, Poll};
use std::time::Instant;

use bytes::Bytes;

use super::lane::{Batch, Queued};
use super::waker::wake;
use super::{LaneId, Refusal, Session, Violation};
use crate::webproxy::budget::Cost;
use crate::webproxy::frame::{Frame, HEADER, MAX_FRAMES};

/// A WebSocket pays no round trip for each batch, so it sends small ones, which stay in the cache.
const SOCKET_BATCH: usize = 256 << 10;

/// One poll of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    lane: LaneId,
    serial: u64,
}

/// How a poll ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Frames, and the cursor that acknowledges them.
    Batch(Bytes, u64),
    /// A newer poll has taken this one's place (WP-123).
    Superseded,
    /// The lane's stream has ended and nothing more will come (WP-136).
    Drained,
}

impl Session {
    /// Starts a poll. Its cursor either acknowledges the last batch or asks for it again.
    pub fn begin_poll(&mut self, id: LaneId, cursor: u64, now: Instant) -> Result<Ticket, Refusal> {
        let lane = self.lanes.get_mut(&id).ok_or(Refusal::Unknown)?;
        self.active_at = now;
        if cursor == lane.cursor {
            if let Some(batch) = lane.unacknowledged.take() {
                for (id, bytes) in batch.shares {
                    if let Some(stream) = self.streams.get_mut(&id) {
                        stream.backlog = stream.backlog.saturating_sub(bytes);
                        wake(&mut stream.waker);
                    }
                }
                self.budget.release_down(batch.cost);
            }
        } else if lane.unacknowledged.is_none() || cursor != lane.cursor - 1 {
            return Err(self.fail_with(id, Violation::Cursor));
        }
        lane.polls += 1;
        wake(&mut lane.waker);
        Ok(Ticket { lane: id, serial: lane.polls })
    }

    /// The answer to a poll, once there is one.
    pub fn poll_delivery(
        &mut self,
        ticket: Ticket,
        cx: &Context<'_>,
    ) -> Poll<Result<Delivery, Refusal>> {
        let lane = self.lanes.get(&ticket.lane).ok_or(Refusal::Unknown)?;
        if lane.polls != ticket.serial {
            return Poll::Ready(Ok(Delivery::Superseded));
        }
        if let Some(batch) = self.next_batch(ticket.lane) {
            return Poll::Ready(Ok(batch));
        }
        if self.tombstones.contains(&ticket.lane) {
            return Poll::Ready(Ok(Delivery::Drained));
        }
        self.poll_lane_gone(ticket.lane, cx).map(|()| Err(Refusal::Unknown))
    }

    /// Ready when the lane no longer exists, and its socket must be closed.
    pub fn poll_lane_gone(&mut self, lane: LaneId, cx: &Context<'_>) -> Poll<()> {
        let Some(lane) = self.lanes.get_mut(&lane) else { return Poll::Ready(()) };
        lane.waker = Some(cx.waker().clone());
        Poll::Pending
    }

    fn next_batch(&mut self, id: LaneId) -> Option<Delivery> {
        let lane = self.lanes.get_mut(&id)?;
        if let Some(batch) = &lane.unacknowledged {
            return Some(Delivery::Batch(batch.bytes.clone(), lane.cursor));
        }
        let mut bytes = Vec::new();
        let mut cost = Cost::default();
        let mut shares = Vec::new();
        while let Some(id) = lane.grants.pop_front_if(|_| cost.items < MAX_FRAMES) {
            let grant = self.streams.get_mut(&id).and_then(|stream| {
                stream.uplink_credit += stream.owed as usize;
                NonZeroU32::new(std::mem::take(&mut stream.owed))
            });
            match grant {
                Some(credit) => {
                    Frame::Window(id, credit).encode(&mut bytes);
                    cost += Cost::CONTROL;
                }
                None => self.budget.release_down(Cost::CONTROL),
            }
        }

        let target =
            if self.mode.has_sockets() { SOCKET_BATCH } else { self.budget.limits().batch_bytes };
        let mut count = 0;
        let mut size = bytes.len();
        for frame in lane.queue.iter().take(MAX_FRAMES - cost.items) {
            let length = HEADER + if let Queued::Data(_, data) = frame { data.len() } else { 0 };
            if size + length > target {
                break;
            }
            count += 1;
            size += length;
        }
        if size == 0 {
            return None;
        }
        bytes.reserve_exact(size - bytes.len());
        for frame in lane.queue.drain(..count) {
            cost += frame.cost();
            match &frame {
                Queued::Data(id, data) => {
                    Frame::Data(*id, data).encode(&mut bytes);
                    shares.push((*id, frame.cost().bytes));
                }
                Queued::Close(id) => Frame::Close(*id).encode(&mut bytes),
            }
        }
        if lane.queue.is_empty() {
            // Thousands of closed lanes are remembered, and none should keep a grown queue.
            lane.queue.shrink_to(4);
        }
        let bytes = Bytes::from(bytes);
        lane.cursor += 1;
        lane.unacknowledged = Some(Batch { bytes: bytes.clone(), cost, shares });
        Some(Delivery::Batch(bytes, lane.cursor))
    }
}
