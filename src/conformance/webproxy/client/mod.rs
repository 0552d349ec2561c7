//! A headless client: the app and the bridge page in one.
//!
//! It reads a lane only while someone waits on it, so a caller decides exactly what the relay
//! sees. Everything that does arrive is held to the rules for frames, lanes, cursors and credit.

mod carrier;
mod endpoint;
mod lane;
mod requests;
pub mod wire;

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, LazyLock, Mutex};

use bytes::{Buf, Bytes};
use tokio::sync::Notify;

pub use self::endpoint::{Answer, Ask, Endpoint, Socket};
pub use self::lane::Lane;

use self::endpoint::locked;
use self::wire::{BYE, CLOSE, DATA, Frame, Id, OPEN, PING, PONG, WINDOW};
use super::stop::{Stop, fault, require};
use crate::webproxy::Mode;

/// A stream's first credit, each way.
pub const FIRST_CREDIT: usize = 4 << 20;
/// The most that the client puts in one `DATA` frame.
pub const PIECE: usize = 64 << 10;

/// One session.
pub struct Client {
    pub endpoint: Arc<Endpoint>,
    pub mode: Mode,
    pub token: String,
    /// How often a request is sent again after a network error.
    pub retries: usize,
    lanes: Mutex<HashMap<Id, Arc<Lane>>>,
    streams: Mutex<HashMap<Id, Stream>>,
    changed: Notify,
}

/// What has passed on one stream, in payload bytes.
#[derive(Debug, Default)]
pub struct Stream {
    pub sent: usize,
    pub credited: usize,
    pub received: usize,
    pub granted: usize,
    pub unread: VecDeque<Bytes>,
    pub is_closed: bool,
}

impl Stream {
    /// How much more may be sent.
    pub fn credit(&self) -> usize {
        (FIRST_CREDIT + self.credited).saturating_sub(self.sent)
    }
}

impl Client {
    /// The client of a session that exists already.
    pub fn new(endpoint: Arc<Endpoint>, mode: Mode, token: &str) -> Self {
        Self {
            endpoint,
            mode,
            token: token.into(),
            retries: 0,
            lanes: Mutex::default(),
            streams: Mutex::default(),
            changed: Notify::new(),
        }
    }

    /// Trades a bootstrap token for a session.
    pub async fn create(
        endpoint: Arc<Endpoint>,
        mode: Mode,
        bootstrap: &str,
    ) -> Result<Self, Stop> {
        let mut client = Self::new(endpoint, mode, "");
        let answer = client.post(&client.endpoint.create(bootstrap)).await?;
        let token = answer.header("x-session-token").filter(|_| answer.status == 200);
        client.token = token.ok_or_else(|| fault!("creation got {}", answer.status))?.into();
        Ok(client)
    }

    /// The lane that carries `stream`.
    pub fn lane(&self, stream: Id) -> Arc<Lane> {
        let id = self.mode.has_lanes().then_some(stream);
        let mut lanes = locked(&self.lanes);
        lanes.entry(id.unwrap_or(0)).or_insert_with(|| Arc::new(Lane::new(id))).clone()
    }

    /// Sends a batch on the lane of its first frame, and counts what it spends and grants.
    pub async fn send(&self, batch: impl Into<Bytes>) -> Result<(), Stop> {
        let batch = batch.into();
        let lane = self.lane(self.count(&batch)?);
        self.transmit(&lane, batch).await
    }

    /// Counts a batch as sent. Returns the stream of its first frame.
    pub fn count(&self, batch: &Bytes) -> Result<Id, Stop> {
        let frames = wire::split(batch.clone())?;
        let mut streams = locked(&self.streams);
        for Frame { kind, stream, payload } in &frames {
            let stream = streams.entry(*stream).or_default();
            match *kind {
                DATA => stream.sent += payload.len(),
                WINDOW => stream.granted += payload.clone().try_get_u32().unwrap_or(0) as usize,
                _ => {}
            }
        }
        Ok(frames.first().map_or(0, |frame| frame.stream))
    }

    /// Looks at a stream as it is now.
    pub fn stream<T>(&self, id: Id, look: impl FnOnce(&mut Stream) -> T) -> T {
        look(locked(&self.streams).entry(id).or_default())
    }

    /// Reads the stream's lane until `holds`. Several tasks may wait on one lane.
    pub async fn until(&self, id: Id, holds: impl Fn(&Stream) -> bool) -> Result<(), Stop> {
        let lane = self.lane(id);
        loop {
            let changed = self.changed.notified();
            // Both under one lock, or the awaited data and a `CLOSE` could arrive in between.
            let (is_met, is_closed) = self.stream(id, |stream| (holds(stream), stream.is_closed));
            if is_met {
                return Ok(());
            }
            require!(!is_closed, "stream {id} was closed");
            tokio::select! {
                biased;
                () = changed => {}
                mut downlink = lane.downlink.lock() => self.pump(&lane, &mut downlink).await?,
            }
        }
    }

