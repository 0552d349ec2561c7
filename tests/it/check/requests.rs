//! How a case's `ask` is written in each API's own form.

use serde_json::Value;
use tabtape::conformance::Api;

use super::case_file;

/// The body for `ask`, with one tool on offer.
fn body(api: Api, ask: &str) -> Value {
    let case = case_file(&format!("steps: [{{ ask: {ask} }}]"));
    let tool = r#"{"name": "f", "description": "Does.", "parameters": {"type": "object"}}"#;
    api.request(&case.steps[0].ask, &[serde_json::from_str(tool).unwrap()], false)
}

#[test]
fn each_api_has_its_own_place_for_a_tools_schema() {
    for (api, pointer) in [
        (Api::Chat, "/tools/0/function/parameters/type"),
        (Api::Responses, "/tools/0/parameters/type"),
        (Api::Messages, "/tools/0/input_schema/type"),
    ] {
        assert_eq!(body(api, "{}").pointer(pointer), Some(&"object".into()), "{api:?}");
    }
}

#[test]
fn messages_says_within_the_tool_choice_whether_calls_may_be_parallel() {
    for (ask, choice) in [
        ("{}", "null"),
        ("{ parallel_calls: false }", r#"{"type":"auto","disable_parallel_tool_use":true}"#),
        (
            "{ parallel_calls: true, tool_choice: required }",
            r#"{"type":"any","disable_parallel_tool_use":false}"#,
        ),
    ] {
        assert_eq!(body(Api::Messages, ask)["tool_choice"].to_string(), choice);
    }
}
