//! `POST /v1/responses`: writing the answer.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::store::{History, Store, Stored};
use crate::gateway::api::json::Object;
use crate::gateway::api::{Encoder, Family, error_body, unix_seconds, write_typed};
use crate::gateway::conversation::{
    Call, Finish, Form, Message, Output, Part, Role, StopReason, new_id,
};
use crate::gateway::error::{Error, Kind};
use crate::gateway::limiter::deltas;

/// The request's fields that a response repeats, with their defaults.
const ECHOED: [(&str, &str); 10] = [
    ("instructions", "null"),
    ("tools", "[]"),
    ("tool_choice", "\"auto\""),
    ("parallel_tool_calls", "true"),
    ("metadata", "null"),
    ("temperature", "null"),
    ("top_p", "null"),
    ("max_output_tokens", "null"),
    ("previous_response_id", "null"),
    ("store", "true"),
];

pub(super) struct Events {
    id: String,
    model: String,
    /// The fields of the response object that never change, as the start of that object.
    head: String,
    sequence: u64,
    /// The items that are done, and the text or reasoning that is being written.
    done: Vec<Item>,
    open: Option<Item>,
    /// Where to keep the response, and the input that led to it.
    keep: Option<(Arc<Store>, History)>,
}

struct Item {
    id: String,
    content: Output,
    status: &'static str,
}

/// The names that text and reasoning use for the same steps.
struct Prose {
    part: [&'static str; 2],
    text: [&'static str; 2],
}

const TEXT: Prose = Prose {
    part: ["response.content_part.added", "response.content_part.done"],
    text: ["response.output_text.delta", "response.output_text.done"],
};
const REASONING: Prose = Prose {
    part: ["response.reasoning_summary_part.added", "response.reasoning_summary_part.done"],
    text: ["response.reasoning_summary_text.delta", "response.reasoning_summary_text.done"],
};

/// Any event. Only the fields that are set are written.
#[derive(Default, Serialize)]
struct Fields<'a> {
    sequence_number: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    item_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_index: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary_index: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delta: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    logprobs: Option<[u8; 0]>,
    #[serde(flatten)]
    rest: Option<Value>,
}

impl Events {
    pub fn new(request: &Object, model: String, keep: Option<(Arc<Store>, History)>) -> Self {
        let (id, created) = (new_id("resp_"), unix_seconds());
        let mut head = format!(r#"{{"id":"{id}","object":"response","created_at":{created},"#);
        for (key, default) in ECHOED {
            head.extend(["\"", key, "\":"]);
            // An event is one line, and a raw line break in JSON is only ever white space.
            let value = request.get(key).map_or(default, |value| value.text());
            head.extend(value.split('\n').flat_map(|line| line.split('\r')).chain([","]));
        }
        Self { id, model, head, sequence: 0, done: Vec::new(), open: None, keep }
    }

    fn event(&mut self, name: &str, fields: Fields, out: &mut Vec<u8>) {
        write_typed(out, name, Fields { sequence_number: self.sequence, ..fields });
        self.sequence += 1;
    }

    /// The response object. `ending` holds the fields that differ from one in progress.
    fn response(&self, ending: Value) -> Box<RawValue> {
        let output = Vec::from_iter(self.done.iter().map(Item::json));
        let mut tail = json!({
            "model": self.model,
            "status": "in_progress",
            "error": null,
            "incomplete_details": null,
            "usage": null,
        });
        tail["output"] = output.into();
        for (key, value) in ending.as_object().into_iter().flatten() {
            tail[key] = value.clone();
        }
        RawValue::from_string([&self.head, &tail.to_string()[1..]].concat())
            .expect("both halves are JSON fields")
    }

    fn item_event(&mut self, name: &str, item: &Item, out: &mut Vec<u8>) {
        let rest = Some(json!({"item": item.json()}));
        self.event(
            name,
            Fields { output_index: Some(self.done.len()), rest, ..Fields::default() },
            out,
        );
    }

    /// The fields that place an event within `item`.
    fn within<'a>(&self, item: &'a Item) -> Fields<'a> {
        Fields {
            output_index: Some(self.done.len()),
            item_id: Some(&item.id),
            content_index: matches!(item.content, Output::Text(_)).then_some(0),
            summary_index: matches!(item.content, Output::Reasoning(_)).then_some(0),
            ..Fields::default()
        }
    }

