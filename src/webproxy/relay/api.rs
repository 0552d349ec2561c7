//! The HTTP API: sessions in every mode, and the uploads and polls of the two HTTPS carriers.

use std::future::poll_fn;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use http::StatusCode;
use hyper::body::{Body, Incoming};
use tokio::time::timeout;

use super::gate::OCTET_STREAM;
use super::response::{Response, reply};
use super::{Relay, backend};
use crate::net::read_body;
use crate::webproxy::frame::{self, Frame};
use crate::webproxy::registry::Shared;
use crate::webproxy::session::{Delivery, LaneId, Refusal, Upload};
use crate::webproxy::token::Token;

/// WP-48.
const MAX_CREATE_BODY: usize = 64;

impl Relay {
    pub(super) async fn create(
        &self,
        bootstrap: &Token,
        address: IpAddr,
        body: &mut Incoming,
    ) -> Result<Response, Refusal> {
        if frame::decode(&self.read(body, MAX_CREATE_BODY).await?) != Ok(vec![Frame::Hello]) {
            return Err(Refusal::Unknown);
        }
        let (token, mode) = self.registry().create(bootstrap, address, Instant::now())?;
        let headers = [
            ("content-type", OCTET_STREAM),
            ("x-session-token", &token.expose()),
            ("x-down-cursor", "0"),
            ("x-carrier-mode", &mode.to_string()),
        ];
        Ok(reply(StatusCode::OK, &headers, Frame::Welcome.to_vec()))
    }

    pub(super) fn delete(&self, token: &Token) -> Result<Response, Refusal> {
        self.registry().delete(token, Instant::now())?;
        Ok(reply(StatusCode::NO_CONTENT, &[], ""))
    }

    pub(super) async fn upload(
        &self,
        token: &Token,
        lane: Option<LaneId>,
        sequence: u64,
        body: &mut Incoming,
    ) -> Result<Response, Refusal> {
        /// Frees the room even if the client leaves, and this future is dropped.
        struct Arriving<'a> {
            session: &'a Shared,
            size: usize,
        }
        impl Drop for Arriving<'_> {
            fn drop(&mut self) {
                self.session.lock().end_upload(self.size);
            }
        }

        let (session, lane) = self.find_lane(token, lane)?;
        let limit = self.limits().body_bytes;
        let size = body.size_hint().upper().map_or(limit, |size| size.min(limit as u64) as usize);
        session.lock().begin_upload(size)?;
        let _arriving = Arriving { session: &session, size };
        let was_in_order = sequence >= session.lock().last_upload(lane);
        let batch = self.read(body, limit).await?;
        let upload = Upload::new(sequence, &batch);
        let opened = {
            let mut session = session.lock();
            if was_in_order && sequence < session.last_upload(lane) {
                // The client retried and went on while this was arriving, which is no violation.
                return Err(Refusal::Unknown);
            }
            session.handle_upload(lane, &upload, Instant::now())?
        };
        backend::connect(&session, opened, self.limits());
        Ok(reply(StatusCode::NO_CONTENT, &[("x-up-ack", &sequence.to_string())], ""))
    }

    pub(super) async fn poll(
        &self,
        token: &Token,
        lane: Option<LaneId>,
        cursor: u64,
    ) -> Result<Response, Refusal> {
        let (session, lane) = self.find_lane(token, lane)?;
        let ticket = session.lock().begin_poll(lane, cursor, Instant::now())?;
        let delivery = poll_fn(|cx| session.lock().poll_delivery(ticket, cx));
        let unmoved = ("x-down-cursor", &*cursor.to_string());
        Ok(match timeout(self.limits().long_poll, delivery).await.ok().transpose()? {
            Some(Delivery::Batch(batch, next)) => {
                let headers =
                    [("content-type", OCTET_STREAM), ("x-down-cursor", &next.to_string())];
                reply(StatusCode::OK, &headers, batch)
            }
            Some(Delivery::Drained) => {
                reply(StatusCode::NO_CONTENT, &[unmoved, ("x-lane-closed", "1")], "")
            }
            Some(Delivery::Superseded) | None => reply(StatusCode::NO_CONTENT, &[unmoved], ""),
        })
    }

    /// A request in the style of another mode finds nothing, and harms nothing (WP-62, WP-128).
    fn find_lane(
        &self,
        token: &Token,
        lane: Option<LaneId>,
    ) -> Result<(Arc<Shared>, LaneId), Refusal> {
        let session = self.registry().find(token, Instant::now())?;
        if session.mode.has_sockets() || session.mode.has_lanes() != lane.is_some() {
            return Err(Refusal::Unknown);
        }
        Ok((session, lane.unwrap_or(0)))
    }

    /// A body that is empty, too long or too slow is refused, and the session lives (WP-111).
    async fn read(&self, body: &mut Incoming, limit: usize) -> Result<Bytes, Refusal> {
        let in_time = timeout(self.limits().body_deadline, read_body(body, limit)).await;
        match in_time.map_err(|_| Refusal::Unknown)? {
            Ok(bytes) if !bytes.is_empty() => Ok(bytes),
            _ => Err(Refusal::Unknown),
        }
    }
}
