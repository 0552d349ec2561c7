//! Flattens a conversation into the one text that the backend takes.

mod digest;
mod flattened;
pub mod probe;
mod signatures;
mod units;
mod wording;

pub use flattened::Flattened;
pub use wording::{FollowUp, SUMMARY_HEADING, SUMMARY_REQUEST};
