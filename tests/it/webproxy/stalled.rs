//! Clients that grant endless credit and then stop reading, while their backends never stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tabtape::conformance::webproxy::client::{Client, wire};
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::PublicSite;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{connect, echo, relay, tcp_server};

const MIB: usize = 1 << 20;
/// At 4 MiB each, more than the session's 32 MiB can hold.
const STALLED_LANES: u32 = 10;

/// Floods a connection that starts with `firehose` and echoes any other. Counts what it pours.
fn backend() -> (SocketAddr, Arc<AtomicUsize>) {
    let poured = Arc::new(AtomicUsize::new(0));
    let counter = poured.clone();
    let address = tcp_server(move |mut tcp| {
        let counter = counter.clone();
        async move {
            let mut word = [0; 8];
            if tcp.read_exact(&mut word).await.is_ok() && word == *b"firehose" {
                while let Ok(count) = tcp.write(&[0; 64 << 10]).await {
                    counter.fetch_add(count, Ordering::Relaxed);
                }
            } else if tcp.write_all(&word).await.is_ok() {
                echo(tcp).await;
            }
        }
    });
    (address, poured)
}

async fn stall(client: &Client) {
    for id in 1..=STALLED_LANES {
        let batch = format!("OPEN {id}, WINDOW {id} 4000000000, DATA {id} firehose");
        client.send(wire::assemble(&batch).unwrap()).await.unwrap();
    }
}

/// Echoes through new lanes until `is_full`, and then through three more.
async fn keep_working(client: &Client, mut is_full: impl FnMut() -> bool) {
    let mut afterwards = 0..3;
    for id in 100.. {
        client.transfer(id, 300_000).await.unwrap();
        client.send(wire::frame(wire::CLOSE, id, &[])).await.unwrap();
        if is_full() && afterwards.next().is_none() {
            return;
        }
    }
}

#[tokio::test]
async fn stalled_lanes_stay_within_the_budget_and_block_no_other() {
    for mode in [Mode::HttpsLanes, Mode::WebsocketLanes] {
        let (relay, endpoint) =
            relay(mode, backend().0, PublicSite::Empty, &["write_deadline=60m"]);
        let client = connect(endpoint, mode).await;
        stall(&client).await;
        keep_working(&client, || {
            let queued = relay.usage().queued.bytes;
            assert!(queued <= 32 * MIB, "{mode}: {queued} bytes are queued");
            queued > 20 * MIB
        })
        .await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_process_grows_by_no_more_than_the_budget() {
    let (folder, (backend, poured)) = (tempfile::tempdir().unwrap(), backend());
    let mut command = super::relay_command(folder.path(), Mode::HttpsLanes, backend);
    let server = crate::support::Server::start(&mut command);
    let peak = || {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
        let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        kib.parse::<usize>().unwrap() << 10
    };
    let client = connect(super::endpoint_of(&server), Mode::HttpsLanes).await;
    client.transfer(99, 300_000).await.unwrap();
    let before = peak();
    stall(&client).await;
    keep_working(&client, || {
        poured.load(Ordering::Relaxed) > 20 * MIB && peak() > before + 16 * MIB
    })
    .await;
    assert!(peak() - before <= 32 * MIB, "it grew by {} bytes", peak() - before);
}
