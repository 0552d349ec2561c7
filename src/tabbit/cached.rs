//! A value that is fetched on demand, by one caller at a time, and kept for a while.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::{Error, Origin};

pub(super) struct Cached<T> {
    /// It can be read while a newer one is fetched.
    kept: Mutex<Option<Fetched<T>>>,
    /// Locked during a fetch.
    last_failure: tokio::sync::Mutex<Option<Fetched<Error>>>,
}

struct Fetched<T> {
    origin: Origin,
    at: Instant,
    outcome: T,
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
        if let Some((value, fetched)) = self.kept(origin)
            && usable(&value, asked - fetched)
        {
            return Ok(value);
        }
        let mut last_failure = self.last_failure.lock().await;
        if let Some((value, fetched)) = self.kept(origin)
            && fetched > asked
        {
            return Ok(value);
        }
        if let Some(failure) = &*last_failure
            && failure.origin == *origin
            && failure.at > asked
        {
            return Err(failure.outcome.clone());
        }
        let outcome = fetch.await;
        match &outcome {
            Ok(value) => {
                let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
                *kept = Some(Fetched::now(origin, value.clone()));
            }
            Err(error) => *last_failure = Some(Fetched::now(origin, error.clone())),
        }
        outcome
    }

    /// The last value that was fetched, however old, and when.
    pub fn kept(&self, origin: &Origin) -> Option<(T, Instant)> {
        let kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = kept.as_ref().filter(|kept| kept.origin == *origin)?;
        Some((kept.outcome.clone(), kept.at))
    }

    pub fn forget(&self) {
        *self.kept.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Whether the value is older than `age`, and nobody is fetching a new one.
    pub fn is_due(&self, origin: &Origin, age: Duration) -> bool {
        self.kept(origin).is_some_and(|(_, fetched)| fetched.elapsed() > age)
            && self.last_failure.try_lock().is_ok()
    }
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self { kept: Mutex::new(None), last_failure: Default::default() }
    }
}

impl<T> Fetched<T> {
    fn now(origin: &Origin, outcome: T) -> Self {
        Self { origin: origin.clone(), at: Instant::now(), outcome }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_value_is_due_once_it_is_old_unless_it_is_being_fetched() {
        let origin = "https://tabbit.invalid".parse().unwrap();
        let [young, old] = [Duration::from_secs(1), Duration::from_secs(3600)];
        let cached = Cached::default();
        assert!(!cached.is_due(&origin, young));

        let at = Instant::now() - 2 * young;
        *cached.kept.lock().unwrap() = Some(Fetched { at, ..Fetched::now(&origin, "key") });
        assert!(cached.is_due(&origin, young));
        assert!(!cached.is_due(&origin, old));

        let _fetching = cached.last_failure.lock().await;
        assert!(!cached.is_due(&origin, young));
    }
}
