//! Starts a target's command, waits until it listens, and ends it.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use tempfile::TempDir;
use tokio::net::TcpStream;
use url::Url;

use super::{Error, Target};
use crate::platform::process::ProcessTree;
use crate::text::printable;

/// Variables that could lend a target the user's real account.
const WITHHELD_PREFIXES: [&str; 2] = ["TABBIT_", "TABTAPE_"];

/// Where `{port}` is chosen. A target binds it only once it has started, and until then the system
/// could give a port of its own range (from 32768 up) to a stranger, who would get our requests.
const PORTS: Range<u16> = 20_000..32_768;

/// A port gives no event when it opens, so it is tried this often.
const PORT_POLL: Duration = Duration::from_millis(1);

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{[A-Za-z_-]+\}").expect("the pattern is valid"));

impl Target {
    /// Starts the command and waits until it listens; for a `url` target, only waits.
    ///
    /// Each `{name}` in `command` and `env` is filled from `values`. `{port}` is a free port, and
    /// `{scratch}` an empty folder unless `values` has one. A command that takes no `{port}` must
    /// print `listening on http://HOST:PORT`.
    pub async fn launch(&self, values: &[(&str, &str)]) -> Result<Running, Error> {
        self.check_placeholders(values)?;
        let not_started = |cause: String, log: String| Error::NotStarted {
            target: self.name.clone(),
            cause,
            log: printable(&without_secrets(log, values)),
        };
        let mut running = match &self.url {
            Some(url) => Running { url: url.clone(), process: None, _scratch: None },
            None => self.spawn(values).map_err(|error| {
                not_started(format!("cannot run `{}`: {error}", self.command[0]), String::new())
            })?,
        };
        let (announces, seconds) =
            (self.url.is_none() && !self.takes("{port}"), self.timeout_seconds);
        let cause = match tokio::time::timeout(self.timeout(), running.ready(announces)).await {
            Ok(Ok(())) => return Ok(running),
            Ok(Err(cause)) => cause,
            Err(_) if announces => format!(
                "it takes no {{port}}, and did not print `listening on http://HOST:PORT` within \
                 {seconds} s"
            ),
            Err(_) => format!("nothing listened on {} within {seconds} s", running.url),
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

    fn spawn(&self, values: &[(&str, &str)]) -> io::Result<Running> {
        let address = free_address()?;
        let is_given = values.iter().any(|(name, _)| *name == "scratch");
        let scratch = (!is_given).then(|| TempDir::with_prefix("tabtape-")).transpose()?;
        let port = address.port().to_string();
        let folder = scratch.as_ref().map(|scratch| scratch.path().to_string_lossy());

        let mut values = [values, &[("port", &port)]].concat();
        values.extend(folder.as_deref().map(|folder| ("scratch", folder)));
        let process = ProcessTree::spawn(self.filled_command(&values)?)?;
        Ok(Running { url: http_url(address), process: Some(process), _scratch: scratch })
    }

    fn filled_command(&self, values: &[(&str, &str)]) -> io::Result<Command> {
        let fill = |text: &str| {
            let put = |text: String, (name, value): &(&str, &str)| {
                text.replace(&format!("{{{name}}}"), value)
            };
            values.iter().fold(text.to_owned(), put)
        };
        let beside = self.file.parent().unwrap_or(Path::new(""));
        let folder = std::path::absolute(Path::new(".").join(beside))?;
        let program = fill(&self.command[0]);
        // A relative program would otherwise be sought from our folder on some platforms.
        let mut command = Command::new(match program.contains(['/', '\\']) {
            true => folder.join(program),
            false => program.into(),
        });
        command.args(self.command[1..].iter().map(|word| fill(word))).current_dir(folder);
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if WITHHELD_PREFIXES.iter().any(|prefix| upper.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        // Or a target that is tabtape itself would find the user's profile.
        command.env("TABTAPE_HOME", fill("{scratch}"));
        // The harness is on loopback, which most HTTP libraries would send to the user's proxy.
        command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost")));
        command.envs(self.env.iter().map(|(name, value)| (name, fill(value))));
        Ok(command)
    }
}

/// A target that is listening. Dropping it ends its whole process tree.
#[derive(Debug)]
pub struct Running {
    pub url: Url,
    process: Option<ProcessTree>,
    /// After `process`, so that nothing is left to write there when it is removed.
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

/// `log`, with a placeholder back in place of each value that could be a secret.
fn without_secrets(log: String, values: &[(&str, &str)]) -> String {
    let secrets = values.iter().filter(|(_, value)| value.len() > 8 && !value.starts_with("http"));
    secrets.fold(log, |log, (name, value)| log.replace(value, &format!("{{{name}}}")))
}

fn free_address() -> io::Result<SocketAddr> {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, rand::random_range(PORTS)));
    (0..100).find_map(|_| bind().ok()).map_or_else(bind, Ok)?.local_addr()
}

fn announced_url(output: &str) -> Option<Url> {
    let (line, _) = output[output.find("listening on http")?..].split_once('\n')?;
    line.split_whitespace().nth(2)?.parse().ok()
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
