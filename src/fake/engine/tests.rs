//! What the engine remembers and plans, which no client can see in good time.

use std::time::Duration;

use http::header::COOKIE;
use serde_json::{Value, json};

use super::Engine;
use crate::cassette::{Ending, Request};
use crate::fake::context::{Answer, Arrival, Origin};
use crate::fake::memory::{Memory, REMEMBERED};
use crate::fake::options::Options;
use crate::fake::rules::Strictness;

fn handle(engine: &mut Engine, method: &str, url: &str, body: Value) -> Answer {
    let cookie = format!("token={}", engine.options.token).parse().unwrap();
    let request = Request {
        method: method.parse().unwrap(),
        url: url.parse().unwrap(),
        headers: [(COOKIE, cookie)].into_iter().collect(),
        body: body.to_string().into(),
    };
    engine.handle(&request, Arrival { origin: Origin::Tabbit, intercepted: false })
}

/// The reply's status and body, and the rules that the request broke.
fn send(engine: &mut Engine, method: &str, url: &str, body: Value) -> (u16, Value, String) {
    let response = handle(engine, method, url, body).response;
    let broken = engine.journal.all().last().unwrap().broken.iter();
    let broken = broken.map(|broken| broken.message.as_str()).collect();
    (response.status.as_u16(), serde_json::from_slice(&response.body()).unwrap(), broken)
}

/// Stands for `count` other clients, whose real requests would take seconds.
fn crowd<V: Default>(map: &mut Memory<V>, count: usize) {
    (0..count).for_each(|_| _ = map.insert(rand::random::<u64>().to_string(), V::default()));
}

#[test]
fn a_session_past_the_limit_is_forgotten_and_the_refusal_says_so() {
    let engine = &mut Engine::new(Options::default(), 0);
    let (_, created, _) = send(engine, "POST", "/panel/session", json!({}));
    let data = format!("/panel/{}/data", created["chat_session_id"].as_str().unwrap());
    crowd(&mut engine.sessions, REMEMBERED - 1);
    assert_eq!(send(engine, "GET", &data, json!({})).0, 200);

    crowd(&mut engine.sessions, REMEMBERED);
    let (status, _, broken) = send(engine, "GET", &data, json!({}));
    assert!(status == 404 && broken.contains("the latest 8192"), "{status} {broken}");
}

#[test]
fn an_upload_past_the_limit_is_forgotten_and_the_refusal_says_so() {
    let engine = &mut Engine::new(Options::default(), 0);
    let file =
        json!({ "file_category": "document", "original_filename": "a", "content_type": "a/b" });
    let (_, ticket, _) = send(engine, "POST", "/proxy/v0/cos/presigned-upload-url", file);
    let complete = |engine: &mut Engine| {
        let body = json!({ "file_id": ticket["file_id"] });
        send(engine, "POST", "/api/v0/cos/complete-upload", body).2
    };
    crowd(&mut engine.uploads, REMEMBERED - 1);
    assert_eq!(complete(engine), "the upload was completed before its PUT");

    crowd(&mut engine.uploads, REMEMBERED);
    assert!(complete(engine).contains("no upload that was presigned, among the latest 8192"));
}

#[test]
fn a_refusal_names_no_limit_while_nothing_can_have_been_forgotten() {
    let engine = &mut Engine::new(Options::default(), 0);
    crowd(&mut engine.sessions, REMEMBERED - 1);
    let (_, _, broken) = send(engine, "GET", "/panel/invented/data", json!({}));
    assert_eq!(broken, "it names no session that Tabbit created");
}

/// An engine that takes unsigned requests, in any session.
fn observing(options: Options) -> Engine {
    Engine::new(Options { rules: Strictness::Observe, ..options }, 0)
}

fn ask_on_v1(engine: &mut Engine, prompt: &str) -> Answer {
    let body = json!({ "chat_session_id": null, "content": prompt });
    handle(engine, "POST", "/api/v1/chat/completion", body)
}

#[test]
fn an_injected_pause_is_kept_although_the_recorded_gaps_are_not() {
    let faults = vec!["pause:10:700".parse().unwrap()];
    let engine = &mut observing(Options { faults, ..Options::default() });
    assert_eq!(ask_on_v1(engine, "hi").response.duration(), Duration::from_millis(700));
}

#[test]
fn a_flow_of_one_turn_takes_no_room_from_the_counters_of_longer_ones() {
    let engine = &mut observing(Options::default());
    ask_on_v1(engine, "tape:plain/a");
    ask_on_v1(engine, "tape:tool-call/b");
    assert_eq!(Vec::from_iter(engine.submits.iter().map(|(key, _)| key)), ["v1-tool-call/b"]);
}

#[test]
fn a_join_that_has_had_its_whole_run_is_not_sent_the_next() {
    let engine = &mut observing(Options::default());
    let join = handle(engine, "POST", "/api/v3/chat/rooms/r/join", json!({}));
    for _ in 0..2 {
        let submit = json!({ "input_payload": { "content": "hi" } });
        handle(engine, "POST", "/api/v3/chat/rooms/r/runs", submit);
    }
    let mut parts = join.rest.unwrap();
    let endings = std::iter::from_fn(|| parts.try_recv().ok()).map(|part| part.end);
    assert_eq!(Vec::from_iter(endings), [Ending::Finished]);
}
