//! The author of a message, as the history and the gateway both name it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who wrote a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Brain's own prompt, which is never stored.
    #[schemars(skip)]
    System,
    /// The calling agent.
    User,
    /// The model.
    Assistant,
}
