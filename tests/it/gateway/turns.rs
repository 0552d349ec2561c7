//! Turns against servers that behave as no cassette does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabtape::gateway::api;
use tabtape::gateway::conversation::{Output, Part};
use tabtape::gateway::reply::Reply;
use tabtape::tabbit::{
    Client, Config, Error, Login, Prompt, Protocol, Reason, SignKeys, Turn, TurnEvent, v1,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiremock::matchers::{body_partial_json, path_regex};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::rig::chat;

pub fn config(origin: &str) -> Config {
    let login = Login {
        origin: origin.parse().unwrap(),
        cookie: "token=t".parse().unwrap(),
        version: Default::default(),
    };
    Config::new(Arc::new(login), SignKeys { fixed: Some("k".into()), default: None })
}

pub async fn begin(client: &Client, protocol: Protocol) -> Result<Turn, Error> {
    client.turn(protocol, &"s".to_owned().try_into().unwrap(), &Prompt::default()).await
}

pub async fn text(mut turn: Turn) -> Result<String, Error> {
    let mut text = String::new();
    let mut sink = |event: TurnEvent| {
        if let TurnEvent::Text(more) = event {
            text += more;
        }
    };
    while turn.read(&mut sink).await? {}
    Ok(text)
}

pub fn stream(frames: &[(&str, Value)]) -> ResponseTemplate {
    let frames = frames.iter().map(|(name, payload)| {
        format!("event: {name}\ndata: {}\n\n", json!({"event_id": name, "payload": payload}))
    });
    ResponseTemplate::new(200).set_body_raw(String::from_iter(frames), "text/event-stream")
}

pub async fn on(server: &MockServer, route: &str, reply: ResponseTemplate) {
    Mock::given(path_regex(route)).respond_with(reply).mount(server).await;
}

#[tokio::test]
async fn a_refused_cursor_gives_way_to_a_snapshot() {
    let server = MockServer::builder().start().await;
    let first = stream(&[
        ("assistant_message_started", json!({"message_id": "m"})),
        ("assistant_message_delta", json!({"delta": "a"})),
    ]);
    let afresh = stream(&[
        ("message_history", json!({"messages": [{"message_id": "m", "content": "ab"}]})),
        ("snapshot_end", json!({})),
        ("run_completed", json!({})),
    ]);
    for reply in [first, afresh] {
        let without_cursor = Mock::given(body_partial_json(json!({"surface": "session"}))).and(
            |request: &wiremock::Request| {
                request.body_json::<Value>().unwrap()["last_event_id"].is_null()
            },
        );
        without_cursor.respond_with(reply).up_to_n_times(1).mount(&server).await;
    }
    on(&server, "join", ResponseTemplate::new(410)).await;
    on(&server, "runs", ResponseTemplate::new(200).set_body_json(json!({"run_id": "r"}))).await;
    let turn = begin(&Client::new(config(&server.uri())), Protocol::V3).await.unwrap();
    assert_eq!(text(turn).await.as_deref(), Ok("ab"));
}

#[tokio::test]
async fn a_resumed_answer_that_may_lack_a_delta_is_checked_by_one_more_join() {
    let history = |text| json!({"messages": [{"message_id": "m", "content": text}]});
    for (written, is_whole) in [("100", true), ("1000", false)] {
        let server = MockServer::builder().start().await;
        let first = stream(&[
            ("assistant_message_started", json!({"message_id": "m"})),
            ("assistant_message_delta", json!({"delta": "10"})),
        ]);
        let resumed = stream(&[
            ("message_history", history("100")),
            ("snapshot_end", json!({})),
            ("event_message_chunk", json!({"delta": "0"})),
            ("run_completed", json!({})),
            ("room_reset_required", json!({"last_event_id": "late"})),
        ]);
        for reply in [first, resumed, stream(&[("message_history", history(written))])] {
            let join = Mock::given(path_regex("join")).respond_with(reply);
            join.up_to_n_times(1).mount(&server).await;
        }
        on(&server, "runs", ResponseTemplate::new(200).set_body_json(json!({"run_id": "r"}))).await;
        let turn = begin(&Client::new(config(&server.uri())), Protocol::V3).await.unwrap();
        assert_eq!(text(turn).await.ok().as_deref(), is_whole.then_some(written));
        let last_join: Value = server.received_requests().await.unwrap()[3].body_json().unwrap();
        assert_eq!(last_join.get("last_event_id"), Some(&Value::Null));
    }
}

#[tokio::test]
async fn a_submit_may_be_refused_under_the_status_200() {
    let server = MockServer::builder().start().await;
    on(&server, "join", stream(&[])).await;
    on(&server, "runs", ResponseTemplate::new(200).set_body_json(json!({"code": 492}))).await;
    let turn = begin(&Client::new(config(&server.uri())), Protocol::V3).await;
    assert_eq!(turn.err().and_then(|error| error.reason()), Some(Reason::Welcome));
}

#[tokio::test]
async fn a_refusal_in_plain_text_is_quoted_and_a_web_page_is_not() {
    for (kind, ending) in [("text/plain", "400: no such room"), ("text/html", "400")] {
        let server = MockServer::builder().start().await;
        on(&server, "join", ResponseTemplate::new(400).set_body_raw("no such room\n", kind)).await;
        let turn = begin(&Client::new(config(&server.uri())), Protocol::V3).await;
        let expected = format!("Tabbit refused POST /api/v3/chat/rooms/{{id}}/join with {ending}");
        assert_eq!(turn.err().unwrap().to_string(), expected);
    }
}

#[tokio::test]
async fn a_turn_waits_for_the_stop_of_the_one_before() {
    let (server, delay) = (MockServer::builder().start().await, Duration::from_millis(300));
    on(&server, "stop", ResponseTemplate::new(200).set_delay(delay)).await;
    on(&server, "completion", stream(&[])).await;
    let client = Client::new(config(&server.uri()));
    let abandoned = begin(&client, Protocol::V1).await.unwrap();
    let left = Instant::now();
    drop(abandoned);
    begin(&client, Protocol::V1).await.unwrap();
    assert!(left.elapsed() >= delay);
}

#[tokio::test]
async fn keep_alives_do_not_hold_a_turn_open_for_ever() {
    let mut silence = Duration::from_millis(50);
    let error = loop {
        match only_pings(silence).await {
            // On a busy machine the pings themselves may be late.
            Error::Silence(_) if silence.as_secs() < 10 => silence *= 4,
            error => break error.to_string(),
        }
    };
    assert!(error.contains(&format!("kept the turn open for {:?}", silence * 6)), "{error}");
}

/// How a turn ends when its server sends keep-alives for twelve times `silence`, and hangs up.
async fn only_pings(silence: Duration) -> Error {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let config = config(&format!("http://{}", listener.local_addr().unwrap()));
    let client = Client::new(Config { silence, ..config });
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await?;
        socket.read_exact(&mut [0]).await?;
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        for _ in 0..120 {
            socket.write_all(b": ping\n\n").await?;
            tokio::time::sleep(silence / 10).await;
        }
        std::io::Result::Ok(())
    });
    async { text(begin(&client, Protocol::V1).await?).await }.await.unwrap_err()
}

