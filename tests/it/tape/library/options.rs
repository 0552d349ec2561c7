//! What each of a `Tape`'s options changes, and what a recording tape passes on.

use std::fs;
use std::future::ready;

use http::StatusCode;
use tabtape::cassette::{Cassette, Response, Rules};
use tabtape::replay::{Fault, Mode, Tape, TapeError, play};
use wiremock::MockServer;

use super::super::{reply, upstream};
use super::{counting_service, get, get_blocking, saved};
use crate::support::client;

#[test]
fn a_fault_spoils_a_replayed_reply() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/whole"])).mode(Mode::None);
    let tape = tape.fault(Fault::End(3)).start_blocking().unwrap();
    assert_eq!(get_blocking(&tape, "/whole"), "/wh");
}

#[test]
fn a_tapes_own_rules_keep_a_secret_out_of_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/one"])).mode(Mode::None);
    let rules = Rules::default().with_secret("hunter2");
    let tape = tape.rules(rules).allow_misses().start_blocking().unwrap();
    let miss = get_blocking(&tape, "/hunter2");
    assert_eq!(miss.lines().next(), Some("no recording matches GET /xxxxxx1"));
}

#[test]
fn an_empty_file_is_no_cassette_yet() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    fs::write(&path, "").unwrap();
    let started = Tape::new(path).mode(Mode::None).start_blocking();
    assert!(matches!(started, Err(TapeError::Missing(_))), "{started:?}");
}

#[tokio::test]
async fn a_recording_tape_keeps_the_requests_and_stores_its_matching() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    let tape = Tape::new(&path).upstream(counting_service()).mode(Mode::Once);
    let tape = tape.ignore("query.time").start().await.unwrap();
    assert_eq!(get(tape.uri(), "/a").await, "1");
    assert_eq!(Vec::from_iter(tape.requests().into_iter().map(|request| request.url)), ["/a"]);
    tape.finish().unwrap();
    assert_eq!(Cassette::load(path).unwrap().matching.ignore, ["query.time"]);
}

#[tokio::test]
async fn a_mounted_recording_passes_on_the_status_and_the_headers() {
    let created = || Response { status: StatusCode::CREATED, ..reply(&[("x-left", "9")], &["ok"]) };
    let service = upstream(move |_| ready(play(created())));
    let folder = tempfile::tempdir().unwrap();
    let server = MockServer::start().await;
    let tape = Tape::new(folder.path().join("tape.yaml")).upstream(service).mode(Mode::Once);
    let tape = tape.mount(&server).await.unwrap();
    let live = client().get(tape.uri()).send().await.unwrap();
    assert_eq!(live.status(), 201);
    assert_eq!(live.headers()["x-left"], "9");
}
