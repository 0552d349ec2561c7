//! Who may talk to Tabbit now: a limit on turns, a bounded queue, and one turn a conversation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedMutexGuard, Semaphore, SemaphorePermit};

use super::error::Error;

type Queue = tokio::sync::Mutex<()>;

pub struct Admission {
    max_waiting: usize,
    /// One permit for each request that is running or waiting.
    places: Semaphore,
    turns: Semaphore,
    conversations: Mutex<HashMap<String, Weak<Queue>>>,
}

/// The right to run, until it is dropped.
pub struct Ticket<'a> {
    _permits: [SemaphorePermit<'a>; 2],
    _conversation: Option<OwnedMutexGuard<()>>,
}

impl Admission {
    pub fn new(max_turns: usize, max_waiting: usize) -> Self {
        let (places, turns) = (Semaphore::new(max_turns + max_waiting), Semaphore::new(max_turns));
        Self { max_waiting, places, turns, conversations: Mutex::default() }
    }

    /// Waits in order of arrival. A full queue refuses at once.
    pub async fn enter(&self, conversation: Option<&str>) -> Result<Ticket<'_>, Error> {
        let full = || format!("the queue is at its limit of {} requests", self.max_waiting);
        let place = self.places.try_acquire().map_err(|_| Error::full(full()))?;
        // A request that waits for its conversation takes no turn from the others meanwhile.
        let conversation = match conversation {
            Some(id) => Some(self.queue(id).lock_owned().await),
            None => None,
        };
        let turn = self.turns.acquire().await.expect("the semaphore is never closed");
        Ok(Ticket { _permits: [place, turn], _conversation: conversation })
    }

    fn queue(&self, id: &str) -> Arc<Queue> {
        let mut queues = self.conversations.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|_, queue| queue.strong_count() > 0);
        queues.get(id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.insert(id.into(), Arc::downgrade(&queue));
            queue
        })
    }
}
