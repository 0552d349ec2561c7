//! A chat model as the gateway sees it: its listing, what it takes, and what its turns bring.
//!
//! Nothing here knows how a backend carries these.

use serde::{Deserialize, Serialize};

/// The most UTF-16 units of a message that the vendor's own editor sends. The backend refuses a
/// little above it.
pub const MAX_CONTENT_UNITS: usize = 20_000;

/// What the catalogue has called the default model. It follows the browser's language.
const DEFAULT_NAMES: [&str; 3] = ["Default", "默认", "最佳"];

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

impl Model {
    /// The model with exactly this name. Any of the default model's names finds that model,
    /// whatever this catalogue calls it.
    pub fn find<'a>(catalogue: &'a [Self], name: &str) -> Option<&'a Self> {
        let named = |name: &str| catalogue.iter().find(|model| model.display_name == name);
        if named(name).is_some() || !Self::is_default(name) {
            return named(name);
        }
        let is_free = |model: &&Self| {
            model.model_access_type.as_deref() == Some("free_unlimited")
                && model.hidden != Some(true)
        };
        DEFAULT_NAMES.into_iter().find_map(named).or_else(|| catalogue.iter().find(is_free))
    }

    /// Whether `name` leaves the choice of model to the backend.
    pub fn is_default(name: &str) -> bool {
        DEFAULT_NAMES.iter().any(|default| default.eq_ignore_ascii_case(name))
    }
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
    /// A call that came as a tool event, to a tool that is not known to be the vendor's. The model
    /// may mean one that the client offered. `arguments` is as it was written, which should be a
    /// JSON object, and is never blank.
    ToolCall {
        name: &'a str,
        arguments: &'a str,
    },
    /// The HTML or SVG that the vendor's `show_widget` tool drew.
    Widget(&'a str),
    /// The backend says that this model answers, in place of the one selected. It is `unknown` if
    /// no name was given.
    OtherModel(&'a str),
    /// Token counts. Only one report says that the backend sends them.
    Usage {
        input: u64,
        output: u64,
    },
}
