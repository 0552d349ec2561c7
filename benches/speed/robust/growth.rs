//! Below each limit, ten times the input may cost about ten times as much, and no more.

use std::fs;
use std::time::Duration;

use anyhow::ensure;
use serde_json::json;
use tempfile::TempDir;

use super::caller::Form;
use super::inputs::{CHAT, MESSAGES, RESPONSES, Work, call, function, har, image, list, prose};
use super::served::{self, Served};

/// Quadratic cost would grow a hundredfold. Caches and a busy machine explain up to this much.
const MOST_GROWTH: f64 = 25.0;

/// What grows, its usual size, and the work of that size.
type Workload = (&'static str, usize, fn(usize) -> Work);

const WORKLOADS: &[Workload] = &[
    ("bytes of prompt", 1_000_000, |size| Work::saying(prose(size).into())),
    ("messages", 2_000, |size| {
        let message = |index: usize| {
            let role = ["user", "assistant"][index % 2];
            json!({"role": role, "content": prose(200)})
        };
        Work::asking(MESSAGES, json!({"messages": list(size, message)}))
    }),
    ("tool results with an unreadable part", 300, |size| {
        let content = json!([{"type": "text", "text": prose(3000)}, {"type": "tool_reference"}]);
        let result = |_| json!({"role": "tool", "tool_call_id": "a", "content": content});
        Work::asking(CHAT, json!({"messages": list(size, result)}))
    }),
    ("tools, all allowed by name", 400, |size| {
        let allowed =
            json!({"type": "allowed_tools", "mode": "auto", "tools": list(size, function)});
        Work::asking(CHAT, json!({"tools": list(size, function), "tool_choice": allowed}))
    }),
    ("bytes of image", 2_000_000, |size| Work::saying(json!([image(size)]))),
    ("images", 25, |size| Work::saying(list(size, |_| image(10_000)))),
    ("bytes of answer, Chat", 100_000, |size| Work::answer(CHAT, &prose(size), 20)),
    ("bytes of answer, Responses", 100_000, |size| Work::answer(RESPONSES, &prose(size), 20)),
    ("bytes of answer, Messages", 100_000, |size| Work::answer(MESSAGES, &prose(size), 20)),
    ("bytes of answer, not streamed", 100_000, |size| {
        Work::answer(Form { stream: false, ..RESPONSES }, &prose(size), 20)
    }),
    ("bytes in one upstream line", 700_000, |size| Work::answer(CHAT, &prose(size), size)),
    ("bytes in one tool call", 100_000, |size| Work::answer(CHAT, &call(&prose(size)), 20)),
    ("tool calls", 100, |size| {
        Work::answer(RESPONSES, &String::from_iter((0..size).map(|n| call(&n.to_string()))), 20)
    }),
    ("tags that start no call", 3_000, |size| {
        Work::answer(CHAT, &"`<dsh_function_call` is `<dsh_f\n".repeat(size), 20)
    }),
    ("bytes that almost match a stop string", 20_000, |size| {
        let stops = list(4, |index| format!("{}{index}", "a".repeat(1000)).into());
        Work::asking(CHAT, json!({"stop": stops})).answered(&"a".repeat(size), 20)
    }),
];

/// Processor time, and peak memory in MiB.
type Cost = (Duration, f64);

pub async fn run() -> anyhow::Result<()> {
    let mut steep = Vec::new();
    let mut row = |what: String, costs: [Cost; 2]| {
        let [(usual, low), (tenfold, high)] = costs;
        let growth = tenfold.div_duration_f64(usual);
        println!(
            "{what:<52}{usual:>8.1?} {tenfold:>8.1?} ({growth:>4.1}x) {low:>6.1} {high:>6.1} MiB"
        );
        steep.extend((growth.max(high / low) > MOST_GROWTH).then_some(what));
    };
    println!("{:<52}{:>8} {:>8} {:>14} {:>6}", "usual size", "CPU", "at 10x", "peak", "at 10x");
    for &(what, size, work) in WORKLOADS {
        row(format!("{size} {what}"), [serve(work(size)).await?, serve(work(10 * size)).await?]);
    }
    let folders = [with_har(500)?, with_har(5000)?];
    for command in [
        &["cassette", "import", "in.har", "--out", "a.yaml"][..],
        &["cassette", "scan", "a.yaml"],
        &["cassette", "export", "a.yaml", "--out", "out.har"],
        &["diff", "a.yaml", "a.yaml"],
    ] {
        let cost = |folder: &TempDir| {
            let run = served::run(folder.path(), command)?;
            ensure!(run.code == Some(0), "{command:?}: {}", run.errors);
            Ok((run.cpu, run.peak))
        };
        let name = command.iter().find(|word| **word != "cassette").unwrap_or(&"");
        row(format!("500 exchanges of 4 KB, {name}"), [cost(&folders[0])?, cost(&folders[1])?]);
    }
    let diffs = [("cassettes that all differ", 700, 1), ("changed keys in one object", 1, 2000)];
    for (what, cassettes, keys) in diffs {
        let tenfold = |usual: usize| if usual > 1 { 10 * usual } else { 1 };
        let costs = [diff_cost(cassettes, keys)?, diff_cost(tenfold(cassettes), tenfold(keys))?];
        row(format!("{} {what}, diff", cassettes.max(keys)), costs);
    }
    ensure!(steep.is_empty(), "cost grows faster than the input: {steep:?}");
    Ok(())
}

/// The cheapest of three requests to a new gateway, and its peak over them all.
async fn serve(work: Work) -> anyhow::Result<Cost> {
    let served = Served::start("v3", &[]).await?;
    let mut least = Duration::MAX;
    for _ in 0..3 {
        let before = served.cpu();
        let reading = served.ask(work.form, &work.body, work.turn.clone()).await?;
        ensure!(reading.error.is_none(), "refused below the limit: {:?}", reading.error);
        least = least.min(served.cpu() - before);
    }
    Ok((least, served.memory("VmHWM")))
}

/// Compares two folders whose cassettes have no key in common.
fn diff_cost(cassettes: usize, keys: usize) -> anyhow::Result<Cost> {
    // A key with many digits would be taken for an id.
    let letters = |number: usize| {
        String::from_iter(number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')))
    };
    let folder = TempDir::new()?;
    for side in ["old", "new"] {
        fs::create_dir(folder.path().join(side))?;
        for index in 0..cassettes {
            let member = |key| (format!("{side}_{}_{}", letters(index), letters(key)), 1);
            let body = serde_json::Value::from_iter((0..keys).map(member)).to_string();
            let cassette = json!({
                "tabtape": 1,
                "provenance": {"recorded": {"origin": "https://example.com", "date": "2026-01-01"}},
                "exchanges": [{
                    "request": {"method": "GET", "url": "/things"},
                    "response": {"status": 200, "body": body, "end": "finished"},
                }],
            });
            fs::write(folder.path().join(format!("{side}/{index}.yaml")), cassette.to_string())?;
        }
    }
    let run = served::run(folder.path(), &["diff", "old", "new"])?;
    ensure!(run.code == Some(1), "diff: {}", run.errors);
    Ok((run.cpu, run.peak))
}

fn with_har(exchanges: usize) -> anyhow::Result<TempDir> {
    let content = |index| {
        let body = json!({"access_token": format!("made-up-{index:024}"), "text": prose(4000)});
        json!({"mimeType": "application/json", "text": body.to_string()})
    };
    let folder = TempDir::new()?;
    fs::write(folder.path().join("in.har"), har(exchanges, json!([]), content))?;
    Ok(folder)
}
