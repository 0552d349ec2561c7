//! Filler for values that a capture does not keep.

use std::collections::HashMap;

use serde_json::Value;

use crate::text::Mask;

/// Numbers start here, so that none can pass for a status, or be found inside another.
const FIRST_NUMBER: usize = 100_001;
/// A shorter value is too likely to be an ordinary word, or a part of one.
const LEAST_PRIVATE_CHARS: usize = 4;

/// Gives equal values equal filler, and different values different filler, so that ids still link
/// the exchanges of a capture.
#[derive(Default)]
pub(super) struct StandIns {
    /// Each value as text, and its number in the order of first appearance.
    numbers: HashMap<String, usize>,
}

impl StandIns {
    /// Filler of the same kind as `text`: digits, a UUID, a URL or a word. Empty text stays so.
    pub fn text(&mut self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let number = self.number(text);
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            number.to_string()
        } else if text.len() == 36 && uuid::Uuid::try_parse(text).is_ok() {
            format!("f111e400-0000-4000-8000-{number:012}")
        } else if text.starts_with("https://") || text.starts_with("http://") {
            format!("https://filler.example/filler-{number}")
        } else {
            format!("filler-{number}")
        }
    }

    /// Filler of the same type as a JSON scalar.
    pub fn scalar(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Number(number) => self.number(&number.to_string()).into(),
            Value::Bool(_) => false.into(),
            _ => Value::Null,
        }
    }

    pub fn has_replaced(&self, text: &str) -> bool {
        self.numbers.contains_key(text)
    }

    /// `sentence` without any value that has been replaced elsewhere, other than itself.
    pub fn remove_from(&self, sentence: &str) -> String {
        let mut private = Vec::from_iter(self.numbers.keys());
        private.retain(|value| sentence.contains(*value) && *value != sentence);
        private.retain(|value| value.chars().count() >= LEAST_PRIVATE_CHARS || !value.is_ascii());
        Mask::unnamed(private.into_iter().map(String::as_str)).apply(sentence)
    }

    fn number(&mut self, text: &str) -> usize {
        let next = FIRST_NUMBER + self.numbers.len();
        *self.numbers.entry(text.into()).or_insert(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filler_is_of_the_kind_of_its_value() {
        for (value, filler) in [
            ("8127", "100001"),
            ("7f0c9a52-1111-4222-8333-444455556666", "f111e400-0000-4000-8000-000000100001"),
            ("7f0c9a52111142228333444455556666", "filler-100001"),
            ("a text that is just as long as UUIDs", "filler-100001"),
            ("http://a.test/b", "https://filler.example/filler-100001"),
            ("", ""),
        ] {
            assert_eq!(StandIns::default().text(value), filler, "{value}");
        }
    }

    #[test]
    fn a_sentence_loses_replaced_values_other_than_short_ascii_ones() {
        let mut stand_ins = StandIns::default();
        for value in ["Anna", "王", "off"] {
            stand_ins.text(value);
        }
        assert_eq!(stand_ins.remove_from("Anna and 王, runs are off"), "… and …, runs are off");
    }
}
