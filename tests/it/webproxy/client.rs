//! The suite's client, against a relay whose answers are written out in advance.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::StatusCode;
use tabtape::conformance::webproxy::client::{
    Answer, Ask, Client, Endpoint, FIRST_CREDIT, PIECE, pattern, wire,
};
use tabtape::webproxy::Mode;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::middlebox::{self, Meddler};
use super::{HOST, tcp_server};

/// Acknowledges every upload, and gives each other request the next of `answers`.
struct Canned {
    /// `None` cuts the connection.
    answers: Mutex<VecDeque<Option<Answer>>>,
    uploads: Mutex<Vec<String>>,
}

impl Meddler for Canned {
    async fn answer(&self, ask: Ask) -> Option<Answer> {
        let Some(sequence) = ask.header("x-up-seq") else {
            return self.answers.lock().unwrap().pop_front()?;
        };
        self.uploads.lock().unwrap().push(wire::describe(&ask.body));
        Some(answer(204, &[("x-up-ack", sequence)]))
    }
}

fn client_of(answers: Vec<Option<Answer>>) -> (Client, Arc<Canned>) {
    let relay = Arc::new(Canned { answers: Mutex::new(answers.into()), uploads: Mutex::default() });
    let endpoint = Endpoint::new(middlebox::start(relay.clone()), HOST);
    (Client::new(Arc::new(endpoint), Mode::Https, "token"), relay)
}

fn answer(status: u16, headers: &[(&str, &str)]) -> Answer {
    let headers = headers.iter().map(|(name, it)| (name.parse().unwrap(), it.parse().unwrap()));
    let status = StatusCode::from_u16(status).unwrap();
    Answer { status, headers: headers.collect(), body: Bytes::new(), socket: None }
}

/// The answer to the first poll that brings anything.
fn first_batch(batch: Vec<u8>) -> Answer {
    let headers = [("content-type", "application/octet-stream"), ("x-down-cursor", "1")];
    Answer { body: batch.into(), ..answer(200, &headers) }
}

/// Polls once, and says whether the lane is over.
async fn poll(client: &Client) -> Result<bool, String> {
    let lane = client.lane(1);
    let mut downlink = lane.downlink.lock().await;
    client.pump(&lane, &mut downlink).await.map_err(|stop| stop.to_string())?;
    Ok(downlink.is_over)
}

#[tokio::test]
async fn a_frame_that_a_relay_may_not_send_is_named() {
    for frame in ["WINDOW 1 0", "PING 1", "BYE 1", "PONG 0", "OPEN 1", "DATA 1", "DATA 2 unopened"]
    {
        let (client, _) = client_of(vec![Some(first_batch(wire::assemble(frame).unwrap()))]);
        client.send(wire::assemble("OPEN 1, DATA 1 a").unwrap()).await.unwrap();
        let expected = format!("the relay sent a frame that it must not: {frame}");
        assert_eq!(poll(&client).await, Err(expected));
    }
}

#[tokio::test]
async fn a_ping_gets_its_token_back() {
    let (client, relay) = client_of(vec![Some(first_batch(wire::assemble("PING 0 hi").unwrap()))]);
    poll(&client).await.unwrap();
    assert_eq!(*relay.uploads.lock().unwrap(), ["PONG 0 hi"]);
}

#[tokio::test]
async fn a_bye_ends_the_case() {
    let (client, _) = client_of(vec![Some(first_batch(wire::assemble("BYE 0").unwrap()))]);
    assert_eq!(poll(&client).await.unwrap_err(), "the relay said BYE");
}

#[tokio::test]
async fn a_lane_is_over_only_when_an_empty_answer_says_so() {
    let mut batch = first_batch(wire::assemble("PING 0").unwrap());
    batch.headers.insert("x-lane-closed", 1.into());
    for (answer, is_over) in [
        (answer(204, &[("x-down-cursor", "0")]), false),
        (answer(204, &[("x-down-cursor", "0"), ("x-lane-closed", "1")]), true),
        (batch, false),
    ] {
        let (client, _) = client_of(vec![Some(answer)]);
        assert_eq!(poll(&client).await, Ok(is_over));
    }
}

