//! The time to a chat's first word when Tabbit is far away, in round trips.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use bytes::Bytes;
use futures_util::StreamExt;
use serde_json::json;
use tabtape::conformance::Target;
use tabtape::fake::{Fake, Injected, Options, Protocol, Route, Rules};
use tabtape::replay::Fault;
use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_util::io::ReaderStream;

use super::rig::{API_KEY, CHAT, launch};
use super::{OURS, ROUNDS};
use crate::measure::{quantile, row};
use crate::support;

const ROUND_TRIP: Duration = Duration::from_millis(100);
/// The time between chats, in which a user reads or a tool runs.
const PAUSE: Duration = Duration::from_millis(500);

pub async fn run(target_files: &[PathBuf]) -> anyhow::Result<()> {
    let mut peers = Vec::new();
    for file in target_files {
        let target = Target::load(file)?;
        peers.push((target.name.clone(), round_trips(&target, Protocol::V1, 1).await?));
    }
    let ours = Target::own("gateway", Path::new(env!("CARGO_BIN_EXE_tabtape")))?;
    for protocol in OURS {
        let print = |what: &str, figure: f64, others: &[(&str, f64)]| {
            row(
                &format!("{protocol}: first word at {ROUND_TRIP:?}, {what}"),
                "trips",
                figure,
                others,
            );
        };
        let chat = round_trips(&ours, protocol, 1).await?;
        let beside = |figure: fn(&Trips) -> f64| {
            Vec::from_iter(peers.iter().map(|(name, trips)| (name.as_str(), figure(trips))))
        };
        print("a chat", chat.later, &beside(|trips| trips.later));
        print("the first chat", chat.first, &beside(|trips| trips.first));
        print("with an attachment", round_trips(&ours, protocol, 10_000).await?.later, &[]);
    }
    Ok(())
}

struct Trips {
    first: f64,
    /// The median of the chats after the first.
    later: f64,
}

/// Times chats whose prompts have so many `words`.
async fn round_trips(target: &Target, protocol: Protocol, words: usize) -> anyhow::Result<Trips> {
    // The object store has an address of its own, and is made as far away by a pause.
    let faults = vec![Injected { route: Some(Route::Put), fault: Fault::Pause(0, ROUND_TRIP) }];
    let fake = Fake::start(Options { rules: Rules::Observe, faults, ..Options::default() }).await?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let upstream = format!("http://{}", listener.local_addr()?);
    let distance = tokio::spawn(forward_slowly(listener, fake.addr()));
    let running = launch(target, protocol, &fake, &upstream).await?;

    let client = support::client();
    let mut trips = Vec::new();
    for round in 0..=ROUNDS {
        // No two are alike, so no file is one that Tabbit has already.
        let content = format!("{}number {round}", "Count. ".repeat(words));
        let messages = json!([{"role": "user", "content": content}]);
        let body = json!({"model": "Default", "stream": true, "messages": messages});
        let request = client.post(running.url.join(CHAT)?).bearer_auth(API_KEY).json(&body);
        let started = Instant::now();
        let mut reply = request.send().await?;
        let mut first_word = None;
        while let Some(bytes) = reply.chunk().await? {
            if String::from_utf8_lossy(&bytes).contains("1 2 3") {
                first_word.get_or_insert(started.elapsed());
            }
        }
        trips.push(first_word.context("a reply has no text")?.div_duration_f64(ROUND_TRIP));
        tokio::time::sleep(PAUSE).await;
    }
    distance.abort();
    Ok(Trips { first: trips.remove(0), later: quantile(trips, 0.5) })
}

/// Delays every byte by half a round trip each way. Connecting costs nothing.
async fn forward_slowly(listener: TcpListener, to: SocketAddr) -> io::Result<()> {
    loop {
        let (near, _) = listener.accept().await?;
        let far = TcpStream::connect(to).await?;
        near.set_nodelay(true)?;
        far.set_nodelay(true)?;
        let (from_near, to_near) = near.into_split();
        let (from_far, to_far) = far.into_split();
        tokio::spawn(delay(from_near, to_far));
        tokio::spawn(delay(from_far, to_near));
    }
}

async fn delay(from: OwnedReadHalf, mut to: OwnedWriteHalf) -> io::Result<()> {
    let (sender, mut in_flight) = mpsc::unbounded_channel::<(Instant, Bytes)>();
    tokio::spawn(async move {
        let mut reads = ReaderStream::new(from);
        while let Some(Ok(bytes)) = reads.next().await {
            _ = sender.send((Instant::now() + ROUND_TRIP / 2, bytes));
        }
    });
    while let Some((due, bytes)) = in_flight.recv().await {
        tokio::time::sleep_until(due.into()).await;
        to.write_all(&bytes).await?;
    }
    Ok(())
}
