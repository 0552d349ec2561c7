//! The rules that cannot be seen from outside, or only in real minutes, on a clock of our own.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use tabtape::conformance::webproxy::client::wire;
use tabtape::webproxy::Mode;
use tabtape::webproxy::budget::{Budget, Cost, Pool};
use tabtape::webproxy::limits::Limits;
use tabtape::webproxy::registry::{Profile, Registry};
use tabtape::webproxy::session::{Delivery, Refusal, Session, Upload, Violation};
use tabtape::webproxy::token::TokenKey;

use super::SECRET;

const NOBODY: Context<'static> = Context::from_waker(Waker::noop());
const HERE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// A session in an HTTPS mode, driven in the suite's notation.
struct Rig {
    session: Session,
    sequences: [u64; 200],
    now: Instant,
}

impl Rig {
    fn new(mode: Mode, pool: &Arc<Pool>) -> Self {
        let (budget, now) = (Budget::new(pool.clone(), 0, usize::MAX), Instant::now());
        Self { session: Session::new(mode, budget, now), sequences: [0; _], now }
    }

    fn up(&mut self, lane: u32, batch: &str) -> Result<Vec<u32>, Refusal> {
        let (batch, sequence) =
            (wire::assemble(batch).unwrap(), &mut self.sequences[lane as usize]);
        let opened =
            self.session.handle_upload(lane, &Upload::new(*sequence + 1, &batch), self.now)?;
        *sequence += 1;
        Ok(opened)
    }

    fn down(&mut self, lane: u32, cursor: u64) -> String {
        let ticket = self.session.begin_poll(lane, cursor, self.now).unwrap();
        match self.session.poll_delivery(ticket, &NOBODY) {
            Poll::Ready(Ok(Delivery::Batch(batch, _))) => wire::describe(&batch),
            other => format!("{other:?}"),
        }
    }

    /// Reads from an endless backend for as long as that is allowed. Returns the bytes read.
    fn gorge(&mut self, id: u32, cx: &Context<'_>) -> usize {
        static CHUNK: [u8; 64 << 10] = [0; _];
        let mut total = 0;
        while let Poll::Ready(Some(allowed)) = self.session.poll_read(id, cx) {
            self.session.handle_read(id, CHUNK[..allowed].into());
            total += allowed;
        }
        total
    }
}

fn pool(limits: &[&str]) -> Arc<Pool> {
    Pool::new(Limits::with(limits).unwrap())
}

#[test]
fn data_beyond_the_credit_is_a_violation() {
    let mut rig = Rig::new(Mode::Https, &pool(&[]));
    rig.up(0, "OPEN 1, 4 x DATA 1 *1048576").unwrap();
    assert_eq!(rig.up(0, "DATA 1 x"), Err(Violation::Overdrawn(1).into()));
    assert!(rig.session.has_ended(rig.now));
}

#[test]
fn grants_merge_and_overtake_data() {
    let mut rig = Rig::new(Mode::Https, &pool(&[]));
    rig.up(0, "OPEN 1, OPEN 2, DATA 1 abcdef, DATA 2 z").unwrap();
    assert!(rig.session.poll_read(2, &NOBODY).is_ready());
    rig.session.handle_read(2, "queued".into());
    for (id, count) in [(1, 2), (2, 1), (1, 3)] {
        rig.session.handle_written(id, count);
    }
    assert_eq!(rig.down(0, 0), "WINDOW 1 5, WINDOW 2 1, DATA 2 queued");
}

#[test]
fn a_clients_close_drops_what_is_queued_and_gets_no_answer() {
    let pool = pool(&[]);
    let mut rig = Rig::new(Mode::Https, &pool);
    rig.up(0, "OPEN 1, DATA 1 unwritten").unwrap();
    assert_eq!(pool.usage().queued, Cost { bytes: 8 + 9 + 256, items: 1 });
    rig.gorge(1, &NOBODY);
    rig.up(0, "CLOSE 1").unwrap();
    assert_eq!((rig.down(0, 0).as_str(), pool.usage()), ("Pending", Default::default()));
}

