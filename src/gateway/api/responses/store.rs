//! Recent responses, for `previous_response_id` and `item_reference`. It is in memory and bounded.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use serde_json::json;

use crate::gateway::conversation::{Message, Tool};
use crate::gateway::error::{Error, Kind};
use crate::text::quoted;

/// The oldest responses are dropped past either limit. The newest is always kept.
pub const MAX_STORED_BYTES: usize = 64 << 20;
const MAX_STORED_RESPONSES: usize = 4096;

#[derive(Default)]
pub struct Store(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    /// Oldest first.
    order: VecDeque<Arc<Stored>>,
    /// By the id of the response, and by that of each of its items.
    by_id: HashMap<String, Arc<Stored>>,
    /// How many responses hold each message, by its address. It is charged for once.
    holders: HashMap<usize, usize>,
    bytes: usize,
}

pub(super) struct Stored {
    pub id: String,
    pub body: Bytes,
    pub input: History,
    /// Each output item's id and its message. Reasoning has none.
    pub output: Vec<(String, Option<Arc<Message>>)>,
}

/// What a response's input held, without `instructions`.
#[derive(Default)]
pub(super) struct History {
    /// These are shared along a chain of responses.
    pub messages: Vec<Arc<Message>>,
    /// The tools that its items brought, such as a search's result.
    pub tools: Vec<Tool>,
}

impl Store {
    pub fn body(&self, id: &str) -> Result<Bytes, Error> {
        Ok(self.response(id)?.body.clone())
    }

    pub fn delete(&self, id: &str) -> Result<String, Error> {
        let stored = self.response(id)?;
        let mut contents = self.lock();
        if let Some(place) = contents.order.iter().position(|other| Arc::ptr_eq(other, &stored)) {
            contents.remove(place);
        }
        Ok(json!({"id": id, "object": "response", "deleted": true}).to_string())
    }

    pub(super) fn history(&self, id: &str) -> Result<History, Error> {
        let stored = self.response(id)?;
        Ok(History {
            messages: stored.messages().cloned().collect(),
            tools: stored.input.tools.clone(),
        })
    }

    pub(super) fn item(&self, id: &str) -> Result<Option<Arc<Message>>, Error> {
        let contents = self.lock();
        let item = contents
            .by_id
            .get(id)
            .and_then(|stored| stored.output.iter().find(|(item, _)| item == id));
        item.map(|(_, message)| message.clone()).ok_or_else(|| unknown(id))
    }

    pub(super) fn insert(&self, stored: Stored) {
        let mut contents = self.lock();
        contents.add(Arc::new(stored));
        while contents.order.len() > 1
            && (contents.bytes > MAX_STORED_BYTES || contents.order.len() > MAX_STORED_RESPONSES)
        {
            contents.remove(0);
        }
    }

    fn response(&self, id: &str) -> Result<Arc<Stored>, Error> {
        self.lock()
            .by_id
            .get(id)
            .filter(|stored| stored.id == id)
            .cloned()
            .ok_or_else(|| unknown(id))
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn add(&mut self, stored: Arc<Stored>) {
        self.bytes += stored.own_size();
        for message in stored.messages() {
            let holders = self.holders.entry(Arc::as_ptr(message).addr()).or_default();
            *holders += 1;
            if *holders == 1 {
                self.bytes += message.size();
            }
        }
        self.by_id.extend(stored.ids().map(|id| (id.clone(), stored.clone())));
        self.order.push_back(stored);
    }

    fn remove(&mut self, place: usize) {
        let Some(stored) = self.order.remove(place) else { return };
        self.bytes -= stored.own_size();
        for message in stored.messages() {
            let Entry::Occupied(mut holders) = self.holders.entry(Arc::as_ptr(message).addr())
            else {
                continue;
            };
            *holders.get_mut() -= 1;
            if *holders.get() == 0 {
                holders.remove();
                self.bytes -= message.size();
            }
        }
        for id in stored.ids() {
            self.by_id.remove(id);
        }
    }
}

impl Stored {
    /// Its size without its messages, which other responses may share.
    fn own_size(&self) -> usize {
        let tools: usize = self.input.tools.iter().map(Tool::size).sum();
        self.body.len() + size_of_val(&*self.input.messages) + tools
    }

    fn messages(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.input
            .messages
            .iter()
            .chain(self.output.iter().filter_map(|(_, message)| message.as_ref()))
    }

    fn ids(&self) -> impl Iterator<Item = &String> {
        self.output.iter().map(|(id, _)| id).chain([&self.id])
    }
}

fn unknown(id: &str) -> Error {
    Kind::NotFound.because(format!(
        "{} is not stored: it is unknown, was sent with `store: false`, or has been dropped. \
         Send the whole history",
        quoted(id)
    ))
}

#[cfg(test)]
mod tests;
