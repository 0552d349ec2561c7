//! The one place that configures YAML: its limits, and scalars read as people mean them.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The deepest nesting that a file may have.
pub const MAX_DEPTH: usize = 64;

/// A YAML text that could not be read or written. It gives the line, and never quotes the source.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Reads one document.
pub fn from_slice<T: DeserializeOwned>(yaml: &[u8]) -> Result<T, Error> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        // A snippet quotes the lines around a fault, and those may hold a secret.
        with_snippet: false,
        // Aliases multiply a document, so what it may expand to follows from its own size.
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_events: 100_000 + 2 * yaml.len(),
            max_nodes: 100_000 + yaml.len(),
            max_total_scalar_bytes: (8 << 20) + 2 * yaml.len(),
        },
    };
    serde_saphyr::from_slice_with_options(yaml, options).map_err(|error| Error(error.to_string()))
}

/// Writes one document, with long lines left whole.
pub fn to_string(value: &impl Serialize) -> Result<String, Error> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(value, options).map_err(|error| Error(error.to_string()))
}
