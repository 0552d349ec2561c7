//! Recording again changes only the lines of what changed.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Ending, Provenance, Redactor};
use tabtape::replay::{RecordOptions, Recorder};

use super::super::{header_map, request};
use crate::support::{Server, client, tabtape};

/// Records one stream that arrives in `chunks`, and leaves the recorder unfinished.
fn record(path: &Path, options: RecordOptions, chunks: &[&str], gap_ms: u64) -> Recorder {
    let recorder = Recorder::create(path, RecordOptions { overwrite: true, ..options }).unwrap();
    let mut recording =
        recorder.begin(request("POST /chat", &[("x-api-key", "k3y")], "ada@example.org"));
    recording.head(http::StatusCode::OK, &header_map(&[("content-type", "text/event-stream")]));
    for chunk in chunks {
        std::thread::sleep(Duration::from_millis(gap_ms));
        recording.chunk(chunk.as_bytes());
    }
    recording.end(Ending::Finished);
    recorder
}

#[test]
fn the_same_traffic_changes_no_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    let file = |chunks: &[&str], gap_ms| {
        record(&path, RecordOptions::default(), chunks, gap_ms).finish().unwrap();
        fs::read_to_string(&path).unwrap()
    };
    let first = file(&["data: 1\n\n", "data: 2\n\n"], 2);
    let today = first.lines().find(|line| line.contains("date: ")).unwrap();
    let older = first.replace(today, &today.replace(" 20", " 19").replace("\"20", "\"19"));
    assert_ne!(older, first);
    fs::write(&path, &older).unwrap();
    assert_eq!(file(&["data: 1\n\nda", "ta: 2\n", "\n"], 7), older);

    let changed = file(&["data: 1\n\n", "data: 3\n\n"], 0);
    assert!(changed.contains(today) && changed.contains("data: 3"), "{changed}");
}

#[test]
fn a_changed_header_is_a_change_and_renews_the_date() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    record(&path, RecordOptions::default(), &["data: 1\n\n"], 0).finish().unwrap();
    let mut old = Cassette::load(&path).unwrap();
    old.provenance = Provenance::Recorded { origin: String::new(), date: "1999-12-31".into() };
    old.exchanges[0].response.headers.insert("x-version", 1.into());
    Redactor::default().cassette(old.clone()).save(&path).unwrap();

    record(&path, RecordOptions::default(), &["data: 1\n\n"], 0).finish().unwrap();
    assert_ne!(Cassette::load(&path).unwrap().provenance, old.provenance);
}

#[test]
fn the_same_requests_keep_their_old_order_and_equal_ones_their_new_replies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    let file = |calls: [(&str, &str); 3]| {
        let options = RecordOptions { overwrite: true, ..RecordOptions::default() };
        let recorder = Recorder::create(&path, options).unwrap();
        for (address, answer) in calls {
            let mut recording = recorder.begin(request("POST /", &[], address));
            recording.head(http::StatusCode::OK, &header_map(&[]));
            recording.chunk(answer.as_bytes());
            recording.end(Ending::Finished);
        }
        recorder.finish().unwrap();
        fs::read_to_string(&path).unwrap()
    };
    let [ada, bob] = ["ada@example.org", "bob@example.org"];
    let first = file([(ada, "one"), (bob, "two"), (ada, "three")]);
    assert_eq!(file([(bob, "two"), (ada, "one"), (ada, "three")]), first);
    let swapped = file([(ada, "three"), (ada, "one"), (bob, "two")]);
    let answers = ["three", "two", "one"].map(|answer| swapped.find(&format!("body: {answer}")));
    assert!(answers[0].is_some() && answers.is_sorted(), "{swapped}");
}

#[test]
fn a_draft_leaves_the_cassette_alone_until_it_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    let draft = folder.path().join("tape.yaml.new");
    let options = || RecordOptions { draft: Some(draft.clone()), ..RecordOptions::default() };
    let body = |path| Cassette::load(path).unwrap().exchanges[0].response.body();

    let first = record(&path, options(), &["good"], 0);
    assert!(!path.exists());
    first.finish().unwrap();
    assert!(!draft.exists());
    record(&path, options(), &["bad"], 0).finish_as_draft().unwrap();
    assert_eq!([&path, &draft].map(body), ["good", "bad"]);
}

#[tokio::test]
async fn what_the_gateway_records_replays_to_the_same_gateway() {
    for protocol in ["v1", "v3"] {
        let folder = tempfile::tempdir().unwrap();
        let serve = |arguments: &[&str]| {
            let mut command = tabtape(folder.path());
            command
                .args(["serve", "--protocol", protocol])
                .args(arguments)
                .env("TABBIT_API_KEY", "k3y");
            command.env(
                "TABBIT_COOKIE",
                format!("token={}", tabtape::fake::token("other", u32::MAX.into())),
            );
            Server::start(&mut command)
        };
        let answer = async |gateway: &Server| {
            let body = json!({"model": "Default", "messages": [{"role": "user", "content": "Hi"}]});
            let post = client().post(format!("{}/v1/chat/completions", gateway.url));
            let reply: Value =
                post.bearer_auth("k3y").json(&body).send().await.unwrap().json().await.unwrap();
            reply["choices"][0]["message"]["content"]
                .as_str()
                .unwrap_or_else(|| panic!("{reply}"))
                .to_owned()
        };
        let mut live = serve(&["--fake", "--record", "tape.yaml"]);
        let expected = answer(&live).await;
        assert!(live.terminate().success() && live.log().contains("hidden:"), "{}", live.log());

        let replay = Server::start(tabtape(folder.path()).args(["replay", "tape.yaml"]));
        assert_eq!(
            answer(&serve(&["--upstream", &replay.url])).await,
            expected,
            "{}",
            replay.log()
        );
    }
}
