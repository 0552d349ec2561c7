//! Fills the `${name}` holes in a case's texts.

use serde_json::Value;

/// Fills every text in `value`. A text that is one hole takes the type of what fills it.
///
/// `${repeat N TEXT}` is built in; `lookup` gives the rest.
pub fn fill(value: &mut Value, lookup: &impl Fn(&str) -> Option<Value>) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill(item, lookup)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| fill(field, lookup)),
        Value::String(text) if text.contains("${") => {
            *value = match text.strip_prefix("${").and_then(|rest| rest.split_once('}')) {
                Some((name, "")) => resolve(name, lookup)?,
                _ => filled(text, lookup)?.into(),
            };
            Ok(())
        }
        _ => Ok(()),
    }
}

/// `text` with its holes filled.
pub fn filled(mut text: &str, lookup: &impl Fn(&str) -> Option<Value>) -> Result<String, String> {
    let mut out = String::new();
    while let Some((before, rest)) = text.split_once("${") {
        let (name, after) = rest.split_once('}').ok_or("a ${ is not closed")?;
        out += before;
        match resolve(name, lookup)? {
            Value::String(text) => out += &text,
            other => out += &other.to_string(),
        }
        text = after;
    }
    Ok(out + text)
}

fn resolve(name: &str, lookup: &impl Fn(&str) -> Option<Value>) -> Result<Value, String> {
    let repeated = || {
        let (count, text) = name.strip_prefix("repeat ")?.split_once(' ')?;
        Some(text.repeat(count.parse().ok()?).into())
    };
    repeated().or_else(|| lookup(name)).ok_or_else(|| format!("nothing is called ${{{name}}}"))
}