    fn prose(&mut self, kind: fn(String) -> Output, delta: &str, out: &mut Vec<u8>) {
        let empty = kind(String::new());
        let mut item = match self
            .open
            .take_if(|open| std::mem::discriminant(&open.content) == std::mem::discriminant(&empty))
        {
            Some(item) => item,
            None => {
                let item = self.start(empty, out);
                let rest = Some(json!({"part": item.part()}));
                self.event(item.prose().part[0], Fields { rest, ..self.within(&item) }, out);
                item
            }
        };
        let fields = self.within(&item);
        self.event(
            item.prose().text[0],
            Fields { delta: Some(delta), logprobs: fields.content_index.map(|_| []), ..fields },
            out,
        );
        if let Output::Text(text) | Output::Reasoning(text) = &mut item.content {
            text.push_str(delta);
        }
        self.open = Some(item);
    }

    fn call(&mut self, call: &Call, out: &mut Vec<u8>) {
        let mut item =
            self.start(Output::Call(Call { arguments: String::new(), ..call.clone() }), out);
        let streamed = match call.form {
            Form::Function => {
                Some(("response.function_call_arguments", "arguments", call.arguments.clone()))
            }
            Form::Freeform => {
                Some(("response.custom_tool_call_input", "input", call.input().unwrap_or_default()))
            }
            Form::Search => None,
        };
        if let Some((name, key, text)) = streamed {
            for delta in deltas(&text) {
                self.event(
                    &format!("{name}.delta"),
                    Fields { delta: Some(delta), ..self.within(&item) },
                    out,
                );
            }
            let rest = Some(json!({"name": call.name.bare, key: text}));
            self.event(&format!("{name}.done"), Fields { rest, ..self.within(&item) }, out);
        }
        item.content = Output::Call(call.clone());
        self.end(item, "completed", out);
    }

    fn start(&mut self, content: Output, out: &mut Vec<u8>) -> Item {
        self.end_prose("completed", out);
        let prefix = match &content {
            Output::Text(_) => "msg_",
            Output::Reasoning(_) => "rs_",
            Output::Call(Call { form: Form::Function, .. }) => "fc_",
            Output::Call(Call { form: Form::Freeform, .. }) => "ctc_",
            Output::Call(Call { form: Form::Search, .. }) => "tsc_",
        };
        let item = Item { id: new_id(prefix), content, status: "in_progress" };
        self.item_event("response.output_item.added", &item, out);
        item
    }

    fn end_prose(&mut self, status: &'static str, out: &mut Vec<u8>) {
        let Some(item) = self.open.take() else { return };
        let (part, fields) = (item.part(), self.within(&item));
        let (rest, logprobs) =
            (Some(json!({"text": part["text"]})), fields.content_index.map(|_| []));
        self.event(item.prose().text[1], Fields { rest, logprobs, ..fields }, out);
        self.event(
            item.prose().part[1],
            Fields { rest: Some(json!({"part": part})), ..self.within(&item) },
            out,
        );
        self.end(item, status, out);
    }

    fn end(&mut self, item: Item, status: &'static str, out: &mut Vec<u8>) {
        let item = Item { status, ..item };
        self.item_event("response.output_item.done", &item, out);
        self.done.push(item);
    }

    /// Ends the last item, and stores the response if the client wants that.
    fn conclude(&mut self, finish: &Finish, out: &mut Vec<u8>) -> Box<RawValue> {
        let status = status(finish);
        let usage = finish.usage;
        if let Some(model) = &finish.answered_by {
            self.model.clone_from(model);
        }
        self.end_prose(status, out);
        let response = self.response(json!({
            "status": status,
            "incomplete_details": (finish.reason == StopReason::Length).then(|| json!({
                "reason": "max_output_tokens",
            })),
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
                "total_tokens": usage.input.saturating_add(usage.output),
                "estimated": usage.estimated,
            },
        }));
        if let Some((store, input)) = self.keep.take() {
            let output = self.done.drain(..).map(Item::into_stored).collect();
            store.insert(Stored {
                id: self.id.clone(),
                body: response.get().to_owned().into(),
                input,
                output,
            });
        }
        response
    }
}

impl Encoder for Events {
    fn open(&mut self, _: u64, out: &mut Vec<u8>) {
        let response = self.response(Value::Null);
        for name in ["response.created", "response.in_progress"] {
            self.event(name, Fields { response: Some(&response), ..Fields::default() }, out);
        }
    }

