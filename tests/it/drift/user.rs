//! A person at a terminal, with an account on some upstream.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::middlebox::Layer;
use super::upstream::{Mind, SOUND_MIND, Upstream};
use super::wire::{COMPLETION, SUBMIT};
use crate::support::tabtape;

pub struct User {
    upstream: Upstream,
    folder: TempDir,
    sent: Arc<Mutex<Sent>>,
    variables: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Copy, Default)]
pub struct Sent {
    pub requests: usize,
    pub chats: usize,
}

impl User {
    pub fn of(upstream: Upstream) -> Self {
        let sent = Arc::new(Mutex::new(Sent::default()));
        let counted = sent.clone();
        let counter = Layer::default().request(move |call| {
            let mut sent = counted.lock().unwrap();
            sent.requests += 1;
            sent.chats += usize::from(call.is(COMPLETION) || call.is(SUBMIT));
            None
        });
        let folder = tempfile::tempdir().unwrap();
        Self { upstream: upstream.through(counter), folder, sent, variables: Vec::new() }
    }

    pub async fn of_mock(mind: Mind) -> Self {
        Self::of(Upstream::mock(mind.options()).await)
    }

    /// Has a capture of the mock in `old`. The mock has since changed by `layer`.
    pub async fn after_change(layer: Layer) -> Self {
        let user = Self::of_mock(SOUND_MIND).await;
        user.expect("capture --out old --yes @", 0, &[]).await;
        user.through(layer)
    }

    pub fn through(self, layer: Layer) -> Self {
        Self { upstream: self.upstream.through(layer), ..self }
    }

    /// Has a variable set for every command.
    pub fn setting(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    /// Runs a command line, in which `@` aims at the upstream. Checks its exit code and that its
    /// output has `phrases`, and returns the output.
    pub async fn expect(&self, line: &str, code: i32, phrases: &[&str]) -> String {
        let mut command = tabtape(self.folder.path());
        let line = line.replace('@', &format!("--upstream {}", self.upstream.url));
        command.args(line.split(' ')).env("TABBIT_COOKIE", &self.upstream.cookie);
        command.envs(self.variables.iter().copied());
        let output = tokio::process::Command::from(command).output().await.unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}\n{text}");
        for phrase in phrases {
            assert!(text.contains(phrase), "{line} did not say {phrase:?}:\n{text}");
        }
        text
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn file(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.path(path)).ok()
    }

    /// What has reached the upstream, or the last layer before it.
    pub fn sent(&self) -> Sent {
        *self.sent.lock().unwrap()
    }

    pub fn origin(&self) -> &str {
        &self.upstream.url
    }

    pub fn cookie(&self) -> &str {
        &self.upstream.cookie
    }
}
