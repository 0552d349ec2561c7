//! Rules for the requirements and cases themselves.

use std::collections::HashSet;

use serde_json::{Value, json};
use tabtape::conformance::{self, Evidence, Level, SUITES, Setup, data};
use tabtape::fake::Cassettes;
use tabtape::sse::{Decoder, Event};

use super::Folder;
use crate::support::{reference_data, repository};
use crate::validator::Validator;

#[test]
fn every_requirement_has_a_case_or_a_reason_and_no_guess_is_a_must() {
    let setup = Setup::new("tabtape", Cassettes::builtin());
    let mut ids = HashSet::new();
    for name in SUITES {
        let suite = conformance::suite(name, &setup).unwrap();
        let catalogue = suite.catalogue();
        for rule in catalogue.requirements() {
            let cases = catalogue.citing(&rule.id).count();
            assert_eq!(cases == 0, rule.no_case.is_some(), "{} has {cases} cases", rule.id);
            assert_ne!((rule.level, rule.evidence), (Level::Must, Evidence::Ours), "{}", rule.id);
            assert!(ids.insert(rule.id.clone()), "{} is used twice", rule.id);
        }
        for case in catalogue.cases() {
            assert!(case.id.starts_with(&format!("{name}/")), "{} is not under its suite", case.id);
            assert!(ids.insert(case.id.clone()), "{} is used twice", case.id);
        }
    }
}

#[test]
fn drift_finds_the_requirements_behind_a_route_or_an_event() {
    let rules = conformance::requirements().unwrap();
    let touches = |id: &str, name| rules.iter().any(|rule| rule.id == id && rule.touches(name));
    assert!(touches("TB-25", "run_completed"));
    assert!(touches("TB-32", "/api/v3/chat/rooms/r-17/runs"));
    assert!(!touches("TB-32", "/api/v3/chat/rooms/r-17/join"));
    assert!(!touches("TB-32", "/api/v3/chat/rooms/r-17/runs/1/commands"));
}

#[test]
fn the_schemas_are_fresh_and_take_our_own_files_but_no_misspelling() {
    let requirements =
        data::files("gateway").into_iter().filter(|file| file.path.contains("/requirements"));
    for (kind, files) in [
        ("case", data::files("gateway/cases")),
        ("target", vec![data::file("gateway/target.yaml").unwrap()]),
        ("requirements", requirements.collect()),
    ] {
        let path = format!("schema/{kind}.schema.json");
        let committed = std::fs::read_to_string(repository(&path)).unwrap();
        let printed = Folder::new().check(&format!("--schema {kind}")).output;
        assert!(committed == printed, "run: tabtape check --schema {kind} > {path}");
        let validator = Validator::new(committed.parse().unwrap());
        for file in files {
            let mut value: Value = file.parse().unwrap();
            assert_eq!(validator.validate(&value), Ok(()), "{}", file.path);
            let first = if value.is_array() { &mut value[0] } else { &mut value };
            first["misspelt"] = true.into();
            assert!(!validator.is_valid(&value), "{}", file.path);
        }
    }
}

/// The `vectors` suite has SSE cases of our own. These are the web platform's.
#[test]
#[ignore = "needs the folder that TABTAPE_REFERENCE_DATA names"]
fn the_decoder_agrees_with_the_published_sse_cases() {
    let file = reference_data("sse-cases.json");
    let published: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    for case in published["cases"].as_array().unwrap() {
        let input = case["input"].as_str().unwrap().as_bytes();
        for offset in 0..=input.len() {
            let (mut decoder, mut events) = (Decoder::default(), Vec::new());
            let mut keep = |event: Event<&str>| {
                events.push(
                    json!({ "event": event.name, "data": event.data, "last_event_id": event.id }),
                );
            };
            for read in <[_; 2]>::from(input.split_at(offset)) {
                decoder.feed(read, &mut keep).unwrap();
            }
            assert_eq!(json!(events), case["events"], "{} split at {offset}", case["name"]);
            assert_eq!(decoder.retry_ms(), case["retry_ms"].as_u64(), "{}", case["name"]);
        }
    }
}
