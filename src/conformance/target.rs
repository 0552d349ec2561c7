//! Target files: how to start an implementation, what it offers and where it is known to fail.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use url::Url;

use super::{Catalogue, Error, data};
use crate::platform::files;
use crate::yaml;

/// The largest target file, or baseline.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// An implementation to be checked.
#[derive(Debug, Clone, Deserialize)]
pub struct Target {
    pub name: String,
    #[serde(default = "default_suite")]
    pub suite: String,
    /// The program and its arguments, run from the target file's folder.
    #[serde(default, deserialize_with = "words")]
    pub command: Vec<String>,
    /// Where an implementation that is already running listens.
    pub url: Option<Url>,
    #[serde(default, deserialize_with = "variables")]
    pub env: BTreeMap<String, String>,
    /// The longest wait for the start, and for any one answer.
    #[serde(default = "default_timeout")]
    pub timeout_seconds: u32,
    /// Case ids, each with the reason why it fails.
    #[serde(default)]
    pub known_failures: BTreeMap<String, String>,
    /// The keys that belong to the suite; see [`Self::options`].
    #[serde(flatten)]
    options: Map<String, Value>,
    #[serde(skip)]
    pub file: PathBuf,
    #[serde(skip)]
    source: String,
}

impl Target {
    /// Reads a target file, and the baseline beside it if there is one.
    pub fn load(file: &Path) -> Result<Self, Error> {
        let (target, source) = read(file)?;
        let mut target = Self { file: file.to_owned(), source, ..target };
        if target.command.is_empty() == target.url.is_none() {
            return Err(target.invalid("needs either `command` or `url`, and not both"));
        }
        let is_plain =
            |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        if !target.url.as_ref().is_none_or(is_plain) {
            return Err(target.invalid("`url` must be like http://127.0.0.1:8787, with no user"));
        }
        if target.name.trim().is_empty() || target.name.contains(char::is_control) {
            return Err(target.invalid("`name` must be one line of text"));
        }
        let mut known = target.baseline()?;
        known.append(&mut target.known_failures);
        if let Some((id, _)) = known.iter().find(|(_, reason)| reason.trim().is_empty()) {
            return Err(target.invalid(format!("the known failure {id} needs a reason")));
        }
        target.known_failures = known;
        Ok(target)
    }

    /// tabtape's own implementation, from `conformance/<suite>/target.yaml`, run as `program`.
    pub fn own(suite: &str, program: &Path) -> Result<Self, Error> {
        let mut target: Self = data::file(&format!("{suite}/target.yaml"))?.parse()?;
        target.command[0] = program.to_string_lossy().into_owned();
        Ok(target)
    }

    /// The keys that only the suite knows. `T` should deny unknown fields, to catch misspellings.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let parse = |options| serde_json::from_value::<T>(Value::Object(options));
        parse(self.options.clone()).map_err(|error| {
            // These keys were read without their positions. The one at fault fails alike alone.
            let fails_alone = |(key, value): &(&String, &Value)| {
                let alone = Map::from_iter([((*key).clone(), (*value).clone())]);
                parse(alone).is_err_and(|again| again.to_string() == error.to_string())
            };
            let mut lines = self.source.trim_start_matches('\u{feff}').lines();
            let key = self.options.iter().find(fails_alone).map(|(key, _)| format!("{key}:"));
            match key.and_then(|key| lines.position(|line| line.starts_with(&key))) {
                Some(index) => self.invalid(format!("{error} at line {}", index + 1)),
                None => self.invalid(error),
            }
        })
    }

    /// Whether `command` or `env` holds `placeholder`, braces and all.
    pub fn takes(&self, placeholder: &str) -> bool {
        self.command.iter().chain(self.env.values()).any(|text| text.contains(placeholder))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    /// Where `--write-known-failures` keeps its list, so that the target file is never rewritten.
    pub fn baseline_file(&self) -> PathBuf {
        self.file.with_extension("known-failures.yaml")
    }

    pub(super) fn baseline(&self) -> Result<BTreeMap<String, String>, Error> {
        let file = self.baseline_file();
        Ok(match file.exists() {
            true => read::<Option<_>>(&file)?.0.unwrap_or_default(),
            false => BTreeMap::new(),
        })
    }

    /// A known failure that names no case excuses nothing, and hides that it does not.
    pub(super) fn check_known_failures(&self, catalogue: &Catalogue) -> Result<(), Error> {
        let is_case = |id: &&String| catalogue.cases().iter().any(|case| case.id == **id);
        match self.known_failures.keys().find(|id| !is_case(id)) {
            Some(id) => Err(self.invalid(format!(
                "the known failure {id} is not a case; see `tabtape check --list`"
            ))),
            None => Ok(()),
        }
    }

    /// An error that names the target's file.
    pub fn invalid(&self, cause: impl ToString) -> Error {
        Error::invalid(self.file.display(), cause)
    }
}

/// A YAML file's value, and its text.
fn read<T: DeserializeOwned>(file: &Path) -> Result<(T, String), Error> {
    let bytes = files::read(file, MAX_FILE_BYTES)?;
    let value = yaml::from_slice(&bytes).map_err(|error| Error::invalid(file.display(), error))?;
    Ok((value, String::from_utf8_lossy(&bytes).into_owned()))
}

fn default_suite() -> String {
    "gateway".to_owned()
}

fn default_timeout() -> u32 {
    10
}

/// Each word as it is written, quoted or not: `1.10` stays `1.10`.
fn words<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(input).map_err(|_| {
        D::Error::custom(
            "expected a list, such as [node, server.mjs, \"{port}\"], in which a placeholder \
             needs quotes",
        )
    })
}

fn variables<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, String>, D::Error> {
    let words = BTreeMap::<String, Word>::deserialize(input)?;
    Ok(words.into_iter().map(|(name, Word(word))| (name, word)).collect())
}

/// A variable's value, as it is written.
struct Word(String);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let advice = "expected text; a placeholder needs quotes, as in \"{port}\"";
        String::deserialize(input).map(Self).map_err(|_| D::Error::custom(advice))
    }
}
