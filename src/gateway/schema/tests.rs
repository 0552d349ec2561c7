//! What each kind of work costs. Work that went unpaid would let a client choose the cost.

use super::{Budget, Schema, read};

/// What an ordinary pattern costs to compile.
const COMPILING: usize = 32 << 10;

/// `LONG` stands for 64 bytes of text, which take two steps to read.
fn spell(json: &str) -> serde_json::Value {
    read(&json.replace("LONG", &"a".repeat(64))).unwrap()
}

/// Each value must fit its schema, in exactly this many steps.
#[track_caller]
fn check_steps(examples: &[(&str, &str, usize)]) {
    for (schema, value, steps) in examples {
        let mut budget = Budget::default();
        assert_eq!(Schema::new(spell(schema)).check(&spell(value), "$", &mut budget), Ok(()));
        assert_eq!(budget.spent(), *steps, "{value} against {schema}");
    }
}

#[test]
fn a_subschema_costs_a_step_and_so_does_each_of_its_keywords() {
    check_steps(&[("true", "1", 1), (r#"{"minimum":0,"maximum":2}"#, "1", 1 + 2)]);
}

#[test]
fn a_comparison_costs_a_step_for_each_value_and_more_for_long_text() {
    check_steps(&[
        (r#"{"const":"LONG"}"#, r#""LONG""#, 2 + 1 + 2),
        (r#"{"enum":[1,2,3]}"#, "1", 2 + 1 + 3),
        (r#"{"const":{"LONG":[1,2]}}"#, r#"{"LONG":[1,2]}"#, 2 + 1 + 2 + 3),
        // Hashing an item costs four times as much as reading it.
        (r#"{"uniqueItems":true}"#, "[1,2,3]", 2 + 4 * 3),
    ]);
}

#[test]
fn each_look_up_of_a_key_is_paid_for_by_the_key_s_length() {
    let look_up = 1 + 2;
    let read_twice = r#"{"dependentSchemas":{"LONG":true},"unevaluatedProperties":false}"#;
    check_steps(&[
        (r#"{"properties":{}}"#, r#"{"LONG":1}"#, 2 + look_up),
        (r#"{"additionalProperties":true}"#, r#"{"LONG":1}"#, 2 + look_up + 1),
        (r#"{"dependentRequired":{"LONG":[]}}"#, "{}", 2 + look_up),
        (read_twice, "{}", 2 * (3 + look_up)),
    ]);
}

#[test]
fn a_reference_is_paid_for_by_its_length_and_by_the_verdict_that_is_remembered() {
    let schema = r##"{"$ref":"#/$defs/anything","$defs":{"anything":true}}"##;
    let following = 3 + (4 + "#/$defs/anything".len() / 4) + 1;
    check_steps(&[
        (schema, "1", following),
        (schema, "[]", following + 100),
        (schema, "{}", following + 100),
    ]);
}

#[test]
fn a_pattern_is_paid_for_by_its_size_and_by_the_text_that_it_may_read() {
    // It is tried as a linear pattern, and then compiled in three stretches.
    let looking_ahead = 2 + 1 + (1 + 3) * COMPILING;
    check_steps(&[
        (r#"{"pattern":"LONG"}"#, r#""LONG""#, 2 + (1 + 2) + COMPILING + 64),
        (r#"{"pattern":"(?=a)"}"#, r#""a""#, looking_ahead + 2500),
        (r#"{"pattern":"(?=a)"}"#, r#""LONG""#, looking_ahead + 2500 * (1 + 64 / 8)),
    ]);
}

#[test]
fn mending_pays_for_each_alternative_and_for_each_key_that_is_looked_up_in_it() {
    let mut budget = Budget::default();
    let schema = Schema::new(spell(r#"{"allOf":[{},{}]}"#));
    schema.mend(&mut spell(r#"{"LONG":1}"#), &mut budget).unwrap();
    let values = 2;
    let alternatives = 3;
    assert_eq!(budget.spent(), values + alternatives * (10 + 3));
}
