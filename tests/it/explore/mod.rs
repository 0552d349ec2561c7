//! `tabtape explore` on tabtape's own gateway. `tests/explored` runs it on faulty ones.

use std::fs;
use std::path::Path;

use regex::Regex;
use tempfile::tempdir;

use crate::support::tabtape;

/// The exit code, and all that was printed.
fn explore(folder: &Path, arguments: &str) -> (i32, String) {
    let ran = tabtape(folder).arg("explore").args(arguments.split(' ')).output().unwrap();
    (ran.status.code().unwrap(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

/// The count that the summary in `output` gives for `shape`.
fn cases_with(shape: &str, output: &str) -> u64 {
    let listed = Regex::new(&format!(r"[:,]\s+{shape} (\d+)")).unwrap();
    listed.captures(output).map_or(0, |found| found[1].parse().unwrap())
}

#[test]
fn a_short_run_covers_every_route_and_finds_nothing() {
    let folder = tempdir().unwrap();
    let (code, output) = explore(folder.path(), "--seed 1 --count 400");
    assert_eq!(code, 0, "{output}");
    assert!(output.contains("0 faults in 400 cases"), "{output}");
    for api in ["chat", "responses", "messages"] {
        for protocol in ["v1", "v3"] {
            assert!(output.contains(&format!("{api} on {protocol}")), "{output}");
        }
    }
    for shape in ["reasoning", "several deltas", "a call", "odd chunk sizes"] {
        assert!(cases_with(shape, &output) >= 32, "few cases with {shape}: {output}");
    }
    assert!(!folder.path().join("findings").exists());
}

#[test]
fn the_seed_alone_chooses_the_cases() {
    let folder = tempdir().unwrap();
    let coverage = |seed: u64| {
        let (_, output) = explore(folder.path(), &format!("--seed {seed} --count 20"));
        let (_, covered) = output.split_once("Cases by route").expect(&output);
        covered.split_once("0 faults").expect(&output).0.to_owned()
    };
    assert_eq!(coverage(7), coverage(7));
    assert_ne!(coverage(7), coverage(8));
}

#[test]
fn a_run_that_cannot_take_place_says_why() {
    let folder = tempdir().unwrap();
    let program = serde_json::json!(env!("CARGO_BIN_EXE_tabtape"));
    let fake = format!("name: t\ncommand: [{program}, fake, --listen, '127.0.0.1:0']\n");
    fs::write(folder.path().join("taken"), "").unwrap();
    for (keys, flags, cause) in [
        ("", "", "nothing tells the target where the fake is"),
        ("suite: webproxy", "", "only a gateway can be explored"),
        ("policies: [{ in: answer, matches: '(' }]", "", "unclosed group"),
        ("policies: [{ in: anser, matches: a }]", "", "anser"),
        ("", " --out taken/cases", "cannot save cases in taken"),
        ("", " --seconds 0", "--seconds"),
    ] {
        fs::write(folder.path().join("t.yaml"), format!("{fake}{keys}")).unwrap();
        let (code, output) = explore(folder.path(), &format!("--target t.yaml{flags}"));
        assert!(code == 2 && output.contains(cause), "no {cause:?} in: {output}");
    }
}
