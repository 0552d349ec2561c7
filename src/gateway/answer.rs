//! Answers one request: finds its model and its session, waits for a turn, and explains a refusal.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Gateway;
use super::admission::QueueSlot;
use super::bindings::{self, Scope};
use super::continuation::{Contents, Prefixes, SentAnswer, Session};
use super::conversation::{BYTES_PER_TOKEN, Conversation, Finish};
use super::error::{Cause, Error, Kind};
use super::exchange::{Exchange, Progress};
use super::extras::Extras;
use super::hold::HoldPermit;
use super::memory::Reservation;
use super::outgoing::Outgoing;
use super::outlet::Outlet;
use crate::model::Model;
use crate::tabbit::{self, Measured, Prompt, Protocol, Room, SessionId};

const PARALLEL_UPLOADS: usize = 8;

/// What a request asks for besides its conversation.
pub(super) struct RequestOptions {
    /// The client's name for a conversation that keeps one session.
    pub binding: Option<String>,
    /// How long it may take once it has left the queue.
    pub time_limit: Option<Duration>,
    pub extras: Extras,
}

/// One request, with its place in the queue.
struct Job<'a> {
    gateway: &'a Gateway,
    conversation: &'a Arc<Conversation>,
    extras: &'a Extras,
    scope: Scope,
    model: Model,
    measured: Option<&'a Measured>,
    /// The conversation's hashes, if it is one that may continue a session.
    prefixes: Option<Prefixes>,
    reservation: &'a mut Reservation,
    _slot: QueueSlot<'a>,
}

/// The session that a request goes to.
enum Destination {
    /// The spare, or else a new one.
    Empty,
    /// A new one, after one that was kept ready turned out to be gone.
    Replacement,
    Bound(SessionId),
    Continued(Session),
}

impl Gateway {
    pub(super) async fn answer(
        &self,
        conversation: &Arc<Conversation>,
        options: &RequestOptions,
        reservation: &mut Reservation,
        outlet: &mut Outlet,
    ) -> Result<Finish, Error> {
        self.hold.check()?;
        let binding = options.binding.as_deref();
        let mut job =
            outlet.try_wait_for(Box::pin(self.admit(conversation, options, reservation))).await?;
        let (destination, outgoing) = outlet.try_wait_for(Box::pin(job.plan(binding))).await?;
        outlet.input_tokens = outgoing.input_tokens;

        let turn_permit = outlet.wait_for(self.admission.turn()).await?;
        let hold_permit = outlet.try_wait_for(self.hold.enter()).await?;
        let sending = Box::pin(job.send(destination, outgoing, &hold_permit, outlet));
        let outcome = within(options.time_limit, sending).await;
        drop(turn_permit);

        let Err(error) = outcome else { return outcome };
        let error = outlet.wait_for(Box::pin(self.explain(error, binding))).await?;
        Err(if error.kind == Kind::RateLimited { hold_permit.refused(error) } else { error })
    }

