//! A value that is fetched on demand, by one caller at a time, and kept for a while.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Error, Origin};

pub(super) struct Cached<T>(Mutex<Option<Fetch<T>>>);

struct Fetch<T> {
    origin: Origin,
    ended: Instant,
    outcome: Result<T, Error>,
}

impl<T: Clone> Cached<T> {
    /// The kept value if `usable` accepts it at its age, else the result of `fetch`.
    ///
    /// Callers that queue behind a fetch share its outcome. A failure is not kept beyond them.
    pub async fn get(
        &self,
        origin: &Origin,
        usable: impl FnOnce(&T, Duration) -> bool,
        fetch: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some(last) = last.as_ref().filter(|last| last.origin == *origin)
            && (last.ended > asked
                || last.outcome.as_ref().is_ok_and(|value| usable(value, asked - last.ended)))
        {
            return last.outcome.clone();
        }
        let outcome = fetch.await;
        *last =
            Some(Fetch { origin: origin.clone(), ended: Instant::now(), outcome: outcome.clone() });
        outcome
    }
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}
