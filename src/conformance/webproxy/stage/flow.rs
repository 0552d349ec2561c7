//! Steps that push credit and queues to their ends. Stream 1 is loaded; stream 2 must keep moving.

use bytes::Bytes;

use super::Stage;
use crate::conformance::webproxy::backend::Order;
use crate::conformance::webproxy::client::wire::{self, DATA, Id, WINDOW};
use crate::conformance::webproxy::client::{FIRST_CREDIT, PIECE};
use crate::conformance::webproxy::{Stop, require};

/// More than the socket buffers between a relay and a backend that never reads can take.
const BEYOND_SOCKET_BUFFERS: usize = 16 << 20;
/// Each takes a whole window, and more in socket buffers. The reference's queue is full at eight.
const MOST_STREAMS_TO_FILL: Id = 24;

impl Stage<'_> {
    /// The client itself objects to any byte beyond its credit.
    pub async fn exhaust_downlink_credit(&self) -> Result<(), Stop> {
        self.order(1, Order::Push(vec![b'*'; FIRST_CREDIT].into()))?;
        self.order(1, Order::Push("first,second".into()))?;
        self.client.until(1, |stream| stream.received == FIRST_CREDIT).await?;
        self.client.stream(1, |stream| stream.unread.clear());
        for rest in [&b"first,"[..], b"second"] {
            self.echo(2).await?;
            self.client.send(wire::frame(WINDOW, 1, &(rest.len() as u32).to_be_bytes())).await?;
            self.receive(1, rest).await?;
        }
        Ok(())
    }

    /// A relay that credits bytes on receipt never lets the window close.
    pub async fn exhaust_uplink_credit(&self) -> Result<(), Stop> {
        self.order(1, Order::Deafen)?;
        loop {
            while let Some(batch) = self.next_load(1) {
                self.client.send(batch).await?;
            }
            // One byte from the backend brings with it whatever credit has been queued.
            self.order(1, Order::Push(".".into()))?;
            self.receive(1, b".").await?;
            let (credit, credited) = self.client.stream(1, |it| (it.credit(), it.credited));
            let is_possible = credited < BEYOND_SOCKET_BUFFERS;
            require!(is_possible, "{credited} bytes were credited, and the backend has read none");
            if credit == 0 {
                break;
            }
        }
        self.echo(2).await?;
        self.order(1, Order::Listen)?;
        self.backend_gets_all(1).await
    }

    pub async fn fill_queue(&mut self) -> Result<(), Stop> {
        for id in 1..=MOST_STREAMS_TO_FILL {
            self.open(id).await?;
            self.order(id, Order::Deafen)?;
        }
        for id in 1..=MOST_STREAMS_TO_FILL {
            // Credit that came back for what the socket buffers took must be spent too.
            for _ in 0..2 {
                if self.load_until_busy(id).await? {
                    return self.recover(id).await;
                }
                self.order(id, Order::Push(".".into()))?;
                self.receive(id, b".").await?;
            }
        }
        Err(Stop::Untestable(format!("{MOST_STREAMS_TO_FILL} stalled streams left the queue room")))
    }

    async fn load_until_busy(&self, id: Id) -> Result<bool, Stop> {
        let lane = self.client.lane(id);
        let mut uplink = lane.uplink.lock().await;
        while let Some(batch) = self.next_load(id) {
            let ask = self.endpoint.up(&self.client.token, lane.id, uplink.acknowledged + 1, batch);
            let answer = self.endpoint.exchange(&ask).await?;
            if answer.status == 503 {
                require!(answer.header("retry-after") == Some("1"), "the 503 lacks Retry-After: 1");
                return Ok(true);
            }
            require!(answer.status == 204, "an upload within its credit got {}", answer.status);
            self.client.count(&ask.body)?;
            uplink.acknowledged += 1;
        }
        Ok(false)
    }

    /// The backend reads again, and the number that got the 503 is used once more.
    async fn recover(&self, last: Id) -> Result<(), Stop> {
        (1..=last).try_for_each(|id| self.order(id, Order::Listen))?;
        for id in 1..=last {
            let sent = self.client.stream(id, |stream| stream.sent);
            self.backend_until(id, |it| it.received >= sent || it.is_closed).await?;
        }
        self.client.send(self.next_load(last).unwrap_or_default()).await?;
        self.backend_gets_all(last).await
    }

    /// As much `DATA` as the stream's credit allows, up to the smallest batch that relays take.
    fn next_load(&self, id: Id) -> Option<Bytes> {
        static FILLER: [u8; 4 * PIECE - 8] = [b'*'; _];
        let size = self.client.stream(id, |stream| stream.credit()).min(FILLER.len());
        (size > 0).then(|| wire::frame(DATA, id, &FILLER[..size]).into())
    }

    /// Ends the load with a mark, and counts what reached the backend up to it.
    async fn backend_gets_all(&self, id: Id) -> Result<(), Stop> {
        self.client.until(id, |stream| stream.credit() > 0).await?;
        self.client.send(wire::frame(DATA, id, b"!")).await?;
        self.backend_until(id, |it| it.last_byte == Some(b'!') || it.is_closed).await?;
        let sent = self.client.stream(id, |stream| stream.sent);
        let received = self.backend.connections.borrow()[self.connections[&id]].received;
        require!(received == sent, "the backend got {received} bytes of stream {id}, not {sent}");
        Ok(())
    }
}
