//! Past each limit, the refusal names the limit, and comes within the cap on memory and time.

use std::fs::{self, File};
use std::path::Path;
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use async_compression::tokio::bufread::GzipEncoder;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tabtape::fake::{Hold, Turn};
use tabtape::gateway::Config;
use tabtape::net::server::MAX_CONNECTIONS;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::caller::{API_KEY, HANG};
use super::inputs::{
    CHAT, MESSAGES, MIB, RESPONSES, Work, call, function, har, image, json_schema, list, prose,
};
use super::served::{self, Served};

/// The most processor time that a quick refusal takes.
const QUICK: Duration = Duration::from_secs(2);

/// What is too large, words that the refusal must hold, and the work.
type Excess = (&'static str, &'static str, fn() -> Work);

const EXCESSES: &[Excess] = &[
    ("prompt", "4000000 maximum", || Work::saying(prose(60 * MIB).into())),
    ("list", "500000", || Work::saying(list(500_001, |_| "a".into()))),
    ("parts over many messages", "limit of", || {
        let message = json!({"role": "user", "content": list(99_000, |_| "".into())});
        Work::asking(CHAT, json!({"messages": list(50, |_| message.clone())}))
    }),
    ("name that each result repeats", "limit of", || {
        let call = json!({"id": "a", "function": {"name": "n".repeat(200_000)}});
        let message = |index| match index {
            0 => json!({"role": "assistant", "tool_calls": [call]}),
            _ => json!({"role": "tool", "tool_call_id": "a"}),
        };
        Work::asking(CHAT, json!({"messages": list(20_000, message)}))
    }),
    ("namespace that each tool repeats", "limit of", || {
        let name = "n".repeat(MIB);
        let tools = list(4000, function);
        let namespace = json!({"type": "namespace", "name": name, "tools": tools});
        Work::asking(RESPONSES, json!({"tools": [namespace]}))
    }),
    ("image", "20971520 bytes", || Work::saying(json!([image(20 * MIB + 1)]))),
    ("number of images", "256 files", || Work::saying(list(257, |_| image(10)))),
    ("stop strings", "64 strings", || {
        Work::asking(CHAT, json!({"stop": list(65, |_| "a".into())}))
    }),
    ("schema", "1048576 bytes", || Work::asking(CHAT, json_schema(json!({"title": prose(MIB)})))),
    ("schema nesting", "127 levels", || {
        Work::asking(CHAT, json_schema((0..200).fold(json!({}), |inner, _| json!({"not": inner}))))
    }),
    ("schema patterns", "limit", || {
        let pattern = |index| json!({"pattern": format!(r"(\p{{L}}{{40}}){{5}}{index}")});
        Work::asking(CHAT, json_schema(json!({"anyOf": list(2000, pattern)})))
            .answered(r#""-""#, 20)
    }),
    ("upstream line", "16777216 bytes", || Work::answer(CHAT, &prose(16 * MIB), 16 * MIB)),
    ("tool call", "8388608 bytes", || Work::answer(CHAT, &call(&prose(8 * MIB)), 64 << 10)),
    ("number of tool calls", "1024 calls", || {
        Work::answer(CHAT, &String::from_iter((0..2100).map(|n| call(&n.to_string()))), 4096)
    }),
    ("output", "length", || Work::answer(CHAT, &prose(65 * MIB), 64 << 10)),
    ("turn", "268435456 bytes", || {
        // Reasoning that the client did not ask for is read, and is no output.
        let turn = Turn { thinking: vec![prose(MIB); 257], ..Turn::default() };
        Work { turn, ..Work::asking(MESSAGES, json!({"thinking": null})) }
    }),
];

#[derive(Default)]
struct Table {
    broken: Vec<String>,
}

impl Table {
    fn row(&mut self, what: &str, named: &str, refusal: &str, cpu: Duration, peak: f64) {
        println!(
            "{what:<36}{cpu:>9.1?} {peak:>6.1} MiB  {:.110}",
            refusal.trim().replace('\n', " ")
        );
        self.broken.extend((!refusal.contains(named) || cpu > QUICK).then(|| what.into()));
    }
}

pub async fn run() -> anyhow::Result<()> {
    let mut table = Table::default();
    let requests = async {
        for &(what, named, work) in EXCESSES {
            let served = Served::start("v1", &[]).await?;
            let Work { form, body, turn } = work();
            match served.ask(form, &body, turn).await {
                Ok(reading) => {
                    let error = reading.error.unwrap_or_default();
                    let ended = format!("it ends with {:?}", reading.finish);
                    let refusal = error["message"].as_str().unwrap_or(&ended);
                    table.row(what, named, refusal, served.cpu(), served.memory("VmHWM"));
                }
                Err(error) => table.row(what, "a reply", &format!("{error:#}"), QUICK, f64::NAN),
            }
        }
        bodies(&mut table).await?;
        crowds(&mut table).await?;
        connections().await?;
        files(&mut table).await
    };
    let ((), waited) = tokio::try_join!(requests, unfinished_headers())?;
    println!("unfinished headers: the connection is closed after {waited:.0?}");
    ensure!(table.broken.is_empty(), "not refused quickly and by name: {:?}", table.broken);
    Ok(())
}

/// A body that declares too much is refused unread, and one that never ends at the limit.
async fn bodies(table: &mut Table) -> anyhow::Result<()> {
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    for (what, framing, body) in [
        ("request body, declared", "content-length: 67108865", String::new()),
        ("request body, chunked", "transfer-encoding: chunked", chunk.repeat(64) + "1\r\n "),
    ] {
        let served = Served::start("v1", &[]).await?;
        let head = format!("x-api-key: {API_KEY}\r\nconnection: close\r\n{framing}\r\n\r\n");
        let reply = raw(&served, &(head + &body)).await?;
        let refusal = reply.split_once("\"message\":").map_or("", |(_, message)| message);
        table.row(what, "67108864 bytes", refusal, served.cpu(), served.memory("VmHWM"));
    }
    Ok(())
}

/// With every turn taken, requests wait until their number or their size reaches its limit.
async fn crowds(table: &mut Table) -> anyhow::Result<()> {
    for (what, named, count, bytes) in [
        ("requests waiting", "1024 requests", Config::MAX_WAITING, 10),
        ("requests' memory", "536870912 bytes", 500, MIB),
    ] {
        // A request that waits is told so by its first keep-alive.
        let served = Served::start("v1", &["--keepalive-ms", "1000"]).await?;
        let crowd = served.crowd();
        let mut running = Vec::new();
        for id in 0..Config::MAX_TURNS {
            let held = Turn { hold: Some(Hold::AfterText), ..Turn::default() };
            running.push(crowd.member(id, CHAT, [1, 0], held).open().await?);
        }
        let body = Work::saying(prose(bytes).into()).body.to_string();
        let request = crowd.client.post(format!("{}{}", crowd.url, CHAT.api.path()));
        let request = request.bearer_auth(API_KEY).body(body);
        let send = || request.try_clone().expect("its body is bytes").send();
        let mut waiting = try_join_all((0..count).map(|_| send())).await?;
        let (refusal, cpu) = loop {
            ensure!(waiting.len() < 2 * count, "{what}: none was refused");
            let before = served.cpu();
            match send().await? {
                reply if reply.status().is_success() => waiting.push(reply),
                reply => break (reply.json::<Value>().await?, served.cpu() - before),
            }
        };
        let refusal = refusal["error"]["message"].as_str().unwrap_or_default();
        table.row(what, named, refusal, cpu, served.memory("VmHWM"));
    }
    Ok(())
}

/// A connection past the limit is served once another closes, and not before.
async fn connections() -> anyhow::Result<()> {
    let served = Served::start("v1", &[]).await?;
    let mut idle = Vec::new();
    for _ in 0..MAX_CONNECTIONS {
        idle.push(TcpStream::connect(served.crowd().url.trim_start_matches("http://")).await?);
    }
    let mut late = pin!(raw(&served, "connection: close\r\n\r\n"));
    ensure!(timeout(QUICK, &mut late).await.is_err(), "a connection past the limit was served");
    idle.pop();
    ensure!(timeout(QUICK, late).await??.starts_with("HTTP/1.1 401"), "it was never served");
    println!(
        "{MAX_CONNECTIONS} connections: {:.1} MiB, and the next waits",
        served.memory("VmHWM")
    );
    Ok(())
}

async fn unfinished_headers() -> anyhow::Result<Duration> {
    let served = Served::start("v1", &[]).await?;
    let started = Instant::now();
    raw(&served, "x-unfinished: ").await?;
    Ok(started.elapsed())
}

/// Sends a request line and then `rest`, and reads until the gateway closes the connection.
async fn raw(served: &Served, rest: &str) -> anyhow::Result<String> {
    let mut stream = TcpStream::connect(served.crowd().url.trim_start_matches("http://")).await?;
    stream.write_all(format!("POST {} HTTP/1.1\r\n{rest}", CHAT.api.path()).as_bytes()).await?;
    let mut reply = String::new();
    let read = timeout(HANG, stream.read_to_string(&mut reply));
    read.await.context("the connection stayed open")??;
    Ok(reply)
}

async fn files(table: &mut Table) -> anyhow::Result<()> {
    let folder = TempDir::new()?;
    write_files(folder.path()).await?;
    for (what, named, command) in [
        ("cassette", "536870912 bytes", "cassette show huge"),
        ("HAR", "536870912 bytes", "cassette import huge --out a.yaml"),
        ("target file", "1048576 bytes", "check --target huge"),
        ("rules file", "1048576 bytes", "cassette scan small.har --rules huge"),
        ("YAML nesting", "limit of 64", "check --target deep.yaml"),
        ("YAML aliases, nested", "aliases", "check --target nested-aliases.yaml"),
        ("YAML aliases, wide", "aliases", "cassette show wide-aliases.yaml"),
        ("decompressed body", "67108864 bytes", "cassette import bomb.har --out b.yaml"),
    ] {
        let run = served::run(folder.path(), &Vec::from_iter(command.split(' ')))?;
        table.row(what, named, &run.errors, run.cpu, run.peak);
    }
    Ok(())
}

async fn write_files(folder: &Path) -> anyhow::Result<()> {
    File::create(folder.join("huge"))?.set_len((512 << 20) + 1)?;
    let target = "name: a\nurl: http://127.0.0.1:1\noptions:\n";
    let level = |level| format!("  l{}: &l{0} [{}]\n", level + 1, format!("*l{level},").repeat(9));
    let cassette = "tabtape: 1\nprovenance: {reconstructed: {source: a}}\nexchanges:\n";
    let exchange =
        "- {request: {method: GET, url: /}, response: {status: 200, body: *big, end: finished}}\n";
    let mut member = Vec::new();
    GzipEncoder::new(&vec![b' '; 16 * MIB][..]).read_to_end(&mut member).await?;
    let gigabyte = json!({"encoding": "base64", "text": BASE64_STANDARD.encode(member.repeat(64))});
    let gzip = json!([{"name": "content-encoding", "value": "gzip"}]);
    for (name, text) in [
        ("small.har", har(1, json!([]), |_| Value::Null)),
        ("bomb.har", har(1, gzip, |_| gigabyte.clone())),
        ("deep.yaml", format!("{target}  a: {}{}", "[".repeat(200), "]".repeat(200))),
        (
            "nested-aliases.yaml",
            format!("{target}  l0: &l0 a\n{}", String::from_iter((0..12).map(level))),
        ),
        (
            "wide-aliases.yaml",
            format!("title: &big {}\n{cassette}{}", "a".repeat(MIB), exchange.repeat(5000)),
        ),
    ] {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}
