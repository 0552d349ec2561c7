//! Patterns over JSON values: the language of `expect`.
//!
//! A scalar matches its equal. A list matches item by item. A map matches an object that has at
//! least its keys, and a key that starts with `$` is an operator. A value that is null or absent
//! matches only the pattern `null`, so that nothing passes for want of something to look at.

use std::collections::HashSet;

use regex::Regex;
use serde_json::{Map, Value};

use super::mistake::Mistake;
use super::{difference, escapes};

/// One place where a value is not as its pattern says.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    /// Such as `calls[0].name`.
    pub path: String,
    pub expected: String,
    pub actual: String,
    /// Where two texts first part.
    pub difference: Option<String>,
}

impl Mismatch {
    /// The first key of the path.
    pub fn field(&self) -> &str {
        self.path.split(['.', '[', ' ']).next().unwrap_or_default()
    }
}

/// Every way in which `actual` departs from `pattern`.
pub fn mismatches(pattern: &Value, actual: &Value) -> Vec<Mismatch> {
    compare(pattern, actual, "")
}

/// Finds a misspelt operator, which would otherwise show only as a failure on some target.
pub fn validate(pattern: &Value) -> Result<(), Mistake> {
    match pattern {
        Value::Array(items) => (items.iter().enumerate())
            .try_for_each(|(index, item)| validate(item).map_err(|mistake| mistake.under(index))),
        Value::Object(fields) => fields.iter().try_for_each(|(key, operand)| {
            validate_entry(key, operand).map_err(|mistake| mistake.under(key))
        }),
        _ => Ok(()),
    }
}

fn validate_entry(key: &str, operand: &Value) -> Result<(), Mistake> {
    let is_known = !key.starts_with('$')
        || descend(key, operand, &Value::Null, "").is_some()
        || test(key, operand, &Value::Null).is_some();
    if !is_known {
        return Err(Mistake::new(format!("{key} is not an operator, or takes another operand")));
    }
    if key == "$exactly" { Ok(()) } else { validate(operand) }
}

fn compare(pattern: &Value, actual: &Value, path: &str) -> Vec<Mismatch> {
    match (pattern, actual) {
        (Value::Object(fields), _) => compare_map(fields, actual, path),
        (Value::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
            each(patterns.iter(), items, path)
        }
        _ if pattern == actual => Vec::new(),
        (Value::String(_), _) => equals(pattern, "", actual, path),
        _ => mismatch(path, written(pattern), actual),
    }
}

fn equals(expected: &Value, qualifier: &str, actual: &Value, path: &str) -> Vec<Mismatch> {
    if expected == actual {
        return Vec::new();
    }
    let wanted = format!("{qualifier}{}", written(expected));
    differing(path, wanted, actual, difference::between(expected, actual))
}

/// Requires `pieces` in `actual`, in order, each as it is or in JSON's escapes.
fn conveys(pieces: &[&str], actual: &Value, path: &str) -> Vec<Mismatch> {
    let Some(mut rest) = actual.as_str() else { return mismatch(path, "text".to_owned(), actual) };
    for &piece in pieces {
        let Some(after) = escapes::after(piece, rest) else {
            let wanted = format!("text that has, in its turn, {}", written(&piece.into()));
            return differing(path, wanted, actual, difference::within(piece, rest));
        };
        rest = after;
    }
    Vec::new()
}

fn compare_map(fields: &Map<String, Value>, actual: &Value, path: &str) -> Vec<Mismatch> {
    let mut found = Vec::new();
    for (key, pattern) in fields {
        if key.starts_with('$') {
            found.extend(apply(key, pattern, actual, path));
        } else {
            let path = format!("{path}.{key}");
            found.extend(compare(pattern, &actual[key], path.trim_start_matches('.')));
        }
    }
    let wants_object = fields.is_empty() || fields.keys().any(|key| !key.starts_with('$'));
    if found.is_empty() && wants_object && !actual.is_object() {
        return mismatch(path, "an object".to_owned(), actual);
    }
    found
}

fn apply(operator: &str, operand: &Value, actual: &Value, path: &str) -> Vec<Mismatch> {
    descend(operator, operand, actual, path).unwrap_or_else(|| {
        match test(operator, operand, actual) {
            Some(Test { holds: true, .. }) => Vec::new(),
            Some(Test { wanted, .. }) => mismatch(path, wanted, actual),
            None => mismatch(path, format!("{operator} {operand}, which is no pattern"), actual),
        }
    })
}

