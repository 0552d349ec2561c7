//! A `Player` as a server, and a `Playback` as a body.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::body::Body;
use tabtape::cassette::{Cassette, Ending, MAX_BODY_BYTES};
use tabtape::net;
use tabtape::replay::Playback;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::super::{cassette, reply, request, stream, written};
use super::unredacted_player;

/// Serves `cassette`, and returns the whole answer to the text of one request.
async fn answer(cassette: Cassette, request: &str) -> String {
    let listener = net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(unredacted_player(cassette).serve(listener, Default::default()));
    let mut socket = TcpStream::connect(address).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    answer
}

fn answering(body: &str) -> Cassette {
    cassette([(request("POST /", &[], body), reply(&[], &["hit"]))])
}

/// Whether answering `request` takes a thread besides the one that serves every connection.
fn takes_another_thread(cassette: Cassette, request: &str) -> bool {
    let has_started = Arc::new(AtomicBool::new(false));
    let flag = has_started.clone();
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().on_thread_start(move || flag.store(true, Ordering::SeqCst));
    let answer = runtime.build().unwrap().block_on(answer(cassette, request));
    assert!(answer.starts_with("HTTP/1.0 200"), "{answer}");
    has_started.load(Ordering::SeqCst)
}

#[test]
fn a_player_counts_its_exchanges() {
    let exchange = || (request("GET /", &[], ""), reply(&[], &[""]));
    assert_eq!(unredacted_player(cassette([exchange(), exchange()])).recordings(), 2);
}

#[tokio::test]
async fn a_miss_and_a_body_over_the_limit_get_replies_of_tabtapes_own() {
    let miss = answer(answering(""), "GET /other HTTP/1.0\r\n\r\n").await;
    assert!(miss.starts_with("HTTP/1.0 404") && miss.contains("x-tabtape: miss"), "{miss}");

    let huge = format!("POST / HTTP/1.0\r\ncontent-length: {}\r\n\r\n", MAX_BODY_BYTES + 1);
    let refusal = answer(answering(""), &huge).await;
    assert!(refusal.starts_with("HTTP/1.0 413"), "{refusal}");
    assert!(refusal.ends_with("the body is over the limit of 67108864 bytes\n"), "{refusal}");
}

#[test]
fn a_long_or_compressed_request_is_matched_away_from_the_other_connections() {
    let post = |headers: &str, length: usize| {
        let body = "a".repeat(length);
        let request = format!("POST / HTTP/1.0\r\n{headers}content-length: {length}\r\n\r\n{body}");
        takes_another_thread(answering(&body), &request)
    };
    assert!(!post("", 256 << 10));
    assert!(post("", (256 << 10) + 1));
    assert!(post("content-encoding: gzip\r\n", 0));
}

#[test]
fn a_reply_that_must_be_searched_for_a_placeholder_is_made_away_from_them_too() {
    let echo = |offsets: Vec<usize>| {
        let mut recorded = written(
            "
- request: {method: GET, url: '/?key=xxxx1'}
  hidden:
  - {in: query.key, text: xxxx1, kind: credential}
  - {in: reply.body, text: xxxx1, kind: credential}
  response: {status: 200, body: xxxx1, end: finished}
",
        );
        recorded.exchanges[0].hidden[1].at = offsets;
        takes_another_thread(recorded, "GET /?key=other HTTP/1.0\r\n\r\n")
    };
    assert!(!echo(Vec::new()));
    assert!(echo(vec![0]));
}

#[tokio::test]
async fn only_a_finished_reply_announces_its_end_after_the_last_chunk() {
    for end in [Ending::Finished, Ending::Cut, Ending::Open] {
        let mut body = Playback::new(stream(&["only"], end));
        assert!(!body.is_end_stream());
        body.frame().await.unwrap().unwrap();
        assert_eq!(body.is_end_stream(), end == Ending::Finished);
    }
}

#[tokio::test]
async fn a_cut_waits_until_the_last_chunk_has_been_let_go() {
    let mut body = Playback::new(stream(&["first", "last"], Ending::Cut));
    body.frame().await.unwrap().unwrap();
    let last = body.frame().await.unwrap().unwrap();
    for _ in 0..3 {
        assert!(body.frame().now_or_never().is_none());
    }
    drop(last);
    assert!(body.frame().await.unwrap().is_err());
}
