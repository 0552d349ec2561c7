//! What a test can script: the model's words, where they are cut, and where they wait.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dialect::Dialect;
use super::frame::Chunking;
use super::take::Take;
use crate::replay::Fault;

/// How the fake answers every prompt that carries one nonce.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The nth submit gets the nth turn, and the last repeats. With none, the cassette speaks.
    pub turns: Vec<Turn>,
    /// How streams are cut into chunks.
    pub chunking: Chunking,
    /// How [`Piece::Call`] is written.
    pub dialect: Dialect,
}

/// One scripted answer. Its framing, events and fields still come from a cassette.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Turn {
    /// The cassette for this turn, in place of the marker's.
    pub tape: Option<String>,
    /// Reasoning, one frame for each piece. It turns the `plain` cassette into `thinking`.
    pub thinking: Vec<String>,
    /// The answer, one frame for each piece. A cassette with no text frames stays without.
    pub say: Vec<Piece>,
    /// Sends one frame for each character of the answer.
    pub per_char: bool,
    /// Where the stream waits for [`Fake::release`](super::Fake::release).
    pub hold: Option<Hold>,
    /// Spoils the first connection that carries the answer.
    pub faults: Vec<Fault>,
}

/// A part of an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "text, or a tool call with `name` and `arguments`")]
pub enum Piece {
    /// Text, sent as it is.
    Text(String),
    /// A tool call, written in the plan's dialect.
    Call {
        /// The tool.
        name: String,
        /// Its arguments, an object.
        arguments: Value,
    },
}

/// A point at which a stream waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hold {
    /// Before the first piece of the answer.
    BeforeText,
    /// After the last piece, before the events that finish the turn.
    AfterText,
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

    /// `take` with this turn's words in it, unless it has none of its own.
    pub(super) fn rewrite(&self, take: &Take, dialect: Dialect, prompt: &str) -> Option<Take> {
        if self.say.is_empty() && self.thinking.is_empty() && !self.per_char {
            return None;
        }
        let mut pieces = match &self.say[..] {
            [] => vec![take.said(&take.text, take.frames.len())],
            say => dialect.write(say, prompt),
        };
        if self.per_char {
            pieces = pieces.concat().chars().map(String::from).collect();
        }
        let mut new = take.clone();
        if self.per_char || !self.say.is_empty() {
            new.rewrite(&take.text, &pieces);
        }
        if !self.thinking.is_empty() {
            new.rewrite(&take.reasoning, &self.thinking);
        }
        Some(new)
    }
}

impl Hold {
    /// How many of `take`'s frames pass before it waits.
    pub(super) fn position(self, take: &Take) -> usize {
        let text = take.carrying(&take.text);
        let position = match self {
            Self::BeforeText => text.first().copied(),
            Self::AfterText => text.last().map(|last| last + 1),
        };
        position.unwrap_or_default()
    }
}
