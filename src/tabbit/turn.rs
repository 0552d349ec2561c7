//! One turn, from its submit to its end: read, resumed when it breaks, and stopped when dropped.

use std::collections::HashMap;
use std::mem;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::decoder::Decoder;
use super::room::HEALTHY_STREAM;
use super::{
    Call, Client, Error, Login, Model, Prompt, Protocol, Reason, Refusal, Response, Room,
    SessionId, TurnEvent, v1, v3,
};
use crate::sse;
use crate::text::quoted;

/// The pauses before successive joins that bring nothing new. After the last, the turn fails.
const REJOIN_PAUSES: [Duration; 4] = [
    Duration::ZERO,
    Duration::from_millis(10),
    Duration::from_millis(40),
    Duration::from_millis(160),
];
/// A join that cannot be made at all waits this many times longer, for the network to return.
const OUTAGE_FACTOR: u32 = 10;
/// How long a stream that was joined ahead may take to show the run. Then it is taken for dead.
const FIRST_SIGN_WAIT: Duration = Duration::from_secs(3);
/// How long to wait for a sign of a run that may never have begun, or may have ended unseen.
const INACTIVE_WAIT: Duration = Duration::from_secs(10);
/// A turn that brings only keep-alives fails after this many times the limit on silence.
const STALL_FACTOR: u32 = 6;
/// How long to wait for the closing event of a run that is known to have ended.
const GONE_WAIT: Duration = Duration::from_millis(100);
/// The most bytes that one turn's streams may bring.
const MAX_TURN_BYTES: usize = 256 << 20;
/// How long the events after a turn's end are read, so that the connection can be used again.
const TAIL_WAIT: Duration = Duration::from_secs(1);
/// The most unknown events that the log names.
const MAX_LOGGED_EVENTS: usize = 64;

/// A turn under way. Dropping it before its end stops it upstream.
pub struct Turn {
    client: Client,
    session: SessionId,
    login: Login,
    /// The model that was selected.
    model: String,
    /// The route whose reply carries the answer.
    route: String,
    stream: Option<Response>,
    /// What a stream that was joined ahead brought before the submit.
    backlog: Vec<u8>,
    joined_ahead: bool,
    events: sse::Decoder,
    decoder: Decoder,
    /// Why the stream is gone. It is acted on after the events that came with it.
    broken: Option<Error>,
    /// The error, if the submit's reply was lost or could not be read.
    lost_submit: Option<Error>,
    received: usize,
    /// Whether Tabbit may still be working on it.
    running: bool,
    joined: Instant,
    progressed: Instant,
    idle_joins: usize,
}

/// What has arrived and is yet to be decoded.
pub struct Batch {
    bytes: Vec<u8>,
    /// Whether the stream goes on after it, or how it broke.
    more: Result<bool, Error>,
}

impl Client {
    /// Submits `prompt`, once. The length of its `content` is the caller's concern.
    pub async fn turn(
        &self,
        protocol: Protocol,
        session: &SessionId,
        prompt: &Prompt,
    ) -> Result<Turn, Error> {
        self.turn_in(protocol, session.clone().into(), prompt).await
    }

