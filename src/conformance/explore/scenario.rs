//! What a generated case does, before anything is expected of it.
//!
//! This is what gets shrunk. The expectations are worked out anew for each smaller scenario, so they
//! stay true.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::samples::WORDS;
use crate::conformance::Api;
use crate::fake::{Piece, Protocol, Turn};
use crate::replay::Fault;

/// The cassettes in which Tabbit refuses a turn, or fails in the middle of it.
pub const REFUSALS: &[&str] = &["error-422", "error-500", "error-492-event", "failed"];

#[derive(Debug, Clone, PartialEq)]
pub struct Scenario {
    pub route: Route,
    /// Unrelated conversations, one after another.
    pub exchanges: Vec<Exchange>,
}

/// The way through the gateway.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    pub api: Api,
    pub protocol: Protocol,
    pub stream: bool,
}

/// A request, and what Tabbit does with it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exchange {
    /// How many more of the request are sent at once.
    pub copies: usize,
    pub request: Request,
    pub turn: Turn,
    /// How the model writes its calls, if not as the fake would.
    pub spelling: Option<Spelling>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub system: Option<String>,
    pub history: Vec<Message>,
    pub user: Option<Content>,
    pub then: Vec<Message>,
    /// A tool that is called is offered too, whether or not it is here.
    pub tools: Vec<Tool>,
    pub stop: Vec<String>,
    pub usage: bool,
    pub split_body: Option<BodySplit>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Message {
    User(Content),
    Assistant(String),
    /// An earlier call, and its result.
    Used {
        name: String,
        arguments: Value,
        result: Content,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BodySplit {
    InsideCharacters,
    At(Vec<usize>),
}

/// Another way to write the same calls, in a dialect of JSON between tags.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spelling {
    pub indented: bool,
    /// Every character past ASCII is a `\u` escape.
    pub ascii: bool,
    pub name_last: bool,
    /// The length of each delta but the last, in characters.
    pub deltas: Vec<usize>,
}

impl Scenario {
    /// Whether a real client and a real model could do this. Shrinking proposes much that they could
    /// not.
    pub fn is_sound(&self) -> bool {
        let has_stop = self.exchanges.iter().any(|exchange| !exchange.request.stop.is_empty());
        !self.exchanges.is_empty()
            && self.exchanges.iter().all(Exchange::is_sound)
            && !(has_stop && self.route.api == Api::Responses)
    }

    /// Its exchanges, as JSON.
    pub fn document(&self) -> Value {
        json!(self.exchanges)
    }
}

impl Exchange {
    fn is_sound(&self) -> bool {
        let Self { request, turn, .. } = self;
        let names = request.tools.iter().map(|tool| tool.name.as_str());
        let has_parts = |content: &Content| !content.texts().is_empty();
        let has_calls = self.calls().next().is_some();
        !turn.say.is_empty()
            && turn.tape.as_deref().is_none_or(|tape| REFUSALS.contains(&tape))
            && request.contents().all(has_parts)
            && !matches!(request.then.last(), Some(Message::Assistant(_)))
            && request.stop.iter().all(|stop| !stop.trim().is_empty())
            && (request.stop.is_empty() || !has_calls && self.copies == 0)
            && (self.spelling.is_none() || has_calls)
            && HashSet::<_>::from_iter(names.clone()).len() == request.tools.len()
            && names.chain(self.all_calls().map(|(name, _)| name)).all(is_tool_name)
            && self.has_consistent_arguments()
    }

    /// Whether one schema with one type for each argument fits all of a tool's calls.
    fn has_consistent_arguments(&self) -> bool {
        let mut types = HashMap::new();
        self.all_calls().all(|(name, arguments)| {
            arguments.as_object().is_some_and(|arguments| {
                arguments.iter().all(|(key, value)| {
                    *types.entry((name, key)).or_insert(type_name(value)) == type_name(value)
                })
            })
        })
    }

    /// The calls that the model makes.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.turn.say.iter().filter_map(|piece| match piece {
            Piece::Call { name, arguments } => Some((name.as_str(), arguments)),
            Piece::Text(_) => None,
        })
    }

    /// The calls in the request, and then the model's.
    pub fn all_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.request.calls().chain(self.calls())
    }

    pub fn offers_tools(&self) -> bool {
        !self.request.tools.is_empty() || self.all_calls().next().is_some()
    }

    /// The model's text before its first call, between its calls and after its last.
    pub fn prose(&self) -> Vec<String> {
        let stretches = self.turn.say.split(|piece| matches!(piece, Piece::Call { .. }));
        stretches.map(|pieces| pieces.iter().filter_map(text_of).collect()).collect()
    }

    /// About how many bytes the model writes.
    pub fn output_bytes(&self) -> usize {
        let arguments = self.calls().map(|(_, arguments)| arguments.to_string().len());
        let texts = self.turn.say.iter().filter_map(text_of).map(str::len);
        arguments.chain(texts).chain(self.turn.thinking.iter().map(String::len)).sum()
    }

    /// The harmless words that it holds.
    pub fn words(&self) -> Vec<&'static str> {
        let written = json!(self).to_string();
        WORDS.iter().copied().filter(|word| written.contains(word)).collect()
    }

    /// Whether each answer starts with its request's nonce, which tells the copies apart.
    pub fn is_signed(&self) -> bool {
        self.copies > 0 && self.calls().next().is_none()
    }

    /// Whether Tabbit's stream ends before its time.
    pub fn is_cut(&self) -> bool {
        let cuts = |fault: &Fault| matches!(fault, Fault::Cut(_) | Fault::End(_));
        self.turn.interrupt.is_some() || self.turn.faults.iter().any(cuts)
    }
}

