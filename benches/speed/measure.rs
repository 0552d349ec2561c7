//! What a process has cost, and how figures are printed.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

/// Runs `work` on one thread, which leaves a core to the process being measured.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// The processor time of a process's live threads, user and system, to the nanosecond.
pub fn cpu(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    threads.filter_map(|thread| on_cpu(&thread.ok()?.path())).sum()
}

/// The processor time of the calling thread.
pub fn thread_cpu() -> Duration {
    // The kernel brings a running thread's figure up to date when it gives way.
    std::thread::sleep(Duration::from_millis(1));
    on_cpu(Path::new("/proc/thread-self")).expect("this is Linux")
}

/// The processor time of the thread with this folder in `/proc`, unless it has ended.
pub fn on_cpu(thread: &Path) -> Option<Duration> {
    let statistics = fs::read_to_string(thread.join("schedstat")).ok()?;
    statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}

/// A line of `/proc/PID/status` in MiB: `VmRSS` is the memory in use, and `VmHWM` its peak.
pub fn memory(pid: u32, line: &str) -> f64 {
    try_memory(pid, line).expect("the process is running")
}

/// Like [`memory`], for a process that may have ended.
pub fn try_memory(pid: u32, line: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|text| text.strip_prefix(line))?;
    let kibibytes = value.trim_matches(|character: char| !character.is_ascii_digit());
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}

/// The value below which `share` of the samples lie.
pub fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

/// The median time of `runs` calls, in seconds.
pub fn median_seconds(runs: usize, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    };
    quantile((0..runs).map(time).collect(), 0.5)
}

/// Prints our figure, and each other one with how many times ours it is.
pub fn row(what: &str, unit: &str, ours: f64, others: &[(&str, f64)]) {
    let digits = |figure: f64| {
        if figure < 1.0 {
            3
        } else if figure < 100.0 {
            2
        } else {
            0
        }
    };
    let others = others.iter().map(|(name, figure)| {
        format!("  | {name} {figure:.*} ({:.2}x)", digits(*figure), figure / ours)
    });
    println!("{what:<62}{ours:>9.*} {unit:<5}{}", digits(ours), String::from_iter(others));
}
