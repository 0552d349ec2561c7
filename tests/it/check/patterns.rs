//! What a pattern says of a value that does not match, and of a mistake in itself.

use tabtape::conformance::pattern::{self, Mismatch};

fn mismatches(pattern: &str, actual: &str) -> Vec<Mismatch> {
    pattern::mismatches(&pattern.parse().unwrap(), &actual.parse().unwrap())
}

#[test]
fn a_mismatch_says_what_was_wanted() {
    for (pattern, actual, wanted) in [
        (r#"{"$first": 1}"#, "[]", "a list with an item"),
        (r#"{"$last": 1}"#, "[]", "a list with an item"),
        (r#"{"$any": [1, "a"]}"#, "2", r#"1 or "a""#),
        (r#"{"$any": [[1], [3]]}"#, "[2]", "1 (or another legal result)"),
        (r#"{"$type": "array"}"#, "{}", r#"a value of type "array""#),
        (r#"{"$type": "object"}"#, "[]", r#"a value of type "object""#),
    ] {
        let found = mismatches(pattern, actual);
        assert_eq!(Vec::from_iter(found.iter().map(|found| &found.expected)), [wanted]);
    }
    assert_eq!(mismatches(r#"[{"$type": "array"}, {"$type": "object"}]"#, "[[], {}]"), []);
}

#[test]
fn texts_and_exact_numbers_are_shown_where_they_first_part() {
    for (pattern, actual) in [(r#""12""#, r#""13""#), (r#"{"$exactly": 12}"#, "13")] {
        assert_eq!(
            mismatches(pattern, actual)[0].difference.as_deref(),
            Some(r#"character 2, after "1": expected '2' (U+0032), got '3' (U+0033)"#)
        );
    }
}

#[test]
fn a_wrong_operator_in_a_list_is_found_on_its_own_line() {
    let source = b"calls:\n  - { $min: 1 }\n  - { $distinct: false }\n";
    let mistake = pattern::validate(&tabtape::yaml::from_slice(source).unwrap()).unwrap_err();
    let cause = "$distinct is not an operator, or takes another operand";
    assert_eq!(mistake.to_string(), cause);
    assert_eq!(mistake.in_file("a.yaml", source).to_string(), format!("a.yaml: {cause} at line 3"));
}
