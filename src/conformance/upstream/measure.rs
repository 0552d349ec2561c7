//! The flows that measure a model: how much of an attachment it reads, and what it recalls.
//!
//! Any result is a legal one. These flows fail only if Tabbit does, or if the model now does less
//! than the profile says, since `serve` relies on that.

use super::chats::{Chat, marked, text_file};
use super::questions::{codeword_line, expect, padding, random_word};
use super::{Driver, Flow, FlowError, StepRun};
use crate::tabbit::{Measured, Protocol, Reason};

const SMALL_ATTACHMENT: usize = 50_000;
const LARGE_ATTACHMENT: usize = 200_000;
/// No attachment is tried that is smaller than this.
const LEAST_ATTACHMENT: usize = 10_000;
/// One at the start, one at the end, and one at each quarter between.
const ATTACHMENT_WORDS: usize = 5;
/// Asks for no repetition, since a word that an answer repeats could be recalled from there.
const REMEMBER: &str = "Keep these notes, and any attached file, in mind for later. Reply only OK.";
const SHORT_NOTE: usize = 200;

/// Padding of an exact size, with random words spread evenly from its start to its end.
struct Haystack {
    text: String,
    /// Each word, and the offset at which its line ends.
    words: Vec<(String, usize)>,
}

impl Haystack {
    fn new(bytes: usize, word_count: usize) -> Self {
        let mut text = String::with_capacity(bytes);
        let mut words = Vec::new();
        for index in 0..word_count {
            let word = random_word();
            let line = codeword_line(&word);
            let end = bytes * index / (word_count - 1);
            text += &padding(end.saturating_sub(text.len() + line.len()));
            text += &line;
            words.push((word, text.len()));
        }
        Self { text, words }
    }

    /// How many bytes from the start `answer` shows to have been read.
    fn read_by(&self, answer: &str) -> usize {
        let answer = answer.to_lowercase();
        let returned = self.words.iter().take_while(|(word, _)| answer.contains(word));
        returned.last().map_or(0, |(_, end)| *end)
    }

    /// Forgets the words that `answer` repeats. `None` if that leaves none to ask for.
    fn unrepeated_by(mut self, answer: &str) -> Option<Self> {
        let answer = answer.to_lowercase();
        self.words.retain(|(word, _)| !answer.contains(word));
        (!self.words.is_empty()).then_some(self)
    }

    fn is_recalled_by(&self, answer: &str) -> bool {
        let answer = answer.to_lowercase();
        self.words.iter().all(|(word, _)| answer.contains(word))
    }
}

/// An earlier turn of the session whose recall is measured.
struct Planted {
    note: Haystack,
    /// Its attachment, unless it had none or its own answer gave away every word.
    file: Option<Haystack>,
}

impl Driver {
    /// The most prompts that [`measure_call`](Self::measure_call) and the two flows submit.
    pub fn probe_chats() -> usize {
        1 + Flow::Attachments.chats() + Flow::Recall.chats()
    }

    /// The first half of [`Flow::ToolCall`], in which making no call is a result too.
    pub async fn measure_call(&mut self) -> StepRun {
        let outcome = self.ask_for_call(&format!("tool-call/{}", random_word())).await;
        self.settle(outcome.map(drop)).await
    }

    /// What `flow` has measured, in words, if it is one that measures and it got that far.
    pub fn finding(&self, flow: Flow) -> Option<String> {
        match flow {
            Flow::Attachments => self.measured.describe_attachments(),
            Flow::Recall => self.measured.describe_recall(),
            _ => None,
        }
    }

    pub(super) async fn measure_attachments(&mut self) -> Result<(), FlowError> {
        let mut size = SMALL_ATTACHMENT;
        let mut whole = 0;
        let mut cut = None;
        for _ in 0..Flow::Attachments.chats() {
            let read = self.read_attachment(size).await?;
            if read == size {
                whole = size;
                size = LARGE_ATTACHMENT;
            } else {
                cut = Some(size);
                // The part that was read is tried on its own, since a cut may be in the middle.
                size = read.max(size / 4);
            }
            let is_known = size <= whole || cut.is_some_and(|cut| size >= cut);
            if is_known || size < LEAST_ATTACHMENT {
                break;
            }
        }
        self.measured.attachment_read_bytes = Some(whole);
        self.measured.attachment_cut_bytes = cut;
        let relied_on = self.stored().await?.attachment_read_bytes;
        no_less("reads an attachment of", whole, relied_on)
    }

