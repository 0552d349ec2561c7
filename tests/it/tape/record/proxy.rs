//! What a `Proxy` refuses, and when a reply with no body is on disk.

use std::future::ready;

use http::StatusCode;
use tabtape::cassette::Response;
use tabtape::net;
use tabtape::replay::{Proxy, Recorder, play};

use super::super::upstream;
use super::saved;
use crate::support::client;

/// Starts a proxy to a service that always answers 204, and returns its URL.
fn proxy(recorder: Recorder) -> String {
    let empty = || Response { status: StatusCode::NO_CONTENT, ..Response::default() };
    let service = upstream(move |_| ready(play(empty())));
    let proxy = Proxy::new(&service.parse().unwrap(), recorder).unwrap();
    let listener = net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(proxy.serve(listener, Default::default()));
    url
}

#[tokio::test]
async fn a_websocket_is_refused() {
    let upgrade = client().get(proxy(Recorder::in_memory())).header("upgrade", "WebSocket");
    let refusal = upgrade.send().await.unwrap();
    assert_eq!(refusal.status(), 501);
    assert_eq!(refusal.text().await.unwrap(), "WebSockets and tunnels cannot be recorded\n");
}

#[tokio::test]
async fn a_reply_with_no_body_is_saved_before_the_client_sees_it() {
    let folder = tempfile::tempdir().unwrap();
    let url = proxy(Recorder::create(folder.path().join("tape.yaml"), Default::default()).unwrap());
    for count in 1..=3 {
        assert_eq!(client().get(&url).send().await.unwrap().status(), 204);
        assert_eq!(saved(folder.path()).exchanges.len(), count);
    }
}
