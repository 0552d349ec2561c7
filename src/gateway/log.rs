//! Each request's log line, which holds no prompt and no secret, and its part in the totals.

use std::sync::Arc;
use std::time::Instant;

use http::Method;
use http::request::Parts;

use super::conversation::Usage;
use super::error::{Error, Kind};
use super::status::Activity;
use crate::text::quoted;

/// A request, which is logged and counted when this is dropped.
pub struct LogEntry {
    id: String,
    method: Method,
    path: String,
    started: Instant,
    activity: Arc<Activity>,
    pub purpose: Purpose,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It asks a model for an answer, and has the right key.
    Answer,
    /// It is the status page's own.
    Status,
    Other,
}

pub enum Outcome {
    ClientLeft,
    Served,
    Answered { model: String, usage: Usage },
    Failed(Error),
}

impl LogEntry {
    pub fn start(id: String, head: &Parts, activity: Arc<Activity>) -> Self {
        Self {
            id,
            method: head.method.clone(),
            path: head.uri.path().into(),
            started: Instant::now(),
            activity,
            purpose: Purpose::Other,
            outcome: Outcome::ClientLeft,
        }
    }

    fn log(&self) {
        let Self { id, method, path, .. } = self;
        let ms = self.started.elapsed().as_millis();
        match &self.outcome {
            Outcome::ClientLeft => tracing::info!("{id} {method} {path:.100} client left {ms} ms"),
            // An open page asks every few seconds.
            Outcome::Served if self.purpose == Purpose::Status => {}
            Outcome::Served => tracing::info!("{id} {method} {path:.100} ok {ms} ms"),
            Outcome::Answered { model, usage: Usage { input, output, .. } } => {
                let model = quoted(model);
                tracing::info!(
                    "{id} {method} {path:.100} ok {model} {input} in, {output} out {ms} ms"
                );
            }
            // Other messages may quote the request or the model.
            Outcome::Failed(Error { kind, message, .. }) if kind.is_safe_to_log() => {
                tracing::warn!("{id} {method} {path:.100} {} {ms} ms: {message}", kind.code());
            }
            Outcome::Failed(error) => {
                tracing::warn!("{id} {method} {path:.100} {} {ms} ms", error.kind.code());
            }
        }
    }

    fn count(&self) {
        // An unknown route needs no key, so anyone could fill the page's list with it.
        if let Outcome::Failed(error) = &self.outcome
            && self.purpose != Purpose::Status
            && error.kind != Kind::NotFound
        {
            self.activity.note_error(error);
        }
        if self.purpose == Purpose::Answer {
            match &self.outcome {
                Outcome::Answered { usage, .. } => self.activity.count_success(*usage),
                Outcome::Failed(_) => self.activity.count_failure(),
                Outcome::ClientLeft | Outcome::Served => self.activity.count_abandoned(),
            }
        }
    }
}

impl Drop for LogEntry {
    fn drop(&mut self) {
        self.log();
        self.count();
    }
}
