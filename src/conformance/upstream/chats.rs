//! The flows that chat, and what each one's answer must mean.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderValue;
use serde::Deserialize;

use super::questions::{
    COUNT, DOCUMENT, FileQuestion, IMAGE, SQUARE, check_count, codeword_line, expect, padding,
    random_word,
};
use super::{Driver, FlowError};
use crate::model::{Category, Model, TurnEvent};
use crate::sse;
use crate::tabbit::{self, File, Prompt, Protocol, Reason, Response, SessionId, v1, v3};
use crate::text::quoted;

/// Well past every reported length limit.
const TOO_LONG: usize = 22_000;
/// An answer that is still being written when it is stopped.
const LONG_COUNT: &str = "Count from one to two thousand in digits, separated by spaces.";
/// A session is reported to stay busy for some seconds after a turn.
const BUSY_PAUSES: [Duration; 5] = [Duration::from_secs(2); 5];

/// A session, and the next prompt for it.
pub(super) struct Chat {
    protocol: Protocol,
    session: SessionId,
    prompt: Prompt,
}

#[derive(Default)]
pub(super) struct Answer {
    pub text: String,
    /// Whether a call came as one of Tabbit's tool events, in place of text.
    has_call_event: bool,
    /// The model that Tabbit says has answered, in place of the one selected.
    other_model: Option<String>,
}

impl Answer {
    fn add(&mut self, event: TurnEvent) {
        match event {
            TurnEvent::Text(text) => self.text.push_str(text),
            TurnEvent::ToolCall { .. } => self.has_call_event = true,
            TurnEvent::OtherModel(name) => self.other_model = Some(name.into()),
            _ => {}
        }
    }
}

/// `text`, with the name of the cassette that the fake is to answer from. Tabbit ignores it.
pub(super) fn marked(text: &str, tape: &str) -> String {
    format!("{text} (tape:{tape})")
}

pub(super) fn text_file(text: String) -> File {
    File {
        category: Category::Document,
        name: "notes.txt".into(),
        content_type: HeaderValue::from_static("text/plain"),
        bytes: text.into(),
    }
}

impl Driver {
    /// A new session, with `content` ready to be sent.
    pub(super) async fn open(
        &self,
        protocol: Protocol,
        content: String,
    ) -> Result<Chat, FlowError> {
        let prompt = Prompt { model: self.model().await?, content, ..Prompt::default() };
        Ok(Chat { protocol, session: self.client.create_session().await?, prompt })
    }

    pub(super) async fn attach(&self, chat: &mut Chat, file: File) -> Result<(), FlowError> {
        chat.prompt.uploads.push(self.client.upload(&chat.session, file).await?);
        Ok(())
    }

    /// Sends the chat's prompt, and reads the whole answer.
    pub(super) async fn ask(&mut self, chat: &mut Chat) -> Result<Answer, FlowError> {
        let mut pauses = BUSY_PAUSES.into_iter();
        let mut turn = loop {
            match self.client.turn(chat.protocol, &chat.session, &chat.prompt).await {
                Err(error) if error.reason() == Some(Reason::Busy) => {
                    tokio::time::sleep(pauses.next().ok_or(error)?).await;
                }
                started => break started?,
            }
        };
        let mut answer = Answer::default();
        let mut more = Ok(true);
        while more == Ok(true) {
            more = turn.read(|event| answer.add(event)).await;
        }
        self.answers.push(answer.text.clone());
        more?;
        // The default may be any model.
        if let Some(other) =
            answer.other_model.as_ref().filter(|_| !Model::is_default(&chat.prompt.model))
        {
            let fault = format!("Tabbit says that another model answered: {}", quoted(other));
            return Err(FlowError::Unmet(fault));
        }
        chat.prompt.uploads.clear();
        chat.prompt.parent_message_id = turn.message_id().map(String::from);
        Ok(answer)
    }

    /// Asks in a session of its own.
    async fn ask_once(&mut self, protocol: Protocol, content: String) -> Result<Answer, FlowError> {
        let mut chat = self.open(protocol, content).await?;
        self.ask(&mut chat).await
    }

