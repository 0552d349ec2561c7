//! One log line for each request. It holds no prompt and no secret.

use std::time::Instant;

use http::Method;
use http::request::Parts;

use super::error::Error;

/// A request's line, written when it is dropped.
pub struct Record {
    id: String,
    method: Method,
    path: String,
    started: Instant,
    /// Any detail of a success, or the failure. Unset if the client left first.
    pub outcome: Option<Result<String, Error>>,
}

impl Record {
    pub fn start(id: String, head: &Parts) -> Self {
        let (method, path) = (head.method.clone(), head.uri.path().into());
        Self { id, method, path, started: Instant::now(), outcome: None }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let Self { id, method, path, .. } = self;
        let ms = self.started.elapsed().as_millis();
        match &self.outcome {
            Some(Ok(detail)) => tracing::info!("{id} {method} {path:.100} ok{detail} {ms} ms"),
            // Other messages may quote the request or the model.
            Some(Err(Error { kind, message, .. })) if kind.is_safe_to_log() => {
                tracing::warn!("{id} {method} {path:.100} {} {ms} ms: {message}", kind.code());
            }
            Some(Err(error)) => {
                tracing::warn!("{id} {method} {path:.100} {} {ms} ms", error.kind.code())
            }
            None => tracing::info!("{id} {method} {path:.100} client left {ms} ms"),
        }
    }
}
