//! `POST /v1/messages`: writing the answer.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::gateway::api::{Encoder, Family, error_body, write_json, write_typed};
use crate::gateway::conversation::{Finish, Output, StopReason, new_id};
use crate::gateway::error::Error;
use crate::gateway::limiter::deltas;
use crate::sse;

/// Clients keep a thinking block only if it has a signature. Past thinking is never read back.
const SIGNATURE: &str = "unsigned";

pub(super) struct MessagesEncoder {
    id: String,
    model: String,
    /// Whether `model` has changed since a stream said it.
    has_model_changed: bool,
    /// How many blocks have ended, which is the index of the open one.
    index: usize,
    open: Option<Prose>,
    /// The client wants a thinking block's signature, and not its text.
    omits_thinking: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Prose {
    Thinking,
    Text,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Thinking { thinking: &'a str, signature: &'a str },
    Text { text: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Delta<'a> {
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: &'a str },
    #[serde(rename = "signature_delta")]
    Signature { signature: &'a str },
    #[serde(rename = "text_delta")]
    Text { text: &'a str },
    #[serde(rename = "input_json_delta")]
    Input { partial_json: &'a str },
}

#[derive(Serialize)]
struct Message<'a> {
    id: &'a str,
    r#type: &'a str,
    role: &'a str,
    model: &'a str,
    content: Vec<Block<'a>>,
    #[serde(flatten)]
    stop: Value,
    usage: Value,
}

impl MessagesEncoder {
    pub fn new(model: &str, omits_thinking: bool) -> Self {
        Self {
            id: new_id("msg_"),
            model: model.into(),
            has_model_changed: false,
            index: 0,
            open: None,
            omits_thinking,
        }
    }

    fn message<'a>(&'a self, content: Vec<Block<'a>>, stop: Value, usage: Value) -> Message<'a> {
        Message {
            id: &self.id,
            r#type: "message",
            role: "assistant",
            model: &self.model,
            content,
            stop,
            usage,
        }
    }

    fn start(&mut self, block: Block, out: &mut Vec<u8>) {
        self.end_prose(out);
        write_typed(
            out,
            "content_block_start",
            json!({"index": self.index, "content_block": block}),
        );
    }

    fn delta(&self, delta: Delta, out: &mut Vec<u8>) {
        #[derive(Serialize)]
        struct Fields<'a> {
            index: usize,
            delta: Delta<'a>,
        }
        write_typed(out, "content_block_delta", Fields { index: self.index, delta });
    }

    fn end_prose(&mut self, out: &mut Vec<u8>) {
        let Some(prose) = self.open.take() else { return };
        if prose == Prose::Thinking {
            self.delta(Delta::Signature { signature: SIGNATURE }, out);
        }
        self.stop(out);
    }

    fn stop(&mut self, out: &mut Vec<u8>) {
        write_typed(out, "content_block_stop", json!({"index": self.index}));
        self.index += 1;
    }
}

impl Encoder for MessagesEncoder {
    fn name_model(&mut self, model: &str) {
        self.model = model.to_owned();
        self.has_model_changed = true;
    }

    fn open(&mut self, input_tokens: u64, out: &mut Vec<u8>) {
        self.has_model_changed = false;
        let usage = json!({"input_tokens": input_tokens, "output_tokens": 0});
        let message =
            self.message(Vec::new(), json!({"stop_reason": null, "stop_sequence": null}), usage);
        write_typed(out, "message_start", json!({"message": message}));
    }

    fn output(&mut self, output: &Output, out: &mut Vec<u8>) {
        let (prose, empty, delta) = match output {
            Output::Text(text) => (Prose::Text, Block::Text { text: "" }, Delta::Text { text }),
            Output::Reasoning(thinking) => (
                Prose::Thinking,
                Block::Thinking { thinking: "", signature: "" },
                Delta::Thinking { thinking },
            ),
            Output::Call(call) => {
                self.start(
                    Block::ToolUse { id: &call.id, name: &call.name.bare, input: object("{}") },
                    out,
                );
                deltas(&call.arguments)
                    .for_each(|partial_json| self.delta(Delta::Input { partial_json }, out));
                return self.stop(out);
            }
        };
        if self.open != Some(prose) {
            self.start(empty, out);
            self.open = Some(prose);
        }
        if prose == Prose::Thinking && self.omits_thinking {
            return;
        }
        self.delta(delta, out);
    }

    fn keep_alive(&mut self, out: &mut Vec<u8>) {
        write_typed(out, "ping", json!({}));
    }

    fn close(&mut self, finish: &Finish, out: &mut Vec<u8>) {
        self.end_prose(out);
        let mut delta = stop(finish);
        if self.has_model_changed {
            delta["model"] = json!(self.model);
        }
        write_typed(out, "message_delta", json!({"delta": delta, "usage": usage(finish)}));
        write_typed(out, "message_stop", json!({}));
    }

    fn fail(&mut self, error: &Error, out: &mut Vec<u8>) {
        sse::encode(out, Some("error"), |out| {
            write_json(out, &error_body(error, Family::Anthropic))
        });
    }

    fn whole(&mut self, outputs: &[Output], finish: &Finish) -> Vec<u8> {
        let content = outputs.iter().map(|output| match output {
            Output::Text(text) => Block::Text { text },
            Output::Reasoning(thinking) => {
                let thinking = if self.omits_thinking { "" } else { thinking };
                Block::Thinking { thinking, signature: SIGNATURE }
            }
            Output::Call(call) => Block::ToolUse {
                id: &call.id,
                name: &call.name.bare,
                input: object(&call.arguments),
            },
        });
        let mut body = Vec::new();
        write_json(&mut body, &self.message(content.collect(), stop(finish), usage(finish)));
        body
    }
}

fn object(arguments: &str) -> &RawValue {
    serde_json::from_str(arguments).expect("the bridge emits only calls that parse")
}

fn stop(finish: &Finish) -> Value {
    let (reason, sequence) = match &finish.reason {
        StopReason::End => ("end_turn", None),
        StopReason::StopString(matched) => ("stop_sequence", Some(matched)),
        StopReason::Length => ("max_tokens", None),
        StopReason::Calls => ("tool_use", None),
    };
    json!({"stop_reason": reason, "stop_sequence": sequence})
}

fn usage(Finish { usage, .. }: &Finish) -> Value {
    json!({
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "estimated": usage.estimated,
    })
}