    pub(super) async fn count(&mut self, protocol: Protocol) -> Result<(), FlowError> {
        check_count(&self.ask_once(protocol, marked(COUNT, "plain")).await?.text)
    }

    pub(super) async fn show_image(&mut self, protocol: Protocol) -> Result<(), FlowError> {
        let file = File {
            category: Category::Image,
            name: "square.png".into(),
            content_type: HeaderValue::from_static("image/png"),
            bytes: Bytes::from_static(SQUARE),
        };
        self.show(protocol, file, &IMAGE, "image").await
    }

    pub(super) async fn show_document(&mut self, protocol: Protocol) -> Result<(), FlowError> {
        let file = text_file(padding(1000) + &codeword_line(DOCUMENT.word));
        self.show(protocol, file, &DOCUMENT, "document").await
    }

    async fn show(
        &mut self,
        protocol: Protocol,
        file: File,
        question: &FileQuestion,
        tape: &str,
    ) -> Result<(), FlowError> {
        let mut chat = self.open(protocol, marked(question.text, tape)).await?;
        self.attach(&mut chat, file).await?;
        let answer = self.ask(&mut chat).await?;
        self.check_file_answer(question, &answer.text)
    }

    pub(super) fn check_file_answer(
        &self,
        question: &FileQuestion,
        answer: &str,
    ) -> Result<(), FlowError> {
        if self.account.has_model {
            question.check(answer)?;
        }
        check_count(answer)
    }

    pub(super) async fn use_tool(&mut self) -> Result<(), FlowError> {
        let tape = format!("tool-call/{}", random_word());
        let answer = self.ask_for_call(&tape).await?;
        expect(self.measured.calls_tools == Some(true), "a call to get_weather", &answer.text)?;

        let result = "The tool get_weather returned: sunny. Say exactly: It is sunny in Paris.";
        let answer = self.ask_once(Protocol::V3, marked(result, &tape)).await?;
        expect(answer.text.to_lowercase().contains("sunny"), "the tool's result", &answer.text)
    }

    /// Offers a tool as the gateway does, and notes whether the model called it.
    pub(super) async fn ask_for_call(&mut self, tape: &str) -> Result<Answer, FlowError> {
        let wording = self.account.tool_wording;
        let content = (wording.prompt)(&marked("What is the weather in Paris?", tape));
        let answer = self.ask_once(Protocol::V3, content).await?;
        expect(answer.has_call_event || !answer.text.is_empty(), "any words", &answer.text)?;
        self.measured.calls_tools = Some(answer.has_call_event || (wording.is_call)(&answer.text));
        Ok(answer)
    }

    /// Sends the longest prompt that the gateway would. Its request comes last, where a cut would
    /// lose it.
    pub(super) async fn fill_prompt(&mut self, protocol: Protocol) -> Result<(), FlowError> {
        let length = self.account.config.length_limit;
        let refusal = match self.ask_once(protocol, count_padded_to(length)).await {
            Err(error) if error.is_refusal(Reason::Welcome) => error,
            answer => return check_count(&answer?.text),
        };
        // Too many turns are refused in the same words, and then a short prompt is too.
        self.ask_once(protocol, marked(COUNT, "plain")).await.map_err(|_| refusal.clone())?;
        Err(FlowError::Changed(format!(
            "the length limit is now lower than {length} characters: a prompt of that length was \
             refused, and a short one was answered; TABBIT_LENGTH_LIMIT sets a lower one"
        )))
    }

    pub(super) async fn overfill_prompt(&mut self, protocol: Protocol) -> Result<(), FlowError> {
        let length = TOO_LONG.max(self.account.config.length_limit * 11 / 10);
        match self.ask_once(protocol, count_padded_to(length)).await {
            Err(error) if error.is_refusal(Reason::Welcome) => Ok(()),
            Err(error) => Err(error),
            Ok(_) => Err(FlowError::Changed(format!(
                "the length limit is now higher: a prompt of {length} characters was answered"
            ))),
        }
    }

