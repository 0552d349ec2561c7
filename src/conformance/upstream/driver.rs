//! Drives the standard flows with our own client, and keeps their traffic whatever comes of them.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Method};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Flow;
use crate::cassette::Exchange;
use crate::replay::Recorder;
use crate::sse;
use crate::tabbit::{
    self, Call, Category, Client, Config, File, Prompt, Proof, Protocol, Reason, SessionId,
    TurnEvent, v3,
};

/// Longer than the 40 seconds that the refusal of a long prompt is reported to take.
const SILENCE: Duration = Duration::from_secs(90);
/// Well past every reported length limit.
pub(super) const TOO_LONG: usize = 22_000;
/// A request whose answer is the same from any model, in words that hold no digit themselves.
pub(super) const COUNT: &str =
    "Count from one to thirty in digits, separated by spaces, and write nothing else.";
/// Refusals which say that the request no longer fits the route.
const DRIFT: [u16; 5] = [400, 404, 405, 410, 422];
/// A red square.
pub(super) const PNG: &[u8] = include_bytes!("red.png");

/// Why a flow did not go as expected.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FlowError {
    #[error(transparent)]
    Tabbit(#[from] tabbit::Error),
    /// The protocol held, but the model or the account did not do what the flow needs.
    #[error("{0}")]
    Unprovoked(String),
}

impl FlowError {
    /// Whether further calls would fail too, or could harm the account: 401, 403, 492 or 493.
    pub fn is_fatal(&self) -> bool {
        use Reason::*;
        let Self::Tabbit(error) = self else { return false };
        matches!(error, tabbit::Error::Login(_) | tabbit::Error::Unreachable(_))
            || matches!(error.reason(), Some(SignedOut | Blocked | Welcome | Premium | Outdated))
    }

    /// Whether it points to a change in the protocol, and not to a bad moment.
    pub fn is_drift(&self) -> bool {
        match self {
            Self::Tabbit(tabbit::Error::Protocol(_) | tabbit::Error::Cut { .. }) => true,
            Self::Tabbit(tabbit::Error::Refused(refusal)) => {
                refusal.code.is_some_and(|code| DRIFT.contains(&code))
            }
            _ => false,
        }
    }
}

/// What came of a flow.
#[derive(Clone, Debug)]
pub struct Ran {
    /// Every exchange, not redacted.
    pub traffic: Vec<Exchange>,
    pub outcome: Result<(), FlowError>,
}

/// Runs flows, one at a time.
pub struct Driver {
    pub(super) client: Client,
    config: Config,
    recorder: Recorder,
    model: Option<String>,
}

impl Driver {
    /// Without a `model`, chats go to one that the catalogue marks `free_unlimited`.
    pub fn new(config: Config, model: Option<String>) -> Self {
        let recorder = Recorder::in_memory();
        let silence = config.silence.min(SILENCE);
        let config = Config { tap: Some(Arc::new(recorder.clone())), silence, ..config };
        Self { client: Client::new(config.clone()), config, recorder, model }
    }

    pub async fn run(&self, flow: Flow) -> Ran {
        let mut ran = self.record(Box::pin(self.drive(flow))).await;
        if matches!(flow, Flow::Stop | Flow::Cancel) && ran.outcome.is_ok() {
            // The client stops a turn in the background, so only the traffic shows how that went.
            let last = flow.split(&ran.traffic).pop().and_then(|(_, mut own)| own.pop());
            ran.outcome = match last.map(|exchange| exchange.response.status) {
                Some(status) if status.is_success() => Ok(()),
                Some(status) if DRIFT.contains(&status.as_u16()) => {
                    Err(tabbit::Error::Protocol(format!("{flow} got {status}")).into())
                }
                Some(status) => Err(FlowError::Unprovoked(format!("{flow} got {status}"))),
                None => Err(FlowError::Unprovoked(format!("{flow} got no reply"))),
            };
        }
        ran
    }

    /// Makes one call. Whatever Tabbit answers is an answer, unless it is fatal.
    pub(super) async fn probe(&self, call: &Call) -> Ran {
        self.record(async {
            match self.fetch(call).await {
                Err(error @ FlowError::Tabbit(tabbit::Error::Refused(_))) if !error.is_fatal() => {
                    Ok(())
                }
                outcome => outcome,
            }
        })
        .await
    }

    pub(super) async fn record(&self, work: impl Future<Output = Result<(), FlowError>>) -> Ran {
        let outcome = work.await;
        Ran { traffic: self.settle().await, outcome }
    }

    /// Waits for stops, cancels and the tails of streams, and takes the traffic so far.
    pub async fn settle(&self) -> Vec<Exchange> {
        self.client.close().await;
        self.recorder.finish().expect("it writes no file").exchanges
    }

