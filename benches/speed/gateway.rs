//! Our gateway beside others, each a process of its own between this one's fake and clients.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Chunk};
use tabtape::conformance::{Running, Target, placeholders};
use tabtape::fake::{Cassettes, Fake, Options, Protocol, Rules};
use tabtape::replay::Timing;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_util::io::InspectReader;

use crate::measure::{cpu, memory, quantile, row};
use crate::support;

const CONNECTIONS: usize = 16;
const ROUNDS: usize = 5;
const API_KEY: &str = "sk-benchmark";
const CHAT: &str = "v1/chat/completions";

/// A reply of so many deltas, so far apart, and how many requests make one round.
struct Load {
    name: &'static str,
    tape: &'static str,
    chunks: usize,
    gap: Duration,
    requests: usize,
}

const SHORT: Load =
    Load { name: "5 chunks", tape: "short", chunks: 5, gap: Duration::ZERO, requests: 2000 };
const BURST: Load = Load {
    name: "200 chunks in a burst",
    tape: "burst",
    chunks: 200,
    gap: Duration::ZERO,
    requests: 1000,
};
const PACED: Load = Load {
    name: "200 chunks 5 ms apart",
    tape: "paced",
    chunks: 200,
    gap: Duration::from_millis(5),
    requests: 16,
};

/// One gateway, running against its own fake.
struct Rig {
    fake: Fake,
    running: Running,
    client: reqwest::Client,
}

pub async fn run(target_files: &[PathBuf]) -> anyhow::Result<()> {
    let ours = Target::own("gateway", Path::new(env!("CARGO_BIN_EXE_tabtape")))?;
    let others: Vec<_> =
        target_files.iter().map(|file| Target::load(file)).collect::<Result<_, _>>()?;
    let mut theirs = Vec::new();
    for target in &others {
        theirs.push((target.name.as_str(), compared(target, Protocol::V1).await?));
    }
    for (name, protocol) in [("v1", Protocol::V1), ("v3", Protocol::V3)] {
        for (index, (what, unit, figure)) in
            compared(&ours, protocol).await?.into_iter().enumerate()
        {
            let others =
                Vec::from_iter(theirs.iter().map(|(name, figures)| (*name, figures[index].2)));
            row(&format!("{name}: {what}"), unit, figure, &others);
        }
    }
    let rig = Rig::start(&ours, Protocol::V3).await?;
    for load in [SHORT, BURST] {
        // Taking turns keeps the machine's drift out of the ratios.
        let mut apis = [("Chat", CHAT), ("Responses", "v1/responses"), ("Messages", "v1/messages")]
            .map(|(api, route)| (api, route, Vec::new()));
        for _ in 0..ROUNDS {
            for (_, route, costs) in &mut apis {
                costs.push(rig.round(route, &question(&load), &load).await?);
            }
        }
        let costs = apis.map(|(api, _, costs)| (api, quantile(costs, 0.5)));
        row(
            &format!("v3: CPU per request by API, {}: Chat", load.name),
            "ms",
            costs[0].1,
            &costs[1..],
        );
    }
    let (usual, tenfold) = (Load { requests: 64, ..SHORT }, Load { requests: 16, ..SHORT });
    let costs = [
        rig.cost(CHAT, &agent_request(1), &usual).await?,
        rig.cost(CHAT, &agent_request(10), &tenfold).await?,
    ];
    row(
        "v3: CPU for 95 tools and 300,000 characters",
        "ms",
        costs[0],
        &[("ten times that", costs[1])],
    );
    Ok(())
}

/// The figures that any gateway can be held to.
async fn compared(
    target: &Target,
    protocol: Protocol,
) -> anyhow::Result<Vec<(String, &'static str, f64)>> {
    let (rig, mut figures) = (Rig::start(target, protocol).await?, Vec::new());
    for load in [SHORT, BURST, PACED] {
        figures.push((
            format!("CPU per chat, {}", load.name),
            "ms",
            rig.cost(CHAT, &question(&load), &load).await?,
        ));
    }
    figures.push((
        format!("peak memory at {CONNECTIONS} connections"),
        "MiB",
        memory(rig.pid()?, "VmHWM"),
    ));
    let mut starts = Vec::new();
    for _ in 0..7 {
        let started = Instant::now();
        let running = Rig::launch(target, protocol, &rig.fake, rig.fake.url()).await?;
        ask(&rig.client, &running, CHAT, question(&SHORT), SHORT.chunks).await?;
        starts.push(started.elapsed().as_secs_f64() * 1e3);
    }
    figures.push(("start to first answer".into(), "ms", quantile(starts, 0.5)));
    let delays = rig.delays(target, protocol).await?;
    figures.push((
        "delay from the upstream write to the client's read, p99".into(),
        "ms",
        quantile(delays, 0.99),
    ));
    Ok(figures)
}

impl Rig {
    async fn start(target: &Target, protocol: Protocol) -> anyhow::Result<Self> {
        let builtin = Cassettes::builtin();
        let tapes = ["v1", "v3"].into_iter().flat_map(|protocol| {
            let plain = builtin.get(&format!("{protocol}-plain")).expect("it is built in");
            // A join comes before the prompt, so its snapshot is always the plain cassette's.
            [SHORT, BURST, PACED, Load { tape: "plain", ..SHORT }]
                .map(|load| (format!("{protocol}-{}", load.tape), stretched(plain, &load)))
        });
        // Other gateways break rules, such as one turn at a time in a session, and are served anyway.
        let (cassettes, rules) = (builtin.with(tapes), Rules::Observe);
        let fake = Fake::start(Options {
            cassettes,
            rules,
            journal: false,
            timing: Timing::Recorded,
            ..Options::default()
        })
        .await?;
        Ok(Self {
            running: Self::launch(target, protocol, &fake, fake.url()).await?,
            fake,
            client: support::client(),
        })
    }

