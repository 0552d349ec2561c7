//! What the fake was sent and what it answered, sorted by the nonce in each prompt.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method};
use tokio::sync::watch;

use super::route::{Protocol, Route};
use super::rules::Broken;
use crate::cassette::Chunk;

/// One request that reached the fake, and its reply so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoggedRequest {
    /// When it arrived.
    pub at: Instant,
    /// What it asked for.
    pub route: Route,
    /// Its method.
    pub method: Method,
    /// Its path and query.
    pub target: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
    /// The reply's status.
    pub status: u16,
    /// The reply's chunks, each with the time at which it was ready to send.
    pub reply: Vec<(Instant, Bytes)>,
    /// The rules that it broke.
    pub broken: Vec<Broken>,
    /// The session that it created or used.
    pub session: Option<String>,
    /// What it submitted to the model.
    pub prompt: Option<Prompt>,
}

impl LoggedRequest {
    /// The request's body as JSON; null if it is none.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// What the model would have been given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prompt {
    /// The protocol that carried it.
    pub protocol: Protocol,
    /// Its text.
    pub content: String,
    /// The model asked for.
    pub model: Option<String>,
    /// The uploads that it refers to.
    pub uploads: Vec<Upload>,
    /// The texts that its references hold themselves.
    pub inline: Vec<String>,
}

/// A file sent to the object store.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Upload {
    /// The id that the fake gave it.
    pub id: String,
    /// `image` or `document`.
    pub category: String,
    /// The name that the client gave it.
    pub filename: String,
    /// Its declared media type.
    pub content_type: String,
    /// Its contents.
    pub bytes: Bytes,
}

#[derive(Default)]
pub(super) struct Journal {
    /// By position, which counts up and is never used again.
    all: BTreeMap<usize, LoggedRequest>,
    next: usize,
    by_nonce: HashMap<String, Vec<usize>>,
    /// Entries of a session or an upload that no prompt has claimed yet, by its id.
    unclaimed: HashMap<String, Vec<usize>>,
    pub changed: watch::Sender<()>,
}

impl Journal {
    /// The position that the next entry will have.
    pub fn next(&self) -> usize {
        self.next
    }

    /// Files `logged` under `nonce`, along with the earlier traffic of the sessions and uploads
    /// in `ids`. With no nonce, it waits with that traffic.
    pub fn add<'a>(
        &mut self,
        logged: LoggedRequest,
        nonce: Option<&str>,
        ids: impl Iterator<Item = &'a String>,
    ) {
        let position = self.next;
        self.next += 1;
        self.all.insert(position, logged);
        match nonce {
            Some(nonce) => {
                let own = self.by_nonce.entry(nonce.into()).or_default();
                own.extend(ids.filter_map(|id| self.unclaimed.remove(id)).flatten());
                own.push(position);
                own.sort_unstable();
                own.dedup();
            }
            None => ids.for_each(|id| self.unclaimed.entry(id.clone()).or_default().push(position)),
        }
        self.changed.send_replace(());
    }

    /// Adds to the reply of the entry at `position`, if there is one.
    pub fn extend_reply(&mut self, position: usize, chunks: &[Chunk]) {
        let Some(logged) = self.all.get_mut(&position) else { return };
        let now = Instant::now();
        logged.reply.extend(chunks.iter().map(|chunk| (now, chunk.bytes.clone())));
        self.changed.send_replace(());
    }

    /// The ids of the uploads that the prompts of `nonce` referred to.
    pub fn uploads_of(&self, nonce: &str) -> impl Iterator<Item = &str> {
        let prompts = self.of(nonce).filter_map(|logged| logged.prompt.as_ref());
        prompts.flat_map(|prompt| &prompt.uploads).map(|upload| &*upload.id)
    }

    /// Drops the entries of `nonce`.
    pub fn forget(&mut self, nonce: &str) {
        for position in self.by_nonce.remove(nonce).unwrap_or_default() {
            self.all.remove(&position);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &LoggedRequest> {
        self.all.values()
    }

    pub fn of(&self, nonce: &str) -> impl Iterator<Item = &LoggedRequest> {
        self.by_nonce.get(nonce).into_iter().flatten().filter_map(|position| self.all.get(position))
    }
}
