//! What one model was seen to do on one account, as `account probe` measures it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Results by the model's display name.
pub type Measurements = BTreeMap<String, Measured>;

/// One model's results. A `None` was not measured, and nothing may rely on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Measured {
    /// The day of the probe, as `YYYY-MM-DD`.
    pub date: String,
    /// Whether it called a tool when asked in the gateway's words.
    pub calls_tools: Option<bool>,
    /// The largest attachment that it read whole, in bytes. Zero if it read none whole.
    pub attachment_read_bytes: Option<usize>,
    /// The smallest attachment that it did not read whole. `None` if it read every one.
    pub attachment_cut_bytes: Option<usize>,
    /// Whether a later turn recalled what an earlier one said.
    pub recalls_turns: Option<bool>,
    /// Whether a later turn recalled an earlier turn's attachment.
    pub recalls_attachments: Option<bool>,
    /// The most bytes of prompts and attachments that a session held while it still recalled its
    /// first turn, and that turn's attachment if it recalls attachments at all.
    pub session_bytes: Option<usize>,
}

impl Measured {
    /// The longest attachment to send, if a longer one was seen to be cut.
    pub fn attachment_limit(&self) -> Option<usize> {
        self.attachment_cut_bytes.and(self.attachment_read_bytes)
    }
}
