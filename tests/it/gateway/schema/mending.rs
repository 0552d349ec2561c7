//! A value is mended only where it can mean one thing.

use tabtape::gateway::schema::{Budget, Schema, read};

/// Each example is a schema, a value, and that value once it is mended.
#[track_caller]
fn check_mended(examples: &[(&str, &str, &str)]) {
    for (schema, written, mended) in examples {
        let mut value = read(written).unwrap();
        Schema::new(read(schema).unwrap()).mend(&mut value, &mut Budget::default()).unwrap();
        assert_eq!(value.to_string(), *mended, "{written} for {schema}");
    }
}

#[test]
fn an_integer_or_a_boolean_becomes_a_string_and_a_fraction_does_not() {
    let string = r#"{"type":"string"}"#;
    check_mended(&[
        (string, "7", r#""7""#),
        (string, "true", r#""true""#),
        (string, "1.10", "1.1"),
    ]);
}

#[test]
fn null_is_taken_as_absent_only_where_it_is_not_allowed() {
    let null = r#"{"a":null}"#;
    check_mended(&[
        (r#"{"properties":{"a":{"type":"string"}}}"#, null, "{}"),
        (r#"{"properties":{"a":{"type":["string","null"]}}}"#, null, null),
        (r#"{"properties":{"a":{"type":"string","nullable":true}}}"#, null, null),
    ]);
}

#[test]
fn letter_case_is_mended_if_one_option_is_alike_and_no_other_string_would_do() {
    let written = r#""High""#;
    check_mended(&[
        (r#"{"type":"string","enum":["low","high"]}"#, written, r#""high""#),
        (r#"{"anyOf":[{"enum":["high"]},{"type":"null"}]}"#, written, r#""high""#),
        (r#"{"anyOf":[{"enum":["high"]},{"type":"string"}]}"#, written, written),
        (r#"{"enum":["high","HIGH"]}"#, written, written),
    ]);
}
