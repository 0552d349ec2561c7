//! What a recorder leaves when it is killed, and what it says when it is not.

use std::fs;
use std::future::ready;

use tabtape::cassette::Ending;
use tabtape::replay::play;

use super::super::{reply, run, stream, upstream};
use super::{post, record, saved};
use crate::support::client;

const SECRET: &str = "Zq8Xk2Lp9Vw4Rt7Ym3Nb";

#[tokio::test]
async fn a_value_that_turns_out_to_be_a_credential_is_gone_after_a_kill() {
    let url = upstream(|request| {
        ready(play(match request.url.path() {
            "/login" => reply(&[], &[format!(r#"{{"value":"{SECRET}"}}"#)]),
            "/events" => stream(&["data: 1\n\n"], Ending::Open),
            _ => reply(&[], &["ok"]),
        }))
    });
    for (between, path) in [(0, "me"), (9, "me"), (0, "events")] {
        let folder = tempfile::tempdir().unwrap();
        let recorder = record(folder.path(), &url);
        post(&format!("{}/login", recorder.url), "").await;
        for _ in 0..between {
            post(&recorder.url, "").await;
        }
        let get = client().get(format!("{}/{path}", recorder.url)).bearer_auth(SECRET);
        let mut live = get.send().await.unwrap();
        live.chunk().await.unwrap();
        drop(recorder);

        for file in fs::read_dir(folder.path()).unwrap() {
            assert!(!fs::read_to_string(file.unwrap().path()).unwrap().contains(SECRET));
        }
        assert_eq!(saved(folder.path()).exchanges.len(), 1 + between + usize::from(path == "me"));
        let (code, output) = run(folder.path(), &["cassette", "scan", "tape.yaml"]);
        assert!(code == 1 && output.contains("tape.yaml: it is unfinished"), "{output}");
        let (code, output) =
            run(folder.path(), &["cassette", "export", "tape.yaml", "--out=a.har"]);
        assert!(code == 2 && output.contains("it is unfinished"), "{output}");
    }
}

#[tokio::test]
async fn a_recording_ends_with_what_was_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = record(folder.path(), &upstream(|_| ready(play(reply(&[], &["ok"])))));
    let body = format!(r#"{{"password":"{SECRET}","to":"ada@example.org, bob@example.org"}}"#);
    post(&recorder.url, &body).await;
    recorder.terminate();
    let log = recorder.log();
    for line in [
        "tape.yaml: saved 1 exchange; hidden:",
        "1 credential in request body: the field password",
        "2 personal values in request body: an e-mail address (to keep: `keep: [\"*@*\"]`)",
    ] {
        assert!(log.contains(line), "{log}");
    }
    assert!(!log.contains(SECRET) && !log.contains("ada@"), "{log}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_upload_is_never_held() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = record(folder.path(), &upstream(|_| ready(play(reply(&[], &["ok"])))));
    let peak_mib = || {
        let status = fs::read_to_string(format!("/proc/{}/status", recorder.process.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() >> 10
    };
    let put = async |size| {
        let put = client().put(format!("{}/f?X-Amz-Signature=5ig", recorder.url));
        assert_eq!(put.body(vec![7; size]).send().await.unwrap().text().await.unwrap(), "ok");
    };
    put(1).await;
    let before = peak_mib();
    put(32 << 20).await;
    assert!(peak_mib() < before + 16, "{before} MiB, then {}", peak_mib());
    assert!(saved(folder.path()).exchanges[1].request.body.starts_with(b"<file: 33554432 bytes"));
}
