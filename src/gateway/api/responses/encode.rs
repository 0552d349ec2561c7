//! `POST /v1/responses`: writing the answer.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::echo;
use super::item::{self, Content, Item, Prose, Status};
use super::store::{History, Store, Stored};
use crate::gateway::api::json::Object;
use crate::gateway::api::{Encoder, Family, error_body, unix_seconds, write_typed};
use crate::gateway::conversation::{Call, Finish, Form, Output, StopReason, new_id};
use crate::gateway::error::{Error, Kind};
use crate::gateway::limiter::deltas;

pub(super) struct ResponsesEncoder {
    id: String,
    model: String,
    /// The fields of the response object that never change, as the start of that object.
    head: String,
    sequence: u64,
    done: Vec<Item>,
    /// The text or reasoning that is being written.
    open: Option<Item>,
    /// For a compaction, the text so far. It is sent as one item, at the end.
    summary: Option<String>,
    /// Where to keep the response, and the input that led to it.
    keep: Option<(Arc<Store>, History)>,
}

/// The names that text and reasoning use for the same steps.
struct ProseEvents {
    part_added: &'static str,
    delta: &'static str,
    done: &'static str,
    part_done: &'static str,
}

fn events_of(prose: Prose) -> ProseEvents {
    match prose {
        Prose::Text => ProseEvents {
            part_added: "response.content_part.added",
            delta: "response.output_text.delta",
            done: "response.output_text.done",
            part_done: "response.content_part.done",
        },
        Prose::Reasoning => ProseEvents {
            part_added: "response.reasoning_summary_part.added",
            delta: "response.reasoning_summary_text.delta",
            done: "response.reasoning_summary_text.done",
            part_done: "response.reasoning_summary_part.done",
        },
    }
}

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

impl ResponsesEncoder {
    pub fn new(
        request: &Object,
        model: &str,
        keep: Option<(Arc<Store>, History)>,
        is_compaction: bool,
    ) -> Result<Self, Error> {
        let id = new_id("resp_");
        let created = unix_seconds();
        let settings = echo::settings(request)?;
        Ok(Self {
            head: format!(r#"{{"id":"{id}","object":"response","created_at":{created},{settings}"#),
            id,
            model: model.to_owned(),
            sequence: 0,
            done: Vec::new(),
            open: None,
            summary: is_compaction.then(String::new),
            keep,
        })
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
            "completed_at": null,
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
            content_index: matches!(item.content, Content::Prose(Prose::Text, _)).then_some(0),
            summary_index: matches!(item.content, Content::Prose(Prose::Reasoning, _)).then_some(0),
            ..Fields::default()
        }
    }

    fn prose(&mut self, prose: Prose, delta: &str, out: &mut Vec<u8>) {
        let events = events_of(prose);
        let is_same =
            |open: &mut Item| matches!(open.content, Content::Prose(its, _) if its == prose);
        let mut item = self.open.take_if(is_same).unwrap_or_else(|| {
            let item = self.start(Content::Prose(prose, String::new()), out);
            let rest = Some(json!({"part": prose.part("")}));
            self.event(events.part_added, Fields { rest, ..self.within(&item) }, out);
            item
        });
        let logprobs = (prose == Prose::Text).then_some([]);
        self.event(
            events.delta,
            Fields { delta: Some(delta), logprobs, ..self.within(&item) },
            out,
        );
        if let Content::Prose(_, text) = &mut item.content {
            text.push_str(delta);
        }
        self.open = Some(item);
    }

    fn call(&mut self, call: &Call, out: &mut Vec<u8>) {
        let item = self.start(Content::Call(call.clone()), out);
        let (events, key) = match call.form {
            Form::Function => ("response.function_call_arguments", "arguments"),
            form if form.is_freeform() => ("response.custom_tool_call_input", "input"),
            // The others are whole from the start.
            _ => return self.end(item, Status::Completed, out),
        };
        let text = call.client_text();
        for delta in deltas(&text) {
            let fields = Fields { delta: Some(delta), ..self.within(&item) };
            self.event(&format!("{events}.delta"), fields, out);
        }
        let rest = Some(json!({"name": call.name.bare, key: text}));
        self.event(&format!("{events}.done"), Fields { rest, ..self.within(&item) }, out);
        self.end(item, Status::Completed, out);
    }

    fn start(&mut self, content: Content, out: &mut Vec<u8>) -> Item {
        self.end_prose(Status::Completed, out);
        let item = Item::new(content);
        self.item_event("response.output_item.added", &item, out);
        item
    }

    fn end_prose(&mut self, status: Status, out: &mut Vec<u8>) {
        let Some(item) = self.open.take() else { return };
        if let Content::Prose(prose, text) = &item.content {
            let events = events_of(*prose);
            let logprobs = (*prose == Prose::Text).then_some([]);
            let rest = Some(json!({"text": text}));
            self.event(events.done, Fields { rest, logprobs, ..self.within(&item) }, out);
            let rest = Some(json!({"part": prose.part(text)}));
            self.event(events.part_done, Fields { rest, ..self.within(&item) }, out);
        }
        self.end(item, status, out);
    }

    fn end(&mut self, item: Item, status: Status, out: &mut Vec<u8>) {
        let item = Item { status, ..item };
        self.item_event("response.output_item.done", &item, out);
        self.done.push(item);
    }

    /// Ends the last item, and stores the response if the client wants that.
    fn conclude(&mut self, finish: &Finish, out: &mut Vec<u8>) -> Box<RawValue> {
        let status = status(finish);
        self.end_prose(status, out);
        if let Some(summary) = self.summary.take() {
            let item = self.start(Content::Summary(summary), out);
            self.end(item, status, out);
        }
        let is_whole = status == Status::Completed;
        let response = self.response(json!({
            "status": status.name(),
            "completed_at": is_whole.then(unix_seconds),
            "incomplete_details": (!is_whole).then(|| json!({"reason": "max_output_tokens"})),
            "usage": item::usage(&finish.usage),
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

impl Encoder for ResponsesEncoder {
    fn name_model(&mut self, model: &str) {
        self.model = model.to_owned();
    }

    fn open(&mut self, _: u64, out: &mut Vec<u8>) {
        let response = self.response(Value::Null);
        for name in ["response.created", "response.in_progress"] {
            self.event(name, Fields { response: Some(&response), ..Fields::default() }, out);
        }
    }

    fn output(&mut self, output: &Output, out: &mut Vec<u8>) {
        match (output, &mut self.summary) {
            (Output::Text(text), Some(summary)) => summary.push_str(text),
            (Output::Text(text), None) => self.prose(Prose::Text, text, out),
            (Output::Reasoning(text), _) => self.prose(Prose::Reasoning, text, out),
            (Output::Call(call), _) => self.call(call, out),
        }
    }

    fn keep_alive(&mut self, out: &mut Vec<u8>) {
        self.event("keepalive", Fields::default(), out);
    }

    fn close(&mut self, finish: &Finish, out: &mut Vec<u8>) {
        let response = self.conclude(finish, out);
        self.event(
            &format!("response.{}", status(finish).name()),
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

    /// Codex knows this code only in `response.failed`. If it is compacting, it then trims and
    /// retries.
    fn streams(&self, error: &Error) -> bool {
        error.kind == Kind::PromptTooLong
    }
}

fn status(finish: &Finish) -> Status {
    if finish.reason == StopReason::Length { Status::Incomplete } else { Status::Completed }
}
