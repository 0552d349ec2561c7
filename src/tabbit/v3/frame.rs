//! The parts of a room's events that the decoder reads. Any other field may come or go.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::tabbit::Error;
use crate::tabbit::message::Text;

/// The envelope of every event.
#[derive(Deserialize)]
pub(super) struct Frame<'a, Payload> {
    #[serde(borrow)]
    pub event_id: Option<&'a RawValue>,
    pub payload: Option<Payload>,
}

/// A room's state, gathered from the events between `snapshot_begin` and `snapshot_end`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Snapshot {
    pub last_event_id: Value,
    pub messages: Vec<Value>,
    pub runs: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Delta<'a> {
    #[serde(borrow)]
    pub run_id: Option<Text<'a>>,
    pub message_id: Option<&'a RawValue>,
    pub chunk_type: Option<Text<'a>>,
    pub delta: Option<Text<'a>>,
    pub chunk_payload: Option<Chunk<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub content: Option<Text<'a>>,
    pub reasoning_content: Option<Text<'a>>,
}

pub(super) fn payload<T: DeserializeOwned + Default>(name: &str, data: &str) -> Result<T, Error> {
    let frame: Frame<T> = serde_json::from_str(data).map_err(|error| malformed(name, &error))?;
    Ok(frame.payload.unwrap_or_default())
}

/// An event of a shape that nobody has published. What is not JSON reads as null.
pub(super) fn loose(data: &str) -> Value {
    serde_json::from_str(data).unwrap_or_default()
}

pub(super) fn malformed(name: &str, error: &serde_json::Error) -> Error {
    Error::malformed(&format!("a `{name}` event"), error)
}