    async fn admit<'a>(
        &'a self,
        conversation: &'a Arc<Conversation>,
        options: &'a RequestOptions,
        reservation: &'a mut Reservation,
    ) -> Result<Job<'a>, Error> {
        let binding = options.binding.as_deref();
        let extras = &options.extras;
        let login = self.client.login().await?;
        let scope = Scope::of(&login);
        self.client.refresh(&login);
        if binding.is_none() {
            // After a quiet time, the session is made while the catalogue is fetched.
            self.spare.prepare(&scope);
        }
        let model = self.model(&conversation.model).await?;
        let slot = self.admission.enter(binding).await?;
        let measured = self.config.measured(&login.origin, &model);
        // The probe speaks v3, and shows nothing of v1's memory.
        let may_continue = binding.is_none()
            && self.config.protocol == Protocol::V3
            && measured.is_some_and(|measured| Contents::default().is_recalled(measured));
        let prefixes = if may_continue {
            let name = &model.display_name;
            Some(self.continuations.prefixes(&scope, name, extras, conversation.clone()).await)
        } else {
            None
        };
        Ok(Job {
            gateway: self,
            conversation,
            extras,
            scope,
            model,
            measured,
            prefixes,
            reservation,
            _slot: slot,
        })
    }

    /// Says more about a refusal where the bare code would mislead.
    async fn explain(&self, error: Error, binding: Option<&str>) -> Error {
        match (error.cause, binding) {
            (Some(Cause::UnknownSession), Some(id)) => {
                bindings::unusable(id, &format!("a session that is gone ({error})"))
            }
            (Some(Cause::QuotaOrRate), _) => match self.client.usage().await {
                Ok(usage) if usage.is_spent() => {
                    let reset = usage
                        .current_cycle_end
                        .map_or(String::new(), |day| format!(" until {day:.40}"));
                    Kind::QuotaSpent
                        .because(format!("the account's quota is spent{reset}. {error}"))
                }
                _ => {
                    let message = format!("too many requests; wait a few minutes. {error}");
                    Error { message, ..error }
                }
            },
            _ => error,
        }
    }
}

