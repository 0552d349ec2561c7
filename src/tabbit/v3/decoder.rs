//! Follows one run through any number of joins.

use std::collections::HashSet;
use std::hash::BuildHasher;

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::answer::Answer;
use super::frame::{Chunk, Delta, Frame, Snapshot, loose, malformed, payload};
use super::transcript::Join;
use crate::sse;
use crate::tabbit::message::Text;
use crate::tabbit::{Error, Refusal, TurnEvent};

const PASSED_OVER: [&str; 5] = [
    "run_queued",
    "run_started",
    "user_message_created",
    "session_title_updated",
    "assistant_message_finished",
];

/// Turns a room's events into one run's. Only `run_completed` ends the turn.
///
/// It drops repeated events and those of other runs, and fills gaps from snapshots. After a
/// stream ends or [`wants_rejoin`](Self::wants_rejoin), join again from [`rejoin`](Self::rejoin).
#[derive(Debug, Default)]
pub struct Decoder {
    /// Unknown if the reply to the submit was lost. The first new run is then taken for ours.
    run: Option<String>,
    /// Runs that were in the room before the submit.
    earlier_runs: Vec<String>,
    answer: Answer,
    /// Hashes of the event ids already handled.
    seen: HashSet<u64>,
    /// The JSON of the last event id, or nothing.
    cursor: String,
    snapshot: Snapshot,
    join: Join,
    /// How many event ids had been seen when this join began.
    seen_at_join: usize,
    wants_rejoin: bool,
    /// Whether the last word on our run is a snapshot that does not list it.
    unlisted: bool,
    /// Whether a reset has said that the room's run is over.
    said_over: bool,
    stage: Stage,
    unknown: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Running,
    /// The run has completed, but deltas were dropped as repeats. A new snapshot must agree.
    Confirming,
    Complete,
}

impl Decoder {
    /// Follows `run`, on a stream that was joined before the submit.
    pub fn new(run: Option<String>) -> Self {
        Self { run, ..Self::default() }
    }

    pub fn handle(
        &mut self,
        event: sse::Event<&str>,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let sse::Event { name, data, .. } = event;
        match name {
            _ if self.is_complete() || data.is_empty() => {}
            "message" => {
                if let Some(name) =
                    loose(data)["event_type"].as_str().filter(|name| *name != "message")
                {
                    return self.handle(sse::Event { name, ..event }, sink);
                }
            }
            "message_history" if self.stage == Stage::Confirming && !self.wants_rejoin => {
                if !self.answer.is_confirmed_by(&payload::<Snapshot>(name, data)?.messages) {
                    return Err(self.cut());
                }
                self.stage = Stage::Complete;
            }
            _ if self.stage == Stage::Confirming => {}
            "assistant_message_delta" | "event_message_chunk" => {
                return self.handle_delta(name, data, sink);
            }
            "snapshot_begin" => self.snapshot = payload(name, data)?,
            "message_history" => self.snapshot.messages = payload::<Snapshot>(name, data)?.messages,
            "active_runs_snapshot" => self.snapshot.runs = payload::<Snapshot>(name, data)?.runs,
            "snapshot_end" => return self.merge_snapshot(&loose(data)["event_id"], sink),
            _ => return self.handle_state(name, data, sink),
        }
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.stage == Stage::Complete
    }

    /// Whether this stream has nothing more to give, and a new join has.
    pub fn wants_rejoin(&self) -> bool {
        self.wants_rejoin
    }

    /// Whether the run may never have begun, or may have ended, so that a long wait is in vain.
    pub fn is_adrift(&self) -> bool {
        self.run.is_none() || self.unlisted || self.stage == Stage::Confirming
    }

    /// Whether the run is known to have ended, and nothing can replay how.
    pub fn is_gone(&self) -> bool {
        self.said_over && self.unlisted && self.join == Join::Afresh
    }

