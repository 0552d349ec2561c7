//! What a recorder is told.

use std::path::PathBuf;

use crate::cassette::{Cassette, Matching, Rules};

/// What a recording is, and how it is written.
#[derive(Clone, Debug, Default)]
pub struct RecordOptions {
    /// What the flow shows, for a reader.
    pub title: Option<String>,
    /// The service that is recorded.
    pub origin: String,
    /// What counts as a secret.
    pub rules: Rules,
    /// How replay will match requests.
    pub matching: Matching,
    /// Whether a file that already exists may be replaced.
    pub overwrite: bool,
    /// A cassette to add to. It keeps its title and provenance.
    pub kept: Option<Cassette>,
    /// A file to record into, so that the cassette itself stays as it is until the end.
    pub draft: Option<PathBuf>,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}