    /// The model that chats go to. Only the user's own choice can be one that costs quota.
    pub(super) async fn model(&self) -> Result<String, FlowError> {
        let models = self.client.catalogue().await?;
        let chosen = match &self.model {
            Some(name) => models.iter().find(|model| model.display_name == *name),
            None => (models.iter())
                .filter(|model| model.model_access_type.as_deref() == Some("free_unlimited"))
                .min_by_key(|model| {
                    (model.hidden == Some(true), model.supports_images != Some(true))
                }),
        };
        let missing = || match &self.model {
            Some(name) => {
                format!("the catalogue has no model {name:?}; see `tabtape account models`")
            }
            None => "the catalogue has no free_unlimited model; choose one with --model".into(),
        };
        Ok(chosen.ok_or_else(|| FlowError::Unprovoked(missing()))?.display_name.clone())
    }

    async fn drive(&self, flow: Flow) -> Result<(), FlowError> {
        let client = &self.client;
        match flow {
            Flow::User => {
                let call = Call::get("/api/v0/user/base-info", Proof::Cookie);
                Ok(client.json::<Map<String, Value>>(&call).await.map(drop)?)
            }
            Flow::SignKey => self.fetch_key().await,
            Flow::Catalogue => {
                // A client of its own, since this one may answer from its cache.
                let fresh = Client::new(self.config.clone());
                Ok(fresh.catalogue().await.map(drop)?)
            }
            Flow::Panel => self.open_panel().await,
            Flow::Quota => Ok(client.usage().await.map(drop)?),
            Flow::V1 => self.count(Protocol::V1, "plain", None).await,
            Flow::V3 => self.count(Protocol::V3, "plain", None).await,
            Flow::Resume => self.resume().await,
            Flow::Stop => self.abandon(Protocol::V1).await,
            Flow::Cancel => self.abandon(Protocol::V3).await,
            Flow::Image => {
                let file = file(Category::Image, "red.png", "image/png", PNG);
                on_both(|protocol| self.count(protocol, "image", Some(file.clone()))).await
            }
            Flow::Document => {
                let file = file(Category::Document, "notes.txt", "text/plain", b"Nothing to see.");
                on_both(|protocol| self.count(protocol, "document", Some(file.clone()))).await
            }
            Flow::ToolCall => self.call_tool().await,
            Flow::TooLong => on_both(|protocol| self.overflow(protocol)).await,
        }
    }

    async fn fetch(&self, call: &Call) -> Result<(), FlowError> {
        Ok(self.client.send(call).await?.bytes().await.map(drop)?)
    }

    /// Asks even if a key is fixed or cached. An empty reply is one of the legal ones.
    async fn fetch_key(&self) -> Result<(), FlowError> {
        let call = Call::get("/chat/sign-key", Proof::Fingerprint);
        match self.client.send(&call).await?.bytes().await?.trim_ascii() {
            [b'<' | b'{', ..] => {
                Err(tabbit::Error::Protocol("/chat/sign-key is a page or JSON, not a key".into()))?
            }
            _ => Ok(()),
        }
    }

    async fn open_panel(&self) -> Result<(), FlowError> {
        let unreadable = match self.client.create_session().await {
            Err(error @ tabbit::Error::Protocol(_)) => error,
            created => return Ok(self.client.verify_empty(&created?).await?),
        };
        // The id is probably there under another name, and the second route is worth recording.
        let create = Call::new(Method::POST, "/panel/session", Proof::Cookie);
        let reply: Value = self.client.json(&create).await?;
        let mut values = reply.as_object().into_iter().flat_map(|fields| fields.values());
        if let Some(id) = values.find_map(|value| SessionId::deserialize(value).ok()) {
            let _ = self.client.verify_empty(&id).await;
        }
        Err(unreadable.into())
    }

    /// A new session, and a prompt for it. Tabbit ignores a marker; the fake answers by it.
    async fn prepare(&self, text: &str, marker: &str) -> Result<(SessionId, Prompt), FlowError> {
        let (model, content) = (self.model().await?, format!("{text} (tape:{marker})"));
        Ok((self.client.create_session().await?, Prompt { model, content, ..Prompt::default() }))
    }

    async fn ask(
        &self,
        protocol: Protocol,
        (session, prompt): (SessionId, Prompt),
    ) -> Result<String, FlowError> {
        let (mut turn, mut answer) =
            (self.client.turn(protocol, &session, &prompt).await?, String::new());
        while turn.read(|event| keep_text(event, &mut answer)).await? {}
        Ok(answer)
    }

    async fn count(
        &self,
        protocol: Protocol,
        name: &str,
        file: Option<File>,
    ) -> Result<(), FlowError> {
        let (session, mut prompt) = self.prepare(COUNT, name).await?;
        if let Some(file) = file {
            prompt.uploads.push(self.client.upload(&session, file).await?);
        }
        counted(&self.ask(protocol, (session, prompt)).await?)
    }

    async fn resume(&self) -> Result<(), FlowError> {
        let (client, (room, prompt)) = (&self.client, self.prepare(COUNT, "resume").await?);
        let mut stream = client.send(&v3::join(&room, None)).await?;
        let submitted: Value = client.json(&v3::submit(&room, &prompt)).await?;
        let mut decoder = v3::Decoder::new(submitted["run_id"].as_str().map(String::from));
        let mut answer = String::new();
        listen(&mut stream, &mut decoder, &mut answer, |answer| !answer.is_empty()).await?;
        drop(stream);
        let mut stream = client.send(&v3::join(&room, decoder.rejoin().as_ref())).await?;
        listen(&mut stream, &mut decoder, &mut answer, |_| false).await?;
        counted(&answer)
    }

