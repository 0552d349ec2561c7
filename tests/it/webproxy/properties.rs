//! Runs the fuzz targets' properties.

#[path = "../properties/webproxy_frames.rs"]
mod frames;
#[path = "../properties/webproxy_session.rs"]
mod session;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tabtape::conformance::webproxy::client::wire;

use crate::support::{replay_seeds, seeded};

fn batch() -> impl Strategy<Value = Vec<u8>> {
    let kinds = select(&[1, 2, 2, 2, 3, 4, 5, 6, 0x10, 0x11, 0x1f, 0x7e][..]);
    let payloads = select(vec![&[][..], &[1], &[0; 4], &[0, 1, 0, 0], b"payload"]);
    let frame = (kinds, select(&[0, 1, 0xff_ffff][..]), payloads);
    let frames = vec(frame.prop_map(|(kind, id, payload)| wire::frame(kind, id, payload)), 0..3);
    (frames, prop_oneof![Just(Vec::new()), vec(any::<u8>(), 1..10)])
        .prop_map(|(frames, tail)| [frames.concat(), tail].concat())
}

proptest! {
    #![proptest_config(seeded(1000))]
    #[test]
    fn frames_round_trip(batch in batch()) {
        frames::holds(&batch);
    }
}

proptest! {
    #![proptest_config(seeded(100))]
    #[test]
    fn sessions_keep_their_promises(actions in vec(0..u8::MAX, 1..600), last in batch()) {
        let whole = 1 + (actions.len() - 1) / 3 * 3;
        session::holds(&[&actions[..whole], &[u8::MAX, 0, 0], &last].concat());
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("webproxy_frames", frames::holds);
    replay_seeds("webproxy_session", session::holds);
}
