//! Answers one conversation: the model, a session, uploads, and then turns until the reply is whole.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use http::HeaderValue;

use super::admission::Ticket;
use super::bindings::Scope;
use super::conversation::{Conversation, Finish};
use super::error::{Error, Kind};
use super::outlet::Outlet;
use super::prompt::Flattened;
use super::reply::{Next, Reply};
use super::widgets::{self, MAX_WIDGETS};
use super::{Gateway, media};
use crate::tabbit::{self, Category, File, Prompt, Reason, SessionId, TurnEvent};

/// A session is reported to stay busy for a moment after its last turn.
const BUSY_PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1500)];
const PARALLEL_UPLOADS: usize = 4;

/// One request's work upstream.
struct Job<'a> {
    gateway: &'a Gateway,
    _ticket: Ticket<'a>,
    session: SessionId,
    /// Whether the session may have had a turn before.
    reused: bool,
    prompt: Prompt,
    input_tokens: u64,
}

impl Gateway {
    /// `binding` is the client's name for a conversation that keeps one session.
    pub(super) async fn answer(
        &self,
        conversation: &Arc<Conversation>,
        binding: Option<&str>,
        outlet: &mut Outlet,
    ) -> Result<Finish, Error> {
        let mut job = outlet.during(Box::pin(self.prepare(conversation, binding))).await??;
        outlet.input_tokens = job.input_tokens;
        let mut reply = Reply::new(conversation.clone(), job.input_tokens);
        loop {
            let notes = match job.turn(&mut reply, outlet).await? {
                Ok(notes) => notes,
                Err(error) => {
                    return Err(outlet.during(Box::pin(self.explain(error, binding))).await?);
                }
            };
            let next = reply.end_turn(&notes)?;
            outlet.push(reply.outputs());
            match next {
                Next::Finish(finish) => return Ok(finish),
                Next::FollowUp(follow_up) => {
                    (job.prompt.content, job.prompt.uploads, job.reused) =
                        (follow_up.prompt(), Vec::new(), true);
                    outlet.flush().await?;
                }
            }
        }
    }

    async fn prepare(
        &self,
        conversation: &Conversation,
        binding: Option<&str>,
    ) -> Result<Job<'_>, Error> {
        let name = self.config.aliases.resolve(&conversation.model);
        let model =
            self.client.model(name).await?.ok_or_else(|| super::api::models::unknown(name))?;
        let ticket = self.admission.enter(binding).await?;
        let media::Attachments { mut files, omitted } =
            media::load(conversation, &model, &self.config.fetcher).await?;

        let flattened = Flattened::new(conversation, &omitted);
        let (input_tokens, limit) = (flattened.tokens(), self.config.max_prompt_tokens);
        if input_tokens > limit {
            return Err(Error::too_long(
                Kind::PromptTooLong,
                format!("{input_tokens} tokens > {limit} maximum"),
            ));
        }
        let name = flattened.attachment_name();
        let (content, attachment) = flattened.into_content(crate::model::MAX_CONTENT_UNITS);
        files.extend(attachment.map(|text| File {
            category: Category::Document,
            name,
            content_type: HeaderValue::from_static("text/plain"),
            bytes: text.into(),
        }));

