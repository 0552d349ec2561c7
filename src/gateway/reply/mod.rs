//! Builds one answer out of one or more turns, and decides when another turn is needed.
//!
//! It is pure: turn events go in, and output, a follow-up prompt or an error comes out.
//! [`Reply::handle`] does little for each event. Calls are read and schemas checked in
//! [`Reply::end_turn`].

mod draft;

use std::sync::Arc;

use super::bridge::{Attempt, CallTooLarge, Channel, Scanner, Thinking, Toolbox};
use super::conversation::{Choice, Conversation, Finish, Output, Usage, estimate_tokens};
use super::error::{Error, Kind};
use super::prompt::FollowUp;
use crate::model::TurnEvent;

use draft::Draft;

/// With the first turn and one repair, a request spends at most four turns.
const MAX_CONTINUATIONS: usize = 2;

/// What follows a turn.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Finish(Finish),
    FollowUp(FollowUp),
}

pub struct Reply {
    thinking: Thinking,
    answer: Answer,
    state: TurnState,
    input_tokens: u64,
    /// The backend's own counts, for the first turn's input and the output of all, if it sent any.
    reported: Option<Usage>,
    repaired: bool,
    continuations: usize,
}

/// Where text goes once its reasoning has come off.
struct Answer {
    toolbox: Toolbox,
    /// The reply to a lone question can hold no call or label, and is not scanned.
    scanner: Option<Scanner>,
    draft: Draft,
    failure: Option<CallTooLarge>,
}

/// How far the current turn has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TurnState {
    InMessage,
    /// A message has ended, and what it held is not read yet.
    BetweenMessages,
    /// A call came as a tool event, and more may follow.
    Calling,
    /// The model has gone on after such a call, with a result that no client gave it.
    Abandoned,
}

impl Reply {
    pub fn new(conversation: Arc<Conversation>, input_tokens: u64) -> Self {
        let tools = &conversation.tools;
        let is_scanned = !conversation.is_lone_question() || !tools.offered.is_empty();
        let answer = Answer {
            toolbox: Toolbox::new(&tools.offered),
            scanner: is_scanned.then(|| Scanner::new(tools.choice == Choice::Required)),
            draft: Draft::new(conversation),
            failure: None,
        };
        Self {
            thinking: Thinking::default(),
            answer,
            state: TurnState::InMessage,
            input_tokens,
            reported: None,
            repaired: false,
            continuations: 0,
        }
    }

    pub fn handle(&mut self, event: TurnEvent) {
        let has_called = matches!(self.state, TurnState::Calling | TurnState::Abandoned);
        match event {
            _ if self.is_over() => {}
            TurnEvent::Text(text) | TurnEvent::Reasoning(text) if has_called => {
                if !text.trim().is_empty() {
                    self.state = TurnState::Abandoned;
                }
            }
            TurnEvent::Text(text) => {
                self.open_message();
                self.thinking.feed(text, &mut |channel, text| self.answer.feed(channel, text));
            }
            // Reasoning is never searched for calls: a model that is thinking has not decided.
            TurnEvent::Reasoning(text) => {
                self.open_message();
                self.answer.draft.handle_reasoning(text);
            }
            TurnEvent::MessageEnd if !has_called => self.state = TurnState::BetweenMessages,
            TurnEvent::ToolCall { name, arguments } => self.handle_call(name, arguments),
            TurnEvent::Usage { input, output } => {
                let total = self.reported.get_or_insert(Usage { input, ..Usage::default() });
                total.output = total.output.saturating_add(output);
            }
            TurnEvent::MessageEnd | TurnEvent::Widget(_) | TurnEvent::OtherModel(_) => {}
        }
    }

    /// The backend has tools of its own, so here only a tool's exact name counts.
    fn handle_call(&mut self, name: &str, arguments: &str) {
        if self.answer.toolbox.exactly(name).is_none() || !self.answer.draft.takes_calls() {
            return;
        }
        self.end_message();
        self.answer.draft.handle_event_call(Attempt::from_parts(name, arguments));
        self.state = TurnState::Calling;
    }

