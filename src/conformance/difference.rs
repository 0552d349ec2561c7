//! Says where two values first part, with characters that look alike told apart.

use serde_json::Value;

/// How many of the characters before a difference are quoted.
const CONTEXT_CHARS: usize = 20;

/// The first difference between two texts, or between the first texts that differ in two values.
pub fn between(expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        (Value::String(expected), Value::String(actual)) => between_texts(expected, actual),
        (Value::Array(expected), Value::Array(actual)) => {
            expected.iter().zip(actual).find_map(|(expected, actual)| between(expected, actual))
        }
        (Value::Object(expected), Value::Object(actual)) => {
            expected.iter().find_map(|(key, expected)| between(expected, actual.get(key)?))
        }
        _ => None,
    }
}

/// The difference between `piece` and the place in `text` that holds the most of its start.
pub fn within(piece: &str, text: &str) -> Option<String> {
    let ends = Vec::from_iter(piece.char_indices().map(|(start, next)| start + next.len_utf8()));
    let found = ends.partition_point(|&end| text.contains(&piece[..end]));
    let start = text.find(&piece[..ends[found.checked_sub(1)?]])?;
    between_texts(piece, &text[start..])
}

fn between_texts(expected: &str, actual: &str) -> Option<String> {
    if expected == actual {
        return None;
    }
    let same = expected.chars().zip(actual.chars()).take_while(|(left, right)| left == right);
    let same = same.count();
    let context = expected.chars().take(same).skip(same.saturating_sub(CONTEXT_CHARS));
    let context = String::from_iter(context);
    let after = if same == 0 { String::new() } else { format!(", after {context:?}") };
    Some(format!(
        "character {}{after}: expected {}, got {}",
        same + 1,
        name(expected.chars().nth(same)),
        name(actual.chars().nth(same))
    ))
}

fn name(character: Option<char>) -> String {
    match character {
        None => "the end".to_owned(),
        Some(character) => format!("{character:?} (U+{:04X})", u32::from(character)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn characters_that_look_alike_are_told_apart() {
        assert_eq!(
            between(&json!({ "k": ["雨\u{a0}"] }), &json!({ "k": ["雨 "] })).unwrap(),
            r#"character 2, after "雨": expected '\u{a0}' (U+00A0), got ' ' (U+0020)"#
        );
        assert_eq!(
            between(&json!("\n"), &json!("")).unwrap(),
            r"character 1: expected '\n' (U+000A), got the end"
        );
        assert_eq!(between(&json!("a"), &json!("a")), None);
    }

    #[test]
    fn a_piece_is_compared_where_most_of_it_is() {
        assert_eq!(
            within("ab$$c", "a, ab$c").unwrap(),
            r#"character 4, after "ab$": expected '$' (U+0024), got 'c' (U+0063)"#
        );
        assert_eq!(within("x", "abc"), None);
    }
}
