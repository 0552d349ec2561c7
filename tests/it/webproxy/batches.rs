//! Where a session cuts its batches for the client.

use tabtape::conformance::webproxy::client::wire;
use tabtape::webproxy::Mode;
use tabtape::webproxy::frame::{self, Malformed};

use super::rig::{NOBODY, Rig, pool};

fn read_from_backend(rig: &mut Rig, id: u32, length: usize) {
    assert!(rig.session.poll_read(id, &NOBODY).is_ready());
    rig.session.handle_read(id, vec![b'*'; length].into());
}

#[test]
fn a_batch_takes_every_frame_that_fits_in_batch_bytes() {
    // With their headers, four such frames are 256 KiB.
    let quarter = (64 << 10) - 8;
    for (last, frames) in [(quarter, 4), (quarter + 1, 3)] {
        let mut rig = Rig::new(Mode::Https, &pool(&["batch_bytes=256KiB"]));
        rig.up(0, "OPEN 1").unwrap();
        for length in [quarter, quarter, quarter, last] {
            read_from_backend(&mut rig, 1, length);
        }
        assert_eq!(rig.down(0, 0), vec!["DATA 1 *65528"; frames].join(", "));
    }
}

#[test]
fn grants_count_towards_the_4096_frames_of_a_batch() {
    let limits = [
        "session_streams=5000",
        "relay_streams=5000",
        "dials=5000",
        "stream_burst=5000",
        "session_items=100000",
    ];
    let mut rig = Rig::new(Mode::Https, &pool(&limits));
    for ids in [1..=2000, 2001..=4000, 4001..=4097] {
        let frames = Vec::from_iter(ids.map(|id| format!("OPEN {id}, DATA {id} x")));
        rig.up(0, &frames.join(", ")).unwrap();
    }
    (1..=4097).for_each(|id| rig.session.handle_written(id, 1));
    read_from_backend(&mut rig, 1, 1);

    let first = rig.down(0, 0);
    assert!(first.ends_with("WINDOW 8 1, and 4088 more"), "{first}");
    assert_eq!(rig.down(0, 1), "WINDOW 4097 1, DATA 1 *");
}

#[test]
fn a_frame_may_have_any_24_bit_stream_and_a_payload_of_one_mebibyte() {
    for (batch, expected) in [
        ("OPEN 16777215", Ok(16_777_215)),
        ("DATA 1 *1048576", Ok(1)),
        ("DATA 1 *1048577", Err(Malformed::PayloadTooLong)),
    ] {
        let bytes = wire::assemble(batch).unwrap();
        assert_eq!(frame::decode(&bytes).map(|frames| frames[0].stream()), expected, "{batch}");
    }
}
