//! What the readers of the three APIs' streams have in common.

use serde_json::Value;

use super::reading::Reading;
use crate::sse;

/// An API's event grammar, as a state machine. It reads on after a fault, to report them all.
pub trait Grammar {
    /// `event` is the JSON in the frame, or null.
    fn step(&mut self, frame: &sse::Event, event: &Value, reading: &mut Reading);
    fn end(&self, reading: &mut Reading);
}
