//! The three client APIs: how a request is written in each, and how its reply is read.
//!
//! Nothing here is shared with the gateway, so that one mistake cannot pass on both sides.

mod chat;
mod grammar;
mod messages;
mod reading;
mod requests;
mod responses;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use reading::Reading;

use self::grammar::Grammar;
use crate::sse;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Messages => "/v1/messages",
        }
    }

    /// Reads an answer that came as one document.
    pub fn read_body(self, body: &Value, reading: &mut Reading) {
        match self {
            Self::Chat => chat::read_body(body, reading),
            Self::Responses => responses::read_body(body, reading),
            Self::Messages => messages::read_body(body, reading),
        }
    }

    /// Reads an HTTP error.
    pub fn read_error(self, status: u16, body: &Value, reading: &mut Reading) {
        reading.error = Some(body.get("error").unwrap_or(body).clone());
        let own_fields = match self {
            Self::Chat | Self::Responses => chat::ERROR,
            Self::Messages => messages::ERROR,
        };
        reading.require_error(body, own_fields);
        let wanted: &[&str] = match status {
            400 => &["invalid_request_error"],
            401 => &["authentication_error"],
            404 => &["not_found_error"],
            429 => &["rate_limit_error"],
            529 => &["overloaded_error"],
            500.. => &["api_error", "overloaded_error", "timeout_error"],
            _ => return,
        };
        let kind = &body["error"]["type"];
        let fits = self != Self::Messages || wanted.iter().any(|wanted| kind == wanted);
        reading.require(
            "CC-9.1",
            fits,
            format_args!("a {status} has the type {kind}, not {}", wanted[0]),
        );
    }

    /// Reads a stream, or as much of it as has come if it has not `ended`.
    pub fn read_stream(self, stream: &[u8], ended: bool, wants_usage: bool, reading: &mut Reading) {
        let mut grammar: Box<dyn Grammar> = match self {
            Self::Chat => Box::new(chat::Stream::new(wants_usage)),
            Self::Responses => Box::new(responses::Stream::default()),
            Self::Messages => Box::new(messages::Stream::default()),
        };
        let mut decoder = sse::Decoder::default();
        let mut frames = Vec::<sse::Event>::new();
        let fed = decoder.feed(stream, |frame| frames.push(frame.into()));
        reading.require("CC-5", fed.is_ok(), "an event is over 16 MiB");
        reading.require("CC-5", decoder.retry_ms().is_none(), "the stream has a retry line");
        for frame in &frames {
            let event = serde_json::from_str(&frame.data).unwrap_or(Value::Null);
            reading.require(
                "CC-5",
                event.is_object() || frame.data == "[DONE]",
                "an event's data is not a JSON object",
            );
            reading.require(
                "CC-5.1",
                !frame.data.contains('\n'),
                "an event has several data lines",
            );
            reading.require("CC-5.1", frame.id.is_empty(), "the stream has an id line");
            grammar.step(frame, &event, reading);
            reading.events.push(event);
        }
        if ended {
            reading.require(
                "CC-5",
                !decoder.is_mid_event(),
                "the last event has no blank line after it",
            );
            grammar.end(reading);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::reading::FAULTS_PER_RULE;
    use super::*;

    #[test]
    fn a_fault_in_every_event_is_noted_only_so_often_and_hides_no_other_rule() {
        let chunk = |number| format!("data: {}\n\n", json!({ "created": format!("t{number}") }));
        let stream = String::from_iter((0..100).map(chunk));
        let mut reading = Reading::default();
        Api::Chat.read_stream(stream.as_bytes(), true, false, &mut reading);
        let noted = |rule| reading.violations.iter().filter(|(noted, _)| *noted == rule).count();
        assert_eq!((noted("CC-34"), noted("CC-35")), (FAULTS_PER_RULE, 1));
    }
}