impl Request {
    /// The messages around the last question, in order.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.history.iter().chain(&self.then)
    }

    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        self.messages().filter_map(Message::content).chain(&self.user)
    }

    /// The texts of the messages, in order and without the system's.
    pub fn dialogue(&self) -> Vec<&str> {
        let history = self.history.iter().flat_map(Message::texts);
        let user = self.user.iter().flat_map(Content::texts).map(String::as_str);
        history.chain(user).chain(self.then.iter().flat_map(Message::texts)).collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.messages().filter_map(|message| match message {
            Message::Used { name, arguments, .. } => Some((name.as_str(), arguments)),
            Message::User(_) | Message::Assistant(_) => None,
        })
    }

    /// The tools' descriptions, and the texts in earlier calls.
    pub fn tool_texts(&self) -> Vec<&str> {
        let arguments = self.calls().flat_map(|(_, arguments)| nested(arguments));
        let descriptions = self.tools.iter().map(|tool| tool.description.as_str());
        descriptions.chain(arguments.filter_map(Value::as_str)).collect()
    }

    /// Every text that is meant for the model.
    pub fn texts(&self) -> Vec<&str> {
        [Vec::from_iter(self.system.as_deref()), self.dialogue(), self.tool_texts()].concat()
    }
}

impl Message {
    fn content(&self) -> Option<&Content> {
        match self {
            Self::User(content) | Self::Used { result: content, .. } => Some(content),
            Self::Assistant(_) => None,
        }
    }

    fn texts(&self) -> Vec<&str> {
        match self {
            Self::Assistant(text) => vec![text],
            Self::User(content) | Self::Used { result: content, .. } => {
                content.texts().iter().map(String::as_str).collect()
            }
        }
    }
}

impl Content {
    pub fn texts(&self) -> &[String] {
        match self {
            Self::Text(text) => std::slice::from_ref(text),
            Self::Parts(parts) => parts,
        }
    }
}

pub fn text_of(piece: &Piece) -> Option<&str> {
    match piece {
        Piece::Text(text) => Some(text),
        Piece::Call { .. } => None,
    }
}

/// `value`, and every value within it.
pub fn nested(value: &Value) -> Vec<&Value> {
    let items = value.as_array().into_iter().flatten();
    let fields = value.as_object().into_iter().flat_map(Map::values);
    [value].into_iter().chain(items.chain(fields).flat_map(nested)).collect()
}

/// The type of `value` in JSON Schema.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Whether all three APIs take `name` for a tool.
pub fn is_tool_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(is_allowed)
}