    /// Prepares for a new stream, and gives the cursor to join from.
    pub fn rejoin(&mut self) -> Option<Value> {
        let cursor = serde_json::from_str(&self.cursor).ok();
        self.join = if cursor.is_some() { Join::FromCursor } else { Join::Afresh };
        (self.wants_rejoin, self.seen_at_join) = (false, self.seen.len());
        cursor
    }

    /// Gives up a cursor that the room no longer knows. The next join starts from a snapshot.
    pub fn forget_cursor(&mut self) {
        self.cursor.clear();
    }

    pub fn run(&self) -> Option<&str> {
        self.run.as_deref()
    }

    /// The id of the answer.
    pub fn message_id(&self) -> Option<&str> {
        self.answer.message_id()
    }

    /// The error for a run that cannot be followed past this point.
    pub fn cut(&self) -> Error {
        match self.stage {
            Stage::Confirming => Error::Protocol(
                "the stream was resumed, and the room's history does not confirm the answer".into(),
            ),
            _ => Error::Cut { expected: "run_completed", unknown: self.unknown.clone() },
        }
    }

    fn handle_delta(
        &mut self,
        name: &str,
        data: &str,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let frame: Frame<Delta> = match serde_json::from_str(data) {
            Ok(frame) => frame,
            // Vendor tools send chunks of shapes that nobody has published.
            Err(_)
                if loose(data)["payload"]["chunk_type"].as_str().is_some_and(|kind| {
                    !matches!(kind, "thinking" | "message_chunk" | "content")
                }) =>
            {
                return self.handle_state(name, data, sink);
            }
            Err(error) => return Err(malformed(name, &error)),
        };
        let Delta { run_id, message_id, chunk_type, delta, chunk_payload } =
            frame.payload.unwrap_or_default();
        if !self.admit(frame.event_id, run_id.as_ref().map(|id| &*id.0))
            || message_id.is_some_and(|id| self.answer.has_finished(id.get().trim_matches('"')))
        {
            return Ok(());
        }
        let Chunk { content, reasoning_content } = chunk_payload.unwrap_or_default();
        match chunk_type.as_ref().map(|kind| &*kind.0) {
            Some("thinking") => {
                if let Some(Text(text)) = reasoning_content.or(delta).or(content) {
                    self.answer.handle_reasoning(&text, sink);
                }
            }
            // The same text is in both fields, so only one is taken.
            None | Some("message_chunk" | "content") => {
                match delta.filter(|text| !text.0.is_empty() || content.is_none()).or(content) {
                    Some(Text(text)) => self.answer.handle_text(&text, sink),
                    None => {
                        return Err(Error::Protocol(format!(
                            "`{name}` has neither `delta` nor `chunk_payload.content`"
                        )));
                    }
                }
            }
            Some(_) => return other_chunk(&loose(data)["payload"], sink),
        }
        Ok(())
    }

    fn handle_state(
        &mut self,
        name: &str,
        data: &str,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let frame: Result<Frame<Value>, _> = serde_json::from_str(data);
        let (id, payload) = frame.map_or((None, Value::Null), |frame| {
            (frame.event_id, frame.payload.unwrap_or_default())
        });
        if matches!(name, "room_reset_required" | "channel_refresh_required") {
            self.wants_rejoin = true;
            self.said_over = matches!(payload["status"].as_str(), Some("COMPLETED" | "FAILED"));
            // The same cursor would only be turned away again.
            if name == "room_reset_required"
                && self.join == Join::FromCursor
                && self.seen.len() == self.seen_at_join
            {
                self.forget_cursor();
            } else {
                self.move_cursor(&payload["last_event_id"]);
            }
            return Ok(());
        }
        if !self.admit(id, payload["run_id"].as_str()) {
            return Ok(());
        }
        match name {
            "assistant_message_delta" | "event_message_chunk" => {
                return other_chunk(&payload, sink);
            }
            "assistant_message_started" => {
                if let Some(id) = payload["message_id"].as_str() {
                    self.answer.start_message(id, sink);
                }
            }
            "run_completed"
                if payload["status"]
                    .as_str()
                    .is_none_or(|status| status.eq_ignore_ascii_case("COMPLETED")) =>
            {
                serde_json::from_str::<IgnoredAny>(data)
                    .map_err(|error| malformed(name, &error))?;
                self.complete_run(&payload["token_usage"], sink);
            }
            "run_completed" | "run_failed" | "run_cancelled" | "run_paused" | "run_error"
            | "error" => {
                return Err(Refusal::from_event(name, data).into());
            }
            _ if PASSED_OVER.contains(&name) => {}
            _ => self.unknown = Some(name.into()),
        }
        Ok(())
    }

