//! Reads Chat Completions.
//!
//! ```text
//! Start --role--> Open --finish_reason--> Finished --usage--> Counted --[DONE]--> Done
//!                  `--error--> Failed --[DONE]--> Done
//! ```

use serde_json::{Value, json};

use super::grammar::Grammar;
use super::reading::Shape::{Count, Is, List, Name, Object, Present, Text, TextOrNull};
use super::reading::{Reading, Shape, items, text};
use crate::sse;

const HEAD: &[(&str, Shape)] =
    &[("id", Name), ("created", Count), ("model", Text), ("choices", List)];
const CALL: &[(&str, Shape)] = &[("id", Name), ("type", Is("function")), ("function.name", Name)];
pub(super) const ERROR: &[(&str, Shape)] =
    &[("error.param", TextOrNull), ("error.code", TextOrNull)];
const USAGE: &[&str] = &["prompt_tokens", "completion_tokens", "total_tokens"];

/// A `created` past this, the year 5138, is in milliseconds.
const LATEST_SECOND: u64 = 100_000_000_000;

pub fn read_body(body: &Value, reading: &mut Reading) {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    reading.identify(body);
    reading.require_fields("CC-33", "the completion", body, HEAD);
    reading.require_fields("CC-33", "the completion", body, &[("object", Is("chat.completion"))]);
    reading.require(
        "CC-33",
        body["created"].as_u64() < Some(LATEST_SECOND),
        "`created` is not in seconds",
    );
    let fields = [
        ("index", Count),
        ("finish_reason", Name),
        ("message.role", Is("assistant")),
        ("message.content", TextOrNull),
    ];
    reading.require_fields("CC-33", "the choice", choice, &fields);
    reading.require_fields(
        "CC-33.1",
        "the choice",
        choice,
        &[("logprobs", Present), ("message.refusal", Present)],
    );
    let calls = items(&message["tool_calls"]);
    reading.require(
        "CC-33.1",
        !calls.is_empty() || message.get("tool_calls").is_none(),
        "`tool_calls` is there but empty",
    );
    // Tabbit reports no usage, so a gateway may leave it out. Declaring `usage` makes it due.
    if !body["usage"].is_null() {
        reading.count("CC-33.1", &body["usage"], USAGE);
    }
    add_text(message, reading);
    for call in calls {
        if call["type"] == "custom" {
            let fields = [("id", Name), ("custom.name", Name), ("custom.input", Text)];
            reading.require_fields("CC-33", "a custom call", call, &fields);
            let custom = &call["custom"];
            let call =
                json!({ "id": call["id"], "name": custom["name"], "input": custom["input"] });
            reading.calls.push(call);
            continue;
        }
        reading.require_fields("CC-33", "a call", call, CALL);
        reading.require_fields("CC-33", "a call", call, &[("function.arguments", Text)]);
        reading.add_call(
            &call["id"],
            &call["function"]["name"],
            text(&call["function"]["arguments"]),
        );
    }
    match choice["finish_reason"].as_str() {
        Some(reason) => reading.conclude("CC-37", reason),
        // The missing field is noted above, and other cases can still read the message.
        None if message.is_object() => reading.conclude("CC-37", reading.natural_finish()),
        None => {}
    }
}

fn add_text(message: &Value, reading: &mut Reading) {
    reading.text += text(&message["content"]);
    reading.reasoning += text(message.get("reasoning_content").unwrap_or(&message["reasoning"]));
}

pub struct Stream {
    state: State,
    wants_usage: bool,
    /// The id, created and model of the first chunk.
    head: Option<[Value; 3]>,
    /// The first delta of the call under way, and its arguments so far.
    call: Option<(Value, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Start,
    Open,
    Finished,
    Counted,
    Failed,
    Done,
}

impl Stream {
    pub fn new(wants_usage: bool) -> Self {
        Self { state: State::Start, wants_usage, head: None, call: None }
    }

    fn chunk(&mut self, chunk: &Value, reading: &mut Reading) {
        reading.require_fields("CC-34", "a chunk", chunk, HEAD);
        reading.require_fields(
            "CC-34",
            "a chunk",
            chunk,
            &[("object", Is("chat.completion.chunk"))],
        );
        let head = ["id", "created", "model"].map(|key| &chunk[key]);
        let first = self.head.get_or_insert_with(|| {
            reading.identify(chunk);
            head.map(Value::clone)
        });
        reading.require("CC-34", first[0] == *head[0], "the id changes between chunks");
        let is_steady = first.each_ref()[1..] == head[1..];
        reading.require("CC-34.1", is_steady, "created or model changes between chunks");
        reading.require("CC-38", self.state != State::Counted, "a chunk follows the usage chunk");
        match chunk["choices"].get(0) {
            Some(choice) => {
                let null_usage = chunk.get("usage").is_some_and(Value::is_null);
                reading.require(
                    "CC-38.1",
                    null_usage || !self.wants_usage,
                    "an earlier chunk lacks `usage: null`",
                );
                self.choice(choice, reading);
            }
            None => {
                reading.require(
                    "CC-38.1",
                    self.wants_usage,
                    "a chunk without choices was not asked for",
                );
                reading.count("CC-38", &chunk["usage"], USAGE);
                if self.state == State::Finished {
                    self.state = State::Counted;
                }
            }
        }
    }

