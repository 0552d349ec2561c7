//! Mistakes in a case, each with its cause and its line.

use serde_json::Value;

use super::{Names, check_tapes};
use crate::conformance::Requirement;
use crate::conformance::gateway::case::{CaseFile, Tool};
use crate::fake::Cassettes;
use crate::yaml;

/// The first mistake in the case `text`, which may cite `LOCAL` and offer `look` or `jump`.
fn check(text: &str) -> Result<(), String> {
    let requirements: Vec<Requirement> =
        yaml::from_slice(b"[{ id: LOCAL, level: MUST, text: It works. }]").unwrap();
    let tools = ["look", "jump"].map(|name| Tool {
        name: name.to_owned(),
        description: String::new(),
        parameters: Value::Null,
    });
    let names = Names { requirements: &requirements, tools: &tools };
    let case: CaseFile = yaml::from_slice(text.as_bytes()).unwrap();
    let checked = names.check(&case, &yaml::from_slice(text.as_bytes()).unwrap());
    let checked = checked.and_then(|()| check_tapes(&case, &Cassettes::builtin()));
    checked.map_err(|mistake| mistake.in_file("a.yaml", text.as_bytes()).to_string())
}

/// Checks a case whose second step has `keys` on line 5. The first is called `first`.
fn check_step(keys: &str) -> Result<(), String> {
    check(&format!("title: A\nsteps:\n  - name: first\n  - name: second\n    {keys}"))
}

#[test]
fn a_case_needs_a_title_of_one_line_and_lists_that_hold_something() {
    for (text, mistake) in [
        ("title: ' '\nsteps: [{}]", "`title` must be one line of text at line 1"),
        ("steps: [{}]\ntitle: \"A\\nB\"", "`title` must be one line of text at line 2"),
        ("title: A\nsteps: []", "`steps` is empty at line 2"),
        ("title: A\nsteps: [{}]\napis: []", "`apis` is empty at line 3"),
        ("title: A\nsteps: [{}]\nrequirements: [X]", "there is no requirement X at line 3"),
    ] {
        assert_eq!(check(text), Err(format!("a.yaml: {mistake}")));
    }
}

#[test]
fn a_step_may_use_all_that_exists_up_to_each_limit() {
    for keys in [
        "release: first",
        "copies: 255",
        "tolerate: [LOCAL]",
        "tape: cut",
        "ask: { tools: [look, jump], extra_tools: 10000 }",
        "ask: { route: GET /v1/models, query: '?a=b', headers: { x-a: b } }",
        "say: ['${nonce} ${first.calls.0.id} $${kept}', '${repeat 8388608 ab}']",
        "expect: { $any: [{ text: a }, { status: 400 }] }",
        "expect: { $all: [{ text: { $contains: a } }, { text: { $contains: b } }] }",
        "eventually: { $not: { stops: 0 } }",
    ] {
        assert_eq!(check_step(keys), Ok(()), "{keys}");
    }
}

#[test]
fn a_step_that_names_nothing_or_passes_a_limit_is_refused() {
    for (keys, mistake) in [
        ("leave: second", "no earlier step is called second"),
        ("copies: 256", "the limit is 255 copies"),
        ("tolerate: [X]", "there is no requirement X"),
        ("ask: { tools: [look, run] }", "there is no tool run; define it, or use look, jump"),
        ("ask: { extra_tools: 10001 }", "the limit is 10000 extra tools"),
        ("ask: { route: /v1/models }", "`route` must be like GET /v1/models"),
        ("ask: { query: a=b }", "`query` must start with ?"),
        ("ask: { headers: { a b: c } }", "\"a b\" is no header name"),
        ("until: done", "expected fields, as in { text: Hello }"),
        (
            "tape: gone",
            "there is no cassette gone among those of `tabtape fake --list` or in cassettes/",
        ),
        (
            "script: [{ tape: risky }]",
            "the cassette risky has no v3 turn; leave that out of the case's `protocols`",
        ),
    ] {
        assert_eq!(check_step(keys), Err(format!("a.yaml: {mistake} at line 5")));
    }
}

#[test]
fn a_misspelt_field_is_found_under_any_operator() {
    for keys in [
        "expect: { txet: a }",
        "until: { $any: [{ text: a }, { txet: a }] }",
        "until: { $all: [{ text: a }, { txet: a }] }",
        "eventually: { $not: { txet: a } }",
    ] {
        let mistake = check_step(keys).unwrap_err();
        assert!(
            mistake.starts_with("a.yaml: there is no field `txet` among outcome,"),
            "{mistake}"
        );
    }
}

#[test]
fn a_hole_that_nothing_could_fill_is_refused() {
    for name in ["tapes", "second.text", "first.txet", "repeat 8388609 ab"] {
        let mistake = format!(
            "a.yaml: ${{{name}}} is not a hole, a repeat of up to 16 MiB or a field of an earlier \
             step; write $${{ for the text itself at line 5"
        );
        assert_eq!(check_step(&format!("say: ['${{{name}}}']")), Err(mistake));
    }
}
