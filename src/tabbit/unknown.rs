//! Events that no decoder knows. One may hold a piece of the answer, so the session's history has
//! to confirm what was passed on.

use serde_json::Value;

use super::Error;
use crate::text::quoted;

/// The most names that are kept for one turn.
const MAX_NAMES: usize = 16;
/// Fields that label an event, and hold nothing of an answer.
const LABELS: [&str; 8] = [
    "event_id",
    "event_type",
    "room_id",
    "created_at",
    "run_id",
    "message_id",
    "chunk_type",
    "type",
];

/// The unknown events of one turn.
#[derive(Debug, Default)]
pub(super) struct UnknownEvents {
    /// Each name once, the latest last.
    names: Vec<String>,
    /// The first that came inside the answer with some text in it.
    suspect: Option<String>,
}

impl UnknownEvents {
    /// Notes an event that came before the answer began.
    pub fn note(&mut self, name: &str) {
        let name = format!("{name:.100}");
        self.names.retain(|known| *known != name);
        self.names.truncate(MAX_NAMES - 1);
        self.names.push(name);
    }

    pub fn note_inside_answer(&mut self, name: &str, data: &str) {
        self.note(name);
        if self.suspect.is_none() && holds_text(data) {
            self.suspect = self.last();
        }
    }

    /// Notes a chunk that lacks `field`. An empty one is common, but text elsewhere in it is not.
    pub fn note_textless(&mut self, name: &str, field: &str, data: &str) {
        if holds_text(data) {
            self.note_inside_answer(&format!("{name} without `{field}`"), data);
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn last(&self) -> Option<String> {
        self.names.last().cloned()
    }

    /// The event that leaves the answer unproven, if there is one.
    pub fn suspect(&self) -> Option<&str> {
        self.suspect.as_deref()
    }

    /// Checks that the last answer in `history` is `messages`, unless no event leaves it unproven.
    pub fn confirm<'a>(
        &self,
        history: &[Value],
        messages: impl Iterator<Item = &'a str>,
    ) -> Result<(), Error> {
        let Some(unconfirmed) = self.unconfirmed() else { return Ok(()) };
        let last_turn = history.rsplit(|row| row["role"] == "user").next().unwrap_or_default();
        let answers = last_turn.iter().filter(|row| row["role"] == "assistant");
        let kept = Vec::from_iter(answers.filter_map(|row| Some(row["content"].as_str()?.trim())));
        if kept.is_empty() || kept.concat() != String::from_iter(messages.map(str::trim)) {
            return Err(unconfirmed);
        }
        Ok(())
    }

    /// The error for an answer that needs confirming and does not get it.
    pub fn unconfirmed(&self) -> Option<Error> {
        let name = quoted(self.suspect()?);
        Some(Error::Protocol(format!(
            "the unknown event {name} came inside the answer, and the session's history does not \
             confirm the text"
        )))
    }
}

fn holds_text(data: &str) -> bool {
    fn has_string(value: &Value) -> bool {
        match value {
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => items.iter().any(has_string),
            Value::Object(fields) => {
                fields.iter().any(|(name, value)| !LABELS.contains(&&**name) && has_string(value))
            }
            _ => false,
        }
    }
    match serde_json::from_str(data) {
        Ok(Value::Null) => false,
        Ok(value @ (Value::Object(_) | Value::Array(_))) => has_string(&value),
        // Bare text, even where it happens to read as a number.
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_latest_name_takes_the_last_place() {
        let mut unknown = UnknownEvents::default();
        (1..=20).for_each(|number| unknown.note(&number.to_string()));
        assert_eq!(unknown.names().join(" "), "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 20");
    }

    #[test]
    fn text_is_found_at_any_depth_but_not_in_a_label() {
        for (data, expected) in [
            (r#"{"parts": [1, ["word"]]}"#, true),
            (r#"{"parts": [1, "", {"type": "word"}]}"#, false),
            ("42", true),
            ("null", false),
        ] {
            assert_eq!(holds_text(data), expected, "{data}");
        }
    }
}
