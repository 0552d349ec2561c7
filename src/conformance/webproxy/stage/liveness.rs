//! Steps that leave something waiting: a parked poll, a silent socket, a body that never ends.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{Either, select};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt, copy, sink};
use tokio_util::task::AbortOnDropHandle;

use super::Stage;
use crate::conformance::webproxy::client::wire::{self, DATA, Id};
use crate::conformance::webproxy::client::{Answer, Ask};
use crate::conformance::webproxy::script::Expect;
use crate::conformance::webproxy::{Stop, fault, require};

impl Stage<'_> {
    /// From outside, a poll is known to be parked only when it has displaced another.
    pub async fn park(&mut self, id: Id) -> Result<(), Stop> {
        let lane = self.client.lane(id);
        let cursor = lane.downlink.lock().await.cursor;
        let poll = || {
            let ask = self.endpoint.down(&self.client.token, lane.id, cursor);
            let endpoint = self.endpoint.clone();
            AbortOnDropHandle::new(tokio::spawn(async move { endpoint.exchange(&ask).await }))
        };
        let is_ordered = self.parked.contains_key(&id);
        let older = self.parked.remove(&id).unwrap_or_else(poll);
        let (displaced, parked) = match select(older, poll()).await {
            Either::Right(_) if is_ordered => return Err(fault!("the newer poll ended first")),
            Either::Left(ends) | Either::Right(ends) => ends,
        };
        let displaced: Answer = displaced.map_err(Stop::network)??;
        require!(displaced.status == 204, "the displaced poll got {}", displaced.status);
        let is_unmoved = displaced.header("x-down-cursor") == Some(&cursor.to_string());
        require!(is_unmoved, "the displaced poll did not get its own cursor back");
        self.parked.insert(id, parked);
        Ok(())
    }

    pub async fn parked(&mut self, id: Id, expect: &Expect) -> Result<(), Stop> {
        let poll = self.parked.remove(&id).ok_or_else(|| fault!("the case parked no poll"))?;
        self.judge(&poll.await.map_err(Stop::network)??, expect)
    }

    pub async fn pings(&self, id: Id, count: usize) -> Result<(), Stop> {
        let lane = self.client.lane(id);
        let mut downlink = lane.downlink.lock().await;
        while downlink.pings < count {
            self.client.pump(&lane, &mut downlink).await?;
        }
        Ok(())
    }

    pub async fn await_ping(&self) -> Result<(), Stop> {
        let mut socket = self.client.socket(self.client.lane(1).id).await?;
        let first = socket.next().await.and_then(Result::ok);
        require!(first.is_some_and(|it| it.is_ping()), "the socket ended with no ping");
        Ok(())
    }

    /// Reads beneath the WebSocket layer, which would answer pings.
    pub async fn stay_silent(&self) -> Result<(), Stop> {
        let mut socket = self.client.socket(self.client.lane(1).id).await?;
        let _ = copy(socket.get_mut(), &mut sink()).await;
        Ok(())
    }

    pub async fn stall_body(&self) -> Result<(), Stop> {
        let ask = self.endpoint.create(&self.values["bootstrap"]);
        let mut connection = self.endpoint.dial().await?;
        write_all_but_one_byte(&mut connection, &Ask { method: "PUT".into(), ..ask }).await?;
        let _ = copy(&mut connection, &mut sink()).await;
        let is_private = self.site.requests.borrow().is_empty();
        require!(is_private, "a request with an authentic secret reached the public site");
        Ok(())
    }

    /// The retry can overtake the first try, so this goes on with ever longer head starts.
    pub async fn overlap_uploads(&self) -> Result<(), Stop> {
        let lane = self.client.lane(1);
        for head_start in (0..13).map(|power| Duration::from_millis(1 << power)) {
            let mut uplink = lane.uplink.lock().await;
            uplink.acknowledged += 1;
            let batch = wire::frame(DATA, 1, b".").into();
            let ask = self.endpoint.up(&self.client.token, lane.id, uplink.acknowledged, batch);
            self.client.count(&ask.body)?;
            let mut first = self.endpoint.dial().await?;
            write_all_but_one_byte(&mut first, &ask).await?;
            tokio::time::sleep(head_start).await;
            let retry = self.endpoint.exchange(&ask).await?;

            first.write_all(b".").await.map_err(Stop::network)?;
            let mut line = [0; "HTTP/1.1 204".len()];
            first.read_exact(&mut line).await.map_err(Stop::network)?;
            drop(uplink);
            if retry.status == 503 {
                require!(retry.header("retry-after") == Some("1"), "the 503 lacks Retry-After: 1");
                require!(line.ends_with(b"204"), "the first try got {}", line.escape_ascii());
                return self.receive(1, b".").await;
            }
            require!(retry.status == 204, "the retry got {}", retry.status);
            self.receive(1, b".").await?;
        }
        Err(fault!("a retry is served while the first try is still arriving"))
    }
}

async fn write_all_but_one_byte(
    connection: &mut (impl AsyncWrite + Unpin),
    ask: &Ask,
) -> Result<(), Stop> {
    let request = ask.to_bytes();
    connection.write_all(&request[..request.len() - 1]).await.map_err(Stop::network)
}
