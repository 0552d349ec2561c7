//! What a test or a recipe can script: the model's words, their framing, and where they stop.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dialect::{Dialect, Piece};
use super::framing::{Chunking, Framing};
use crate::cassette::Ending;
use crate::replay::Fault;

/// How the fake answers every prompt that carries one nonce.
///
/// Under a plan, a cassette that replaces a built-in one reasons only if that one does, since
/// whether a recorded model reasoned is chance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The nth submit gets the nth turn, and the last repeats. With none, the cassette speaks.
    pub turns: Vec<Turn>,
    /// How streams are cut into chunks.
    pub chunking: Chunking,
    /// How [`Piece::Call`] is written.
    pub dialect: Dialect,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// One scripted answer. Its events and fields still come from a cassette.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Turn {
    /// The cassette for this turn, in place of the marker's.
    #[serde(skip_serializing_if = "is_default")]
    pub tape: Option<String>,
    /// Reasoning, one event for each piece.
    #[serde(skip_serializing_if = "is_default")]
    pub thinking: Vec<String>,
    /// The answer, one event for each piece. A cassette with no text stays without.
    #[serde(skip_serializing_if = "is_default")]
    pub say: Vec<Piece>,
    /// Sends one event for each character of the answer.
    #[serde(skip_serializing_if = "is_default")]
    pub per_char: bool,
    /// Sends the calls in `say` as Tabbit's own tool events, and not as text.
    #[serde(skip_serializing_if = "is_default")]
    pub native_calls: bool,
    /// Other ways to write the same events.
    #[serde(skip_serializing_if = "is_default")]
    pub framing: Vec<Framing>,
    /// The sizes of the chunks in bytes, over and over.
    #[serde(skip_serializing_if = "is_default")]
    pub chunks: Vec<NonZeroUsize>,
    /// A v3 join that comes after the submit finds the first piece of text in its snapshot alone.
    #[serde(skip_serializing_if = "is_default")]
    pub races_join: bool,
    /// Adds events to the stream, or ends it early.
    #[serde(skip_serializing_if = "is_default")]
    pub interrupt: Option<Interruption>,
    /// Where the stream waits until the test releases it.
    #[serde(skip_serializing_if = "is_default")]
    pub hold: Option<Hold>,
    /// Spoils the first connection that carries the answer.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Vec<String>")]
    pub faults: Vec<Fault>,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    #[serde(skip)]
    pub _non_exhaustive: (),
}

/// A point at which a stream waits for [`Fake::release`](super::Fake::release).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hold {
    /// Before the first piece of the answer.
    BeforeText,
    /// After the last piece, before the events that finish the turn.
    AfterText,
}

/// Something that happens at one point of a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Interruption {
    /// Where; by default, two fifths of the way through the text.
    pub at: Point,
    /// Events to send there.
    #[serde(skip_serializing_if = "is_default")]
    pub events: Vec<ExtraEvent>,
    /// Leaves out the text after that point.
    #[serde(skip_serializing_if = "is_default")]
    pub drop_text: bool,
    /// Ends the connection after those events, in this way.
    #[serde(skip_serializing_if = "is_default")]
    pub end: Option<Ending>,
    /// What a v3 client gets if it then joins again. By default, the turn is over.
    #[serde(skip_serializing_if = "is_default")]
    pub rejoin: Option<Rejoin>,
}

/// A place among a turn's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Point {
    /// Before the first event.
    Start,
    /// Before the first piece of text.
    BeforeText,
    /// After the last piece of text.
    AfterText,
    /// After this many pieces of text.
    Pieces(usize),
    /// After this share of the pieces, but always with some text on either side.
    Percent(u8),
}

impl Default for Point {
    fn default() -> Self {
        Self::Percent(40)
    }
}

/// What a v3 join gets after an interruption.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rejoin {
    /// The events after its cursor.
    #[default]
    Rest,
    /// All the text again, under the same ids, and then the rest.
    Repeat,
    /// A snapshot that holds half of the remaining text, and then the rest.
    Snapshot,
}

/// An event that the cassette does not have. On v3 it gets the envelope of the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtraEvent {
    /// Its name, or `$` and a role of `wire.yaml`, such as `$closing`.
    pub event: String,
    /// Its data, or on v3 its payload. The text `$cursor` stands for the last event's id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: serde_json::Map<String, Value>,
    /// The v3 run that it names, where `own` is this turn's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub run: Option<String>,
    /// The message that it names, where `own` is the model's first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    /// Text to write where the answer's events have theirs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
}

impl Turn {
    /// A turn that says `pieces`.
    pub fn say(pieces: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let say = pieces.into_iter().map(|text| Piece::Text(text.into())).collect();
        Self { say, ..Self::default() }
    }

    /// A turn played from the cassette `name`.
    pub fn tape(name: &str) -> Self {
        Self { tape: Some(name.into()), ..Self::default() }
    }

    /// The cassette to play when the prompt's marker says `marked`.
    pub(super) fn cassette<'a>(&'a self, marked: &'a str) -> &'a str {
        match self.tape.as_deref().unwrap_or(marked) {
            "plain" if !self.thinking.is_empty() => "thinking",
            name => name,
        }
    }

    /// Whether it changes any of its cassette's events, or how they are written.
    pub(super) fn edits(&self) -> bool {
        let has_words = !self.say.is_empty() || !self.thinking.is_empty() || self.per_char;
        let has_style = !self.framing.is_empty() || !self.chunks.is_empty();
        has_words || has_style || self.races_join || self.interrupt.is_some()
    }
}

impl From<Hold> for Point {
    fn from(hold: Hold) -> Self {
        match hold {
            Hold::BeforeText => Self::BeforeText,
            Hold::AfterText => Self::AfterText,
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A plan, and how far it has got.
#[derive(Default)]
pub(super) struct Script {
    pub plan: Plan,
    pub submits: usize,
    pub released: bool,
    /// The sessions whose runs wait to be released.
    pub held: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_one_key_that_changes_the_events_is_enough_for_an_edit() {
        for (yaml, edits) in [
            ("say: [a]", true),
            ("thinking: [a]", true),
            ("per_char: true", true),
            ("framing: [crlf]", true),
            ("chunks: [1]", true),
            ("races_join: true", true),
            ("interrupt: {}", true),
            ("{tape: cut, hold: after-text, faults: [bad-gzip]}", false),
        ] {
            let turn: Turn = crate::yaml::from_slice(yaml.as_bytes()).unwrap();
            assert_eq!(turn.edits(), edits, "{yaml}");
        }
    }
}
