//! One turn, from its submit to its end: read, resumed when it breaks, and stopped when dropped.

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::{
    Call, Client, Cookie, Error, Prompt, Protocol, Reason, Refusal, Reply, SessionId, TurnEvent,
    v1, v3,
};
use crate::sse;

/// The pauses before successive joins that bring nothing new. After the last, the turn fails.
const REJOIN_PAUSES: [Duration; 4] = [
    Duration::ZERO,
    Duration::from_millis(10),
    Duration::from_millis(40),
    Duration::from_millis(160),
];
/// A join that cannot be made at all waits this many times longer, for the network to return.
const OUTAGE_FACTOR: u32 = 10;
/// A stream that stayed up this long was not a failed attempt, even if it was quiet.
const HEALTHY_STREAM: Duration = Duration::from_secs(5);
/// How long to wait for a sign of a run that may never have begun, or may have ended unseen.
const ADRIFT_WAIT: Duration = Duration::from_secs(10);
/// Keep-alives may stand in for the answer for this many times the limit on silence.
const STALL_FACTOR: u32 = 6;
/// How long to wait for the last word on a run that is known to have ended.
const GONE_WAIT: Duration = Duration::from_millis(100);
/// The most bytes that one turn's streams may bring.
const MAX_TURN_BYTES: usize = 256 << 20;
/// How long the events after a turn's end are read, so that the connection can be used again.
const TAIL_WAIT: Duration = Duration::from_secs(1);