/// The operators that can say where in the value the mismatch lies.
fn descend(operator: &str, operand: &Value, actual: &Value, path: &str) -> Option<Vec<Mismatch>> {
    let not_a = |kind: &str| mismatch(path, kind.to_owned(), actual);
    let length = |length: usize| compare(operand, &length.into(), &format!("{path} (its length)"));
    Some(match (operator, actual) {
        ("$any", _) => nearest(operand.as_array()?, actual, path)?,
        ("$all", _) => {
            let mut found =
                operand.as_array()?.iter().map(|pattern| compare(pattern, actual, path));
            found.find(|mismatches| !mismatches.is_empty()).unwrap_or_default()
        }
        ("$exactly", _) => equals(operand, "exactly ", actual, path),
        ("$conveys", _) => conveys(&pieces(operand)?, actual, path),
        ("$each", Value::Array(items)) => each(std::iter::repeat(operand), items, path),
        ("$each", _) => not_a("a list"),
        ("$first", Value::Array(items)) if !items.is_empty() => {
            compare(operand, items.first()?, &format!("{path}[first]"))
        }
        ("$last", Value::Array(items)) if !items.is_empty() => {
            compare(operand, items.last()?, &format!("{path}[last]"))
        }
        ("$first" | "$last", _) => not_a("a list with an item"),
        ("$length", Value::Array(items)) => length(items.len()),
        ("$length", Value::String(text)) => length(text.encode_utf16().count()),
        ("$length", _) => not_a("a list or text"),
        ("$trimmed", Value::String(text)) => compare(operand, &text.trim().into(), path),
        ("$trimmed", _) => not_a("text"),
        ("$json", _) => match actual.as_str().map(serde_json::from_str) {
            Some(Ok(parsed)) => compare(operand, &parsed, path),
            _ => not_a("bare JSON"),
        },
        _ => return None,
    })
}

/// The mismatches of the alternative that has the fewest.
fn nearest(alternatives: &[Value], actual: &Value, path: &str) -> Option<Vec<Mismatch>> {
    let tries = alternatives.iter().map(|alternative| compare(alternative, actual, path));
    let mut found = tries.min_by_key(Vec::len)?;
    let are_scalars = alternatives.iter().all(|value| !value.is_object() && !value.is_array());
    if let Some(first) = found.first_mut() {
        if are_scalars {
            first.expected = Vec::from_iter(alternatives.iter().map(written)).join(" or ");
        } else {
            first.expected += " (or another legal result)";
        }
    }
    Some(found)
}

/// Whether an operator holds, and in words what it wants.
struct Test {
    holds: bool,
    wanted: String,
}

/// The operators that hold or fail as a whole.
fn test(operator: &str, operand: &Value, actual: &Value) -> Option<Test> {
    let shown = || written(operand);
    let items = actual.as_array().map_or(&[][..], Vec::as_slice);
    Some(match operator {
        "$not" => Test {
            holds: !actual.is_null() && !mismatches(operand, actual).is_empty(),
            wanted: format!("anything but {}", shown()),
        },
        "$type" => {
            let is_of_type = match operand.as_str()? {
                "string" => Value::is_string,
                "number" => Value::is_number,
                "boolean" => Value::is_boolean,
                "array" => Value::is_array,
                "object" => Value::is_object,
                _ => return None,
            };
            Test { holds: is_of_type(actual), wanted: format!("a value of type {}", shown()) }
        }
        "$some" => Test {
            holds: items.iter().any(|item| mismatches(operand, item).is_empty()),
            wanted: format!("an item like {}", shown()),
        },
        "$distinct" if *operand == true => Test {
            holds: !items.is_empty() && HashSet::<_>::from_iter(items).len() == items.len(),
            wanted: "items that all differ".to_owned(),
        },
        "$min" | "$max" => {
            let bound = operand.as_f64()?;
            let is_min = operator == "$min";
            let is_within = |number| if is_min { number >= bound } else { number <= bound };
            Test {
                holds: actual.as_f64().is_some_and(is_within),
                wanted: format!("at {} {operand}", if is_min { "least" } else { "most" }),
            }
        }
        _ => {
            let test = test_text(operator, operand, actual.as_str().unwrap_or_default())?;
            if test.holds && !actual.is_string() {
                return Some(Test { holds: false, wanted: "text".to_owned() });
            }
            test
        }
    })
}

