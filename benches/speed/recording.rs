//! What hiding secrets costs: replay beside an earlier release, and recording under load.

use std::convert::Infallible;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::ensure;
use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use serde_json::{Value, json};
use tabtape::cassette::Redactor;
use tabtape::net;

use crate::measure::{cpu, median_seconds, memory, quantile, row};
use crate::support::{Server, client, tabtape};

/// Names the binary of another release to compare with.
const BASELINE: &str = "TABTAPE_BASELINE";
/// Divides every size, to try a section quickly.
const SCALE_DOWN: &str = "TABTAPE_SCALE_DOWN";
const KEY: &str = "Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1";

fn scaled(size: usize) -> usize {
    let divisor = env::var(SCALE_DOWN).ok().and_then(|text| text.parse().ok()).unwrap_or(1);
    size.div_ceil(divisor)
}

/// A request's path and body, and the reply's body, for each recording's number.
type Traffic = fn(usize) -> (String, Value, Value);

const TRAFFIC: [(&str, Traffic); 4] = [
    ("a key in a header", |n| {
        (format!("/chat/{n}"), json!({"prompt": "Hi"}), json!({"text": "Hello"}))
    }),
    ("a key in the body", |n| {
        (format!("/chat/{n}"), json!({"api_key": KEY}), json!({"text": "Hello"}))
    }),
    ("only a user's id differs", |n| {
        ("/usage".into(), json!({"user_id": 10_000_000 + n}), json!({"n": n}))
    }),
    ("an address comes back", |n| {
        let text = json!({"text": format!("Write to user{n}@example.org")});
        (format!("/chat/{n}"), text.clone(), text)
    }),
];

/// Each binary imports the same HAR, and replays it to a client that sends the real values.
pub async fn replay() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let baseline = env::var_os(BASELINE).map(fs::canonicalize).transpose()?;
    for (name, traffic) in TRAFFIC {
        for count in [10, scaled(10_000)] {
            let entry = |number| {
                let (path, sent, answered) = traffic(number);
                let headers = [json!({"name": "authorization", "value": format!("Bearer {KEY}")})];
                let url = format!("https://api.example.com{path}");
                let body = json!({"text": sent.to_string()});
                json!({
                    "request": {"method": "POST", "url": url, "headers": headers, "postData": body},
                    "response": {"status": 200, "content": {"text": answered.to_string()}},
                })
            };
            let entries = Vec::from_iter((0..count).map(entry));
            fs::write(
                folder.path().join("a.har"),
                json!({"log": {"entries": entries}}).to_string(),
            )?;
            let ours = replay_cost(|| tabtape(folder.path()), traffic, count).await?;
            let mut others = Vec::new();
            if let Some(binary) = &baseline {
                let command = || {
                    let mut command = Command::new(binary);
                    command.current_dir(folder.path());
                    command
                };
                others.push(("baseline", replay_cost(command, traffic, count).await?));
            }
            row(&format!("replay: CPU per request, {count} with {name}"), "µs", ours, &others);
        }
    }
    Ok(())
}

async fn replay_cost(
    command: impl Fn() -> Command,
    traffic: Traffic,
    count: usize,
) -> anyhow::Result<f64> {
    let import =
        command().args(["cassette", "import", "a.har", "--out=a.yaml", "--force"]).output()?;
    ensure!(import.status.success(), "the import failed");
    let server = Server::start(command().args(["replay", "a.yaml"]));
    let client = client();
    let requests = scaled(5000);
    let mut costs = Vec::new();
    for _ in 0..5 {
        let before = cpu(server.process.id());
        for number in 0..requests {
            let (path, body, _) = traffic(number * 7919 % count);
            let post = client.post(format!("{}{path}", server.url)).bearer_auth(KEY);
            post.body(body.to_string()).send().await?.error_for_status()?.bytes().await?;
        }
        costs.push((cpu(server.process.id()) - before).as_secs_f64() * 1e6 / requests as f64);
    }
    Ok(quantile(costs, 0.5))
}

/// A day of an agent's turns, large replies and uploads beside a stream, and many secrets.
pub async fn record() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    all_day(folder.path()).await?;
    neighbours(folder.path()).await?;
    for count in [scaled(4000), scaled(40_000)] {
        let line = |number: usize| format!("API_KEY={KEY}{}{number}\n", "7a".repeat(number % 100));
        let text = String::from_iter((0..count).map(line));
        let seconds = median_seconds(3, || drop(Redactor::default().text(&text)));
        row(&format!("redact: {count} secrets with one prefix"), "s", seconds, &[]);
    }
    Ok(())
}

