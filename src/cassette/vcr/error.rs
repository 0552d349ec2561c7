//! The errors for a file that is no vcrpy or VCR cassette.

use crate::yaml::MAX_DEPTH;

/// Why a file is not a vcrpy or VCR cassette. It never quotes a value.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VcrError {
    /// The file is not text.
    #[error("it is not UTF-8 text")]
    NotText,
    /// The file is not YAML or JSON, from this line on.
    #[error("it is not valid YAML or JSON at line {0}")]
    Syntax(usize),
    /// The file is nested too deeply at this line.
    #[error("it is nested deeper than the limit of {MAX_DEPTH} levels at line {0}")]
    Depth(usize),
    /// The file's aliases expand too far by this line.
    #[error("its aliases expand past the limit of 8 MiB at line {0}")]
    Aliases(usize),
    /// The file is from before vcrpy 1.0.
    #[error("it is in the format of vcrpy 0.x; `python -m vcr.migration` upgrades it")]
    Outdated,
    /// The file is some other YAML or JSON.
    #[error("it has no list of `interactions` (vcrpy) or `http_interactions` (VCR)")]
    NoInteractions,
}
