//! Writes a scenario in the case language.

use serde_json::{Map, Value, json};

use super::data::cut;
use super::holes::{written, written_value};
use super::oracle::Oracle;
use super::scenario::{Content, Exchange, Message, Scenario, Spelling, type_name};
use crate::conformance::Api;
use crate::conformance::gateway::Feature;
use crate::fake::{Piece, Turn};

/// Messages needs a limit, and the usual one could rightly cut an answer of more bytes than this.
const ROOMY_BYTES: usize = 30_000;

/// The case that runs `scenario`, and that fails if one of `rules` is broken.
pub fn case(scenario: &Scenario, title: &str, rules: &[String], oracle: &Oracle) -> Value {
    let Scenario { route, exchanges } = scenario;
    let steps = exchanges.iter().enumerate().map(|(index, exchange)| {
        let earlier = exchanges[..index].last();
        without_blanks(json!({
            "copies": (exchange.copies > 0).then_some(exchange.copies),
            "ask": ask(exchange, route.api, oracle),
            "script": [turn(exchange, oracle)],
            "expect": oracle.expectation(exchange, earlier),
        }))
    });
    without_blanks(json!({
        "title": title,
        "requirements": rules,
        "apis": [route.api],
        "protocols": [route.protocol],
        "stream": route.stream,
        "steps": Value::from_iter(steps),
    }))
}

fn ask(exchange: &Exchange, api: Api, oracle: &Oracle) -> Value {
    let request = &exchange.request;
    let has_reasoning = oracle.capabilities.features.contains(&Feature::Reasoning);
    let bytes = exchange.output_bytes();
    written_value(&without_blanks(json!({
        "system": request.system,
        "history": messages(&request.history, 0),
        "user": request.user.as_ref().map(content),
        "then": messages(&request.then, request.history.len()),
        "tools": tools(exchange),
        "stop": request.stop,
        "max_tokens": (api == Api::Messages && bytes > ROOMY_BYTES).then_some(4 * bytes),
        "reasoning": (has_reasoning && !exchange.turn.thinking.is_empty()).then_some(true),
        "usage": request.usage.then_some(true),
        "split_body": request.split_body,
    })))
}

/// `messages`, which come after `earlier` others.
fn messages(messages: &[Message], earlier: usize) -> Vec<Value> {
    let write = |(message, number): (&Message, usize)| match message {
        Message::User(said) => vec![json!({ "user": content(said) })],
        Message::Assistant(text) => vec![json!({ "assistant": text })],
        Message::Used { name, arguments, result } => {
            let id = format!("call_{number}");
            vec![
                json!({ "call": { "id": id, "name": name, "arguments": arguments } }),
                json!({ "result": { "id": id, "content": content(result) } }),
            ]
        }
    };
    messages.iter().zip(earlier + 1..).flat_map(write).collect()
}

fn content(content: &Content) -> Value {
    match content {
        Content::Text(text) => json!(text),
        Content::Parts(parts) => parts.iter().map(|text| json!({ "text": text })).collect(),
    }
}

/// Each tool that is listed or called, with a schema that all of its calls fit.
fn tools(exchange: &Exchange) -> Vec<Value> {
    let listed = exchange.request.tools.iter().map(|tool| (&*tool.name, &*tool.description));
    let called = exchange.all_calls().map(|(name, _)| (name, "A tool."));
    let mut tools = Map::new();
    for (name, description) in listed.chain(called) {
        let calls = exchange.all_calls().filter(|(called, _)| *called == name);
        let arguments = calls.filter_map(|(_, arguments)| arguments.as_object()).flatten();
        let properties = arguments.map(|(key, value)| (key, json!({ "type": type_name(value) })));
        let parameters = json!({ "type": "object", "properties": Value::from_iter(properties) });
        let tool = json!({ "name": name, "description": description, "parameters": parameters });
        tools.entry(name).or_insert(tool);
    }
    tools.into_values().collect()
}

fn turn(exchange: &Exchange, oracle: &Oracle) -> Turn {
    let mut turn = exchange.turn.clone();
    if let (Some(spelling), Some(tags)) = (&exchange.spelling, oracle.capabilities.call_tags()) {
        let deltas = cut(&spelled(&turn.say, spelling, tags), &spelling.deltas);
        turn.say = deltas.into_iter().map(Piece::Text).collect();
    }
    turn.thinking.iter_mut().for_each(|thought| *thought = written(thought));
    for piece in &mut turn.say {
        match piece {
            Piece::Text(text) => *text = written(text),
            Piece::Call { arguments, .. } => *arguments = written_value(arguments),
        }
    }
    if exchange.is_signed() {
        turn.say.insert(0, Piece::Text("${nonce}".to_owned()));
    }
    turn
}

/// All that the model writes for `pieces`.
fn spelled(pieces: &[Piece], spelling: &Spelling, (open, close): (&str, &str)) -> String {
    let write = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Call { name, arguments } => {
            let call = if spelling.name_last {
                json!({ "arguments": arguments, "name": name })
            } else {
                json!({ "name": name, "arguments": arguments })
            };
            let json = if spelling.indented { format!("\n{call:#}\n") } else { call.to_string() };
            let json = if spelling.ascii { in_ascii(&json) } else { json };
            format!("{open}{json}{close}")
        }
    };
    pieces.iter().map(write).collect()
}

fn in_ascii(json: &str) -> String {
    let write = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(write).collect()
}

/// `object` without the fields that say nothing.
fn without_blanks(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| ![json!(null), json!([]), json!({})].contains(value));
    }
    object
}
