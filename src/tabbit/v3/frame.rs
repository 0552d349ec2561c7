//! The parts of a room's events that the decoder reads. Any other field may come or go.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::tabbit::Error;
use crate::tabbit::message::Text;

/// The envelope of every event.
#[derive(Default, Deserialize)]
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
    /// It may be long, and is seldom needed, so it is only read by [`history`](Self::history).
    pub messages: Option<Box<RawValue>>,
    pub runs: Option<Vec<Value>>,
}

/// The payload of an event that carries a piece of the answer.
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

/// The payload of any other event. No field's type can keep the others from being read.
#[derive(Default, Deserialize)]
pub(super) struct Report<'a> {
    #[serde(borrow)]
    pub run_id: Option<&'a RawValue>,
    pub message_id: Option<&'a RawValue>,
    pub status: Option<&'a RawValue>,
    pub model_name: Option<&'a RawValue>,
    pub last_event_id: Option<Value>,
    pub token_usage: Option<Value>,
}

impl Snapshot {
    /// The room's messages, the oldest first.
    pub fn history(&self) -> Result<Vec<Value>, Error> {
        let rows = self.messages.as_deref().map_or("[]", RawValue::get);
        serde_json::from_str(rows).map_err(|error| malformed("message_history", &error))
    }
}

pub(super) fn snapshot(name: &str, data: &str) -> Result<Snapshot, Error> {
    let frame: Frame<Snapshot> =
        serde_json::from_str(data).map_err(|error| malformed(name, &error))?;
    Ok(frame.payload.unwrap_or_default())
}

/// A field's text, if it is a string.
pub(super) fn text(field: Option<&RawValue>) -> Option<Cow<'_, str>> {
    serde_json::from_str(field?.get()).ok().map(|Text(text)| text)
}

/// An event of a shape that nobody has published. What is not JSON reads as null.
pub(super) fn loose(data: &str) -> Value {
    serde_json::from_str(data).unwrap_or_default()
}

pub(super) fn malformed(name: &str, error: &serde_json::Error) -> Error {
    Error::malformed(&format!("a `{name}` event"), error)
}
