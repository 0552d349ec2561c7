//! The v1 protocol: one streamed request for each turn.

use serde::Deserialize;
use serde_json::{Value, json};

use super::message::Text;
use super::{Call, Error, Prompt, Proof, Protocol, Refusal, SessionId, TurnEvent};
use crate::sse;

/// Events that say nothing about the answer.
const PASSED_OVER: [&str; 8] = [
    "ready",
    "message_start",
    "thinking_finished",
    "message_tool_call_delta",
    "message_tool_calls",
    "tool_start",
    "title",
    "close",
];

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
    complete: bool,
    has_text: bool,
    unknown: Option<String>,
}

impl Decoder {
    pub fn handle(
        &mut self,
        event: sse::Event<&str>,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Chunk<'a> {
            #[serde(borrow)]
            content: Text<'a>,
        }
        #[derive(Deserialize)]
        struct Thinking<'a> {
            #[serde(borrow)]
            reasoning_content: Option<Text<'a>>,
        }
        let sse::Event { name, data, .. } = event;
        let malformed = |error| Error::malformed(&format!("a `{name}` event"), &error);
        let loose = || serde_json::from_str::<Value>(data).unwrap_or_default();
        match name {
            _ if self.complete => {}
            "finish" => self.complete = true,
            "error" | "cancel" | "risky" => return Err(Refusal::from_event(name, data).into()),
            _ if data.is_empty() => {}
            "message_chunk" | "message" => {
                let chunk: Chunk = serde_json::from_str(data).map_err(malformed)?;
                self.has_text |= !chunk.content.0.is_empty();
                sink(TurnEvent::Text(&chunk.content.0));
            }
            // A turn that uses a vendor tool has several messages.
            "message_finish" => sink(TurnEvent::MessageEnd),
            // The answer may begin again, and what was passed on cannot be taken back.
            "trigger_retry" | "trigger_fallback" if self.has_text => {
                return Err(Error::Protocol(format!("`{name}` came in the middle of the answer")));
            }
            "thinking" => {
                let thinking: Thinking = serde_json::from_str(data).map_err(malformed)?;
                thinking
                    .reasoning_content
                    .iter()
                    .for_each(|text| sink(TurnEvent::Reasoning(&text.0)));
            }
            "tool_finish" => TurnEvent::widgets(&loose()).for_each(sink),
            "usage" => TurnEvent::usage(&loose()).into_iter().for_each(sink),
            _ if PASSED_OVER.contains(&name) => {}
            _ => self.unknown = Some(name.into()),
        }
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// The error for a stream that ends here.
    pub fn cut(&self) -> Error {
        Error::Cut { expected: "finish", unknown: self.unknown.clone() }
    }
}
