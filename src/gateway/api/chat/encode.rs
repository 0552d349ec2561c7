//! `POST /v1/chat/completions`: writing the answer.

use serde::Serialize;
use serde_json::{Value, json};

use crate::gateway::api::{Encoder, Family, error_body, unix_seconds, write_json};
use crate::gateway::conversation::{Call, Finish, Form, Output, StopReason, Usage, new_id};
use crate::gateway::error::Error;
use crate::gateway::limiter::deltas;
use crate::sse;

pub(super) struct ChatEncoder {
    id: String,
    created: u64,
    /// `id`, `created` and `model`, which every chunk repeats, as the start of an object.
    head: String,
    include_usage: bool,
    calls: usize,
}

/// One JSON field, as an object.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Delta<'a> {
    Content(&'a str),
    ReasoningContent(&'a str),
    ToolCalls([Value; 1]),
}

impl ChatEncoder {
    pub fn new(model: &str, include_usage: bool) -> Self {
        let id = new_id("chatcmpl-");
        let mut encoder =
            Self { id, created: unix_seconds(), head: String::new(), include_usage, calls: 0 };
        encoder.name_model(model);
        encoder
    }

    /// This is the gateway's hottest path, so only the delta goes through a serialiser.
    fn chunk(&self, delta: &impl Serialize, finish_reason: Option<&str>, out: &mut Vec<u8>) {
        sse::encode(out, None, |out| {
            out.extend_from_slice(self.head.as_bytes());
            out.extend_from_slice(br#""chat.completion.chunk","choices":[{"index":0,"delta":"#);
            write_json(out, delta);
            out.extend_from_slice(br#","finish_reason":"#);
            write_json(out, &finish_reason);
            out.extend_from_slice(if self.include_usage { br#"}],"usage":null}"# } else { b"}]}" });
        });
    }

    fn with_usage(&self, object: &str, choices: &Value, usage: &Usage, out: &mut Vec<u8>) {
        let usage = json!({
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "total_tokens": usage.input.saturating_add(usage.output),
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
            "estimated": usage.estimated,
        });
        out.extend_from_slice(
            format!(r#"{}"{object}","choices":{choices},"usage":{usage}}}"#, self.head).as_bytes(),
        );
    }
}

impl Encoder for ChatEncoder {
    fn name_model(&mut self, model: &str) {
        let Self { id, created, .. } = self;
        let model = Value::from(model);
        self.head = format!(r#"{{"id":"{id}","created":{created},"model":{model},"object":"#);
    }

    fn open(&mut self, _: u64, out: &mut Vec<u8>) {
        self.chunk(&json!({"role": "assistant", "content": ""}), None, out);
    }

    fn output(&mut self, output: &Output, out: &mut Vec<u8>) {
        let call = match output {
            Output::Text(text) => return self.chunk(&Delta::Content(text), None, out),
            Output::Reasoning(text) => {
                return self.chunk(&Delta::ReasoningContent(text), None, out);
            }
            Output::Call(call) => call,
        };
        let index = self.calls;
        let mut start = call_json(call, "");
        start["index"] = index.into();
        let (kind, key) = call_keys(call);
        let text = call.client_text();
        let arguments = deltas(&text).map(|piece| json!({"index": index, kind: {key: piece}}));
        for delta in [start].into_iter().chain(arguments) {
            self.chunk(&Delta::ToolCalls([delta]), None, out);
        }
        self.calls += 1;
    }

    fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.chunk(&json!({}), None, out);
    }

    fn close(&mut self, finish: &Finish, out: &mut Vec<u8>) {
        self.chunk(&json!({}), Some(finish_reason(finish)), out);
        if self.include_usage {
            sse::encode(out, None, |out| {
                self.with_usage("chat.completion.chunk", &json!([]), &finish.usage, out)
            });
        }
        done(out);
    }

    fn fail(&mut self, error: &Error, out: &mut Vec<u8>) {
        sse::encode(out, None, |out| write_json(out, &error_body(error, Family::OpenAi)));
        done(out);
    }

    fn whole(&mut self, outputs: &[Output], finish: &Finish) -> Vec<u8> {
        let mut text = String::new();
        let mut reasoning = String::new();
        let mut calls = Vec::new();
        for output in outputs {
            match output {
                Output::Text(more) => text += more,
                Output::Reasoning(more) => reasoning += more,
                Output::Call(call) => calls.push(call_json(call, &call.client_text())),
            }
        }
        let content = (!text.is_empty() || calls.is_empty()).then_some(text);
        let mut message = json!({"role": "assistant", "content": content, "refusal": null});
        if !reasoning.is_empty() {
            message["reasoning_content"] = reasoning.into();
        }
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
        let choices = json!([{
            "index": 0,
            "message": message,
            "logprobs": null,
            "finish_reason": finish_reason(finish),
        }]);
        let mut body = Vec::new();
        self.with_usage("chat.completion", &choices, &finish.usage, &mut body);
        body
    }
}

/// The type of a call, and the key of its arguments.
fn call_keys(call: &Call) -> (&'static str, &'static str) {
    if call.form == Form::Freeform { ("custom", "input") } else { ("function", "arguments") }
}

fn call_json(call: &Call, arguments: &str) -> Value {
    let (kind, key) = call_keys(call);
    json!({"id": call.id, "type": kind, kind: {"name": call.name.bare, key: arguments}})
}

fn finish_reason(finish: &Finish) -> &'static str {
    match finish.reason {
        StopReason::End | StopReason::StopString(_) => "stop",
        StopReason::Length => "length",
        StopReason::Calls => "tool_calls",
    }
}

fn done(out: &mut Vec<u8>) {
    sse::encode(out, None, |out| out.extend_from_slice(b"[DONE]"));
}