    async fn launch(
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

    fn pid(&self) -> anyhow::Result<u32> {
        self.running.pid().context("a target needs a `command` to be measured")
    }

    /// The median of some rounds, after one to warm up.
    async fn cost(&self, route: &str, body: &Bytes, load: &Load) -> anyhow::Result<f64> {
        let mut costs = Vec::new();
        for _ in 0..=ROUNDS {
            costs.push(self.round(route, body, load).await?);
        }
        Ok(quantile(costs.split_off(1), 0.5))
    }

    /// The gateway's processor time for one request of a round, in milliseconds.
    async fn round(&self, route: &str, body: &Bytes, load: &Load) -> anyhow::Result<f64> {
        let before = cpu(self.pid()?);
        let requests = stream::iter(0..load.requests)
            .map(|_| ask(&self.client, &self.running, route, body.clone(), load.chunks));
        requests.buffer_unordered(CONNECTIONS).try_for_each(|_| async { Ok(()) }).await?;
        Ok((cpu(self.pid()?) - before).as_secs_f64() * 1e3 / load.requests as f64)
    }

    /// For each delta of some paced replies, the milliseconds from the fake's write to the client's read.
    async fn delays(&self, target: &Target, protocol: Protocol) -> anyhow::Result<Vec<f64>> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (upstream, (log, mut written)) =
            (format!("http://{}", listener.local_addr()?), mpsc::unbounded_channel());
        tokio::spawn(forward(listener, self.fake.addr(), log));
        let (running, mut delays) =
            (Self::launch(target, protocol, &self.fake, &upstream).await?, Vec::new());
        for _ in 0..ROUNDS {
            let received =
                ask(&self.client, &running, CHAT, question(&PACED), PACED.chunks).await?;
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
}

/// Stands between a gateway and the fake, and logs each piece just before it is written to the gateway.
async fn forward(
    listener: TcpListener,
    fake: SocketAddr,
    log: mpsc::UnboundedSender<(Instant, Bytes)>,
) -> io::Result<()> {
    loop {
        let (mut gateway, fake, log) =
            (listener.accept().await?.0, TcpStream::connect(fake).await?, log.clone());
        gateway.set_nodelay(true).and(fake.set_nodelay(true))?;
        let mut fake = InspectReader::new(fake, move |bytes: &[u8]| {
            _ = log.send((Instant::now(), Bytes::copy_from_slice(bytes)))
        });
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut gateway, &mut fake).await });
    }
}

/// Makes one request, checks that the last delta came, and returns each read with its time.
async fn ask(
    client: &reqwest::Client,
    gateway: &Running,
    route: &str,
    body: Bytes,
    chunks: usize,
) -> anyhow::Result<Vec<(Instant, Bytes)>> {
    let request = client
        .post(gateway.url.join(route)?)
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

fn word(index: usize) -> String {
    format!(" word{index:03}")
}

/// The plain cassette, with its deltas replaced by the load's.
fn stretched(plain: &Cassette, load: &Load) -> Cassette {
    let mut cassette = plain.clone();
    for exchange in &mut cassette.exchanges {
        let chunks = std::mem::take(&mut exchange.response.chunks).into_iter().flat_map(|chunk| {
            let frame = String::from_utf8_lossy(&chunk.bytes).into_owned();
            let delta = |index| {
                frame
                    .replace("1 2 3 4 5 6", &word(index))
                    .replace("e-0009", &format!("d-{index:04}"))
            };
            match frame.contains("message_chunk") {
                false => vec![Chunk { gap: Duration::ZERO, ..chunk }],
                true if frame.contains("1 2 3") => (0..load.chunks)
                    .map(|index| Chunk { gap: load.gap, bytes: delta(index).into() })
                    .collect(),
                true => Vec::new(),
            }
        });
        exchange.response.chunks = chunks.collect();
    }
    cassette
}

/// A streamed request that all three APIs take.
fn question(load: &Load) -> Bytes {
    let messages =
        json!([{"role": "user", "content": format!("Say some words. tape:{}", load.tape)}]);
    json!({"model": "Default", "stream": true, "max_tokens": 4096, "messages": messages, "input": messages}).to_string().into()
}

/// What a coding agent sends late in a task, `scale` times over.
fn agent_request(scale: usize) -> Bytes {
    let tool = |index| {
        let property = json!({"type": "string", "description": "Where to work, relative to the project's root."});
        let parameters = json!({"type": "object", "properties": {"path": property, "pattern": property}, "required": ["path"]});
        let description =
            "Does one thing to the files of the project, and reports what it did. ".repeat(4);
        json!({"type": "function", "function": {"name": format!("tool_{index}"), "description": description, "parameters": parameters}})
    };
    let file = String::from_iter(
        "fn main() {\n    println!(\"a < b && 读取 is done\"); // a comment\n}\n"
            .chars()
            .cycle()
            .take(3000),
    );
    let step = |index| {
        let (id, function) = (
            format!("call_{index}"),
            json!({"name": "tool_1", "arguments": r#"{"path":"src/main.rs"}"#}),
        );
        [
            json!({"role": "assistant", "content": null, "tool_calls": [{"id": id, "type": "function", "function": function}]}),
            json!({"role": "tool", "tool_call_id": id, "content": file}),
        ]
    };
    let task = json!({"role": "user", "content": "Tidy the project. tape:short"});
    let messages: Vec<Value> = [task].into_iter().chain((0..100 * scale).flat_map(step)).collect();
    json!({"model": "Default", "stream": true, "messages": messages, "tools": Vec::from_iter((0..95 * scale).map(tool))}).to_string().into()
}
