//! A v3 turn whose join, submit or later joins are refused.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabtape::fake::{Fake, Options, Route};
use tabtape::tabbit::{Client, Error, Prompt, Protocol, Reason, Turn};
use wiremock::{MockServer, ResponseTemplate};

use super::rig::{client_config, seen};
use super::turns::{begin, config, on, stream, text};

/// A turn whose stream will break after its second piece of text.
async fn breaking_turn(fake: &Fake) -> Turn {
    let client = Client::new(client_config(fake));
    let session = client.create_session().await.unwrap();
    let prompt =
        Prompt { model: "Default".into(), content: "tape:resume".into(), ..<_>::default() };
    client.turn(Protocol::V3, &session, &prompt).await.unwrap()
}

fn cursors(fake: &Fake) -> Vec<Value> {
    seen(fake, Route::Join).iter().map(|join| join.json()["last_event_id"].take()).collect()
}

#[tokio::test]
async fn after_a_server_error_the_turn_waits_and_joins_from_the_same_cursor() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let turn = breaking_turn(&fake).await;
    fake.queue(Route::Join, &["error-500"]).unwrap();
    assert!(text(turn).await.unwrap().ends_with("29 30"));

    let [Value::Null, refused, accepted] = &cursors(&fake)[..] else { panic!("not three joins") };
    assert!(refused.is_string() && refused == accepted, "{refused} {accepted}");
    // A busy machine can only lengthen the pause.
    let arrivals: Vec<Instant> = seen(&fake, Route::Join).iter().map(|join| join.at).collect();
    assert!(arrivals[2] - arrivals[1] >= Duration::from_millis(100));
}

#[tokio::test]
async fn a_refusal_that_is_not_about_the_cursor_ends_the_turn() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let turn = breaking_turn(&fake).await;
    fake.queue(Route::Join, &["error-403"]).unwrap();
    assert_eq!(text(turn).await.unwrap_err().reason(), Some(Reason::Blocked));
    assert_eq!(cursors(&fake).len(), 2);
}

#[tokio::test]
async fn a_run_is_followed_if_a_proxy_lost_the_reply_to_its_submit() {
    for (status, expected) in [(502, Some("a")), (504, Some("a")), (500, None)] {
        let server = MockServer::builder().start().await;
        let run = stream(&[
            ("assistant_message_delta", json!({"run_id": "r", "delta": "a"})),
            ("run_completed", json!({"run_id": "r"})),
        ]);
        on(&server, "join", run).await;
        on(&server, "runs", ResponseTemplate::new(status)).await;
        let client = Client::new(config(&server.uri()));
        let answer: Result<_, Error> =
            async { text(begin(&client, Protocol::V3).await?).await }.await;
        assert_eq!(answer.ok().as_deref(), expected, "{status}");
    }
}

#[tokio::test]
async fn a_turn_that_was_never_submitted_is_not_stopped() {
    let server = MockServer::builder().start().await;
    let client = Client::new(config(&server.uri()));
    assert!(begin(&client, Protocol::V3).await.is_err());
    client.close().await;
    let requests = server.received_requests().await.unwrap();
    let paths = Vec::from_iter(requests.iter().map(|request| request.url.path()));
    assert_eq!(paths, ["/api/v3/chat/rooms/s/join"]);
}
