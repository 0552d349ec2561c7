//! What the gateway has been doing: its totals, and its latest errors.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{io, mem};

use chrono::{DateTime, Utc};
use serde::Serialize;
use tokio::sync::Notify;

use super::Totals;
use crate::gateway::Error;
use crate::gateway::conversation::Usage;

const MAX_ERRORS: usize = 20;
const MAX_MESSAGE_CHARS: usize = 500;
/// How long counts gather before they are saved, and so the most that `kill -9` can lose.
const SAVE_DELAY: Duration = Duration::from_secs(2);

pub struct Activity {
    /// Where the totals are kept. Without it they last as long as the process.
    file: Option<PathBuf>,
    unsaved: Mutex<Totals>,
    /// Held while counts move to the file, so that a reader meets each exactly once.
    saving: Mutex<()>,
    counted: Notify,
    errors: Mutex<VecDeque<RecentError>>,
}

/// An error, or a run of the same one.
#[derive(Clone, Serialize)]
pub struct RecentError {
    at: DateTime<Utc>,
    code: &'static str,
    message: String,
    times: u64,
}

impl Activity {
    pub fn new(file: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self {
            file,
            unsaved: Mutex::default(),
            saving: Mutex::default(),
            counted: Notify::new(),
            errors: Mutex::default(),
        })
    }

    pub fn count_success(&self, usage: Usage) {
        self.count(Totals {
            succeeded: 1,
            estimated_input_tokens: usage.input,
            estimated_output_tokens: usage.output,
            ..Totals::default()
        });
    }

    pub fn count_failure(&self) {
        self.count(Totals { failed: 1, ..Totals::default() });
    }

    pub fn count_abandoned(&self) {
        self.count(Totals { abandoned: 1, ..Totals::default() });
    }

    pub fn note_error(&self, error: &Error) {
        let code = error.kind.code();
        let message: String = error.message.chars().take(MAX_MESSAGE_CHARS).collect();
        let mut errors = locked(&self.errors);
        let repeated = errors.pop_front_if(|last| last.code == code && last.message == message);
        let times = repeated.map_or(1, |last| last.times + 1);
        errors.push_front(RecentError { at: Utc::now(), code, message, times });
        errors.truncate(MAX_ERRORS);
    }

    /// The newest first.
    pub fn errors(&self) -> Vec<RecentError> {
        locked(&self.errors).iter().cloned().collect()
    }

    pub async fn totals(self: &Arc<Self>) -> io::Result<Totals> {
        let activity = self.clone();
        tokio::task::spawn_blocking(move || {
            let _saving = locked(&activity.saving);
            let mut totals =
                activity.file.as_deref().map_or(Ok(Totals::default()), Totals::load)?;
            totals.add(&locked(&activity.unsaved));
            Ok(totals)
        })
        .await?
    }

    /// Saves the totals soon after each change, for as long as it is polled.
    pub async fn keep_saved(self: &Arc<Self>) -> std::convert::Infallible {
        let mut has_warned = false;
        loop {
            self.counted.notified().await;
            tokio::time::sleep(SAVE_DELAY).await;
            let saved = self.save().await;
            if let Err(error) = &saved
                && !has_warned
            {
                tracing::warn!("the totals are not saved yet: {error}");
            }
            has_warned = saved.is_err();
        }
    }

    /// Counts that cannot be saved are kept for the next try.
    pub async fn save(self: &Arc<Self>) -> io::Result<()> {
        let Some(file) = self.file.clone() else { return Ok(()) };
        let activity = self.clone();
        tokio::task::spawn_blocking(move || {
            let _saving = locked(&activity.saving);
            let counts = mem::take(&mut *locked(&activity.unsaved));
            if counts == Totals::default() {
                return Ok(());
            }
            counts.add_to_file(&file).inspect_err(|_| locked(&activity.unsaved).add(&counts))
        })
        .await?
    }

    fn count(&self, counts: Totals) {
        locked(&self.unsaved).add(&Totals { since: Some(Utc::now().date_naive()), ..counts });
        self.counted.notify_one();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under these locks")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gateway::Kind;

    #[tokio::test]
    async fn each_outcome_is_counted_under_its_own_name_from_the_first_day() {
        let day_before = Utc::now().date_naive();
        let activity = Activity::new(None);
        activity.count_success(Usage { input: 70, output: 5, ..Usage::default() });
        (0..2).for_each(|_| activity.count_failure());
        (0..3).for_each(|_| activity.count_abandoned());

        let totals = activity.totals().await.unwrap();
        assert!(totals.since >= Some(day_before), "{totals:?}");
        let expected = Totals {
            since: totals.since,
            succeeded: 1,
            failed: 2,
            abandoned: 3,
            estimated_input_tokens: 70,
            estimated_output_tokens: 5,
        };
        assert_eq!(totals, expected);
    }

    #[test]
    fn only_a_run_of_the_very_same_error_is_listed_once() {
        let activity = Activity::new(None);
        for (kind, message) in
            [(Kind::Busy, "a"), (Kind::Busy, "a"), (Kind::Busy, "b"), (Kind::Upstream, "b")]
        {
            activity.note_error(&kind.because(message));
        }
        let errors = activity.errors();
        let listed = errors.iter().map(|error| (error.code, &*error.message, error.times));
        assert_eq!(
            Vec::from_iter(listed),
            [("upstream_error", "b", 1), ("session_busy", "b", 1), ("session_busy", "a", 2)]
        );
    }
}
