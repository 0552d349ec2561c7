//! What a scenario holds, in words. They name a fault's cause, and say what a run has covered.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Map, Value};

use super::samples::{WORDS, families};
use super::scenario::{Content, Exchange, Message, Route, Scenario, nested, text_of};
use crate::conformance::gateway::{Place, spelled};

/// A text of more bytes than this is long.
const LONG_BYTES: usize = 60;
/// A list of more items than this has many.
const MANY: usize = 6;

pub type Aspects = BTreeSet<Aspect>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// A family of text, or a kind of value.
    Data(Place, &'static str),
    /// A part of the conversation, or a way to deliver it.
    Shape(String),
    /// An API, a protocol or streaming, where it is not the simplest that the target has.
    Route(String),
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data(place, kind) => write!(f, "{kind} in the {}", spelled(place)),
            Self::Shape(name) | Self::Route(name) => f.write_str(name),
        }
    }
}

/// The aspects of `scenario`, on a target whose `simplest` route is this.
pub fn of(scenario: &Scenario, simplest: Route) -> Aspects {
    let Scenario { route, exchanges } = scenario;
    let routes = [
        (route.api != simplest.api).then(|| format!("the {} API", spelled(route.api))),
        (route.protocol != simplest.protocol).then(|| spelled(route.protocol)),
        route.stream.then(|| "streaming".to_owned()),
    ];
    let mut aspects = Aspects::from_iter(routes.into_iter().flatten().map(Aspect::Route));
    if exchanges.len() > 1 {
        aspects.insert(Aspect::Shape("an earlier request".to_owned()));
    }
    for exchange in exchanges {
        let shapes = request_shapes(exchange).into_iter().chain(turn_shapes(exchange));
        let shapes = shapes.filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned());
        let framings = exchange.turn.framing.iter().map(|way| format!("{} framing", spelled(way)));
        aspects.extend(shapes.chain(framings).map(Aspect::Shape));
        add_data(exchange, &mut aspects);
    }
    aspects
}

fn request_shapes(exchange: &Exchange) -> Vec<(&'static str, bool)> {
    let request = &exchange.request;
    let is_assistant = |message: &Message| matches!(message, Message::Assistant(_));
    let is_user = |message: &Message| matches!(message, Message::User(_));
    vec![
        ("a system message", request.system.is_some()),
        ("several user messages", request.messages().any(is_user)),
        ("an assistant message", request.messages().any(is_assistant)),
        ("a tool result", request.calls().next().is_some()),
        ("many messages", request.messages().count() > MANY),
        ("a repeated message", has_repeat(&request.dialogue())),
        ("parts", request.contents().any(|content| matches!(content, Content::Parts(_)))),
        ("tools", exchange.offers_tools()),
        ("many tools", request.tools.len() > MANY),
        ("stop strings", !request.stop.is_empty()),
        ("usage", request.usage),
        ("a request in pieces", request.split_body.is_some()),
        ("requests side by side", exchange.copies > 0),
    ]
}

fn turn_shapes(exchange: &Exchange) -> Vec<(&'static str, bool)> {
    let Exchange { turn, spelling, .. } = exchange;
    let calls = exchange.calls().count();
    let texts = turn.say.iter().filter_map(text_of).count();
    let deltas = texts.max(turn.thinking.len());
    let is_respelled =
        spelling.as_ref().is_some_and(|way| way.indented || way.ascii || way.name_last);
    let cuts_call = spelling.as_ref().is_some_and(|way| !way.deltas.is_empty());
    vec![
        ("reasoning", !turn.thinking.is_empty()),
        ("several deltas", deltas > 1 || turn.per_char || cuts_call),
        ("many deltas", deltas > MANY),
        ("a repeated delta", has_repeat(&turn.say) || has_repeat(&turn.thinking)),
        ("a call", calls > 0),
        ("several calls", calls > 1),
        ("many calls", calls > MANY),
        ("prose beside a call", calls > 0 && texts > 0),
        ("a call spelled another way", is_respelled),
        ("odd chunk sizes", !turn.chunks.is_empty()),
        ("a cut stream", exchange.is_cut()),
        ("a refusal", turn.tape.is_some()),
    ]
}

fn has_repeat<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().any(|(index, item)| items[..index].contains(item))
}

fn add_data(exchange: &Exchange, aspects: &mut Aspects) {
    let Exchange { request, turn, .. } = exchange;
    let mut add = |place, kinds: Vec<&'static str>| {
        aspects.extend(kinds.into_iter().map(|kind| Aspect::Data(place, kind)));
    };
    add(Place::Prompt, request.texts().into_iter().flat_map(text_kinds).collect());
    add(Place::Answer, turn.say.iter().filter_map(text_of).flat_map(text_kinds).collect());
    add(Place::Answer, request.stop.iter().flat_map(|stop| families(stop)).collect());
    add(Place::Reasoning, turn.thinking.iter().flat_map(|text| text_kinds(text)).collect());
    for (name, arguments) in exchange.calls() {
        add(Place::Arguments, Vec::from_iter((!WORDS.contains(&name)).then_some("a tool's name")));
        add(Place::Arguments, nested(arguments).into_iter().flat_map(value_kinds).collect());
    }
}

fn text_kinds(text: &str) -> Vec<&'static str> {
    let empty = text.is_empty().then_some("empty text");
    let long = (text.len() > LONG_BYTES).then_some("long text");
    families(text).into_iter().chain(empty).chain(long).collect()
}

fn value_kinds(value: &Value) -> Vec<&'static str> {
    match value {
        Value::String(text) => text_kinds(text),
        Value::Number(_) => vec!["numbers"],
        Value::Null | Value::Bool(_) => vec!["null, true or false"],
        Value::Array(_) => vec!["nested values"],
        Value::Object(fields) => {
            let nesting = fields.values().any(Value::is_object).then_some("nested values");
            Map::keys(fields).flat_map(|key| text_kinds(key)).chain(nesting).collect()
        }
    }
}
