//! Private reasoning conversations for any agent, as an MCP server.
//!
//! ```text
//! mcp -> transport               messages on standard input and output
//!     -> service -> store        conversations, and the queue of turns that every process shares
//!                -> gateway      one Chat Completions request for each turn
//!                -> auto_start   `tabtape serve`, if the settings say so and none is running
//! ```
//!
//! Brain reaches the gateway only over HTTP, and inherits nothing from its caller but the task.

mod auto_start;
mod diagnostics;
pub mod gateway;
mod instructions;
pub(crate) mod mcp;
mod service;
pub(crate) mod settings;
pub mod store;
mod transport;

use std::io;
use std::path::PathBuf;

pub(crate) use service::{Brain, Setup};

/// Why a tool call failed. The text goes to the calling agent, so it says what to do next.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The call cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
    /// Messages were removed, and their text is still in the history's files.
    #[error(
        "the messages are out of the history, but their text is still on the disk, because \
         another program is reading history.sqlite; close it, and Brain will erase the text"
    )]
    NotErased,
    /// The settings cannot be used.
    #[error("{}: {cause}", path.display())]
    Settings {
        /// The settings file.
        path: PathBuf,
        /// What is wrong in it.
        cause: String,
    },
    /// The gateway gave no answer.
    #[error(transparent)]
    Gateway(#[from] gateway::Error),
    /// The history could not be opened.
    #[error(transparent)]
    Open(#[from] crate::platform::database::OpenError),
    /// The history could not be read or written.
    #[error("Brain's history: {0}")]
    Database(#[from] rusqlite::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;
