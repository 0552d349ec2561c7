//! What a session replays, keeps, and asks of its server.

use std::path::Path;
use std::time::Duration;

use super::Session;
use crate::cassette::{Cassette, Chunk, Ending, Exchange, Provenance, Redactor, Request, Response};
use crate::replay::{Miss, Mode, PlayOptions, Player, Tape, Timing};

const GAP: Duration = Duration::from_millis(70);

/// A cassette that answers `GET /` with one chunk of `length` bytes.
fn cassette(length: usize, end: Ending) -> Cassette {
    let chunks = vec![Chunk { gap: GAP, bytes: vec![b'a'; length].into() }];
    let response = Response { chunks, end, ..Response::default() };
    let exchanges = vec![Exchange::new(Request::default(), response)];
    Cassette::new(Provenance::recorded_today("https://api.example.com"), exchanges)
}

fn replaying(cassette: Cassette) -> Session {
    Session::new(Player::new([(String::new(), cassette)], PlayOptions::default()))
}

/// A tape in `folder` that answers `GET /` with `aaa`.
fn tape(folder: &Path, mode: Mode) -> Tape {
    let path = folder.join("tape.yaml");
    Redactor::default().cassette(cassette(3, Ending::Finished)).save(&path).unwrap();
    Tape::new(path).mode(mode)
}

#[test]
fn writes_are_gathered_unless_a_reply_is_cut_or_has_a_chunk_of_over_1_mib() {
    let is_gathered = |length, end| replaying(cassette(length, end)).writes().gathered;
    assert!(is_gathered(1 << 20, Ending::Finished));
    assert!(!is_gathered((1 << 20) + 1, Ending::Finished));
    assert!(!is_gathered(1, Ending::Cut));
}

#[test]
fn a_tape_keeps_the_recorded_gaps_only_if_it_is_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let wait = |tape: Tape| {
        let session = tape.load().unwrap().into_session().unwrap();
        session.replay(&Request::default()).unwrap().duration()
    };
    let tape = tape(folder.path(), Mode::None);
    assert_eq!(wait(tape.clone()), Duration::ZERO);
    assert_eq!(wait(tape.timing(Timing::Recorded)), GAP);
}

#[test]
fn only_the_first_thousand_misses_are_kept() {
    let mut session = replaying(cassette(1, Ending::Finished));
    session.logs_misses = false;
    for number in 1..=1001 {
        session.keep_miss(Miss::new(number.to_string()));
    }
    assert_eq!(session.misses().pop(), Some(Miss::new("1000".into())));
}

#[cfg(feature = "record")]
#[tokio::test]
async fn a_session_that_keeps_no_requests_still_replays_before_it_records() {
    let serve = |session: Session| {
        let listener = crate::net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(std::sync::Arc::new(session).serve(listener, Default::default()));
        url
    };
    let service = serve(replaying(cassette(1, Ending::Finished)));
    let folder = tempfile::tempdir().unwrap();
    let tape = tape(folder.path(), Mode::NewEpisodes).upstream(service);
    let url = serve(tape.load().unwrap().into_session().unwrap());

    let client = crate::net::client::builder(&url.parse().unwrap()).build().unwrap();
    for expected in ["aaa", "a"] {
        assert_eq!(client.get(&url).send().await.unwrap().text().await.unwrap(), expected);
    }
}
