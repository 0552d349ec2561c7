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

    /// The result for tools in words, if there is one.
    pub fn describe_tools(&self) -> Option<String> {
        let calls = if self.calls_tools? { "calls" } else { "does not call" };
        Some(format!("{calls} a tool when the gateway offers one"))
    }

    /// The result for attachments in words, if there is one.
    pub fn describe_attachments(&self) -> Option<String> {
        let read = self.attachment_read_bytes?;
        Some(match self.attachment_cut_bytes.map(kilobytes) {
            None => format!("reads {} whole", kilobytes(read)),
            Some(cut) if read == 0 => format!("reads no attachment whole, not even {cut}"),
            Some(cut) => format!("reads {} whole, but not {cut}", kilobytes(read)),
        })
    }

    /// The result for recall in words, if there is one.
    pub fn describe_recall(&self) -> Option<String> {
        if !self.recalls_turns? {
            return Some("forgets earlier turns".into());
        }
        let attachments = match self.recalls_attachments {
            Some(true) => "and their attachments",
            Some(false) => "but forgets their attachments",
            None => "though nothing shows it of their attachments",
        };
        let session = kilobytes(self.session_bytes?);
        Some(format!("recalls earlier turns {attachments}, in a session of up to {session}"))
    }
}

fn kilobytes(bytes: usize) -> String {
    format!("{} KB", bytes / 1000)
}
