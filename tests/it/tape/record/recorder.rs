//! A `Recorder` that a client calls itself, with no proxy.

use std::thread;
use std::time::{Duration, Instant};

use http::StatusCode;
use tabtape::cassette::{Cassette, Ending, MAX_BODY_BYTES, Request};
use tabtape::replay::{RecordOptions, Recorder, Recording};

use super::super::{cassette, header_map, reply, request};
use super::saved;

/// Begins an exchange whose reply's head has arrived.
fn answered(recorder: &Recorder, sent: Request) -> Recording {
    let mut recording = recorder.begin(sent);
    recording.head(StatusCode::OK, &header_map(&[]));
    recording
}

fn get(path: &str) -> Request {
    request(&format!("GET {path}"), &[], "")
}

/// Finishes a recorder in memory, and tells each exchange's path and ending.
fn endings(recorder: &Recorder) -> Vec<String> {
    let recorded = recorder.finish().unwrap();
    assert_eq!(recorded.saved, recorded.exchanges.len());
    recorded
        .exchanges
        .iter()
        .map(|it| format!("{} {:?}", it.request.url, it.response.end))
        .collect()
}

#[test]
fn a_new_cassette_is_there_at_once_with_its_title_and_goes_if_it_stays_empty() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    let options = RecordOptions { title: Some("A chat".into()), ..RecordOptions::default() };
    let recorder = Recorder::create(&path, options).unwrap();
    let begun = saved(folder.path());
    assert_eq!((begun.title.as_deref(), begun.unfinished), (Some("A chat"), true));

    let told = recorder.finish().unwrap().to_string();
    assert_eq!(told, "nothing was recorded, so the file is as it was");
    assert!(!path.exists());
}

#[test]
fn a_folder_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tapes");
    std::fs::create_dir(&path).unwrap();
    let options = RecordOptions { overwrite: true, ..RecordOptions::default() };
    let error = Recorder::create(&path, options).err().unwrap();
    assert_eq!(error.to_string(), format!("{}: it is not a file", path.display()));
}

#[test]
fn adding_to_an_unfinished_cassette_finishes_it_and_counts_only_what_is_new() {
    let folder = tempfile::tempdir().unwrap();
    let kept = Cassette { unfinished: true, ..cassette([(get("/old"), reply(&[], &["ok"]))]) };
    let options = RecordOptions { kept: Some(kept), ..RecordOptions::default() };
    let recorder = Recorder::create(folder.path().join("tape.yaml"), options).unwrap();
    answered(&recorder, get("/new")).end(Ending::Finished);

    let told = recorder.finish().unwrap().to_string();
    assert_eq!(told, "saved 1 exchange; nothing had to be hidden");
    let finished = saved(folder.path());
    assert_eq!((finished.exchanges.len(), finished.unfinished), (2, false));
}

#[test]
fn an_upload_that_is_given_whole_is_stored_as_its_size_and_hash() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::create(folder.path().join("tape.yaml"), Default::default()).unwrap();
    answered(&recorder, request("PUT /f?X-Amz-Signature=5ig", &[], "abc")).end(Ending::Finished);
    recorder.finish().unwrap();
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        saved(folder.path()).exchanges[0].request.body,
        format!("<file: 3 bytes, sha256 {hash}>")
    );
}

#[test]
fn a_request_keeps_a_late_body_and_loses_the_headers_of_its_connection() {
    let headers = [("connection", "x-hop"), ("x-hop", "1"), ("te", "trailers"), ("accept", "*/*")];
    let recorder = Recorder::in_memory();
    let mut recording = answered(&recorder, request("POST /", &headers, ""));
    recording.request_body("late".into());
    recording.end(Ending::Finished);
    let stored = recorder.finish().unwrap().exchanges.remove(0).request;
    assert_eq!(stored, request("POST /", &[("accept", "*/*")], "late"));
}

#[test]
fn the_gaps_add_up_to_no_more_than_the_reply_took() {
    let recorder = Recorder::in_memory();
    let began = Instant::now();
    let mut recording = answered(&recorder, get("/"));
    thread::sleep(Duration::from_millis(2));
    for _ in 0..10 {
        recording.chunk(b"more");
    }
    let took = began.elapsed();
    recording.end(Ending::Open);
    assert!(recorder.finish().unwrap().exchanges[0].response.duration() <= took);
}

#[test]
fn a_reply_of_just_the_limit_is_whole() {
    let recorder = Recorder::in_memory();
    let mut recording = answered(&recorder, get("/"));
    recording.chunk(&vec![0; MAX_BODY_BYTES]);
    recording.end(Ending::Finished);
    assert_eq!(endings(&recorder), ["/ Finished"]);
}

#[test]
fn a_dropped_recording_ends_as_open_there_and_then() {
    let recorder = Recorder::in_memory();
    drop(answered(&recorder, get("/z")));
    answered(&recorder, get("/a")).end(Ending::Finished);
    // Had they overlapped, they would be sorted by path.
    assert_eq!(endings(&recorder), ["/z Open", "/a Finished"]);
}

#[test]
fn a_recording_from_before_a_finish_cannot_end_one_from_after_it() {
    let recorder = Recorder::in_memory();
    let before = answered(&recorder, get("/before"));
    assert_eq!(endings(&recorder), ["/before Open"]);

    let after = answered(&recorder, get("/after"));
    before.end(Ending::Cut);
    after.end(Ending::Finished);
    assert_eq!(endings(&recorder), ["/after Finished"]);
}

#[test]
fn settling_waits_for_a_reply_that_is_under_way() {
    let recorder = Recorder::in_memory();
    let mut recording = answered(&recorder, get("/"));
    thread::spawn(move || {
        for _ in 0..10_000 {
            recording.chunk(b"more");
        }
        recording.end(Ending::Finished);
    });
    recorder.settle(Duration::from_secs(600));
    assert_eq!(endings(&recorder), ["/ Finished"]);
}
