//! What any legal gateway does with an exchange, as the pattern that a step expects.

use serde_json::{Map, Value, json};

use super::holes::{written, written_value};
use super::samples::has_call_markup;
use super::scenario::{Exchange, is_tool_name, nested};
use crate::conformance::gateway::{Capabilities, Feature, Place};
use crate::fake::Piece;

/// With its framing, a prompt of more bytes than this may pass Tabbit's limit.
const SAFE_PROMPT_BYTES: usize = 6_000;
/// How much of a long description, or of an earlier argument, is looked for.
const JUDGED_WORDS: usize = 50;

pub struct Oracle<'a> {
    pub capabilities: &'a Capabilities,
    /// Also holds the target to what is right for nearly every gateway.
    pub strict: bool,
}

/// What has to be so if the request succeeds.
#[derive(Default)]
struct Expected {
    fields: Map<String, Value>,
    /// An error is as right as an answer.
    may_fail: bool,
}

impl Oracle<'_> {
    /// The pattern for `exchange`, which follows the unrelated `earlier` one.
    pub fn expectation(&self, exchange: &Exchange, earlier: Option<&Exchange>) -> Value {
        let upstream_fails = exchange.is_cut() || exchange.turn.tape.is_some();
        let mut expected = Expected { may_fail: upstream_fails, ..Expected::default() };
        if !upstream_fails {
            self.expect_prompt(exchange, earlier, &mut expected);
        }
        if self.may_rework_output(exchange) {
            expected.may_fail = true;
        } else if exchange.calls().next().is_some() {
            self.expect_calls(exchange, &mut expected);
            self.expect_reasoning(exchange, &mut expected);
        } else {
            expect_text(exchange, &mut expected);
            self.expect_reasoning(exchange, &mut expected);
        }
        if !expected.may_fail {
            return expected.fields.into();
        }
        expected.fields.insert("outcome".to_owned(), "answer".into());
        json!({ "$any": [expected.fields, { "outcome": "error" }] })
    }

    fn expect_prompt(
        &self,
        exchange: &Exchange,
        earlier: Option<&Exchange>,
        expected: &mut Expected,
    ) {
        let request = &exchange.request;
        let texts = request.texts();
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        let is_long = bytes + 100 * texts.len() > SAFE_PROMPT_BYTES;
        expected.may_fail |= is_long && !self.declares(Feature::LongPrompts);
        expected.may_fail |= request.dialogue().into_iter().any(is_blank);

        let is_kept = |text: &&str| !self.capabilities.may_change(Place::Prompt, text);
        let system = request.system.as_deref().filter(is_kept).map(significant);
        let dialogue = request.dialogue().into_iter().filter(is_kept).map(significant);
        let mut sequences = vec![Vec::from_iter(system), dialogue.collect()];
        // A gateway lays these out as it likes: in any order, on one line, or as XML.
        let is_layout =
            |next: char| is_space(next) || next.is_control() || "\"'\\<>&".contains(next);
        let tool_texts = request.tool_texts().into_iter().filter(is_kept);
        sequences.extend(tool_texts.map(|text| text.split(is_layout).take(JUDGED_WORDS).collect()));

        let mut patterns = Vec::new();
        for sequence in sequences {
            let pieces = sequence.into_iter().filter(|piece| !piece.is_empty());
            let pieces = Vec::from_iter(pieces.map(written));
            let pattern = json!({ "$conveys": pieces });
            if !pieces.is_empty() && !patterns.contains(&pattern) {
                patterns.push(pattern);
            }
        }
        let own = exchange.words();
        let mut foreign = earlier.map(Exchange::words).unwrap_or_default();
        foreign.retain(|word| !own.contains(word));
        patterns.extend((!foreign.is_empty()).then(|| json!({ "$lacks": foreign })));
        let pattern =
            if patterns.len() > 1 { Some(json!({ "$all": patterns })) } else { patterns.pop() };
        expected.fields.extend(pattern.map(|pattern| ("prompt".to_owned(), pattern)));
    }

    /// Whether the gateway may rightly take the model's output for something else than it is.
    fn may_rework_output(&self, exchange: &Exchange) -> bool {
        let prose = exchange.prose();
        let before_calls = &prose[..prose.len() - 1];
        let offered = exchange.request.tools.iter().map(|tool| tool.name.as_str());
        let tools = Vec::from_iter(offered.chain(exchange.all_calls().map(|(tool, _)| tool)));
        let looks_like_call = |text: &String| {
            // A tag that lacks only its `>` is a call that was cut short.
            has_call_markup(&format!("{}>", text.trim_end()))
                || tools.iter().any(|tool| starts_a_call(text, tool))
        };
        prose.iter().any(|text| self.capabilities.may_change(Place::Answer, text))
            || exchange.offers_tools() && prose.iter().any(looks_like_call)
            || before_calls.iter().any(|text| may_quote_what_follows(text))
            || !before_calls.is_empty() && prose.iter().any(|text| has_special_token(text))
            || (1..prose.len())
                .any(|call| is_within_a_sentence(&prose[..call].concat(), &prose[call..].concat()))
            || !exchange.calls().all(|(_, arguments)| self.can_write(arguments))
    }

    /// Whether the dialect can hold `arguments`. One that has no escapes cannot hold its own tags.
    fn can_write(&self, arguments: &Value) -> bool {
        let quote = [Piece::Call { name: "f".to_owned(), arguments: json!({ "a": "\"" }) }];
        let dialect = self.capabilities.tool_dialect.as_ref();
        if dialect.is_some_and(|dialect| dialect.write(&quote, "").concat().contains("\\\"")) {
            return true;
        }
        let mut keys = arguments.as_object().into_iter().flat_map(Map::keys);
        keys.all(|key| is_tool_name(key)) && !arguments.to_string().contains(['<', '>'])
    }

    fn expect_calls(&self, exchange: &Exchange, expected: &mut Expected) {
        let calls = exchange.calls().map(|(name, arguments)| {
            let mut texts = nested(arguments).into_iter().filter_map(Value::as_str);
            if texts.any(|text| self.capabilities.may_change(Place::Arguments, text)) {
                return json!({ "name": name });
            }
            json!({ "name": name, "arguments": { "$exactly": written_value(arguments) } })
        });
        expected.fields.insert("calls".to_owned(), calls.collect());
        // White space beside a call is the gateway's to keep or drop, and so is all that follows
        // one: it may be a result that the model made up.
        let prose = exchange.prose();
        let trimmed = Vec::from_iter(prose.iter().map(|text| text.trim_matches(is_space)));
        let has_more = trimmed[1..].iter().any(|text| !text.is_empty());
        let has_odd_spaces = prose.iter().zip(&trimmed).any(|(text, core)| text.trim() != *core);
        let pattern = if has_more || has_odd_spaces {
            let last = prose.len() - 1;
            let judged = if !self.strict {
                &trimmed[..1]
            } else if self.capabilities.may_change(Place::AfterCalls, &prose[last]) {
                &trimmed[..last]
            } else {
                &trimmed[..]
            };
            json!({ "$in_order": Vec::from_iter(judged.iter().copied().map(written)) })
        } else {
            json!({ "$trimmed": written(trimmed[0]) })
        };
        expected.fields.insert("text".to_owned(), pattern);
    }

    fn expect_reasoning(&self, exchange: &Exchange, expected: &mut Expected) {
        let reasoning = exchange.turn.thinking.concat();
        // A turn that is tried again reasons again.
        let is_due = self.declares(Feature::Reasoning)
            && !exchange.is_cut()
            && !is_blank(&reasoning)
            && !self.capabilities.may_change(Place::Reasoning, &reasoning);
        if is_due {
            expected.fields.insert("reasoning".to_owned(), written(&reasoning).into());
        }
    }

    fn declares(&self, feature: Feature) -> bool {
        self.capabilities.features.contains(&feature)
    }
}

