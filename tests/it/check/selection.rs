//! Which cases run, and which files a run writes.

use std::fs;

use super::Folder;
use crate::support::repository;

#[test]
fn a_filter_is_an_id_a_pattern_or_a_requirement() {
    let folder = Folder::new();
    let chosen = |filter: &str| folder.outcomes(&format!("--suite vectors --filter {filter}")).1;
    // This id is also the start of vectors/sse/crlf.
    assert_eq!(chosen("vectors/sse/cr"), ["vectors/sse/cr pass"]);
    assert_eq!(chosen("sse/*-nul"), ["vectors/sse/id-nul pass"]);
    assert_eq!(chosen("sign-3"), chosen("request-context"));
}

#[test]
fn a_run_of_no_cases_could_not_run() {
    Folder::new().check("--suite vectors --filter nothing").assert(2, &["no case ran"]);
}

#[test]
fn shards_cover_every_case_once() {
    let folder = Folder::new();
    let shards =
        [1, 2, 3].map(|number| folder.outcomes(&format!("--suite vectors --shard {number}/3")).1);
    let (mut joined, mut whole) = (shards.concat(), folder.outcomes("--suite vectors").1);
    joined.sort();
    whole.sort();
    assert_eq!(joined, whole);
    assert!(shards[0].len() - shards[2].len() <= 1);
    folder.check("--shard 4/3").assert(2, &["K from 1 to N"]);
}

#[test]
fn cases_and_requirements_can_be_read_without_a_run() {
    let folder = Folder::new();
    let listed = folder.check("--suite gateway --list");
    listed.assert(0, &["gateway/stream/cut "]);
    assert!(!listed.output.contains("long-silence"), "slow cases are opt-in");
    folder
        .check("--suite gateway --explain gateway/stream/cut")
        .assert(0, &["CC-12 [MUST", "breaks: openai", "tape: cut"]);
    folder.check("--suite vectors --explain sse-4").assert(0, &["case: vectors/sse/retry"]);
    folder
        .check("--suite vectors --explain SSE-99")
        .assert(2, &["neither a case nor a requirement"]);
}

#[test]
fn a_part_of_a_run_writes_markdown_only_when_asked_and_only_over_its_own() {
    let folder = Folder::new();
    folder.check("--suite vectors").assert(0, &["PASS"]);
    assert!(!folder.0.path().join("REPORT.md").exists());

    folder.check("--suite vectors --report out/mine.md").assert(0, &[]);
    let first = folder.read("out/mine.md");
    folder.check("--suite vectors --report out/mine.md").assert(0, &[]);
    assert_eq!(folder.read("out/mine.md"), first);

    folder.write("notes.md", "# My notes\n");
    folder.check("--suite vectors --report notes.md").assert(2, &["not written by tabtape"]);
    assert_eq!(folder.read("notes.md"), "# My notes\n");
    folder.check("--suite vectors --json a --html ./a").assert(2, &["two reports would go to"]);
}

#[test]
fn a_choice_among_the_cases_of_every_suite_writes_no_report() {
    let folder = Folder::new();
    folder.check("--filter vectors/sse/cr").assert(0, &["PASS"]);
    assert!(!folder.0.path().join("REPORT.md").exists());
}

#[test]
fn a_live_run_is_of_the_upstream_suite_alone() {
    let folder = Folder::new();
    folder.check("--live --suite upstream --list").assert(0, &["upstream/v1/plain"]);
    folder.check("--live --suite gateway --list").assert(2, &["only the upstream suite"]);
}

#[test]
fn a_renamed_event_in_a_cassette_fails_and_says_why() {
    let folder = Folder::new();
    let cassette = fs::read_to_string(repository("cassettes/v1-plain.yaml")).unwrap();
    folder.write("v1-plain.yaml", &cassette.replace("event: finish", "event: ended"));
    let run = "--suite gateway --cassettes . --filter gateway/stream/plain";
    folder.check(run).assert(2, &["v1-plain has no event `finish`", "v1.closing: ended"]);
    folder.write("wire.yaml", "v1.closing: ended");
    let ran = folder.check(run);
    let rerun = "rerun: tabtape check --suite gateway --cassettes . --filter gateway/stream/plain";
    ran.assert(
        1,
        &[
            "TB-22",
            "- outcome: \"answer\"",
            "+ outcome: \"error\"",
            "ended",
            "cookie: <masked>",
            rerun,
        ],
    );
    assert!(!ran.output.contains("eyJ"), "a token is shown:\n{}", ran.output);
}

#[test]
fn a_cassette_that_no_case_plays_is_no_evidence() {
    let (folder, run) = (Folder::new(), "--cassettes . --filter upstream/v1/plain");
    let plain = include_str!("../../../cassettes/v1-plain.yaml");
    folder.write("chat.yaml", plain);
    folder.check(run).assert(2, &["no case plays chat;"]);

    folder.write("v1-plain.yaml", plain);
    let all = tabtape::fake::Cassettes::builtin().names().count();
    folder.check(run).assert(0, &["no case plays chat;", &format!("{all} flows: 0 recorded")]);
}

#[test]
fn a_rerun_line_keeps_every_flag_that_decides_the_verdict() {
    let folder = Folder::new();
    let failed = "tabtape: 1
provenance: { recorded: { origin: https://web.tabbit.ai, date: 2026-12-01 } }
exchanges:
  - request: { method: POST, url: /api/v1/chat/completion }
    response: { status: 499, end: finished }
";
    folder.write("new/failed-v1.yaml", failed);
    // A failed flow is no case that a filter could name, so its line is the whole run's.
    let run = "--suite vectors --cassettes new --strict --filter sse/ --skip sse/cr \
               --level policy --shard 1/2 --slow";
    folder.check(run).assert(1, &["UP-17", &format!("rerun: tabtape check {run}\n")]);
}

#[test]
fn a_relays_rerun_line_leaves_out_the_cases_of_a_gateway() {
    let folder = Folder::new();
    folder.write("mine/a.yaml", "title: A\nsteps: [{ say: [a], expect: { text: a } }]");
    folder.write("g.yaml", "name: g\ncommand: [unused, '{port}', '{upstream}']");
    let relay = [
        env!("CARGO_BIN_EXE_tabtape"),
        "webproxy",
        "relay",
        "--listen=127.0.0.1:{port}",
        "--host={host}",
        "--backend={backend}",
        "--mode={mode}",
    ];
    let relay = serde_json::json!({
        "name": "r",
        "suite": "webproxy",
        "command": relay,
        "env": { "TABTAPE_WEBPROXY_SECRET": "{secret}" },
    });
    folder.write("r.yaml", &relay.to_string());
    let case = "--filter webproxy/https/upload";
    folder.outcomes(&format!("--cases mine --target g.yaml --target r.yaml --strict {case}"));
    let report: serde_json::Value = serde_json::from_str(&folder.read("out.json")).unwrap();
    let rerun = format!("tabtape check --strict --target r.yaml {case}");
    assert_eq!(report["cases"][0]["rerun"], rerun);
}
