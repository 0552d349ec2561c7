//! Running the gateway: its log, its recording, its shutdown and its patience.

use std::time::Duration;

use serde_json::json;
use tabtape::fake::Route;
use tabtape::gateway::status::Totals;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::rig::{KEY, Rig, chat, request, seen};

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn shutdown_fails_the_stream_stops_the_turn_and_completes_the_recording() {
    use tabtape::cassette::Cassette;
    use tabtape::fake::{Fake, Options};

    use super::rig::{answer, tabtape};

    let fake = Fake::start(Options::default()).await.unwrap();
    for (protocol, stop) in [("v1", Route::Stop), ("v3", Route::Cancel)] {
        let folder = tempfile::TempDir::new().unwrap();
        let mut gateway = crate::support::Server::start(&mut tabtape(
            &folder,
            &fake,
            &["serve", "--protocol", protocol, "--record", "tape.yaml"],
        ));
        let ask = |body| request(&gateway.url, "chat/completions", &body);
        let image = json!([
            {"type": "text", "text": "PRIVATE"},
            {"type": "image_url", "image_url": "data:image/png,PIXELS"},
        ]);
        assert_eq!(answer(ask(chat(image, json!({})))).await.0, 200);
        assert_eq!(answer(ask(chat("Hi", json!({"max_tokens": "PRIVATE"})))).await.0, 400);
        let stalled = ask(chat("tape:stall", json!({"stream": true}))).send().await.unwrap();

        assert!(gateway.terminate().success());
        assert!(stalled.text().await.unwrap().contains("shutting down"));
        assert_eq!(seen(&fake, stop).len(), 1);
        let log = gateway.log();
        let outcomes =
            Vec::from_iter(log.lines().filter_map(|line| {
                line.split_once("POST /v1/chat/completions ")?.1.split(' ').next()
            }));
        assert_eq!(outcomes, ["ok", "invalid_request", "overloaded"], "{log}");
        assert!(log.contains("tabtape key") && log.contains("shutting down"), "{log}");

        let path = folder.path().join("tape.yaml");
        let tape = std::fs::read_to_string(&path).unwrap();
        for secret in [&fake.token(), KEY, "PIXELS"] {
            assert!(!log.contains(secret) && !tape.contains(secret), "{secret}");
        }
        assert!(!log.contains("PRIVATE") && tape.contains("PRIVATE"));
        assert!(
            Cassette::load(&path)
                .unwrap()
                .exchanges
                .iter()
                .any(|exchange| exchange.request.has_digest_body())
        );
    }
}

#[tokio::test]
async fn a_body_that_is_too_long_or_too_slow_is_refused_by_its_limit() {
    let rig = Rig::start(|config| config.patience = Duration::from_millis(1)).await;
    for (length, status, limit) in
        [((64 << 20) + 1, "413", "67108864 bytes"), (64 << 20, "408", "1ms")]
    {
        let mut socket = tokio::net::TcpStream::connect(&rig.url["http://".len()..]).await.unwrap();
        let head = format!(
            "POST /v1/messages HTTP/1.1\r\nx-api-key: {KEY}\r\ncontent-length: {length}\r\n\r\n"
        );
        socket.write_all(head.as_bytes()).await.unwrap();
        let mut reply = String::new();
        socket.read_to_string(&mut reply).await.unwrap();
        assert!(reply[9..].starts_with(status) && reply.contains(limit), "{reply}");
    }
}

#[tokio::test]
async fn requests_share_one_bound_on_memory_and_give_it_back() {
    let rig = Rig::start(|config| config.max_held_bytes = 15_000).await;
    let long =
        |tape| chat(format!("tape:{tape} {:10000}.", ""), json!({"stream": tape == "stall"}));
    let running = request(&rig.url, "chat/completions", &long("stall")).send().await.unwrap();
    // This body is short, but what it is read into is not.
    for body in [long("plain"), chat(vec![""; 500], json!({}))] {
        let (status, refusal) = rig.post("chat/completions", &body).await;
        assert_eq!(status, 503);
        assert!(refusal.to_string().contains("limit of 15000 bytes"), "{refusal}");
    }
    assert_eq!(rig.post("chat/completions", &chat("Hi", json!({}))).await.0, 200);

    drop(running);
    while seen(&rig.fake, Route::Cancel).is_empty() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    assert_eq!(rig.post("chat/completions", &long("plain")).await.0, 200);
}

#[tokio::test]
async fn an_image_and_a_tool_are_charged_about_their_own_size() {
    let rig = Rig::start(|config| config.max_held_bytes = 30_000).await;
    let filler = "a".repeat(10_000);
    let image = json!([{"type": "image_url", "image_url": format!("data:image/png,{filler}")}]);
    let tool =
        json!({"type": "function", "function": {"name": "read_file", "description": filler}});
    for body in [chat(image, json!({})), chat("Hi", json!({"tools": [tool]}))] {
        let (status, answer) = rig.post("chat/completions", &body).await;
        assert_eq!(status, 200, "{answer}");
    }
}

#[tokio::test]
async fn a_widget_is_saved_under_our_name() {
    let rig = Rig::start(|config| config.protocol = tabtape::tabbit::Protocol::V1).await;
    let (_, body) = rig.post("chat/completions", &chat("tape:widget", json!({}))).await;
    let (_, path) = body["choices"][0]["message"]["content"]
        .as_str()
        .unwrap()
        .split_once("30\n\nThe widget is saved at ")
        .unwrap();
    assert!(
        std::path::Path::new(path).starts_with(rig.home.path().join("widgets"))
            && path.ends_with(".svg")
    );
    assert!(std::fs::read_to_string(path).unwrap().starts_with("<svg"));
}

#[tokio::test]
async fn a_refusal_that_will_pass_says_how_long_to_wait() {
    use tabtape::tabbit::{Error, Reason, Refusal};

    let rig = Rig::start(|config| (config.max_turns, config.max_waiting) = (1, 0)).await;
    let body = chat("tape:stall", json!({"stream": true}));
    let ask = || request(&rig.url, "chat/completions", &body).send();
    let (_running, refused) = (ask().await.unwrap(), ask().await.unwrap());
    assert_eq!(refused.status(), 503);
    assert_eq!(refused.headers()["retry-after"], "1");

    let retry_after = Some(Duration::from_secs(7));
    let refusal = Refusal { reason: Reason::RateLimited, retry_after, ..Refusal::default() };
    assert_eq!(tabtape::gateway::Error::from(Error::Refused(refusal)).retry_after, retry_after);
}

#[test]
fn totals_that_a_newer_release_wrote_are_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("totals.yaml");
    Totals { failed: 2, ..Totals::default() }.add_to_file(&path).unwrap();
    assert_eq!(Totals::load(&path).unwrap().failed, 2);

    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace("version: 1", "version: 2")).unwrap();
    let error = Totals::load(&path).unwrap_err().to_string();
    assert!(error.ends_with("format version 2 needs a newer tabtape"), "{error}");
}
