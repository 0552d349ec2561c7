//! Reads the `brain-session-map.json` of wbdxy/dsh-tabbit-brain.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Binding, Provenance, Scope};
use crate::net::BoxError;
use crate::tabbit::SessionId;
use crate::text::quoted;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionMap {
    /// Text that holds the origin which the sessions belong to.
    scope_key: Option<String>,
    mappings: BTreeMap<String, Mapping>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mapping {
    remote_session_id: SessionId,
    provenance: Option<Provenance>,
}

/// The file's bindings, each with the provenance that it states. One that states none is
/// unverified.
pub fn read_session_map(file: &[u8], scope: &Scope) -> Result<Vec<Binding>, BoxError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let json = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let Versioned { version } = serde_json::from_slice(json)?;
    if version != 1 {
        return Err(format!("session map version {version} is not supported; only 1 is").into());
    }
    let SessionMap { scope_key, mappings } = serde_json::from_slice(json)?;
    if let Some(key) = scope_key.filter(|key| key.contains("://") && !key.contains(&scope.origin)) {
        return Err(format!(
            "its sessions belong to {}, but this login is at {}",
            quoted(&key),
            scope.origin
        )
        .into());
    }
    let binding = |(conversation, mapping): (String, Mapping)| Binding {
        conversation,
        session: mapping.remote_session_id,
        provenance: mapping.provenance.unwrap_or_default(),
    };
    Ok(mappings.into_iter().map(binding).collect())
}