    pub(super) async fn resume(&mut self) -> Result<(), FlowError> {
        let chat = self.open(Protocol::V3, marked(COUNT, "resume")).await?;
        let mut answer = Answer::default();
        let outcome = async {
            let mut run = self.start_run(&chat).await?;
            run.read_until(&mut answer, |answer| !answer.text.is_empty()).await?;
            let StartedRun { id, stream, mut decoder } = run;
            drop(stream);
            let stream =
                self.client.send(&v3::join(&chat.session, decoder.rejoin().as_ref())).await?;
            StartedRun { id, stream, decoder }.read_until(&mut answer, |_| false).await
        };
        let outcome = outcome.await;
        self.answers.push(answer.text.clone());
        outcome?;
        check_count(&answer.text)
    }

    pub(super) async fn cancel(&mut self) -> Result<(), FlowError> {
        let chat = self.open(Protocol::V3, marked(LONG_COUNT, "stall")).await?;
        let mut run = self.start_run(&chat).await?;
        let mut answer = Answer::default();
        let begun = run.read_until(&mut answer, |answer| !answer.text.is_empty()).await;
        // Even a run that could not be read would go on writing.
        let cancelled = self.fetch(&v3::cancel(&chat.session, &run.id)).await;
        begun?;
        cancelled.map(drop)
    }

    pub(super) async fn stop(&mut self) -> Result<(), FlowError> {
        let chat = self.open(Protocol::V1, marked(LONG_COUNT, "stall")).await?;
        let mut stream = self.client.send(&v1::completion(&chat.session, &chat.prompt)).await?;
        let mut decoder = v1::Decoder::default();
        let mut answer = Answer::default();
        let begun = read_events(&mut stream, |event| {
            decoder.handle(event, &mut |event: TurnEvent| answer.add(event))?;
            Ok(!answer.text.is_empty() || decoder.is_complete())
        });
        let begun = begun.await;
        let stopped = self.fetch(&v1::stop(&chat.session)).await;
        if !begun? {
            return Err(decoder.cut().into());
        }
        stopped.map(drop)
    }

    /// Joins and submits, with no [`tabbit::Turn`] to rejoin or cancel of its own accord.
    async fn start_run(&self, chat: &Chat) -> Result<StartedRun, tabbit::Error> {
        #[derive(Deserialize)]
        struct Submitted {
            run_id: String,
        }
        let stream = self.client.send(&v3::join(&chat.session, None)).await?;
        let Submitted { run_id } =
            self.client.json(&v3::submit(&chat.session, &chat.prompt)).await?;
        Ok(StartedRun { decoder: v3::Decoder::new(Some(run_id.clone())), id: run_id, stream })
    }
}

impl Chat {
    /// Makes `content` the session's next prompt.
    pub fn say(&mut self, content: String) {
        self.prompt.content = content;
    }
}

struct StartedRun {
    id: String,
    stream: Response,
    decoder: v3::Decoder,
}

impl StartedRun {
    /// Reads until the run is complete, or until there is `enough` of the answer.
    async fn read_until(
        &mut self,
        answer: &mut Answer,
        enough: impl Fn(&Answer) -> bool,
    ) -> Result<(), tabbit::Error> {
        let Self { stream, decoder, .. } = self;
        let is_done = read_events(stream, |event| {
            decoder.handle(event, &mut |event: TurnEvent| answer.add(event))?;
            Ok(enough(answer) || decoder.is_complete())
        });
        if is_done.await? { Ok(()) } else { Err(decoder.cut()) }
    }
}

/// Passes events to `handle` until it returns true. Returns false if the stream ends before that.
async fn read_events(
    stream: &mut Response,
    mut handle: impl FnMut(sse::Event<&str>) -> Result<bool, tabbit::Error>,
) -> Result<bool, tabbit::Error> {
    let mut events = sse::Decoder::default();
    loop {
        let mut arrived = Vec::new();
        let more = stream.read(&mut arrived).await;
        let mut is_done = Ok(false);
        events.feed(&arrived, |event| {
            if is_done == Ok(false) {
                is_done = handle(event);
            }
        })?;
        if is_done? {
            return Ok(true);
        }
        if !more? {
            return Ok(false);
        }
    }
}

/// A request to count that is exactly `length` characters long.
fn count_padded_to(length: usize) -> String {
    let request = marked(COUNT, "plain");
    padding(length.saturating_sub(request.len())) + &request
}
