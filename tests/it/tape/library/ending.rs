//! What happens when a running tape is finished or dropped.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tabtape::cassette::MAX_BODY_BYTES;
use tabtape::replay::{Mode, RunningTape, Tape};

use super::{get_blocking, saved};

/// A running tape that answers `/one`.
fn running() -> RunningTape {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/one"]));
    tape.mode(Mode::None).start_blocking().unwrap()
}

/// Sends the text of a request. Returns the connection, and the reply up to its status.
fn send(tape: &RunningTape, request: &str) -> (TcpStream, [u8; 12]) {
    let mut socket = TcpStream::connect(&tape.uri()["http://".len()..]).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket.write_all(request.as_bytes()).unwrap();
    let mut start = [0; 12];
    socket.read_exact(&mut start).unwrap();
    (socket, start)
}

#[test]
fn dropping_a_tape_closes_its_connections() {
    let tape = running();
    let (mut socket, start) = send(&tape, "GET /one HTTP/1.1\r\nhost: a\r\n\r\n");
    assert_eq!(&start, b"HTTP/1.1 200");
    drop(tape);
    socket.read_to_end(&mut Vec::new()).expect("the connection ends");
}

#[test]
fn a_miss_does_not_hide_the_tests_own_panic() {
    let tape = running();
    get_blocking(&tape, "/other");
    let panic = catch_unwind(AssertUnwindSafe(move || {
        let _tape = tape;
        panic!("the test's own");
    }));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"the test's own"));
}

#[test]
fn a_request_over_the_limit_is_refused_and_fails_the_test() {
    let tape = running();
    get_blocking(&tape, "/one");
    let huge = format!("POST / HTTP/1.0\r\ncontent-length: {}\r\n\r\n", MAX_BODY_BYTES + 1);
    assert_eq!(&send(&tape, &huge).1, b"HTTP/1.0 413");
    insta::assert_snapshot!(tape.finish().unwrap_err(), @r"
    the test does not match its cassette
    miss: a request cannot be matched: the body is over the limit of 67108864 bytes
    tabtape: 1 request replayed, 1 missed, 0 recordings unused
    ");
}
