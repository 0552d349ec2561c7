//! Parses `wire.yaml` into its lines.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::yaml;

/// The values of each role, by its name.
pub(super) type Lines = BTreeMap<String, Vec<String>>;

pub(super) fn lines(text: &[u8]) -> Result<Lines, String> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a role takes a text or a list of texts")]
    enum Values {
        One(String),
        Many(Vec<String>),
    }
    let lines: Option<BTreeMap<String, Values>> =
        yaml::from_slice(text).map_err(|error| error.to_string())?;
    let line = |(name, values)| match values {
        Values::One(value) => (name, vec![value]),
        Values::Many(values) => (name, values),
    };
    Ok(lines.into_iter().flatten().map(line).collect())
}
