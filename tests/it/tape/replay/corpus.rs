//! Other people's traffic, redacted and replayed.

use std::collections::HashSet;
use std::path::Path;

use tabtape::cassette::import::{Archive, Filter};
use tabtape::cassette::{Exchange, Redactor};

use super::super::cassette;
use super::player;

/// Prints each file's summary and each change to a reply, for someone to judge.
#[test]
#[ignore = "needs a folder of HAR, vcrpy or VCR files in TABTAPE_CORPUS"]
fn every_recorded_request_gets_its_own_reply() {
    let folder = std::env::var_os("TABTAPE_CORPUS").expect("TABTAPE_CORPUS names a folder");
    let mut files = 0;
    let mut exchanges = 0;
    let mut faults = Vec::new();
    for file in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = file.unwrap().into_path();
        let raw = usable(&path);
        if raw.is_empty() {
            continue;
        }
        files += 1;
        exchanges += raw.len();
        let mut traffic = cassette([]);
        traffic.exchanges = raw.clone();
        let mut redactor = Redactor::default();
        let stored = redactor.cassette(traffic.clone());
        let summary = redactor.summary();
        println!("== {}: {} exchanges; {summary}", path.display(), raw.len());

        let tape = player(traffic);
        for (number, (raw, stored)) in (1..).zip(raw.iter().zip(&stored.exchanges)) {
            let mut fault =
                |what: String| faults.push(format!("{}, {number}: {what}", path.display()));
            if !Redactor::default().findings(stored).is_empty() {
                fault("a scan fails".into());
            }
            let replayed = match tape.reply(&raw.request) {
                Ok(reply) => reply,
                Err(miss) => {
                    fault(miss.to_string());
                    continue;
                }
            };
            let [live, stored, seen] =
                [&raw.response, &stored.response, &replayed].map(|reply| reply.body());
            let is_either = |at: usize| seen[at] == stored[at] || live.get(at) == Some(&seen[at]);
            let is_own = replayed.status == raw.response.status
                && seen.len() == stored.len()
                && (0..seen.len()).all(is_either);
            if !is_own {
                fault("another reply".into());
            }
            if !raw.response.headers.contains_key("content-encoding") && live != stored {
                let is_listed = summary.0.iter().any(|row| row.place == "response body");
                if !is_listed || live.len() != stored.len() {
                    fault("an unlisted change".into());
                }
                println!("   reply {number}");
                print_changes(&live, &stored);
            }
        }
    }
    println!("{files} files, {exchanges} exchanges, {} faults", faults.len());
    assert!(files > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

/// The exchanges that an import of `path` keeps, as they were.
fn usable(path: &Path) -> Vec<Exchange> {
    let open = || Archive::open(path).ok();
    let Some(archive) = open() else { return Vec::new() };
    let skipped = archive.import(&Filter::default(), &mut Redactor::default()).skipped;
    let skipped: HashSet<_> = skipped.iter().map(|remark| remark.entry).collect();
    let all = open().into_iter().flat_map(Archive::exchanges);
    all.filter(|(number, _)| !skipped.contains(number)).map(|(_, exchange)| exchange).collect()
}

fn print_changes(live: &[u8], stored: &[u8]) {
    let changed =
        Vec::from_iter((0..live.len().min(stored.len())).filter(|&at| live[at] != stored[at]));
    for run in changed.chunk_by(|at, next| next - at < 6) {
        let before = &live[run[0].saturating_sub(40)..run[0]];
        let value = &live[run[0]..=run[run.len() - 1].min(run[0] + 60)];
        println!("   ~ {}«{}»", before.escape_ascii(), value.escape_ascii());
    }
}
