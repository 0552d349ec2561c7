//! Target files: how to start an implementation, what it offers and where it is known to fail.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use tempfile::TempDir;
use tokio::net::TcpStream;
use url::Url;

use super::{Catalogue, Error, data};
use crate::platform::files;
use crate::platform::process::ProcessTree;
use crate::yaml;

/// The largest target file, or baseline.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Variables that could lend a target the user's real account.
const WITHHELD_PREFIXES: [&str; 2] = ["TABBIT_", "TABTAPE_"];

/// Where `{port}` is chosen. A target binds it only once it has started, and until then the system
/// could give a port of its own range (from 32768 up) to a stranger, who would get our requests.
const PORTS: Range<u16> = 20_000..32_768;

/// A port gives no event when it opens, so it is tried this often.
const PORT_POLL: Duration = Duration::from_millis(1);

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{[A-Za-z_-]+\}").expect("the pattern is valid"));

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
            let line = self.options.iter().find(fails_alone).and_then(|(key, _)| {
                self.source
                    .lines()
                    .position(|line| line.trim_start_matches('\u{feff}').starts_with(key))
            });
            self.invalid(
                line.map_or(error.to_string(), |line| format!("{error} at line {}", line + 1)),
            )
        })
    }

    /// Whether `command` or `env` holds `placeholder`, braces and all.
    pub fn takes(&self, placeholder: &str) -> bool {
        self.command.iter().chain(self.env.values()).any(|text| text.contains(placeholder))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    /// Starts the command and waits until it listens; for a `url` target, only waits.
    ///
    /// Each `{name}` in `command` and `env` is filled from `values`, `{scratch}` is an empty
    /// folder and `{port}` a free port. A command that takes no `{port}` must print
    /// `listening on http://HOST:PORT`.
    pub async fn launch(&self, values: &[(&str, &str)]) -> Result<Running, Error> {
        self.check_placeholders(values)?;
        let started = match &self.url {
            Some(url) => Ok(Running { url: url.clone(), process: None, _scratch: None }),
            None => self.spawn(values),
        };
        let not_started = |cause: String, mut log: String| {
            for (name, value) in
                values.iter().filter(|(_, value)| value.len() > 8 && !value.starts_with("http"))
            {
                log = log.replace(value, &format!("{{{name}}}"));
            }
            Error::NotStarted { target: self.name.clone(), cause, log }
        };
        let announces = self.url.is_none() && !self.takes("{port}");
        let mut running = started.map_err(|error| {
            not_started(format!("cannot run `{}`: {error}", self.command[0]), String::new())
        })?;
        let cause = match tokio::time::timeout(self.timeout(), running.ready(announces)).await {
            Ok(Ok(())) => return Ok(running),
            Ok(Err(cause)) => cause,
            Err(_) if announces => format!(
                "it takes no {{port}}, and did not print `listening on http://HOST:PORT` within {} s",
                self.timeout_seconds
            ),
            Err(_) => {
                format!("nothing listened on {} within {} s", running.url, self.timeout_seconds)
            }
        };
        Err(not_started(cause, running.log()))
    }

    /// A misspelt `{upstream}` must not reach a gateway, which might then fall back on Tabbit.
    /// Braces in a script, which has spaces, and in `${VARIABLE}` are the command's own.
    fn check_placeholders(&self, values: &[(&str, &str)]) -> Result<(), Error> {
        let names = values.iter().map(|(name, _)| *name).chain(["port", "scratch"]);
        let known = BTreeSet::from_iter(names.map(|name| format!("{{{name}}}")));
        let words = self.command.iter().chain(self.env.values());
        let mut used = words
            .filter(|word| !word.contains(char::is_whitespace))
            .flat_map(|word| PLACEHOLDER.find_iter(word).map(|found| found.as_str()));
        match used.find(|used| !used.starts_with('$') && !known.contains(*used)) {
            Some(unknown) => Err(self.invalid(format!(
                "{unknown} is not a placeholder; there are {}",
                Vec::from_iter(known).join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn spawn(&self, values: &[(&str, &str)]) -> std::io::Result<Running> {
        let scratch = TempDir::with_prefix("tabtape-")?;
        let address = free_address()?;
        let (port, folder) = (address.port().to_string(), scratch.path().to_string_lossy());
        let fill = |text: &String| {
            let values = values.iter().copied().chain([("port", &*port), ("scratch", &*folder)]);
            values.fold(text.clone(), |text, (name, value)| {
                text.replace(&format!("{{{name}}}"), value)
            })
        };
        let folder =
            std::path::absolute(Path::new(".").join(self.file.parent().unwrap_or(Path::new(""))))?;
        let program = fill(&self.command[0]);
        // A relative program would otherwise be sought from our folder on some platforms.
        let mut command = Command::new(match program.contains(['/', '\\']) {
            true => folder.join(program),
            false => program.into(),
        });
        command.args(self.command[1..].iter().map(fill)).current_dir(folder);
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if WITHHELD_PREFIXES.iter().any(|prefix| upper.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        // Or a target that is tabtape itself would find the user's profile.
        command.env("TABTAPE_HOME", scratch.path());
        // The harness is on loopback, which most HTTP libraries would send to the user's proxy.
        command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost")));
        command.envs(self.env.iter().map(|(name, value)| (name, fill(value))));
        let running = Running {
            url: http_url(address),
            process: Some(ProcessTree::spawn(command)?),
            _scratch: Some(scratch),
        };
        Ok(running)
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

/// A target that is listening. Dropping it ends its whole process tree.
#[derive(Debug)]
pub struct Running {
    pub url: Url,
    process: Option<ProcessTree>,
    _scratch: Option<TempDir>,
}

impl Running {
    /// The id of the command's own process.
    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(ProcessTree::id)
    }

    /// How the process ended, if it has.
    pub fn crash(&self) -> Option<String> {
        self.process.as_ref()?.exit().map(|status| format!("the target ended ({status})"))
    }

    /// Like [`Self::crash`], but a process that has stopped listening gets `patience` to end.
    pub async fn crashed(&self, patience: Duration) -> Option<String> {
        let process = self.process.as_ref()?;
        if !is_open(&self.url).await {
            tokio::time::timeout(patience, process.wait()).await.ok()?;
        }
        self.crash()
    }

    /// Kills the process tree, and waits until its ports and files are free.
    pub async fn stop(&mut self) {
        if let Some(process) = self.process.take() {
            process.kill().await;
        }
    }

    /// The end of what the process has printed.
    pub fn log(&self) -> String {
        self.process.as_ref().map(ProcessTree::output).unwrap_or_default()
    }

    async fn ready(&mut self, announces: bool) -> Result<(), String> {
        let ended = |status| format!("it ended ({status})");
        match &self.process {
            Some(process) if announces => {
                self.url = process.wait_for_output(announced_url).await.map_err(ended)?;
            }
            Some(process) => tokio::select! {
                () = port_open(&self.url) => {}
                status = process.wait() => return Err(ended(status)),
            },
            None => port_open(&self.url).await,
        }
        Ok(())
    }
}

/// A YAML file's value, and its text.
fn read<T: DeserializeOwned>(file: &Path) -> Result<(T, String), Error> {
    let bytes = files::read(file, MAX_FILE_BYTES)?;
    let value = yaml::from_slice(&bytes).map_err(|error| Error::invalid(file.display(), error))?;
    Ok((value, String::from_utf8_lossy(&bytes).into_owned()))
}

fn free_address() -> std::io::Result<SocketAddr> {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, rand::random_range(PORTS)));
    (0..100).find_map(|_| bind().ok()).map_or_else(bind, Ok)?.local_addr()
}

fn announced_url(output: &str) -> Option<Url> {
    let (line, _) = output.split_once("listening on ")?.1.split_once('\n')?;
    line.split_whitespace().next()?.parse().ok()
}

async fn port_open(url: &Url) {
    while !is_open(url).await {
        tokio::time::sleep(PORT_POLL).await;
    }
}

async fn is_open(url: &Url) -> bool {
    TcpStream::connect(url.socket_addrs(|| None).unwrap_or_default().as_slice()).await.is_ok()
}

fn http_url(address: SocketAddr) -> Url {
    Url::parse(&format!("http://{address}")).expect("a socket address is a valid authority")
}

fn default_suite() -> String {
    "gateway".to_owned()
}

fn default_timeout() -> u32 {
    10
}

/// People write `PORT: 8787` and `DEBUG: true` without quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text; a placeholder needs quotes, as in \"{port}\"")]
enum Word {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl From<Word> for String {
    fn from(word: Word) -> Self {
        match word {
            Word::Text(text) => text,
            Word::Number(number) => number.to_string(),
            Word::Flag(flag) => flag.to_string(),
        }
    }
}

/// An enum, so that a command written as one line gets this message.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a list, such as [node, server.mjs, \"{port}\"], in which a placeholder needs quotes"
)]
enum Words {
    List(Vec<Word>),
}

fn words<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let Words::List(words) = Words::deserialize(input)?;
    Ok(words.into_iter().map(String::from).collect())
}

fn variables<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, String>, D::Error> {
    let words = BTreeMap::<String, Word>::deserialize(input)?;
    Ok(words.into_iter().map(|(name, word)| (name, word.into())).collect())
}
