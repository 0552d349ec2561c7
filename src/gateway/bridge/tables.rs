//! The bridge's data: `syntaxes.yaml` and `words.yaml`, which explain each list.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(super) static SYNTAXES: LazyLock<Syntaxes> =
    LazyLock::new(|| load(include_bytes!("syntaxes.yaml")));
pub(super) static WORDS: LazyLock<Words> = LazyLock::new(|| load(include_bytes!("words.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Syntaxes {
    pub tags: HashMap<TagRole, List>,
    pub call_labels: List,
    pub argument_labels: List,
    pub fillers: List,
    pub name_prefixes: List,
    pub keys: Keys,
    pub fence_languages: List,
    pub thinking: Vec<Delimiters>,
    pub turns: List,
    pub results: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TagRole {
    Call,
    Name,
    Arguments,
    Parameter,
    Key,
    Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    pub name: List,
    pub arguments: List,
    pub wrapper: List,
    pub ignored: List,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Delimiters {
    pub open: String,
    pub close: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Words {
    pub intentions: List,
    pub fillers: List,
    pub actions: List,
    pub not_steps: List,
    pub reports: List,
    pub openings: List,
    pub examples: List,
    pub descriptions: List,
    pub topics: List,
}

#[derive(Deserialize)]
pub(super) struct List(Vec<String>);

impl List {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn has(&self, entry: &str) -> bool {
        self.iter().any(|listed| listed == entry)
    }

    /// The entry that `text` starts with, in any letter case.
    pub fn start_of(&self, text: &str) -> Option<&str> {
        self.iter().find(|entry| {
            text.get(..entry.len()).is_some_and(|start| start.eq_ignore_ascii_case(entry))
        })
    }

    /// Whether `text` could grow into an entry, in any letter case.
    pub fn may_start_with(&self, text: &str) -> bool {
        self.iter().any(|entry| {
            entry.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
        })
    }
}

fn load<T: DeserializeOwned>(yaml: &[u8]) -> T {
    crate::yaml::from_slice(yaml).expect("the bridge's tables are valid")
}
