//! Sessions that a conversation's next request may continue, so that only what is new is sent.
//!
//! A request continues a session if it has the same tools and earlier messages as the session's
//! last request, then that request's answer, and then more. The session is taken out while it is in
//! use, and comes back only after a whole answer. So no two requests ever share one.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::bindings::Scope;
use super::conversation::{Call, Conversation, Output, Part, Role};
use super::extras::Extras;
use super::offload;
use crate::tabbit::{Measured, Room, SessionId, Standby};

/// How many sessions are kept, how many of the latest stay joined, and for how long one is kept.
const MAX_SESSIONS: usize = 64;
const MAX_JOINED: usize = 4;
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// The sessions that can be continued, the oldest first.
#[derive(Default)]
pub struct Continuations {
    hasher: RandomState,
    sessions: Mutex<VecDeque<Kept>>,
}

/// One hash for each message of a conversation. It covers the tools and options, that message, and
/// all the messages before it.
pub struct Prefixes(Vec<u64>);

/// A session as an answer left it.
pub struct Session {
    pub id: SessionId,
    /// The id of that answer, which the next turn names as its parent.
    pub last_message: Option<String>,
    pub contents: Contents,
    pub standby: Option<Standby>,
}

/// How much a session has to remember.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub bytes: usize,
    pub has_files: bool,
}

/// An answer as the client got it.
#[derive(Default)]
pub struct SentAnswer {
    text: String,
    calls: Vec<Call>,
}

struct Kept {
    session: Session,
    /// How many messages its last request had, and their hash.
    length: usize,
    prefix: u64,
    sent: SentAnswer,
    expires: SystemTime,
}

impl Continuations {
    pub async fn prefixes(
        &self,
        scope: &Scope,
        model: &str,
        extras: &Extras,
        conversation: Arc<Conversation>,
    ) -> Prefixes {
        let mut hasher = self.hasher.build_hasher();
        (scope, model, extras).hash(&mut hasher);
        offload::sized(conversation.size(), move || {
            let Conversation { tools, format, messages, .. } = &*conversation;
            let schema = format.as_ref().map(|format| format.schema());
            schema.hash(&mut hasher);
            (&tools.offered, tools.usable(), tools.one_at_a_time).hash(&mut hasher);
            let prefixes = messages.iter().map(|message| {
                message.hash(&mut hasher);
                hasher.finish()
            });
            Prefixes(prefixes.collect())
        })
        .await
    }

    /// Takes out the session that `conversation` extends, with the index of the first message that
    /// the session has not seen.
    pub fn take(
        &self,
        conversation: &Conversation,
        prefixes: &Prefixes,
    ) -> Option<(Session, usize)> {
        let mut sessions = self.lock();
        sessions.retain(|kept| SystemTime::now() < kept.expires);
        let newest_first = sessions.iter().enumerate().rev();
        let (position, first_new) = newest_first
            .filter(|(_, kept)| prefixes.0.get(kept.length - 1) == Some(&kept.prefix))
            .find_map(|(position, kept)| Some((position, kept.first_new(conversation)?)))?;
        Some((sessions.remove(position)?.session, first_new))
    }

    /// Keeps `session`, which has answered the conversation of `prefixes` with `sent`.
    pub fn keep(&self, session: Session, prefixes: &Prefixes, sent: SentAnswer) {
        let Some(&prefix) = prefixes.0.last() else { return };
        let mut sessions = self.lock();
        if sessions.len() == MAX_SESSIONS {
            sessions.pop_front();
        }
        let expires = SystemTime::now() + KEPT_FOR;
        sessions.push_back(Kept { session, length: prefixes.0.len(), prefix, sent, expires });
        for older in sessions.iter_mut().rev().skip(MAX_JOINED) {
            older.session.standby = None;
        }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Kept>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    /// The index of the first message to send, if `conversation` has this session's answer and
    /// then more messages.
    fn first_new(&self, conversation: &Conversation) -> Option<usize> {
        let later = &conversation.messages[self.length..];
        let echo_length = later.iter().position(|message| message.role != Role::Assistant)?;
        let mut text = String::new();
        let mut calls = Vec::new();
        for part in later[..echo_length].iter().flat_map(|message| &message.parts) {
            match part {
                Part::Text(more) => text.push_str(more),
                Part::Call(call) => calls.push(call),
                Part::Media(_) => return None,
            }
        }
        // Clients trim an answer, and split it into blocks.
        let visible = |text: &str| String::from_iter(text.split_whitespace());
        let pairs = || self.sent.calls.iter().zip(&calls);
        let is_echo = visible(&text) == visible(&self.sent.text)
            && calls.len() == self.sent.calls.len()
            && pairs().all(|(sent, echoed)| sent.id == echoed.id && sent.name == echoed.name);
        if !is_echo {
            return None;
        }
        // An agent may tidy a call before it runs it. The model is then shown what was run.
        let is_unchanged = pairs().all(|(sent, echoed)| keeps_arguments(sent, echoed));
        Some(if is_unchanged { self.length + echo_length } else { self.length })
    }
}

impl Session {
    pub async fn into_room(self) -> Room {
        let joined = match self.standby {
            Some(standby) => standby.take().await,
            None => None,
        };
        joined.unwrap_or_else(|| self.id.into())
    }
}

impl Contents {
    /// Whether the model was seen to recall this much.
    pub fn is_recalled(self, measured: &Measured) -> bool {
        measured.recalls_turns == Some(true)
            && measured.session_bytes.is_some_and(|most| self.bytes <= most)
            && (!self.has_files || measured.recalls_attachments == Some(true))
    }
}

impl SentAnswer {
    pub fn add(&mut self, output: &Output) {
        match output {
            Output::Text(text) => self.text.push_str(text),
            Output::Call(call) => self.calls.push(call.clone()),
            Output::Reasoning(_) => {}
        }
    }
}

/// Whether `echoed` has every argument of `sent`, unchanged. An agent may add the defaults.
fn keeps_arguments(sent: &Call, echoed: &Call) -> bool {
    let read = |call: &Call| serde_json::from_str::<Value>(&call.arguments);
    match (read(sent), read(echoed)) {
        (Ok(Value::Object(sent)), Ok(echoed)) => {
            sent.iter().all(|(name, value)| echoed.get(name) == Some(value))
        }
        _ => false,
    }
}
