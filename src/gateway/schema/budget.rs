//! What work on a schema costs, and the ways in which a check can fail.

use serde_json::Value;

/// What one answer may spend on schemas. A step is about the work of reading one keyword.
const MAX_STEPS: usize = 20_000_000;

/// Why a value was not found to fit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("`{place:.200}` {why:.300}")]
    Misfit { place: String, why: String },
    #[error("the schema's pattern `{0:.100}` is not valid, or is over the limit of size")]
    Pattern(String),
    #[error("checking it against its schema is over the limit of {MAX_STEPS} steps")]
    TooCostly,
}

/// The steps that are left.
#[derive(Debug)]
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_STEPS)
    }
}

impl Budget {
    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.0 = self.0.checked_sub(steps).ok_or(Fault::TooCostly)?;
        Ok(())
    }

    #[cfg(test)]
    pub(super) fn spent(&self) -> usize {
        MAX_STEPS - self.0
    }
}

/// The steps that it takes to read all of `value`.
pub(super) fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text_weight(text),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| text_weight(key) + weight(value)).sum()
        }
        _ => 0,
    }
}

pub(super) fn text_weight(text: &str) -> usize {
    text.len() / 32
}
