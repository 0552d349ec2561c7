//! Builds one answer out of one or more turns, and decides when another turn is needed.
//!
//! It is pure: turn events go in, and output, a follow-up prompt or an error comes out.

use std::mem;

use super::bridge::{self, CallTooLarge, MAX_ANNOUNCEMENT_BYTES, Piece, Scanner};
use super::conversation::{
    Call, Choice, Conversation, Finish, Output, StopReason, Usage, estimate_tokens,
};
use super::error::{Error, Kind};
use super::limiter::{Limiter, MAX_OUTPUT_BYTES};
use super::prompt::FollowUp;
use crate::model::TurnEvent;

/// With the first turn and one repair, a request spends at most four turns.
const MAX_CONTINUATIONS: usize = 2;
/// The most calls in one answer.
const MAX_CALLS: usize = 1024;

/// What follows a turn.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Finish(Finish),
    FollowUp(FollowUp),
}

pub struct Reply<'a> {
    /// With no tools on offer, nothing is parsed.
    scanner: Option<Scanner>,
    draft: Draft<'a>,
    failure: Option<Error>,
    input_tokens: u64,
    /// Tabbit's own counts for the first turn and the output of all, if it sent any.
    reported: Option<(u64, u64)>,
    repaired: bool,
    continuations: usize,
}

/// The answer so far. Calls wait here for the end, so that a client never runs one from an
/// answer that then fails.
struct Draft<'a> {
    conversation: &'a Conversation,
    limiter: Limiter<'a>,
    calls: Vec<Call>,
    /// The calls of earlier turns, which a repair need not repeat.
    kept: Vec<Call>,
    /// Where the next call goes: a repaired one takes the place of the broken one.
    next_call: usize,
    /// The first broken call of this turn: its place, and what is wrong.
    broken: Option<(usize, String)>,
    /// Whether this turn was asked to repair a call.
    owes_call: bool,
    /// This turn's text: all of it for JSON output, otherwise enough to tell an announcement.
    text: String,
    /// White space that is dropped unless visible text follows. `None` within visible text.
    blank: Option<String>,
    turn_has_output: bool,
    has_text: bool,
}

impl<'a> Reply<'a> {
    pub fn new(conversation: &'a Conversation, input_tokens: u64) -> Self {
        let draft = Draft {
            conversation,
            limiter: Limiter::new(&conversation.stop, conversation.max_tokens),
            calls: Vec::new(),
            kept: Vec::new(),
            next_call: 0,
            broken: None,
            owes_call: false,
            text: String::new(),
            blank: Some(String::new()),
            turn_has_output: false,
            has_text: false,
        };
        let scanner = (!conversation.tools.offered.is_empty()).then(Scanner::default);
        Self {
            scanner,
            draft,
            failure: None,
            input_tokens,
            reported: None,
            repaired: false,
            continuations: 0,
        }
    }

    pub fn handle(&mut self, event: TurnEvent) {
        match event {
            _ if self.is_over() => {}
            TurnEvent::Text(text) => match &mut self.scanner {
                Some(scanner) => {
                    self.failure = scanner
                        .feed(text, &mut |piece| self.draft.handle(piece))
                        .err()
                        .map(too_large)
                }
                None => self.draft.handle_text(text),
            },
            // Reasoning is never searched for calls: a model that is thinking has not decided.
            TurnEvent::Reasoning(text) if !self.draft.conversation.hide_reasoning => {
                self.draft.limiter.handle_reasoning(text)
            }
            TurnEvent::MessageEnd => {
                self.failure = self.finish_scan().err();
                self.draft.start_paragraph();
            }
            TurnEvent::Usage { input, output } => {
                let (_, total) = self.reported.get_or_insert((input, 0));
                *total = total.saturating_add(output);
            }
            TurnEvent::Reasoning(_) | TurnEvent::Widget(_) => {}
            TurnEvent::ToolCall { .. } | TurnEvent::OtherModel(_) => {}
        }
    }

    /// The output that is ready to send.
    pub fn outputs(&mut self) -> impl Iterator<Item = Output> {
        self.draft.limiter.outputs.drain(..)
    }

    /// Whether the rest of the turn is not needed.
    pub fn is_over(&self) -> bool {
        self.failure.is_some() || self.draft.limiter.ended.is_some()
    }