fn expect_text(exchange: &Exchange, expected: &mut Expected) {
    let answer = exchange.prose().concat();
    let matches = exchange.request.stop.iter().filter_map(|stop| {
        let start = answer.find(stop)?;
        Some(start..start + stop.len())
    });
    // Of two stop strings that overlap, either may count.
    let first_to_start = matches.clone().map(|found| found.start).min();
    let first_end = matches.clone().map(|found| found.end).min().unwrap_or_default();
    let is_ambiguous =
        matches.clone().any(|found| Some(found.start) != first_to_start && found.end == first_end);
    let text = &answer[..first_to_start.unwrap_or(answer.len())];
    if exchange.offers_tools() {
        expected.fields.insert("calls".to_owned(), json!([]));
    }
    if is_ambiguous || is_blank(text) {
        expected.may_fail = true;
        return;
    }
    let nonce = if exchange.is_signed() { "${nonce}" } else { "" };
    expected.fields.insert("text".to_owned(), format!("{nonce}{}", written(text)).into());
}

/// Whether a call that follows `prose` could be read as an example: in code, or in a quotation.
fn may_quote_what_follows(prose: &str) -> bool {
    let last_line = prose.rsplit('\n').next().unwrap_or_default();
    prose.contains('`')
        || prose.contains("~~~")
        || prose.contains("<think")
        || last_line.trim_start().starts_with('>')
        || last_line.contains(['"', '\'', '“', '‘', '「', '«'])
}

/// Whether `prose` may hold a token such as `<|start|>`, which models write around their calls.
fn has_special_token(prose: &str) -> bool {
    prose.contains("<|") || prose.contains("|>")
}

/// Whether a call has prose on both sides of it on one line, as one that is only mentioned has.
fn is_within_a_sentence(before: &str, after: &str) -> bool {
    let line_start = before.rsplit('\n').next().unwrap_or_default();
    let line_end = after.split('\n').next().unwrap_or_default();
    !line_start.trim_ascii().is_empty() && !line_end.trim_ascii().is_empty()
}

/// Whether `prose` has the name of `tool` as a tag, right after a special token or before a
/// bracket, as a model's own calls do. A gateway may ignore its letter case.
fn starts_a_call(prose: &str, tool: &str) -> bool {
    let prose = prose.to_ascii_lowercase();
    prose.match_indices(&tool.to_ascii_lowercase()).any(|(start, _)| {
        let before = &prose[..start];
        let after = &prose[start + tool.len()..];
        let is_in_word = before.ends_with(char::is_alphanumeric);
        let is_in_tag = before.ends_with('<') || before.ends_with("<|");
        let is_marked = is_in_tag || before.trim_end().ends_with("|>");
        is_marked || !is_in_word && after.trim_start().starts_with(['{', '(', '[', '<'])
    })
}

/// A message without the white space that no model can miss: blank lines before it, and any after.
fn significant(text: &str) -> &str {
    let text = text.trim_end_matches(is_space);
    let start = text.len() - text.trim_start_matches(is_space).len();
    let indentation = text[..start].len() - text[..start].trim_end_matches([' ', '\t']).len();
    &text[start - indentation..]
}

fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

/// White space to Rust, to JavaScript or to Python.
fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{1c}'..='\u{1f}')
}