/// A turn every ten seconds for eight hours, each with 60 KB of source code in its prompt.
async fn all_day(folder: &Path) -> anyhow::Result<()> {
    let turns = scaled(8 * 60 * 6);
    let mut serve = tabtape(folder);
    serve.args(["serve", "--fake", "--record", "day.yaml"]).env("TABBIT_API_KEY", KEY);
    let mut server = Server::start(&mut serve);
    let code = include_str!("tape.rs").repeat(5);
    let client = client();
    for turn in 0..turns {
        let messages = [json!({"role": "user", "content": format!("{turn}: {code}")})];
        let post = client.post(format!("{}/v1/chat/completions", server.url)).bearer_auth(KEY);
        let body = json!({"model": "Default", "messages": messages, "stream": true});
        post.json(&body).send().await?.error_for_status()?.bytes().await?;
    }
    let pid = server.process.id();
    let mut peak = memory(pid, "VmHWM");
    let started = Instant::now();
    let ended = std::thread::spawn(move || server.terminate());
    while let Some(so_far) = crate::measure::try_memory(pid, "VmHWM") {
        peak = so_far;
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    ensure!(ended.join().is_ok_and(|status| status.success()), "the gateway failed");
    let size = fs::metadata(folder.join("day.yaml"))?.len() as f64 / f64::from(1 << 20);
    row(&format!("serve --record: peak memory, {turns} turns"), "MiB", peak, &[("the file", size)]);
    row("serve --record: time to finish the file", "s", started.elapsed().as_secs_f64(), &[]);
    Ok(())
}

/// The delay of a stream's chunks while large replies and uploads pass the same recorder.
async fn neighbours(folder: &Path) -> anyhow::Result<()> {
    let started = Instant::now();
    let large = Bytes::from(include_str!("tape.rs").repeat(scaled(1200)));
    let listener = net::server::listen(([127, 0, 0, 1], 0).into())?;
    let upstream = format!("http://{}", listener.local_addr()?);
    tokio::spawn(net::server::serve(listener, Default::default(), move |request| {
        let large = large.clone();
        async move {
            let ticks = stream::unfold((), move |()| async move {
                tokio::time::sleep(Duration::from_millis(5)).await;
                let line = format!("{}\n", started.elapsed().as_secs_f64());
                Some((Ok::<_, Infallible>(Frame::data(Bytes::from(line))), ()))
            });
            let (head, mut body) = request.into_parts();
            while body.frame().await.is_some() {}
            Ok(http::Response::new(match head.uri.path() {
                "/stream" => StreamBody::new(ticks).boxed_unsync(),
                "/large" => Full::new(large).boxed_unsync(),
                _ => Full::new(Bytes::new()).boxed_unsync(),
            }))
        }
    }));
    let recorder =
        Server::start(tabtape(folder).args(["record", "--upstream", &upstream, "--out=b.yaml"]));
    let client = client();
    let mut stream = client.get(format!("{}/stream", recorder.url)).send().await?;
    let mut delays = Vec::new();
    let listen = async {
        while let Some(chunk) = stream.chunk().await? {
            let sent = str::from_utf8(&chunk)?.lines().flat_map(str::parse::<f64>);
            delays.extend(sent.map(|sent| (started.elapsed().as_secs_f64() - sent) * 1e3));
        }
        anyhow::Ok(())
    };
    let load = async {
        let file = Bytes::from(vec![7; scaled(40 << 20)]);
        for _ in 0..20 {
            client.put(format!("{}/f?sig=5ig", recorder.url)).body(file.clone()).send().await?;
        }
        row(
            "record: peak memory after 20 uploads of 40 MiB",
            "MiB",
            memory(recorder.process.id(), "VmHWM"),
            &[],
        );
        for _ in 0..10 {
            let mut reply = client.get(format!("{}/large", recorder.url)).send().await?;
            while reply.chunk().await?.is_some() {}
        }
        anyhow::Ok(())
    };
    tokio::select! {
        outcome = listen => outcome?,
        outcome = load => outcome?,
    }
    row(
        "record: a neighbour's delay, p99, beside 14 MB replies",
        "ms",
        quantile(delays, 0.99),
        &[],
    );
    row("record: peak memory after those", "MiB", memory(recorder.process.id(), "VmHWM"), &[]);
    Ok(())
}
