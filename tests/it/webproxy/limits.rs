//! The limits of a relay that act on connections. The suite's cases and `protocol` have the rest.

use std::io::ErrorKind;
use std::time::Duration;

use tabtape::conformance::webproxy::client::Endpoint;
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::PublicSite;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::site::front;
use super::{connect, echo, relay, tcp_server};

/// Far above any wait that is not a hang, and below the timers that a test does not shorten.
const PATIENCE: Duration = Duration::from_secs(60);

async fn ask(endpoint: &Endpoint, connection: &mut TcpStream) {
    connection.write_all(&endpoint.page("").to_bytes()).await.unwrap();
}

async fn read_404(connection: &mut TcpStream) {
    let mut answer = Vec::new();
    while !answer.ends_with(b"404 page not found\n") {
        assert_ne!(connection.read_buf(&mut answer).await.unwrap(), 0);
    }
}

#[tokio::test]
async fn a_long_head_is_refused() {
    let endpoint = front(PublicSite::Empty, &[]);
    for (length, status) in [(15 << 10, 404), (17 << 10, 431)] {
        let ask = endpoint.page("").with("X-Filler", "A".repeat(length));
        assert_eq!(endpoint.exchange(&ask).await.unwrap().status, status);
    }
}

#[tokio::test]
async fn a_connection_that_asks_for_nothing_is_closed() {
    let endpoint = front(PublicSite::Empty, &["header_deadline=10ms", "connection_idle=60m"]);
    assert_eq!(endpoint.dial().await.unwrap().read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn a_visitor_who_stops_reading_is_dropped() {
    let (ended, mut ends) = tokio::sync::mpsc::unbounded_channel();
    let endless = tcp_server(move |mut tcp| {
        let ended = ended.clone();
        async move {
            tcp.readable().await.unwrap();
            tcp.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            while tcp.write_all(&[0; 64 << 10]).await.is_ok() {}
            ended.send(()).unwrap();
        }
    });
    let endpoint = front(endless.to_string().parse().unwrap(), &["write_deadline=10ms"]);
    let mut connection = endpoint.dial().await.unwrap();
    connection.write_all(&endpoint.page("").to_bytes()).await.unwrap();
    assert_eq!(ends.recv().await, Some(()));
}

#[tokio::test]
async fn a_connection_is_closed_when_its_requests_stop() {
    let endpoint = front(PublicSite::Empty, &["header_deadline=60m", "connection_idle=100ms"]);
    let mut connection = TcpStream::connect(endpoint.address).await.unwrap();
    ask(&endpoint, &mut connection).await;
    // On a busy machine it may be closed, or reset, before its one answer.
    assert!(timeout(PATIENCE, connection.read_to_end(&mut Vec::new())).await.is_ok());
}

#[tokio::test]
async fn a_connection_over_the_limit_waits_its_turn() {
    let endpoint = front(PublicSite::Empty, &["connections=1", "header_deadline=60m"]);
    let mut first = TcpStream::connect(endpoint.address).await.unwrap();
    let mut second = TcpStream::connect(endpoint.address).await.unwrap();
    ask(&endpoint, &mut second).await;
    // The relay shares this thread, so by the end of these it has done all that it was going to.
    for _ in 0..5 {
        ask(&endpoint, &mut first).await;
        read_404(&mut first).await;
    }
    assert_eq!(second.try_read(&mut [0]).map_err(|it| it.kind()), Err(ErrorKind::WouldBlock));
    drop(first);
    read_404(&mut second).await;
}

#[tokio::test]
async fn a_websocket_keeps_the_place_of_its_connection() {
    let limits = ["connections=1", "header_deadline=60m"];
    let (_relay, endpoint) = relay(Mode::Websocket, tcp_server(echo), PublicSite::Empty, &limits);
    let client = connect(endpoint, Mode::Websocket).await;
    let mut second = TcpStream::connect(client.endpoint.address).await.unwrap();
    ask(&client.endpoint, &mut second).await;
    for id in 1..=5 {
        client.transfer(id, 1).await.unwrap();
    }
    assert_eq!(second.try_read(&mut [0]).map_err(|it| it.kind()), Err(ErrorKind::WouldBlock));
    drop(client);
    read_404(&mut second).await;
}

/// Linux lets a connection hang while its listener's queue is full.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_backend_that_never_accepts_costs_a_stream_or_a_full_socket() {
    use tabtape::conformance::webproxy::client::wire;

    let socket = tabtape::platform::socket::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (backend, _listener) = (socket.local_addr().unwrap(), socket.listen(0).unwrap());
    let _queued = TcpStream::connect(backend).await.unwrap();

    for (limits, batches, why) in [
        (["dial_deadline=10ms", "write_deadline=60m"], 0, "stream 1 was closed"),
        (["dial_deadline=60m", "write_deadline=10ms"], 4, "the relay closed the carrier"),
    ] {
        let endpoint = relay(Mode::Websocket, backend, PublicSite::Empty, &limits).1;
        let client = connect(endpoint, Mode::Websocket).await;
        client.send(wire::assemble("OPEN 1").unwrap()).await.unwrap();
        for _ in 0..batches {
            client.send(wire::assemble("4096 x DATA 1 *1").unwrap()).await.unwrap();
        }
        let read = timeout(PATIENCE, client.read(1, 1)).await.unwrap();
        assert_eq!(read.unwrap_err().to_string(), why);
    }
}
