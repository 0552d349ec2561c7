//! Learns what Tabbit calls things from the cassettes, by the values that they hold.
//!
//! No chat field or event is named here, so renaming one in the cassettes renames it in the fake.

use serde_json::Value;

use super::frame::{Field, Frame};
use super::ids::literals;
use super::route::{Protocol, Route};
use crate::cassette::Cassette;

/// The names that one protocol uses. Request fields are JSON pointers.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    /// Where a v1 request names its session; v3 has it in the path.
    pub session: Option<String>,
    pub prompt: Option<String>,
    pub model: Option<String>,
    pub text: Option<Field>,
    pub reasoning: Option<Field>,
    /// The events with which a join starts.
    pub snapshot: Vec<String>,
    /// The last event of a turn that went well.
    pub closing: Option<String>,
}

impl Vocabulary {
    /// Reads the `plain` and `thinking` cassettes. What they do not show comes from `fallback`.
    pub fn learn(
        protocol: Protocol,
        [plain, thinking, catalogue]: [&Cassette; 3],
        fallback: &Self,
    ) -> Self {
        let frames = stream(plain, protocol);
        let submit = plain.exchanges.iter().find(|e| Route::of(&e.request) == protocol.submit());
        let body = submit.and_then(|submit| serde_json::from_slice(&submit.request.body).ok());
        let body = body.unwrap_or_default();
        let sent = strings(&body);
        let pointer = |(pointer, _): &(String, &str)| pointer.clone();

        let prompts = sent.iter().filter(|(_, value)| value.contains("tape:"));
        let listed = catalogue.exchanges.iter().flat_map(|e| literals(&e.response.body()));
        let listed: Vec<_> = listed.map(|literal| literal.value).collect();
        let in_catalogue = |value: &str| !value.is_empty() && listed.iter().any(|v| v == value);
        let echoed = |value: &str| {
            let mut ids = frames.iter().flat_map(|frame| &frame.literals).filter(|l| l.may_be_id());
            protocol == Protocol::V1 && ids.any(|id| id.value == value)
        };

        let runs = submit.map(|submit| literals(&submit.response.body())).unwrap_or_default();
        let room = submit.and_then(|submit| Route::with_id(&submit.request).1);
        let of_run = |frame: &Frame| {
            runs.iter()
                .any(|id| id.is_id() && Some(&*id.value) != room && frame.mentions(&id.value))
        };
        let before_run = frames.iter().position(of_run).filter(|_| protocol == Protocol::V3);
        let names = frames[..before_run.unwrap_or_default()].iter().map(|frame| frame.name.clone());
        let mut snapshot: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        // A keep-alive may come between the snapshot and the run.
        match snapshot.iter().position(|name| Some(name) == fallback.snapshot.last()) {
            Some(last) => snapshot.truncate(last + 1),
            None if snapshot.is_empty() => snapshot.clone_from(&fallback.snapshot),
            None => {}
        }

        let text = counting_field(&frames);
        let reasoning = text.as_ref().and_then(|text| reasoning(&stream(thinking, protocol), text));
        let closing =
            frames.iter().rfind(|frame| !frame.name.is_empty()).filter(|_| text.is_some());
        Self {
            session: (sent.iter().find(|(_, value)| echoed(value)).map(pointer))
                .or(fallback.session.clone()),
            // The HTML copy of the prompt is the longer one.
            prompt: (prompts.min_by_key(|(_, value)| value.len()).map(pointer))
                .or(fallback.prompt.clone()),
            model: (sent.iter().find(|(at, value)| at.contains("model") && in_catalogue(value)))
                .map(pointer)
                .or(fallback.model.clone()),
            snapshot,
            closing: closing.map(|frame| frame.name.clone()).or(fallback.closing.clone()),
            text: text.or(fallback.text.clone()),
            reasoning: reasoning.or(fallback.reasoning.clone()),
        }
    }
}

/// Every string in `value`, with its JSON pointer.
fn strings(value: &Value) -> Vec<(String, &str)> {
    fn walk<'a>(value: &'a Value, at: String, found: &mut Vec<(String, &'a str)>) {
        match value {
            Value::String(text) => found.push((at, text)),
            Value::Array(items) => {
                (0..).zip(items).for_each(|(n, item)| walk(item, format!("{at}/{n}"), found));
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, item)| walk(item, format!("{at}/{key}"), found));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    walk(value, String::new(), &mut found);
    found
}

/// The field whose pieces, joined, count from 1 to 30: the answer in every standard flow.
pub(super) fn counting_field(frames: &[Frame]) -> Option<Field> {
    let mut counting = columns(frames);
    counting.retain(|column| counts_to_thirty(&column.values.concat()));
    // Reasoning may count too, but earlier; a closing event may repeat the answer, but whole.
    let best = counting.iter().max_by_key(|column| column.values.len() > 1)?;
    let same = counting.iter().filter(|c| c.event == best.event && c.values == best.values);
    Some(Field { event: best.event.into(), keys: same.map(|column| column.key.into()).collect() })
}

fn counts_to_thirty(text: &str) -> bool {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit());
    (1..=30).all(|wanted: u8| numbers.any(|number| number == wanted.to_string()))
}

/// The longest field before the answer that the answer's own frames do not have.
fn reasoning(frames: &[Frame], text: &Field) -> Option<Field> {
    let first = frames.iter().position(|frame| frame.value(text).is_some())?;
    let is_envelope = |key| frames[first].literals.iter().any(|literal| literal.key == key);
    let own = columns(&frames[..first]).into_iter().filter(|column| !is_envelope(column.key));
    let best = own.max_by_key(|column| column.values.concat().len())?;
    Some(Field { event: best.event.into(), keys: vec![best.key.into()] })
}

/// The values that one key of one event takes, frame after frame.
struct Column<'a> {
    event: &'a str,
    key: &'a str,
    values: Vec<&'a str>,
}

fn columns(frames: &[Frame]) -> Vec<Column<'_>> {
    let mut columns: Vec<Column> = Vec::new();
    for frame in frames {
        for literal in frame.literals.iter().filter(|literal| !literal.is_id()) {
            let (event, key, value) = (&*frame.name, &*literal.key, &*literal.value);
            match columns.iter_mut().find(|column| column.event == event && column.key == key) {
                Some(column) => column.values.push(value),
                None => columns.push(Column { event, key, values: vec![value] }),
            }
        }
    }
    columns
}

/// The frames of every stream of `protocol` in `cassette`.
fn stream(cassette: &Cassette, protocol: Protocol) -> Vec<Frame> {
    let route = if protocol == Protocol::V1 { Route::Completion } else { Route::Join };
    let streams = cassette.exchanges.iter().filter(|e| Route::of(&e.request) == route);
    streams.flat_map(|exchange| Frame::split(&exchange.response)).collect()
}
