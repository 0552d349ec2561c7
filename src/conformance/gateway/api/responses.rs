//! Reads Responses. Event names are written here without their `response.` prefix.
//!
//! ```text
//! Start --created--> Created --in_progress--> Between --completed | incomplete--> Ended
//!                            output_item.added  |  ^  output_item.done
//!                                               v  |
//!                                               Item: (part.added, delta..., done, part.done)...
//!
//! any --error--> Failing --failed--> Ended
//! ```

use std::mem;

use serde_json::{Value, json};

use super::grammar::Grammar;
use super::reading::Shape::{Count, EmptyList, Flag, Is, List, Name, Present, Text, TextOrNull};
use super::reading::{Reading, Shape, items, text};
use crate::sse;

const RESPONSE: &[(&str, Shape)] = &[
    ("id", Name),
    ("object", Is("response")),
    ("created_at", Count),
    ("status", Name),
    ("model", Text),
    ("output", List),
];
/// The fields that no known client needs.
const RESPONSE_EXTRAS: &[(&str, Shape)] = &[
    ("error", Present),
    ("incomplete_details", Present),
    ("instructions", Present),
    ("tools", List),
    ("tool_choice", Present),
    ("parallel_tool_calls", Flag),
    ("metadata", Present),
    ("temperature", Present),
    ("top_p", Present),
];
const USAGE_DETAILS: &[(&str, Shape)] = &[
    ("input_tokens_details.cached_tokens", Count),
    ("input_tokens_details.cache_write_tokens", Count),
    ("output_tokens_details.reasoning_tokens", Count),
];
const CALL: &[(&str, Shape)] = &[("id", Name), ("call_id", Name), ("name", Name)];

pub fn read_body(body: &Value, reading: &mut Reading) {
    for item in items(&body["output"]) {
        match text(&item["type"]) {
            "message" => reading.text += &contents(item),
            "reasoning" => reading.reasoning += &contents(item),
            _ => {}
        }
        read_item(item, reading);
    }
    // A missing status is noted once, and other cases can still read the output.
    let usual = if body["output"].is_array() { "completed" } else { "" };
    conclude(body, body["status"].as_str().unwrap_or(usual), reading);
}

/// Checks a finished item. Calls are taken from here alone, as Codex takes them.
fn read_item(item: &Value, reading: &mut Reading) {
    reading.item_ids.push(item["id"].clone());
    match text(&item["type"]) {
        "message" => {
            let fields = [("id", Name), ("role", Is("assistant")), ("content", List)];
            reading.require_fields("CC-44", "a message item", item, &fields);
            reading.require_fields("CC-44.1", "a message item", item, &[("status", Name)]);
            for part in items(&item["content"]) {
                let fields = [("type", Is("output_text")), ("text", Text), ("annotations", List)];
                reading.require_fields("CC-44", "a text part", part, &fields);
                reading.require_fields("CC-44.1", "a text part", part, &[("logprobs", List)]);
            }
        }
        "function_call" => {
            reading.require_fields("CC-47", "a finished call", item, CALL);
            reading.require_fields("CC-47", "a finished call", item, &[("status", Name)]);
            let call = reading.add_call(&item["call_id"], &item["name"], text(&item["arguments"]));
            call["namespace"] = item["namespace"].clone();
        }
        "custom_tool_call" => {
            reading.require_fields("CC-47", "a finished call", item, CALL);
            reading.calls.push(
                json!({ "id": item["call_id"], "name": item["name"], "input": item["input"] }),
            );
        }
        _ => {}
    }
}

/// All that an item's deltas have to add up to.
fn contents(item: &Value) -> String {
    let parts =
        items(&item["summary"]).iter().chain(items(&item["content"])).map(|part| &part["text"]);
    parts.chain([&item["arguments"], &item["input"]]).map(text).collect()
}

fn conclude(response: &Value, status: &str, reading: &mut Reading) {
    reading.identify(response);
    reading.require_fields("CC-44", "the response", response, RESPONSE);
    reading.require_fields("CC-44.1", "the response", response, RESPONSE_EXTRAS);
    match status {
        "completed" => reading.conclude("CC-49", reading.natural_finish()),
        "incomplete" => {
            let fields = [("incomplete_details.reason", Is("max_output_tokens"))];
            reading.require_fields("CC-49", "an incomplete response", response, &fields);
            reading.conclude("CC-49", "length");
        }
        "failed" => {
            let fields = [("error.code", Name), ("error.message", Text)];
            reading.require_fields("CC-51", "a failed response", response, &fields);
            reading.error = Some(response["error"].clone());
            return;
        }
        _ => return,
    }
    read_usage(&response["usage"], reading);
}

