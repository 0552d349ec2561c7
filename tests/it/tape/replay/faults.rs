//! What a fault does to a reply's chunks and gaps.

use std::time::Duration;

use tabtape::cassette::Response;
use tabtape::replay::{Timing, prepare};

use super::super::{reply, text};

/// A reply of these chunks, each after so many milliseconds.
fn timed(chunks: &[(u64, &str)]) -> Response {
    let mut response = reply(&[], &Vec::from_iter(chunks.iter().map(|(_, text)| text)));
    for (chunk, (ms, _)) in response.chunks.iter_mut().zip(chunks) {
        chunk.gap = Duration::from_millis(*ms);
    }
    response
}

fn spoil(response: Response, fault: &str) -> Response {
    prepare(response, Timing::Recorded, &[fault.parse().unwrap()])
}

#[test]
fn a_pause_splits_a_chunk_only_if_it_falls_inside_one() {
    let recorded = || timed(&[(1, "ab"), (2, "cd")]);
    assert_eq!(spoil(recorded(), "pause:1:70"), timed(&[(1, "a"), (70, "b"), (2, "cd")]));
    assert_eq!(spoil(recorded(), "pause:2:70"), timed(&[(1, "ab"), (72, "cd")]));
}

#[test]
fn in_new_chunks_each_gap_stays_before_its_byte() {
    let recorded = timed(&[(1, "a"), (2, "bcdef"), (4, "gh")]);
    assert_eq!(spoil(recorded, "chunk:3"), timed(&[(3, "abc"), (0, "def"), (4, "gh")]));
}

#[test]
fn only_an_event_stream_has_events_to_repeat() {
    let plain = reply(&[], &["one\n\ntwo\n\n"]);
    assert_eq!(spoil(plain.clone(), "repeat:1"), plain);
}

#[test]
fn an_injected_status_says_that_it_is_one() {
    let spoilt = spoil(reply(&[], &["recorded"]), "status:503");
    assert_eq!(text(spoilt.body()), "injected fault: status 503\n");
}