    /// The next bytes of a stream, `limit` at most. No credit is returned for them.
    pub async fn read(&self, id: Id, limit: usize) -> Result<Bytes, Stop> {
        self.until(id, |stream| !stream.unread.is_empty()).await?;
        Ok(self.stream(id, |Stream { unread, .. }| {
            let piece = unread.front_mut().map(|piece| piece.split_to(limit.min(piece.len())));
            unread.pop_front_if(|piece| piece.is_empty());
            piece.unwrap_or_default()
        }))
    }

    /// Opens a stream to an echo backend, and requires every byte back once and in order.
    pub async fn transfer(&self, id: Id, size: usize) -> Result<(), Stop> {
        self.send(wire::frame(OPEN, id, &[])).await?;
        let writing = async {
            let mut sent = 0;
            while sent < size {
                self.until(id, |stream| stream.credit() > 0).await?;
                let room = self.stream(id, |stream| stream.credit());
                let piece = pattern(id, sent, room.min(size - sent));
                self.send(wire::frame(DATA, id, piece)).await?;
                sent += piece.len();
            }
            Ok(())
        };
        let reading = async {
            let mut received = 0;
            let mut granted = 0;
            while received < size {
                let piece = self.read(id, PIECE).await?;
                let is_right = piece == pattern(id, received, piece.len());
                require!(is_right, "stream {id} came back changed after {received} bytes");
                received += piece.len();
                if received - granted >= FIRST_CREDIT / 4 {
                    let credit = (received - granted) as u32;
                    granted = received;
                    self.send(wire::frame(WINDOW, id, &credit.to_be_bytes())).await?;
                }
            }
            require!(received == size, "stream {id} came back longer than it was sent");
            Ok(())
        };
        tokio::try_join!(writing, reading).map(drop)
    }

    /// Checks a batch from the relay and files its frames. Returns the `PONG`s that are due.
    fn accept(&self, lane: &Lane, batch: Bytes) -> Result<Vec<u8>, Stop> {
        let frames = wire::split(batch)?;
        let mut pongs = Vec::new();
        require!((1..=4096).contains(&frames.len()), "a batch has {} frames (WP-77)", frames.len());
        let mut streams = locked(&self.streams);
        for Frame { kind, stream: id, mut payload } in frames {
            require!(
                lane.id.is_none_or(|own| own == id),
                "stream {id} is on another's lane (WP-131)"
            );
            require!(payload.len() <= 1 << 20, "a payload has {} bytes (WP-75)", payload.len());
            match (kind, streams.get_mut(&id).filter(|_| id != 0), payload.len()) {
                (DATA, Some(stream), length @ 1..) => {
                    stream.received += length;
                    let is_allowed = stream.received <= FIRST_CREDIT + stream.granted;
                    require!(is_allowed, "stream {id} was sent more than its credit (WP-93)");
                    require!(!stream.is_closed, "stream {id} was sent DATA after CLOSE (WP-98)");
                    stream.unread.push_back(payload);
                }
                (WINDOW, Some(stream), 4) if payload != [0; 4][..] => {
                    stream.credited += payload.get_u32() as usize;
                    let is_earned = stream.credited <= stream.sent;
                    require!(is_earned, "stream {id} was credited more than it sent (WP-92)");
                }
                (CLOSE, Some(stream), 0) => stream.is_closed = true,
                (PING, _, _) if id == 0 => pongs.extend(wire::frame(PONG, 0, &payload)),
                (BYE, _, _) if id == 0 => return Err(fault!("the relay said BYE")),
                _ => {
                    let frame = wire::describe(&wire::frame(kind, id, &payload).into());
                    return Err(fault!("the relay sent a frame that it must not: {frame}"));
                }
            }
        }
        self.changed.notify_waiters();
        Ok(pongs)
    }
}

/// Up to one piece of a stream's test data, which differs between streams and along each.
pub fn pattern(stream: Id, offset: usize, limit: usize) -> &'static [u8] {
    /// A prime, so that no lost or repeated run of whole pieces goes unseen.
    const PERIOD: usize = 65_521;
    static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut noise = vec![0; PERIOD];
        rand::fill(&mut noise[..]);
        noise.repeat(3)
    });
    &NOISE[(offset + stream as usize * 257) % PERIOD..][..limit.min(PIECE)]
}