/// Codex does without usage or its details, but fails on one that lacks a count.
fn read_usage(usage: &Value, reading: &mut Reading) {
    reading.require_fields("CC-50.1", "usage", usage, USAGE_DETAILS);
    if !usage.is_null() {
        reading.count("CC-50", usage, &["input_tokens", "output_tokens", "total_tokens"]);
    }
    for (details, count) in
        [("input_tokens_details", "cached_tokens"), ("output_tokens_details", "reasoning_tokens")]
    {
        if !usage[details].is_null() {
            let path = format!("{details}.{count}");
            reading.require_fields("CC-50", "usage", usage, &[(&path, Count)]);
        }
    }
}

#[derive(Default)]
pub struct Stream {
    state: State,
    sequence: Option<u64>,
    /// The items that are done.
    output: Vec<Value>,
}

#[derive(Default)]
enum State {
    #[default]
    Start,
    Created,
    Between,
    Item(Item),
    Failing,
    Ended,
}

/// The item under way.
struct Item {
    id: Value,
    is_call: bool,
    part: Part,
    /// Its deltas, joined, and where those of the current part begin.
    joined: String,
    part_start: usize,
}

/// A call has no part events: it is `Filling` from the start, and ends `Filled`.
#[derive(PartialEq)]
enum Part {
    Closed,
    Filling,
    Filled,
}

impl Item {
    fn open(item: &Value, reading: &mut Reading) -> Self {
        let kind = text(&item["type"]);
        match kind {
            "message" => reading.require_fields(
                "CC-45",
                "a new message",
                item,
                &[("id", Name), ("content", EmptyList)],
            ),
            "function_call" => reading.require_fields(
                "CC-47",
                "a new call",
                item,
                &[CALL, &[("arguments", Is(""))]].concat(),
            ),
            "custom_tool_call" => reading.require_fields(
                "CC-47",
                "a new call",
                item,
                &[CALL, &[("input", Is(""))]].concat(),
            ),
            _ => {}
        }
        let is_call = matches!(kind, "function_call" | "custom_tool_call");
        let part = if is_call { Part::Filling } else { Part::Closed };
        Self { id: item["id"].clone(), is_call, part, joined: String::new(), part_start: 0 }
    }

    fn rule(&self) -> &'static str {
        if self.is_call { "CC-47" } else { "CC-45" }
    }

    fn step(&mut self, kind: &str, event: &Value, reading: &mut Reading) {
        reading.require(
            "CC-46",
            event["item_id"] == self.id,
            format_args!("{kind} does not name its item in `item_id`"),
        );
        if kind.starts_with("output_text.") {
            reading.require_fields("CC-46", kind, event, &[("content_index", Count)]);
            reading.require_fields("CC-46.1", kind, event, &[("logprobs", List)]);
        }
        let (from, to) = if kind.ends_with("_part.added") {
            self.part_start = self.joined.len();
            (Part::Closed, Part::Filling)
        } else if kind.ends_with("_part.done") {
            (Part::Filled, Part::Closed)
        } else if kind.ends_with(".delta") {
            self.joined += text(&event["delta"]);
            (Part::Filling, Part::Filling)
        } else if kind.ends_with(".done") {
            let whole =
                ["text", "arguments", "input"].into_iter().find_map(|key| event[key].as_str());
            let adds_up = whole == Some(&self.joined[self.part_start..]);
            reading.require(
                self.rule(),
                adds_up,
                format_args!("{kind} does not hold what the deltas add up to"),
            );
            (Part::Filling, Part::Filled)
        } else {
            return;
        };
        reading.require(
            self.rule(),
            mem::replace(&mut self.part, to) == from,
            format_args!("{kind} is out of order"),
        );
    }

    fn close(self, item: &Value, reading: &mut Reading) {
        let wanted = if self.is_call { Part::Filled } else { Part::Closed };
        reading.require(
            self.rule(),
            self.part == wanted,
            "output_item.done comes before the item's own done events",
        );
        reading.require("CC-46", item["id"] == self.id, "an item's id changes");
        reading.require(
            "CC-48",
            contents(item) == self.joined,
            "output_item.done does not hold what the deltas add up to",
        );
        read_item(item, reading);
    }
}