    /// Ends a turn that is whole, or [`is_over`](Self::is_over). `notes` are added as text.
    pub fn end_turn(&mut self, notes: &[String]) -> Result<Next, Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.finish_scan()?;
        for note in notes.iter().filter(|_| self.draft.conversation.format.is_none()) {
            self.draft.start_paragraph();
            self.draft.handle_text(note);
        }
        if !self.is_over() && !self.draft.turn_has_output {
            return Err(Kind::EmptyReply
                .because("Tabbit's reply was empty: it held no text and no tool call"));
        }
        let follow_up = match self.draft.fault() {
            Some(fault) if mem::replace(&mut self.repaired, true) => {
                return Err(Kind::BadOutput.because(format!(
                    "the model's reply is unusable, even after a repair: {fault}"
                )));
            }
            Some(fault) => fault,
            None if self.continuations < MAX_CONTINUATIONS && self.draft.only_announces() => {
                self.continuations += 1;
                FollowUp::Continue
            }
            None => return Ok(Next::Finish(self.finish())),
        };
        self.draft.start_turn();
        Ok(Next::FollowUp(follow_up))
    }

    fn finish_scan(&mut self) -> Result<(), Error> {
        let Some(scanner) = self.scanner.as_mut().map(mem::take) else { return Ok(()) };
        scanner.finish(&mut |piece| self.draft.handle(piece)).map_err(too_large)
    }

    fn finish(&mut self) -> Finish {
        let Draft { limiter, calls, conversation, .. } = &mut self.draft;
        limiter.flush();
        if conversation.tools.one_at_a_time {
            calls.truncate(1);
        }
        let reason = match limiter.ended.take() {
            Some(StopReason::Length) => StopReason::Length,
            _ if !calls.is_empty() => StopReason::Calls,
            ended => ended.unwrap_or(StopReason::End),
        };
        limiter.outputs.extend(calls.drain(..).map(Output::Call));
        let (input, output) =
            self.reported.unwrap_or((self.input_tokens, estimate_tokens(limiter.spent)));
        let reasoning = estimate_tokens(limiter.spent_on_reasoning).min(output);
        Finish {
            reason,
            usage: Usage { input, output, reasoning, estimated: self.reported.is_none() },
        }
    }
}

impl Draft<'_> {
    fn handle(&mut self, piece: Piece) {
        let tools = &self.conversation.tools;
        let (call, written) = match piece {
            Piece::Text(text) => return self.handle_text(text),
            Piece::Call(json) => (bridge::resolve(json, &tools.offered), json),
            Piece::Broken(written) => {
                (Err("it is cut short, or is not in the syntax asked for".into()), written)
            }
        };
        (self.blank, self.turn_has_output) = (Some(String::new()), true);
        if tools.choice == Choice::None || tools.one_at_a_time && self.next_call > 0 {
            return;
        }
        let repeats = |call: &Call| {
            self.kept
                .iter()
                .any(|kept| (&kept.name, &kept.arguments) == (&call.name, &call.arguments))
        };
        match call {
            Ok(call) if repeats(&call) => {}
            _ if !self.limiter.admit(written.len()) => {}
            Ok(call) if self.calls.len() < MAX_CALLS => {
                self.calls.insert(self.next_call, call);
                self.next_call += 1;
            }
            Ok(_) => {
                _ = self.broken.get_or_insert_with(|| {
                    (MAX_CALLS, format!("it is past the limit of {MAX_CALLS} calls"))
                })
            }
            Err(why) => _ = self.broken.get_or_insert((self.next_call, why)),
        }
    }

    fn handle_text(&mut self, text: &str) {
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
        self.turn_has_output = true;
        if self.conversation.format.is_some() {
            self.text.push_str(text);
            if self.text.len() > MAX_OUTPUT_BYTES {
                self.limiter.handle_text(&self.text);
            }
            return;
        }
        if self.text.len() <= MAX_ANNOUNCEMENT_BYTES {
            self.text.push_str(text);
        }
        self.has_text = true;
        self.limiter.handle_text(text);
    }

    /// What the model must put right, if anything. Valid JSON output is released here.
    fn fault(&mut self) -> Option<FollowUp> {
        let tools = &self.conversation.tools;
        if self.limiter.ended.is_some() {
            // A call after a broken one may depend on it.
            self.calls.truncate(self.broken.as_ref().map_or(usize::MAX, |(place, _)| *place));
            return None;
        }
        if let Some((_, why)) = &self.broken {
            return Some(FollowUp::BrokenCall(why.clone()));
        }
        let repair_is_missing = self.owes_call && self.calls.len() == self.kept.len();
        if repair_is_missing || tools.choice == Choice::Required && self.calls.is_empty() {
            return Some(FollowUp::MissingCall);
        }
        let Some(format) = &self.conversation.format else {
            return (!self.has_text && self.calls.is_empty()).then_some(FollowUp::UnwantedCall);
        };
        match format.extract(&self.text) {
            Ok(json) => self.limiter.handle_text(json),
            // Clients parse any text beside a call as JSON too, so prose has no place.
            Err(_) if !self.calls.is_empty() => {}
            Err(_) if self.text.len() > self.limiter.remaining() => {
                self.limiter.handle_text(&self.text)
            }
            Err(why) => return Some(FollowUp::BadJson(why)),
        }
        None
    }

    fn only_announces(&self) -> bool {
        self.conversation.tools.usable()
            && self.conversation.format.is_none()
            && self.calls.is_empty()
            && self.limiter.ended.is_none()
            && bridge::announces_next_step(&self.text)
    }

    fn start_turn(&mut self) {
        self.kept = self.calls.clone();
        self.owes_call = self.broken.is_some();
        self.next_call = self.broken.take().map_or(self.calls.len(), |(place, _)| place);
        self.turn_has_output = false;
        self.text.clear();
        self.start_paragraph();
    }

    fn start_paragraph(&mut self) {
        self.blank = Some(if self.has_text { "\n\n" } else { "" }.into());
    }
}

fn too_large(error: CallTooLarge) -> Error {
    Kind::BadOutput.because(error)
}
