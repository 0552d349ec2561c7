//! WebSocket messages, as the suite's client and the relay each take them.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use tabtape::conformance::webproxy::client::{Client, Endpoint, wire};
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::PublicSite;
use tokio_tungstenite::tungstenite::Message;

use super::{HOST, connect, echo, relay, tcp_server};

const PING: Message = Message::Ping(Bytes::new());
const PONG: Message = Message::Pong(Bytes::new());

#[tokio::test]
async fn the_client_counts_pings_and_pongs_and_records_each_message() {
    let address = tcp_server(async |tcp| {
        let mut socket = tokio_tungstenite::accept_async(tcp).await.unwrap();
        let batch = Message::binary(wire::assemble("CLOSE 1").unwrap());
        for message in [PING, PING, PONG, batch, Message::Close(None)] {
            socket.send(message).await.unwrap();
        }
        while let Some(Ok(_)) = socket.next().await {}
    });
    let client = Client::new(Arc::new(Endpoint::new(address, HOST)), Mode::WebsocketLanes, "token");
    let lane = client.lane(1);
    let upgraded = client.endpoint.exchange(&client.endpoint.upgrade("token", lane.id)).await;
    lane.adopt(upgraded.unwrap().socket.unwrap()).await;

    client.send(wire::assemble("OPEN 1").unwrap()).await.unwrap();
    let mut downlink = lane.downlink.lock().await;
    while !downlink.is_over {
        client.pump(&lane, &mut downlink).await.unwrap();
    }
    assert_eq!((downlink.pings, downlink.pongs), (2, 1));

    let after_the_handshake = client.endpoint.traffic().into_iter().skip(2);
    let lines = after_the_handshake
        .map(|wire| format!("{}: {} [{}]\n", wire.hop.label(), wire.summary, wire.detail));
    insta::assert_snapshot!(String::from_iter(lines), @r"
    client -> target: message on socket 1 [OPEN 1]
    client <- target: ping on socket 1 []
    client <- target: ping on socket 1 []
    client <- target: pong on socket 1 []
    client <- target: message on socket 1 [CLOSE 1]
    client <- target: end on socket 1 []
    ");
}

async fn connected(limits: &[&str]) -> Client {
    let (_, endpoint) = relay(Mode::Websocket, tcp_server(echo), PublicSite::Empty, limits);
    connect(endpoint, Mode::Websocket).await
}

#[tokio::test]
async fn the_relay_takes_pings_and_pongs_and_sends_no_ping_before_its_time() {
    let client = connected(&["long_poll=10m", "session_idle=20m"]).await;
    let lane = client.lane(1);
    client.message(&lane, PING).await.unwrap();
    client.message(&lane, PONG).await.unwrap();
    client.transfer(1, 10).await.unwrap();
    client.transfer(2, 10).await.unwrap();
    let downlink = lane.downlink.lock().await;
    assert_eq!((downlink.pings, downlink.pongs), (0, 1));
}

#[tokio::test]
async fn a_socket_carries_a_stream_with_the_smallest_batch_bytes() {
    let client = connected(&["batch_bytes=256KiB"]).await;
    client.transfer(1, 1 << 20).await.unwrap();
    assert_eq!(client.stream(1, |stream| stream.received), 1 << 20);
}
