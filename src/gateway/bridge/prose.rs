//! What the prose of a reply says: whether a call in it is meant or quoted, and whether the reply
//! only announces its next step. The words are in `words.yaml`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::reader::{CallSpan, Markup};
use super::tables::{List, WORDS};

/// A longer reply is never taken for a mere announcement.
pub const MAX_ANNOUNCEMENT_BYTES: usize = 600;
/// How much of the prose on each side of a call is read.
pub(super) const CONTEXT_BYTES: usize = 400;

/// Where a span of calls stands in its reply.
pub(super) struct Surroundings<'a> {
    /// The prose since the last call, and up to the next span.
    pub before: &'a str,
    pub after: &'a str,
    /// It is all that a code fence or span holds.
    pub is_code: bool,
    /// The model has made a call already, or was told to make one.
    pub is_expected: bool,
}

/// Whether the model means the calls in `span` to be run.
///
/// A reply that ends in a call means it, unless the prose presents it as an example. If the markup
/// is weak, or more prose follows the call, the prose must also announce an action.
pub(super) fn is_meant(span: &CallSpan, surroundings: &Surroundings) -> bool {
    let Surroundings { before, after, is_code, is_expected } = *surroundings;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    let after = &after[..after.floor_char_boundary(CONTEXT_BYTES)];
    let same_line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    if same_line.starts_with('>') || same_line.ends_with(['"', '\'', '“', '‘', '「']) {
        return false;
    }
    let is_ours = span.markup == Markup::Ours && !is_code;
    let is_last = after.trim().is_empty();
    if is_expected && (is_ours || span.names_tool && is_last) {
        return true;
    }

    let before = &*without_addresses(before);
    let lead_in = last_sentence(before);
    let following = plain(&without_addresses(after));
    let ending = before.trim_end().trim_end_matches('*');
    let introduces = !ending.ends_with(SENTENCE_ENDS) || ending.ends_with("e.g.");
    let is_on_topic =
        contains_any(&plain(before), &WORDS.topics) || contains_any(&following, &WORDS.topics);
    let is_example = contains_any(&lead_in, &WORDS.examples);
    let acts = lead_in.is_empty() || has_step(&lead_in) || has_subjectless_step(&lead_in);
    let describes = contains_any(&lead_in, &WORDS.descriptions);
    let is_explained = contains_any(&following, &WORDS.descriptions);
    let rest_of_line = after.split('\n').next().unwrap_or_default().trim();
    let is_mid_sentence = introduces && !same_line.is_empty() && !rest_of_line.is_empty();

    if is_ours {
        let is_described = describes && contains_any(&lead_in, &WORDS.topics);
        let is_quoted = is_example && is_on_topic
            || !acts && is_described
            || !acts && is_mid_sentence && (describes || is_on_topic || !span.names_tool);
        return !(introduces && is_quoted);
    }
    let is_marked = span.markup > Markup::None && !is_code;
    if is_example && (is_on_topic || !acts) {
        return false;
    }
    if !span.names_tool {
        return is_marked && is_last && acts;
    }
    if is_last {
        let is_presented = if is_code { introduces || describes } else { introduces && describes };
        return acts || !is_presented;
    }
    let is_announced = is_expected || has_step(&lead_in) || is_marked && (acts || !introduces);
    is_announced && !is_explained && !is_mid_sentence
}

/// Whether `reply` ends by saying, in the first person, what the model is about to do.
///
/// Continuing a finished reply spends quota and may do unwanted work, so the rule is narrow.
pub fn announces_next_step(reply: &str) -> bool {
    let reply = reply.trim();
    let last_line = reply.rsplit('\n').next().unwrap_or_default().trim_start();
    // A list, a table, a quotation, code or a compacted history at the end is the answer itself.
    let is_prose = !last_line
        .starts_with(|first: char| first.is_ascii_digit() || "-|>".contains(first))
        && !["```", "* "].iter().any(|start| last_line.starts_with(start))
        && !last_line.ends_with('>');
    let is_question = reply.trim_end_matches('*').ends_with(['?', '？']);
    if reply.len() > MAX_ANNOUNCEMENT_BYTES || !is_prose || is_question {
        return false;
    }
    let sentence = last_sentence(reply).replace("请稍等", "").replace(" for you", "");
    // With a colon it goes on to answer, as in "Let me check: it is 42", or gives something that
    // was asked for, as in "Translation: I will check".
    let clause = match sentence.split_once(['：', ':']) {
        Some((heading, clause)) if WORDS.openings.has(heading) => clause,
        Some(_) => return false,
        None => &sentence,
    };
    let step = clause.rsplit([';', '；']).next().unwrap_or(clause);
    let start = WORDS.intentions.iter().filter_map(|words| positions(step, words).next()).min();
    let is_report = start.is_some_and(|start| contains_any(&step[start..], &WORDS.reports));
    has_step(step) && !is_report && !contains_any(clause, &WORDS.not_steps)
}