/// A turn under way. Dropping it before its end stops it upstream.
pub struct Turn {
    client: Client,
    session: SessionId,
    cookie: Cookie,
    stream: Option<Reply>,
    events: sse::Decoder,
    decoder: Decoder,
    /// Why the stream is gone. It is acted on after the events that came with it.
    broken: Option<Error>,
    /// Why the submit's reply was of no use, if it was not.
    unconfirmed: Option<Error>,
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

enum Decoder {
    V1(v1::Decoder),
    V3(Box<v3::Decoder>),
}

impl Client {
    /// Submits `prompt`, once. The length of its `content` is the caller's concern.
    pub async fn turn(
        &self,
        protocol: Protocol,
        session: &SessionId,
        prompt: &Prompt,
    ) -> Result<Turn, Error> {
        // A v1 stop names only the session, so a late one would end this turn.
        let stop = self.stopping().get(session).cloned();
        if let Some(stop) = stop {
            stop.cancelled().await;
        }
        let now = Instant::now();
        let mut turn = Turn {
            client: self.clone(),
            session: session.clone(),
            cookie: self.login().await?.cookie,
            stream: None,
            events: sse::Decoder::default(),
            decoder: Decoder::V1(v1::Decoder::default()),
            broken: None,
            unconfirmed: None,
            received: 0,
            running: protocol == Protocol::V1,
            joined: now,
            progressed: now,
            idle_joins: 0,
        };
        if protocol == Protocol::V1 {
            let stream = self.send(&v1::completion(session, prompt)).await;
            turn.running = stream.as_ref().err().is_none_or(may_have_started);
            turn.stream = Some(stream?);
            return Ok(turn);
        }
        // Joining first means that no event is missed.
        turn.stream = Some(self.send(&v3::join(session, None)).await?);
        // A run can only be cancelled by its id, so the submit goes on even if the caller leaves.
        let submitted = self.0.background.spawn(turn.submit(v3::submit(session, prompt)));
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
        let mut bytes = Vec::new();
        let Some(stream) = &mut self.stream else { return Ok(Batch { bytes, more: Ok(false) }) };
        let more = match self.decoder.v3().filter(|decoder| decoder.is_adrift()) {
            None => stream.read(&mut bytes).await,
            Some(adrift) => {
                let wait = if adrift.is_gone() { GONE_WAIT } else { ADRIFT_WAIT };
                let deadline = self.joined + wait.min(self.client.0.config.silence);
                match timeout_at(deadline, stream.read(&mut bytes)).await {
                    Ok(more) => more,
                    Err(_) if !bytes.is_empty() => Ok(true),
                    Err(_) => return Err(self.unconfirmed.take().unwrap_or_else(|| adrift.cut())),
                }
            }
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
        let (Batch { bytes, more }, mut failure, mut progressed) = (batch, None, false);
        let mut sink = |event: TurnEvent| {
            if !matches!(event, TurnEvent::Text("") | TurnEvent::Reasoning("")) {
                progressed = true;
                sink(event);
            }
        };
        let fed = self.events.feed(&bytes, |event| {
            if failure.is_none() {
                failure = self.decoder.handle(event, &mut sink).err();
            }
        });
        let failure = failure.or(fed.err().map(Error::from));
        if progressed {
            (self.progressed, self.idle_joins) = (Instant::now(), 0);
        }
        if self.decoder.is_complete() {
            self.end(more == Ok(true));
            return Ok(false);
        }
        if let Some(error) = failure {
            if matches!(error, Error::Refused(_)) {
                self.end(more == Ok(true));
            }
            return Err(error.without(&self.cookie));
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

    async fn submit(mut self, call: Call) -> Result<Self, Error> {
        let submitted = match self.client.send(&call).await {
            Ok(reply) => run_id(reply).await,
            Err(error) if may_have_started(&error) => Err(error),
            Err(error) => return Err(error),
        };
        let run = match submitted {
            Ok(run) => Some(run),
            Err(error @ Error::Refused(_)) if !may_have_started(&error) => {
                return Err(error.without(&self.cookie));
            }
            // Submitting again could spend a second turn. The stream will show whether the run began.
            Err(error) => {
                self.unconfirmed = Some(error);
                None
            }
        };
        self.decoder = Decoder::V3(Box::new(v3::Decoder::new(run)));
        (self.running, self.joined) = (true, Instant::now());
        Ok(self)
    }

    /// Joins a v3 room again, or gives up with `cause`.
    async fn resume(&mut self, mut cause: Error) -> Result<(), Error> {
        self.stream = None;
        let Decoder::V3(decoder) = &mut self.decoder else { return Err(cause) };
        if matches!(cause, Error::Silence(_)) {
            return Err(cause);
        }
        if self.joined.elapsed() >= HEALTHY_STREAM
            && self.progressed.elapsed() < self.client.0.config.silence
        {
            self.idle_joins = 0;
        }
        let (mut cursor, mut factor) = (decoder.rejoin(), 1);
        while let Some(pause) = REJOIN_PAUSES.get(self.idle_joins) {
            self.idle_joins += 1;
            if !pause.is_zero() {
                sleep(*pause * factor).await;
            }
            match self.client.send(&v3::join(&self.session, cursor.as_ref())).await {
                Ok(stream) => {
                    (self.stream, self.events, self.joined) =
                        (Some(stream), sse::Decoder::default(), Instant::now());
                    return Ok(());
                }
                Err(error @ (Error::Unreachable(_) | Error::Transport(_))) => {
                    (cause, factor) = (error, OUTAGE_FACTOR)
                }
                Err(Error::Refused(refusal)) if refusal.code >= Some(500) => {
                    (cause, factor) = (refusal.into(), OUTAGE_FACTOR)
                }
                // Nobody knows how long a cursor lasts.
                Err(error) if cursor.is_some() && error.reason() == Some(Reason::Other) => {
                    decoder.forget_cursor();
                    (cause, cursor) = (error, decoder.rejoin());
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
        let (Some(call), Ok(runtime)) = (call, tokio::runtime::Handle::try_current()) else {
            return;
        };
        let (client, session) = (self.client.clone(), self.session.clone());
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

impl Decoder {
    fn v3(&self) -> Option<&v3::Decoder> {
        match self {
            Self::V1(_) => None,
            Self::V3(decoder) => Some(decoder),
        }
    }

    fn handle(
        &mut self,
        event: sse::Event<&str>,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        match self {
            Self::V1(decoder) => decoder.handle(event, sink),
            Self::V3(decoder) => decoder.handle(event, sink),
        }
    }

    fn is_complete(&self) -> bool {
        match self {
            Self::V1(decoder) => decoder.is_complete(),
            Self::V3(decoder) => decoder.is_complete(),
        }
    }

    fn cut(&self) -> Error {
        match self {
            Self::V1(decoder) => decoder.cut(),
            Self::V3(decoder) => decoder.cut(),
        }
    }
}

/// The run that a submit began. A refusal may come under the status 200.
async fn run_id(mut reply: Reply) -> Result<String, Error> {
    #[derive(Deserialize)]
    struct Submitted {
        run_id: String,
    }
    let body = reply.bytes().await?;
    serde_json::from_slice(&body).map(|Submitted { run_id }| run_id).map_err(|error| {
        match Refusal::from_reply(reply.status, &reply.headers, &body) {
            refusal if refusal.code >= Some(400) => refusal.into(),
            _ => Error::malformed("the reply to a submit", &error),
        }
    })
}

/// Whether Tabbit may have begun a turn although its request failed.
fn may_have_started(error: &Error) -> bool {
    match error {
        // A proxy in between lost the reply.
        Error::Refused(refusal) => matches!(refusal.code, Some(502 | 504)),
        other => matches!(other, Error::Transport(_) | Error::Silence(_)),
    }
}
