//! The messages of one run, passed on once and in order, whether deltas or snapshots bring them.

use std::collections::HashSet;

use serde_json::Value;

use super::transcript::{Join, Transcript};
use crate::tabbit::{Error, TurnEvent};

/// The fields of a message in a room's history.
const REASONING: &str = "reasoning_content";
const TEXT: &str = "content";

#[derive(Debug, Default)]
pub(super) struct Answer {
    /// The id of the message that is being written.
    message: Option<String>,
    /// Messages that a snapshot supplied to their end. Their events may still be replayed.
    finished: HashSet<String>,
    /// The text of the messages before this one.
    earlier: Vec<String>,
    reasoning: Transcript,
    text: Transcript,
    unproven: Vec<UnprovenField>,
}

/// A field of an ended message, from which deltas were dropped as repeats. They may have been new.
#[derive(Debug)]
struct UnprovenField {
    message: String,
    field: &'static str,
    /// How many bytes were passed on.
    length: usize,
}

impl Answer {
    pub fn message_id(&self) -> Option<&str> {
        self.message.as_deref()
    }

    pub fn has_finished(&self, message: &str) -> bool {
        self.finished.contains(message)
    }

    /// The text of each message, as it was passed on.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.earlier.iter().map(String::as_str).chain([self.text.sent()])
    }

    /// A value that changes whenever text is passed on.
    pub fn position(&self) -> (usize, usize) {
        (self.finished.len(), self.reasoning.len() + self.text.len())
    }

    pub fn handle_reasoning(&mut self, delta: &str, sink: &mut impl FnMut(TurnEvent)) {
        self.reasoning.handle_delta(delta, &mut |text| sink(TurnEvent::Reasoning(text)));
    }

    pub fn handle_text(&mut self, delta: &str, sink: &mut impl FnMut(TurnEvent)) {
        self.text.handle_delta(delta, &mut |text| sink(TurnEvent::Text(text)));
    }

    pub fn start_message(&mut self, id: &str, sink: &mut impl FnMut(TurnEvent)) {
        if self.has_finished(id) || self.message_id() == Some(id) {
            return;
        }
        if self.message.is_some() {
            self.end_message(sink);
            sink(TurnEvent::MessageEnd);
            self.reasoning = Transcript::default();
            self.earlier.push(std::mem::take(&mut self.text).sent().into());
        }
        self.message = Some(id.into());
    }

    pub fn end_message(&mut self, sink: &mut impl FnMut(TurnEvent)) {
        self.reasoning.settle(&mut |text| sink(TurnEvent::Reasoning(text)));
        self.text.settle(&mut |text| sink(TurnEvent::Text(text)));
        for (field, transcript) in [(REASONING, &self.reasoning), (TEXT, &self.text)] {
            if let Some(message) = self.message.clone().filter(|_| transcript.has_dropped()) {
                self.unproven.push(UnprovenField { message, field, length: transcript.len() });
            }
        }
    }

    /// Takes what `history` has of the message that is being written.
    pub fn merge(
        &mut self,
        history: &[Value],
        join: Join,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let Some(message) = self.message_id() else { return Ok(()) };
        let [reasoning, text] = [REASONING, TEXT].map(|field| written(history, message, field));
        // Nothing is replayed to such a join, so what its snapshot lacks is lost.
        if join == Join::WithoutCursor && text.map_or(0, str::len) < self.text.len() {
            return Err(Error::Protocol("a snapshot is behind the text already received".into()));
        }
        if let Some(whole) = reasoning {
            let sink = &mut |text: &str| sink(TurnEvent::Reasoning(text));
            self.reasoning.handle_snapshot(whole, join, sink)?;
        }
        if let Some(whole) = text {
            self.text.handle_snapshot(whole, join, &mut |text| sink(TurnEvent::Text(text)))?;
        }
        Ok(())
    }

    /// Passes on the messages that the run began while nobody listened, up to the `active` one.
    pub fn catch_up(
        &mut self,
        history: &[Value],
        active: &str,
        join: Join,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        if self.message_id() == Some(active) {
            return Ok(());
        }
        let place = |id: &str| history.iter().position(|row| row["message_id"] == id);
        let range = self.message_id().and_then(place).zip(place(active));
        let between = range.and_then(|(last, active)| history.get(last + 1..active));
        let missed = between.into_iter().flatten().filter(|row| row["role"] == "assistant");
        let missed =
            missed.filter_map(|row| Some((row["message_id"].as_str()?, std::slice::from_ref(row))));
        for (id, rows) in missed.chain([(active, history)]) {
            let previous = self.message.clone();
            self.start_message(id, sink);
            self.finished.extend(previous.filter(|id| Some(&**id) != self.message.as_deref()));
            self.merge(rows, join, sink)?;
        }
        Ok(())
    }

    /// The cursor has moved to a snapshot, which covers all that was passed on.
    pub fn handle_cursor_move(&mut self) {
        self.reasoning.handle_cursor_move();
        self.text.handle_cursor_move();
    }

    /// Whether only the room's final history can show that the ended messages are whole.
    pub fn needs_confirming(&self) -> bool {
        !self.unproven.is_empty()
    }

    /// Whether `history` shows that every dropped delta was a repeat.
    pub fn is_confirmed_by(&self, history: &[Value]) -> bool {
        self.unproven.iter().all(|UnprovenField { message, field, length }| {
            written(history, message, field).is_some_and(|whole| whole.len() == *length)
        })
    }
}

fn written<'a>(history: &'a [Value], message: &str, field: &str) -> Option<&'a str> {
    history.iter().find(|row| row["message_id"] == message)?[field].as_str()
}
