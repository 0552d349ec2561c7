//! Writes a whole conversation as labelled text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

use super::wording;
use crate::gateway::bridge::TAG;
use crate::gateway::conversation::{
    Call, Conversation, Media, MediaSource, Message, Part, Role, ToolName, estimate_tokens,
};
use crate::gateway::{labels, media};
use crate::model::Category;

/// What an image, or a document behind a URL, is taken to cost.
const MEDIA_TOKENS: u64 = 1000;

/// A conversation as labelled text: tools, every message in order, and what to do.
#[derive(Debug)]
pub struct Flattened<'a> {
    pub(super) conversation: &'a Conversation,
    /// How many messages at the start are left out, since the session has them.
    pub(super) known: usize,
    pub(super) text: String,
    /// One for each message in `text`.
    pub(super) sections: Vec<Section<'a>>,
    /// What the reply must be like, which is also the end of `text`.
    pub(super) closing: String,
}

/// Where a message is in the text.
#[derive(Debug)]
pub(super) struct Section<'a> {
    pub(super) message: &'a Message,
    /// With its line break.
    pub(super) label: Range<usize>,
    pub(super) parts: Vec<Range<usize>>,
}

impl<'a> Flattened<'a> {
    /// `omitted` gives the reason for each piece of media, by number, that could not be attached.
    pub fn new(conversation: &'a Conversation, omitted: &HashMap<usize, String>) -> Self {
        Self::continuing(conversation, omitted, 0)
    }

    /// Only what is new to a session that has the tools and the first `known` messages.
    pub fn continuing(
        conversation: &'a Conversation,
        omitted: &HashMap<usize, String>,
        known: usize,
    ) -> Self {
        let mut writer = Writer {
            conversation,
            omitted,
            text: String::new(),
            media_count: 0,
            calls: HashMap::new(),
            has_escaped: false,
        };
        let Conversation { messages, tools, .. } = conversation;
        if tools.usable() && known == 0 {
            writer.text += &wording::call_syntax();
            for tool in &tools.offered {
                writer.push(&wording::tool_definition(tool));
            }
        }
        let (old, new) = messages.split_at(known.min(messages.len()));
        old.iter().flat_map(|message| &message.parts).for_each(|part| writer.count(part));
        let sections = new.iter().map(|message| writer.message(message)).collect();
        let closing = wording::closing(conversation, known > 0, writer.has_escaped);
        Self { conversation, known, text: writer.text + &closing, sections, closing }
    }

    /// The estimated size of the text with its media, and never zero.
    pub fn tokens(&self) -> u64 {
        let tokens = |part: &Part| match part {
            Part::Media(Media {
                category: Category::Document,
                source: MediaSource::Inline { content_type, bytes },
                ..
            }) if content_type.starts_with("text/") => estimate_tokens(bytes.len()),
            Part::Media(_) => MEDIA_TOKENS,
            Part::Text(_) | Part::Call(_) => 0,
        };
        let parts = self.sections.iter().flat_map(|section| &section.message.parts);
        (estimate_tokens(self.text.len()) + parts.map(tokens).sum::<u64>()).max(1)
    }

    /// The name of the attachment. No two in one session share it.
    pub fn attachment_name(&self) -> String {
        match self.known {
            0 => "conversation.txt".into(),
            known => format!("conversation-from-{}.txt", known + 1),
        }
    }
}

struct Writer<'a, 'b> {
    conversation: &'a Conversation,
    omitted: &'b HashMap<usize, String>,
    text: String,
    media_count: usize,
    /// By id, to name the tool in a result's label.
    calls: HashMap<&'a str, &'a Call>,
    has_escaped: bool,
}

impl<'a> Writer<'a, '_> {
    fn message(&mut self, message: &'a Message) -> Section<'a> {
        // A lone question goes as the user would type it.
        let is_labelled = !self.conversation.is_lone_question();
        let start = self.text.len();
        if is_labelled {
            let label = self.label(&message.role);
            self.text.extend([&*label, "\n"]);
        }
        let mut section = Section { message, label: start..self.text.len(), parts: Vec::new() };
        for part in &message.parts {
            if !section.parts.is_empty() {
                self.text.push('\n');
            }
            self.count(part);
            let start = self.text.len();
            let text = self.part(part);
            if is_labelled {
                self.push(&text);
            } else {
                self.text += &text;
            }
            section.parts.push(start..self.text.len());
        }
        if is_labelled {
            self.text.push_str("\n\n");
        }
        section
    }

    /// Adds text that is not the gateway's own.
    fn push(&mut self, text: &str) {
        let escaped = labels::escape(text);
        self.has_escaped |= escaped.len() > text.len();
        self.text += &escaped;
    }

    fn count(&mut self, part: &'a Part) {
        match part {
            Part::Call(call) => _ = self.calls.insert(&call.id, call),
            Part::Media(_) => self.media_count += 1,
            Part::Text(_) => {}
        }
    }

    fn label(&self, role: &Role) -> Cow<'static, str> {
        match role {
            Role::System => labels::INSTRUCTIONS.into(),
            Role::User => labels::USER.into(),
            Role::Assistant => labels::ASSISTANT.into(),
            Role::Tool { call_id, name, is_error } => {
                let call = call_id.as_deref().and_then(|id| self.calls.get(id));
                let name = call.map(|call| &call.name).or(name.as_ref());
                let name = name.map_or("a tool".into(), ToolName::qualified);
                labels::result(&name, call_id.as_deref(), *is_error).into()
            }
        }
    }

    fn part(&self, part: &'a Part) -> Cow<'a, str> {
        match part {
            Part::Text(text) => text.into(),
            Part::Call(call) => self.call(call).into(),
            Part::Media(media) => {
                let name = media::file_name(self.media_count, media);
                match self.omitted.get(&self.media_count) {
                    Some(why) => format!("[{name} could not be attached: {why}]").into(),
                    None => format!("[Attached: {name}]").into(),
                }
            }
        }
    }

    fn call(&self, Call { id, name, arguments, .. }: &Call) -> String {
        let name = name.qualified();
        // Seeing the syntax would lead a model that has no tools, such as a summariser, to use it.
        if !self.conversation.tools.usable() {
            return format!("(Used {name}, call {id}, with {arguments})");
        }
        let name = Value::from(&*name);
        let id = Value::from(id.as_str());
        let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
        format!(r#"<{TAG}>{{"name":{name},"arguments":{arguments},"id":{id}}}</{TAG}>"#)
    }
}
