//! The words for what a scenario holds.

use super::{ROUTE, scenario};
use crate::conformance::Api;
use crate::conformance::explore::aspects;
use crate::conformance::explore::scenario::{Route, Scenario};
use crate::fake::Protocol;

fn named(scenario: &Scenario) -> String {
    Vec::from_iter(aspects::of(scenario, ROUTE).iter().map(ToString::to_string)).join("; ")
}

#[test]
fn a_route_is_named_where_it_is_not_the_simplest() {
    for (route, expected) in [
        (ROUTE, ""),
        (Route { api: Api::Messages, ..ROUTE }, "the messages API"),
        (Route { protocol: Protocol::V3, ..ROUTE }, "v3"),
        (Route { stream: true, ..ROUTE }, "streaming"),
    ] {
        assert_eq!(named(&Scenario { route, ..scenario("{}") }), expected);
    }
}

#[test]
fn a_second_exchange_has_an_earlier_request() {
    let mut two = scenario("{}");
    two.exchanges.push(two.exchanges[0].clone());
    assert_eq!(named(&two), "an earlier request");
}

#[test]
fn each_part_of_a_request_is_named() {
    for (request, expected) in [
        ("user: okapi", ""),
        ("system: okapi", "a system message"),
        ("history: [user: okapi], user: gecko", "several user messages"),
        ("then: [user: okapi], user: okapi", "a repeated message; several user messages"),
        ("history: [assistant: okapi]", "an assistant message"),
        ("then: [used: { name: f, arguments: {}, result: okapi }]", "a tool result; tools"),
        ("history: [user: [okapi]]", "parts; several user messages"),
        ("user: [okapi]", "parts"),
        ("tools: [{ name: f, description: okapi }]", "tools"),
        ("stop: [okapi]", "stop strings"),
        ("usage: true", "usage"),
        ("split_body: inside_characters", "a request in pieces"),
    ] {
        assert_eq!(named(&scenario(&format!("request: {{ {request} }}"))), expected);
    }
}

#[test]
fn each_way_to_deliver_an_answer_is_named() {
    for (fields, expected) in [
        ("turn: { say: [okapi] }", ""),
        ("turn: { say: [okapi, gecko] }", "several deltas"),
        ("turn: { say: [okapi, okapi] }", "a repeated delta; several deltas"),
        ("turn: { thinking: [okapi] }", "reasoning"),
        ("turn: { per_char: true }", "several deltas"),
        ("turn: { chunks: [3] }", "odd chunk sizes"),
        ("turn: { framing: [crlf] }", "crlf framing"),
        ("turn: { faults: ['cut:9'] }", "a cut stream"),
        ("turn: { tape: failed }", "a refusal"),
        ("copies: 1", "requests side by side"),
        ("spelling: {}", ""),
        ("spelling: { indented: true }", "a call spelled another way"),
        ("spelling: { ascii: true }", "a call spelled another way"),
        ("spelling: { name_last: true }", "a call spelled another way"),
        ("spelling: { deltas: [3] }", "several deltas"),
    ] {
        assert_eq!(named(&scenario(fields)), expected, "{fields}");
    }
}

#[test]
fn data_is_named_with_its_place() {
    for (fields, expected) in [
        ("request: { user: '$&' }", "replacement patterns in the prompt"),
        ("request: { user: '' }", "empty text in the prompt"),
        ("request: { tools: [{ name: f, description: <b> }] }", "HTML in the prompt; tools"),
        ("request: { stop: ['%s'] }", "format strings in the answer; stop strings"),
        ("turn: { say: ['&amp;'] }", "HTML entities in the answer"),
        ("turn: { thinking: ['**a**'] }", "Markdown in the reasoning; reasoning"),
    ] {
        assert_eq!(named(&scenario(fields)), expected);
    }
}

#[test]
fn a_text_of_over_sixty_bytes_is_long() {
    let saying = |bytes| scenario(&format!("turn: {{ say: [{}] }}", "x".repeat(bytes)));
    assert_eq!(named(&saying(60)), "");
    assert_eq!(named(&saying(61)), "long text in the answer");
}

#[test]
fn each_kind_of_value_in_a_call_is_named() {
    for (call, kind) in [
        ("name: f, arguments: {}", "a tool's name"),
        ("name: okapi, arguments: { a: 1 }", "numbers"),
        ("name: okapi, arguments: { a: null }", "null, true or false"),
        ("name: okapi, arguments: { a: [] }", "nested values"),
        ("name: okapi, arguments: { a: {} }", "nested values"),
        ("name: okapi, arguments: { a: <b> }", "HTML"),
        ("name: okapi, arguments: { __proto__: gecko }", "names that programs use"),
    ] {
        let calling = scenario(&format!("turn: {{ say: [{{ {call} }}] }}"));
        assert_eq!(named(&calling), format!("{kind} in the arguments; a call; tools"));
    }
}
