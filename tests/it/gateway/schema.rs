//! The budgeted schema checker, against a general validator and against costly schemas.

#[path = "../properties/schema.rs"]
mod property;

mod keywords;
mod mending;
mod vetting;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tabtape::gateway::schema::{self, Budget, Fault, Schema};

use crate::support::{replay_seeds, seeded};
use crate::validator::Validator;

fn check(schema: &Value, value: &Value) -> Result<(), Fault> {
    let value = schema::read(&value.to_string()).unwrap();
    Schema::new(schema.clone()).check(&value, "$", &mut Budget::default())
}

fn values() -> impl Strategy<Value = Value> {
    let leaves = json!([null, true, 0, 1, 2.0, 2.5, -3, "", "a", "ab", "雨1"]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(3, 12, 3, |inner| {
        let fields =
            prop::collection::btree_map(select(&["a", "b", "ab"][..]), inner.clone(), 0..3);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            fields.prop_map(|fields| json!(fields)),
        ]
    })
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaves = json!([
        true, false, {"type": "integer"}, {"type": ["string", "null"]}, {"type": "object"},
        {"enum": [2, "a", []]}, {"const": {"a": 1}}, {"minimum": 1}, {"exclusiveMaximum": 2},
        {"multipleOf": 0.5}, {"multipleOf": 2}, {"minLength": 2}, {"pattern": "^\\w+$"},
        {"pattern": "\\d"}, {"maxItems": 1}, {"uniqueItems": true}, {"required": ["a"]},
        {"minProperties": 2}, {"dependentRequired": {"a": ["b"]}}, {"items": {"$ref": "#"}},
    ]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(3, 16, 3, |inner| {
        (0..13usize, inner.clone(), inner).prop_map(|(shape, a, b)| {
            json!([
                {"anyOf": [a, b]}, {"oneOf": [a, b]}, {"allOf": [a, b]}, {"not": a},
                {"if": a, "then": b, "else": a}, {"prefixItems": [a], "items": b},
                {"contains": a, "maxContains": 2}, {"propertyNames": a},
                {"properties": {"a": a}, "additionalProperties": b},
                {"patternProperties": {"^a": a}, "additionalProperties": b},
                {"dependentSchemas": {"a": a}},
                {"anyOf": [a, {"properties": {"b": b}}], "unevaluatedProperties": false},
                {"allOf": [a], "unevaluatedItems": b},
            ])[shape]
                .clone()
        })
    })
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn it_agrees_with_a_general_validator(
        schema in schemas(),
        values in prop::collection::vec(values(), 12),
    ) {
        let validator = Validator::new(schema.clone());
        prop_assert_eq!(Schema::new(schema.clone()).vet(), Ok(()));
        for value in values {
            property::holds(json!([schema, value]).to_string().as_bytes());
            prop_assert_eq!(check(&schema, &value).is_ok(), validator.is_valid(&value), "{}", value);
        }
    }
}

#[test]
fn a_multiple_of_a_fraction_is_judged_as_it_is_written() {
    for (divisor, number, fits) in
        [(0.1, 0.3, true), (0.01, 19.99, true), (0.1, 0.35, false), (2.5, 7.0, false)]
    {
        let checked = check(&json!({"multipleOf": divisor}), &json!(number));
        assert_eq!(checked.is_ok(), fits, "{number} by {divisor}");
    }
}

#[test]
fn a_pattern_may_look_ahead() {
    let schema = json!({"pattern": "^(?!ab)\\w+$"});
    assert_eq!(check(&schema, &json!("ac")), Ok(()));
    assert!(matches!(check(&schema, &json!("abc")), Err(Fault::Misfit { .. })));
}

/// Trying each of the eight branches at each level would take 8^60 steps.
#[test]
fn a_recursive_union_is_checked_once_and_its_fault_is_found() {
    let branch = |tag| {
        let properties = json!({"child": {"$ref": "#"}, "kind": {"const": tag}});
        json!({"type": "object", "properties": properties, "required": ["kind"]})
    };
    let schema = json!({"anyOf": Vec::from_iter((0..8).map(branch))});
    let nested = |depth, leaf| (0..depth).fold(leaf, |child, _| json!({"child": child, "kind": 7}));
    assert_eq!(check(&schema, &nested(60, json!({"kind": 3}))), Ok(()));
    assert!(matches!(check(&schema, &nested(60, json!({}))), Err(Fault::Misfit { .. })));
    let fault = check(&schema, &nested(2, json!({}))).unwrap_err();
    assert_eq!(fault.to_string(), "`$.child.child` needs the field \"kind\"");
}

#[test]
fn what_would_cost_too_much_is_refused() {
    assert_eq!(check(&json!({"$ref": "#"}), &json!(1)), Err(Fault::TooCostly));
    let word = json!("a".repeat(1 << 20));
    let lengths = json!({"allOf": vec![json!({"minLength": 1}); 1000]});
    assert_eq!(check(&lengths, &word), Err(Fault::TooCostly));
    let backtracking = json!({"pattern": "^(?=a)(a|aa)+\\1b"});
    assert_eq!(check(&backtracking, &word), Err(Fault::TooCostly));
    let pattern = |index| json!({"pattern": format!(r"^[\p{{L}}]{{1,18}}{index}$")});
    let patterns = json!({"anyOf": Vec::from_iter((0..128).map(pattern))});
    assert_eq!(check(&patterns, &json!("a2")), Ok(()));
    assert_eq!(check(&patterns, &json!("-")), Err(Fault::TooCostly));
    assert!(matches!(
        check(&json!({"pattern": r"\p{L}{999}"}), &json!("")),
        Err(Fault::Pattern(_))
    ));
}

#[test]
fn a_schema_that_could_not_be_checked_in_full_is_named() {
    for (schema, place) in [
        (json!({"properties": {"a/b": {"minimum": "one"}}}), "/properties/a~1b/minimum"),
        (json!({"items": {"$ref": "https://example.com/a.json"}}), "/items/$ref"),
        (json!({"anyOf": [{"pattern": "("}]}), "/anyOf/0/pattern"),
        (json!({"$dynamicRef": "#a"}), "/$dynamicRef"),
        (json!({"type": "text"}), "/type"),
    ] {
        let why = format!("`{place}` is not valid or not supported");
        assert_eq!(Schema::new(schema).vet(), Err(why));
    }
}

/// `JSON_SCHEMA_TESTS` is the `tests/draft2020-12` folder of json-schema-org/JSON-Schema-Test-Suite.
#[test]
#[ignore = "it needs the official test suite"]
fn it_passes_the_official_suite_or_refuses_the_schema() {
    let folder = std::env::var("JSON_SCHEMA_TESTS").unwrap();
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut passed = 0;
    let mut refused = 0;
    let mut wrong = Vec::new();
    for file in files.filter(|file| file.is_file()) {
        let groups: Vec<Value> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for group in groups {
            for test in schema::list(&group["tests"]) {
                if Schema::new(group["schema"].clone()).vet().is_err() {
                    refused += 1;
                } else if test["valid"] == check(&group["schema"], &test["data"]).is_ok() {
                    passed += 1;
                } else {
                    wrong.push(format!("{}: {}", group["description"], test["description"]));
                }
            }
        }
    }
    println!("{passed} passed, and {refused} have a schema that is refused");
    assert!(wrong.is_empty() && passed > 10 * refused, "{wrong:#?}");
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("schema", property::holds);
}
