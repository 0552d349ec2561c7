//! A schema for JSON output is refused unless all of it can be checked.

use serde_json::{Value, json};
use tabtape::gateway::schema::{Schema, list, read};

fn vet(schema: Value) -> Result<(), String> {
    Schema::new(schema).vet()
}

fn refusal(place: &str) -> Result<(), String> {
    Err(format!("`{place}` is not valid or not supported"))
}

#[test]
fn a_keyword_s_value_must_have_the_form_that_the_specification_gives_it() {
    // A keyword, a list of values that it may have, and a list of values that it may not.
    for (keyword, valid, malformed) in [
        ("enum", "[[1]]", "[1]"),
        ("required", r#"[[], ["a"]]"#, r#"["a", [1]]"#),
        ("exclusiveMinimum", "[1.5, true]", r#"["1"]"#),
        ("multipleOf", "[0.5]", r#"[0, -1, "2"]"#),
        ("minLength", "[0, 2.0]", r#"[-1, 1.5, "1"]"#),
        ("uniqueItems", "[false]", "[1]"),
        ("not", "[{}, false]", "[1, []]"),
        ("anyOf", "[[{}, true]]", "[{}, [1]]"),
        ("items", "[{}, [{}]]", "[1, [1]]"),
        ("properties", r#"[{"a":{}}]"#, r#"[[], {"a":1}]"#),
        ("patternProperties", r#"[{"^a":{}}]"#, r#"[[], {"^a":1}, {"(":{}}]"#),
        ("dependentSchemas", r#"[{"a":{}}]"#, r#"[[], {"a":["b"]}]"#),
        ("dependentRequired", r#"[{"a":["b"]}]"#, r#"[[], {"a":"b"}, {"a":{}}]"#),
        ("dependencies", r#"[{"a":["b"]}, {"a":{}}]"#, r#"[[], {"a":"b"}]"#),
    ] {
        for rule in list(&read(valid).unwrap()) {
            assert_eq!(vet(json!({keyword: rule})), Ok(()), "{keyword}: {rule}");
        }
        for rule in list(&read(malformed).unwrap()) {
            assert_eq!(vet(json!({keyword: rule})), refusal(&format!("/{keyword}")), "{rule}");
        }
    }
}

#[test]
fn only_the_standard_meta_schemas_are_known() {
    assert_eq!(vet(json!({"$schema": "http://json-schema.org/draft-07/schema#"})), Ok(()));
    assert_eq!(vet(json!({"$schema": "https://example.com/meta"})), refusal("/$schema"));
}

#[test]
fn nothing_may_be_relative_to_a_nested_id() {
    for (schema, verdict) in [
        (r##"{"$id":"urn:a","items":{"$ref":"#"}}"##, Ok(())),
        (r#"{"not":{"$id":"urn:a","items":{"$ref":"urn:a"}}}"#, Ok(())),
        (r##"{"not":{"$id":"urn:a","items":{"$ref":"#"}}}"##, refusal("/not/$id")),
        (r#"{"not":{"$id":"urn:a","items":{"$anchor":"b"}}}"#, refusal("/not/$id")),
    ] {
        assert_eq!(vet(read(schema).unwrap()), verdict, "{schema}");
    }
}

#[test]
fn a_pattern_is_at_most_4096_bytes() {
    assert_eq!(vet(json!({"pattern": "a".repeat(4096)})), Ok(()));
    assert_eq!(vet(json!({"pattern": "a".repeat(4097)})), refusal("/pattern"));
}
