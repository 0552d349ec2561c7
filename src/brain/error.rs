//! The ways in which a call to Brain fails.

use std::io;
use std::path::PathBuf;

use super::gateway;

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

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;
