//! What `capture`, `diff` and `check --cassettes` say on the day that Tabbit changes.

use std::fs;
use std::io::Write;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::harmless::greeting;
use super::middlebox::{Layer, reply};
use super::mutations::{Way, change_field};
use super::upstream::{Mind, SOUND_MIND, Upstream};
use super::user::User;
use super::wire::{COMPLETION, JOIN, SUBMIT};
use crate::mock;

const JSON: &str = "application/json";
const CAPTURE: &str = "capture --out new --yes @";
/// A case that the capture has no bearing on.
const CHECK: &str = "check --cassettes new --filter upstream/account/user";

#[tokio::test]
async fn chats_that_worked_and_now_get_499_are_breaking() {
    let user = User::after_change(Layer::default().request(|call| {
        let is_chat = call.is(COMPLETION) || call.is(JOIN);
        is_chat.then(|| reply(499, JSON, json!({ "message": "Invalid signature" })))
    }));
    let user = user.await;
    user.expect(CAPTURE, 1, &["15 flows ran, 10 failed"]).await;
    let said = [
        "Breaking\n  POST /api/v1/chat/completion\n    flow now gets 499",
        "  POST /api/v3/chat/rooms/{id}/join\n    flow now gets 499",
        "failed-v3",
    ];
    user.expect("diff old new", 1, &said).await;
    user.expect("diff builtin new", 1, &said).await;
    user.expect(CHECK, 1, &["UP-17", "Tabbit has changed", COMPLETION, "499"]).await;
}

