//! Says where two values first part, with characters that look alike told apart.

use serde_json::Value;

/// How many of the characters before a difference are quoted.
const CONTEXT_CHARS: usize = 20;
/// A shorter start of a piece could be found anywhere by chance.
const CERTAIN_CHARS: usize = 4;

/// The first difference between two texts, or between the first texts or numbers that differ in two values.
pub fn between(expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        (Value::String(expected), Value::String(actual)) => between_texts(expected, actual),
        (Value::Array(expected), Value::Array(actual)) => {
            expected.iter().zip(actual).find_map(|(expected, actual)| between(expected, actual))
        }
        (Value::Object(expected), Value::Object(actual)) => {
            expected.iter().find_map(|(key, expected)| between(expected, actual.get(key)?))
        }
        (Value::Number(expected), Value::Number(actual)) => {
            between_texts(&expected.to_string(), &actual.to_string())
        }
        _ => None,
    }
}

/// The difference between `piece` and the place in `text` that holds the most of its start.
pub fn within(piece: &str, text: &str) -> Option<String> {
    let ends = Vec::from_iter(piece.char_indices().map(|(start, next)| start + next.len_utf8()));
    let found = ends.partition_point(|&end| text.contains(&piece[..end]));
    let kept = &piece[..found.checked_sub(1).map_or(0, |last| ends[last])];
    let start = text.find(kept)?;
    if found >= CERTAIN_CHARS {
        return between_texts(piece, &text[start..]);
    }
    let lost = piece[kept.len()..].chars().next();
    Some(format!("character {} at the latest: expected {}", found + 1, name(lost)))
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
            within("abc$$d", "a, abc$d").unwrap(),
            r#"character 5, after "abc$": expected '$' (U+0024), got 'd' (U+0064)"#
        );
        assert_eq!(
            within("ax", "abc").unwrap(),
            "character 2 at the latest: expected 'x' (U+0078)"
        );
    }
}