    /// How many bytes of an attachment of this size the model reads, from its start.
    async fn read_attachment(&mut self, size: usize) -> Result<usize, FlowError> {
        let file = Haystack::new(size, ATTACHMENT_WORDS);
        let question = "Some lines of the attached file give a codeword. \
            Read all of it, and list every codeword in order.";
        let mut chat = self.open(Protocol::V3, marked(question, "plain")).await?;
        match self.attach(&mut chat, text_file(file.text.clone())).await {
            Err(error) if error.is_refusal(Reason::TooLarge) => return Ok(0),
            attached => attached?,
        }
        Ok(file.read_by(&self.ask_for_words(&mut chat).await?))
    }

    /// Fills a session with two long turns and a short one, and then asks for all their words.
    pub(super) async fn measure_recall(&mut self) -> Result<(), FlowError> {
        let stored = self.stored().await?;
        let known_size = self.measured.attachment_read_bytes.or(stored.attachment_read_bytes);
        let file_bytes = known_size.unwrap_or(SMALL_ATTACHMENT);
        let note_bytes = self.account.config.length_limit * 9 / 10;
        let mut chat = self.open(Protocol::V3, String::new()).await?;
        let first = self.plant(&mut chat, note_bytes, file_bytes).await?;
        let second = self.plant(&mut chat, note_bytes, file_bytes).await?;
        let last = self.plant(&mut chat, SHORT_NOTE, 0).await?;
        let question =
            "List every codeword in my earlier messages and in the files attached to them.";
        chat.say(marked(question, "plain"));
        let answer = self.ask_for_words(&mut chat).await?;

        let recalls_attachments = second.file.as_ref().map(|file| file.is_recalled_by(&answer));
        let mut session_bytes = 0;
        for Planted { note, file } in [&last, &second, &first] {
            let file = file.as_ref().filter(|_| recalls_attachments == Some(true));
            if !note.is_recalled_by(&answer)
                || file.is_some_and(|file| !file.is_recalled_by(&answer))
            {
                break;
            }
            session_bytes += note.text.len() + file.map_or(0, |file| file.text.len());
        }
        self.measured.recalls_turns = Some(session_bytes > 0);
        self.measured.recalls_attachments = recalls_attachments;
        self.measured.session_bytes = Some(session_bytes);
        no_less("recalls a session of", session_bytes, stored.session_bytes)
    }

    async fn plant(
        &mut self,
        chat: &mut Chat,
        note_bytes: usize,
        file_bytes: usize,
    ) -> Result<Planted, FlowError> {
        let note = Haystack::new(note_bytes, 2);
        let file = (file_bytes > 0).then(|| Haystack::new(file_bytes, 3));
        chat.say(marked(&format!("{}{REMEMBER}", note.text), "plain"));
        if let Some(file) = &file {
            self.attach(chat, text_file(file.text.clone())).await?;
        }
        let answer = self.ask(chat).await?.text;
        Ok(Planted { note, file: file.and_then(|file| file.unrepeated_by(&answer)) })
    }

    /// An empty turn happens now and then, and measures nothing.
    async fn ask_for_words(&mut self, chat: &mut Chat) -> Result<String, FlowError> {
        let answer = self.ask(chat).await?.text;
        expect(!answer.is_empty(), "any words", &answer)?;
        Ok(answer)
    }

    /// What the profile says of the model.
    async fn stored(&self) -> Result<Measured, FlowError> {
        Ok(self.account.measurements.get(&self.model().await?).cloned().unwrap_or_default())
    }
}

fn no_less(does: &str, bytes: usize, relied_on: Option<usize>) -> Result<(), FlowError> {
    match relied_on.filter(|relied_on| bytes < *relied_on) {
        None => Ok(()),
        Some(relied_on) => Err(FlowError::Changed(format!(
            "the model now {does} {bytes} bytes, and `serve` relies on {relied_on}; \
             run `tabtape account probe` again"
        ))),
    }
}
