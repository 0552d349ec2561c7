//! How the relay routes and refuses requests, where the protocol leaves that open.

use std::sync::mpsc;

use tabtape::conformance::webproxy::client::Ask;
use tabtape::webproxy::relay::PublicSite;

use super::SECRET;
use super::site::front;

#[tokio::test]
async fn a_refusal_keeps_the_connection_unless_the_body_is_over_twice_the_limit() {
    let endpoint = front(PublicSite::Empty, &["body_bytes=256KiB", "batch_bytes=256KiB"]);
    let page = endpoint.page(&endpoint.capability(&hex::decode(SECRET).unwrap()));
    for (length, connection) in [(512 << 10, None), ((512 << 10) + 1, Some("close"))] {
        let ask = Ask { method: "PUT".into(), body: vec![0; length].into(), ..page.clone() };
        let answer = endpoint.exchange(&ask).await.unwrap();
        assert_eq!((answer.status.as_u16(), answer.header("connection")), (404, connection));
    }
}

#[tokio::test]
async fn a_bearer_token_is_refused_beside_a_repeated_subprotocol_header() {
    let endpoint = front(PublicSite::Empty, &[]);
    let capability = endpoint.capability(&hex::decode(SECRET).unwrap());
    let mut ask = endpoint.create(&endpoint.load(&capability).await.unwrap());
    for status in [200, 404] {
        ask = ask.with("Sec-WebSocket-Protocol", "chat");
        assert_eq!(endpoint.exchange(&ask).await.unwrap().status, status);
    }
}

#[test]
fn an_ordinary_request_does_not_wait_for_the_threads_that_search_long_heads() {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().max_blocking_threads(1).build().unwrap();
    let (_held_until_the_end, released) = mpsc::channel::<()>();
    runtime.spawn_blocking(move || released.recv());
    runtime.block_on(async {
        let endpoint = front(PublicSite::Empty, &[]);
        assert_eq!(endpoint.exchange(&endpoint.page("none")).await.unwrap().status, 404);
    });
}
