//! The error for a file that is no HAR.

/// Why a file is not a HAR. It never quotes a value.
#[derive(Debug, thiserror::Error)]
#[error("not a HAR file: {0}")]
pub struct HarError(pub(super) String);