impl Stream {
    fn check_envelope(&mut self, frame: &sse::Event, event: &Value, reading: &mut Reading) {
        let kind = &event["type"];
        let sequence = event["sequence_number"].as_u64();
        reading.require(
            "CC-46.1",
            *kind == frame.name,
            format_args!("the event line of {kind} does not repeat its type"),
        );
        let rises =
            sequence.is_some() && self.sequence.is_none_or(|last| last.checked_add(1) == sequence);
        reading.require("CC-46.1", rises, "`sequence_number` does not rise by one");
        self.sequence = sequence;
    }

    fn check_index(&self, event: &Value, reading: &mut Reading) {
        let index = &event["output_index"];
        let wanted = self.output.len();
        reading.require(
            "CC-46",
            *index == wanted,
            format_args!("item {wanted} is given the output_index {index}"),
        );
    }

    fn terminate(&self, state: &State, kind: &str, response: &Value, reading: &mut Reading) {
        reading.require("CC-46", response["id"] == reading.id, "the response's id changes");
        reading.require(
            "CC-49",
            response["status"] == kind || response["status"].is_null(),
            format_args!("response.{kind} has the status {}", response["status"]),
        );
        let failing = matches!(state, State::Failing);
        reading.require(
            "CC-51",
            failing == (kind == "failed"),
            "error and response.failed do not come together",
        );
        if kind != "failed" {
            reading.require(
                "CC-48",
                !matches!(state, State::Item(_)),
                "the last item is never done",
            );
            let output = items(&response["output"]);
            let is_whole = output.iter().map(contents).eq(self.output.iter().map(contents));
            reading.require("CC-49", is_whole, "the final output is not the items that were done");
            let is_exact = !is_whole || output == self.output;
            reading.require("CC-46.1", is_exact, "an item has other fields in the final output");
        }
        conclude(response, kind, reading);
    }
}

impl Grammar for Stream {
    fn step(&mut self, frame: &sse::Event, event: &Value, reading: &mut Reading) {
        if frame.data == "[DONE]" {
            return;
        }
        self.check_envelope(frame, event, reading);
        let kind = text(&event["type"]).trim_start_matches("response.");
        match kind {
            "output_text.delta" => reading.text += text(&event["delta"]),
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                reading.reasoning += text(&event["delta"])
            }
            _ => {}
        }
        self.state = match (mem::take(&mut self.state), kind) {
            (State::Ended, _) => {
                reading.breaks("CC-45", format_args!("{kind} follows the terminal event"));
                State::Ended
            }
            (_, "error") => {
                for error in [event, &event["error"]] {
                    let fields = [("code", TextOrNull), ("message", Text), ("param", TextOrNull)];
                    reading.require_fields(
                        "CC-51.1",
                        "the error event or its nested error",
                        error,
                        &fields,
                    );
                }
                reading.require_fields(
                    "CC-51",
                    "the error event",
                    event,
                    &[("error.message", Text)],
                );
                reading.error = Some(event.get("error").unwrap_or(event).clone());
                State::Failing
            }
            (state, "completed" | "incomplete" | "failed") => {
                self.terminate(&state, kind, &event["response"], reading);
                State::Ended
            }
            (State::Start, "created") => {
                reading.identify(&event["response"]);
                reading.require_fields("CC-44", "the new response", &event["response"], RESPONSE);
                State::Created
            }
            (State::Start, _) => {
                reading.breaks(
                    "CC-45",
                    format_args!("the stream starts with {kind}, not response.created"),
                );
                State::Between
            }
            (state, "keepalive") => {
                reading.keepalives += 1;
                state
            }
            (State::Created, "in_progress") => State::Between,
            (state, "output_item.added") => {
                reading.require(
                    "CC-46.1",
                    !matches!(state, State::Created),
                    "response.in_progress is missing",
                );
                reading.require(
                    "CC-48",
                    !matches!(state, State::Item(_)),
                    "an item is added before the last is done",
                );
                self.check_index(event, reading);
                State::Item(Item::open(&event["item"], reading))
            }
            (State::Item(item), "output_item.done") => {
                self.check_index(event, reading);
                item.close(&event["item"], reading);
                self.output.push(event["item"].clone());
                State::Between
            }
            (State::Item(mut item), _) => {
                self.check_index(event, reading);
                item.step(kind, event, reading);
                State::Item(item)
            }
            (state, _) => {
                reading.breaks("CC-45", format_args!("{kind} comes outside any item"));
                state
            }
        };
    }

    fn end(&self, reading: &mut Reading) {
        let rule = if matches!(self.state, State::Failing) { "CC-51" } else { "CC-49" };
        reading.require(
            rule,
            matches!(self.state, State::Ended),
            "the stream ends without a terminal event",
        );
    }
}