#[test]
fn the_messages_around_a_vendor_tool_are_paragraphs() {
    let request = chat("Hi", json!({})).to_string();
    let conversation = api::read(request.as_bytes(), api::chat::decode).unwrap().conversation;
    let (mut reply, mut decoder) = (Reply::new(conversation.into(), 1), v1::Decoder::default());
    for data in [r#"{"content":""}"#, r#"{"content":"Searching."}"#, r#"{"content":"Found."}"#] {
        for name in ["message_chunk", "message_finish"] {
            let event = tabtape::sse::Event { name, data, id: "" };
            decoder.handle(event, &mut |event| reply.handle(event)).unwrap();
        }
    }
    let expected = ["Searching.", "\n\n", "Found."].map(|text| Output::Text(text.into()));
    assert_eq!(Vec::from_iter(reply.outputs()), expected);
}

#[test]
fn half_an_emoji_in_a_request_is_replaced() {
    let content = r"\ude00 \ud83d\ud83d\ude00 \\ud83d \ud7ff \ud83d \uD83D\uDE00 \uD83D";
    let request =
        format!(r#"{{"model":"m","messages":[{{"role":"user","content":"{content}"}}]}}"#);
    let conversation = api::read(request.as_bytes(), api::chat::decode).unwrap().conversation;
    let [Part::Text(text)] = &conversation.messages[0].parts[..] else { panic!() };
    assert_eq!(text, "\u{fffd} \u{fffd}😀 \\ud83d \u{d7ff} \u{fffd} 😀 \u{fffd}");
}
