//! Replay beside its peers, the recorder's cost, and the cassette commands on 100 MB.

mod peers;

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::ensure;
use bytes::Bytes;
use futures_util::future;
use tabtape::cassette::{Cassette, Exchange, Provenance, Redactor, Request, Response};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::measure::{cpu, memory, quantile, row, try_memory};
use crate::support::{Server, client, tabtape};
use peers::{Bare, Wiremock, now};

const CONNECTIONS: usize = 16;
const ROUNDS: usize = 5;

/// What every reply in a cassette is.
#[derive(Clone, Copy, PartialEq)]
enum Replies {
    Json,
    Events,
}

impl Replies {
    fn name(self) -> &'static str {
        if self == Self::Json { "1 KB of JSON" } else { "100 events" }
    }

    /// Exchange `number`, with a cookie and a signature of its own for the redactor to learn.
    fn exchange(self, number: usize) -> Exchange {
        let mut request = Request {
            method: http::Method::POST,
            url: format!("/chat/{number}").parse().unwrap(),
            body: r#"{"model":"small","messages":[{"role":"user","content":"Hi"}]}"#.into(),
            ..Request::default()
        };
        let signature = format!("{:032x}", (number as u128 + 1).wrapping_mul(u128::MAX / 0x9e37));
        request.headers.insert("x-signature", signature.parse().unwrap());
        request.headers.insert("cookie", "token=c00kie-0f-the-user".parse().unwrap());
        let event = |index: usize| {
            let text = [" The", " rain", " in 雨", ".\\n"][index % 4];
            let delta =
                format!(r#"{{"index":0,"delta":{{"content":"{text}"}},"finish_reason":null}}"#);
            let head = format!(r#""id":"chatcmpl-{number}","object":"chat.completion.chunk""#);
            format!(
                "data: {{{head},\"created\":1800000000,\"model\":\"small\",\"choices\":[{delta}]}}\n\n"
            )
        };
        let item =
            |index| format!(r#"{{"id":{index},"title":"Item {number}","tags":["new","wet"]}}"#);
        let (label, chunks): (_, Vec<_>) = match self {
            Self::Json => (
                "application/json",
                vec![format!("[{}]", Vec::from_iter((0..20).map(item)).join(","))],
            ),
            Self::Events => ("text/event-stream", (0..100).map(event).collect()),
        };
        let chunks = chunks.into_iter().map(|text| Bytes::from(text).into()).collect();
        let mut response = Response { chunks, ..Response::default() };
        response.headers.insert("content-type", label.parse().unwrap());
        Exchange::new(request, response)
    }

    fn save(self, count: usize, path: &Path) -> anyhow::Result<()> {
        let exchanges = (0..count).map(|number| self.exchange(number)).collect();
        let cassette = Cassette::new(Provenance::recorded_today("https://example.com"), exchanges);
        Ok(Redactor::default().cassette(cassette).save(path)?)
    }
}

pub async fn run() -> anyhow::Result<()> {
    Wiremock::serve_if_ordered().await?;
    let folder = tempfile::tempdir()?;
    for replies in [Replies::Json, Replies::Events] {
        for count in [10, 10_000] {
            replay(folder.path(), replies, count).await?;
        }
    }
    record(folder.path()).await?;
    [Replies::Events, Replies::Json]
        .into_iter()
        .try_for_each(|replies| large_files(folder.path(), replies))
}

async fn replay(folder: &Path, replies: Replies, count: usize) -> anyhow::Result<()> {
    replies.save(count, &folder.join("replay.yaml"))?;
    let ours = Server::start(tabtape(folder).args(["replay", "replay.yaml"]));
    let pid = ours.process.id();
    let bare = Bare::start(replies, count, Duration::ZERO)?;
    let parsing = Bare::parsing(replies, count)?;
    let wiremock = Wiremock::start(replies, count)?;
    let (requests, end, unchunked_end) = match replies {
        Replies::Json => (32_000, "]}]", "]}]"),
        Replies::Events => (3_200, "\r\n0\r\n\r\n", ".\\n\"},\"finish_reason\":null}]}\n\n"),
    };
    let usual = Load { replies, count, requests, padding: "", end };
    // wiremock grows by several KB with each request, and sends a stream in one piece.
    let bounded = Load { requests: 3_200, end: unchunked_end, ..usual };
    // A space more makes the request equal but not identical, so it has to be parsed.
    let padded = Load { padding: " ", ..usual };
    let sides: [(&str, &dyn Fn() -> Duration, Load); 5] = [
        (&ours.url, &|| cpu(pid), usual),
        (&bare.url, &|| bare.cpu(), usual),
        (&ours.url, &|| cpu(pid), padded),
        (&parsing.url, &|| parsing.cpu(), padded),
        (&wiremock.url, &|| cpu(wiremock.process.id()), bounded),
    ];
    let mut costs: [Vec<f64>; 5] = Default::default();
    for _ in 0..ROUNDS {
        for ((url, cpu, load), costs) in sides.iter().zip(&mut costs) {
            let before = cpu();
            load.send(url).await?;
            costs.push((cpu() - before).as_secs_f64() * 1e6 / load.requests as f64);
        }
    }
    let [verbatim, floor, parsed, parsing_floor, peer] = costs.map(|costs| quantile(costs, 0.5));
    let what = format!("replay: CPU per request, {count} recordings of {}", replies.name());
    let others = [
        ("bare hyper", floor),
        ("not verbatim", parsed),
        ("hyper and serde_json", parsing_floor),
        ("wiremock", peer),
    ];
    row(&what, "µs", verbatim, &others);

    if (replies, count) == (Replies::Json, 10) {
        let before = memory(pid, "VmRSS");
        Load { requests: 1_000_000, ..usual }.send(&ours.url).await?;
        row(
            "replay: memory after a million requests",
            "MiB",
            memory(pid, "VmRSS"),
            &[("before", before)],
        );
    }
    Ok(())
}

/// Requests that are spread over `count` recordings.
#[derive(Clone, Copy)]
struct Load {
    replies: Replies,
    count: usize,
    requests: usize,
    /// Follows each body.
    padding: &'static str,
    /// The last bytes of each reply.
    end: &'static str,
}

impl Load {
    /// Uses raw connections, which cost the machine less than a real client would.
    async fn send(self, url: &str) -> anyhow::Result<()> {
        let Exchange { request, response, .. } = self.replies.exchange(0);
        let body = String::from_utf8(request.body.into())? + self.padding;
        let shortest = response.body_len();
        let is_whole =
            |reply: &[u8]| reply.len() > shortest && reply.ends_with(self.end.as_bytes());
        let connection = async |first: usize| {
            let mut socket = TcpStream::connect(url.trim_start_matches("http://")).await?;
            let mut reply = Vec::with_capacity(1 << 16);
            for number in (first..self.requests).step_by(CONNECTIONS) {
                let head = format!("POST /chat/{} HTTP/1.1\r\nhost: a", number * 7919 % self.count);
                let request = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
                socket.write_all(request.as_bytes()).await?;
                reply.clear();
                while !is_whole(&reply) {
                    ensure!(socket.read_buf(&mut reply).await? > 0, "the server hung up");
                    ensure!(reply.len() < 12 || reply.starts_with(b"HTTP/1.1 200"), "a miss");
                }
            }
            Ok(())
        };
        future::try_join_all((0..CONNECTIONS).map(connection)).await.map(drop)
    }
}

async fn record(folder: &Path) -> anyhow::Result<()> {
    let recorder = |upstream: &Bare| {
        Server::start(tabtape(folder).args([
            "record",
            "--upstream",
            &upstream.url,
            "--out",
            "new.yaml",
            "--force",
        ]))
    };
    let client = client();
    let delays = async |url: &str| {
        let mut reply = client.post(format!("{url}/chat/0")).send().await?;
        let mut delays = Vec::new();
        while let Some(chunk) = reply.chunk().await? {
            let arrived = now();
            delays.extend(
                str::from_utf8(&chunk)?
                    .lines()
                    .flat_map(str::parse)
                    .map(|sent: f64| arrived - sent),
            );
        }
        anyhow::Ok(delays)
    };
    let paced = Bare::start(Replies::Events, 1, Duration::from_millis(2))?;
    let through = delays(&recorder(&paced).url).await?;
    let direct = delays(&paced.url).await?;
    for (name, share) in [("p50", 0.5), ("p99", 0.99)] {
        let [through, direct] = [&through, &direct].map(|delays| quantile(delays.clone(), share));
        row(
            &format!("record: delay of a chunk, {name}"),
            "ms",
            through,
            &[("with no proxy", direct)],
        );
    }

    let upstream = Bare::start(Replies::Json, 1, Duration::ZERO)?;
    let recorder = recorder(&upstream);
    let mut costs = Vec::new();
    for thousand in 0..20 {
        let before = cpu(recorder.process.id());
        for number in thousand * 1000..(thousand + 1) * 1000 {
            let Request { headers, body, .. } = Replies::Json.exchange(number).request;
            let sent = client.post(format!("{}/chat/0", recorder.url)).headers(headers).body(body);
            sent.send().await?.error_for_status()?.bytes().await?;
        }
        costs.push((cpu(recorder.process.id()) - before).as_secs_f64() * 1e3);
    }
    row(
        "record: CPU per exchange, in the first thousand",
        "µs",
        costs[0],
        &[("in the twentieth", costs[19])],
    );
    Ok(())
}

/// Each command's time, and its peak memory over the size of what it reads.
fn large_files(folder: &Path, replies: Replies) -> anyhow::Result<()> {
    const TARGET: u64 = 100_000_000;
    let size = |name: &str| fs::metadata(folder.join(name)).map(|file| file.len());
    let export =
        || measured(folder, &["cassette", "export", "big.yaml", "--out", "big.har", "--force"]);
    replies.save(100, &folder.join("big.yaml"))?;
    export()?;
    let [for_yaml, for_har] =
        [size("big.yaml")?, size("big.har")?].map(|size| (100 * TARGET / size) as usize);
    replies.save(for_har, &folder.join("big.yaml"))?;
    export()?;
    replies.save(for_yaml, &folder.join("big.yaml"))?;

    let started = Instant::now();
    let replay = Server::start(tabtape(folder).args(["replay", "big.yaml"]));
    let load = (started.elapsed().as_secs_f64(), memory(replay.process.id(), "VmHWM"));
    drop(replay);
    let import = ["cassette", "import", "big.har", "--out", "imported.yaml", "--force"];
    for (name, inputs, (seconds, peak)) in [
        ("load", 1, load),
        ("scan", 1, measured(folder, &["cassette", "scan", "big.yaml"])?),
        ("diff", 2, measured(folder, &["diff", "big.yaml", "big.yaml"])?),
        ("import", 1, measured(folder, &import)?),
    ] {
        let what = format!("{name}: {inputs} x 100 MB, replies of {}", replies.name());
        row(&format!("{what}: time"), "s", seconds, &[]);
        row(
            &format!("{what}: memory / input"),
            "x",
            peak * f64::from(1 << 20) / (inputs * TARGET) as f64,
            &[],
        );
    }
    Ok(())
}

/// Runs a command, and returns its time in seconds and its peak memory in MiB.
fn measured(folder: &Path, arguments: &[&str]) -> anyhow::Result<(f64, f64)> {
    let started = Instant::now();
    let mut child = tabtape(folder).args(arguments).stdout(Stdio::null()).spawn()?;
    let mut peak = 0.0;
    // The figure goes when the process ends, so the last reading is at most 5 ms old.
    while let Some(so_far) = try_memory(child.id(), "VmHWM") {
        peak = so_far;
        thread::sleep(Duration::from_millis(5));
    }
    ensure!(child.wait()?.success(), "{arguments:?} failed");
    Ok((started.elapsed().as_secs_f64(), peak))
}
