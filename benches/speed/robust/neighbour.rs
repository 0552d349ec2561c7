//! While costly schemas, answers and bodies are served, the serving thread stays free for others.
//!
//! One thread serves every client, so the wait for `/health` is the delay of any other stream.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::ensure;
use futures_util::future::try_join_all;
use serde_json::json;

use super::inputs::{CHAT, MIB, Work, json_schema, list, prose};
use super::served::Served;

const MOST_DELAY: Duration = Duration::from_millis(20);

/// What is costly, its size, how many are sent at once, and the work of a given size.
type Load = (&'static str, usize, usize, fn(usize) -> Work);

const LOADS: &[Load] = &[
    ("levels under a recursive union", 6, 1, |depth| {
        let branch = |tag| {
            let properties = json!({"child": {"$ref": "#"}, "kind": {"const": tag}});
            json!({"type": "object", "properties": properties, "required": ["kind"]})
        };
        let answer = (0..depth).fold(json!({}), |child, _| json!({"child": child, "kind": 7}));
        let schema = json!({"anyOf": list(8, branch)});
        Work::asking(CHAT, json_schema(schema)).answered(&answer.to_string(), 20)
    }),
    ("large patterns", 128, 16, |count| {
        let pattern = |index| json!({"pattern": format!(r"^[\p{{L}}]{{1,18}}{index}$")});
        Work::asking(CHAT, json_schema(json!({"anyOf": list(count, pattern)})))
            .answered(r#""-""#, 20)
    }),
    ("unclosed fences with markers", 20_000, 1, |count| {
        Work::answer(CHAT, &"```\n<dsh_function_call>\n".repeat(count), 4096)
    }),
    ("bytes of prompt", MIB, 4, |bytes| Work::saying(prose(bytes).into())),
];

pub async fn run() -> anyhow::Result<()> {
    let mut slow = Vec::new();
    println!("{:<48}{:>9} {:>9} {:>10}", "", "CPU", "p99 wait", "peak");
    for &(what, usual, copies, work) in LOADS {
        for size in [usual, 10 * usual] {
            let served = Served::start("v3", &[]).await?;
            let Work { form, body, turn } = work(size);
            let is_done = Arc::new(AtomicBool::new(false));
            let address = served.crowd().url.trim_start_matches("http://").to_owned();
            let prober = std::thread::spawn({
                let is_done = is_done.clone();
                move || p99_wait(&address, &is_done)
            });
            let asked =
                try_join_all((0..copies).map(|_| served.ask(form, &body, turn.clone()))).await;
            is_done.store(true, Ordering::Relaxed);
            asked?;
            let wait = prober.join().expect("it does not panic")?;
            let name = format!("{copies} x {size} {what}");
            let peak = served.memory("VmHWM");
            println!("{name:<48}{:>9.1?} {wait:>9.1?} {peak:>6.1} MiB", served.cpu());
            slow.extend((wait > MOST_DELAY).then_some(name));
        }
    }
    ensure!(slow.is_empty(), "others waited over {MOST_DELAY:?}: {slow:?}");
    Ok(())
}

/// Asks for `/health` every millisecond until `is_done`. A long wait counts once for each probe
/// that it held back.
fn p99_wait(address: &str, is_done: &AtomicBool) -> std::io::Result<Duration> {
    const PACE: Duration = Duration::from_millis(1);
    let mut stream = TcpStream::connect(address)?;
    let mut waits = Vec::new();
    while waits.is_empty() || !is_done.load(Ordering::Relaxed) {
        let started = Instant::now();
        stream.write_all(b"GET /health HTTP/1.1\r\nhost: a\r\n\r\n")?;
        let mut reply = Vec::new();
        while !reply.ends_with(b"}") {
            let mut buffer = [0; 1024];
            match stream.read(&mut buffer)? {
                0 => return Err(std::io::ErrorKind::UnexpectedEof.into()),
                length => reply.extend(&buffer[..length]),
            }
        }
        waits.extend(std::iter::successors(Some(started.elapsed()), |wait| wait.checked_sub(PACE)));
        std::thread::sleep(PACE);
    }
    waits.sort_unstable();
    Ok(waits[waits.len() * 99 / 100])
}
