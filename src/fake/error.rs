//! Why a fake cannot be set up as asked.

use std::io;
use std::path::PathBuf;

use super::role::MissingRole;
use crate::cassette::LoadError;

/// Why a fake cannot be set up as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A port is not available, or a file cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A folder of cassettes cannot be read.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// Two files differ only in folder, letter case or extension.
    #[error("{}: two files hold the cassette `{}`", .0.display(), .1)]
    SameName(PathBuf, String),
    /// A name is not in the set.
    #[error("there is no cassette `{0}`")]
    UnknownCassette(String),
    /// A `wire.yaml` or `variants.yaml` is not valid.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, String),
    /// The cassettes lack roles of `wire.yaml`.
    #[error(
        "the cassettes do not fit the fake's roles. If Tabbit has changed, put each line below in \
         {}. If a cassette is older than that file, capture it again.{}",
        file.display(),
        missing.iter().map(|role| format!("\n  {role}")).collect::<String>()
    )]
    Wire {
        /// Each role, with the first cassette that lacks it.
        missing: Vec<MissingRole>,
        /// The file in which a role can be changed.
        file: PathBuf,
    },
    /// The flow with this name cannot be played or derived.
    #[error("the cassette {0}: {1}")]
    Unplayable(String, String),
    /// A text is not `FAULT` or `ROUTE=FAULT`.
    #[error("{0}")]
    Fault(String),
}
