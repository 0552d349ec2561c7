//! The one model that every API decodes into and encodes out of.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use url::Url;

use super::json_output::JsonFormat;
use crate::model::Category;

/// Everything that a client asked for.
#[derive(Debug, Default)]
pub struct Conversation {
    /// The model as the client named it, which may be an alias.
    pub model: String,
    pub messages: Vec<Arc<Message>>,
    /// Whether the last message is the start of the answer, to be continued.
    pub prefilled: bool,
    pub tools: Tools,
    pub format: Option<JsonFormat>,
    pub max_tokens: Option<u64>,
    pub stop: Vec<String>,
    /// Whether the client has no place for the model's reasoning.
    pub hide_reasoning: bool,
    pub stream: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    System,
    User,
    Assistant,
    /// A result. One that answers no call may still have its tool's name.
    Tool {
        call_id: Option<String>,
        name: Option<ToolName>,
        is_error: bool,
    },
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Text(String),
    Media(Media),
    Call(Call),
}

/// An image or a document.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Media {
    pub category: Category,
    pub name: Option<String>,
    pub source: MediaSource,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum MediaSource {
    Inline { content_type: String, bytes: Bytes },
    Url(Url),
}

/// The tools on offer, and what the model must do with them.
#[derive(Debug, Default)]
pub struct Tools {
    pub offered: Vec<Tool>,
    pub choice: Choice,
    pub one_at_a_time: bool,
}

/// A named choice is `Required`, with that tool alone on offer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Choice {
    #[default]
    Auto,
    None,
    Required,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tool {
    pub name: ToolName,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Option<String>,
    pub form: Form,
}

/// How the client wants a tool's calls. The model sees every tool as a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    Function,
    /// It takes raw text, which the model passes as the argument `input`.
    Freeform,
    /// The same, for a client that wants the text as a function's arguments.
    FreeformAsFunction,
    /// It finds further tools, which the client has held back to keep the prompt short.
    Search,
    /// OpenAI's own tools, each of which has its own kind of call.
    Shell,
    LocalShell,
    ApplyPatch,
}

impl Form {
    pub fn is_freeform(self) -> bool {
        matches!(self, Self::Freeform | Self::FreeformAsFunction)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ToolName {
    pub namespace: Option<String>,
    pub bare: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub id: String,
    pub name: ToolName,
    /// One JSON object if the gateway made the call. A client's history may hold anything.
    pub arguments: String,
    pub form: Form,
}

/// A piece of the answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    Reasoning(String),
    Text(String),
    Call(Call),
}

/// How a whole answer ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finish {
    pub reason: StopReason,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StopReason {
    End,
    StopString(String),
    Length,
    Calls,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    /// All output, reasoning included.
    pub output: u64,
    pub reasoning: u64,
    /// False only if the backend reported the counts.
    pub estimated: bool,
}

/// For a backend that reports no token counts. Four bytes of UTF-8 a token is close for English,
/// code and Chinese.
pub const BYTES_PER_TOKEN: usize = 4;

pub fn estimate_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// `prefix`, then enough random digits to be unique.
pub fn new_id(prefix: &str) -> String {
    format!("{prefix}{:024x}", rand::random::<u128>() >> 32)
}

impl Conversation {
    /// Whether it is one message from the user, with nothing else to tell the model.
    pub fn is_lone_question(&self) -> bool {
        let is_alone = matches!(&self.messages[..], [only] if only.role == Role::User);
        is_alone && !self.tools.usable() && self.format.is_none()
    }

    /// Roughly the memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        let schema = self.format.as_ref().and_then(JsonFormat::schema).map_or(0, str::len);
        let messages = self.messages.iter().map(|message| message.size());
        schema + messages.chain(self.tools.offered.iter().map(Tool::size)).sum::<usize>()
    }

    /// Every image and document, in order, with the role of its message.
    pub fn media(&self) -> impl Iterator<Item = (&Role, &Media)> {
        self.messages.iter().flat_map(|message| {
            message.parts.iter().filter_map(|part| match part {
                Part::Media(media) => Some((&message.role, media)),
                _ => None,
            })
        })
    }
}

impl Message {
    pub fn new(role: Role, parts: Vec<Part>) -> Arc<Self> {
        Arc::new(Self { role, parts })
    }

    /// Roughly the memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        let size = |part: &Part| match part {
            Part::Text(text) => text.len(),
            Part::Call(call) => call.id.len() + call.name.qualified().len() + call.arguments.len(),
            Part::Media(Media { name, source, .. }) => {
                length(name)
                    + match source {
                        MediaSource::Inline { content_type, bytes } => {
                            content_type.len() + bytes.len()
                        }
                        MediaSource::Url(url) => url.as_str().len(),
                    }
            }
        };
        let role = match &self.role {
            Role::Tool { call_id, name, .. } => {
                length(call_id) + name.as_ref().map_or(0, |name| name.qualified().len())
            }
            _ => 0,
        };
        size_of::<Self>()
            + role
            + self.parts.iter().map(|part| size_of::<Part>() + size(part)).sum::<usize>()
    }
}

impl Tool {
    /// Roughly the memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        let parameters = self.parameters.as_ref().map_or(0, String::len);
        size_of::<Self>() + self.name.qualified().len() + self.description.len() + parameters
    }
}

impl Tools {
    /// Whether the model is told about tools at all.
    pub fn usable(&self) -> bool {
        !self.offered.is_empty() && self.choice != Choice::None
    }
}

impl ToolName {
    pub fn bare(name: String) -> Self {
        Self { namespace: None, bare: name }
    }

    /// The name as the model sees it.
    pub fn qualified(&self) -> Cow<'_, str> {
        match &self.namespace {
            Some(namespace) => format!("{namespace}.{}", self.bare).into(),
            None => self.bare.as_str().into(),
        }
    }
}

impl Call {
    /// The JSON Schema through which the model sees a freeform tool.
    pub const FREEFORM_SCHEMA: &str = concat!(
        r#"{"type":"object","properties":{"input":{"type":"string"}},"required":["input"],"#,
        r#""additionalProperties":false}"#
    );

    pub fn freeform_arguments(input: &str) -> String {
        serde_json::json!({"input": input}).to_string()
    }

    /// The arguments as the client takes them: JSON, or a freeform call's raw text.
    pub fn client_text(&self) -> Cow<'_, str> {
        #[derive(serde::Deserialize)]
        struct Freeform {
            input: String,
        }
        if !self.form.is_freeform() {
            return self.arguments.as_str().into();
        }
        let freeform = serde_json::from_str::<Freeform>(&self.arguments);
        freeform.expect("the bridge held the call to its schema").input.into()
    }
}
