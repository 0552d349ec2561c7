//! What each keyword allows, in the drafts that have it, and how a misfit is put into words.

use serde_json::{Value, json};
use tabtape::gateway::schema::{Fault, list};

use super::check;
use crate::validator::Validator;

const DRAFT_4: &str = "http://json-schema.org/draft-04/schema#";
const DRAFT_2019: &str = "https://json-schema.org/draft/2019-09/schema";
const DRAFT_2020: &str = "https://json-schema.org/draft/2020-12/schema";

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// Each example is a schema, a list of values that fit it, and a list of values that do not. A
/// general validator must agree.
#[track_caller]
fn check_verdicts(draft: &str, examples: &[(&str, &str, &str)]) {
    for (schema, fitting, misfitting) in examples {
        let mut schema = parse(schema);
        schema["$schema"] = draft.into();
        let validator = Validator::new(schema.clone());
        for (values, fits) in [(fitting, true), (misfitting, false)] {
            for value in list(&parse(values)) {
                assert_eq!(validator.is_valid(value), fits, "the example {value} for {schema}");
                assert_eq!(check(&schema, value).is_ok(), fits, "{value} against {schema}");
            }
        }
    }
}

#[test]
fn values_are_told_apart_by_type_and_not_by_how_a_number_is_written() {
    check_verdicts(
        DRAFT_2020,
        &[
            (r#"{"type":"boolean"}"#, "[true, false]", r#"[0, "true", {}]"#),
            (r#"{"type":"number"}"#, "[1, 1.5]", r#"["1", {}]"#),
            (r#"{"const":{"a":2}}"#, r#"[{"a":2.0}]"#, r#"[{"a":2.5}]"#),
            (r#"{"uniqueItems":true}"#, "[[1, 2]]", "[[1, 1], [1, 1.0]]"),
            (r#"{"uniqueItems":false}"#, "[[1, 1]]", "[]"),
        ],
    );
}

#[test]
fn in_draft_4_a_limit_is_exclusive_by_a_flag_beside_it() {
    check_verdicts(
        DRAFT_4,
        &[
            (r#"{"minimum":1,"exclusiveMinimum":true}"#, "[2]", "[0, 1]"),
            (r#"{"minimum":1,"exclusiveMinimum":false}"#, "[1, 2]", "[0]"),
            (r#"{"maximum":1,"exclusiveMaximum":true}"#, "[0]", "[1, 2]"),
            (r#"{"maximum":1,"exclusiveMaximum":false}"#, "[0, 1]", "[2]"),
        ],
    );
}

#[test]
fn before_2020_a_tuple_is_a_list_in_items() {
    check_verdicts(
        DRAFT_2019,
        &[
            (r#"{"items":[{}],"additionalItems":false}"#, "[[], [1]]", "[[1, 2]]"),
            (r#"{"items":{},"additionalItems":false}"#, "[[1, 2]]", "[]"),
            (r#"{"items":[{}],"unevaluatedItems":false}"#, "[[], [1]]", "[[1, 2]]"),
            (r#"{"items":[{}],"additionalItems":{},"unevaluatedItems":false}"#, "[[1, 2]]", "[]"),
        ],
    );
}

#[test]
fn an_item_is_evaluated_by_its_place_or_by_contains() {
    let schema = r#"{"prefixItems":[{}],"contains":{"const":2},"unevaluatedItems":false}"#;
    check_verdicts(DRAFT_2020, &[(schema, "[[1, 2]]", "[[1, 2, 3]]")]);
}

#[test]
fn subschemas_may_be_nested_200_deep() {
    let nested = |depth| (1..depth).fold(json!({}), |inner, _| json!({"allOf": [inner]}));
    assert_eq!(check(&nested(200), &json!(1)), Ok(()));
    assert_eq!(check(&nested(201), &json!(1)), Err(Fault::TooCostly));
}

#[test]
fn the_items_of_a_long_list_do_not_count_as_nesting() {
    let schema = json!({"items": {"unevaluatedProperties": false}});
    assert_eq!(check(&schema, &json!(vec![json!({}); 300])), Ok(()));
}

/// The value `{"a":1}` must be refused by each schema in these words.
#[track_caller]
fn check_misfits(examples: &[(&str, &str)]) {
    for (schema, why) in examples {
        assert_eq!(check(&parse(schema), &json!({"a": 1})).unwrap_err().to_string(), *why);
    }
}

#[test]
fn a_misfit_gives_its_place_and_quotes_the_rule() {
    check_misfits(&[
        (r#"{"additionalProperties":false}"#, "`$.a` is not allowed"),
        (r#"{"properties":{"a":{"const":2}}}"#, "`$.a` must be 2"),
        (r#"{"properties":{"a":{"enum":[2,3]}}}"#, "`$.a` must be one of [2,3]"),
        (r#"{"minProperties":2}"#, r#"`$` must satisfy "minProperties": 2"#),
    ]);
}

#[test]
fn a_union_reports_the_branch_that_came_furthest_or_else_itself() {
    check_misfits(&[
        (
            r#"{"anyOf":[{"required":["b"]},{"properties":{"a":{"type":"null"}}}]}"#,
            r#"`$.a` must be of type "null""#,
        ),
        (r#"{"anyOf":[{"type":"null"},{"required":["b"]}]}"#, r#"`$` needs the field "b""#),
        (
            r#"{"anyOf":[{"type":"null"},{"const":2}]}"#,
            r#"`$` must satisfy "anyOf": [{"type":"null"},{"const":2}]"#,
        ),
    ]);
}
