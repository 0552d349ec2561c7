//! What a turn is given, whichever protocol carries it.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Upload;

/// Which of Tabbit's chat protocols to speak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Protocol {
    /// One streamed request for each turn
    V1,
    /// Rooms and runs, which can resume a broken stream
    #[default]
    V3,
}

/// One message to the model. There are no roles and no tools.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    /// A display name from the catalogue.
    pub model: String,
    pub content: String,
    pub uploads: Vec<Upload>,
    pub agent_mode: bool,
    /// Unset, `task` in agent mode and otherwise `chat`.
    pub task_name: Option<String>,
    /// The answer that this follows up, from [`Turn::message_id`](super::Turn::message_id).
    pub parent_message_id: Option<String>,
}

impl Prompt {
    /// The fields that both protocols send.
    pub(super) fn fields(&self, protocol: Protocol) -> Value {
        let task_name =
            self.task_name.as_deref().unwrap_or(if self.agent_mode { "task" } else { "chat" });
        let references =
            Vec::from_iter(self.uploads.iter().map(|upload| upload.reference(protocol)));
        json!({
            "content": self.content,
            "task_name": task_name,
            "agent_mode": self.agent_mode,
            "metadatas": {"html_content": html(&self.content)},
            "references": references,
        })
    }
}

fn html(text: &str) -> String {
    let mut html = String::with_capacity(text.len() + text.len() / 4 + 8);
    html.push_str("<p>");
    for character in text.chars() {
        match character {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            '\n' => html.push_str("<br>"),
            other => html.push(other),
        }
    }
    html + "</p>"
}

/// A JSON string that is borrowed unless it holds escapes. A bare `Option<Cow>` always copies.
#[derive(Debug, Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);
