//! What the command makes of a failure: a fault, a refusal, a repeat or nothing.

use std::fs;
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::SEED;
use crate::{PROGRAM, reference};

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("explore/names-a-broken-rule-and-stops-counting-it", stops_counting_a_rule),
        Trial::test("explore/counts-later-cases-of-a-known-cause", counts_repeats),
        Trial::test("explore/counts-should-only-if-strict-or-pedantic", counts_should),
        Trial::test("explore/shows-a-refusal-and-saves-nothing", shows_a_refusal),
        #[cfg(unix)]
        Trial::test("explore/blames-nothing-that-a-new-process-does-not-repeat", needs_a_repeat),
    ]
}

/// One run of the command, in a folder of its own.
pub struct Search {
    pub output: String,
    code: Option<i32>,
    folder: TempDir,
}

impl Search {
    pub fn run(target: &Value, flags: &str) -> Result<Self, Failed> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("target.yaml"), target.to_string())?;
        let arguments = format!("explore --target target.yaml --seed {SEED} {flags}");
        let ran = Command::new(PROGRAM).args(arguments.split(' ')).current_dir(&folder).output()?;
        let output = String::from_utf8([ran.stdout, ran.stderr].concat())?;
        Ok(Self { output, code: ran.status.code(), folder })
    }

    /// The first line of each finding.
    fn titles(&self) -> Vec<&str> {
        let is_title = |line: &&str| line.starts_with("FAULT") || line.starts_with("REFUSED");
        self.output.lines().filter(is_title).collect()
    }

    /// The text of each saved case.
    fn saved(&self) -> Result<Vec<String>, Failed> {
        let files = fs::read_dir(self.folder.path().join("findings")).into_iter().flatten();
        files.map(|file| Ok(fs::read_to_string(file?.path())?)).collect()
    }

    #[track_caller]
    fn assert_says(&self, text: &str) {
        assert!(self.output.contains(text), "no {text:?} in: {}", self.output);
    }
}

/// The reference gateway, declared without tools.
fn target(design: &str, fault: Option<&str>) -> Value {
    let mut target = reference::target(design, fault);
    target["tool_dialect"] = Value::Null;
    target
}

/// Every stream breaks the rule, and yet the later ones are judged on all else.
fn stops_counting_a_rule() -> Result<(), Failed> {
    let search = Search::run(&target("v1", Some("no-done")), "--count 8")?;
    assert_eq!(search.titles(), ["FAULT CC-35 holds, with streaming"]);
    assert!(!search.output.contains("had the cause of a finding"), "{}", search.output);
    assert_eq!(search.code, Some(1));
    Ok(())
}

/// Four cases fail for a lost system message, whether they run one by one or all at once.
fn counts_repeats() -> Result<(), Failed> {
    for parallel in [false, true] {
        let mut target = target("v1", Some("no-system"));
        target["parallel"] = parallel.into();
        let search = Search::run(&target, "--count 12")?;
        search.assert_says("Cases by route: chat on v1 12\n");
        search.assert_says("a system message 5,");
        search.assert_says("3 more cases had the cause of a finding");
        search.assert_says("1 fault in 12 cases");
    }
    Ok(())
}

/// This design's errors lack `param` and `code`, which CC-9.1 asks for at SHOULD.
fn counts_should() -> Result<(), Failed> {
    for (flags, pedantic, counts) in [
        ("--count 7", false, false),
        ("--count 7 --strict", false, true),
        ("--count 7", true, true),
    ] {
        let mut target = target("terse", None);
        target["pedantic"] = pedantic.into();
        let search = Search::run(&target, flags)?;
        let is_cited = |case: &String| case.contains(r#"requirements: ["CC-9.1"]"#);
        assert_eq!(search.saved()?.iter().any(is_cited), counts, "{flags}: {}", search.output);
    }
    Ok(())
}

/// This design answers a long prompt with a 400, though its target file says that it takes them.
fn shows_a_refusal() -> Result<(), Failed> {
    let mut target = target("no-uploads", None);
    target["features"] = json!(["long_prompts"]);
    let search = Search::run(&target, "--count 30")?;
    search.assert_says("REFUSED A sound turn is answered, with ");
    search.assert_says("A refusal is a fault, and is saved, only with --strict.");
    assert!(search.saved()?.is_empty());
    assert_eq!(search.code, Some(0));
    Ok(())
}

/// Only the first process has the fault. Each start adds a line to the file `starts`.
#[cfg(unix)]
fn needs_a_repeat() -> Result<(), Failed> {
    let script = r#"
        if [ -e starts ]; then fault=none; else fault=no-system; fi
        echo >> starts
        exec "$0" "$1" "$2" $fault
    "#;
    let mut target = target("v1", None);
    let gateway = target["command"].take();
    target["command"] = json!(["sh", "-c", script, gateway[0], gateway[1], gateway[2]]);
    let search = Search::run(&target, "--count 2")?;
    search.assert_says("Not confirmed: 1 failure that a new process did not repeat. Case 2: ");
    assert!(search.saved()?.is_empty());
    assert_eq!(search.code, Some(0));

    // The shrunk case, the original, and the original after the case before it each get two tries.
    let starts = fs::read_to_string(search.folder.path().join("starts"))?;
    assert_eq!(starts.lines().count(), 1 + 3 * 2);
    Ok(())
}
