//! Properties of the generators and the shrinker, which need no target.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::case::case;
use super::generate::Generator;
use super::oracle::Oracle;
use super::scenario::{Exchange, Route, Scenario};
use super::shrink::Shrinker;
use super::{data, holes, yaml};
use crate::conformance::Api;
use crate::conformance::gateway::{self, Capabilities, CaseFile};
use crate::fake::Protocol;

const ROUTE: Route = Route { api: Api::Chat, protocol: Protocol::V1, stream: false };

fn capabilities(keys: Value) -> Capabilities {
    serde_json::from_value(keys).unwrap()
}

fn with_tools() -> Capabilities {
    let features = ["tools", "tagged_calls", "text_with_calls", "streaming_fake", "stop"];
    capabilities(json!({ "tool_dialect": "dsh-json", "features": features }))
}

fn exchange(fields: Value) -> Exchange {
    serde_json::from_value(fields).unwrap()
}

fn expectation(capabilities: &Capabilities, fields: Value) -> Value {
    Oracle { capabilities, strict: false }.expectation(&exchange(fields), None)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn a_case_turns_a_written_text_back_into_itself(pieces in data::list(data::text(), 1, 4)) {
        let text = pieces.concat();
        let mut written = Value::from(holes::written(&text));
        gateway::holes::fill(&mut written, &|_| None).unwrap();
        prop_assert_eq!(written, text);
    }
}

#[test]
fn every_case_is_saved_in_under_twenty_lines_and_read_back_the_same() {
    let capabilities = with_tools();
    let generator = Generator::new(&capabilities, vec![Protocol::V1], 1);
    let oracle = Oracle { capabilities: &capabilities, strict: false };
    for number in 1..=300 {
        let case = case(&generator.scenario(number), "A: b", &["CC-5".to_owned()], &oracle);
        let text = yaml::file(&case);
        assert!(text.lines().count() < 20, "{text}");
        assert_eq!(crate::yaml::from_slice::<Value>(text.as_bytes()).unwrap(), case, "{text}");
        crate::yaml::from_slice::<CaseFile>(text.as_bytes()).unwrap();
    }
}

#[test]
fn nothing_is_asked_that_the_target_does_not_declare() {
    let generator = Generator::new(&capabilities(json!({})), vec![Protocol::V1], 1);
    for exchange in (1..=300).flat_map(|number| generator.scenario(number).exchanges) {
        assert!(!exchange.offers_tools() && !exchange.is_cut(), "{exchange:?}");
        assert!(exchange.request.stop.is_empty() && !exchange.request.usage, "{exchange:?}");
    }
}

#[test]
fn a_policy_excuses_only_the_texts_that_it_names() {
    let trims = capabilities(json!({ "policies": [{ "in": "answer", "matches": r"^\s" }] }));
    let said = |text| json!({ "request": { "user": " okapi" }, "turn": { "say": ["", text] } });
    let prompt = json!({ "$conveys": [" okapi"] });
    assert_eq!(expectation(&trims, said("a ")), json!({ "prompt": prompt, "text": "a " }));
    assert_eq!(
        expectation(&trims, said(" a")),
        json!({ "$any": [{ "prompt": prompt, "outcome": "answer" }, { "outcome": "error" }] })
    );
}

#[test]
fn our_own_policy_excuses_only_a_cut_closing_tag_after_the_calls() {
    let target = include_bytes!("../../../conformance/gateway/target.yaml");
    let target: Value = crate::yaml::from_slice(target).unwrap();
    let policies = serde_json::from_value(target["policies"].clone()).unwrap();
    let capabilities = &Capabilities { policies, ..with_tools() };
    let expected = |say: Value| {
        let exchange = exchange(json!({ "turn": { "say": say } }));
        Oracle { capabilities, strict: true }.expectation(&exchange, None)
    };
    let call = json!({ "name": "f", "arguments": {} });
    assert_eq!(expected(json!(["a </b"]))["text"], "a </b");
    assert_eq!(expected(json!(["</b"]))["text"], "</b");
    assert_eq!(expected(json!([call, "\na </b"]))["text"], json!({ "$in_order": ["", "a </b"] }));

    let cut = expected(json!(["a\n", call, "\n</b"]));
    assert_eq!(cut["text"], json!({ "$in_order": ["a"] }));
    assert_eq!(cut["calls"][0]["name"], "f");
}

#[test]
fn a_tools_name_starts_a_call_only_right_after_a_special_token() {
    let text = |say: &str| {
        let request = json!({ "tools": [{ "name": "okapi", "description": "" }] });
        let fields = json!({ "request": request, "turn": { "say": [say] } });
        expectation(&with_tools(), fields)["text"].clone()
    };
    for ambiguous in ["<|im_end|>okapi", "<|im_end|>\n Okapi", "<|okapi|>"] {
        assert_eq!(text(ambiguous), Value::Null, "{ambiguous}");
    }
    for prose in ["<|im_end|> The okapi", "a <| b, said the okapi"] {
        assert_eq!(text(prose), prose);
    }
}

#[test]
fn stop_strings_that_overlap_have_no_one_right_answer() {
    let text = |stop: Value| {
        let fields = json!({ "request": { "stop": stop }, "turn": { "say": ["ab", "cde"] } });
        expectation(&with_tools(), fields)["text"].clone()
    };
    assert_eq!(text(json!(["e", "bc", "z"])), "a");
    assert_eq!(text(json!(["bcde", "cd"])), Value::Null);
}

/// The one exchange that is left of `start` when `fails` is the fault.
fn shrunk(start: Value, fails: impl Fn(&Exchange) -> bool) -> Exchange {
    let route = Route { api: Api::Messages, protocol: Protocol::V3, stream: true };
    let mut shrinker = Shrinker::new(Scenario { route, exchanges: vec![exchange(start)] }, ROUTE);
    while let Some(candidate) = shrinker.propose() {
        if fails(&candidate.exchanges[0]) {
            shrinker.keep(candidate);
        }
    }
    let mut best = shrinker.into_best();
    assert_eq!(best.route, ROUTE);
    best.exchanges.remove(0)
}

#[test]
fn shrinking_ends_at_the_plainest_character_and_the_exact_size() {
    let noisy = |say: Value| {
        let request = json!({ "system": "<b>", "history": [{ "assistant": "%s" }] });
        json!({ "request": request, "turn": { "say": say, "framing": ["crlf"] } })
    };
    let says = |say: Value| exchange(json!({ "turn": { "say": say } }));
    let answer = |exchange: &Exchange| exchange.prose().concat();

    let is_wide = |exchange: &Exchange| !answer(exchange).is_ascii();
    assert_eq!(shrunk(noisy(json!(["a", "b𠮷&"])), is_wide), says(json!(["é"])));

    let is_long = |exchange: &Exchange| answer(exchange).len() > 1_024;
    let long = noisy(json!(["x".repeat(4_000)]));
    assert_eq!(shrunk(long, is_long), says(json!(["x".repeat(1_025)])));

    let repeats = |exchange: &Exchange| exchange.turn.say.windows(2).any(|two| two[0] == two[1]);
    assert_eq!(shrunk(noisy(json!(["a", "$&", "$&"])), repeats), says(json!(["okapi", "okapi"])));
}