    /// Notes an event's id, and says whether it is new and belongs to our run.
    fn admit(&mut self, event_id: Option<&RawValue>, run: Option<&str>) -> bool {
        if let Some(id) = event_id.map(RawValue::get).filter(|id| *id != "\"\"") {
            if !self.seen.insert(self.seen.hasher().hash_one(id)) {
                return false;
            }
            id.clone_into(&mut self.cursor);
        }
        run.is_none_or(|run| self.is_ours(run))
    }

    fn is_ours(&mut self, run: &str) -> bool {
        if self.run.is_none() && !self.earlier_runs.iter().any(|earlier| earlier == run) {
            self.run = Some(run.into());
        }
        let ours = self.run.as_deref() == Some(run);
        self.unlisted &= !ours;
        ours
    }

    fn move_cursor(&mut self, id: &Value) {
        if !id.is_null() && id != "" {
            self.cursor = id.to_string();
        }
    }

    fn complete_run(&mut self, usage: &Value, sink: &mut impl FnMut(TurnEvent)) {
        self.answer.end_message(sink);
        TurnEvent::usage(usage).into_iter().for_each(sink);
        if self.answer.is_in_doubt() {
            (self.stage, self.wants_rejoin, self.unlisted) = (Stage::Confirming, true, false);
            self.forget_cursor();
        } else {
            self.stage = Stage::Complete;
        }
    }

    fn merge_snapshot(
        &mut self,
        end_id: &Value,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let Snapshot { last_event_id, messages, runs } = std::mem::take(&mut self.snapshot);
        let before = self.answer.position();
        if runs.is_some() {
            self.unlisted = self.join != Join::BeforeSubmit;
        }
        // The message that was being written when the last stream broke may have ended since.
        self.answer.merge(&messages, self.join, sink)?;
        for row in runs.iter().flatten() {
            let Some(run) = row["run_id"].as_str() else { continue };
            if self.run.is_none() && self.join == Join::BeforeSubmit {
                self.earlier_runs.push(run.into());
            } else if self.is_ours(run)
                && let Some(active) = row["assistant_message_id"].as_str()
            {
                self.answer.catch_up(&messages, active, self.join, sink)?;
            }
        }
        // After a snapshot that supplied text, the old cursor would replay it. After any other,
        // the snapshot's cursor could skip deltas that are still to be replayed.
        if self.cursor.is_empty() || self.answer.position() != before {
            self.forget_cursor();
            self.move_cursor(end_id);
            self.move_cursor(&last_event_id);
            self.answer.handle_cursor_move();
        }
        Ok(())
    }
}

/// A chunk that is neither text nor thinking. Chunk types are named like v1's events.
fn other_chunk(payload: &Value, sink: &mut impl FnMut(TurnEvent)) -> Result<(), Error> {
    let chunk = &payload["chunk_payload"];
    if let Some(kind @ ("error" | "cancel" | "risky")) = payload["chunk_type"].as_str() {
        return Err(Refusal::from_event(kind, &chunk.to_string()).into());
    }
    TurnEvent::widgets(chunk).for_each(sink);
    Ok(())
}
