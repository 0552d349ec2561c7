//! The client-facing APIs. Each is only a decoder into, and an encoder out of, the conversation
//! model.

pub mod chat;
mod fields;
mod json;
pub mod messages;
pub mod responses;

use std::time::SystemTime;

use serde::Serialize;
use serde_json::{Value, json};

use super::conversation::{Conversation, Finish, Output};
use super::error::{Error, Kind};
use crate::sse;

pub use json::Object;

/// A request, and the encoder for its answer.
pub struct Decoded {
    pub conversation: Conversation,
    pub encoder: Box<dyn Encoder>,
}

/// A request to count a conversation's tokens.
pub struct Count {
    pub conversation: Conversation,
    /// Its answer, but for `input_tokens`.
    pub answer: Value,
}

/// Writes one answer.
///
/// A stream is `open`, any number of `output` and `keep_alive`, and then `close` or `fail`.
/// An answer that is not streamed is one call of `whole`.
pub trait Encoder: Send {
    /// Says that another model answers than the one asked for. It may come at any time.
    fn name_model(&mut self, model: &str);
    fn open(&mut self, input_tokens: u64, out: &mut Vec<u8>);
    fn output(&mut self, output: &Output, out: &mut Vec<u8>);
    /// An event that every client counts as activity. Several ignore an SSE comment.
    fn keep_alive(&mut self, out: &mut Vec<u8>);
    fn close(&mut self, finish: &Finish, out: &mut Vec<u8>);
    fn fail(&mut self, error: &Error, out: &mut Vec<u8>);
    fn whole(&mut self, outputs: &[Output], finish: &Finish) -> Vec<u8>;

    /// Whether `error` belongs in the stream even though the headers have not been sent.
    fn streams(&self, _error: &Error) -> bool {
        false
    }
}

/// Whose shape an error takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    OpenAi,
    Anthropic,
}

/// Opens a request's body, and gives its fields to `decode`.
pub fn read<T>(body: &[u8], decode: impl FnOnce(&Object) -> Result<T, Error>) -> Result<T, Error> {
    let request = json::Request::new(body)?;
    decode(&request.object()?)
}

pub fn error_body(error: &Error, family: Family) -> Value {
    let kind = match (error.kind.status().as_u16(), family) {
        (401, _) => "authentication_error",
        (402, Family::OpenAi) => "insufficient_quota",
        (402, Family::Anthropic) => "billing_error",
        (403, _) => "permission_error",
        (404, Family::Anthropic) => "not_found_error",
        (413, Family::Anthropic) => "request_too_large",
        (429, _) => "rate_limit_error",
        (500.., Family::OpenAi) => "server_error",
        _ if error.kind == Kind::Overloaded => "overloaded_error",
        (500.., Family::Anthropic) => "api_error",
        _ => "invalid_request_error",
    };
    match family {
        Family::OpenAi => {
            let Error { message, param, .. } = error;
            let code = error.kind.code();
            json!({"error": {"message": message, "type": kind, "param": param, "code": code}})
        }
        Family::Anthropic => {
            json!({"type": "error", "error": {"type": kind, "message": error.message}})
        }
    }
}

fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("replies have string keys");
}

/// Writes an event whose `type` repeats its name, followed by `fields`.
fn write_typed(out: &mut Vec<u8>, name: &str, fields: impl Serialize) {
    #[derive(Serialize)]
    struct Typed<'a, Fields> {
        r#type: &'a str,
        #[serde(flatten)]
        fields: Fields,
    }
    sse::encode(out, Some(name), |out| write_json(out, &Typed { r#type: name, fields }));
}

fn unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
