//! Which scenarios a real client and a real model could play.

use super::{ROUTE, scenario};
use crate::conformance::Api;
use crate::conformance::explore::scenario::{Route, Scenario, is_tool_name};

#[test]
fn a_sound_request_has_no_empty_list_blank_stop_or_tool_that_the_apis_refuse() {
    for (request, is_sound) in [
        ("user: [a]", true),
        ("user: []", false),
        ("history: [user: []]", false),
        ("history: [assistant: a]", true),
        ("then: [assistant: a]", false),
        ("stop: [a]", true),
        ("stop: [' ']", false),
        ("tools: [{ name: f, description: a }]", true),
        ("tools: [{ name: f g, description: a }]", false),
        ("tools: [{ name: f, description: a }, { name: f, description: b }]", false),
    ] {
        let fields = format!("{{ request: {{ {request} }}, turn: {{ say: [a] }} }}");
        assert_eq!(scenario(&fields).is_sound(), is_sound, "{request}");
    }
}

#[test]
fn a_stop_string_goes_with_neither_a_call_nor_copies_nor_the_responses_api() {
    let calling = "{ request: { stop: [a] }, turn: { say: [{ name: f, arguments: {} }] } }";
    assert!(!scenario(calling).is_sound());
    assert!(!scenario("{ copies: 1, request: { stop: [a] }, turn: { say: [a] } }").is_sound());

    let route = Route { api: Api::Responses, ..ROUTE };
    let on_responses = |fields| Scenario { route, ..scenario(fields) };
    assert!(!on_responses("{ request: { stop: [a] }, turn: { say: [a] } }").is_sound());
    assert!(on_responses("turn: { say: [a] }").is_sound());
}

#[test]
fn all_calls_of_a_tool_have_to_fit_one_schema() {
    for (second, is_sound) in [
        ("name: f, arguments: { a: 2.5, b: c }", true),
        ("name: g, arguments: { a: b }", true),
        ("name: f, arguments: { a: b }", false),
        ("name: f, arguments: []", false),
    ] {
        let fields =
            format!("turn: {{ say: [{{ name: f, arguments: {{ a: 1 }} }}, {{ {second} }}] }}");
        assert_eq!(scenario(&fields).is_sound(), is_sound, "{second}");
    }
}

#[test]
fn a_tools_name_has_1_to_64_letters_digits_dashes_and_underscores() {
    for name in ["f", "Get-it_2", &"x".repeat(64)] {
        assert!(is_tool_name(name), "{name}");
    }
    for name in ["", "a.b", "é", &"x".repeat(65)] {
        assert!(!is_tool_name(name), "{name}");
    }
}
