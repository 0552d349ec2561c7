//! Whatever a client and a backend do, in any mode: bytes pass once and in order, within credit
//! and within the budgets, a repeated request changes nothing, and every charge is released.
//!
//! The first byte picks the mode. Each three after it are an action, its stream and its size.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use tabtape::conformance::webproxy::client::{pattern, wire};
use tabtape::webproxy::Mode;
use tabtape::webproxy::budget::{Budget, Cost, Pool, Usage};
use tabtape::webproxy::frame::{self, Frame};
use tabtape::webproxy::limits::Limits;
use tabtape::webproxy::session::{Delivery, INITIAL_WINDOW, Refusal, Session, Upload};

const LIMITS: [&str; 6] = [
    "body_bytes=256KiB",
    "batch_bytes=256KiB",
    "session_bytes=1700KiB",
    "session_items=4200",
    "session_streams=4",
    "tombstones=3",
];
const NOBODY: Context<'static> = Context::from_waker(Waker::noop());

pub fn holds(input: &[u8]) {
    let Some((first, mut actions)) = input.split_first() else { return };
    let (mode, now) = (Mode::ALL[usize::from(first % 4)], Instant::now());
    let pool = Pool::new(Limits::with(&LIMITS).unwrap());
    let session = Session::new(mode, Budget::new(pool.clone(), 0, usize::MAX), now);
    let (streams, sequences, cursors) = Default::default();
    let mut world = World { mode, now, pool, session, newest: 0, streams, sequences, cursors };
    let _ = world.session.attach_socket(0);

    while let Some((&[action, stream, size], rest)) = actions.split_first_chunk() {
        if action == u8::MAX {
            // The rest is a batch of any bytes, after which the streams' contents are unknown.
            let _ = world.upload(stream.into(), rest);
            break;
        }
        world.act(action, stream, size);
        world.check_budgets();
        actions = rest;
    }
    world.check_budgets();
    drop(world.session);
    assert_eq!(world.pool.usage(), Usage::default());
}

struct World {
    mode: Mode,
    now: Instant,
    pool: Arc<Pool>,
    session: Session,
    newest: u32,
    streams: HashMap<u32, Tally>,
    sequences: HashMap<u32, u64>,
    cursors: HashMap<u32, u64>,
}

#[derive(Default)]
struct Tally {
    sent: usize,
    written: usize,
    credited: usize,
    granted: usize,
    read: usize,
    delivered: usize,
    was_closed_by_client: bool,
}

impl World {
    fn act(&mut self, action: u8, stream: u8, size: u8) {
        let id = self.newest.saturating_sub(u32::from(stream % 4)).max(1);
        let size = 1 + usize::from(size).pow(2);
        let lane = self.lane(id);
        match action % 32 {
            _ if self.newest == 0 => self.open(),
            0..=1 => self.open(),
            2..=10 => {
                let data = pattern(id, self.tally(id).sent, size);
                if self.upload(lane, &wire::frame(wire::DATA, id, data)).is_ok() {
                    self.tally(id).sent += size;
                }
            }
            11..=14 => self.write(id, size),
            15..=23 => self.read(id, size),
            24..=26 => self.poll(lane),
            27 => {
                let credit = (size as u32).to_be_bytes();
                if self.upload(lane, &wire::frame(wire::WINDOW, id, &credit)).is_ok() {
                    self.tally(id).granted += size;
                }
            }
            28 => self.session.handle_connected(id),
            29 => {
                self.tally(id).was_closed_by_client = true;
                let _ = self.upload(lane, &wire::frame(wire::CLOSE, id, &[]));
            }
            30 => self.session.handle_disconnected(id),
            _ if self.mode == Mode::WebsocketLanes => self.session.handle_socket_lost(id, self.now),
            // A read that is allowed and still under way.
            _ => drop(self.session.poll_read(id, &NOBODY)),
        }
    }

    fn open(&mut self) {
        let id = self.newest + 1;
        let _ = self.session.attach_socket(id);
        if self.upload(self.lane(id), &wire::frame(wire::OPEN, id, &[])).is_ok() {
            self.newest = id;
        }
    }

