//! The SSE decoder's properties and limit. Its examples are in the `vectors` suite.

#[path = "properties/sse.rs"]
mod property;

use proptest::prelude::*;
use proptest::sample::select;
use tabtape::sse::{Decoder, TooLong};

use crate::support::{replay_seeds, seeded};

const PIECES: &[&[u8]] = &[
    b"data",
    b"data: ",
    b"event: ",
    b"id: ",
    b"retry: ",
    b":",
    b" ",
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"\xef\xbb\xbf",
    b"\xe9\x9b\xa8",
    b"\xe9",
    b"\0",
    b"+",
    b"42",
    b"text",
];

proptest! {
    #![proptest_config(seeded(1000))]
    #[test]
    fn any_split_gives_one_result(pieces in prop::collection::vec(select(PIECES), 0..30)) {
        property::holds(&pieces.concat());
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("sse", property::holds);
}

#[test]
fn the_limit_covers_a_line_and_an_event() {
    let feed = |stream: &str| Decoder::with_limit(10).feed(stream.as_bytes(), |_| {});
    assert_eq!(feed("data:12345\n\n"), Ok(()));
    assert_eq!(feed("data:123456"), Err(TooLong { limit: 10 }));
    assert_eq!(feed("data:12345\ndata:1234\n"), Ok(()));
    assert_eq!(feed("data:12345\ndata:12345\n"), Err(TooLong { limit: 10 }));
}

#[test]
fn the_default_limit_is_16_mib() {
    let line = vec![b':'; (16 << 20) + 1];
    assert_eq!(Decoder::default().feed(&line, |_| {}), Err(TooLong { limit: 16 << 20 }));
}

#[test]
fn any_part_of_an_event_makes_the_stream_unfinished() {
    for (stream, unfinished) in
        [("da", true), ("data: a\n", true), ("event: a\n", true), ("data: a\n\n: note\n", false)]
    {
        let mut decoder = Decoder::default();
        decoder.feed(stream.as_bytes(), |_| {}).unwrap();
        assert_eq!(decoder.is_mid_event(), unfinished, "{stream:?}");
    }
}
