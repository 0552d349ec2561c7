//! A chat model as the gateway sees it: its listing, what it takes, and what its turns bring.
//!
//! Nothing here knows how Tabbit carries these.

use serde::{Deserialize, Serialize};

/// The most UTF-16 units of a message that the vendor's own editor sends. Tabbit refuses a little
/// above it.
pub const MAX_CONTENT_UNITS: usize = 20_000;

/// A row of the catalogue. There is no id: `display_name` is what a turn selects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub display_name: String,
    /// `free_unlimited`, `free_metered` or `premium_only`.
    pub model_access_type: Option<String>,
    /// The relative cost in quota.
    pub display_multiplier: Option<serde_json::Value>,
    pub supports_images: Option<bool>,
    pub support_thinking: Option<bool>,
    pub hidden: Option<bool>,
}

/// What `account probe` saw of one model. Sizes are bytes of UTF-8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abilities {
    /// It made a tool call when asked in the gateway's wording.
    pub calls_tools: bool,
    /// The largest attachment that it read whole, or zero.
    pub read_bytes: usize,
    /// The smallest attachment that it did not read whole, if there was one.
    pub unread_bytes: Option<usize>,
    /// A second turn recalled the first turn's message.
    pub recalls_turns: bool,
    /// A second turn recalled the first turn's attachment.
    pub recalls_attachments: bool,
    /// The size of the largest session in which that recall was shown: its messages, and its
    /// attachment if that was recalled. Zero if none was.
    pub recalled_bytes: usize,
}

/// The kind of a file that is attached to a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Document,
    Image,
}

/// Something that a turn brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnEvent<'a> {
    Reasoning(&'a str),
    Text(&'a str),
    /// Any further text belongs to another message, as after one of the vendor's tools.
    MessageEnd,
    /// A call that came as one of Tabbit's tool events, to a tool that is not known to be the
    /// vendor's. The model may mean one that the client offered. `arguments` is as it was written,
    /// which should be a JSON object, and is never blank.
    ToolCall {
        name: &'a str,
        arguments: &'a str,
    },
    /// The HTML or SVG that the vendor's `show_widget` tool drew.
    Widget(&'a str),
    /// Tabbit says that this model answers, in place of the one selected. It is `unknown` if
    /// Tabbit gives no name.
    OtherModel(&'a str),
    /// Token counts, which Tabbit is not known to send but for one report.
    Usage {
        input: u64,
        output: u64,
    },
}