fn test_text(operator: &str, operand: &Value, text: &str) -> Option<Test> {
    let fails_at = |piece: Option<&str>, wanted: &str| Test {
        holds: piece.is_none(),
        wanted: format!("{wanted} {}", written(&piece.into())),
    };
    Some(match operator {
        "$matches" => Test {
            holds: Regex::new(operand.as_str()?).ok()?.is_match(text),
            wanted: format!("text that matches {operand}"),
        },
        "$contains" => {
            fails_at(pieces(operand)?.into_iter().find(|piece| !text.contains(piece)), "text with")
        }
        "$lacks" => fails_at(
            pieces(operand)?.into_iter().find(|piece| text.contains(piece)),
            "text without",
        ),
        "$in_order" => {
            let mut rest = text;
            let is_missing =
                |piece: &&str| rest.split_once(piece).map(|(_, after)| rest = after).is_none();
            fails_at(pieces(operand)?.into_iter().find(is_missing), "text that has, in its turn,")
        }
        "$counts_to" => Test {
            holds: counts_to(text, operand.as_u64()?),
            wanted: format!("the numbers 1 to {operand}, once each"),
        },
        _ => return None,
    })
}

/// Whether the numbers in `text` are those from 1 to `last`, in order and once each.
pub fn counts_to(text: &str, last: u64) -> bool {
    let runs_of_digits = text.split(|character: char| !character.is_ascii_digit());
    (1..=last).eq(runs_of_digits.filter_map(|digits| digits.parse::<u64>().ok()))
}

/// One text, or a list of them that is not empty.
fn pieces(operand: &Value) -> Option<Vec<&str>> {
    let pieces = operand.as_array().map_or(std::slice::from_ref(operand), Vec::as_slice);
    pieces.first()?;
    pieces.iter().map(Value::as_str).collect()
}

fn each<'a>(
    patterns: impl Iterator<Item = &'a Value>,
    items: &[Value],
    path: &str,
) -> Vec<Mismatch> {
    let pairs = patterns.zip(items).enumerate();
    pairs
        .flat_map(|(index, (pattern, item))| compare(pattern, item, &format!("{path}[{index}]")))
        .collect()
}

fn mismatch(path: &str, expected: String, actual: &Value) -> Vec<Mismatch> {
    differing(path, expected, actual, None)
}

fn differing(
    path: &str,
    expected: String,
    actual: &Value,
    difference: Option<String>,
) -> Vec<Mismatch> {
    vec![Mismatch { path: path.to_owned(), expected, actual: written(actual), difference }]
}

/// `value` as JSON. A pattern does not tell null from absent, so neither do its words.
fn written(value: &Value) -> String {
    if value.is_null() { "nothing".to_owned() } else { value.to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each operator must be able to hold and to fail, and must fail on an absent value.
    #[test]
    fn operators_tell_right_from_wrong() {
        for (pattern, right, wrong) in [
            (json!({"a": null}), json!({"b": 1}), json!({"a": 0})),
            (json!([1, 2]), json!([1, 2]), json!([1, 2, 3])),
            (json!({"$exactly": {"a": 1}}), json!({"a": 1}), json!({"a": 1, "b": 2})),
            (json!({"$any": [1, 2]}), json!(2), json!(3)),
            (json!({"$all": [{"$min": 1}, {"$max": 2}]}), json!(2), json!(3)),
            (json!({"$type": "string"}), json!(""), json!(1)),
            (json!({}), json!({"a": 1}), json!([])),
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
            (json!({"$conveys": ["a\n", "b"]}), json!("a\\nb"), json!("ba\n")),
            (json!({"$counts_to": 3}), json!("So: 1, 2, 3."), json!("1 2 2 3")),
        ] {
            assert_eq!(validate(&pattern), Ok(()));
            assert_eq!(mismatches(&pattern, &right), [], "{pattern}");
            assert_ne!(mismatches(&pattern, &wrong), [], "{pattern}");
            assert_ne!(mismatches(&pattern, &Value::Null), [], "{pattern} passes on nothing");
        }
    }

    #[test]
    fn a_misspelt_operator_is_refused() {
        assert!(validate(&json!({"text": {"$not": {"$contain": "a"}}})).is_err());
        assert!(validate(&json!({"$matches": "("})).is_err());
    }
}
