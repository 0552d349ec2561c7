//! The values in the history's columns: ids, times and the names of variants.

use chrono::{SecondsFormat, Utc};
use rusqlite::Row;
use serde::de::DeserializeOwned;

pub(super) fn new_id() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string()
}

/// The time, as the history stores and shows it.
pub fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// A column that holds the name of an enum's variant.
pub(super) fn variant<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_value(row.get::<_, String>(column)?.into()).map_err(unreadable)
}

pub(super) fn unreadable(error: serde_json::Error) -> rusqlite::Error {
    rusqlite::types::FromSqlError::Other(error.into()).into()
}
