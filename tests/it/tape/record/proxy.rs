//! What a `Proxy` refuses.

use tabtape::net;
use tabtape::replay::{Proxy, Recorder};

use super::echo;
use crate::support::client;

#[tokio::test]
async fn a_websocket_is_refused() {
    let proxy = Proxy::new(&echo().parse().unwrap(), Recorder::in_memory()).unwrap();
    let listener = net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(proxy.serve(listener, Default::default()));

    let refusal = client().get(url).header("upgrade", "WebSocket").send().await.unwrap();
    assert_eq!(refusal.status(), 501);
    assert_eq!(refusal.text().await.unwrap(), "WebSockets and tunnels cannot be recorded\n");
}
