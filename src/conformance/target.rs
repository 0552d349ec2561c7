//! Target files: how to start an implementation, what it offers and where it is known to fail.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_path_to_error::Segment;
use url::Url;

use super::field_names::field_names;
use super::mistake::Mistake;
use super::wildcard::is_wildcard_match;
use super::{Error, data};
use crate::platform::files;
use crate::yaml;

/// The version of tabtape, which reports name and a target file can ask for.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The largest target file, or baseline.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// An implementation to be checked.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Target {
    /// What reports call it.
    pub name: String,
    /// The suite that checks it.
    #[serde(default = "default_suite")]
    pub suite: String,
    /// The versions of tabtape that may check it, as Cargo writes them: `0.2` or `=0.2.1`.
    #[serde(default)]
    #[schemars(with = "Option<Scalar>")]
    tabtape: Option<String>,
    /// The program and its arguments, run with no shell.
    #[serde(default, deserialize_with = "words")]
    #[schemars(with = "Vec<Scalar>")]
    pub command: Vec<String>,
    /// Where an implementation that is already running listens.
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
    /// Variables for the command.
    #[serde(default, deserialize_with = "texts")]
    #[schemars(with = "BTreeMap<String, Scalar>")]
    pub env: BTreeMap<String, String>,
    /// Where the command runs. By default, in the target file's folder.
    pub cwd: Option<String>,
    /// A folder whose contents are copied into `{scratch}`, where the command then runs.
    pub copy: Option<PathBuf>,
    /// Files to write under `{scratch}`: each one's path, and its text with placeholders.
    #[serde(default, deserialize_with = "texts")]
    pub files: BTreeMap<String, String>,
    /// A folder of the author's own cases, requirements and cassettes.
    cases: Option<PathBuf>,
    /// The longest wait for the start, and for any one answer.
    #[serde(default = "default_timeout")]
    pub timeout_seconds: u32,
    /// Case ids, each with the reason why it fails. `*` is a wildcard.
    #[serde(default)]
    pub known_failures: BTreeMap<String, KnownFailure>,
    /// Case ids, each with the reason why it is not run. `*` is a wildcard.
    #[serde(default)]
    skip: BTreeMap<String, String>,
    /// The keys that belong to the suite; see [`Self::options`].
    #[serde(flatten)]
    #[schemars(skip)]
    options: Map<String, Value>,
    #[serde(skip)]
    pub file: PathBuf,
    #[serde(skip)]
    source: Vec<u8>,
}

/// For the schema: text, which needs no quotes if it looks like a number or a boolean.
#[derive(JsonSchema)]
#[schemars(extend("type" = ["string", "number", "boolean"]))]
struct Scalar;

