//! What the fake's object store remembers of each upload.

use super::journal::Upload;
use super::marker::Marker;

/// An upload, and how far it has got.
#[derive(Default)]
pub(super) struct StoredUpload {
    /// Its bytes are kept only for the journal.
    pub upload: Upload,
    pub size: Option<u64>,
    pub stage: Stage,
    pub marker: Option<Marker>,
    pub codewords: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    #[default]
    Presigned,
    Sent,
    Completed,
}
