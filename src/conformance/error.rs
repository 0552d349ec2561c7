//! The errors that stop a run.

use std::fmt::Display;

/// Why a run could not take place.
///
/// A target's misbehaviour is a [`Failure`](super::Failure) instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file, or a name on the command line, is wrong.
    #[error("{place}: {cause}")]
    Invalid { place: String, cause: String },
    #[error("the target {target} did not start: {cause}{}", output(log))]
    NotStarted { target: String, cause: String, log: String },
    /// A run of no cases proves nothing, and must not look like a pass.
    #[error("no case ran: {reason}")]
    NoCases { reason: String },
    /// The harness could not play its own part.
    #[error("{0}")]
    Harness(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub fn invalid(place: impl Display, cause: impl ToString) -> Self {
        Self::Invalid { place: place.to_string(), cause: cause.to_string() }
    }

    pub fn harness(cause: impl ToString) -> Self {
        Self::Harness(cause.to_string())
    }
}

fn output(log: &str) -> String {
    if log.is_empty() { String::new() } else { format!("\nIts output:\n{}", log.trim_end()) }
}
