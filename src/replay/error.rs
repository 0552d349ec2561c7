//! The ways in which a tape fails to start.

use std::io;
use std::path::PathBuf;

use crate::cassette::{LoadError, RulesError};

/// Why a [`Tape`](super::Tape) could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TapeError {
    /// The cassette could not be read.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The file that `TABTAPE_RULES` names could not be read.
    #[error(transparent)]
    Rules(#[from] RulesError),
    /// The cassette could not be written, or no port could be opened. While another tape records
    /// the same cassette, the kind is [`ResourceBusy`](io::ErrorKind::ResourceBusy).
    #[error(transparent)]
    Io(#[from] io::Error),
    /// There is no cassette, and the mode forbids recording one.
    #[error("{}: no such cassette, and the record mode is none (the default in CI)", .0.display())]
    Missing(PathBuf),
    /// The mode calls for recording, and there is nothing to record from.
    #[error("{}: to record this cassette, give the tape an upstream URL", .0.display())]
    NoUpstream(PathBuf),
    /// The mode calls for recording, which this build leaves out.
    #[error("{}: to record this cassette, turn on tabtape's `record` feature", .0.display())]
    NoRecordFeature(PathBuf),
    /// Another tape is recording on the same wiremock server.
    #[error(
        "another tape is recording on this server, and a request does not say which service it \
         is for: record one cassette at a time, or use two servers"
    )]
    SecondRecorder,
    /// `TABTAPE_RECORD` names no mode.
    #[error("TABTAPE_RECORD must be none, once, new_episodes or all")]
    Mode,
}