    /// Like [`turn`](Self::turn), in a room that may have been joined already.
    pub async fn turn_in(
        &self,
        protocol: Protocol,
        room: Room,
        prompt: &Prompt,
    ) -> Result<Turn, Error> {
        let Room { session, stream, backlog } = room;
        // A v1 stop names only the session, so a late one would end this turn.
        let stop = self.stopping().get(&session).cloned();
        if let Some(stop) = stop {
            stop.cancelled().await;
        }
        let listen = match protocol {
            Protocol::V1 => v1::completion(&session, prompt),
            Protocol::V3 => v3::join(&session, None),
        };
        let now = Instant::now();
        let mut turn = Turn {
            client: self.clone(),
            session,
            login: self.login().await?,
            model: prompt.model.clone(),
            route: listen.route.clone(),
            joined_ahead: stream.is_some(),
            stream,
            backlog,
            events: sse::Decoder::default(),
            decoder: Decoder::V1(v1::Decoder::default()),
            broken: None,
            lost_submit: None,
            received: 0,
            running: protocol == Protocol::V1,
            joined: now,
            progressed: now,
            idle_joins: 0,
        };
        if protocol == Protocol::V1 {
            let stream = self.send(&listen).await;
            turn.running = stream.as_ref().err().is_none_or(may_have_started);
            turn.stream = Some(stream?);
            return Ok(turn);
        }
        // Joining first means that no event is missed.
        if turn.stream.is_none() {
            turn.stream = Some(self.send(&listen).await?);
        }
        // A run can only be cancelled by its id, so the submit goes on even if the caller leaves.
        let submit = v3::submit(&turn.session, prompt);
        let submitted = self.0.background.spawn(turn.submit(submit));
        submitted.await.unwrap_or_else(|error| Err(Error::Transport(error.to_string())))
    }