#[test]
fn a_batch_is_charged_until_it_is_acknowledged_or_its_lane_is_forgotten() {
    let pool = pool(&["tombstones=1"]);
    let mut rig = Rig::new(Mode::HttpsLanes, &pool);
    rig.up(1, "OPEN 1").unwrap();
    rig.gorge(1, &NOBODY);
    rig.session.handle_disconnected(1);
    rig.down(1, 0);
    assert_eq!(pool.usage().queued.items, 64 + 1);
    rig.down(1, 1);
    assert_eq!(pool.usage().queued.items, 64 + 1 - 31);
    rig.up(2, "OPEN 2, CLOSE 2").unwrap();
    assert_eq!(pool.usage(), Default::default());
}

#[test]
fn no_number_of_stalled_lanes_stops_another_in_either_direction() {
    let pool = pool(&[]);
    let mut rig = Rig::new(Mode::HttpsLanes, &pool);
    for id in 1..=128 {
        rig.up(id, &format!("OPEN {id}, WINDOW {id} 4000000000")).unwrap();
        assert!((1..=4 << 20).contains(&rig.gorge(id, &NOBODY)), "stream {id}");
    }
    rig.up(128, "2 x DATA 128 *1048568").unwrap();
    assert!((30 << 20..=32 << 20).contains(&pool.usage().queued.bytes));
}

#[test]
fn a_full_uplink_leaves_the_downlink_room_and_takes_control_frames() {
    let mut rig = Rig::new(Mode::Https, &pool(&[]));
    let full = (1..).find(|id| rig.up(0, &format!("OPEN {id}, DATA {id} *1048576")).is_err());
    assert_eq!(full, Some(24));
    assert!(rig.gorge(1, &NOBODY) > 0);
    assert_eq!(rig.up(0, "DATA 1 *1048576"), Err(Refusal::Busy));
    rig.up(0, "WINDOW 1 1, CLOSE 2").unwrap();
    rig.up(0, "DATA 1 *1048576").unwrap();
}

#[test]
fn tiny_frames_and_refused_streams_run_into_the_item_limit() {
    let pool = pool(&[]);
    let mut rig = Rig::new(Mode::Https, &pool);
    rig.up(0, "OPEN 1").unwrap();
    assert_eq!((0..).find(|_| rig.up(0, "4096 x DATA 1 *1").is_err()), Some(3));
    rig.up(0, "CLOSE 1").unwrap();
    let opens =
        |round: u32| Vec::from_iter((2..4098).map(|id| format!("OPEN {}", id + round * 4096)));
    assert_eq!((0..9).find(|round| rig.up(0, &opens(*round).join(", ")).is_err()), Some(3));
    assert!(pool.usage().queued.items <= 16_384);
}

#[test]
fn the_relays_item_limit_counts_every_session() {
    let pool = pool(&["relay_items=9000", "relay_streams=8"]);
    let mut rigs = [(); 3].map(|()| Rig::new(Mode::Https, &pool));
    let upload = |rig: &mut Rig| rig.up(0, "OPEN 1, 4000 x DATA 1 *1");
    assert_eq!(rigs.each_mut().map(upload), [Ok(vec![1]), Ok(vec![1]), Err(Refusal::Busy)]);
    rigs[0].session.close();
    assert_eq!(upload(&mut rigs[2]), Ok(vec![1]));
}

