//! The line that stands for a tool when its definition has moved to the attachment.

use serde_json::{Map, Value, json};

use super::{flatten, history};

/// The line of a tool named `f`, which has these arguments.
fn signature(description: &str, properties: &Value) -> String {
    let parameters = json!({"properties": properties});
    let function = json!({"name": "f", "description": description, "parameters": parameters});
    let mut request = history("u", |_| "x".repeat(30_000));
    request["tools"] = json!([{"function": function}]);
    let (content, _) = flatten(&request);
    content.lines().find(|line| line.starts_with("f(")).unwrap().to_owned()
}

#[test]
fn the_summary_is_the_first_sentence_that_is_no_heading() {
    assert_eq!(signature("# Reading\n\nReads it. Quickly.\nMore.", &json!({})), "f() - Reads it.");
}

#[test]
fn an_object_is_spelt_out_only_if_it_names_its_fields() {
    let properties = json!({
        "env": {"type": "object"},
        "at": {"type": "object", "properties": {"line": {"type": "integer"}}},
    });
    assert_eq!(signature("", &properties), "f(env?: object, at?: {line?: integer})");
}

#[test]
fn only_the_first_500_types_of_a_tool_are_looked_at() {
    let string = json!({"type": "string"});
    let fields = Map::from_iter((0..40).map(|index| (format!("field{index}"), string.clone())));
    let object = json!({"type": "object", "properties": fields});
    // Twelve such objects are 492 types, and each is too long to be shown.
    let objects = (0..12).map(|index| (format!("o{index}"), object.clone()));
    let strings = (493..=502).map(|place| (format!("s{place}"), string.clone()));
    let line = signature("", &objects.chain(strings).collect());
    assert!(line.ends_with("s499?: string, s500?: string, s501?, s502?)"), "{line}");
}