    fn stopping(&self) -> MutexGuard<'_, HashMap<SessionId, CancellationToken>> {
        self.0.stopping.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn {
    /// Waits for more of the answer and passes it to `sink`. Returns false once it is whole.
    pub async fn read(&mut self, sink: impl FnMut(TurnEvent)) -> Result<bool, Error> {
        let batch = self.receive().await?;
        self.decode(batch, sink)
    }

    /// The half of [`read`](Self::read) that waits. A broken stream is first joined again.
    pub async fn receive(&mut self) -> Result<Batch, Error> {
        if let Some(cause) = self.broken.take() {
            Box::pin(self.resume(cause)).await?;
        }
        if let Decoder::V1(decoder) = &mut self.decoder
            && decoder.wants_history()
        {
            let history = Box::pin(self.client.history(&self.session)).await;
            let history = history.inspect_err(|error| tracing::warn!("{error}"));
            decoder.handle_history(&history.unwrap_or_default())?;
        }
        if !self.backlog.is_empty() {
            return Ok(Batch { bytes: mem::take(&mut self.backlog), more: Ok(true) });
        }
        let mut bytes = Vec::new();
        let wait = self.wait_for_run();
        let Some(stream) = &mut self.stream else { return Ok(Batch { bytes, more: Ok(false) }) };
        let more = match wait {
            None => stream.read(&mut bytes).await,
            Some(wait) => match timeout_at(self.joined + wait, stream.read(&mut bytes)).await {
                Ok(more) => more,
                Err(_) if !bytes.is_empty() => Ok(true),
                // A stream that was joined ahead may have died since. Ending it causes a new join.
                Err(_) if self.joined_ahead => Ok(false),
                Err(_) => {
                    return Err(self.lost_submit.take().unwrap_or_else(|| self.decoder.cut()));
                }
            },
        };
        self.received += bytes.len();
        if self.received > MAX_TURN_BYTES {
            let why = format!("a turn is over the limit of {MAX_TURN_BYTES} bytes");
            return Err(Error::Protocol(why));
        }
        Ok(Batch { bytes, more })
    }

    /// The half of [`read`](Self::read) that does not wait.
    pub fn decode(&mut self, batch: Batch, mut sink: impl FnMut(TurnEvent)) -> Result<bool, Error> {
        let Batch { bytes, more } = batch;
        let mut progressed = false;
        let mut pass_on = |event: TurnEvent| match event {
            TurnEvent::Text("") | TurnEvent::Reasoning("") => {}
            TurnEvent::OtherModel(name) if name == self.model => {}
            event => {
                progressed = true;
                sink(event);
            }
        };
        let mut failure = None;
        let fed = self.events.feed(&bytes, |event| {
            if failure.is_none() {
                failure = self.decoder.handle(event, &mut pass_on).err();
            }
        });
        self.log_unknown_events();
        if progressed {
            self.progressed = Instant::now();
            self.idle_joins = 0;
        }
        if self.decoder.v3().is_some_and(v3::Decoder::has_begun) {
            self.joined_ahead = false;
        }
        if self.decoder.is_complete() {
            self.other_model().iter().for_each(|name| sink(TurnEvent::OtherModel(name)));
            self.end(more == Ok(true));
            return Ok(false);
        }
        if let Some(error) = failure.or(fed.err().map(Error::from)) {
            if matches!(error, Error::Refused(_)) {
                self.end(more == Ok(true));
            }
            return Err(error.on(&self.route).without(&self.login.cookie));
        }
        if matches!(&self.decoder, Decoder::V1(decoder) if decoder.wants_history()) {
            self.end(more == Ok(true));
            return Ok(true);
        }
        let stall = self.client.0.config.silence.saturating_mul(STALL_FACTOR);
        if !progressed && more.is_ok() && self.progressed.elapsed() > stall {
            return Err(Error::Stalled(stall));
        }
        self.broken = match more {
            Ok(true) if !self.decoder.v3().is_some_and(v3::Decoder::wants_rejoin) => None,
            Ok(_) => Some(self.decoder.cut()),
            Err(error) => Some(error),
        };
        Ok(true)
    }

    /// The id of the answer, for a follow-up to name as its parent. v1 needs none.
    pub fn message_id(&self) -> Option<&str> {
        self.decoder.v3()?.message_id()
    }

    /// An event that came inside the answer, is not known, and may have held some of the text.
    /// The turn is then whole only once the session's history has confirmed it.
    pub fn unknown_event(&self) -> Option<&str> {
        self.decoder.unknown().suspect()
    }

    /// How long after its join the stream may stay without a sign of the run, where that is less
    /// than the limit on silence.
    fn wait_for_run(&self) -> Option<Duration> {
        let wait = match self.decoder.v3()? {
            _ if self.joined_ahead => FIRST_SIGN_WAIT,
            decoder if decoder.is_gone() => GONE_WAIT,
            decoder if decoder.may_be_inactive() => INACTIVE_WAIT,
            _ => return None,
        };
        Some(wait.min(self.client.0.config.silence))
    }

    /// Another of the catalogue's models, if Tabbit names one as the answer's author. A name that
    /// the catalogue lacks may be the selected model's own id, and the default may be any model.
    fn other_model(&self) -> Option<String> {
        let name = self.decoder.v3()?.model_name()?;
        let (catalogue, _) = self.client.0.catalogue.kept(&self.login.origin)?;
        let is_listed = catalogue.iter().any(|model| model.display_name == name);
        (is_listed && name != self.model && !Model::is_default(&self.model)).then(|| name.into())
    }

    fn log_unknown_events(&self) {
        for name in self.decoder.unknown().names() {
            let logged = &self.client.0.logged_events;
            let mut logged = logged.lock().unwrap_or_else(PoisonError::into_inner);
            if logged.len() < MAX_LOGGED_EVENTS && !logged.contains(name) {
                logged.insert(name.clone());
                tracing::warn!(
                    "Tabbit sent the unknown event {}; an answer that may have lost text to it is \
                     checked against the session's history",
                    quoted(name)
                );
            }
        }
    }

    async fn submit(mut self, call: Call) -> Result<Self, Error> {
        let submitted = match self.client.send(&call).await {
            Ok(response) => run_id(response, &call).await,
            Err(error) if may_have_started(&error) => Err(error),
            Err(error) => return Err(error),
        };
        let run = match submitted {
            Ok(run) => Some(run),
            Err(error @ Error::Refused(_)) if !may_have_started(&error) => {
                return Err(error.without(&self.login.cookie));
            }
            // Submitting again could spend a second turn. The stream will show whether the run
            // began.
            Err(error) => {
                self.lost_submit = Some(error);
                None
            }
        };
        self.decoder = Decoder::V3(Box::new(v3::Decoder::new(run)));
        self.running = true;
        self.joined = Instant::now();
        Ok(self)
    }

    /// Joins a v3 room again, or gives up with `cause`.
    async fn resume(&mut self, mut cause: Error) -> Result<(), Error> {
        self.stream = None;
        self.joined_ahead = false;
        let Decoder::V3(decoder) = &mut self.decoder else { return Err(cause) };
        if matches!(cause, Error::Silence(_)) {
            return Err(cause);
        }
        if self.joined.elapsed() >= HEALTHY_STREAM
            && self.progressed.elapsed() < self.client.0.config.silence
        {
            self.idle_joins = 0;
        }
        let mut cursor = decoder.rejoin();
        let mut factor = 1;
        while let Some(pause) = REJOIN_PAUSES.get(self.idle_joins) {
            self.idle_joins += 1;
            if !pause.is_zero() {
                sleep(*pause * factor).await;
            }
            match self.client.send(&v3::join(&self.session, cursor.as_ref())).await {
                Ok(stream) => {
                    self.stream = Some(stream);
                    self.events = sse::Decoder::default();
                    self.joined = Instant::now();
                    return Ok(());
                }
                Err(error) if is_outage(&error) => {
                    cause = error;
                    factor = OUTAGE_FACTOR;
                }
                // Nobody knows how long a cursor lasts.
                Err(error) if cursor.is_some() && error.reason() == Some(Reason::Other) => {
                    decoder.forget_cursor();
                    cursor = decoder.rejoin();
                    cause = error;
                }
                Err(error) => return Err(error),
            }
        }
        Err(cause)
    }

    fn end(&mut self, has_tail: bool) {
        self.running = false;
        if let Some(mut stream) = self.stream.take().filter(|_| has_tail) {
            let tail = async move { while stream.read(&mut Vec::new()).await == Ok(true) {} };
            self.client.0.background.spawn(timeout(TAIL_WAIT, tail));
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let call = match &self.decoder {
            _ if !self.running => return,
            Decoder::V1(_) => Some(v1::stop(&self.session)),
            Decoder::V3(decoder) => decoder.run().map(|run| v3::cancel(&self.session, run)),
        };
        let Some(call) = call else { return };
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let client = self.client.clone();
        let session = self.session.clone();
        let delivered = client.stopping().entry(session.clone()).or_default().clone().drop_guard();
        let stop = async move {
            if let Err(error) = async { client.send(&call).await?.bytes().await }.await {
                tracing::warn!("could not stop an abandoned turn: {error}");
            }
            client.stopping().remove(&session);
            drop(delivered);
        };
        self.client.0.background.spawn_on(stop, &runtime);
    }
}

/// The run that a submit began. A refusal may come under the status 200.
async fn run_id(mut response: Response, call: &Call) -> Result<String, Error> {
    #[derive(Deserialize)]
    struct Submitted {
        run_id: String,
    }
    let body = response.bytes().await?;
    serde_json::from_slice(&body).map(|Submitted { run_id }| run_id).map_err(|error| {
        let error = match Refusal::from_reply(response.status, &response.headers, &body) {
            refusal if refusal.code >= Some(400) => refusal.into(),
            _ => Error::malformed("the reply", &error),
        };
        error.on(&call.route)
    })
}

/// Whether the network or the service is down, and may be back soon.
fn is_outage(error: &Error) -> bool {
    match error {
        Error::Refused(refusal) => refusal.code >= Some(500),
        other => matches!(other, Error::Unreachable(_) | Error::Transport(_)),
    }
}

/// Whether Tabbit may have begun a turn although its request failed.
fn may_have_started(error: &Error) -> bool {
    match error {
        // A proxy in between lost the reply.
        Error::Refused(refusal) => matches!(refusal.code, Some(502 | 504)),
        other => matches!(other, Error::Transport(_) | Error::Silence(_)),
    }
}

#[cfg(test)]
mod tests;