    /// Leaves a long answer after its first words, which makes the client stop it.
    async fn abandon(&self, protocol: Protocol) -> Result<(), FlowError> {
        let long = "Count from one to two thousand in digits, separated by spaces.";
        let (session, prompt) = self.prepare(long, "stall").await?;
        let (mut turn, mut begun) = (self.client.turn(protocol, &session, &prompt).await?, false);
        while !begun {
            if !turn.read(|_| begun = true).await? {
                return Err(FlowError::Unprovoked(
                    "the turn ended before it could be stopped".into(),
                ));
            }
        }
        Ok(())
    }

    async fn call_tool(&self) -> Result<(), FlowError> {
        let marker = format!("tool-call/{}", nonce());
        let task = "You have one tool, get_weather, whose one argument is city. To call a tool, \
            write only \
            <dsh_function_call>{\"name\":\"TOOL\",\"arguments\":{}}</dsh_function_call>. \
            What is the weather in Paris?";
        let answer = self.ask(Protocol::V3, self.prepare(task, &marker).await?).await?;
        let call = answer.split_once("<dsh_function_call>").and_then(|(_, rest)| {
            serde_json::from_str::<Value>(rest.split_once("</dsh_function_call>")?.0).ok()
        });
        let called =
            call.is_some_and(|c| c["name"] == "get_weather" && c["arguments"]["city"] == "Paris");
        expect(called, "a call to get_weather", &answer)?;

        let result = "The tool get_weather returned: sunny. Say exactly: It is sunny in Paris.";
        let answer = self.ask(Protocol::V3, self.prepare(result, &marker).await?).await?;
        expect(answer.contains("It is sunny in Paris."), "the sentence that was asked for", &answer)
    }

    async fn overflow(&self, protocol: Protocol) -> Result<(), FlowError> {
        let text = format!("{COUNT}{}", " padding".repeat(TOO_LONG / 8));
        match self.ask(protocol, self.prepare(&text, "plain").await?).await {
            Err(FlowError::Tabbit(error)) if error.reason() == Some(Reason::Welcome) => Ok(()),
            Ok(_) => Err(FlowError::Unprovoked(format!(
                "a prompt of {TOO_LONG} characters was answered"
            ))),
            Err(error) => Err(error),
        }
    }
}

/// Runs `step` on v1 and then on v3, whose traffic is worth having even if v1 has changed.
async fn on_both<Step: Future<Output = Result<(), FlowError>>>(
    step: impl Fn(Protocol) -> Step,
) -> Result<(), FlowError> {
    match step(Protocol::V1).await {
        Err(error) if !error.is_drift() => Err(error),
        first => step(Protocol::V3).await.and(first),
    }
}

/// Reads a join until its run is complete, or until the answer is `enough`.
async fn listen(
    stream: &mut tabbit::Reply,
    decoder: &mut v3::Decoder,
    answer: &mut String,
    enough: impl Fn(&str) -> bool,
) -> Result<(), tabbit::Error> {
    let mut events = sse::Decoder::default();
    loop {
        let mut arrived = Vec::new();
        let read = stream.read(&mut arrived).await;
        let mut handled = Ok(());
        events.feed(&arrived, |event| {
            if handled.is_ok() && !enough(answer) {
                handled = decoder.handle(event, &mut |event: TurnEvent| keep_text(event, answer));
            }
        })?;
        handled?;
        if enough(answer) || decoder.is_complete() {
            return Ok(());
        }
        if !read? {
            return Err(decoder.cut());
        }
    }
}

fn keep_text(event: TurnEvent, answer: &mut String) {
    if let TurnEvent::Text(text) = event {
        answer.push_str(text);
    }
}

fn file(category: Category, name: &str, kind: &'static str, bytes: &'static [u8]) -> File {
    let (content_type, bytes) = (HeaderValue::from_static(kind), Bytes::from_static(bytes));
    File { category, name: name.into(), content_type, bytes }
}

/// Letters that keep one conversation's turns apart from another's on a long-running fake.
pub(super) fn nonce() -> String {
    (0..8).map(|_| rand::random_range('a'..='z')).collect()
}

/// Checks that `answer` holds the numbers 1 to 30, once each, and no others.
pub(super) fn counted(answer: &str) -> Result<(), FlowError> {
    let numbers = answer.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    expect(numbers.eq((1..=30).map(|number| number.to_string())), "the numbers 1 to 30", answer)
}

pub(super) fn expect(met: bool, wanted: &str, answer: &str) -> Result<(), FlowError> {
    let length = answer.chars().count();
    // The answer is not quoted: the model may know the user's name.
    let unmet =
        || FlowError::Unprovoked(format!("the answer ({length} characters) is not {wanted}"));
    met.then_some(()).ok_or_else(unmet)
}
