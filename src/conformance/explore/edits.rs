//! The ways to make a scenario smaller or plainer.
//!
//! Most know nothing of scenarios: they edit JSON, and what no longer reads as one is dropped.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use serde_json::{Value, json};

use super::samples::WORDS;
use super::scenario::{Route, Scenario, nested};

/// Stretches of a longer list or text are removed only at its ends and in its middle.
const SHORT_LENGTH: usize = 24;
/// A larger number is a value rather than an offset or a size, and is not halved.
const LARGEST_HALVED: u64 = 1 << 20;
/// A longer text may not fit in one packet.
const PACKET_BYTES: usize = 1_400;

#[derive(Debug, PartialEq)]
pub enum Edit {
    Route(Route),
    /// Sets the value at a JSON pointer.
    Set(String, Value),
    /// Removes a stretch of the list, object or text at a JSON pointer.
    Remove(String, Range<usize>),
    /// Replaces a value or a key wherever it is, so that what was equal stays so.
    Replace(Value, Value),
    /// The same for a character.
    ReplaceCharacter(char, &'static str),
}

impl Edit {
    /// What it makes of the scenario with this `route`, whose exchanges are `document`.
    pub fn apply(&self, mut route: Route, document: &Value) -> Option<Scenario> {
        let mut document = document.clone();
        match self {
            Self::Route(new) => route = *new,
            Self::Set(pointer, value) => *document.pointer_mut(pointer)? = value.clone(),
            Self::Remove(pointer, stretch) => {
                let mut index = 0..;
                let mut is_kept = || index.next().is_some_and(|index| !stretch.contains(&index));
                match document.pointer_mut(pointer)? {
                    Value::Array(items) => items.retain(|_| is_kept()),
                    Value::Object(fields) => fields.retain(|_, _| is_kept()),
                    Value::String(text) => text.retain(|_| is_kept()),
                    _ => return None,
                }
            }
            Self::Replace(old, new) => {
                document = rewritten(document, &|value| (value == old).then(|| new.clone()));
            }
            Self::ReplaceCharacter(old, new) => {
                let replace = |value: &Value| Some(value.as_str()?.replace(*old, new).into());
                document = rewritten(document, &replace);
            }
        }
        Some(Scenario { route, exchanges: serde_json::from_value(document).ok()? })
    }
}

/// Every edit of `scenario`, whose exchanges are `document`. Those that remove the most come first.
pub fn of(scenario: &Scenario, document: &Value, simplest: Route) -> Vec<Edit> {
    let word = unused_words(document).next().unwrap_or(WORDS[0]);
    let values = by_depth(document);
    let route = scenario.route;
    let mut edits = vec![
        Edit::Route(Route { api: simplest.api, ..route }),
        Edit::Route(Route { protocol: simplest.protocol, ..route }),
        Edit::Route(Route { stream: false, ..route }),
    ];
    edits.extend(repeats(document, word));
    edits.extend(values.iter().flat_map(|(pointer, value)| coarse(pointer, value, word)));
    edits.extend(rearrangements(scenario));
    edits.extend(values.iter().flat_map(|(pointer, value)| fine(pointer, value)));
    edits.extend(characters(document));
    edits
}

/// `scenario` with a marker word before each text of its prompts, so that a failure can show where
/// the text went.
pub fn with_landmarks(scenario: &Scenario) -> Option<Scenario> {
    let document = scenario.document();
    let mut marked = scenario.clone();
    let texts = scenario.exchanges.iter().flat_map(|exchange| exchange.request.texts());
    let texts = BTreeSet::from_iter(texts.filter(|text| !text.is_empty() && !WORDS.contains(text)));
    for (text, word) in texts.into_iter().zip(unused_words(&document)) {
        let edit = Edit::Replace(text.into(), format!("{word}{text}").into());
        marked = edit.apply(marked.route, &marked.document())?;
    }
    Some(marked).filter(Scenario::is_sound)
}

fn unused_words(document: &Value) -> impl Iterator<Item = &'static str> {
    let written = document.to_string();
    WORDS.iter().copied().filter(move |word| !written.contains(word))
}

fn is_word(value: &Value) -> bool {
    value.as_str().is_some_and(|text| WORDS.contains(&text))
}

/// Each value in `document` with its pointer, the outermost first.
fn by_depth(document: &Value) -> Vec<(String, &Value)> {
    let mut values = vec![(String::new(), document)];
    let mut next = 0;
    while let Some((pointer, value)) = values.get(next).cloned() {
        let child = |(key, child)| (format!("{pointer}/{key}"), child);
        values.extend(children(value).into_iter().map(child));
        next += 1;
    }
    values
}

