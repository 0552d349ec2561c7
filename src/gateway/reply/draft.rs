//! The answer so far, and what is wrong with it.

use std::mem;
use std::sync::Arc;

use crate::gateway::bridge::{self, Attempt, MAX_ANNOUNCEMENT_BYTES, Piece, Rejection, Toolbox};
use crate::gateway::conversation::{Call, Choice, Conversation, Output, StopReason};
use crate::gateway::error::{Error, Kind};
use crate::gateway::json_output::{JsonFormat, Unfit};
use crate::gateway::limiter::{Limiter, MAX_OUTPUT_BYTES};
use crate::gateway::prompt::FollowUp;
use crate::gateway::schema::Budget;

/// The most calls in one turn.
const MAX_CALLS: usize = 1024;
/// The most broken calls whose faults the model is told.
const MAX_FAULTS_TOLD: usize = 4;

pub(super) struct Draft {
    conversation: Arc<Conversation>,
    pub limiter: Limiter,
    budget: Budget,
    /// Calls wait here for the end, so that a client never runs one from an answer that then fails.
    calls: Vec<Call>,
    /// The index in `calls` at which the first broken call stood. Its repair is inserted there.
    first_broken: Option<usize>,
    turn: Turn,
    /// White space that is dropped unless visible text follows. `None` within visible text.
    blank: Option<String>,
    has_text: bool,
    pub is_faithful: bool,
}

/// What the current turn has brought.
#[derive(Default)]
struct Turn {
    /// It follows an announcement, which may have been a final answer. So only its calls count.
    is_continuation: bool,
    attempts: Vec<Attempt>,
    /// All its text for JSON output, and otherwise enough to tell an announcement.
    text: String,
    has_output: bool,
    /// The model has begun another role's turn.
    is_cut: bool,
}

impl Draft {
    pub fn new(conversation: Arc<Conversation>) -> Self {
        Self {
            limiter: Limiter::new(conversation.stop.clone(), conversation.max_tokens),
            conversation,
            budget: Budget::default(),
            calls: Vec::new(),
            first_broken: None,
            turn: Turn::default(),
            blank: Some(String::new()),
            has_text: false,
            is_faithful: true,
        }
    }

    pub fn is_over(&self) -> bool {
        self.turn.is_cut || self.limiter.ended.is_some()
    }

    pub fn takes_calls(&self) -> bool {
        self.conversation.tools.usable()
    }

    pub fn has_checks(&self) -> bool {
        !self.turn.attempts.is_empty() || self.conversation.format.is_some()
    }

    pub fn handle(&mut self, piece: Piece) {
        match piece {
            Piece::Text(text) => self.handle_text(text),
            Piece::Attempt(attempt) => self.handle_attempt(attempt),
            Piece::OtherTurn => {
                self.turn.is_cut = true;
                self.is_faithful = false;
            }
        }
    }

    /// A model may both write a call and send it as a tool event.
    pub fn handle_event_call(&mut self, attempt: Attempt) {
        // The backend answers the call itself, and its session remembers that result.
        self.is_faithful = false;
        if !self.turn.attempts.iter().any(|written| written.is_same_call(&attempt)) {
            self.handle_attempt(attempt);
        }
    }

    fn handle_attempt(&mut self, attempt: Attempt) {
        self.blank = Some(String::new());
        self.turn.has_output = true;
        let most = if self.conversation.tools.one_at_a_time { 1 } else { MAX_CALLS + 1 };
        let is_wanted = self.takes_calls() && self.turn.attempts.len() < most;
        if is_wanted && self.limiter.admit(attempt.length()) {
            self.turn.attempts.push(attempt);
        } else {
            self.is_faithful = false;
        }
    }

    pub fn handle_reasoning(&mut self, text: &str) {
        if !self.conversation.hide_reasoning && !self.turn.is_continuation {
            self.limiter.handle_reasoning(text);
        }
    }

    pub fn handle_text(&mut self, text: &str) {
        if let Some(blank) = &mut self.blank {
            if text.trim_start().is_empty() {
                blank.push_str(text);
                if blank.len() > MAX_OUTPUT_BYTES {
                    self.limiter.admit(blank.len());
                }
                return;
            }
            let blank = self.blank.take().unwrap_or_default();
            self.handle_text(&blank);
        }
        self.turn.has_output = true;
        if self.conversation.format.is_some() {
            self.turn.text.push_str(text);
            if self.turn.text.len() > MAX_OUTPUT_BYTES {
                self.limiter.handle_text(&self.turn.text);
            }
            return;
        }
        if self.turn.text.len() <= MAX_ANNOUNCEMENT_BYTES {
            self.turn.text.push_str(text);
        }
        if !self.turn.is_continuation {
            self.has_text = true;
            self.limiter.handle_text(text);
        }
    }

    pub fn add_note(&mut self, note: &str) {
        if self.conversation.format.is_none() {
            self.start_paragraph();
            self.handle_text(note);
        }
    }

    pub fn start_paragraph(&mut self) {
        self.blank = Some(if self.has_text { "\n\n" } else { "" }.into());
    }

