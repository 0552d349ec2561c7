//! The flows that recipes derive, and the files that they are derived from.

#[path = "../properties/fake.rs"]
mod property;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use regex::{Captures, Regex};
use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Exchange, Provenance};
use tabtape::fake::{Cassettes, FlowEvidence, Options, Plan, Protocol, Turn};
use tabtape::sse;

use super::caller::{COUNT, Caller, body};
use super::scripts::chat;
use crate::support::{replay_seeds, repository, seeded};

#[test]
fn every_built_in_flow_reads_and_every_chat_plays() {
    // A new set is checked in full, which the built-in one is not.
    let cassettes = Cassettes::builtin().with([]);
    cassettes.check().unwrap();
    let files =
        cassettes.names().filter(|name| cassettes.evidence(name) != Some(FlowEvidence::Derived));
    assert_eq!(files.count(), Cassette::load_all(repository("cassettes")).unwrap().len());
    for name in cassettes.names() {
        let cassette = cassettes.get(name).unwrap();
        assert!(cassette.title.is_some(), "{name} needs a title, for `tabtape fake --list`");
        if let Provenance::Reconstructed { source, .. } = &cassette.provenance {
            assert!(source.contains('/'), "the source of {name} is not an address");
        }
        for protocol in [Protocol::V1, Protocol::V3] {
            if let Some(flow) = name.strip_prefix(&format!("{protocol}-")) {
                assert_eq!(cassettes.resolve(flow, protocol), Some(name));
            }
        }
    }
}

#[test]
fn the_snapshot_of_a_derived_rejoin_has_ids_of_its_own() {
    let builtin = Cassettes::builtin();
    let exchanges = &builtin.get("v3-late-join").unwrap().exchanges;
    let events =
        exchanges.iter().flat_map(|exchange| sse::decode(&exchange.response.body()).unwrap());
    let starts = events.filter(|event| event.name == "snapshot_begin");
    let ids = Vec::from_iter(starts.map(|event| event.id));
    assert!(matches!(&ids[..], [first, second] if first != second), "{ids:?}");
}

/// The statuses and the words of a cassette's replies, apart from its ids.
fn words(cassette: &Cassette) -> BTreeSet<String> {
    let word = Regex::new(r"\b[\p{Alphabetic}_]{2,}\b").unwrap();
    let mut words = BTreeSet::new();
    for Exchange { request, response, .. } in &cassette.exchanges {
        let body = response.body();
        let text = format!("{} {}", request.url.path(), String::from_utf8_lossy(&body));
        words.extend(word.find_iter(&text).map(|word| word.as_str().into()));
        words.insert(response.status.to_string());
    }
    words
}

fn is_near_copy(first: &Cassette, second: &Cassette) -> bool {
    let (first, second) = (words(first), words(second));
    let shared = first.intersection(&second).count();
    let smaller = first.len().min(second.len());
    // A short reply is easily part of a long one, without being its copy.
    let holds_the_other = smaller >= 15 && shared * 5 >= smaller * 4;
    holds_the_other || shared * 3 >= first.union(&second).count() * 2
}

#[test]
fn no_cassette_is_a_copy_of_another_with_a_small_change() {
    let files = Cassette::load_all(repository("cassettes")).unwrap();
    for (index, (path, cassette)) in files.iter().enumerate() {
        for (other_path, other) in &files[..index] {
            assert!(
                !is_near_copy(cassette, other),
                "derive {path:?} from {other_path:?} by a recipe"
            );
        }
    }
    let builtin = Cassettes::builtin();
    for (file, variant) in
        [("v3-plain", "v3-failed"), ("v1-plain", "v1-thinking"), ("usage", "usage-spent")]
    {
        assert!(
            is_near_copy(builtin.get(file).unwrap(), builtin.get(variant).unwrap()),
            "{variant}"
        );
    }
}

/// What a client can tell of an exchange, with its ids numbered and the optional title left out.
fn outline(Exchange { request, response, .. }: &Exchange) -> Value {
    let body = response.body();
    let mut events = sse::decode(&body).unwrap();
    events.retain(|event| !event.name.contains("title"));
    let mut ids = HashMap::new();
    let varying = Regex::new(r"\be-0[\w.-]+|\b[a-f]{8}(-\w+){4}|tape:[\w-]+").unwrap();
    let mut read = |text: &str| {
        let text = varying.replace_all(text, |id: &Captures| {
            let next = ids.len();
            ids.entry(id[0].to_owned()).or_insert(next).to_string()
        });
        serde_json::from_str(&text).unwrap_or(json!(text))
    };
    let body = match &events[..] {
        [] => read(&String::from_utf8_lossy(&body)),
        // The order of keys is no part of an event, and must not decide how its ids are numbered.
        events => Value::from_iter(events.iter().map(|event| {
            let mut data: Value = serde_json::from_str(&event.data).unwrap();
            data.sort_all_objects();
            json!([event.name, read(&event.id), read(&data.to_string())])
        })),
    };
    let sent: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let references = sent.get("input_payload").unwrap_or(&sent).get("references");
    json!({
        "request": format!("{} {}", request.method, request.url.path().rsplit('/').next().unwrap()),
        "references": references.filter(|list| **list != json!([])),
        "status": response.status.as_u16(),
        "headers": format!("{:?}", response.headers),
        "body": body,
        "end": response.end,
    })
}

