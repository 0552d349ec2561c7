//! The client's four carriers: a lane is numbered uploads and polls, or a WebSocket.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use http::HeaderMap;
use tokio_tungstenite::tungstenite::Message;

use super::lane::{Downlink, Lane};
use super::wire::Id;
use super::{Answer, Ask, Client, Socket};
use crate::conformance::Hop;
use crate::conformance::webproxy::stop::{Stop, fault, require};

impl Client {
    /// Opens the lane's socket, if the mode has sockets and it has none yet.
    pub async fn attach(&self, lane: &Lane) -> Result<(), Stop> {
        if self.mode.has_sockets() && lane.uplink.lock().await.socket.is_none() {
            lane.adopt(self.socket(lane.id).await?).await;
        }
        Ok(())
    }

    /// A new socket, which is the caller's alone.
    pub async fn socket(&self, lane: Option<Id>) -> Result<Socket, Stop> {
        let ask = self.endpoint.upgrade(&self.token, lane);
        let mut answer = self.endpoint.exchange(&ask).await?;
        let socket =
            answer.socket.take().ok_or_else(|| fault!("an upgrade got {}", answer.status))?;
        let name = "sec-websocket-protocol";
        require!(answer.header(name) == ask.header(name), "the handshake has another subprotocol");
        Ok(socket)
    }

    /// Sends any bytes as the lane's next batch.
    pub async fn transmit(&self, lane: &Lane, batch: Bytes) -> Result<(), Stop> {
        if self.mode.has_sockets() {
            return self.message(lane, Message::Binary(batch)).await;
        }
        let mut uplink = lane.uplink.lock().await;
        let sequence = uplink.acknowledged + 1;
        let answer = self.post(&self.endpoint.up(&self.token, lane.id, sequence, batch)).await?;
        require!(answer.status == 204, "upload {sequence} got {}", answer.status);
        let ack = answer.header("x-up-ack").unwrap_or("missing");
        require!(ack == sequence.to_string(), "the X-Up-Ack of upload {sequence} is {ack}");
        uplink.acknowledged = sequence;
        Ok(())
    }

    /// Sends any message on the lane's socket.
    pub async fn message(&self, lane: &Lane, message: Message) -> Result<(), Stop> {
        self.attach(lane).await?;
        self.record(Hop::FromClient, lane, &message);
        let mut uplink = lane.uplink.lock().await;
        let socket = uplink.socket.as_mut().ok_or_else(|| fault!("the lane has no socket"))?;
        socket.send(message).await.map_err(Stop::network)
    }

    /// Makes one poll, or reads one message.
    pub async fn pump(&self, lane: &Lane, downlink: &mut Downlink) -> Result<(), Stop> {
        require!(!downlink.is_over, "the relay closed the carrier");
        let Some(socket) = &mut downlink.socket else {
            let poll = self.endpoint.down(&self.token, lane.id, downlink.cursor);
            return match downlink.accept_poll(self.post(&poll).await?)? {
                Some(batch) => self.deliver(lane, batch).await,
                None => Ok(()),
            };
        };
        let message = socket.next().await.and_then(Result::ok).unwrap_or(Message::Close(None));
        self.record(Hop::ToClient, lane, &message);
        match message {
            Message::Binary(batch) => self.deliver(lane, batch).await?,
            Message::Ping(_) => downlink.pings += 1,
            Message::Pong(_) => downlink.pongs += 1,
            Message::Close(_) => downlink.is_over = true,
            _ => return Err(fault!("the relay sent a text message")),
        }
        Ok(())
    }

    async fn deliver(&self, lane: &Lane, batch: Bytes) -> Result<(), Stop> {
        let pongs = self.accept(lane, batch)?;
        if pongs.is_empty() { Ok(()) } else { self.transmit(lane, pongs.into()).await }
    }

    /// Sends the same request until it is answered with something other than 503.
    pub async fn post(&self, ask: &Ask) -> Result<Answer, Stop> {
        let mut retries = 0..self.retries;
        loop {
            match self.endpoint.exchange(ask).await {
                Ok(answer) if answer.status == 503 => {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                Err(Stop::Network(_)) if retries.next().is_some() => {}
                settled => return settled,
            }
        }
    }

    fn record(&self, hop: Hop, lane: &Lane, message: &Message) {
        let kind = match message {
            Message::Binary(_) => "message",
            Message::Ping(_) => "ping",
            Message::Pong(_) => "pong",
            Message::Close(_) => "end",
            _ => "text",
        };
        let summary = format!("{kind} on socket {}", lane.id.unwrap_or(0));
        self.endpoint.record(hop, summary, &HeaderMap::new(), &message.clone().into_data());
    }
}
