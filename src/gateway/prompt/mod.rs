//! Flattens a conversation into the one text that Tabbit takes.

mod digest;
mod wording;

use std::collections::HashMap;
use std::ops::Range;

use super::bridge::{RESULT_LABELS, TAG};
use super::conversation::{Call, Conversation, Message, Part, Role, Source, estimate_tokens};
use super::media;
use crate::tabbit::{Category, MAX_CONTENT_UNITS};

pub use wording::FollowUp;

/// The name of the attachment that holds a conversation too long for `content`.
pub const ATTACHMENT: &str = "conversation.txt";
/// What an image, or a document behind a URL, is taken to cost.
const MEDIA_TOKENS: u64 = 1000;

/// A whole conversation as labelled text: tools, every message in order, and what to do.
#[derive(Debug)]
pub struct Flattened<'a> {
    conversation: &'a Conversation,
    text: String,
    /// Where each message is in `text`.
    sections: Vec<Range<usize>>,
}

impl<'a> Flattened<'a> {
    /// `omitted` gives the reason for each piece of media, by number, that could not be attached.
    pub fn new(conversation: &'a Conversation, omitted: &HashMap<usize, String>) -> Self {
        let mut writer = Writer {
            conversation,
            omitted,
            text: String::new(),
            media_count: 0,
            call_names: HashMap::new(),
        };
        let Conversation { messages, tools, .. } = conversation;
        if tools.usable() {
            wording::call_syntax(&mut writer.text);
            wording::tool_definitions(&mut writer.text, &tools.offered);
        }
        let closing = wording::closing(conversation);
        // A lone question goes as the user would type it.
        let labelled =
            !(closing.is_empty() && matches!(&messages[..], [only] if only.role == Role::User));
        let sections = messages.iter().map(|message| writer.message(message, labelled)).collect();
        Self { conversation, text: writer.text + &closing, sections }
    }

    /// The estimated size of the prompt with its media, and never zero.
    pub fn tokens(&self) -> u64 {
        let media =
            self.conversation.media().map(|(_, media)| match (&media.source, media.category) {
                (Source::Inline { content_type, bytes }, Category::Document)
                    if content_type.starts_with("text/") =>
                {
                    estimate_tokens(bytes.len())
                }
                _ => MEDIA_TOKENS,
            });
        (estimate_tokens(self.text.len()) + media.sum::<u64>()).max(1)
    }

    /// The `content` to send, and the text of [`ATTACHMENT`] if `content` is only a digest of it.
    pub fn into_content(self) -> (String, Option<String>) {
        if digest::units(&self.text, MAX_CONTENT_UNITS + 1) <= MAX_CONTENT_UNITS {
            return (self.text, None);
        }
        let sections = Vec::from_iter(self.sections.into_iter().map(|section| &self.text[section]));
        (digest::write(self.conversation, &sections), Some(self.text))
    }
}

struct Writer<'a> {
    conversation: &'a Conversation,
    omitted: &'a HashMap<usize, String>,
    text: String,
    media_count: usize,
    call_names: HashMap<&'a str, &'a Call>,
}

impl<'a> Writer<'a> {
    fn message(&mut self, message: &'a Message, labelled: bool) -> Range<usize> {
        let start = self.text.len();
        if labelled {
            self.label(&message.role);
        }
        for (index, part) in message.parts.iter().enumerate() {
            if index > 0 {
                self.text.push('\n');
            }
            match part {
                Part::Text(text) => self.text.push_str(text),
                Part::Call(call) => self.call(call),
                Part::Media(media) => {
                    self.media_count += 1;
                    let name = media::file_name(self.media_count, media);
                    self.text += &match self.omitted.get(&self.media_count) {
                        Some(why) => format!("[{name} could not be attached: {why}]"),
                        None => format!("[Attached: {name}]"),
                    };
                }
            }
        }
        if labelled {
            self.text.push_str("\n\n");
        }
        start..self.text.len()
    }

    fn label(&mut self, role: &Role) {
        match role {
            Role::System => self.text.push_str("[System]\n"),
            Role::User => self.text.push_str("[User]\n"),
            Role::Assistant => self.text.push_str("[Assistant]\n"),
            Role::Tool { call_id, is_error } => {
                let name = self
                    .call_names
                    .get(call_id.as_str())
                    .map_or("a tool".into(), |call| call.name.qualified());
                let outcome = RESULT_LABELS[usize::from(*is_error)];
                self.text.extend([outcome, &name, ", call ", call_id, "]\n"]);
            }
        }
    }

    fn call(&mut self, call: &'a Call) {
        self.call_names.insert(&call.id, call);
        let name = call.name.qualified();
        // Seeing the syntax would lead a model that has no tools, such as a summariser, to use it.
        if !self.conversation.tools.usable() {
            return self.text.extend([
                "(Used ",
                &name,
                ", call ",
                &call.id,
                ", with ",
                &call.arguments,
                ")",
            ]);
        }
        let [name, id] = [&*name, &call.id].map(|text| serde_json::Value::from(text).to_string());
        let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
        self.text.extend([
            "<",
            TAG,
            r#">{"name":"#,
            &name,
            r#","arguments":"#,
            arguments,
            r#","id":"#,
            &id,
            "}</",
            TAG,
            ">",
        ]);
    }
}