    fn choice(&mut self, choice: &Value, reading: &mut Reading) {
        let fields = [("index", Count), ("delta", Object)];
        reading.require_fields("CC-34", "a chunk's choice", choice, &fields);
        let fields = [("finish_reason", TextOrNull)];
        reading.require_fields("CC-34.1", "a chunk's choice", choice, &fields);
        let delta = &choice["delta"];
        let reason = choice["finish_reason"].as_str();
        match self.state {
            State::Start => {
                reading.require(
                    "CC-35",
                    delta["role"] == "assistant",
                    "the first chunk has no role",
                );
                self.state = State::Open;
            }
            State::Open => {
                reading.require("CC-35", delta["role"].is_null(), "the role is sent twice")
            }
            _ if reason.is_some() => reading.breaks("CC-35", "a second finish reason is sent"),
            _ => reading.breaks("CC-35", "a delta follows the finish reason"),
        }
        add_text(delta, reading);
        for part in items(&delta["tool_calls"]) {
            self.call_delta(part, reading);
        }
        match reason {
            Some(reason) => {
                self.close_call(reading);
                reading.conclude("CC-37", reason);
                self.state = State::Finished;
            }
            None => {
                reading.keepalives +=
                    usize::from(delta.as_object().is_some_and(|delta| delta.is_empty()))
            }
        }
    }

    fn call_delta(&mut self, part: &Value, reading: &mut Reading) {
        let index = &part["index"];
        let arguments = text(&part["function"]["arguments"]);
        reading.require_fields("CC-36", "a call delta", part, &[("index", Count)]);
        match &mut self.call {
            Some((first, joined))
                if first["index"] == *index
                    && [&Value::Null, &first["id"]].contains(&&part["id"]) =>
            {
                let repeats = !part["id"].is_null() || !text(&part["function"]["name"]).is_empty();
                reading.require("CC-36", !repeats, "a later delta repeats the call's id or name");
                *joined += arguments;
            }
            _ => {
                self.close_call(reading);
                let next = reading.calls.len();
                reading.require(
                    "CC-36",
                    *index == next,
                    format_args!("call {next} has the index {index}"),
                );
                reading.require_fields("CC-36", "a call's first delta", part, CALL);
                self.call = Some((part.clone(), arguments.to_owned()));
            }
        }
    }

    fn close_call(&mut self, reading: &mut Reading) {
        if let Some((first, arguments)) = self.call.take() {
            reading.add_call(&first["id"], &first["function"]["name"], &arguments);
        }
    }
}

impl Grammar for Stream {
    fn step(&mut self, frame: &sse::Event, event: &Value, reading: &mut Reading) {
        reading.require("CC-34", frame.name == "message", "a frame has an event line");
        if self.state == State::Done {
            reading.breaks("CC-35", "a frame follows [DONE]");
        } else if frame.data == "[DONE]" {
            self.close_call(reading);
            let ended = !matches!(self.state, State::Start | State::Open);
            reading.require("CC-35", ended, "[DONE] comes with no finish reason");
            reading.require(
                "CC-38",
                !self.wants_usage || self.state != State::Finished,
                "no usage chunk comes last",
            );
            self.state = State::Done;
        } else if self.state == State::Failed {
            let unfinished = event["choices"][0]["finish_reason"].is_null();
            reading.require("CC-39", unfinished, "a finish reason follows the error");
            reading.breaks("CC-39.1", "a frame other than [DONE] follows the error");
        } else if event["error"].is_null() {
            self.chunk(event, reading);
        } else {
            self.close_call(reading);
            reading.require(
                "CC-39",
                reading.finish.is_none(),
                "a failed stream has a finish reason",
            );
            reading.require_error(event, ERROR);
            reading.error = Some(event["error"].clone());
            self.state = State::Failed;
        }
    }

    fn end(&self, reading: &mut Reading) {
        let rule = if self.state == State::Failed { "CC-39.1" } else { "CC-35" };
        reading.require(rule, self.state == State::Done, "the stream ends without [DONE]");
    }
}
