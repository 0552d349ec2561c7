//! Writes a text as a case must: `${` escaped, and a long run as `${repeat N TEXT}`.

use serde_json::Value;

/// A shorter run is easier to read written out.
const LEAST_REPEATS: usize = 24;
/// The longest text that is looked for as a run, in characters.
const LONGEST_UNIT: usize = 2;

/// The text that a case turns back into `text`.
pub fn written(text: &str) -> String {
    let mut written = String::new();
    let mut copied = 0;
    let mut position = 0;
    while position < text.len() {
        // A dollar sign before a hole would escape it.
        let run = run_at(&text[position..]).filter(|_| !text[..position].ends_with('$'));
        let Some((unit, count)) = run else {
            position = text.ceil_char_boundary(position + 1);
            continue;
        };
        written += &escaped(&text[copied..position]);
        written += &format!("${{repeat {count} {unit}}}");
        position += unit.len() * count;
        copied = position;
    }
    written + &escaped(&text[copied..])
}

/// `value`, with each text in it [`written`].
pub fn written_value(value: &Value) -> Value {
    match value {
        Value::String(text) => written(text).into(),
        Value::Array(items) => items.iter().map(written_value).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), written_value(field))).collect()
        }
        _ => value.clone(),
    }
}

fn escaped(text: &str) -> String {
    text.replace("${", "$${")
}

/// What `text` starts with many times over, and how many.
fn run_at(text: &str) -> Option<(&str, usize)> {
    text.char_indices().take(LONGEST_UNIT).find_map(|(start, last)| {
        let unit = &text[..start + last.len_utf8()];
        let count = (text.len() - text.trim_start_matches(unit).len()) / unit.len();
        (count >= LEAST_REPEATS && !unit.contains(['$', '}'])).then_some((unit, count))
    })
}