    fn output(&mut self, output: &Output, out: &mut Vec<u8>) {
        match output {
            Output::Text(text) => self.prose(Output::Text, text, out),
            Output::Reasoning(text) => self.prose(Output::Reasoning, text, out),
            Output::Call(call) => self.call(call, out),
        }
    }

    fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.event("keepalive", Fields::default(), out);
    }

    fn close(&mut self, finish: &Finish, out: &mut Vec<u8>) {
        let response = self.conclude(finish, out);
        self.event(
            &format!("response.{}", status(finish)),
            Fields { response: Some(&response), ..Fields::default() },
            out,
        );
    }

    /// The SDKs raise on `error`, some from its top level and some from within. Codex reads only
    /// `response.failed`, where it retries any code that it does not know.
    fn fail(&mut self, error: &Error, out: &mut Vec<u8>) {
        let mut body = error_body(error, Family::OpenAi);
        for key in ["code", "message", "param"] {
            body[key] = body["error"][key].clone();
        }
        self.event("error", Fields { rest: Some(body), ..Fields::default() }, out);
        let code = match error.kind {
            Kind::PromptTooLong | Kind::QuotaSpent | Kind::RateLimited => error.kind.code(),
            kind if kind.is_retryable() => "server_error",
            _ => "invalid_prompt",
        };
        let wait = error
            .retry_after
            .map_or(String::new(), |wait| format!("; try again in {}s", wait.as_secs()));
        let response = self.response(json!({
            "status": "failed",
            "error": {"code": code, "message": format!("{error}{wait}")},
        }));
        self.event(
            "response.failed",
            Fields { response: Some(&response), ..Fields::default() },
            out,
        );
    }

    fn whole(&mut self, outputs: &[Output], finish: &Finish) -> Vec<u8> {
        let mut unsent = Vec::new();
        outputs.iter().for_each(|output| self.output(output, &mut unsent));
        Box::<str>::from(self.conclude(finish, &mut unsent)).into_string().into_bytes()
    }

    /// Codex knows this code only in `response.failed`. If it is compacting, it then trims and retries.
    fn streams(&self, error: &Error) -> bool {
        error.kind == Kind::PromptTooLong
    }
}

impl Item {
    fn prose(&self) -> Prose {
        if let Output::Reasoning(_) = self.content { REASONING } else { TEXT }
    }

    fn part(&self) -> Value {
        match &self.content {
            Output::Text(text) => {
                json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
            }
            Output::Reasoning(text) => json!({"type": "summary_text", "text": text}),
            Output::Call(_) => Value::Null,
        }
    }

    fn json(&self) -> Value {
        let Self { id, status, .. } = self;
        let parts = || Vec::from_iter((*status != "in_progress").then(|| self.part()));
        let call = match &self.content {
            Output::Text(_) => {
                return json!({
                    "id": id,
                    "type": "message",
                    "role": "assistant",
                    "status": status,
                    "content": parts(),
                });
            }
            Output::Reasoning(_) => {
                return json!({"id": id, "type": "reasoning", "summary": parts()});
            }
            Output::Call(call) => call,
        };
        let mut item = match call.form {
            Form::Function => {
                json!({"id": id, "type": "function_call", "arguments": call.arguments})
            }
            Form::Freeform => {
                json!({
                    "id": id,
                    "type": "custom_tool_call",
                    "input": call.input().unwrap_or_default(),
                })
            }
            Form::Search => {
                let arguments = serde_json::from_str(&call.arguments).unwrap_or(json!({}));
                json!({
                    "id": id,
                    "type": "tool_search_call",
                    "execution": "client",
                    "arguments": arguments,
                })
            }
        };
        (item["status"], item["call_id"]) = (json!(status), json!(call.id));
        if call.form != Form::Search {
            item["name"] = json!(call.name.bare);
        }
        if let Some(namespace) = &call.name.namespace {
            item["namespace"] = json!(namespace);
        }
        item
    }

    fn into_stored(self) -> (String, Option<Arc<Message>>) {
        let part = match self.content {
            Output::Text(text) => Some(Part::Text(text)),
            Output::Call(call) => Some(Part::Call(call)),
            Output::Reasoning(_) => None,
        };
        (self.id, part.map(|part| Message::new(Role::Assistant, vec![part])))
    }
}

fn status(finish: &Finish) -> &'static str {
    if finish.reason == StopReason::Length { "incomplete" } else { "completed" }
}
