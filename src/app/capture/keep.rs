//! The list of what a capture keeps, as `conformance/upstream/keep.yaml` has it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};

use crate::conformance::upstream::find_count;
use crate::yaml;

pub(super) static KEEP: LazyLock<Keep> = LazyLock::new(|| {
    let text = include_bytes!("../../../conformance/upstream/keep.yaml");
    yaml::from_slice(text).expect("every test of capture reads the list")
});

/// Fields by place, such as `catalogue.reply`.
type Fields = HashMap<String, HashSet<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keep {
    headers: HashMap<String, HashSet<String>>,
    pub parameters: HashSet<String>,
    values: Fields,
    codes: HashSet<String>,
    figures: Fields,
    sentences: Fields,
    #[serde(deserialize_with = "any_whole_phrase")]
    phrases: Regex,
}

/// How much of a field's value is kept.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    Value,
    Code,
    Figure,
    Sentence,
    Nothing,
}

impl Keep {
    /// `side` is `request` or `reply`.
    pub fn has_header(&self, side: &str, name: &str) -> bool {
        self.headers.get(side).is_some_and(|names| names.contains(name))
    }

    /// `places` holds a message's own place, and the one for its side of any route.
    pub fn treatment(&self, places: &[String], field: &str) -> Treatment {
        let is_in = |fields: &Fields| {
            places.iter().filter_map(|place| fields.get(place)).any(|names| names.contains(field))
        };
        if is_in(&self.values) {
            Treatment::Value
        } else if self.codes.contains(field) {
            Treatment::Code
        } else if is_in(&self.figures) {
            Treatment::Figure
        } else if is_in(&self.sentences) {
            Treatment::Sentence
        } else {
            Treatment::Nothing
        }
    }

    /// `text` with an x for each character that is not kept.
    ///
    /// It may be a part of one of `answers`, as after a stream is resumed. Its share of that
    /// answer's count is then kept, so that the parts still agree with the whole.
    pub fn mask(&self, text: &str, answers: &[String]) -> String {
        let count = find_count(text).or_else(|| share_of_count(text, answers)).unwrap_or_default();
        let mut phrases = self.phrases.find_iter(text).peekable();
        let masked = text.char_indices().map(|(offset, character)| {
            phrases.next_if(|phrase| phrase.end() <= offset);
            let is_kept = character.is_ascii_whitespace()
                || character.is_ascii_punctuation()
                || character.is_ascii_digit() && count.contains(&offset)
                || phrases.peek().is_some_and(|phrase| phrase.start() <= offset);
            if is_kept { character } else { 'x' }
        });
        masked.collect()
    }
}

/// Where `part` holds some of the count in the answer that it starts or ends.
fn share_of_count(part: &str, answers: &[String]) -> Option<Range<usize>> {
    answers.iter().find_map(|answer| {
        let start = if answer.starts_with(part) { 0 } else { answer.strip_suffix(part)?.len() };
        let count = find_count(answer)?;
        Some(count.start.saturating_sub(start)..count.end.saturating_sub(start))
    })
}

/// Matches each phrase in any letter case, but not inside a longer English word.
fn any_whole_phrase<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let phrases = Vec::<String>::deserialize(deserializer)?;
    let phrases = Vec::from_iter(phrases.iter().map(|phrase| regex::escape(phrase))).join("|");
    let pattern = format!(r"(?i)(?-u:\b{{start-half}})(?:{phrases})(?-u:\b{{end-half}})");
    Regex::new(&pattern).map_err(serde::de::Error::custom)
}
