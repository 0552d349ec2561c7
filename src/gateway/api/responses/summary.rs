//! A compaction's summary, as it travels to the client and back.
//!
//! It is an item's `encrypted_content`, which clients treat as opaque. Ours is plain text after a
//! prefix, so it outlives a restart and its owner can read it.

use std::sync::Arc;

use crate::gateway::api::json::Object;
use crate::gateway::conversation::{Message, Part, Role};
use crate::gateway::error::Error;
use crate::gateway::prompt::SUMMARY_HEADING;

const PREFIX: &str = "tabtape-summary:";

pub(super) fn write(summary: &str) -> String {
    format!("{PREFIX}{summary}")
}

/// The message for which a compaction item stands.
pub(super) fn read(item: &Object) -> Result<Arc<Message>, Error> {
    let content = item.need("encrypted_content")?;
    let foreign = "another server wrote this compaction, and it cannot be read here. \
                   Start a new conversation";
    let text = content.read::<String>()?;
    text.strip_prefix(PREFIX).map(message).ok_or_else(|| content.invalid(foreign))
}

pub(super) fn message(summary: &str) -> Arc<Message> {
    Message::new(Role::User, vec![Part::Text(format!("{SUMMARY_HEADING}\n{summary}"))])
}
