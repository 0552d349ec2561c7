//! Brain's settings file, which is read afresh for each request.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::error::{Error, Result};
use crate::platform::files;
use crate::yaml;

/// The largest settings file, in bytes.
const MAX_FILE: u64 = 1 << 20;

/// Everything that the file can say. Each key is optional.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The model of a request that names none.
    pub model: String,
    /// The variable that holds the gateway's key. If it is unset, the profile's key is used.
    pub api_key_env: String,
    /// The system prompt.
    pub prompt: String,
    /// The most characters in a request: the system prompt, the history and the task together.
    pub context_budget: usize,
    /// How long the gateway has to answer. Time in Brain's queue or the gateway's does not count.
    pub timeout_seconds: Seconds,
    /// How readily the agent is told to consult Brain.
    pub delegation: Delegation,
    /// A file that gets one line of JSON for each turn.
    pub diagnostics: Option<PathBuf>,
    /// Whether and how to start the gateway.
    pub gateway: AutoStart,
}

/// How readily the agent is told to consult Brain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delegation {
    /// For hard or risky work.
    #[serde(alias = "Standard", alias = "STANDARD")]
    Standard,
    /// For all but trivial work.
    #[serde(alias = "Aggressive", alias = "AGGRESSIVE")]
    Aggressive,
    /// It is told nothing.
    #[serde(alias = "Off", alias = "OFF")]
    Off,
}

/// Whether and how to start the gateway when nothing listens at its address.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutoStart {
    /// Start it when a turn needs it.
    pub auto_start: bool,
    /// With `auto_start`, start it as soon as Brain starts.
    pub warm_up: bool,
    /// How long it has to come up.
    pub start_timeout_seconds: Seconds,
    /// More arguments for `tabtape serve`.
    pub args: Vec<String>,
}

/// A time limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Seconds(NonZeroU32);

impl From<Seconds> for Duration {
    fn from(Seconds(seconds): Seconds) -> Self {
        Self::from_secs(seconds.get().into())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: "DeepSeek-V4.1-Flash".into(),
            api_key_env: "TABBIT_API_KEY".into(),
            prompt: include_str!("prompt.txt").trim_end().into(),
            context_budget: 16_000,
            timeout_seconds: Seconds(NonZeroU32::new(120).expect("not zero")),
            delegation: Delegation::Standard,
            diagnostics: None,
            gateway: AutoStart::default(),
        }
    }
}

impl Default for AutoStart {
    fn default() -> Self {
        let start_timeout_seconds = Seconds(NonZeroU32::new(20).expect("not zero"));
        Self { auto_start: false, warm_up: false, start_timeout_seconds, args: Vec::new() }
    }
}

impl Settings {
    /// Reads `path`. A missing or empty file gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        let refuse = |cause: &str| Error::Settings { path: path.to_owned(), cause: cause.into() };
        let Some(bytes) = files::read_if_present(path, MAX_FILE)? else {
            return Ok(Self::default());
        };
        let settings = yaml::from_slice::<Option<Self>>(&bytes);
        let mut settings =
            settings.map_err(|error| refuse(&error.to_string()))?.unwrap_or_default();

        if settings.model.trim().is_empty() || settings.prompt.trim().is_empty() {
            return Err(refuse(
                "`model` and `prompt` cannot be empty; leave one out for its default",
            ));
        }
        if !settings.api_key_env.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(refuse("`api_key_env` takes the name of a variable, not the key itself"));
        }
        if settings.room() == 0 {
            return Err(refuse("`prompt` fills `context_budget`, which leaves no room for a task"));
        }
        // The working folder is the MCP host's choice, so a path is relative to this file.
        settings.diagnostics = settings.diagnostics.map(|file| path.with_file_name("").join(file));
        Ok(settings)
    }

    /// The characters that the system prompt leaves for the task and the history.
    pub fn room(&self) -> usize {
        self.context_budget.saturating_sub(self.prompt.chars().count())
    }
}