#[tokio::test]
#[ignore = "needs the first release's cassettes in TABTAPE_OLD_CASSETTES; see .ci/checks/variants.sh"]
async fn every_flow_of_the_first_release_is_what_its_file_was() {
    let folder = PathBuf::from(std::env::var_os("TABTAPE_OLD_CASSETTES").unwrap());
    let builtin = Cassettes::builtin();
    let files = Cassette::load_all(&folder).unwrap();
    assert_eq!(files.len(), 101);
    for (path, file) in files {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let flow = builtin.get(name).unwrap_or_else(|| panic!("{name} is gone"));
        assert_eq!(flow.exchanges.len(), file.exchanges.len(), "{name}");
        for (now, then) in flow.exchanges.iter().zip(&file.exchanges) {
            assert_eq!(outline(now), outline(then), "{name}");
        }
    }

    // The folder still plays as an overlay.
    let cassettes = builtin.overlay(&folder).unwrap();
    let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
    for (name, first_word) in
        [("resume", "13"), ("resume-repeat", "1"), ("channel-refresh", "13"), ("late-join", "25")]
    {
        let (room, first) = caller.run(&format!("tape:{name}")).await;
        let second = caller.join(&room, first.all().await.cursor()).await.all().await;
        assert_eq!(second.text().split_whitespace().next(), Some(first_word), "{name}");
        assert!(second.has("run_completed"), "{name}");
    }
}

#[tokio::test]
async fn the_guide_s_recipes_add_a_conversation_and_change_a_reply() {
    let guide = fs::read_to_string(repository("docs/fake.md")).unwrap();
    let recipes = guide.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    let recipes = recipes.replace("chats:", "chats:\n  Plain: {turns: [{say: [Hi]}]}");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("variants.yaml"), recipes).unwrap();
    let cassettes = Cassettes::builtin().overlay(folder.path()).unwrap().with([]);
    let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
    assert!(chat(&caller, Protocol::V3, "tape:mine").await.text().contains(r#"{"city":"Oslo"}"#));
    assert_eq!(caller.submit(&caller.session().await, "tape:mine").await.status(), 429);
    assert_eq!(chat(&caller, Protocol::V3, "tape:mine").await.text(), "It is snowing.");
    assert!(chat(&caller, Protocol::V1, "tape:mine").await.text().starts_with("Let me look."));
    assert_eq!(chat(&caller, Protocol::V3, "no marker").await.text(), "Hi");
    let usage = body(caller.get("/api/commerce/quota/v1/usage?user_id=u").await).await;
    assert_eq!(usage["usage_percentage"], "100.00%");
}

#[test]
fn an_export_loads_again_as_the_same_flows() {
    let folder = tempfile::tempdir().unwrap();
    let builtin = Cassettes::builtin();
    builtin.export(folder.path()).unwrap();
    let loaded = builtin.overlay(folder.path()).unwrap();
    for name in builtin.names() {
        let outlines =
            |set: &Cassettes| Vec::from_iter(set.get(name).unwrap().exchanges.iter().map(outline));
        assert!(!loaded.is_derived(name) && outlines(&loaded) == outlines(&builtin), "{name}");
    }
    assert!(builtin.export(folder.path()).unwrap_err().to_string().contains("the file exists"));
}

#[tokio::test]
async fn variants_and_scripts_hold_however_a_recorded_model_reasoned_and_chunked() {
    for pieces in [vec![COUNT.to_owned()], COUNT.chars().map(String::from).collect()] {
        let folder = tempfile::tempdir().unwrap();
        let recipe = json!({ "chats": { "wordy": { "turns": [{ "thinking": ["1 2 3", "?"], "say": pieces }] } } });
        fs::write(folder.path().join("variants.yaml"), recipe.to_string()).unwrap();
        let wordy = Cassettes::builtin().overlay(folder.path()).unwrap();
        let as_plain = |protocol| {
            (format!("{protocol}-plain"), wordy.get(&format!("{protocol}-wordy")).unwrap().clone())
        };
        let cassettes = Cassettes::builtin().with(["v1", "v3"].map(as_plain));
        let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
        caller.fake.plan("planned", Plan::default()).unwrap();
        caller.plan("scripted", [Turn::say(["a", "b"])]);
        for protocol in [Protocol::V1, Protocol::V3] {
            for (marker, reasons, text) in [
                ("plain", true, COUNT),
                ("plain/planned", false, COUNT),
                ("plain/scripted", false, "ab"),
                ("thinking/planned", true, COUNT),
                ("crlf", false, COUNT),
            ] {
                let stream = chat(&caller, protocol, &format!("tape:{marker}")).await;
                let reasoned =
                    stream.events.iter().any(|event| event.data.contains("reasoning_content"));
                assert_eq!((reasoned, &*stream.text()), (reasons, text), "{protocol} {marker}");
            }
            let part = chat(&caller, protocol, "tape:cut").await.text();
            assert!(COUNT.starts_with(&part) && (20..60).contains(&part.len()), "{part}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn a_shuffled_plain_stream_is_refused_or_renews_every_variant(
        name in prop::sample::select(&["v1-thinking", "v3-thinking", "v3-crlf", "v3-other-run"][..]),
        moves in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index, bool)>(), 0..4),
    ) {
        let body = Cassettes::builtin().get(name).unwrap().exchanges[0].response.body();
        let mut lines = Vec::from_iter(body.split_inclusive(|byte| *byte == b'\n'));
        for (from, to, stays) in moves {
            let from = from.index(lines.len());
            let line = if stays { lines[from] } else { lines.remove(from) };
            lines.insert(to.index(lines.len()), line);
        }
        property::holds(&lines.concat());
    }
}

#[test]
fn the_fuzzer_s_seeds_hold() {
    replay_seeds("fake", property::holds);
}
