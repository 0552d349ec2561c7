//! The v1 protocol: one streamed request for each turn.

use serde::Deserialize;
use serde_json::{Value, json};

use super::message::Text;
use super::unknown::UnknownEvents;
use super::{Call, Error, Prompt, Proof, Protocol, Refusal, SessionId, TurnEvent, notice};
use crate::sse;

pub fn completion(session: &SessionId, prompt: &Prompt) -> Call {
    let mut body = prompt.fields(Protocol::V1);
    body["chat_session_id"] = json!(session);
    body["selected_model"] = json!(prompt.model);
    body["message_id"] = Value::Null;
    body["parallel_group_id"] = Value::Null;
    // The page that the chat is about: none, and the key is the MD5 of that empty URL.
    body["entity"] =
        json!({"key": "d41d8cd98f00b204e9800998ecf8427e", "extras": {"type": "tab", "url": ""}});
    Call::post("/api/v1/chat/completion", Proof::Signature, &body).streamed()
}

/// The vendor's own body is unknown, so the session goes under both of its names.
pub fn stop(session: &SessionId) -> Call {
    Call::post(
        "/proxy/v0/chat/stop/",
        Proof::Signature,
        &json!({"chat_session_id": session, "room_id": session}),
    )
}

/// Turns a v1 stream's events into a turn's. Only `finish` ends the turn.
#[derive(Debug, Default)]
pub struct Decoder {
    state: State,
    /// The text of the messages that have ended, and of the one that is being written.
    ended: Vec<String>,
    text: String,
    has_text: bool,
    pub(super) unknown: UnknownEvents,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Running,
    /// The turn has finished, but an unknown event may have held some of its text.
    Confirming,
    Complete,
}

#[derive(Default, Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
}

impl Decoder {
    pub fn handle(
        &mut self,
        event: sse::Event<&str>,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        let sse::Event { name, data, .. } = event;
        let chunk = || match serde_json::from_str::<Option<Chunk>>(data) {
            Ok(chunk) => Ok(chunk.unwrap_or_default()),
            Err(error) => Err(Error::malformed(&format!("a `{name}` event"), &error)),
        };
        let loose = || serde_json::from_str::<Value>(data).unwrap_or_default();
        match name {
            _ if self.state != State::Running => {}
            "finish" if self.unknown.suspect().is_some() => self.state = State::Confirming,
            "finish" => self.state = State::Complete,
            // Their data may be bare text, or nothing.
            "error" | "cancel" | "risky" => return Err(Refusal::from_event(name, data).into()),
            _ if data.is_empty() => {}
            "message_chunk" | "message" => match chunk()?.content {
                Some(Text(text)) => {
                    self.has_text |= !text.is_empty();
                    self.text.push_str(&text);
                    sink(TurnEvent::Text(&text));
                }
                None => self.unknown.note_textless(name, "content", data),
            },
            "thinking" => {
                if let Some(Text(text)) = chunk()?.reasoning_content {
                    sink(TurnEvent::Reasoning(&text));
                }
            }
            // A turn that uses a vendor tool has several messages.
            "message_finish" => {
                self.ended.push(std::mem::take(&mut self.text));
                sink(TurnEvent::MessageEnd);
            }
            "usage" => notice::usage(&loose()).into_iter().for_each(sink),
            _ => {
                if !notice::handle(name, &loose(), self.has_text, sink)? {
                    self.unknown.note_inside_answer(name, data);
                }
            }
        }
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.state == State::Complete
    }

    /// Whether the turn has finished, and waits for [`handle_history`](Self::handle_history).
    pub fn wants_history(&self) -> bool {
        self.state == State::Confirming
    }

    /// Completes the turn if the session's `history` holds the text that was passed on.
    pub fn handle_history(&mut self, history: &[Value]) -> Result<(), Error> {
        let messages = self.ended.iter().chain([&self.text]);
        self.unknown.confirm(history, messages.map(String::as_str))?;
        self.state = State::Complete;
        Ok(())
    }

    /// The error for a stream that ends here.
    pub fn cut(&self) -> Error {
        Error::Cut { expected: "finish", unknown: self.unknown.last() }
    }
}