#[tokio::test]
async fn a_request_is_sent_again_after_a_503() {
    let (client, _) = client_of(vec![Some(answer(503, &[])), Some(answer(200, &[]))]);
    assert_eq!(client.post(&client.endpoint.create("token")).await.unwrap().status, 200);
}

#[tokio::test]
async fn a_lost_request_is_sent_again_only_as_often_as_allowed() {
    for (retries, is_answered) in [(0, false), (1, false), (2, true)] {
        let (mut client, _) = client_of(vec![None, None, Some(answer(200, &[]))]);
        client.retries = retries;
        let answered = client.post(&client.endpoint.create("token")).await;
        assert_eq!(answered.is_ok(), is_answered, "{retries} retries");
    }
}

#[tokio::test]
async fn a_transfer_returns_credit_for_each_mebibyte_that_it_has_read() {
    let size = 40 * PIECE;
    let piece = |offset| wire::frame(wire::DATA, 1, pattern(1, offset, PIECE));
    let echo = Vec::from_iter((0..size).step_by(PIECE).map(piece)).concat();
    let (client, relay) = client_of(vec![Some(first_batch(echo))]);
    client.transfer(1, size).await.unwrap();

    let mut grants = relay.uploads.lock().unwrap();
    grants.retain(|upload| upload.starts_with("WINDOW"));
    assert_eq!(*grants, ["WINDOW 1 1048576"; 2]);
}

#[tokio::test]
async fn a_transfer_sends_nothing_while_it_has_no_credit() {
    let data = wire::frame(wire::DATA, 1, pattern(1, 0, 100));
    let grant_and_echo = [wire::assemble("WINDOW 1 100").unwrap(), data].concat();
    let (client, relay) = client_of(vec![Some(first_batch(grant_and_echo))]);
    client.stream(1, |stream| stream.sent = FIRST_CREDIT);
    client.transfer(1, 100).await.unwrap();
    assert_eq!(*relay.uploads.lock().unwrap(), ["OPEN 1", "DATA 1 *100"]);
}

#[tokio::test]
async fn the_latest_24_messages_are_kept_for_the_report() {
    let (client, _) = client_of((0..13).map(|_| Some(answer(200, &[]))).collect());
    let mut summaries = Vec::new();
    for number in 0..13 {
        client.endpoint.exchange(&client.endpoint.page(&number.to_string())).await.unwrap();
        summaries.extend([format!("GET /?bridge={number}"), "200 OK".into()]);
    }
    let kept = Vec::from_iter(client.endpoint.traffic().into_iter().map(|wire| wire.summary));
    assert_eq!(kept, summaries[2..]);
}

#[tokio::test]
async fn a_connection_is_used_again_after_a_success_but_not_after_an_error() {
    // Answers with the status that the page request names, and with the connection's number.
    let connections = AtomicUsize::new(0);
    let address = tcp_server(move |mut tcp| {
        let number = connections.fetch_add(1, Ordering::Relaxed);
        async move {
            let (reader, mut writer) = tcp.split();
            let mut lines = BufReader::new(reader).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let Some(rest) = line.strip_prefix("GET /?bridge=") else { continue };
                let status = &rest[..3];
                let answer = format!("HTTP/1.1 {status} X\r\nContent-Length: 1\r\n\r\n{number}");
                writer.write_all(answer.as_bytes()).await.unwrap();
            }
        }
    });
    let endpoint = Endpoint::new(address, HOST);
    for (status, connection) in [("200", "0"), ("404", "0"), ("200", "1")] {
        assert_eq!(endpoint.exchange(&endpoint.page(status)).await.unwrap().body, connection);
    }
}