/// What `value` holds, each with its part of a pointer.
fn children(value: &Value) -> Vec<(String, &Value)> {
    let escaped = |key: &String| key.replace('~', "~0").replace('/', "~1");
    match value {
        Value::Array(items) => (0usize..).map(|index| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields.keys().map(escaped).zip(fields.values()).collect(),
        _ => Vec::new(),
    }
}

/// Puts `word` for a value that occurs twice, or for a key.
fn repeats(document: &Value, word: &str) -> Vec<Edit> {
    let mut seen = HashSet::new();
    let mut listed = HashSet::new();
    let values = nested(document);
    let repeated = values.iter().filter(|value| !seen.insert(**value)).map(|&value| value.clone());
    let repeated = repeated.filter(|value| value.is_string() || !children(value).is_empty());
    let keys =
        values.iter().filter_map(|value| value.as_object()).flatten().map(|(key, _)| json!(key));
    let old = repeated.chain(keys).filter(|old| !is_word(old) && listed.insert(old.clone()));
    old.map(|old| Edit::Replace(old, word.into())).collect()
}

/// The edits that take whole values out of `value`, or put something simpler in its place.
fn coarse(pointer: &str, value: &Value, word: &str) -> Vec<Edit> {
    let mut simpler = Vec::new();
    let mut removed = Vec::new();
    match value {
        Value::Array(items) => {
            simpler.push(json!([]));
            if items.iter().all(Value::is_u64) {
                simpler.push(json!([1]));
            } else if !matches!(&items[..], [Value::String(_)]) {
                simpler.push(json!([word]));
            }
            let texts: Option<String> = items.iter().map(Value::as_str).collect();
            simpler.extend(texts.filter(|_| items.len() > 1).map(|joined| json!([joined])));
            removed.extend(stretches(items.len()));
        }
        Value::Object(fields) => removed.extend((0..fields.len()).map(|index| index..index + 1)),
        _ if value.is_null() || is_word(value) => {}
        _ => simpler.push(word.into()),
    }
    let children = children(value).into_iter().take(SHORT_LENGTH);
    let set = |new| Edit::Set(pointer.to_owned(), new);
    let remove = |stretch| Edit::Remove(pointer.to_owned(), stretch);
    let edits = simpler.into_iter().map(set).chain(removed.into_iter().map(remove));
    edits.chain(children.map(|(_, child)| set(child.clone()))).collect()
}

/// The edits that move data to the plainest place for it.
fn rearrangements(scenario: &Scenario) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (index, exchange) in scenario.exchanges.iter().enumerate() {
        let texts = exchange.request.texts().into_iter().take(SHORT_LENGTH);
        let questions = texts.map(|text| json!({ "user": text }));
        edits.extend(questions.map(|request| Edit::Set(format!("/{index}/request"), request)));
        // A long request arrives in pieces by chance, and this one always does.
        let is_wide = |text: &&str| text.len() > PACKET_BYTES && !text.is_ascii();
        if exchange.request.texts().iter().any(is_wide) {
            let request = json!({ "user": "é", "split_body": "inside_characters" });
            edits.push(Edit::Set(format!("/{index}/request"), request));
        }
        if exchange.turn.per_char {
            let mut turn = json!(exchange.turn);
            turn["say"] = exchange.prose().concat().chars().map(String::from).collect();
            turn["per_char"] = false.into();
            edits.push(Edit::Set(format!("/{index}/turn"), turn));
        }
    }
    edits
}

/// The edits that make a text shorter or a number smaller.
fn fine(pointer: &str, value: &Value) -> Vec<Edit> {
    if let Some(text) = value.as_str().filter(|_| !is_word(value)) {
        let remove = |stretch| Edit::Remove(pointer.to_owned(), stretch);
        return stretches(text.chars().count()).map(remove).collect();
    }
    let size = value.as_u64().filter(|size| *size <= LARGEST_HALVED).unwrap_or_default() as usize;
    halves(size).map(|step| Edit::Set(pointer.to_owned(), (size - step).into())).collect()
}

/// Puts a plainer character for each that is not a letter or a digit of ASCII.
fn characters(document: &Value) -> Vec<Edit> {
    let mut used = BTreeSet::from_iter(document.to_string().chars());
    used.extend(nested(document).into_iter().filter_map(Value::as_str).flat_map(str::chars));
    used.retain(|character| !character.is_ascii_alphanumeric());
    let edits = |old| stand_ins(old).into_iter().map(move |new| Edit::ReplaceCharacter(old, new));
    used.into_iter().flat_map(edits).collect()
}

/// What may do the same harm as `character` and is plainer, the plainest first.
fn stand_ins(character: char) -> Vec<&'static str> {
    let mut plainer = vec!["x"];
    plainer.extend(character.is_whitespace().then_some(" "));
    plainer.extend(character.is_control().then_some("\n"));
    plainer.extend(character.is_control().then_some("\u{1}"));
    plainer
        .extend(["é", "雨", "🐇"].into_iter().filter(|other| other.len() <= character.len_utf8()));
    plainer.into_iter().take_while(|other| !other.starts_with(character)).collect()
}

/// The stretches to remove from something of this `length`, the longest first. No stretch is the
/// whole of it.
fn stretches(length: usize) -> impl Iterator<Item = Range<usize>> {
    halves(length).flat_map(move |size| {
        let last = length - size;
        let starts = if length <= SHORT_LENGTH {
            (0..last).step_by(size).chain([last]).collect()
        } else {
            vec![0, last / 2, last]
        };
        starts.into_iter().map(move |start| start..start + size)
    })
}

/// Half of `number`, half of that, and so on down to 1.
fn halves(number: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(number / 2), |half| Some(half / 2)).take_while(|half| *half > 0)
}

/// `value`, with what `rewrite` gives in place of each value and key for which it gives anything.
fn rewritten(value: Value, rewrite: &impl Fn(&Value) -> Option<Value>) -> Value {
    let rewrite_key = |key: String| match rewrite(&key.as_str().into()) {
        Some(Value::String(new)) => new,
        _ => key,
    };
    match (rewrite(&value), value) {
        (Some(new), _) => new,
        (None, Value::Array(items)) => {
            items.into_iter().map(|item| rewritten(item, rewrite)).collect()
        }
        (None, Value::Object(fields)) => {
            let fields = fields.into_iter();
            fields.map(|(key, field)| (rewrite_key(key), rewritten(field, rewrite))).collect()
        }
        (None, scalar) => scalar,
    }
}

#[cfg(test)]
mod tests;
