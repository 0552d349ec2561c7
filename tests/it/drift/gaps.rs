//! Which flows `diff` misses in a folder, and which it only could not compare.

use std::fs;
use std::path::Path;

use tabtape::app::diff::diff;
use tempfile::TempDir;

use crate::support::repository;

const RECORDING: &str = "\
tabtape: 1
provenance: {recorded: {origin: 'https://a.test', date: 2026-12-01}}
exchanges:
  - request: {method: GET, url: /a}
    response: {status: 200, end: finished}
";

/// A folder with the same recording under each of these space-separated names.
fn folder(names: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in names.split(' ') {
        fs::write(folder.path().join(format!("{name}.yaml")), RECORDING).unwrap();
    }
    folder
}

#[test]
fn a_flow_is_missing_if_it_worked_before_and_has_left_no_file() {
    for (old, new, expected) in [
        ("user usage mine", "user", "mine usage"),
        // The failure's own file accounts for it.
        ("user v1-plain", "user failed-v1", ""),
        // These two sets were never meant to match.
        ("user mine", "imported", ""),
    ] {
        let changes = diff(folder(old).path(), folder(new).path()).unwrap().changes;
        let missing =
            changes.into_iter().filter(|change| change.description.contains("is missing"));
        let missing = Vec::from_iter(missing.flat_map(|change| change.flows));
        assert_eq!(missing.join(" "), expected, "from {old} to {new}");
    }
}

#[test]
fn of_the_built_in_flows_only_those_with_a_file_are_listed_as_not_compared() {
    let drift = diff(Path::new("builtin"), &repository("cassettes/user.yaml")).unwrap();
    let is_listed = |name| drift.not_compared.iter().any(|skipped| skipped.flow == name);
    assert_eq!(["usage", "usage-spent"].map(is_listed), [true, false]);
}
