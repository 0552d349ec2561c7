//! The turns of one request in one session: the first, and any follow-ups that its reply needs.

use std::sync::Arc;
use std::time::Duration;

use super::continuation::SentAnswer;
use super::conversation::{Conversation, Finish};
use super::error::{Error, Kind};
use super::hold::HoldPermit;
use super::outlet::Outlet;
use super::reply::{Next, Reply};
use super::widgets::{self, MAX_WIDGETS};
use super::{Gateway, bindings, offload};
use crate::model::TurnEvent;
use crate::tabbit::{Prompt, Room};
use crate::text::quoted;

/// A session is reported to stay busy for some seconds after its last turn. These add up to ten.
const BUSY_PAUSES_MS: [u64; 7] = [100, 400, 1500, 2000, 2000, 2000, 2000];

pub(super) struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub scope: &'a bindings::Scope,
    pub hold_permit: &'a HoldPermit<'a>,
    pub outlet: &'a mut Outlet,
    pub progress: &'a mut Progress,
}

/// What an exchange has brought so far, besides its output.
#[derive(Default)]
pub(super) struct Progress {
    /// Whether Tabbit has accepted a prompt, so that a turn may have been spent.
    pub is_submitted: bool,
    /// Whether the model has produced anything.
    has_begun: bool,
    /// The output so far, while the session may be continued. It becomes `None` if another model
    /// answers, or if the session will remember something other than what the client got.
    pub sent_answer: Option<SentAnswer>,
    /// The id of the last answer.
    pub last_message: Option<String>,
    pub follow_up_bytes: usize,
}

/// What one turn has brought, besides its output.
#[derive(Default)]
struct Received {
    anything: bool,
    widgets: Vec<String>,
}

impl Exchange<'_> {
    /// Sends `prompt` and streams the answer. A room that `has_history` may still be busy.
    pub async fn run(
        mut self,
        conversation: &Arc<Conversation>,
        mut room: Room,
        mut has_history: bool,
        mut prompt: Prompt,
    ) -> Result<Finish, Error> {
        let session = room.session().clone();
        let mut reply = Reply::new(conversation.clone(), self.outlet.input_tokens);
        loop {
            let received = self.turn(room, has_history, &prompt, &mut reply).await?;
            let mut notes = Vec::new();
            for code in received.widgets {
                notes.push(widgets::save(&self.gateway.config.home.join("widgets"), code).await?);
            }
            let next = if reply.has_work() {
                // The reply moves to the other thread, and comes back with the result.
                let end_turn = move || (reply.end_turn(&notes), reply);
                let (next, returned) = self.outlet.wait_for(offload::run(end_turn)).await?;
                reply = returned;
                next?
            } else {
                reply.end_turn(&notes)?
            };
            self.pass_on(&mut reply);
            let follow_up = match next {
                Next::Finish(finish) => {
                    if !reply.is_faithful() {
                        self.progress.sent_answer = None;
                    }
                    return Ok(finish);
                }
                Next::FollowUp(follow_up) => follow_up,
            };
            self.outlet.flush().await?;
            prompt.content = follow_up.prompt();
            prompt.uploads.clear();
            prompt.parent_message_id.clone_from(&self.progress.last_message);
            self.progress.follow_up_bytes += prompt.content.len();
            room = session.clone().into();
            has_history = true;
        }
    }

    /// Runs one turn into `reply`, and waits for a session that is still busy with the one before.
    async fn turn(
        &mut self,
        mut room: Room,
        has_history: bool,
        prompt: &Prompt,
        reply: &mut Reply,
    ) -> Result<Received, Error> {
        let session = room.session().clone();
        let mut pauses = BUSY_PAUSES_MS.into_iter().map(Duration::from_millis);
        let mut received = Received::default();
        while let Err(error) = self.attempt(room, prompt, reply, &mut received).await {
            let may_retry = has_history && !received.anything && error.kind == Kind::Busy;
            let pause = pauses.next().filter(|_| may_retry).ok_or(error)?;
            self.outlet.wait_for(tokio::time::sleep(pause)).await?;
            room = session.clone().into();
        }
        Ok(received)
    }

    /// Submits `prompt` and streams its answer, for as long as `reply` wants it.
    async fn attempt(
        &mut self,
        room: Room,
        prompt: &Prompt,
        reply: &mut Reply,
        received: &mut Received,
    ) -> Result<(), Error> {
        let Gateway { client, config, spare, .. } = self.gateway;
        let submit = Box::pin(client.turn_in(config.protocol, room, prompt));
        let mut turn = self.outlet.try_wait_for(submit).await?;
        self.progress.is_submitted = true;
        spare.prepare(self.scope);
        loop {
            let batch = self.outlet.try_wait_for(turn.receive()).await?;
            let more = turn.decode(batch, |event| {
                self.note(event, received);
                reply.handle(event);
                self.pass_on(reply);
            });
            // Text that may have a gap is read to its end, where it can be confirmed.
            let is_enough = reply.is_over() && turn.unknown_event().is_none();
            if is_enough {
                self.progress.sent_answer = None;
            }
            if is_enough || !more? {
                self.progress.last_message = turn.message_id().map(str::to_owned);
                return Ok(());
            }
            self.outlet.flush().await?;
        }
    }

    fn note(&mut self, event: TurnEvent, received: &mut Received) {
        received.anything = true;
        if !self.progress.has_begun {
            self.progress.has_begun = true;
            self.hold_permit.answered();
        }
        match event {
            TurnEvent::Widget(code) if received.widgets.len() < MAX_WIDGETS => {
                received.widgets.push(code.to_owned());
            }
            TurnEvent::OtherModel(name) => {
                tracing::warn!("Tabbit says that another model answers: {}", quoted(name));
                self.outlet.name_model(name);
                self.progress.sent_answer = None;
            }
            _ => {}
        }
    }

    fn pass_on(&mut self, reply: &mut Reply) {
        let sent_answer = &mut self.progress.sent_answer;
        self.outlet.push(reply.outputs().inspect(|output| {
            if let Some(sent_answer) = sent_answer {
                sent_answer.add(output);
            }
        }));
    }
}
