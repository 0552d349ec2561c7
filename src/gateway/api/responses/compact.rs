//! Compaction: the model sums a conversation up, and the client sends that summary in its place.

use std::sync::Arc;

use serde_json::{Value, json};

use super::item::{self, Content, Item};
use crate::gateway::api::{Encoder, unix_seconds};
use crate::gateway::conversation::{
    Choice, Conversation, Finish, Message, Output, Part, Role, new_id,
};
use crate::gateway::error::Error;
use crate::gateway::prompt::SUMMARY_REQUEST;

pub(super) fn ask_for_summary(conversation: &mut Conversation) {
    conversation.messages.push(Message::new(Role::User, vec![Part::Text(SUMMARY_REQUEST.into())]));
    conversation.tools.choice = Choice::None;
    conversation.format = None;
    conversation.max_tokens = None;
    conversation.hide_reasoning = true;
}

/// Writes the answer of `/compact`: the text of the user's messages, and then the summary.
pub(super) struct Compacted {
    pub requests: Vec<Arc<Message>>,
}

/// This route has no stream.
impl Encoder for Compacted {
    fn name_model(&mut self, _: &str) {}
    fn open(&mut self, _: u64, _: &mut Vec<u8>) {}
    fn output(&mut self, _: &Output, _: &mut Vec<u8>) {}
    fn keep_alive(&mut self, _: &mut Vec<u8>) {}
    fn close(&mut self, _: &Finish, _: &mut Vec<u8>) {}
    fn fail(&mut self, _: &Error, _: &mut Vec<u8>) {}

    fn whole(&mut self, outputs: &[Output], finish: &Finish) -> Vec<u8> {
        let mut summary = String::new();
        for output in outputs {
            if let Output::Text(text) = output {
                summary += text;
            }
        }
        let mut output = Vec::from_iter(self.requests.iter().map(|request| user_item(request)));
        output.push(Item::new(Content::Summary(summary)).json());
        let body = json!({
            "id": new_id("resp_"),
            "object": "response.compaction",
            "created_at": unix_seconds(),
            "output": output,
            "usage": item::usage(&finish.usage),
        });
        body.to_string().into_bytes()
    }
}

fn user_item(request: &Message) -> Value {
    let content = request.parts.iter().map(|part| {
        let text = if let Part::Text(text) = part { text } else { "(A file was attached here.)" };
        json!({"type": "input_text", "text": text})
    });
    json!({
        "id": new_id("msg_"),
        "type": "message",
        "role": "user",
        "status": "completed",
        "content": Vec::from_iter(content),
    })
}
