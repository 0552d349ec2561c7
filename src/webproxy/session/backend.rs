//! A stream's dealings with its backend connection, and the credit that they earn and spend.

use std::task::{Context, Poll, ready};

use bytes::Bytes;

use super::lane::Queued;
use super::waker::wake;
use super::{INITIAL_WINDOW, Session};
use crate::webproxy::frame::StreamId;
use crate::webproxy::ledger::{CHUNK, Claim, Cost};

/// The most pieces offered to one vectored write.
const PIECES_PER_WRITE: usize = 32;
/// How far a stream reads ahead of its client, however much credit it is given.
const MAX_BACKLOG: usize = INITIAL_WINDOW;

/// One task drives each stream. `None` from a `poll_*` method means that the stream has ended.
impl Session {
    /// The backend has accepted the stream's connection.
    pub fn handle_connected(&mut self, id: StreamId) {
        if self.streams.get_mut(&id).is_some_and(|stream| std::mem::take(&mut stream.is_dialling)) {
            self.budget.release_dial();
        }
    }

    /// Ready when the stream has ended, and its connection must be dropped.
    pub fn poll_ended(&mut self, id: StreamId, cx: &Context<'_>) -> Poll<()> {
        self.streams.get_mut(&id).map_or(Poll::Ready(()), |stream| stream.park(cx))
    }

    /// The next bytes for the backend. They stay queued until [`Self::handle_written`].
    pub fn poll_write(&mut self, id: StreamId, cx: &Context<'_>) -> Poll<Option<Vec<Bytes>>> {
        let Some(stream) = self.streams.get_mut(&id) else { return Poll::Ready(None) };
        let mut pieces: Vec<_> = stream.to_backend.iter().take(PIECES_PER_WRITE).cloned().collect();
        let Some(first) = pieces.first_mut() else { return stream.park(cx) };
        *first = first.slice(stream.written..);
        Poll::Ready(Some(pieces))
    }

    /// The backend's socket took `count` bytes, and only now is their credit returned (WP-92).
    pub fn handle_written(&mut self, id: StreamId, count: usize) {
        let Some(lane) = self.lanes.get_mut(&self.lane_of(id)) else { return };
        let Some(stream) = self.streams.get_mut(&id) else { return };
        let was_owed = stream.owed > 0;
        let mut left = count;
        let mut freed = Cost::default();
        while let Some(piece) = stream.to_backend.front().filter(|_| left > 0) {
            let step = left.min(piece.len() - stream.written);
            left -= step;
            stream.owed += step as u32;
            stream.written += step;
            if stream.written == piece.len() {
                freed += Cost::of_frame(std::mem::take(&mut stream.written));
                stream.to_backend.pop_front();
            }
        }
        self.budget.release_up(freed);
        if stream.owed > 0 && !was_owed {
            self.budget.charge_control();
            lane.grants.push_back(id);
            wake(&mut lane.waker);
        }
    }

    /// How much may be read from the backend, once credit and the budgets allow anything (WP-93,
    /// WP-184). The room is held until [`Self::handle_read`].
    pub fn poll_read(&mut self, id: StreamId, cx: &Context<'_>) -> Poll<Option<usize>> {
        let Some(stream) = self.streams.get_mut(&id) else { return Poll::Ready(None) };
        if stream.reading.is_none() {
            let size = CHUNK.min(stream.downlink_credit as usize);
            // Parked either way, since an acknowledgement can turn a backlog into a first chunk.
            let parked = stream.park(cx);
            if size == 0 || stream.backlog >= MAX_BACKLOG {
                return parked;
            }
            let claim = if stream.backlog == 0 { Claim::FirstChunk } else { Claim::Backlog };
            ready!(self.budget.poll_claim(claim, Cost::of_frame(size), cx));
            stream.reading = Some(size);
        }
        Poll::Ready(stream.reading)
    }

    /// The read that [`Self::poll_read`] allowed gave these bytes, or none.
    pub fn handle_read(&mut self, id: StreamId, bytes: Bytes) {
        let Some(lane) = self.lanes.get_mut(&self.lane_of(id)) else { return };
        let Some(stream) = self.streams.get_mut(&id) else { return };
        let Some(allowed) = stream.reading.take() else { return };
        let mut unused = Cost::of_frame(allowed);
        if (1..=allowed).contains(&bytes.len()) {
            stream.downlink_credit -= bytes.len() as u32;
            let frame = Queued::Data(id, bytes);
            stream.backlog += frame.cost().bytes;
            unused -= frame.cost();
            lane.push(frame);
        }
        if unused != Cost::default() {
            self.budget.release_down(unused);
        }
    }

    /// The connection ended or was never made. What it sent still goes first (WP-96, WP-99).
    pub fn handle_disconnected(&mut self, id: StreamId) {
        if self.streams.contains_key(&id) {
            self.send_close(id);
        }
    }

    pub(super) fn send_close(&mut self, id: StreamId) {
        if let Some(lane) = self.lanes.get_mut(&self.lane_of(id)) {
            self.budget.charge_control();
            lane.push(Queued::Close(id));
        }
        self.end_stream(id);
    }
}
