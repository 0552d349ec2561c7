//! One gateway, running against its own fake, and the ways to time it.

use std::time::Instant;

use anyhow::{Context, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use tabtape::conformance::{Running, Target, placeholders};
use tabtape::fake::{Cassettes, Fake, Options, Protocol, Strictness};
use tabtape::replay::Timing;
use tokio::sync::mpsc;
use url::Url;

use super::forwarder::Forwarder;
use super::loads::{BURST, Load, PACED, SHORT, question, stretched, word};
use crate::measure::{cpu, memory};
use crate::support;

pub const CHAT: &str = "v1/chat/completions";
pub const API_KEY: &str = "sk-benchmark";

pub struct Rig {
    target: Target,
    protocol: Protocol,
    fake: Fake,
    running: Running,
    pid: u32,
    client: reqwest::Client,
}

impl Rig {
    pub async fn start(target: Target, protocol: Protocol) -> anyhow::Result<Self> {
        let builtin = Cassettes::builtin();
        let tapes = ["v1", "v3"].into_iter().flat_map(|protocol| {
            let plain = builtin.get(&format!("{protocol}-plain")).expect("it is built in");
            // A join comes before the prompt, so its snapshot is always the plain cassette's.
            [SHORT, BURST, PACED, Load { tape: "plain", ..SHORT }]
                .map(|load| (format!("{protocol}-{}", load.tape), stretched(plain, &load)))
        });
        let fake = Fake::start(Options {
            cassettes: builtin.with(tapes),
            // Other gateways break rules, such as one turn at a time, and are served anyway.
            rules: Strictness::Observe,
            journal: false,
            timing: Timing::Recorded,
            ..Options::default()
        })
        .await?;
        let running = launch(&target, protocol, &fake, fake.url()).await?;
        let pid = running.pid().context("a target needs a `command` to be measured")?;
        Ok(Self { target, protocol, fake, running, pid, client: support::client() })
    }

    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// A line of its `/proc/PID/status`, in MiB.
    pub fn memory(&self, line: &str) -> f64 {
        memory(self.pid, line)
    }

    /// The gateway's processor time for one request of a round, in milliseconds.
    pub async fn cost(&self, route: &str, body: &Bytes, load: &Load) -> anyhow::Result<f64> {
        let before = cpu(self.pid);
        self.round(&self.running.url, route, body, load).await?;
        Ok((cpu(self.pid) - before).as_secs_f64() * 1e3 / load.requests as f64)
    }

    /// The same, for a forwarder that only copies the gateway's requests and replies.
    pub async fn forwarding_cost(&self, body: &Bytes, load: &Load) -> anyhow::Result<f64> {
        let forwarder = Forwarder::start(self.running.url.socket_addrs(|| None)?[0], |_| {})?;
        self.round(&forwarder.url, CHAT, body, load).await?;
        Ok(forwarder.stop()?.as_secs_f64() * 1e3 / load.requests as f64)
    }

    /// The milliseconds from starting another such gateway to its first answer.
    pub async fn start_up(&self) -> anyhow::Result<f64> {
        let started = Instant::now();
        let running = launch(&self.target, self.protocol, &self.fake, self.fake.url()).await?;
        ask(&self.client, &running.url, CHAT, question(&SHORT), SHORT.chunks).await?;
        Ok(started.elapsed().as_secs_f64() * 1e3)
    }

    /// For each delta of some paced replies, the milliseconds from its write to the client's read.
    pub async fn delays(&self, replies: usize) -> anyhow::Result<Vec<f64>> {
        let (log, mut written) = mpsc::unbounded_channel();
        let upstream = Forwarder::start(self.fake.addr(), move |bytes| {
            _ = log.send((Instant::now(), Bytes::copy_from_slice(bytes)))
        })?;
        let origin = upstream.url.origin().ascii_serialization();
        let running = launch(&self.target, self.protocol, &self.fake, &origin).await?;
        let mut delays = Vec::new();
        for _ in 0..replies {
            let received =
                ask(&self.client, &running.url, CHAT, question(&PACED), PACED.chunks).await?;
            let sent = Vec::from_iter(std::iter::from_fn(|| written.try_recv().ok()));
            for word in (0..PACED.chunks).map(word) {
                let when = |chunks: &[(Instant, Bytes)]| {
                    chunks.iter().find(|(_, bytes)| holds(bytes, &word)).map(|(at, _)| *at)
                };
                let (received, sent) =
                    when(&received).zip(when(&sent)).context("a delta was lost")?;
                delays.push((received - sent).as_secs_f64() * 1e3);
            }
        }
        Ok(delays)
    }

    async fn round(&self, url: &Url, route: &str, body: &Bytes, load: &Load) -> anyhow::Result<()> {
        let requests = stream::iter(0..load.requests)
            .map(|_| ask(&self.client, url, route, body.clone(), load.chunks));
        requests.buffer_unordered(load.connections).try_for_each(|_| async { Ok(()) }).await
    }
}

pub async fn launch(
    target: &Target,
    protocol: Protocol,
    fake: &Fake,
    upstream: &str,
) -> anyhow::Result<Running> {
    let mut values = placeholders(fake, API_KEY, protocol);
    values.insert("upstream", upstream.into());
    let values = Vec::from_iter(values.iter().map(|(name, value)| (*name, value.as_str())));
    Ok(target.launch(&values).await?)
}

/// Makes one request, checks that the last delta came, and returns each read with its time.
async fn ask(
    client: &reqwest::Client,
    gateway: &Url,
    route: &str,
    body: Bytes,
    chunks: usize,
) -> anyhow::Result<Vec<(Instant, Bytes)>> {
    let request = client
        .post(gateway.join(route)?)
        .bearer_auth(API_KEY)
        .header("content-type", "application/json");
    let reads =
        request.body(body).send().await?.bytes_stream().map_ok(|bytes| (Instant::now(), bytes));
    let reads: Vec<_> = reads.try_collect().await?;
    let whole = Vec::from_iter(reads.iter().map(|(_, bytes)| &bytes[..])).concat();
    ensure!(
        holds(&whole, &word(chunks - 1)),
        "a reply is incomplete: {:.500}",
        String::from_utf8_lossy(&whole)
    );
    Ok(reads)
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}