#[tokio::test]
async fn a_492_for_a_header_that_we_lack_is_inconclusive() {
    let refusal = reply(429, JSON, json!({ "code": 492, "message": "Welcome to Tabbit Browser!" }));
    let user = User::after_change(Layer::answering(SUBMIT, refusal)).await;
    user.expect(CAPTURE, 1, &["Not run: resume"]).await;
    let said = [SUBMIT, "now gets 429", "492", "Welcome to Tabbit Browser!", "stopped before it"];
    user.expect("diff old new", 2, &said).await;
    user.expect("diff builtin new --json", 2, &[r#""verdict": "inconclusive""#]).await;
    user.expect(CHECK, 1, &["inconclusive", "Welcome to Tabbit Browser!", "capture/cancel"]).await;
}

#[tokio::test]
async fn a_missing_flow_is_inconclusive() {
    let user = User::after_change(Layer::default()).await;
    user.expect(CAPTURE, 0, &[]).await;
    user.expect("diff old new", 0, &["No drift in 17 flows"]).await;
    fs::remove_file(user.path("new/v3-resume.yaml")).unwrap();
    let said = ["is missing", "v3-resume"];
    user.expect(CHECK, 1, &said).await;
    user.expect("diff old new", 2, &said).await;
    user.expect("diff builtin new", 2, &said).await;
    fs::remove_file(user.path("new/capture.json")).unwrap();
    user.expect("diff builtin new", 2, &said).await;

    // A capture of some flows answers for those, but does not stand for a whole one.
    user.expect("capture v1 --out some --yes @", 0, &[]).await;
    user.expect("diff builtin some", 0, &["No drift in 1 flow"]).await;
    user.expect("diff old some", 2, &said).await;
    user.expect("diff old some/v1-plain.yaml", 0, &[]).await;
}

#[tokio::test]
async fn a_failure_in_format_1_is_known_by_its_name() {
    let user = User::after_change(Layer::default()).await;
    fs::create_dir(user.path("new")).unwrap();
    let failed = "tabtape: 1
provenance: { recorded: { origin: https://web.tabbit.ai, date: 2026-12-01 } }
exchanges:
  - request: { method: POST, url: /api/v1/chat/completion }
    response: { status: 499, end: finished }
";
    fs::write(user.path("new/failed-v1.yaml"), failed).unwrap();
    fs::copy(user.path("old/user.yaml"), user.path("new/user.yaml")).unwrap();
    user.expect("diff old new", 2, &[COMPLETION, "now gets 499"]).await;
    user.expect(CHECK, 1, &["failed-v1"]).await;
}

#[tokio::test]
async fn text_that_comes_in_a_new_event_is_named() {
    let user = User::after_change(Layer::default().event(|_, mut event, earlier| {
        if event.is_text() && earlier.iter().filter(|event| event.is_text()).count() % 3 == 2 {
            event.rename("text_patch");
        }
        vec![event]
    }));
    let user = user.await;
    user.expect(CAPTURE, 1, &["FAILED  v1 ", "FAILED  v3 ", "text_patch"]).await;
    user.expect("diff old new", 1, &["event text_patch is new"]).await;
    user.expect(&format!("{CHECK} --verbose"), 1, &["Tabbit has changed", "text_patch"]).await;
}

#[tokio::test]
async fn an_envelope_is_a_move_and_no_rename() {
    let wrap = |_: &_, body: &mut Value| *body = json!({ "code": 0, "msg": "ok", "data": body });
    let user = User::after_change(Layer::default().json(wrap)).await;
    user.expect(CAPTURE, 1, &["FAILED  panel", "Not run: v1"]).await;
    assert!(!user.file("new/panel-session.yaml").unwrap().contains("/data"));
    let said = [
        "field chat_session_id is moved to data.chat_session_id",
        "field models is moved to data.models",
        "field msg is new",
    ];
    for old in ["old", "builtin"] {
        let text = user.expect(&format!("diff {old} new"), 1, &said).await;
        assert!(!text.contains("renamed") && !text.contains("field data is new"), "{text}");
    }
}

#[tokio::test]
async fn replies_that_come_compressed_are_no_drift() {
    let user = User::after_change(Layer::default().reply(|_, reply| {
        *reply.body_mut() = gzipped(reply.body());
        reply.headers_mut().insert("content-encoding", "gzip".parse().unwrap());
    }));
    let user = user.await;
    user.expect(CAPTURE, 0, &[]).await;
    user.expect("diff old new", 0, &[]).await;
    user.expect("check --cassettes new --suite upstream", 0, &[]).await;
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    let mut encoder = async_compression::tokio::bufread::GzipEncoder::new(bytes);
    encoder.read_to_end(&mut encoded).now_or_never().unwrap().unwrap();
    encoded
}

#[tokio::test]
async fn a_redirect_to_a_sign_in_page_is_named() {
    let mut redirect = reply(302, "text/plain", "");
    redirect.headers_mut().insert("location", "/login?user=wang".parse().unwrap());
    let user = User::after_change(Layer::answering("POST /panel/session", redirect)).await;
    user.expect(CAPTURE, 1, &[]).await;
    let said = ["POST /panel/session\n    flow now gets 302", "to /login", "login has expired"];
    user.expect("diff old new", 2, &said).await;
    assert!(!user.file("new/failed-panel.yaml").unwrap().contains("wang"));
}

#[tokio::test]
async fn a_length_limit_that_has_moved_is_breaking() {
    for (length_limit, said) in [(8000, "now lower than 20000"), (50_000, "now higher")] {
        let options = mock::Options { length_limit, ..SOUND_MIND.options() };
        let user = User::of(Upstream::mock(options).await);
        user.expect("capture length too-long --out new --yes @", 1, &[said]).await;
        user.expect("diff builtin new", 1, &["Breaking", said]).await;
        user.expect(CHECK, 1, &[said]).await;
        assert_eq!(user.file("new/error-492.yaml").is_some(), length_limit == 8000);
    }
}

#[tokio::test]
async fn a_prompt_that_is_cut_in_silence_is_found() {
    let user = User::of_mock(SOUND_MIND).await.through(Layer::default().request(|call| {
        let mut body = call.json();
        if let Some(Value::String(content)) = body.get_mut("content") {
            content.truncate(8000);
            call.body = body.to_string().into();
        }
        None
    }));
    user.expect("capture length --out new --yes @", 1, &["the numbers 1 to 30"]).await;
}

#[tokio::test]
async fn a_count_with_a_gap_or_a_repeat_is_not_whole() {
    for copies in [0, 2] {
        let fifth_piece = Layer::default().event(move |_, event, earlier| {
            let is_fifth = earlier.iter().filter(|event| event.is_text()).count() == 4;
            vec![event.clone(); if event.is_text() && is_fifth { copies } else { 1 }]
        });
        let user = User::of_mock(SOUND_MIND).await.through(fifth_piece);
        user.expect("capture v1 --out new --yes @", 1, &["the numbers 1 to 30, once each"]).await;
    }
    // A whole count follows, as when a stream is played again from its start.
    let user = User::of_mock(SOUND_MIND).await.through(greeting("1 2 3 "));
    user.expect("capture v1 --out new --yes @", 1, &["the numbers 1 to 30, once each"]).await;
}

#[tokio::test]
async fn a_model_that_opens_no_file_fails_capture_and_the_live_check() {
    let user = User::of_mock(Mind { reads_bytes: 0, ..SOUND_MIND }).await;
    let lacks = "does not have the word that only the attachment holds";
    let said = ["FAILED  image", "FAILED  document", lacks];
    user.expect("capture document image --out new --yes @", 1, &said).await;
    user.expect("diff builtin new", 2, &[lacks]).await;
    for case in ["upload/document", "upload/image", "gateway/document-v3", "gateway/image"] {
        user.expect(&format!("check --live --yes --filter upstream/{case} @"), 1, &[lacks]).await;
    }
}

#[tokio::test]
async fn snapshot_events_without_an_id_differ_only_from_a_guess() {
    const SNAPSHOT: &str = "active_runs_snapshot, message_history, snapshot_begin, snapshot_end";
    let user =
        User::of_mock(SOUND_MIND).await.through(Layer::default().event(|_, mut event, _| {
            if SNAPSHOT.split(", ").any(|name| name == event.name) {
                change_field(&mut event.data, "event_id", Way::Removed);
            }
            vec![event]
        }));
    user.expect("capture v3 resume --out new --yes @", 0, &[]).await;
    let said = ["Different from a guess", "field event_id of 4 events is gone", SNAPSHOT];
    user.expect("diff builtin new", 0, &said).await;
}

#[tokio::test]
async fn a_model_that_begins_to_reason_is_no_drift_and_one_that_stops_is_inconclusive() {
    let plain = User::of_mock(SOUND_MIND).await;
    let reasoning = User::of_mock(Mind { reasoning: "Easy.", ..SOUND_MIND }).await;
    for user in [&plain, &reasoning] {
        user.expect("capture v1 v3 --out new --yes @", 0, &[]).await;
    }
    let other = reasoning.path("new").display().to_string();
    plain.expect(&format!("diff new {other}"), 0, &[]).await;
    plain.expect(&format!("diff {other} new"), 2, &["event thinking is gone"]).await;
}

/// A HAR of one submit, as a browser would send it.
fn write_har(user: &User, headers: &[&str], body: &Value) {
    let usual = ["accept-language", "sec-ch-ua", "cookie", "referer", "x-req-ctx", "trace-id"];
    let header = |name: &&str| json!({ "name": name, "value": "1" });
    let mut headers = Vec::from_iter(usual.iter().chain(headers).map(header));
    let labelled_json = json!({ "name": "content-type", "value": JSON });
    headers.push(labelled_json.clone());
    let entry = json!({
        "startedDateTime": "2026-12-01T00:00:00Z",
        "request": {
            "method": "POST",
            "url": "https://web.tabbit.ai/api/v3/chat/rooms/7f0c9a52-1111-4222-8333-444455556666/runs",
            "headers": headers,
            "postData": { "mimeType": JSON, "text": body.to_string() },
        },
        "response": {
            "status": 200,
            "headers": [labelled_json],
            "content": { "mimeType": JSON, "text": r#"{"run_id":"r-1","status":"QUEUED"}"# },
        },
    });
    let mut file = fs::File::create(user.path("browser.har")).unwrap();
    write!(file, "{}", json!({ "log": { "version": "1.2", "entries": [entry] } })).unwrap();
}

#[tokio::test]
async fn what_a_browser_sends_and_we_lack_is_listed() {
    let user = User::of_mock(SOUND_MIND).await;
    user.expect("capture v3 --out ours --yes @", 0, &[]).await;
    let ours = tabtape::cassette::Cassette::load(user.path("ours/v3-plain.yaml")).unwrap();
    let submit: Value = serde_json::from_slice(&ours.exchanges[1].request.body).unwrap();
    let diff = async |headers: &[&str], body: &Value, code, said: &str| {
        write_har(&user, headers, body);
        user.expect("cassette import browser.har --out browser.yaml --force", 0, &[]).await;
        user.expect("diff builtin browser.yaml", code, &[said]).await;
    };
    diff(&[], &submit, 0, "No drift").await;
    diff(&["x-device-proof"], &submit, 1, "request header x-device-proof is new").await;
    // We sign the join, and not the submit.
    diff(&["x-nonce"], &submit, 1, "request header x-nonce is new").await;

    let mut body = submit.clone();
    body["input_payload"]["locale"] = "en".into();
    diff(&[], &body, 1, "request field input_payload.locale is new").await;
    for way in [Way::Renamed, Way::Moved, Way::Retyped] {
        let field = "input_payload.selected_model";
        let mut body = submit.clone();
        change_field(&mut body, field, way);
        let said = format!("request field {field} {}", super::mutations::description(field, way));
        diff(&[], &body, 1, &said).await;
    }
}

#[tokio::test]
async fn the_guide_finds_a_renamed_field() {
    let rename = |data: &mut Value| change_field(data, "chat_session_id", Way::Renamed);
    let user = User::of_mock(SOUND_MIND).await.through(Layer::all_data(rename));
    let said = ["FAILED  panel", "missing field `chat_session_id`", "ok      quota", "Not run: v1"];
    user.expect(CAPTURE, 1, &said).await;
    let said = ["chat_session_id is renamed to chat_session_id_v2", "v1-plain", "affects UP-4"];
    user.expect("diff builtin new", 1, &said).await;
    let line = "panel-session.session: /chat_session_id_v2";
    user.expect("check --cassettes new", 2, &["Tabbit has changed", line]).await;
    fs::write(user.path("new/wire.yaml"), line).unwrap();
    let said = ["the reply differs at `chat_session_id`"];
    user.expect("check --cassettes new --filter upstream/session/new", 1, &said).await;
}

#[tokio::test]
async fn the_guide_finds_a_renamed_event() {
    let user =
        User::of_mock(SOUND_MIND).await.through(Layer::default().event(|_, mut event, _| {
            if event.name == "run_completed" {
                event.rename("run_finished");
            }
            vec![event]
        }));
    let said = ["ok      v1", "FAILED  v3", "before `run_completed`", "run_finished"];
    user.expect("capture v1 v3 --out new --yes @", 1, &said).await;
    user.expect("diff builtin new", 1, &["event run_completed is renamed to run_finished"]).await;
    user.expect("check --cassettes new", 2, &["v3.closing: run_finished"]).await;
    fs::write(user.path("new/wire.yaml"), "v3.closing: run_finished").unwrap();
    let said = ["the stream has no `run_completed`"];
    user.expect("check --cassettes new --filter upstream/v3/plain", 1, &said).await;
    user.expect("diff builtin new", 1, &[]).await;
}
