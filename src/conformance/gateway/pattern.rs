//! Patterns over JSON values: the language of `expect`.
//!
//! A scalar matches its equal, and null also what is absent. A list matches item by item. A map
//! matches an object that has at least its keys, and a key that starts with `$` is an operator.

use std::collections::HashSet;

use regex::Regex;
use serde_json::Value;

/// One place where a value is not as its pattern says.
#[derive(Debug, PartialEq)]
pub struct Mismatch {
    pub path: String,
    pub expected: String,
    pub actual: String,
}

/// Every way in which `actual` departs from `pattern`.
pub fn mismatches(pattern: &Value, actual: &Value) -> Vec<Mismatch> {
    compare(pattern, Some(actual), "")
}

/// Finds a misspelt operator, which would otherwise show only as a failure on some target.
pub fn validate(pattern: &Value) -> Result<(), String> {
    match pattern {
        Value::Array(items) => items.iter().try_for_each(validate),
        Value::Object(fields) => fields.iter().try_for_each(|(key, operand)| {
            let known = !key.starts_with('$')
                || descend(key, operand, None, "").is_some()
                || test(key, operand, None).is_some();
            if known {
                validate(operand)
            } else {
                Err(format!("{key} is not an operator, or takes another operand"))
            }
        }),
        _ => Ok(()),
    }
}

fn compare(pattern: &Value, actual: Option<&Value>, path: &str) -> Vec<Mismatch> {
    let value = actual.unwrap_or(&Value::Null);
    match (pattern, value) {
        (Value::Object(fields), _) => {
            let field = |(key, pattern): (&String, &Value)| match key.starts_with('$') {
                true => apply(key, pattern, actual, path),
                false => compare(
                    pattern,
                    value.get(key),
                    format!("{path}.{key}").trim_start_matches('.'),
                ),
            };
            fields.iter().flat_map(field).collect()
        }
        (Value::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
            each(patterns.iter(), items, path)
        }
        _ if pattern == value => Vec::new(),
        _ => mismatch(path, written(pattern), actual),
    }
}

fn apply(operator: &str, operand: &Value, actual: Option<&Value>, path: &str) -> Vec<Mismatch> {
    descend(operator, operand, actual, path).unwrap_or_else(|| {
        match test(operator, operand, actual) {
            Some((true, _)) => Vec::new(),
            Some((false, wanted)) => mismatch(path, wanted, actual),
            None => mismatch(path, format!("{operator} {operand}, which is no pattern"), actual),
        }
    })
}

/// The operators whose operands are patterns, and whose mismatches are those patterns' own.
fn descend(
    operator: &str,
    operand: &Value,
    actual: Option<&Value>,
    path: &str,
) -> Option<Vec<Mismatch>> {
    let (items, text) = (actual.and_then(Value::as_array), actual.and_then(Value::as_str));
    Some(match (operator, items) {
        ("$any", _) => {
            let tries =
                Vec::from_iter(operand.as_array()?.iter().map(|way| compare(way, actual, path)));
            if tries.iter().any(Vec::is_empty) {
                return Some(Vec::new());
            }
            let way = |(number, found): (usize, Vec<Mismatch>)| {
                found.into_iter().map(move |found| Mismatch {
                    path: format!("{} (legal way {number})", found.path),
                    ..found
                })
            };
            (1..).zip(tries).flat_map(way).collect()
        }
        ("$each", Some(items)) => each(std::iter::repeat(operand), items, path),
        ("$each", None) => mismatch(path, "a list".to_owned(), actual),
        ("$first", _) => {
            compare(operand, items.and_then(|items| items.first()), &format!("{path}[first]"))
        }
        ("$last", _) => {
            compare(operand, items.and_then(|items| items.last()), &format!("{path}[last]"))
        }
        ("$length", _) => {
            let length = items.map(Vec::len).or(text.map(|text| text.encode_utf16().count()));
            compare(operand, length.map(Value::from).as_ref(), &format!("length of {path}"))
        }
        ("$trimmed", _) => compare(operand, text.map(|text| text.trim().into()).as_ref(), path),
        ("$json", _) => match text.map(serde_json::from_str) {
            Some(Ok(parsed)) => compare(operand, Some(&parsed), path),
            _ => mismatch(path, "bare JSON".to_owned(), actual),
        },
        _ => return None,
    })
}

