//! The `${name}` holes in a case's texts.

use serde_json::Value;

use crate::text::template::{self, Syntax};

/// The longest text that `${repeat N TEXT}` makes.
const MAX_REPEATED_BYTES: usize = 16 << 20;

/// The holes that a run fills, besides `repeat` and the fields of earlier steps.
pub const NAMES: &[&str] = &[
    "tape",
    "nonce",
    "run",
    "model",
    "api_key",
    "api_key_start",
    "token",
    "upstream",
    "open",
    "close",
    "png",
    "pdf",
];

/// The name of a hole that had no value.
#[derive(Debug, thiserror::Error)]
#[error("the target gave nothing for ${{{0}}}")]
pub struct Unfilled(pub String);

/// Fills every text in `value`. A text that is one hole takes the type of what fills it.
///
/// `${repeat N TEXT}` is built in; `lookup` gives the rest.
pub fn fill(value: &mut Value, lookup: &impl Fn(&str) -> Option<Value>) -> Result<(), Unfilled> {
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
pub fn filled(text: &str, lookup: &impl Fn(&str) -> Option<Value>) -> Result<String, Unfilled> {
    let mut unfilled = None;
    let text = template::fill(text, Syntax::Dollar, |name| match resolve(name, lookup) {
        Ok(Value::String(text)) => Some(text),
        Ok(other) => Some(other.to_string()),
        Err(error) => {
            unfilled = Some(error);
            None
        }
    });
    unfilled.map_or(Ok(text), Err)
}

/// The count and the text of `repeat N TEXT`, if `name` is that and within the limit.
pub fn repetition(name: &str) -> Option<(usize, &str)> {
    let (count, text) = name.strip_prefix("repeat ")?.split_once(' ')?;
    let count: usize = count.parse().ok()?;
    (count.checked_mul(text.len())? <= MAX_REPEATED_BYTES).then_some((count, text))
}

/// A hole such as `first.calls.0.id`.
pub struct Reference<'a> {
    pub step: &'a str,
    pub field: &'a str,
    /// A JSON pointer into the field.
    pub pointer: String,
}

impl<'a> Reference<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (step, path) = name.split_once('.')?;
        let (field, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        Some(Self { step, field, pointer: rest.replace('.', "/") })
    }
}

fn resolve(name: &str, lookup: &impl Fn(&str) -> Option<Value>) -> Result<Value, Unfilled> {
    match repetition(name) {
        Some((count, text)) => Ok(text.repeat(count).into()),
        None => lookup(name).ok_or_else(|| Unfilled(name.to_owned())),
    }
}
