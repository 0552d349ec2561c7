//! Known failures, and cases that are left out. The cases here fail as their files make them.

use super::Folder;
use super::targets::gateway;

const RUN: &str = "--target t.yaml --filter local/";
const PASSES: &str = "{ text: a }";
const WRONG_TEXT: &str = "{ text: b }";
const WRONG_ENDING: &str = "{ outcome: error }";

impl Folder {
    fn with_keys(keys: &str) -> Self {
        let folder = Self::new();
        folder.write("t.yaml", &gateway("t", "", &format!("cases: mine\n{keys}")));
        folder
    }

    fn write_case(&self, name: &str, expect: &str) {
        let case = format!("title: T\nstream: false\nsteps: [{{ say: [a], expect: {expect} }}]");
        self.write(&format!("mine/{name}.yaml"), &case);
    }
}

fn outcomes(code: i32, outcomes: &[&str]) -> (i32, Vec<String>) {
    (code, outcomes.iter().map(|outcome| format!("gateway/local/{outcome}")).collect())
}

#[test]
fn a_baseline_excuses_a_failure_until_it_changes_or_passes() {
    let folder = Folder::with_keys("");
    let write = format!("{RUN} --write-known-failures");
    folder.write_case("a", WRONG_TEXT);
    assert_eq!(folder.outcomes(RUN), outcomes(1, &["a fail"]));
    assert_eq!(folder.outcomes(&write), outcomes(0, &["a known-failure"]));
    assert_eq!(folder.outcomes(RUN), outcomes(0, &["a known-failure"]));

    folder.write_case("a", WRONG_ENDING);
    folder.check(RUN).assert(1, &["now fails in a new way (outcome=answer)"]);

    folder.write_case("a", PASSES);
    folder.check(RUN).assert(1, &["passes, but is listed as a known failure"]);
    assert_eq!(folder.outcomes(&write), outcomes(0, &["a pass"]));
    assert!(!folder.read("t.known-failures.yaml").contains("local"));
}

#[test]
fn a_baseline_of_plain_reasons_excuses_any_failure() {
    let folder = Folder::with_keys("");
    folder.write("t.known-failures.yaml", "gateway/local/a: Not yet.\n");
    folder.write_case("a", WRONG_ENDING);
    assert_eq!(folder.outcomes(RUN), outcomes(0, &["a known-failure"]));
}

#[test]
fn a_wildcard_stays_until_none_of_its_cases_fails() {
    let folder = Folder::with_keys("known_failures: { gateway/local/*: Not yet. }");
    folder.write_case("a", PASSES);
    folder.write_case("b", WRONG_TEXT);
    assert_eq!(folder.outcomes(RUN), outcomes(0, &["a pass", "b known-failure"]));
    assert_eq!(folder.outcomes("--target t.yaml --filter local/a"), outcomes(0, &["a pass"]));
    folder.write_case("b", PASSES);
    folder.check(RUN).assert(1, &["take gateway/local/* off the list"]);
}

#[test]
fn a_case_that_is_left_out_is_reported_as_skipped() {
    let folder = Folder::with_keys("skip: { gateway/local/b: Too slow. }");
    folder.write_case("a", PASSES);
    folder.write_case("b", WRONG_TEXT);
    folder.write_case("c", WRONG_TEXT);
    let ran = folder.check(&format!("{RUN} --skip local/c"));
    ran.assert(0, &["skip gateway/local/b (Too slow.)", "skip gateway/local/c (left out with"]);
    folder.check(&format!("{RUN} --skip local/d")).assert(2, &["none matches local/d"]);
}

#[test]
fn a_level_leaves_out_the_weaker_cases_and_reports_name_their_writer() {
    let folder = Folder::with_keys("");
    folder.write_case("a", WRONG_TEXT);
    let run = format!("{RUN} --filter wire/signature --junit out.xml --level");
    assert_eq!(folder.outcomes(&format!("{run} should")).1.len(), 2);
    assert_eq!(folder.outcomes(&format!("{run} MUST")), outcomes(1, &["a fail"]));
    let report: serde_json::Value = serde_json::from_str(&folder.read("out.json")).unwrap();
    assert_eq!(report["tabtape"], env!("CARGO_PKG_VERSION"));
    assert_eq!(report["cases"][0]["runs"], 1);
    let property = format!(r#"name="tabtape" value="{}""#, env!("CARGO_PKG_VERSION"));
    assert!(folder.read("out.xml").contains(&property));
}
