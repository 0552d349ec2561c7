//! The families of awkward text in `samples.yaml`, and which of them a text holds.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde::Deserialize;

/// Harmless words, which no prompt holds by chance.
pub const WORDS: &[&str] = &[
    "okapi", "quokka", "wombat", "narwhal", "gecko", "ibex", "tapir", "marmot", "bittern",
    "dugong", "fossa", "hoopoe", "jerboa", "kudu", "lemur", "numbat",
];

/// The family that a gateway with tools on offer may take for a call.
const CALL_MARKUP: &str = "call markup";

/// A long text is one character over and over, so only this much of each end is searched.
const SEARCHED_BYTES: usize = 200;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    pub name: String,
    /// A regular expression for one character.
    pub class: Option<String>,
    pub samples: Vec<String>,
}

pub static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    crate::yaml::from_slice(include_bytes!("samples.yaml")).expect("the samples are valid")
});

/// The samples of the family with this `name`.
pub fn samples_of(name: &str) -> &'static [String] {
    let family = FAMILIES.iter().find(|family| family.name == name);
    &family.expect("the samples have this family").samples
}

/// Whether `text` holds call markup anywhere. [`families`] would miss it in the middle of a long
/// text, and where it overlaps another sample, as in `<<tool_call>`.
pub fn has_call_markup(text: &str) -> bool {
    // This sample is HTML, though it ends as a string in a call does.
    let mut stretches = text.split("<![CDATA[a]]>");
    let markup = samples_of(CALL_MARKUP);
    stretches.any(|stretch| markup.iter().any(|sample| stretch.contains(sample)))
}

/// The names of the families that `text` draws on.
pub fn families(text: &str) -> BTreeSet<&'static str> {
    static INDEX: LazyLock<Index> = LazyLock::new(Index::new);
    let (start, rest) = text.split_at(text.floor_char_boundary(SEARCHED_BYTES));
    let end = &rest[rest.floor_char_boundary(rest.len().saturating_sub(SEARCHED_BYTES))..];
    let found = [start, end].into_iter().flat_map(|part| INDEX.tokens.find_iter(part));
    found.filter_map(|token| INDEX.family(token.as_str())).collect()
}

struct Index {
    /// Matches the longest sample, or else a character that may be in a class.
    tokens: Regex,
    by_sample: HashMap<&'static str, &'static str>,
    classes: RegexSet,
    class_names: Vec<&'static str>,
}

impl Index {
    fn new() -> Self {
        let mut by_sample = HashMap::new();
        let mut classes = Vec::new();
        let mut class_names = Vec::new();
        for Family { name, class, samples } in FAMILIES.iter() {
            by_sample.extend(samples.iter().map(|sample| (sample.as_str(), name.as_str())));
            if let Some(class) = class {
                classes.push(class);
                class_names.push(name.as_str());
            }
        }
        let mut samples = Vec::from_iter(by_sample.keys().copied());
        samples.sort_by_key(|sample| Reverse(sample.len()));
        let samples = Vec::from_iter(samples.into_iter().map(regex::escape)).join("|");
        Self {
            tokens: Regex::new(&format!("{samples}|[^ -~]")).expect("the samples are escaped"),
            by_sample,
            classes: RegexSet::new(classes).expect("the classes are valid"),
            class_names,
        }
    }

    fn family(&self, token: &str) -> Option<&'static str> {
        let by_class = || Some(self.class_names[self.classes.matches(token).iter().next()?]);
        self.by_sample.get(token).copied().or_else(by_class)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_has_its_own_family_alone_and_a_word_has_none() {
        for Family { name, samples, .. } in FAMILIES.iter() {
            for sample in samples {
                assert_eq!(families(sample), BTreeSet::from([name.as_str()]), "{sample:?}");
            }
        }
        assert_eq!(families(&WORDS.concat()), BTreeSet::new());
        assert_eq!(families("x\u{2009}"), BTreeSet::from(["Unicode spaces"]));
    }
}
