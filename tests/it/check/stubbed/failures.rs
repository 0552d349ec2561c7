//! How a failure is worded, and the evidence that comes with it.

use std::io;

use tabtape::conformance::Hop;

use super::stub::{Heard, Reply, Stub, relay, reply};
use super::{assert_passed, failure, run};

const EVENTS: &str = "event: a\ndata: 1\n\nevent: b\ndata: 2\n\nevent: b\ndata: 3\n\ndata: 4\n\nevent: a\ndata: 5\n\n";

/// Ends each request in the way that its question names.
async fn obliging(heard: Heard) -> Reply {
    match heard.question().as_str() {
        "refuse" => reply(429, r#"{"error": {"message": "Slow down."}}"#),
        "garble" => reply(502, "Bad Gateway"),
        "trail-off" => reply(200, EVENTS),
        "hang-up" => Err(io::Error::other("hung up")),
        "stall" => std::future::pending().await,
        _ => relay(heard).await,
    }
}

#[tokio::test]
async fn a_wrong_ending_is_told_in_words() {
    let stub = Stub::start(obliging);
    let session = stub.open("").await;
    for (step, got) in [
        ("say: [Hi]", r#"a success (status 200) with the text "Hi""#),
        ("ask: { route: GET /health }", "a success (status 200)"),
        ("ask: { user: refuse }", r#"an error (status 429): "Slow down.""#),
        ("ask: { user: garble }", "an error (status 502): Bad Gateway"),
        (
            "ask: { user: trail-off }",
            "a reply (status 200) that ends with neither a finish reason nor an error",
        ),
        ("ask: { user: stall }, until: { outcome: open }", "no end yet (no status)"),
    ] {
        let verdict = run(&session, &format!("[{{ {step}, expect: {{ status: 400 }} }}]")).await;
        assert_eq!(failure(verdict).message, format!("status: expected 400, got {got}"));
    }
}

#[tokio::test]
async fn a_broken_connection_is_an_outcome_that_a_case_can_expect() {
    let stub = Stub::start(obliging);
    let session = stub.open("").await;
    assert_passed(run(&session, "[{ ask: { user: hang-up }, expect: { outcome: broken } }]").await);
    let message = failure(run(&session, "[{ ask: { user: hang-up } }]").await).message;
    let start = r#"outcome: expected "answer", got a broken connection (no status): "#;
    assert!(message.starts_with(start), "{message}");
}

#[tokio::test]
async fn a_failure_has_its_run_its_status_and_a_line_for_each_message() {
    let stub = Stub::start(obliging);
    let session = stub.open("").await;
    let failure = failure(run(&session, "[{ ask: { user: trail-off } }]").await);
    assert_eq!(failure.run, "chat, v1, not streamed, a chunk for each event");
    assert_eq!(failure.status, Some(200));
    let [request, reply] = &failure.traffic[..] else { panic!("{:?}", failure.traffic) };
    assert_eq!([request.hop, reply.hop], [Hop::FromClient, Hop::ToClient]);
    assert_eq!(reply.summary, "200 a, b ×2, data ×1, a");
}

#[tokio::test]
async fn a_failure_shows_no_secret() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    let steps = "[{ say: ['${api_key} ${token}'], expect: { text: Hi } }]";
    let message = failure(run(&session, steps).await).message;
    assert_eq!(message, r#"text: expected "Hi", got "<api_key> <token>""#);
}

#[tokio::test]
async fn a_reply_may_have_32_mebibytes() {
    let stub = Stub::start(|heard| async move {
        match heard.route.strip_prefix("GET /bytes/") {
            Some(size) => reply(200, vec![0; size.parse().unwrap()]),
            None => relay(heard).await,
        }
    });
    let session = stub.open("").await;
    let asking = |size: usize| format!("[{{ ask: {{ route: GET /bytes/{size} }} }}]");
    assert_passed(run(&session, &asking(32 << 20)).await);
    let failure = failure(run(&session, &asking((32 << 20) + 1)).await);
    assert_eq!(failure.message, "the reply is over the limit of 32 MiB");
}
