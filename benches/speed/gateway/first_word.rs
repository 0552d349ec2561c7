//! The time to a chat's first word when Tabbit is far away, in round trips.
//!
//! Each gateway calls Tabbit's own HTTPS origin through an intercepting proxy that is a round trip
//! away. So a new connection costs two more, as TCP and TLS would.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use bytes::Bytes;
use futures_util::StreamExt;
use serde_json::json;
use tabtape::conformance::Target;
use tabtape::fake::{Fake, Options, Protocol, Strictness};
use tabtape::net::intercept::Interceptor;
use tabtape::net::server::{WRITE_TIMEOUT, Writes};
use tabtape::tabbit::Region;
use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_util::io::ReaderStream;
use tokio_util::sync::CancellationToken;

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
    let fake = Fake::start(Options { rules: Strictness::Observe, ..Options::default() }).await?;
    let proxy = Interceptor::bind()?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let distant_proxy = format!("http://{}", listener.local_addr()?);
    let mut target = target.clone();
    for (name, value) in proxy.environment() {
        let value = value.to_string_lossy().replace(proxy.url(), &distant_proxy);
        target.env.insert(name.into(), value);
    }
    let stop = CancellationToken::new();
    let _running = stop.clone().drop_guard();
    let forwarding = forward_slowly(listener, proxy.url().replace("http://", "").parse()?);
    tokio::spawn(stop.clone().run_until_cancelled_owned(forwarding));
    let writes = Writes { timeout: WRITE_TIMEOUT, gathered: false };
    tokio::spawn(proxy.serve(stop, writes, Fake::serves, fake.handler()));
    let running = launch(&target, protocol, &fake, Region::Intl.origin().as_str()).await?;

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
    Ok(Trips { first: trips.remove(0), later: quantile(trips, 0.5) })
}

/// Delays every byte by half a round trip each way.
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