    fn upload(&mut self, lane: u32, batch: &[u8]) -> Result<Vec<u32>, Refusal> {
        if self.mode.has_sockets() {
            return match self.session.poll_message(lane, batch, self.now, &NOBODY) {
                Poll::Ready(result) => result,
                Poll::Pending => Err(Refusal::Busy),
            };
        }
        let sequence = self.sequences.entry(lane).or_insert(1);
        let (upload, before) = (Upload::new(*sequence, batch), self.pool.usage());
        let result = self.session.handle_upload(lane, &upload, self.now);
        if result == Err(Refusal::Busy) {
            assert_eq!(self.pool.usage(), before, "a batch with no room took effect");
        }
        let opened = result?;
        *sequence += 1;
        let after = self.pool.usage();
        // An `OPEN` can only be repeated while its lane is remembered.
        if !matches!(frame::decode(batch).unwrap()[..], [Frame::Open(_), _, ..]) {
            assert_eq!(self.session.handle_upload(lane, &upload, self.now), Ok(Vec::new()));
        }
        assert_eq!(self.pool.usage(), after, "a repeated upload took effect");
        Ok(opened)
    }

    fn write(&mut self, id: u32, size: usize) {
        let Poll::Ready(Some(pieces)) = self.session.poll_write(id, &NOBODY) else { return };
        let (offered, tally) = (pieces.concat(), self.tally(id));
        let taken = &offered[..size.min(offered.len())];
        assert!(taken == pattern(id, tally.written, taken.len()), "the backend got other bytes");
        tally.written += taken.len();
        assert!(tally.written <= tally.sent);
        self.session.handle_written(id, taken.len());
    }

    fn read(&mut self, id: u32, size: usize) {
        let Poll::Ready(Some(allowed)) = self.session.poll_read(id, &NOBODY) else { return };
        let tally = self.tally(id);
        let bytes = pattern(id, tally.read, size.min(allowed));
        tally.read += bytes.len();
        assert!(tally.read <= INITIAL_WINDOW + tally.granted);
        self.session.handle_read(id, bytes.into());
    }

    fn poll(&mut self, lane: u32) {
        let cursor = *self.cursors.entry(lane).or_default();
        let mut poll = || {
            let ticket = self.session.begin_poll(lane, cursor, self.now).ok()?;
            Some(self.session.poll_delivery(ticket, &NOBODY))
        };
        let answer = poll();
        assert!(poll() == answer, "a repeated poll got another answer");
        let Some(Poll::Ready(Ok(Delivery::Batch(batch, next)))) = answer else { return };
        assert_eq!(next, cursor + 1);
        assert!(batch.len() <= self.pool.limits().batch_bytes);
        self.cursors.insert(lane, next);
        for frame in frame::decode(&batch).unwrap() {
            assert_eq!(self.lane(frame.stream()), lane);
            let tally = self.tally(frame.stream());
            match frame {
                Frame::Data(id, bytes) => {
                    assert!(bytes == pattern(id, tally.delivered, bytes.len()), "other bytes came");
                    tally.delivered += bytes.len();
                }
                Frame::Window(_, credit) => {
                    tally.credited += credit.get() as usize;
                    assert_eq!(tally.credited, tally.written);
                }
                Frame::Close(_) => {
                    assert!(tally.was_closed_by_client || tally.delivered == tally.read);
                }
                other => panic!("the relay sent {other:?}"),
            }
        }
    }

    fn check_budgets(&self) {
        let (usage, limits) = (self.pool.usage(), self.pool.limits());
        let budget = Cost { bytes: limits.session_bytes, items: limits.session_items };
        assert!(usage.queued.is_within(budget), "{usage:?}");
        assert!(usage.dials <= usage.streams && usage.streams <= limits.session_streams);
    }

    fn lane(&self, id: u32) -> u32 {
        if self.mode.has_lanes() { id } else { 0 }
    }

    fn tally(&mut self, id: u32) -> &mut Tally {
        self.streams.entry(id).or_default()
    }
}
