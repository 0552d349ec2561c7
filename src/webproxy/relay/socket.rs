//! The two WebSocket carriers: one socket for each lane, with a batch in each binary message.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use http::header::SEC_WEBSOCKET_PROTOCOL;
use http::{Request, StatusCode};
use hyper::body::Incoming;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::time::{MissedTickBehavior, interval_at, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::connection::Connection;
use super::response::{Response, reply};
use super::{Relay, backend};
use crate::webproxy::budget::Pool;
use crate::webproxy::ledger::CHUNK;
use crate::webproxy::registry::Shared;
use crate::webproxy::session::{Delivery, LaneId, Refusal};
use crate::webproxy::token::Token;

type Socket = WebSocketStream<TokioIo<Upgraded>>;

impl Relay {
    pub(super) fn upgrade(
        &self,
        token: &Token,
        lane: LaneId,
        request: &mut Request<Incoming>,
        connection: &Connection,
    ) -> Result<Response, Refusal> {
        let empty = || reply(StatusCode::OK, &[], "").into_body();
        let mut response = create_response_with_body(request, empty).or(Err(Refusal::Unknown))?;
        let offer = request.headers()[SEC_WEBSOCKET_PROTOCOL].clone();
        response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, offer);

        let session = self.registry().find(token, Instant::now())?;
        session.lock().attach_socket(lane)?;
        let carrier = Carrier { session, lane, pool: self.pool.clone() };
        let upgraded = hyper::upgrade::on(request);
        connection.continue_as(async move {
            if let Ok(upgraded) = upgraded.await {
                carrier.run(upgraded).await;
            }
        });
        Ok(response)
    }
}

/// A lane with a socket attached. However the socket goes, dropping this tells the session.
struct Carrier {
    session: Arc<Shared>,
    lane: LaneId,
    pool: Arc<Pool>,
}

impl Carrier {
    async fn run(self, upgraded: Upgraded) {
        let limits = self.pool.limits();
        let config = WebSocketConfig::default()
            .read_buffer_size(CHUNK)
            .max_message_size(Some(limits.body_bytes))
            .max_frame_size(Some(limits.body_bytes))
            // Bounds the pongs owed to a peer that pings and does not read.
            .max_write_buffer_size(limits.batch_bytes + 4 * CHUNK);
        let socket = Socket::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config));
        let (mut sink, mut source) = socket.await.split();
        let finished = tokio::select! {
            biased;
            finished = self.send(&mut sink) => finished,
            _ = self.receive(&mut source) => None,
            () = poll_fn(|cx| self.session.lock().poll_lane_gone(self.lane, cx)) => None,
        };
        let deadline = limits.write_deadline;
        drop(self);
        if finished.is_some() {
            // Closing on unread input resets the connection, which would destroy a finished
            // lane's last frames on their way.
            let drain =
                async { while sink.close().await.is_ok() && source.next().await.is_some() {} };
            let _ = timeout(deadline, drain).await;
        }
        // A polite peer is owed a close frame, but a stalled one is not waited for.
        let _ = futures_util::FutureExt::now_or_never(sink.close());
    }

    /// Returns `Some` when the lane's stream has ended and all of it has been sent (WP-172).
    async fn send(&self, sink: &mut SplitSink<Socket, Message>) -> Option<()> {
        let limits = self.pool.limits();
        // Pings do not wait for an idle downlink, since a peer that only listens must be heard too.
        let mut pings = interval_at((Instant::now() + limits.long_poll).into(), limits.long_poll);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut cursor = 0;
        loop {
            let ticket = self.session.lock().begin_poll(self.lane, cursor, Instant::now()).ok()?;
            let message = tokio::select! {
                biased;
                _ = pings.tick() => Message::Ping(Bytes::new()),
                delivery = poll_fn(|cx| self.session.lock().poll_delivery(ticket, cx)) => {
                    let Delivery::Batch(batch, next) = delivery.ok()? else { return Some(()) };
                    cursor = next;
                    Message::Binary(batch)
                }
            };
            sink.send(message).await.ok()?;
        }
    }

    /// Returns when the peer leaves, falls silent (WP-157) or sends what it must not.
    async fn receive(&self, source: &mut SplitStream<Socket>) -> Option<()> {
        let limits = self.pool.limits();
        loop {
            let batch = match timeout(2 * limits.long_poll, source.next()).await.ok()??.ok()? {
                Message::Binary(batch) => batch,
                Message::Ping(_) | Message::Pong(_) => continue,
                _ => return None,
            };
            let applied = poll_fn(|cx| {
                self.session.lock().poll_message(self.lane, &batch, Instant::now(), cx)
            });
            let opened = timeout(limits.write_deadline, applied).await.ok()?;
            let opened = opened.inspect_err(|why| tracing::debug!("dropped a socket: {why}"));
            backend::connect(&self.session, opened.ok()?, limits);
        }
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        self.session.lock().handle_socket_lost(self.lane, Instant::now());
    }
}