    /// What the model must put right in the turn that has ended, if anything.
    pub fn review(&mut self, toolbox: &Toolbox) -> Result<Option<FollowUp>, Error> {
        let is_limited = self.limiter.ended.is_some();
        if !self.turn.has_output && !self.turn.is_continuation && !is_limited {
            let why = "the model's reply was empty: it held no text and no tool call";
            return Err(Kind::EmptyReply.because(why));
        }
        let owes_call = self.first_broken.is_some();
        let earlier_calls = self.calls.len();
        let faults = self.resolve_attempts(toolbox)?;
        if is_limited {
            // A call after a broken one may depend on it.
            self.calls.truncate(self.first_broken.unwrap_or(usize::MAX));
            return Ok(None);
        }
        if !faults.is_empty() {
            return Ok(Some(FollowUp::BrokenCall(faults.join("; and "))));
        }
        let is_required = self.conversation.tools.choice == Choice::Required;
        if owes_call && self.calls.len() == earlier_calls || is_required && self.calls.is_empty() {
            return Ok(Some(FollowUp::MissingCall));
        }
        match &self.conversation.clone().format {
            Some(format) => self.release_json(format),
            None => Ok((!self.has_text && self.calls.is_empty()).then_some(FollowUp::UnwantedCall)),
        }
    }

    /// Adds this turn's good calls to the answer, and returns what is wrong with the others.
    fn resolve_attempts(&mut self, toolbox: &Toolbox) -> Result<Vec<String>, Error> {
        let tools = &self.conversation.tools.offered;
        let place = self.first_broken.take().unwrap_or(self.calls.len());
        let mut calls = Vec::new();
        let mut faults = Vec::new();
        for (index, attempt) in mem::take(&mut self.turn.attempts).into_iter().enumerate() {
            let resolved = match attempt {
                _ if index == MAX_CALLS => {
                    Err(Rejection::Wrong(format!("it is past the limit of {MAX_CALLS} calls")))
                }
                Attempt::Call(written) => {
                    bridge::resolve(written, tools, toolbox, &mut self.budget)
                }
                Attempt::Broken { why, .. } => Err(why.into()),
            };
            // A repair need not repeat the calls that were good, but may.
            let is_repeat = |call: &Call| {
                let mut earlier = self.calls.iter();
                earlier.any(|kept| kept.name == call.name && kept.arguments == call.arguments)
            };
            match resolved {
                Ok(call) if is_repeat(&call) => {}
                Ok(call) => calls.push(call),
                Err(Rejection::Wrong(why)) => {
                    self.first_broken.get_or_insert(place + calls.len());
                    faults.push(why);
                }
                Err(Rejection::Unchecked(why)) => return Err(Kind::BadOutput.because(why)),
            }
        }
        self.calls.splice(place..place, calls);
        faults.truncate(MAX_FAULTS_TOLD);
        Ok(faults)
    }

    /// Passes on the turn's JSON, or says what is wrong with it.
    fn release_json(&mut self, format: &JsonFormat) -> Result<Option<FollowUp>, Error> {
        let text = &self.turn.text;
        match format.extract(text, &mut self.budget) {
            Ok(json) => self.limiter.handle_text(json),
            // Clients parse any text beside a call as JSON too, so prose has no place.
            Err(_) if !self.calls.is_empty() => {}
            Err(_) if text.len() > self.limiter.remaining() => self.limiter.handle_text(text),
            Err(Unfit::Wrong(why)) => return Ok(Some(FollowUp::BadJson(why))),
            Err(Unfit::Unchecked(why)) => {
                return Err(Kind::BadOutput.because(format!("the answer was not checked: {why}")));
            }
        }
        Ok(None)
    }

    pub fn only_announces(&self) -> bool {
        self.takes_calls()
            && self.conversation.format.is_none()
            && self.calls.is_empty()
            && self.limiter.ended.is_none()
            && bridge::announces_next_step(&self.turn.text)
    }

    pub fn start_turn(&mut self, follow_up: &FollowUp) {
        self.turn = Turn { is_continuation: *follow_up == FollowUp::Continue, ..Turn::default() };
        self.start_paragraph();
    }

    /// Releases the calls, and says why the answer ended.
    pub fn finish(&mut self) -> StopReason {
        self.limiter.flush();
        let continued_for_nothing = self.turn.is_continuation && self.calls.is_empty();
        self.is_faithful &= self.limiter.ended.is_none() && !continued_for_nothing;
        let reason = match self.limiter.ended.take() {
            Some(StopReason::Length) => StopReason::Length,
            _ if !self.calls.is_empty() => StopReason::Calls,
            ended => ended.unwrap_or(StopReason::End),
        };
        self.limiter.outputs.extend(self.calls.drain(..).map(Output::Call));
        reason
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: usize = 64 << 20;

    #[test]
    fn white_space_is_held_for_free_until_it_passes_the_output_limit() {
        let mut draft = Draft::new(Arc::default());
        draft.blank = Some(" ".repeat(LIMIT - 2));
        for _ in 0..2 {
            draft.handle_text(" ");
            assert_eq!((draft.limiter.spent, draft.is_over()), (0, false));
        }
        draft.handle_text(" ");
        assert_eq!(draft.finish(), StopReason::Length);
    }

    #[test]
    fn json_is_held_until_it_passes_the_output_limit() {
        let format = Some(JsonFormat::OBJECT);
        let conversation = Conversation { format, max_tokens: Some(1), ..Conversation::default() };
        let mut draft = Draft::new(conversation.into());
        draft.turn.text = "1".repeat(LIMIT - 1);
        draft.handle_text("1");
        assert_eq!(draft.limiter.outputs, []);
        draft.handle_text("1");
        assert_eq!(draft.limiter.outputs, [Output::Text("1111".into())]);
        assert_eq!(draft.finish(), StopReason::Length);
    }
}