#[test]
fn a_reader_that_the_relays_budget_stopped_is_woken_by_another_session() {
    struct Flag(AtomicBool);
    impl Wake for Flag {
        fn wake(self: Arc<Self>) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let pool = pool(&["relay_bytes=8MiB", "relay_streams=8"]);
    let [mut first, mut second] = [(); 2].map(|()| Rig::new(Mode::Https, &pool));
    let flag = Arc::new(Flag(AtomicBool::new(false)));
    let waker = flag.clone().into();
    first.up(0, "OPEN 1").unwrap();
    second.up(0, "OPEN 1").unwrap();
    let taken = first.gorge(1, &NOBODY) + second.gorge(1, &Context::from_waker(&waker));
    assert!(taken < 5 << 20 && !flag.0.load(Ordering::Relaxed));
    drop(first);
    assert!(flag.0.load(Ordering::Relaxed));
    assert!(second.gorge(1, &NOBODY) > 3 << 20);
}

#[test]
fn dials_and_the_stream_rate_are_limited() {
    let mut rig = Rig::new(Mode::Https, &pool(&["dials=1", "stream_rate=60", "stream_burst=2"]));
    assert_eq!(rig.up(0, "OPEN 1, OPEN 2"), Ok(vec![1]));
    rig.session.handle_connected(1);
    assert_eq!(rig.up(0, "OPEN 3, CLOSE 3, OPEN 4"), Ok(vec![3]));
    rig.now += Duration::from_millis(1100);
    assert_eq!(rig.up(0, "OPEN 5"), Ok(vec![5]));
    assert_eq!(rig.down(0, 0), "CLOSE 2, CLOSE 4");
}

#[test]
fn bodies_that_are_still_arriving_are_limited_too() {
    let mut rig = Rig::new(Mode::HttpsLanes, &pool(&[]));
    assert_eq!((1..).find(|_| rig.session.begin_upload(2 << 20).is_err()), Some(17));
    rig.session.end_upload(2 << 20);
    assert_eq!(rig.session.begin_upload(2 << 20), Ok(()));
}

fn registry(limits: &[&str]) -> (Registry, impl Fn(u64) -> Instant + use<>) {
    let backend = "127.0.0.1:1".parse().unwrap();
    let profile = Profile::only(SECRET.parse().unwrap(), backend, Mode::Https);
    let start = Instant::now();
    let registry = Registry::new(TokenKey::new(&[7; 32]), vec![profile], pool(limits));
    (registry, move |seconds| start + Duration::from_secs(seconds))
}

#[test]
fn tokens_and_sessions_last_two_minutes() {
    let (mut registry, at) = registry(&[]);
    let (bootstrap, _) = registry.issue(0, HERE, at(0)).unwrap();
    let (token, _) = registry.create(&bootstrap, HERE, at(119)).unwrap();
    assert_eq!(registry.create(&bootstrap, HERE, at(120)), Err(Refusal::Unknown));

    registry.find(&token, at(238)).unwrap().lock().begin_poll(0, 0, at(238)).unwrap();
    assert!(registry.find(&token, at(357)).is_ok());
    assert!(registry.find(&token, at(358)).is_err());
    registry.sweep(at(358));
    assert_eq!(registry.delete(&token, at(477)), Ok(()));
    assert_eq!(registry.delete(&token, at(478)), Err(Refusal::Unknown));
}

#[test]
fn tokens_and_sessions_are_limited_by_rate_and_address() {
    let limits = ["session_rate=6", "session_burst=1", "bootstrap_burst=3", "address_bootstraps=1"];
    let (mut registry, at) = registry(&limits);
    let mut issue = |last| registry.issue(0, [192, 0, 2, last].into(), at(0)).map(|(it, _)| it);
    let [Some(first), None, Some(second), Some(_), None] = [1, 1, 2, 3, 4].map(&mut issue) else {
        panic!("the wrong tokens were issued");
    };
    assert!(registry.create(&first, HERE, at(0)).is_ok());
    assert_eq!(registry.create(&second, HERE, at(9)), Err(Refusal::Busy));
    assert!(registry.create(&second, HERE, at(11)).is_ok());
}

#[test]
fn pages_are_limited_by_rate() {
    let (mut registry, at) = registry(&["bootstrap_rate=6", "bootstrap_burst=1"]);
    let issued = [0, 9, 11].map(|second| registry.issue(0, HERE, at(second)).is_some());
    assert_eq!(issued, [true, false, true]);
}

#[test]
fn a_flood_of_page_loads_displaces_only_the_oldest_unused_tokens() {
    let (mut registry, at) = registry(&[]);
    let (used, _) = registry.issue(0, HERE, at(0)).unwrap();
    let session = registry.create(&used, HERE, at(0)).unwrap();
    let (oldest, _) = registry.issue(0, HERE, at(0)).unwrap();
    let flood = Vec::from_iter((0..511).map(|load| registry.issue(0, HERE, at(1 + load / 10))));

    let (visitor, _) = registry.issue(0, [192, 0, 2, 99].into(), at(60)).unwrap();
    assert!(registry.create(&visitor, HERE, at(60)).is_ok());
    assert_eq!(registry.create(&oldest, HERE, at(60)), Err(Refusal::Unknown));
    assert!(registry.create(&flood[0].unwrap().0, HERE, at(60)).is_ok());
    assert_eq!(registry.create(&used, HERE, at(60)), Ok(session));
}
