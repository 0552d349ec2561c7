//! Small edits to a recorded reply that is not a stream.

use std::fmt::Display;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::Value;

use super::headers::presented_token;
use crate::cassette::{Chunk, Request, Response};

/// A reply of the fake's own, which Tabbit would never give.
pub(super) fn complaint(status: StatusCode, message: &dyn Display) -> Response {
    let chunks = vec![Bytes::from(format!("tabtape fake: {message}\n")).into()];
    let plain_text = HeaderValue::from_static("text/plain; charset=utf-8");
    let headers = HeaderMap::from_iter([(http::header::CONTENT_TYPE, plain_text)]);
    Response { status, headers, chunks, ..Response::default() }
}

/// The body; null if it is not JSON.
pub(super) fn json(response: &Response) -> Value {
    serde_json::from_slice(&response.body()).unwrap_or_default()
}

/// Makes `body` the one chunk.
pub(super) fn set_body(response: &mut Response, body: String) {
    let gap = response.duration();
    response.chunks = Vec::from_iter((!body.is_empty()).then(|| Chunk { gap, bytes: body.into() }));
    response.headers.remove(http::header::CONTENT_LENGTH);
}

/// Edits a body that is JSON.
pub(super) fn edit_json(response: &mut Response, edit: impl FnOnce(&mut Value)) {
    if let Ok(mut body) = serde_json::from_slice(&response.body()) {
        edit(&mut body);
        set_body(response, body.to_string());
    }
}

/// Replaces `old` wherever the body has it.
pub(super) fn replace(response: &mut Response, old: &str, new: &str) {
    let body = response.body();
    if let Ok(text) = str::from_utf8(&body)
        && !old.is_empty()
        && text.contains(old)
    {
        set_body(response, text.replace(old, new));
    }
}

/// Where a refusal repeated the token that it was recorded with, repeats this request's.
pub(super) fn echo_token(response: &mut Response, recorded: Option<&str>, live: &Request) {
    if response.status == StatusCode::UNAUTHORIZED
        && let Some(recorded) = recorded
        && let Some(live) = presented_token(live)
    {
        replace(response, recorded, live);
    }
}
