//! The rules that cannot be seen from outside, or only in real minutes, on a clock of our own.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake};
use std::time::{Duration, Instant};

use tabtape::webproxy::Mode;
use tabtape::webproxy::budget::Cost;
use tabtape::webproxy::registry::{Profile, Registry};
use tabtape::webproxy::session::{Refusal, Violation};
use tabtape::webproxy::token::{Kind, TokenKey};

use super::SECRET;
use super::rig::{NOBODY, Rig, pool};

const HERE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

#[test]
fn data_beyond_the_credit_is_a_violation() {
    let mut rig = Rig::new(Mode::Https, &pool(&[]));
    rig.up(0, "OPEN 1, 4 x DATA 1 *1048576").unwrap();
    assert_eq!(rig.up(0, "DATA 1 x"), Err(Violation::Overdrawn(1).into()));
    assert!(rig.session.has_ended(rig.now));
}

#[test]
fn only_a_short_pong_may_come_on_stream_zero() {
    let unexpected = Err(Violation::UnexpectedFrame.into());
    for mode in [Mode::Https, Mode::HttpsLanes] {
        let upload = |batch| Rig::new(mode, &pool(&[])).up(0, batch);
        assert_eq!(upload("PONG 0 *64"), Ok(vec![]));
        for batch in ["PONG 0 *65", "PING 0", "HELLO 0", "WELCOME 0", "BYE 0"] {
            assert_eq!(upload(batch), unexpected, "{batch} in {mode}");
        }
    }
}

#[test]
fn a_session_has_no_more_sockets_than_it_may_have_streams() {
    let mut rig = Rig::new(Mode::WebsocketLanes, &pool(&["session_streams=2"]));
    let attached = [1, 2, 3].map(|lane| rig.session.attach_socket(lane));
    assert_eq!(attached, [Ok(()), Ok(()), Err(Refusal::Unknown)]);
}

#[test]
fn a_stream_is_charged_for_one_grant_however_many_writes_earned_it() {
    let pool = pool(&[]);
    let mut rig = Rig::new(Mode::Https, &pool);
    rig.up(0, "OPEN 1, DATA 1 abc").unwrap();
    // The frame is one item until its last byte is written, and the grant is another.
    for (written, items) in [(0, 1), (1, 2), (1, 2), (1, 1)] {
        rig.session.handle_written(1, written);
        assert_eq!(pool.usage().queued.items, items);
    }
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

#[test]
fn an_expired_token_no_longer_counts_against_its_address() {
    let (mut registry, at) = registry(&["address_bootstraps=1"]);
    let issued = [0, 119, 120].map(|second| registry.issue(0, HERE, at(second)).is_some());
    assert_eq!(issued, [true, false, true]);
}

#[test]
fn closing_the_registry_ends_a_session_that_a_carrier_still_holds() {
    let (mut registry, at) = registry(&[]);
    let (bootstrap, _) = registry.issue(0, HERE, at(0)).unwrap();
    let (token, _) = registry.create(&bootstrap, HERE, at(0)).unwrap();
    let session = registry.find(&token, at(0)).unwrap();
    registry.close();
    assert!(session.lock().has_ended(at(0)));
}

#[test]
fn tokens_hash_apart_but_look_alike_in_a_log() {
    let key = TokenKey::new(&[7; 32]);
    let tokens = [1, 2].map(|byte| key.sign(Kind::Session, [byte; 16]));
    let hasher = RandomState::new();
    assert_ne!(hasher.hash_one(tokens[0]), hasher.hash_one(tokens[1]));
    assert_eq!(format!("{tokens:?}"), "[Token(..), Token(..)]");
}
