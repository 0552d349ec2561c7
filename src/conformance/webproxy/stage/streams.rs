//! Steps that use streams rightly or wrongly, and that watch the backend's side of them.

use bytes::Bytes;
use tokio_tungstenite::tungstenite::Message;

use super::Stage;
use crate::conformance::webproxy::backend::{Connection, Order};
use crate::conformance::webproxy::client::wire::{self, DATA, Id, OPEN};
use crate::conformance::webproxy::{Stop, fault, require};

/// Sent after everything else, to show where a stream's input ends.
const LAST_WORD: &str = "|end";

impl Stage<'_> {
    pub async fn open(&mut self, id: Id) -> Result<(), Stop> {
        let index = self.backend.connections.borrow().len();
        self.client.send(wire::frame(OPEN, id, &[])).await?;
        self.backend.until(|all| all.len() > index).await;
        self.connections.insert(id, index);
        Ok(())
    }

    pub async fn open_too_many(&self, id: Id) -> Result<(), Stop> {
        if let Err(Stop::Fault(_)) = self.client.attach(&self.client.lane(id)).await {
            return Ok(());
        }
        // If it is let in after all, its data comes back in place of the `CLOSE`.
        self.client.send(self.batch(&format!("OPEN {id}, DATA {id} admitted"))?).await?;
        self.closed(id).await
    }

    pub async fn echo(&self, id: Id) -> Result<(), Stop> {
        let text = format!("echo {id} from byte {}", self.client.stream(id, |stream| stream.sent));
        self.client.send(wire::frame(DATA, id, text.as_bytes())).await?;
        self.receive(id, text.as_bytes()).await
    }

    pub async fn receive(&self, id: Id, mut expected: &[u8]) -> Result<(), Stop> {
        while !expected.is_empty() {
            let piece = self.client.read(id, expected.len()).await?;
            expected = expected.strip_prefix(&*piece).ok_or_else(|| {
                let [piece, expected] =
                    [&*piece, expected].map(|it| it[..it.len().min(40)].escape_ascii());
                fault!("stream {id} got `{piece}` in place of `{expected}`")
            })?;
        }
        Ok(())
    }

    pub async fn closed(&self, id: Id) -> Result<(), Stop> {
        self.client.until(id, |stream| stream.is_closed || !stream.unread.is_empty()).await?;
        require!(
            self.client.stream(id, |it| it.unread.is_empty()),
            "stream {id} got DATA, not CLOSE"
        );
        Ok(())
    }

    /// Sends anything on the lane of stream 1, and says whether the relay put up with it.
    pub async fn offer(&self, batch: Bytes) -> Result<bool, Stop> {
        let lane = self.client.lane(1);
        self.client.attach(&lane).await?;
        // If the relay does accept it, the answers must not look unprovoked.
        let _ = self.client.count(&batch);
        if self.client.transmit(&lane, batch).await.is_err() {
            return Ok(false);
        }
        if !self.mode.has_sockets() {
            return Ok(true);
        }
        // A socket is read in order, so a pong shows that the batch has been dealt with.
        let mut downlink = lane.downlink.lock().await;
        let pongs = downlink.pongs;
        let _ = self.client.message(&lane, Message::Ping(Bytes::new())).await;
        while !downlink.is_over && downlink.pongs == pongs {
            self.client.pump(&lane, &mut downlink).await?;
        }
        Ok(!downlink.is_over)
    }

    pub async fn reject(&self, batch: Bytes) -> Result<(), Stop> {
        if self.offer(batch).await? {
            require!(self.mode.has_sockets(), "the batch was acknowledged");
            // A relay may answer pings on their own thread, and close a little later.
            self.drain(1).await?;
        }
        Ok(())
    }

    pub async fn reject_text(&self, batch: &Bytes) -> Result<(), Stop> {
        self.client.count(batch)?;
        let text = Message::text(String::from_utf8_lossy(batch).into_owned());
        self.client.message(&self.client.lane(1), text).await?;
        self.drain(1).await
    }

    pub async fn drop_socket(&self, id: Id) -> Result<(), Stop> {
        let lane = self.client.lane(id);
        lane.uplink.lock().await.socket = None;
        lane.downlink.lock().await.socket = None;
        Ok(())
    }

    /// Reads the stream's lane until the relay ends it.
    pub async fn drain(&self, id: Id) -> Result<(), Stop> {
        let lane = self.client.lane(id);
        let mut downlink = lane.downlink.lock().await;
        let mut polls = 0..100;
        while !downlink.is_over {
            require!(polls.next().is_some(), "the lane goes on and on");
            self.client.pump(&lane, &mut downlink).await?;
            let is_quiet = self.client.stream(id, |stream| stream.unread.is_empty());
            require!(is_quiet, "stream {id} still carries data");
        }
        Ok(())
    }

    pub fn order(&self, id: Id, order: Order) -> Result<(), Stop> {
        let sent = self.backend.connections.borrow()[self.index(id)?].orders.send(order);
        sent.map_err(|_| fault!("stream {id}'s connection to the backend was closed"))
    }

    pub async fn backend_until(
        &self,
        id: Id,
        holds: impl Fn(&Connection) -> bool,
    ) -> Result<(), Stop> {
        let index = self.index(id)?;
        self.backend.until(|all| holds(&all[index])).await;
        Ok(())
    }

    /// Whether or not the stream is still alive, nothing can be on its way when this compares.
    pub async fn backend_got(&self, id: Id, expected: &str) -> Result<(), Stop> {
        if self.client.send(wire::frame(DATA, id, LAST_WORD.as_bytes())).await.is_err() {
            self.endpoint.exchange(&self.endpoint.delete(&self.client.token)).await?;
        }
        let is_final = |it: &Connection| {
            it.is_closed || it.head.ends_with(LAST_WORD.as_bytes()) || it.received > it.head.len()
        };
        self.backend_until(id, is_final).await?;
        let head = self.backend.connections.borrow()[self.index(id)?].head.clone();
        let got = head.strip_suffix(LAST_WORD.as_bytes()).unwrap_or(&head);
        let shown = got[..got.len().min(80)].escape_ascii();
        require!(got == expected.as_bytes(), "the backend got `{shown}` in place of `{expected}`");
        Ok(())
    }

    /// A whole new session goes through the relay first, which gives a stray dial time to land.
    pub async fn count_connections(&mut self, expected: usize) -> Result<(), Stop> {
        self.connect().await?;
        self.client.transfer(1, 1).await?;
        let count = self.backend.connections.borrow().len() - 1;
        require!(count == expected, "the backend got {count} connections, not {expected}");
        Ok(())
    }

    fn index(&self, id: Id) -> Result<usize, Stop> {
        let index = self.connections.get(&id).copied();
        index.ok_or_else(|| fault!("the case is wrong: it has no step `open: {id}`"))
    }
}
