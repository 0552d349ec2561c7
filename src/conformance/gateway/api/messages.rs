//! Reads Anthropic Messages.
//!
//! ```text
//! Start --message_start--> Between --message_delta--> Concluded --message_stop--> Ended
//!      content_block_start  |  ^  content_block_stop
//!                           v  |
//!                           Block --content_block_delta--> Block         any --error--> Ended
//! ```

use std::mem;

use serde_json::Value;

use super::grammar::Grammar;
use super::reading::Shape::{Count, EmptyList, Is, List, Name, Object, Text, TextOrNull};
use super::reading::{Reading, Shape, items, text};
use crate::sse;

const HEAD: &[(&str, Shape)] =
    &[("id", Name), ("type", Is("message")), ("role", Is("assistant")), ("model", Text)];
const STOP: &[(&str, Shape)] = &[("stop_reason", Name), ("stop_sequence", TextOrNull)];
const CALL: &[(&str, Shape)] = &[("id", Name), ("name", Name), ("input", Object)];
pub(super) const ERROR: &[(&str, Shape)] = &[("type", Is("error"))];
const USAGE: &[&str] = &["input_tokens", "output_tokens"];

pub fn read_body(body: &Value, reading: &mut Reading) {
    reading.identify(body);
    for fields in [HEAD, STOP, &[("content", List)]] {
        reading.require_fields("CC-57", "the message", body, fields);
    }
    reading.count("CC-57", &body["usage"], USAGE);
    for block in items(&body["content"]) {
        reading.text += text(&block["text"]);
        reading.reasoning += text(&block["thinking"]);
        if block["type"] == "tool_use" {
            reading.require_fields("CC-57", "a tool_use block", block, CALL);
            reading.add_call(&block["id"], &block["name"], &block["input"].to_string());
        }
    }
    conclude("CC-57", body, reading);
}

fn conclude(rule: &'static str, stop: &Value, reading: &mut Reading) {
    let Some(reason) = stop["stop_reason"].as_str() else { return };
    let named = stop["stop_sequence"].is_string() == (reason == "stop_sequence");
    reading.require(
        rule,
        named,
        format_args!("`stop_sequence` is {} with {reason}", stop["stop_sequence"]),
    );
    match reason {
        "end_turn" | "stop_sequence" => reading.conclude(rule, "stop"),
        "tool_use" => reading.conclude(rule, "tool_calls"),
        "max_tokens" => reading.conclude(rule, "length"),
        "refusal" => reading.conclude(rule, "content_filter"),
        other => reading.conclude(rule, &format!("{other:?}")),
    }
}

#[derive(Default)]
pub struct Stream {
    state: State,
    /// How many blocks have been started.
    blocks: usize,
}

#[derive(Default)]
enum State {
    #[default]
    Start,
    Between,
    /// The block as it started, and the JSON that has come for it.
    Block(Value, String),
    Concluded,
    Ended,
}

impl Stream {
    fn start_block(&mut self, event: &Value, reading: &mut Reading) -> State {
        let block = &event["content_block"];
        self.blocks += 1;
        self.check_index(event, reading);
        match text(&block["type"]) {
            "text" => {
                reading.require_fields("CC-59", "a new text block", block, &[("text", Is(""))])
            }
            "tool_use" => {
                reading.require_fields("CC-60", "a new tool_use block", block, CALL);
                let empty = block["input"].as_object().is_none_or(|input| input.is_empty());
                reading.require("CC-60", empty, "a tool_use block starts with its input filled");
            }
            _ => {}
        }
        State::Block(block.clone(), String::new())
    }

    fn check_index(&self, event: &Value, reading: &mut Reading) {
        let index = &event["index"];
        let wanted = self.blocks.saturating_sub(1);
        reading.require(
            "CC-59",
            *index == wanted,
            format_args!("block {wanted} is given the index {index}"),
        );
    }
}

impl Grammar for Stream {
    fn step(&mut self, frame: &sse::Event, event: &Value, reading: &mut Reading) {
        let kind = text(&event["type"]);
        let delta = &event["delta"];
        reading.require(
            "CC-58",
            frame.name == kind,
            format_args!("the event line of {kind:?} does not repeat its type"),
        );
        if kind == "content_block_delta" {
            reading.text += text(&delta["text"]);
            reading.reasoning += text(&delta["thinking"]);
        }
        self.state = match (mem::take(&mut self.state), kind) {
            (State::Ended, _) => {
                let rule = if reading.error.is_some() { "CC-62" } else { "CC-58" };
                reading.breaks(rule, format_args!("{kind} follows the end"));
                State::Ended
            }
            (_, "error") => {
                reading.require_error(event, ERROR);
                reading.require(
                    "CC-62",
                    reading.finish.is_none(),
                    "a failed stream has a stop reason",
                );
                reading.error = Some(event["error"].clone());
                State::Ended
            }
            (State::Start, "message_start") => {
                let message = &event["message"];
                reading.identify(message);
                reading.require_fields("CC-58", "message_start", message, HEAD);
                reading.require_fields(
                    "CC-58",
                    "message_start",
                    message,
                    &[("content", EmptyList)],
                );
                reading.count("CC-58", &message["usage"], USAGE);
                State::Between
            }
            (State::Start, _) => {
                reading.breaks(
                    "CC-58",
                    format_args!("the stream starts with {kind}, not message_start"),
                );
                State::Between
            }
            (state, "ping") => {
                reading.keepalives += 1;
                state
            }
            (state @ (State::Between | State::Block(..)), "content_block_start") => {
                reading.require(
                    "CC-59",
                    matches!(state, State::Between),
                    "a block starts while another is open",
                );
                self.start_block(event, reading)
            }
            (State::Block(block, json), "content_block_delta") => {
                self.check_index(event, reading);
                let own = text(&block["type"]);
                let given = text(&delta["type"]);
                let fits = matches!(
                    (own, given),
                    ("text", "text_delta" | "citations_delta")
                        | ("thinking", "thinking_delta" | "signature_delta")
                        | ("tool_use", "input_json_delta")
                );
                reading.require("CC-59", fits, format_args!("a {own} block gets a {given}"));
                State::Block(block, json + text(&delta["partial_json"]))
            }
            (State::Block(block, json), "content_block_stop") => {
                self.check_index(event, reading);
                if block["type"] == "tool_use" {
                    // A call that takes nothing may have no delta; clients then keep the `{}`.
                    reading.add_call(
                        &block["id"],
                        &block["name"],
                        if json.is_empty() { "{}" } else { &json },
                    );
                }
                State::Between
            }
            (state @ (State::Between | State::Block(..)), "message_delta") => {
                reading.require(
                    "CC-59",
                    matches!(state, State::Between),
                    "the last block is never stopped",
                );
                reading.require_fields("CC-61", "message_delta's delta", delta, STOP);
                reading.require_fields(
                    "CC-61",
                    "message_delta",
                    event,
                    &[("usage.output_tokens", Count)],
                );
                reading.usage["output"] = event["usage"]["output_tokens"].clone();
                if let Some(input) = event["usage"]["input_tokens"].as_u64() {
                    reading.usage["input"] = input.into();
                }
                conclude("CC-61", delta, reading);
                State::Concluded
            }
            (State::Concluded, "message_stop") => State::Ended,
            (state, _) => {
                let rule = if kind.starts_with("content_block") { "CC-59" } else { "CC-58" };
                reading.breaks(rule, format_args!("{kind} is out of order"));
                state
            }
        };
    }

    fn end(&self, reading: &mut Reading) {
        reading.require(
            "CC-58",
            matches!(self.state, State::Ended),
            "the stream ends without message_stop",
        );
    }
}
