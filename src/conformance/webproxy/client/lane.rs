//! The state of one lane, in each direction.

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{SplitSink, SplitStream};
use tokio::sync::Mutex;
use tokio_tungstenite::tungstenite::Message;

use super::endpoint::{Answer, Socket};
use super::requests::BINARY;
use super::wire::Id;
use crate::conformance::webproxy::stop::{Stop, require};

/// One carrier channel.
pub struct Lane {
    /// `None` in the modes without lanes.
    pub id: Option<Id>,
    pub uplink: Mutex<Uplink>,
    pub downlink: Mutex<Downlink>,
}

#[derive(Default)]
pub struct Uplink {
    pub acknowledged: u64,
    pub socket: Option<SplitSink<Socket, Message>>,
}

#[derive(Default)]
pub struct Downlink {
    pub cursor: u64,
    pub pings: usize,
    pub pongs: usize,
    /// The relay closed the socket, or said `X-Lane-Closed`.
    pub is_over: bool,
    pub socket: Option<SplitStream<Socket>>,
}

impl Lane {
    pub(super) fn new(id: Option<Id>) -> Self {
        Self { id, uplink: Mutex::default(), downlink: Mutex::default() }
    }

    /// Makes `socket` this lane's.
    pub async fn adopt(&self, socket: Socket) {
        let (sink, source) = socket.split();
        self.uplink.lock().await.socket = Some(sink);
        self.downlink.lock().await.socket = Some(source);
    }
}

impl Downlink {
    /// Checks a poll's answer against WP-118 and WP-119, and returns its batch, if it has one.
    pub(super) fn accept_poll(&mut self, answer: Answer) -> Result<Option<Bytes>, Stop> {
        require!([200, 204].contains(&answer.status.as_u16()), "a poll got {}", answer.status);
        let is_batch = answer.status == 200;
        let next = self.cursor + u64::from(is_batch);
        let cursor = answer.header("x-down-cursor").unwrap_or("missing");
        require!(cursor == next.to_string(), "X-Down-Cursor is {cursor}, and should be {next}");
        let kind = answer.header("content-type").unwrap_or("missing");
        require!(!is_batch || kind == BINARY, "a batch's Content-Type is {kind} (WP-43)");
        self.cursor = next;
        self.is_over = !is_batch && answer.header("x-lane-closed") == Some("1");
        Ok(is_batch.then_some(answer.body))
    }
}
