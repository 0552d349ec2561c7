//! Our gateway beside others, each a process of its own between this one's fake and clients.
//!
//! Whatever is compared takes turns, round by round, which keeps the machine's drift out of ratios.

pub mod first_word;
mod forwarder;
mod loads;
mod rig;

use std::path::{Path, PathBuf};

use bytes::Bytes;
use tabtape::conformance::Target;
use tabtape::fake::Protocol;

use self::loads::{BURST, CONNECTIONS, Load, PACED, SHORT, agent_request, question};
use self::rig::{CHAT, Rig};
use crate::measure::{quantile, row};

const ROUNDS: usize = 7;
const OURS: [Protocol; 2] = [Protocol::V1, Protocol::V3];

pub async fn run(target_files: &[PathBuf]) -> anyhow::Result<()> {
    let rigs = start(target_files).await?;
    beside_others(&rigs).await?;
    ours_alone(&rigs[1]).await
}

/// One chat at a time, for gateways that cannot serve several.
pub async fn one_client(target_files: &[PathBuf]) -> anyhow::Result<()> {
    let rigs = start(target_files).await?;
    for load in [SHORT, BURST] {
        let load = Load { requests: 20, connections: 1, ..load };
        let body = question(&load);
        let costs = medians(rigs.len(), async |index| rigs[index].cost(CHAT, &body, &load).await);
        print(&rigs, &format!("CPU per chat, {}", load.name), "ms", &costs.await?);
    }
    let peaks = Vec::from_iter(rigs.iter().map(|rig| rig.memory("VmHWM")));
    print(&rigs, "peak memory", "MiB", &peaks);
    Ok(())
}

/// Our gateway on each protocol, and then the others.
async fn start(target_files: &[PathBuf]) -> anyhow::Result<Vec<Rig>> {
    let mut rigs = Vec::new();
    for protocol in OURS {
        let ours = Target::own("gateway", Path::new(env!("CARGO_BIN_EXE_tabtape")))?;
        rigs.push(Rig::start(ours, protocol).await?);
    }
    for file in target_files {
        rigs.push(Rig::start(Target::load(file)?, Protocol::V1).await?);
    }
    Ok(rigs)
}

/// A row for each of our protocols. A figure past the last rig's is the bare forwarder's.
fn print(rigs: &[Rig], what: &str, unit: &str, figures: &[f64]) {
    let names = rigs.iter().map(Rig::name).chain(["bare forwarder"]);
    let others = Vec::from_iter(names.zip(figures.iter().copied()).skip(OURS.len()));
    for (protocol, figure) in OURS.iter().zip(figures) {
        row(&format!("{protocol}: {what}"), unit, *figure, &others);
    }
}

/// The figures that any gateway can be held to.
async fn beside_others(rigs: &[Rig]) -> anyhow::Result<()> {
    for load in [SHORT, BURST, PACED] {
        let body = question(&load);
        let costs = medians(rigs.len() + 1, async |index| match rigs.get(index) {
            Some(rig) => rig.cost(CHAT, &body, &load).await,
            None => rigs[0].forwarding_cost(&body, &load).await,
        });
        print(rigs, &format!("CPU per chat, {}", load.name), "ms", &costs.await?);
    }
    let memory = |line| Vec::from_iter(rigs.iter().map(|rig| rig.memory(line)));
    print(rigs, &format!("peak memory at {CONNECTIONS} connections"), "MiB", &memory("VmHWM"));
    print(rigs, "of that, pages of the program and its libraries", "MiB", &memory("RssFile"));
    let starts = medians(rigs.len(), async |index| rigs[index].start_up().await).await?;
    print(rigs, "start to first answer", "ms", &starts);
    let mut delays = Vec::new();
    for rig in rigs {
        delays.push(quantile(rig.delays(ROUNDS).await?, 0.99));
    }
    print(rigs, "delay from the upstream write to the client's read, p99", "ms", &delays);
    Ok(())
}

async fn ours_alone(rig: &Rig) -> anyhow::Result<()> {
    for load in [SHORT, BURST] {
        let routes = [CHAT, "v1/responses", "v1/messages"];
        let body = question(&load);
        let costs = medians(3, async |index| rig.cost(routes[index], &body, &load).await).await?;
        let others = [("Responses", costs[1]), ("Messages", costs[2])];
        row(&format!("v3: CPU by API, {}: Chat", load.name), "ms", costs[0], &others);
    }
    let sizes: [(Bytes, Load); 2] = [(1, 64), (10, 16)]
        .map(|(scale, requests)| (agent_request(scale), Load { requests, ..SHORT }));
    let costs = medians(2, async |index| rig.cost(CHAT, &sizes[index].0, &sizes[index].1).await);
    let costs = costs.await?;
    let what = "v3: CPU for 95 tools and 300,000 characters";
    row(what, "ms", costs[0], &[("ten times that", costs[1])]);
    Ok(())
}

/// The median figure of each of `count` rivals, after one round to warm up.
async fn medians(
    count: usize,
    measure: impl AsyncFn(usize) -> anyhow::Result<f64>,
) -> anyhow::Result<Vec<f64>> {
    let mut figures = vec![Vec::new(); count];
    for _ in 0..=ROUNDS {
        for (index, figures) in figures.iter_mut().enumerate() {
            figures.push(measure(index).await?);
        }
    }
    Ok(figures.into_iter().map(|mut figures| quantile(figures.split_off(1), 0.5)).collect())
}
