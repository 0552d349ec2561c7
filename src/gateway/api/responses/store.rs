//! Recent responses, for `previous_response_id` and `item_reference`. It is in memory and bounded.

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
pub struct Store(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    /// Each response with its size, oldest first.
    order: VecDeque<(Arc<Stored>, usize)>,
    /// By the id of the response, and by that of each of its items.
    by_id: HashMap<String, Arc<Stored>>,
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
        let mut shelf = self.shelf();
        if let Some(place) = shelf.order.iter().position(|(other, _)| Arc::ptr_eq(other, &stored)) {
            shelf.remove(place);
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
        let shelf = self.shelf();
        let item = shelf
            .by_id
            .get(id)
            .and_then(|stored| stored.output.iter().find(|(item, _)| item == id));
        item.map(|(_, message)| message.clone()).ok_or_else(|| unknown(id))
    }

    pub(super) fn insert(&self, stored: Stored) {
        // Shared messages are charged to every response that holds them, which errs on the safe side.
        let size = stored.body.len()
            + stored.messages().map(|message| message.size()).sum::<usize>()
            + stored.input.tools.iter().map(Tool::size).sum::<usize>();
        let (stored, mut shelf) = (Arc::new(stored), self.shelf());
        while !shelf.order.is_empty()
            && (shelf.bytes + size > MAX_STORED_BYTES || shelf.order.len() >= MAX_STORED_RESPONSES)
        {
            shelf.remove(0);
        }
        shelf.by_id.extend(stored.ids().map(|id| (id.clone(), stored.clone())));
        shelf.order.push_back((stored, size));
        shelf.bytes += size;
    }

    fn response(&self, id: &str) -> Result<Arc<Stored>, Error> {
        self.shelf()
            .by_id
            .get(id)
            .filter(|stored| stored.id == id)
            .cloned()
            .ok_or_else(|| unknown(id))
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shelf {
    fn remove(&mut self, place: usize) {
        let Some((stored, size)) = self.order.remove(place) else { return };
        self.bytes -= size;
        for id in stored.ids() {
            self.by_id.remove(id);
        }
    }
}

impl Stored {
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