impl Job<'_> {
    /// Chooses the session, and writes the message for it.
    async fn plan(&mut self, binding: Option<&str>) -> Result<(Destination, Outgoing), Error> {
        if let Some(prefixes) = &self.prefixes
            && let Some(measured) = self.measured
            && let Some((session, first_new)) =
                self.gateway.continuations.take(self.conversation, prefixes)
        {
            let new_messages = self.compose(first_new).await?;
            // The new files are read in this turn, so only their size counts against recall.
            let bytes = new_messages.added_to(session.contents).bytes;
            if (Contents { bytes, ..session.contents }).is_recalled(measured) {
                return Ok((Destination::Continued(session), new_messages));
            }
        }
        let whole = self.compose(0).await?;
        let destination = match binding {
            Some(id) => Destination::Bound(Box::pin(self.bound_session(id)).await?),
            None => Destination::Empty,
        };
        Ok((destination, whole))
    }

    async fn compose(&mut self, first_new: usize) -> Result<Outgoing, Error> {
        let Self { gateway, conversation, model, reservation, .. } = self;
        let outgoing = gateway.compose(conversation, first_new, model, reservation).await?;
        if let Some(measured) = self.measured {
            outgoing.check_readable(measured, gateway.client.length_limit())?;
        }
        Ok(outgoing)
    }

    /// The session that `id` is bound to. A new one is bound only once it is seen to be empty.
    async fn bound_session(&self, id: &str) -> Result<SessionId, Error> {
        let Gateway { client, bindings, admission, hold, .. } = self.gateway;
        if let Some(binding) = bindings.find(&self.scope, id).await? {
            return binding.usable();
        }
        let turn_permit = admission.turn().await;
        hold.check()?;
        let session = client.open_session().await?;
        client.verify_empty(&session).await?;
        drop(turn_permit);
        bindings.bind(&self.scope, id, session).await?.usable()
    }

    /// Sends the request. If Tabbit no longer knows a session that was kept ready, no turn was
    /// spent, and the whole conversation goes to a new one.
    async fn send(
        &mut self,
        mut destination: Destination,
        mut outgoing: Outgoing,
        hold_permit: &HoldPermit<'_>,
        outlet: &mut Outlet,
    ) -> Result<Finish, Error> {
        loop {
            let may_be_stale =
                matches!(destination, Destination::Empty | Destination::Continued(_));
            let mut progress = Progress::default();
            let outcome =
                self.send_to(destination, outgoing, hold_permit, outlet, &mut progress).await;
            let is_gone =
                outcome.as_ref().is_err_and(|error| error.cause == Some(Cause::UnknownSession));
            let may_resend = may_be_stale && is_gone && !progress.is_submitted;
            if !may_resend {
                return outcome;
            }
            destination = Destination::Replacement;
            outgoing = outlet.try_wait_for(Box::pin(self.compose(0))).await?;
        }
    }

    async fn send_to(
        &self,
        destination: Destination,
        outgoing: Outgoing,
        hold_permit: &HoldPermit<'_>,
        outlet: &mut Outlet,
        progress: &mut Progress,
    ) -> Result<Finish, Error> {
        let Self { gateway, conversation, scope, .. } = self;
        let has_history = matches!(destination, Destination::Bound(_) | Destination::Continued(_));
        let contents = outgoing.added_to(match &destination {
            Destination::Continued(session) => session.contents,
            _ => Contents::default(),
        });
        // The answer to a prefill comes back as part of an earlier message.
        if self.prefixes.is_some() && !conversation.prefilled {
            progress.sent_answer = Some(SentAnswer::default());
        }
        let (room, prompt) =
            outlet.try_wait_for(Box::pin(self.open(destination, outgoing))).await?;
        let id = room.session().clone();
        let exchange = Exchange { gateway, scope, hold_permit, outlet, progress };
        let finish = exchange.run(conversation, room, has_history, prompt).await?;

        let answer_bytes = (finish.usage.output as usize).saturating_mul(BYTES_PER_TOKEN);
        let bytes = answer_bytes.saturating_add(contents.bytes + progress.follow_up_bytes);
        self.keep(id, Contents { bytes, ..contents }, progress);
        Ok(finish)
    }

    /// Readies the session and, at the same time, the message's files.
    async fn open(
        &self,
        mut destination: Destination,
        outgoing: Outgoing,
    ) -> Result<(Room, Prompt), Error> {
        let client = &self.gateway.client;
        let parent_message_id = match &mut destination {
            Destination::Continued(session) => session.last_message.take(),
            _ => None,
        };
        let staging = stream::iter(outgoing.files).map(|file| client.stage(file));
        let staging = staging.buffered(PARALLEL_UPLOADS).try_collect::<Vec<_>>();
        let (room, staged) = tokio::try_join!(self.room(destination), staging)?;
        let session = room.session().clone();
        let attaching = stream::iter(staged).map(|file| client.attach(&session, file));
        let prompt = Prompt {
            model: self.model.display_name.clone(),
            content: outgoing.content,
            uploads: attaching.buffered(PARALLEL_UPLOADS).try_collect().await?,
            agent_mode: self.extras.agent_mode,
            task_name: self.extras.task_name.clone(),
            parent_message_id,
        };
        Ok((room, prompt))
    }

    async fn room(&self, destination: Destination) -> Result<Room, tabbit::Error> {
        match destination {
            Destination::Empty => self.gateway.spare.take(&self.scope).await,
            Destination::Replacement => Ok(self.gateway.client.open_session().await?.into()),
            Destination::Bound(session) => Ok(session.into()),
            Destination::Continued(session) => Ok(session.into_room().await),
        }
    }

    /// Keeps the session for the conversation's next request, if the model will recall it.
    fn keep(&self, id: SessionId, contents: Contents, progress: &mut Progress) {
        let Gateway { client, config, continuations, .. } = self.gateway;
        if let Some(sent_answer) = progress.sent_answer.take()
            && let Some(prefixes) = &self.prefixes
            && self.measured.is_some_and(|measured| contents.is_recalled(measured))
        {
            let standby = (!config.spare_life.is_zero())
                .then(|| client.standby(config.protocol, Some(id.clone()), config.spare_life));
            let last_message = progress.last_message.take();
            let session = Session { id, last_message, contents, standby };
            continuations.keep(session, prefixes, sent_answer);
        }
    }
}

async fn within(
    limit: Option<Duration>,
    work: impl Future<Output = Result<Finish, Error>>,
) -> Result<Finish, Error> {
    let limit = limit.unwrap_or(Duration::MAX);
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        Err(Kind::TurnTimeout.because(format!("the turn took over its limit of {limit:?}")))
    })
}