impl Target {
    /// Reads a target file, and the baseline beside it if there is one.
    pub fn load(file: &Path) -> Result<Self, Error> {
        let source = files::read(file, MAX_FILE_BYTES)?;
        let mut target = Self { file: file.to_owned(), ..parse(file, &source)? };
        target.source = source;
        target.validate().map_err(|mistake| target.mistake(mistake))?;
        let mut known = target.baseline()?;
        known.append(&mut target.known_failures);
        if let Some((id, _)) = known.iter().find(|(_, known)| known.reason().trim().is_empty()) {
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

    fn validate(&self) -> Result<(), Mistake> {
        if let Some(versions) = &self.tabtape {
            require_version(versions).map_err(|mistake| mistake.under("tabtape"))?;
        }
        if self.command.is_empty() == self.url.is_none() {
            return Err(Mistake::new("needs either `command` or `url`, and not both").under("url"));
        }
        if let Some(url) = &self.url {
            if !matches!(url.scheme(), "http" | "https") || url.authority().contains('@') {
                let cause = "`url` must be like http://127.0.0.1:8787, with no user";
                return Err(Mistake::new(cause).under("url"));
            }
            if self.cwd.is_some() || self.copy.is_some() || !self.files.is_empty() {
                let cause = "`cwd`, `copy` and `files` need a `command` in place of `url`";
                return Err(Mistake::new(cause).under("url"));
            }
        }
        if self.name.trim().is_empty() || self.name.contains(char::is_control) {
            return Err(Mistake::new("`name` must be one line of text").under("name"));
        }
        if self.cases.is_some() && self.suite != default_suite() {
            return Err(Mistake::new("only the gateway suite takes `cases`").under("cases"));
        }
        if let Some(path) = self.files.keys().find(|path| scratch_path(path).is_none()) {
            let cause = format!("the file {path} is not under {{scratch}}");
            return Err(Mistake::new(cause).under(path).under("files"));
        }
        if let Some((id, _)) = self.skip.iter().find(|(_, reason)| reason.trim().is_empty()) {
            return Err(Mistake::new(format!("skipping {id} needs a reason"))
                .under(id)
                .under("skip"));
        }
        Ok(())
    }

    /// The keys that only the suite knows, read as the struct `T`.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let own_keys = field_names::<T>();
        if let Some(key) = self.options.keys().find(|key| !own_keys.contains(&key.as_str())) {
            let schema = schemars::schema_for!(Self);
            let shared =
                schema.as_value()["properties"].as_object().into_iter().flat_map(Map::keys);
            let keys = Vec::from_iter(shared.map(String::as_str).chain(own_keys.iter().copied()));
            let cause = format!("unknown key `{key}`; the keys are {}", keys.join(", "));
            return Err(self.mistake(Mistake::new(cause).under(key)));
        }
        serde_path_to_error::deserialize(Value::Object(self.options.clone())).map_err(|error| {
            let under = |mistake: Mistake, segment: &Segment| match segment {
                Segment::Seq { index } => mistake.under(index),
                key => mistake.under(key),
            };
            self.mistake(error.path().iter().rev().fold(Mistake::new(error.inner()), under))
        })
    }

    /// Whether `command`, `env` or `files` holds `placeholder`, braces and all.
    pub fn takes(&self, placeholder: &str) -> bool {
        let mut texts = self.command.iter().chain(self.env.values()).chain(self.files.values());
        texts.any(|text| text.contains(placeholder))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    /// The folder that holds the target file, from which its relative paths start.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// Where the author's own cases are.
    pub fn cases(&self) -> Option<PathBuf> {
        self.cases.as_ref().map(|cases| self.folder().join(cases))
    }

    /// Where `--write-known-failures` keeps its list, so that the target file is never rewritten.
    pub fn baseline_file(&self) -> PathBuf {
        self.file.with_extension("known-failures.yaml")
    }

    pub(super) fn baseline(&self) -> Result<BTreeMap<String, KnownFailure>, Error> {
        let file = self.baseline_file();
        let source = files::read_if_present(&file, MAX_FILE_BYTES)?.unwrap_or_default();
        Ok(parse::<Option<_>>(&file, &source)?.unwrap_or_default())
    }

    pub(super) fn known_failure(&self, id: &str) -> Option<&KnownFailure> {
        entry_for(&self.known_failures, id)
    }

    pub(super) fn reason_to_skip(&self, id: &str) -> Option<&str> {
        entry_for(&self.skip, id).map(String::as_str)
    }

    /// Refuses a known failure or a skip that names no case, since it would silently do nothing.
    pub(super) fn check_case_names(&self, case_ids: &[&str]) -> Result<(), Error> {
        let names_a_case = |pattern: &str| case_ids.iter().any(|id| is_wildcard_match(pattern, id));
        let known = self.known_failures.keys().map(|id| ("known failure", id));
        let skipped = self.skip.keys().map(|id| ("skip", id));
        match known.chain(skipped).find(|(_, id)| !names_a_case(id)) {
            Some((kind, id)) => {
                Err(self
                    .invalid(format!("the {kind} {id} is not a case; see `tabtape check --list`")))
            }
            None => Ok(()),
        }
    }

    /// An error that names the target's file.
    pub fn invalid(&self, cause: impl ToString) -> Error {
        Error::invalid(self.file.display(), cause)
    }

    /// An error that names the target's file, and the line.
    pub(super) fn mistake(&self, mistake: Mistake) -> Error {
        mistake.in_file(self.file.display(), &self.source)
    }
}

/// Why a failure is accepted.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a reason, or `reason` and `symptoms`")]
pub enum KnownFailure {
    /// The reason. Any failure of the case is accepted.
    Any(String),
    /// Only a failure with no other symptoms than these is accepted.
    Pinned { reason: String, symptoms: Vec<String> },
}

impl KnownFailure {
    pub fn reason(&self) -> &str {
        match self {
            Self::Any(reason) | Self::Pinned { reason, .. } => reason,
        }
    }
}

/// A key of `files` as a path from the scratch folder, unless it leads out of that.
pub(super) fn scratch_path(key: &str) -> Option<&Path> {
    let path = Path::new(key.strip_prefix("{scratch}/").unwrap_or(key));
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    (path.file_name().is_some() && path.components().all(stays_inside)).then_some(path)
}

/// The entry for exactly `id`, or else the first whose pattern matches it.
fn entry_for<'a, T>(entries: &'a BTreeMap<String, T>, id: &str) -> Option<&'a T> {
    let mut matching = entries.iter().filter(|(pattern, _)| is_wildcard_match(pattern, id));
    entries.get(id).or_else(|| matching.next().map(|(_, entry)| entry))
}

fn require_version(versions: &str) -> Result<(), Mistake> {
    let wanted = VersionReq::parse(versions)
        .map_err(|error| Mistake::new(format!("`tabtape` is not like 0.2 or =0.2.1 ({error})")))?;
    if wanted.matches(&Version::parse(VERSION).expect("Cargo has checked the version")) {
        return Ok(());
    }
    Err(Mistake::new(format!("this is tabtape {VERSION}, and the target asks for {versions}")))
}

fn parse<T: DeserializeOwned>(file: &Path, source: &[u8]) -> Result<T, Error> {
    yaml::from_slice(source).map_err(|error| Error::invalid(file.display(), error))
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

fn texts<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, String>, D::Error> {
    let texts = BTreeMap::<String, Text>::deserialize(input)?;
    Ok(texts.into_iter().map(|(name, Text(text))| (name, text)).collect())
}

/// The value of a variable or the contents of a file, as it is written.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let advice = "expected text; a placeholder needs quotes, as in \"{port}\"";
        String::deserialize(input).map(Self).map_err(|_| D::Error::custom(advice))
    }
}
