//! Follows one run through any number of joins.

use std::collections::HashSet;
use std::hash::BuildHasher;

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::answer::Answer;
use super::frame::{Chunk, Delta, Frame, Report, Snapshot, loose, malformed, snapshot, text};
use super::state::State;
use super::transcript::Join;
use crate::sse;
use crate::tabbit::message::Text;
use crate::tabbit::unknown::UnknownEvents;
use crate::tabbit::{Error, Refusal, TurnEvent, notice};

const CHUNK_EVENTS: [&str; 2] = ["assistant_message_delta", "event_message_chunk"];
const PASSED_OVER: [&str; 4] =
    ["run_queued", "run_started", "user_message_created", "session_title_updated"];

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
    state: State,
    /// Whether anything of our run has arrived.
    has_begun: bool,
    answer: Answer,
    /// The model that Tabbit says wrote the last message.
    model_name: Option<String>,
    /// Hashes of the event ids already handled.
    seen: HashSet<u64>,
    /// The JSON of the last event id, or nothing.
    cursor: String,
    stream: Stream,
    pub(in crate::tabbit) unknown: UnknownEvents,
}

/// The present join.
#[derive(Debug, Default)]
struct Stream {
    join: Join,
    /// How many event ids had been seen when it began.
    seen_before: usize,
    snapshot: Snapshot,
    /// Whether it has nothing more to give, and a new join has.
    is_spent: bool,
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
            "message_history" if self.state == State::Confirming && !self.stream.is_spent => {
                let history = snapshot(name, data)?.history()?;
                self.unknown.confirm(&history, self.answer.texts())?;
                if !self.answer.is_confirmed_by(&history) {
                    return Err(self.cut());
                }
                self.state = State::Complete;
            }
            _ if self.state == State::Confirming => {}
            _ if CHUNK_EVENTS.contains(&name) => return self.handle_delta(name, data, sink),
            "snapshot_begin" => self.stream.snapshot = snapshot(name, data)?,
            "message_history" => self.stream.snapshot.messages = snapshot(name, data)?.messages,
            "active_runs_snapshot" => self.stream.snapshot.runs = snapshot(name, data)?.runs,
            "snapshot_end" => {
                let end: Frame<IgnoredAny> = serde_json::from_str(data).unwrap_or_default();
                return self.merge_snapshot(end.event_id, sink);
            }
            "room_reset_required" | "channel_refresh_required" => self.handle_reset(name, data),
            _ => return self.handle_report(name, data, sink),
        }
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.state == State::Complete
    }

    /// Whether anything of the run has arrived.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Whether this stream has nothing more to give, and a new join has.
    pub fn wants_rejoin(&self) -> bool {
        self.stream.is_spent
    }

    /// Whether the run may never have begun, or may have ended, so that a long wait is in vain.
    pub fn may_be_inactive(&self) -> bool {
        self.run.is_none()
            || matches!(self.state, State::Unlisted | State::Gone | State::Confirming)
    }

    /// Whether the run is known to have ended, and nothing can replay how.
    pub fn is_gone(&self) -> bool {
        self.state == State::Gone && self.stream.join == Join::WithoutCursor
    }

    /// Prepares for a new stream, and gives the cursor to join from.
    pub fn rejoin(&mut self) -> Option<Value> {
        let cursor = serde_json::from_str(&self.cursor).ok();
        let join = if cursor.is_some() { Join::FromCursor } else { Join::WithoutCursor };
        self.stream = Stream { join, seen_before: self.seen.len(), ..Stream::default() };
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

    /// The model that Tabbit says wrote the answer. It need not be a name from the catalogue.
    pub fn model_name(&self) -> Option<&str> {
        self.model_name.as_deref()
    }

    /// The error for a run that cannot be followed past this point.
    pub fn cut(&self) -> Error {
        if self.state != State::Confirming {
            return Error::Cut { expected: "run_completed", unknown: self.unknown.last() };
        }
        let resumed = "the stream was resumed, and the room's history does not confirm the answer";
        self.unknown.unconfirmed().unwrap_or_else(|| Error::Protocol(resumed.into()))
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
            Err(_) if is_other_chunk(data) => return self.handle_report(name, data, sink),
            Err(error) => return Err(malformed(name, &error)),
        };
        let Delta { run_id, message_id, chunk_type, delta, chunk_payload } =
            frame.payload.unwrap_or_default();
        if !self.admit(frame.event_id, run_id.as_ref().map(|id| &*id.0))
            || message_id.is_some_and(|id| self.answer.has_finished(id.get().trim_matches('"')))
        {
            return Ok(());
        }
        self.has_begun = true;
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
                    None => self.unknown.note_textless(name, "delta", data),
                }
            }
            Some(_) => return self.handle_notice(name, data, sink),
        }
        Ok(())
    }

    /// An event that v1 has too, or an unknown one. It may come as a chunk of that type.
    fn handle_notice(
        &mut self,
        name: &str,
        data: &str,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let payload = &loose(data)["payload"];
        let (name, fields) = match payload["chunk_type"].as_str() {
            Some(kind) if CHUNK_EVENTS.contains(&name) => (kind, &payload["chunk_payload"]),
            _ => (name, payload),
        };
        let has_text = self.answer.texts().any(|text| !text.is_empty());
        if notice::handle(name, fields, has_text, sink)? {
            return Ok(());
        }
        if self.has_begun {
            self.unknown.note_inside_answer(name, data);
        } else {
            self.unknown.note(name);
        }
        Ok(())
    }

    fn handle_reset(&mut self, name: &str, data: &str) {
        let frame: Frame<Report> = serde_json::from_str(data).unwrap_or_default();
        let report = frame.payload.unwrap_or_default();
        self.stream.is_spent = true;
        self.state = self.state.reset(text(report.status).as_deref());
        // The same cursor would only be turned away again.
        if name == "room_reset_required"
            && self.stream.join == Join::FromCursor
            && self.seen.len() == self.stream.seen_before
        {
            self.forget_cursor();
        } else {
            self.move_cursor(&report.last_event_id.unwrap_or_default().to_string());
        }
    }

    fn handle_report(
        &mut self,
        name: &str,
        data: &str,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let frame: Frame<Report> = match serde_json::from_str(data) {
            Ok(frame) => frame,
            Err(error) if name == "run_completed" => return Err(malformed(name, &error)),
            Err(_) => Frame::default(),
        };
        let report = frame.payload.unwrap_or_default();
        if !self.admit(frame.event_id, text(report.run_id).as_deref()) {
            return Ok(());
        }
        let is_success =
            || text(report.status).is_none_or(|status| status.eq_ignore_ascii_case("COMPLETED"));
        match name {
            "assistant_message_started" => {
                if let Some(id) = text(report.message_id) {
                    self.answer.start_message(&id, sink);
                }
            }
            "assistant_message_finished" => {
                self.model_name = text(report.model_name).map(String::from);
            }
            "run_completed" if is_success() => {
                self.complete_run(&report.token_usage.unwrap_or_default(), sink);
            }
            "run_completed" | "run_failed" | "run_cancelled" | "run_paused" | "run_error"
            | "error" => {
                return Err(Refusal::from_event(name, data).into());
            }
            _ if PASSED_OVER.contains(&name) => {}
            _ => return self.handle_notice(name, data, sink),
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
        let is_ours = self.run.as_deref() == Some(run);
        if is_ours {
            self.has_begun = true;
            self.state = self.state.sighted();
        }
        is_ours
    }

    /// Moves to the id whose JSON this is, unless it is null or empty.
    fn move_cursor(&mut self, id: &str) {
        if !matches!(id, "null" | "\"\"") {
            id.clone_into(&mut self.cursor);
        }
    }

    fn complete_run(&mut self, usage: &Value, sink: &mut impl FnMut(TurnEvent)) {
        self.answer.end_message(sink);
        notice::usage(usage).into_iter().for_each(sink);
        if self.answer.needs_confirming() || self.unknown.suspect().is_some() {
            self.state = State::Confirming;
            self.stream.is_spent = true;
            self.forget_cursor();
        } else {
            self.state = State::Complete;
        }
    }

    fn merge_snapshot(
        &mut self,
        end_id: Option<&RawValue>,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let snapshot = std::mem::take(&mut self.stream.snapshot);
        let runs = &snapshot.runs;
        // A room that is idle before our run, as nearly all are, has nothing of ours to tell.
        let is_needed = self.message_id().is_some() || runs.iter().flatten().next().is_some();
        let messages = if is_needed { snapshot.history()? } else { Vec::new() };
        let before = self.answer.position();
        if runs.is_some() && self.stream.join != Join::BeforeSubmit {
            self.state = self.state.unlisted();
        }
        // The message that was being written when the last stream broke may have ended since.
        self.answer.merge(&messages, self.stream.join, sink)?;
        for row in runs.iter().flatten() {
            let Some(run) = row["run_id"].as_str() else { continue };
            if self.run.is_none() && self.stream.join == Join::BeforeSubmit {
                self.earlier_runs.push(run.into());
            } else if self.is_ours(run)
                && let Some(active) = row["assistant_message_id"].as_str()
            {
                self.answer.catch_up(&messages, active, self.stream.join, sink)?;
            }
        }
        // After a snapshot that supplied text, the old cursor would replay it. After any other,
        // the snapshot's cursor could skip deltas that are still to be replayed.
        if self.cursor.is_empty() || self.answer.position() != before {
            self.forget_cursor();
            self.move_cursor(end_id.map_or("null", RawValue::get));
            self.move_cursor(&snapshot.last_event_id.to_string());
            self.answer.handle_cursor_move();
        }
        Ok(())
    }
}

/// Whether a chunk has a type, and one that is neither text nor thinking.
fn is_other_chunk(data: &str) -> bool {
    let kind = &loose(data)["payload"]["chunk_type"];
    kind.as_str().is_some_and(|kind| !matches!(kind, "thinking" | "message_chunk" | "content"))
}