    fn open_message(&mut self) {
        if self.state == TurnState::BetweenMessages {
            self.end_message();
            self.answer.draft.start_paragraph();
        }
        self.state = TurnState::InMessage;
    }

    fn end_message(&mut self) {
        self.thinking.finish(&mut |channel, text| self.answer.feed(channel, text));
        self.answer.finish_scan();
    }

    /// The output that is ready to send.
    pub fn outputs(&mut self) -> impl Iterator<Item = Output> {
        self.answer.draft.limiter.outputs.drain(..)
    }

    /// Whether the rest of the turn is not needed.
    pub fn is_over(&self) -> bool {
        self.state == TurnState::Abandoned
            || self.answer.failure.is_some()
            || self.answer.draft.is_over()
    }

    /// Whether the session remembers the answer that the client got, and so may be continued.
    pub fn is_faithful(&self) -> bool {
        self.answer.draft.is_faithful
    }

    /// Whether [`end_turn`](Self::end_turn) has calls to read or a schema to check. Its cost is
    /// then bounded, but may be too long a wait for other requests.
    pub fn has_work(&self) -> bool {
        let Answer { scanner, draft, .. } = &self.answer;
        scanner.as_ref().is_some_and(Scanner::is_holding) || draft.has_checks()
    }

    /// Ends a turn that is whole, or [`is_over`](Self::is_over). `notes` are added as text.
    pub fn end_turn(&mut self, notes: &[String]) -> Result<Next, Error> {
        self.end_message();
        let Answer { toolbox, scanner, draft, failure } = &mut self.answer;
        if let Some(failure) = failure {
            return Err(Kind::BadOutput.because(failure));
        }
        notes.iter().for_each(|note| draft.add_note(note));
        let follow_up = match draft.review(toolbox)? {
            Some(fault) if self.repaired => {
                return Err(Kind::BadOutput.because(format!(
                    "the model's reply is unusable, even after a repair: {fault}"
                )));
            }
            Some(fault) => {
                self.repaired = true;
                fault
            }
            None if self.continuations < MAX_CONTINUATIONS && draft.only_announces() => {
                self.continuations += 1;
                FollowUp::Continue
            }
            None => return Ok(Next::Finish(self.finish())),
        };
        if let Some(scanner) = scanner {
            *scanner = Scanner::new(follow_up.asks_for_call());
        }
        draft.start_turn(&follow_up);
        self.state = TurnState::InMessage;
        Ok(Next::FollowUp(follow_up))
    }

    fn finish(&mut self) -> Finish {
        let draft = &mut self.answer.draft;
        let reason = draft.finish();
        let usage = self.reported.unwrap_or(Usage {
            input: self.input_tokens,
            output: estimate_tokens(draft.limiter.spent),
            reasoning: 0,
            estimated: true,
        });
        let reasoning = estimate_tokens(draft.limiter.spent_on_reasoning).min(usage.output);
        Finish { reason, usage: Usage { reasoning, ..usage } }
    }
}

impl Answer {
    fn feed(&mut self, channel: Channel, text: &str) {
        match (channel, &mut self.scanner) {
            (Channel::Reasoning, _) => self.draft.handle_reasoning(text),
            (Channel::Answer, None) => self.draft.handle_text(text),
            (Channel::Answer, Some(scanner)) => {
                let fed = scanner.feed(text, &self.toolbox, &mut |piece| self.draft.handle(piece));
                self.failure = self.failure.or(fed.err());
            }
        }
    }

    fn finish_scan(&mut self) {
        let Some(scanner) = self.scanner.as_mut().filter(|_| self.failure.is_none()) else {
            return;
        };
        self.failure = scanner.finish(&self.toolbox, &mut |piece| self.draft.handle(piece)).err();
    }
}