        let session = match binding {
            Some(id) => Box::pin(self.bound_session(id)).await?,
            None => self.client.create_session().await?,
        };
        let uploads = stream::iter(files)
            .map(|file| self.client.upload(&session, file))
            .buffered(PARALLEL_UPLOADS);
        let prompt = Prompt {
            model: model.display_name,
            content,
            uploads: uploads.try_collect().await?,
            agent_mode: conversation.agent_mode,
            task_name: conversation.task_name.clone(),
            parent_message_id: None,
        };
        Ok(Job {
            gateway: self,
            _ticket: ticket,
            session,
            reused: binding.is_some(),
            prompt,
            input_tokens,
        })
    }

    /// The session that `id` is bound to. A new one is bound only once it is seen to be empty.
    async fn bound_session(&self, id: &str) -> Result<SessionId, Error> {
        let scope = Scope::of(&self.client.login().await?);
        let binding = match self.bindings.find(&scope, id).await? {
            Some(binding) => binding,
            None => {
                let session = self.client.create_session().await?;
                self.client.verify_empty(&session).await?;
                self.bindings.bind(&scope, id, session).await?
            }
        };
        binding.usable()
    }

    /// Says more about a refusal where the bare code would mislead.
    async fn explain(&self, error: tabbit::Error, binding: Option<&str>) -> Error {
        match (error.reason(), binding) {
            (Some(Reason::NotFound), Some(id)) => {
                super::bindings::unusable(id, &format!("a session that is gone ({error})"))
            }
            (Some(Reason::Welcome), _) => match self.client.usage().await {
                Ok(usage) if usage.is_spent() => {
                    let reset = usage
                        .current_cycle_end
                        .map_or(String::new(), |day| format!(" until {day:.40}"));
                    Kind::QuotaSpent
                        .because(format!("the account's quota is spent{reset}. {error}"))
                }
                _ => {
                    let error = Error::from(error);
                    Error {
                        message: format!("too many requests; wait a few minutes. {error}"),
                        ..error
                    }
                }
            },
            _ => error.into(),
        }
    }
}

impl Job<'_> {
    /// Runs one turn into `reply`, and returns notes on its widgets. The inner error is Tabbit's.
    async fn turn(
        &mut self,
        reply: &mut Reply,
        outlet: &mut Outlet,
    ) -> Result<Result<Vec<String>, tabbit::Error>, Error> {
        let mut pauses = BUSY_PAUSES.iter().filter(|_| self.reused);
        let mut heard = Heard::default();
        self.prompt.parent_message_id = loop {
            let error = match self.attempt(reply, outlet, &mut heard).await? {
                Ok(message_id) => break message_id,
                Err(error) => error,
            };
            match pauses.next() {
                Some(pause) if !heard.anything && error.reason() == Some(Reason::Busy) => {
                    outlet.during(tokio::time::sleep(*pause)).await?
                }
                _ => return Ok(Err(error)),
            }
        };
        let mut notes = Vec::new();
        for code in heard.widgets {
            notes.push(widgets::save(&self.gateway.config.home.join("widgets"), code).await?);
        }
        Ok(Ok(notes))
    }

    /// Submits the prompt and streams its answer, for as long as `reply` wants it. Returns its id.
    async fn attempt(
        &self,
        reply: &mut Reply,
        outlet: &mut Outlet,
        heard: &mut Heard,
    ) -> Result<Result<Option<String>, tabbit::Error>, Error> {
        let Gateway { client, config, .. } = self.gateway;
        let submit = Box::pin(client.turn(config.protocol, &self.session, &self.prompt));
        let mut turn = match outlet.during(submit).await? {
            Ok(turn) => turn,
            Err(error) => return Ok(Err(error)),
        };
        loop {
            let batch = outlet.during(turn.receive()).await?;
            let sink = |event: TurnEvent| {
                heard.note(event);
                reply.handle(event);
                outlet.push(reply.outputs());
            };
            match batch.and_then(|batch| turn.decode(batch, sink)) {
                Ok(true) if !reply.is_over() || turn.unknown_event().is_some() => {
                    outlet.flush().await?
                }
                Err(error) if !reply.is_over() || turn.unknown_event().is_some() => {
                    return Ok(Err(error));
                }
                _ => return Ok(Ok(turn.message_id().map(str::to_owned))),
            }
        }
    }
}

/// What a turn has brought, besides its words.
#[derive(Default)]
struct Heard {
    anything: bool,
    widgets: Vec<String>,
}

impl Heard {
    fn note(&mut self, event: TurnEvent) {
        self.anything = true;
        if let TurnEvent::Widget(code) = event
            && self.widgets.len() < MAX_WIDGETS
        {
            self.widgets.push(code.to_owned());
        }
    }
}
