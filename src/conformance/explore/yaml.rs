//! Writes a case as YAML: a line for each key, and every character that is not plain to see escaped.
//!
//! A general YAML writer would spread a case over many lines, and leave invisible characters as
//! they are.

use serde_json::{Map, Value};

/// The text of the file for `case`.
pub fn file(case: &Value) -> String {
    let mut text = String::new();
    for (key, value) in fields(case) {
        if key != "steps" {
            text += &format!("{key}: {}\n", flow(value));
            continue;
        }
        text += "steps:\n";
        for step in value.as_array().into_iter().flatten() {
            for (index, (key, value)) in fields(step).enumerate() {
                let lead = if index == 0 { "  - " } else { "    " };
                text += &format!("{lead}{key}: {}\n", flow(value));
            }
        }
    }
    text
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flat_map(Map::iter)
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            let entry =
                |(key, value): (&String, &Value)| format!("{}: {}", scalar(key), flow(value));
            format!("{{ {} }}", Vec::from_iter(entries.iter().map(entry)).join(", "))
        }
        _ => value.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let word = text.strip_prefix('$').unwrap_or(text);
    let is_plain = word.starts_with(|first: char| first.is_ascii_lowercase())
        && word
            .chars()
            .all(|next| next.is_ascii_lowercase() || next.is_ascii_digit() || "_-".contains(next))
        && !["true", "false", "null", "nan", "inf", "infinity"].contains(&word);
    if is_plain {
        return text.to_owned();
    }
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        ' '..='~' => character.to_string(),
        // Rust's own debug format knows which characters show, and stand alone.
        _ if character.escape_debug().len() == 1 => character.to_string(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => format!("\\U{:08x}", u32::from(character)),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