/// The other operators: whether one holds, and in words what it wants.
fn test(operator: &str, operand: &Value, actual: Option<&Value>) -> Option<(bool, String)> {
    let value = actual.unwrap_or(&Value::Null);
    let (text, items) =
        (value.as_str().unwrap_or_default(), value.as_array().map_or(&[][..], Vec::as_slice));
    let shown = || written(operand);
    let about_first = |found: Option<&str>, wanted: &str| {
        (found.is_none(), format!("{wanted} {}", written(&found.into())))
    };
    Some(match operator {
        "$exactly" => (value == operand, format!("exactly {}", shown())),
        "$not" => (!compare(operand, actual, "").is_empty(), format!("anything but {}", shown())),
        "$some" => (
            items.iter().any(|item| mismatches(operand, item).is_empty()),
            format!("an item like {}", shown()),
        ),
        "$distinct" => {
            let distinct = HashSet::<_>::from_iter(items).len();
            (distinct == items.len() && distinct > 0, "items that all differ".to_owned())
        }
        "$min" => (value.as_u64() >= Some(operand.as_u64()?), format!("at least {operand}")),
        "$max" => {
            (operand.as_u64()? >= value.as_u64().unwrap_or(u64::MAX), format!("at most {operand}"))
        }
        "$matches" => (
            Regex::new(operand.as_str()?).ok()?.is_match(text),
            format!("text that matches {}", shown()),
        ),
        "$contains" => about_first(
            pieces(operand)?.into_iter().find(|piece| !text.contains(piece)),
            "text with",
        ),
        "$lacks" => about_first(
            pieces(operand)?.into_iter().find(|piece| text.contains(piece)),
            "text without",
        ),
        "$in_order" => {
            let mut rest = text;
            let mut missing =
                |piece: &&str| rest.split_once(piece).map(|(_, after)| rest = after).is_none();
            about_first(
                pieces(operand)?.into_iter().find(&mut missing),
                "text that has, in its turn,",
            )
        }
        "$counts_to" => {
            let numbers = text
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|digits| digits.parse::<u64>().ok());
            ((1..=operand.as_u64()?).eq(numbers), format!("the numbers 1 to {operand}, once each"))
        }
        _ => return None,
    })
}

/// One text, or a list of them.
fn pieces(operand: &Value) -> Option<Vec<&str>> {
    operand
        .as_array()
        .map_or(std::slice::from_ref(operand), Vec::as_slice)
        .iter()
        .map(Value::as_str)
        .collect()
}

fn each<'a>(
    patterns: impl Iterator<Item = &'a Value>,
    items: &[Value],
    path: &str,
) -> Vec<Mismatch> {
    let pairs = patterns.zip(items).enumerate();
    pairs
        .flat_map(|(index, (pattern, item))| {
            compare(pattern, Some(item), &format!("{path}[{index}]"))
        })
        .collect()
}

fn mismatch(path: &str, expected: String, actual: Option<&Value>) -> Vec<Mismatch> {
    let actual = written(actual.unwrap_or(&Value::Null));
    vec![Mismatch { path: path.to_owned(), expected, actual }]
}

/// `value` as JSON. A pattern does not tell null from absent, so neither do its words.
fn written(value: &Value) -> String {
    if value.is_null() { "nothing".to_owned() } else { value.to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each operator must be able to hold and to fail.
    #[test]
    fn operators_tell_right_from_wrong() {
        for (pattern, right, wrong) in [
            (json!({"a": null}), json!({"b": 1}), json!({"a": 0})),
            (json!([1, 2]), json!([1, 2]), json!([1, 2, 3])),
            (json!({"$exactly": {"a": 1}}), json!({"a": 1}), json!({"a": 1, "b": 2})),
            (json!({"$any": [1, 2]}), json!(2), json!(3)),
            (json!({"$not": 1}), json!(2), json!(1)),
            (json!({"$each": 1}), json!([1, 1]), json!([1, 2])),
            (json!({"$each": 1}), json!([]), json!(null)),
            (json!({"$some": 1}), json!([2, 1]), json!([])),
            (json!({"$first": 1, "$last": 2}), json!([1, 0, 2]), json!([1, 2, 0])),
            (json!({"$distinct": true}), json!([1, 2]), json!([1, 2, 1])),
            (json!({"$length": 2}), json!("🐇"), json!("雨")),
            (json!({"$min": 2}), json!(2), json!(1)),
            (json!({"$max": 2}), json!(2), json!(null)),
            (json!({"$trimmed": "a"}), json!(" a\n"), json!("a b")),
            (json!({"$json": {"a": 1}}), json!("{\"a\": 1}"), json!("```{\"a\": 1}```")),
            (json!({"$matches": "^a+$"}), json!("aa"), json!("ab")),
            (json!({"$contains": ["b", "a"]}), json!("ab"), json!("b")),
            (json!({"$lacks": ["b", "a"]}), json!("c"), json!("ca")),
            (json!({"$in_order": ["a", "b"]}), json!("bab"), json!("ba")),
            (json!({"$counts_to": 3}), json!("So: 1, 2, 3."), json!("1 2 2 3")),
        ] {
            assert_eq!(validate(&pattern), Ok(()));
            assert_eq!(mismatches(&pattern, &right), [], "{pattern}");
            assert_ne!(mismatches(&pattern, &wrong), [], "{pattern}");
        }
    }

    #[test]
    fn a_misspelt_operator_is_refused() {
        assert!(validate(&json!({"text": {"$not": {"$contain": "a"}}})).is_err());
        assert!(validate(&json!({"$matches": "("})).is_err());
    }
}
