//! What the suite's client writes: frames in the cases' notation, test data and capabilities.

use tabtape::conformance::webproxy::client::{Endpoint, pattern, wire};

use super::{HOST, SECRET};

fn described(notation: &str) -> String {
    wire::describe(&wire::assemble(notation).unwrap().into())
}

#[test]
fn a_frame_is_described_as_a_case_would_write_it() {
    for frame in ["HELLO 0", "OPEN 1", "WINDOW 1 70000", "DATA 1 a", "DATA 1 four", "DATA 1 *41"] {
        assert_eq!(described(frame), frame);
    }
}

#[test]
fn an_odd_frame_is_described_with_its_bytes() {
    for (frame, expected) in [
        ("hex 10 000000 00000001 02", r"HELLO 0 \x02"),
        ("hex 02 000001 00000001 01", r"DATA 1 \x01"),
        ("hex 7e 000001 00000000", "0x7e 1"),
    ] {
        assert_eq!(described(frame), expected);
    }
}

#[test]
fn frames_after_the_eighth_are_only_counted() {
    let eight = ["OPEN 1"; 8].join(", ");
    assert_eq!(described("8 x OPEN 1"), eight);
    assert_eq!(described("9 x OPEN 1"), format!("{eight}, and 1 more"));
    assert_eq!(described("20 x OPEN 1"), format!("{eight}, and 12 more"));
}

/// Otherwise a relay that mixed up two streams could pass.
#[test]
fn a_streams_test_data_is_not_that_of_its_neighbour_even_when_shifted_a_little() {
    for shift in 0..100 {
        assert_ne!(pattern(1, shift, 32), pattern(2, 0, 32));
    }
}

#[test]
fn the_root_capability_leaves_out_the_base_path() {
    let secret = hex::decode(SECRET).unwrap();
    let mut endpoint = Endpoint::new(([127, 0, 0, 1], 0).into(), HOST);
    let at_the_root = endpoint.capability(&secret);
    endpoint.base_path = "a/b".into();
    assert_ne!(endpoint.capability(&secret), at_the_root);
    assert_eq!(endpoint.root_capability(&secret), at_the_root);
}
