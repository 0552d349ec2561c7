//! The items of a response's `output`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::summary;
use crate::gateway::conversation::{Call, Form, Message, Part, Role, Usage, new_id};

pub(super) struct Item {
    pub id: String,
    pub content: Content,
    pub status: Status,
}

pub(super) enum Content {
    Prose(Prose, String),
    Call(Call),
    Summary(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prose {
    Text,
    Reasoning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    InProgress,
    Completed,
    Incomplete,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::InProgress => "in_progress",
            Self::Completed => "completed",
            Self::Incomplete => "incomplete",
        }
    }
}

impl Prose {
    pub fn part(self, text: &str) -> Value {
        match self {
            Self::Text => {
                json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
            }
            Self::Reasoning => json!({"type": "summary_text", "text": text}),
        }
    }
}

impl Item {
    pub fn new(content: Content) -> Self {
        let prefix = match &content {
            Content::Prose(Prose::Text, _) => "msg_",
            Content::Prose(Prose::Reasoning, _) => "rs_",
            Content::Summary(_) => "cmp_",
            Content::Call(call) => match call.form {
                Form::Function => "fc_",
                Form::Freeform | Form::FreeformAsFunction => "ctc_",
                Form::Search => "tsc_",
                Form::Shell => "sh_",
                Form::LocalShell => "lsh_",
                Form::ApplyPatch => "apc_",
            },
        };
        Self { id: new_id(prefix), content, status: Status::InProgress }
    }

    /// While it is in progress, it lacks whatever will come as deltas.
    pub fn json(&self) -> Value {
        let id = &self.id;
        let status = self.status.name();
        let is_done = self.status != Status::InProgress;
        match &self.content {
            Content::Prose(prose, text) => {
                let parts = Vec::from_iter(is_done.then(|| prose.part(text)));
                match prose {
                    Prose::Reasoning => json!({"id": id, "type": "reasoning", "summary": parts}),
                    Prose::Text => json!({
                        "id": id,
                        "type": "message",
                        "role": "assistant",
                        "status": status,
                        "content": parts,
                    }),
                }
            }
            Content::Summary(summary) => {
                let content = summary::write(summary);
                json!({"id": id, "type": "compaction", "encrypted_content": content})
            }
            Content::Call(call) => self.call_json(call),
        }
    }

    fn call_json(&self, call: &Call) -> Value {
        let text = if self.status == Status::InProgress { "".into() } else { call.client_text() };
        let object = || serde_json::from_str::<Value>(&call.arguments).unwrap_or(json!({}));
        let (kind, key, value) = match call.form {
            Form::Function => ("function_call", "arguments", json!(text)),
            Form::Freeform | Form::FreeformAsFunction => ("custom_tool_call", "input", json!(text)),
            Form::Search => ("tool_search_call", "arguments", object()),
            Form::Shell => ("shell_call", "action", object()),
            Form::LocalShell => ("local_shell_call", "action", object()),
            Form::ApplyPatch => ("apply_patch_call", "operation", object()),
        };
        let status = self.status.name();
        let mut item =
            json!({"id": self.id, "type": kind, key: value, "status": status, "call_id": call.id});
        match call.form {
            Form::Search => item["execution"] = json!("client"),
            Form::LocalShell => {
                item["action"]["type"] = json!("exec");
                if item["action"]["env"].is_null() {
                    item["action"]["env"] = json!({});
                }
            }
            Form::Shell | Form::ApplyPatch => {}
            _ => item["name"] = json!(call.name.bare),
        }
        if let Some(namespace) = &call.name.namespace {
            item["namespace"] = json!(namespace);
        }
        item
    }

    /// Its id, and what a later request that refers to it gets. Reasoning brings nothing.
    pub fn into_stored(self) -> (String, Option<Arc<Message>>) {
        let said = |part| Some(Message::new(Role::Assistant, vec![part]));
        let message = match self.content {
            Content::Prose(Prose::Text, text) => said(Part::Text(text)),
            Content::Prose(Prose::Reasoning, _) => None,
            Content::Call(call) => said(Part::Call(call)),
            Content::Summary(summary) => Some(summary::message(&summary)),
        };
        (self.id, message)
    }
}

pub(super) fn usage(usage: &Usage) -> Value {
    json!({
        "input_tokens": usage.input,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input.saturating_add(usage.output),
        "estimated": usage.estimated,
    })
}
