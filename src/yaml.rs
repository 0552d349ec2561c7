//! The one place that configures YAML: its limits, and scalars read as people mean them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;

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
    serde_saphyr::from_slice_with_options(yaml, options).map_err(|error| explain(&error))
}

/// Words for the file's author. The parser's own speak of Rust types and of its budget.
fn explain(error: &serde_saphyr::Error) -> Error {
    let line = error.location().map_or(1, |place| place.line());
    Error(match error.budget_breach() {
        Some(BudgetBreach::Depth { .. }) => {
            format!("it is nested deeper than the limit of {MAX_DEPTH} levels at line {line}")
        }
        Some(
            BudgetBreach::Events { .. }
            | BudgetBreach::Nodes { .. }
            | BudgetBreach::ScalarBytes { .. },
        ) => {
            format!("its aliases expand past the limit of 8 MiB or 100000 values at line {line}")
        }
        _ => error.render_with_formatter(&serde_saphyr::UserMessageFormatter),
    })
}

/// Writes one document, with long lines left whole.
pub fn to_string(value: &impl Serialize) -> Result<String, Error> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(value, options).map_err(|error| Error(error.to_string()))
}