const SENTENCE_ENDS: [char; 7] = ['.', '!', '?', '。', '！', '？', '…'];

/// The last sentence of `prose`, made [`plain`].
fn last_sentence(prose: &str) -> String {
    let mut line = plain(prose.trim_end().rsplit('\n').next().unwrap_or_default());
    for end in [". ", "! ", "? "] {
        line = line.replace("e.g. ", "e.g ").replace(end, "。");
    }
    let sentences = line.rsplit(['。', '！', '？']);
    let mut sentences =
        sentences.map(|text| text.trim_matches(|edge: char| !edge.is_alphanumeric()));
    sentences.find(|sentence| !sentence.is_empty()).unwrap_or_default().to_owned()
}

/// Reduces each URL and file name to one letter. The words in `example.com/tools` are not prose.
fn without_addresses(prose: &str) -> Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)[\w/@-]+(\.[a-z0-9][\w/@-]*)+").expect("it is valid"));
    let reduce = |found: &Captures| if found[0].eq_ignore_ascii_case("e.g") { "e.g" } else { "x" };
    ADDRESS.replace_all(prose, reduce)
}

/// Lower case, with each quotation or code span reduced to one letter.
fn plain(prose: &str) -> String {
    let unquoted = prose.split(['`', '"', '“', '”', '「', '」']).step_by(2);
    Vec::from_iter(unquoted).join("x").to_lowercase().replace('’', "'")
}

/// Whether `sentence` states an intention, followed by an action that needs a tool.
fn has_step(sentence: &str) -> bool {
    WORDS.intentions.iter().any(|intention| {
        positions(sentence, intention).any(|at| {
            if !intention.is_ascii() {
                // Chinese puts the object and the means before the verb.
                let clause = sentence[at..].split(['，', ',']).next().unwrap_or_default();
                return contains_any(clause, &WORDS.actions);
            }
            let verb =
                words(&sentence[at + intention.len()..]).find(|word| !WORDS.fillers.has(word));
            // "I'm running the tests now" is a step, and "I'm running on Linux" is not.
            let is_progressive = intention.ends_with('m');
            if is_progressive && positions(sentence, "now").next().is_none() {
                return false;
            }
            verb.is_some_and(|verb| is_action(verb) && verb.ends_with("ing") == is_progressive)
        })
    })
}

/// "Reading the file", "先看一下配置": a step with no word for the speaker.
fn has_subjectless_step(sentence: &str) -> bool {
    let clauses = sentence.split([',', '，', '—']).map(str::trim);
    let mut clauses = clauses.filter(|_| !contains_any(sentence, &WORDS.descriptions));
    clauses.any(|clause| {
        let is_speaker = |word: &&str| ["i'm", "i", "am", "just"].contains(word);
        let first = words(clause).find(|word| !is_speaker(word)).unwrap_or_default();
        let opens = |list: &List| list.iter().any(|word| positions(clause, word).any(|at| at == 0));
        opens(&WORDS.openings)
            || first.ends_with("ing") && is_action(first)
            || !first.is_ascii() && opens(&WORDS.actions)
    })
}

fn is_action(verb: &str) -> bool {
    let is_form_of = |verb: &str, action: &str| match verb.strip_suffix("ing") {
        // Reading, writing, running.
        Some(stem) => {
            let doubled = stem.strip_prefix(action).is_some_and(|rest| action.ends_with(rest));
            doubled && stem.len() <= action.len() + 1 || action.strip_suffix('e') == Some(stem)
        }
        None => verb == action,
    };
    let again = verb.strip_prefix("re").map(|verb| verb.trim_start_matches('-'));
    let mut forms = [verb].into_iter().chain(again);
    forms.any(|verb| WORDS.actions.iter().any(|action| is_form_of(verb, action)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !is_in_word(next)).filter(|word| !word.is_empty())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "'-_".contains(character)
}

fn contains_any(text: &str, phrases: &List) -> bool {
    phrases.iter().any(|phrase| positions(text, phrase).next().is_some())
}

/// Where `phrase` is in `text`. An English one must be whole words.
fn positions<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_in_english_word = |next: char| next.is_ascii() && is_in_word(next);
    text.match_indices(phrase).map(|(at, _)| at).filter(move |at| {
        let is_joined = text[..*at].ends_with(is_in_english_word)
            || text[at + phrase.len()..].starts_with(is_in_english_word);
        !phrase.is_ascii() || !is_joined
    })
}
