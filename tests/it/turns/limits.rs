//! Rate limits, and waits that must not hold up other requests.

use std::time::Duration;

use serde_json::json;
use wiremock::ResponseTemplate;

use super::rig::{Answered, Gateway, KEY, image, until, user};
use super::scripted::{Script, Scripted, reply};
use crate::mock::{Mock, Options};
use crate::support::client;

fn welcome() -> ResponseTemplate {
    reply(429, json!({"code": 492, "message": "Welcome to Tabbit Browser!"}))
}

#[tokio::test]
async fn the_second_refusal_in_a_row_holds_requests_back_before_anything_is_sent() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &["--hold-ms", "600000", "--spare-ms", "0"]);
    tabbit.replace_next(1, "/runs", welcome()).await;
    assert_eq!(gateway.ask("Hi").await.status, 429);
    assert_eq!(gateway.ask("Hi").await.text(), "Hello");

    tabbit.replace("/runs", welcome()).await;
    assert_eq!(gateway.ask("Hi").await.retry_after, None);
    assert!(gateway.ask("Hi").await.retry_after > Some(500));
    let sent = tabbit.received("/").await.len();
    let held = gateway.ask(vec![image("dot")]).await;
    held.assert_error("rate_limit_exceeded", &["was not sent"]);
    assert!(held.status == 429 && held.retry_after > Some(500), "{held:?}");
    assert_eq!(tabbit.received("/").await.len(), sent);

    let status = client().get(format!("{}/status", gateway.server.url)).bearer_auth(KEY);
    assert!(Answered::to(status).await.body["hold_seconds"].as_u64() > Some(500));
}

#[tokio::test]
async fn a_client_that_waits_as_long_as_it_is_told_gets_through() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &["--hold-ms", "900"]);
    tabbit.replace_next(2, "/runs", ResponseTemplate::new(429)).await;
    gateway.ask("Hi").await;
    let wait = gateway.ask("Hi").await.retry_after.unwrap_or_default();
    tokio::time::sleep(Duration::from_secs(wait)).await;
    for _ in 0..2 {
        assert_eq!(gateway.ask("Hi").await.text(), "Hello");
    }
}

#[tokio::test]
async fn a_spent_quota_is_never_turned_into_an_invitation_to_retry() {
    let tabbit = Scripted::start(Script::default()).await;
    tabbit.replace("/runs", welcome()).await;
    tabbit.replace("/usage", reply(200, json!({"usage_percentage": "100%"}))).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    for _ in 0..3 {
        assert_eq!(gateway.ask("Hi").await.status, 402);
    }
}

#[tokio::test]
async fn a_locked_bindings_file_keeps_no_turn_from_a_plain_chat() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &["--max-turns", "1"]);
    let named = |id: &str| {
        let request = gateway.request(json!({"messages": [user("Hi")]}));
        Answered::to(request.header("x-brain-conversation-id", id))
    };
    named("first").await.text();
    let other =
        rusqlite::Connection::open(gateway.folder.path().join("home/bindings.sqlite")).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();

    let waiting = tokio::spawn(named("second"));
    until("its session is ready to bind", async || tabbit.received("/data").await.len() == 2).await;
    assert_eq!(gateway.ask("Hi").await.text(), "Hello");
    // Had the plain chat waited for it, the named one would have failed by now.
    other.execute_batch("COMMIT").unwrap();
    assert_eq!(waiting.await.unwrap().text(), "Hello");
}

#[tokio::test]
async fn a_time_limit_counts_the_turn_and_not_the_queue() {
    let slow = Options { pace: Duration::from_secs(3600), ..Options::default() };
    let mock = Mock::start(slow).await;
    let gateway = Gateway::start(&mock.url, &["--max-turns", "1"]);
    let limited = |milliseconds: &str| {
        let request = gateway.request(json!({"messages": [user("Hi")]}));
        Answered::to(request.header("x-turn-timeout-ms", milliseconds))
    };
    limited("soon").await.assert_error("invalid_request", &["X-Turn-Timeout-Ms"]);

    let first = tokio::spawn(gateway.request(json!({"messages": [user("Hi")]})).send());
    until("the first turn runs", async || mock.chats().len() == 1).await;
    let second = tokio::spawn(limited("100"));
    tokio::time::sleep(Duration::from_millis(400)).await;
    assert!(!second.is_finished());
    first.abort();
    let second = second.await.unwrap();
    second.assert_error("turn_timeout", &["100ms"]);
    assert_eq!(second.status, 504);
}
