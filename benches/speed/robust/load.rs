//! A thousand streams at once, a long soak, and a long silence, against the real binary.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::ensure;
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, TryStreamExt};
use tabtape::fake::{Hold, Turn};
use tabtape::replay::Fault;
use tokio::time::sleep;

use crate::robust::caller::{Form, until};
use crate::robust::crowd::Crowd;
use crate::robust::served::Served;

const PROTOCOLS: [&str; 2] = ["v1", "v3"];
const STREAMS: usize = 1000;
const SOAK_MINUTES: u32 = 10;
const MINUTE: Duration = Duration::from_secs(60);
/// Some megabytes on the wire, which is more than the kernel buffers for a client.
const LONG_ANSWER: [usize; 2] = [16_000, 200];
/// Longer than three minutes, and within the default limit.
const SILENCE: Duration = Duration::from_secs(190);

pub async fn rush() -> anyhow::Result<()> {
    for protocol in PROTOCOLS {
        let served = Served::start(protocol, &["--max-turns", "1000"]).await?;
        let idle = served.memory("VmRSS");
        let started = served.cpu();
        let at_peak = || {
            let files = served.open_files();
            let memory = served.memory("VmRSS");
            println!(
                "{protocol}: {STREAMS} streams, {files} files, {memory:.1} MiB ({idle:.1} idle)"
            );
        };
        served.crowd().rush(STREAMS, at_peak).await?;
        println!("{protocol}: {:.2?} of CPU, no word lost or crossed", served.cpu() - started);
        served.check_nothing_is_left().await?;
    }
    Ok(())
}

pub async fn soak() -> anyhow::Result<()> {
    try_join_all(PROTOCOLS.map(soak_one)).await.map(drop)
}

async fn soak_one(protocol: &str) -> anyhow::Result<()> {
    let served = Served::start(protocol, &["--max-turns", "1100"]).await?;
    let end = Instant::now() + MINUTE * SOAK_MINUTES;
    let chats = Cell::new(0);
    let clients = (0..STREAMS).map(|id| haunt(served.crowd(), id, end, &chats));
    let clients = FuturesUnordered::from_iter(clients).try_collect::<Vec<_>>();
    let watch = async {
        let mut floors = Vec::new();
        for minute in 1..=SOAK_MINUTES {
            // Long answers come and go, so it is the least of a minute that would show a leak.
            let mut samples = Vec::new();
            for _ in 0..12 {
                sleep(MINUTE / 12).await;
                samples.push(served.memory("VmRSS"));
            }
            floors.push(samples.into_iter().fold(f64::MAX, f64::min));
            let files = served.open_files();
            let turns = served.crowd().fake.active_turns();
            let chats = chats.get();
            let memory = floors[floors.len() - 1];
            println!(
                "{protocol}: minute {minute:>2}, {chats:>6} chats, {memory:>6.1} MiB, \
                 {files} files, {turns} held turns"
            );
        }
        anyhow::Ok(floors)
    };
    let (_stalled_connections, floors) = tokio::try_join!(clients, watch)?;

    let middle = floors[floors.len() / 2 - 1];
    let last = floors[floors.len() - 1];
    println!("{protocol}: {} chats, {:.0?} of CPU", chats.get(), served.cpu());
    until("every turn ended", || served.crowd().fake.active_turns() == 0).await?;
    served.check_nothing_is_left().await?;
    ensure!(last < middle * 1.2, "{protocol}: memory grew from {middle:.1} to {last:.1} MiB");
    println!("{protocol}: no turn or socket is left");
    Ok(())
}

/// One client's behaviour until `end`. A stalling one returns its connections, still open.
async fn haunt(
    crowd: Crowd<'_>,
    id: usize,
    end: Instant,
    chats: &Cell<usize>,
) -> anyhow::Result<Vec<tokio::net::TcpStream>> {
    let form = Form::nth(id % 3);
    let think = Duration::from_secs(10);
    let held = Turn { hold: Some(Hold::AfterText), ..Turn::default() };
    let paused = Turn { faults: vec![Fault::Pause(2000, think)], ..Turn::default() };
    let stalls = id < 3;
    let is_slow = (3..6).contains(&id);
    let vanishes = id % 10 == 9;
    let member = if stalls {
        crowd.member(id, form, LONG_ANSWER, held)
    } else if is_slow {
        crowd.member(id, form, LONG_ANSWER, Turn::default())
    } else if vanishes {
        crowd.member(id, form, [40, 0], held)
    } else {
        crowd.member(id, Form::nth(id), [40, 0], paused)
    };
    let mut stalled = Vec::new();
    sleep(think.mul_f64(id as f64 / STREAMS as f64)).await;
    // The gateway needs its two minutes of patience to let the last stalled client go.
    while Instant::now() + if stalls { 4 * MINUTE } else { Duration::ZERO } < end {
        chats.set(chats.get() + 1);
        if stalls {
            stalled.push(member.stall().await?);
            sleep(MINUTE).await;
            continue;
        }
        let (reply, start) = member.open().await?;
        if vanishes {
            sleep(think).await;
        } else if is_slow {
            member.finish(reply, start, Duration::from_millis(10)).await?;
        } else {
            member.finish(reply, start, Duration::ZERO).await?;
        }
    }
    Ok(stalled)
}

/// With default settings, every form of request outlasts a silent upstream.
pub async fn silence() -> anyhow::Result<()> {
    let outlast = async |protocol| {
        let served = Served::start(protocol, &[]).await?;
        let ask = async |id| {
            let turn = Turn { faults: vec![Fault::Pause(1, SILENCE)], ..Turn::default() };
            let form = Form::nth(id);
            let started = Instant::now();
            let member = served.crowd().member(id, form, [20, 0], turn);
            let (reply, start) = member.open().await?;
            let keep_alives = memchr::memmem::find_iter(&start, b"\n\n").count();
            member.finish(reply, start, Duration::ZERO).await?;
            let waited = started.elapsed();
            ensure!(waited > SILENCE, "there was no silence");
            ensure!(!form.stream || keep_alives >= 12, "{form:?} was not kept alive");
            println!("{protocol}: {form:?} got its whole answer after {waited:.0?}");
            Ok(())
        };
        try_join_all((0..Form::COUNT).map(ask)).await
    };
    try_join_all(PROTOCOLS.map(outlast)).await.map(drop)
}
