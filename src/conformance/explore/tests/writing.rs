//! How a scenario is written as a case, and the case as a file.

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{scenario, with_tools};
use crate::conformance::Api;
use crate::conformance::explore::case::case;
use crate::conformance::explore::generate::Generator;
use crate::conformance::explore::oracle::Oracle;
use crate::conformance::explore::scenario::Scenario;
use crate::conformance::explore::{data, holes, yaml};
use crate::conformance::gateway::{self, CaseFile};
use crate::fake::Protocol;

fn case_of(scenario: &Scenario) -> Value {
    case(scenario, "A title", &[], &Oracle { capabilities: &with_tools(), strict: false })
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
fn a_file_has_a_line_for_each_key_of_a_step() {
    let plain = scenario("{ request: { user: 'okapi$&' }, turn: { say: [quokka] } }");
    assert_snapshot!(yaml::file(&case_of(&plain)), @r#"
    title: "A title"
    apis: [chat]
    protocols: [v1]
    stream: false
    steps:
      - ask: { user: "okapi$&" }
        script: [{ say: [quokka] }]
        expect: { prompt: { $conveys: ["okapi$&"] }, text: quokka }
    "#);
}

#[test]
fn only_a_plain_word_goes_unquoted_and_what_cannot_be_seen_is_escaped() {
    for (value, expected) in [
        (json!("a_b-2"), "a_b-2"),
        (json!("null"), r#""null""#),
        (json!("2a"), r#""2a""#),
        (json!("it's é雨🐇"), r#""it's é雨🐇""#),
        (json!("\"\\\n\r\t"), r#""\"\\\n\r\t""#),
        (json!("\0\u{7f}\u{a0}\u{301}\u{feff}"), r#""\u0000\u007f\u00a0\u0301\ufeff""#),
        (json!("\u{10ffff}"), r#""\U0010ffff""#),
        (json!([{}, [], 1.5, null]), "[{}, [], 1.5, null]"),
    ] {
        assert_eq!(yaml::file(&json!({ "key": value })), format!("key: {expected}\n"));
    }
}

#[test]
fn a_run_of_24_or_more_is_written_as_a_repeat() {
    for (text, expected) in [
        ("x".repeat(23), "x".repeat(23)),
        ("x".repeat(24), "${repeat 24 x}".to_owned()),
        (format!("a{}b", "x🐇".repeat(30)), "a${repeat 30 x🐇}b".to_owned()),
        (format!("${}", "x".repeat(25)), "$x${repeat 24 x}".to_owned()),
        ("}".repeat(24), "}".repeat(24)),
    ] {
        assert_eq!(holes::written(&text), expected);
    }
}

#[test]
fn what_looks_like_a_hole_is_escaped_at_any_depth() {
    let value = json!({ "a": ["${b}", 1] });
    assert_eq!(holes::written_value(&value), json!({ "a": ["$${b}", 1] }));
}

#[test]
fn each_earlier_call_has_its_own_id_and_each_tool_a_schema_for_its_own_calls() {
    let used = scenario(
        "request:
          history: [used: { name: f, arguments: { a: 1, b: true, c: null }, result: one }]
          then: [used: { name: g, arguments: { d: e, f: [], g: {} }, result: [two] }]
          tools: [{ name: g, description: Listed. }]",
    );
    let expected = super::yaml(
        "
        history:
          - call: { id: call_1, name: f, arguments: { a: 1, b: true, c: null } }
          - result: { id: call_1, content: one }
        then:
          - call: { id: call_2, name: g, arguments: { d: e, f: [], g: {} } }
          - result: { id: call_2, content: [text: two] }
        tools:
          - name: g
            description: Listed.
            parameters:
              type: object
              properties: { d: { type: string }, f: { type: array }, g: { type: object } }
          - name: f
            description: A tool.
            parameters:
              type: object
              properties: { a: { type: number }, b: { type: boolean }, c: { type: 'null' } }
        ",
    );
    assert_eq!(case_of(&used)["steps"][0]["ask"], expected);
}

#[test]
fn a_call_in_ascii_has_an_escape_for_each_unit_of_utf_16() {
    let spelled = scenario(
        "turn: { say: [{ name: f, arguments: { a: é🐇 } }] }\n\
         spelling: { ascii: true, name_last: true, deltas: [19] }",
    );
    let rest = r#"{"arguments":{"a":"\u00e9\ud83d\udc07"},"name":"f"}</dsh_function_call>"#;
    let say = &case_of(&spelled)["steps"][0]["script"][0]["say"];
    assert_eq!(*say, json!(["<dsh_function_call>", rest]));
}

#[test]
fn a_long_answer_on_the_messages_api_is_given_room() {
    for (api, bytes, limit) in [
        (Api::Messages, 30_000, None),
        (Api::Messages, 30_001, Some(120_004)),
        (Api::Chat, 30_001, None),
    ] {
        let mut long = scenario("request: { user: okapi }");
        long.route.api = api;
        long.exchanges[0].turn.thinking = vec!["x".repeat(bytes)];
        assert_eq!(case_of(&long)["steps"][0]["ask"]["max_tokens"].as_u64(), limit);
    }
}
