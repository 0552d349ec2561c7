//! Who may talk to Tabbit now: a limit on turns, a bounded queue, and one turn a conversation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedMutexGuard, Semaphore, SemaphorePermit};

use super::error::Error;

/// The most requests that fetch their files at once.
const MAX_DOWNLOADS: usize = 16;

type Queue = tokio::sync::Mutex<()>;

pub struct Admission {
    max_waiting: usize,
    /// One permit for each request that is running or waiting.
    slots: Semaphore,
    turns: Semaphore,
    downloads: Semaphore,
    conversations: Mutex<HashMap<String, Weak<Queue>>>,
}

/// Holds a request's slot in the queue, and locks its conversation, until it is dropped.
pub struct QueueSlot<'a> {
    _permit: SemaphorePermit<'a>,
    _conversation: Option<OwnedMutexGuard<()>>,
}

impl Admission {
    pub fn new(max_turns: usize, max_waiting: usize) -> Self {
        Self {
            max_waiting,
            slots: Semaphore::new(max_turns + max_waiting),
            turns: Semaphore::new(max_turns),
            downloads: Semaphore::new(MAX_DOWNLOADS),
            conversations: Mutex::default(),
        }
    }

    /// Waits for the conversation's earlier requests. A full queue refuses at once.
    pub async fn enter(&self, conversation: Option<&str>) -> Result<QueueSlot<'_>, Error> {
        let full = || format!("the queue is at its limit of {} requests", self.max_waiting);
        let permit = self.slots.try_acquire().map_err(|_| Error::full(full()))?;
        let conversation = match conversation {
            Some(id) => Some(self.queue(id).lock_owned().await),
            None => None,
        };
        Ok(QueueSlot { _permit: permit, _conversation: conversation })
    }

    /// Waits, in order of arrival, for the right to call Tabbit. Whatever else a request may have
    /// to wait for comes before this, so that it keeps no turn from the others.
    pub async fn turn(&self) -> SemaphorePermit<'_> {
        self.turns.acquire().await.expect("the semaphore is never closed")
    }

    /// Waits for the right to fetch files from the URLs that a client named.
    pub async fn download(&self) -> SemaphorePermit<'_> {
        self.downloads.acquire().await.expect("the semaphore is never closed")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_conversation_is_forgotten_once_none_of_its_requests_is_left() {
        let admission = Admission::new(2, 0);
        drop(admission.enter(Some("ended")).await.unwrap());
        let _slot = admission.enter(Some("running")).await.unwrap();
        assert_eq!(Vec::from_iter(admission.conversations.lock().unwrap().keys()), ["running"]);
    }
}
