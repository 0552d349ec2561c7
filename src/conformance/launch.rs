//! Starts a target's command, waits until it listens, and ends it.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use tokio::net::TcpStream;
use url::Url;
use walkdir::WalkDir;

use super::mistake::Mistake;
use super::target::scratch_path;
use super::{Error, Target};
use crate::platform::files;
use crate::platform::process::ProcessTree;
use crate::platform::scratch::Scratch;
use crate::text::template::{self, Syntax};
use crate::text::{Mask, printable};

/// The placeholders whose values a message must not show.
const SECRETS: [&str; 6] = ["cookie", "token", "api_key", "sign_key", "default_sign_key", "secret"];

/// Variables that could lend a target the user's real account.
const WITHHELD_PREFIXES: [&str; 2] = ["TABBIT_", "TABTAPE_"];

/// Where `{port}` is chosen. A target binds it only once it has started, and until then the system
/// could give a port of its own range (from 32768 up) to a stranger, who would get our requests.
const PORTS: Range<u16> = 20_000..32_768;

/// A port gives no event when it opens, so it is tried this often.
const PORT_POLL: Duration = Duration::from_millis(1);

impl Target {
    /// Starts the command and waits until it listens; for a `url` target, only waits.
    ///
    /// Each `{name}` in `command`, `env`, `cwd` and `files` is filled from `values`. `{port}` is a
    /// free port, and `{scratch}` an empty folder unless `values` has one. A command that takes no
    /// `{port}` must print `listening on http://HOST:PORT`.
    pub async fn launch(&self, values: &[(&str, &str)]) -> Result<Running, Error> {
        self.check_placeholders(values).map_err(|mistake| self.mistake(mistake))?;
        let mut running = match &self.url {
            Some(url) => Running { url: url.clone(), process: None, _scratch: None },
            None => self.spawn(values)?,
        };
        let Err(cause) = self.wait_until_ready(&mut running).await else { return Ok(running) };
        let mask = Mask::new(values.iter().copied().filter(|(name, _)| SECRETS.contains(name)));
        let log = printable(&mask.apply(&running.log()));
        Err(Error::NotStarted { target: self.name.clone(), cause, log })
    }

    /// Waits until the target listens, or else says why it did not.
    async fn wait_until_ready(&self, running: &mut Running) -> Result<(), String> {
        let announces = self.url.is_none() && !self.takes("{port}");
        let seconds = self.timeout_seconds;
        match tokio::time::timeout(self.timeout(), running.ready(announces)).await {
            Ok(outcome) => outcome,
            Err(_) if announces => Err(format!(
                "it takes no {{port}}, and did not print `listening on http://HOST:PORT` within \
                 {seconds} s"
            )),
            Err(_) => Err(format!("nothing listened on {} within {seconds} s", running.url)),
        }
    }

    /// A misspelt `{upstream}` must not reach a gateway, which might then fall back on Tabbit.
    fn check_placeholders(&self, values: &[(&str, &str)]) -> Result<(), Mistake> {
        let mut known = Vec::from_iter(values.iter().map(|(name, _)| *name));
        known.extend(["port", "scratch"]);
        known.sort_unstable();
        known.dedup();
        let check = |text: &str| {
            let mut names = template::names(text, Syntax::Braces);
            let Some(unknown) = names.find(|name| !known.contains(name)) else { return Ok(()) };
            Err(Mistake::new(format!(
                "{{{unknown}}} is not a placeholder; there are {{{}}}, and {{{{{unknown}}}}} is \
                 the text itself",
                known.join("}, {")
            )))
        };
        // A word with spaces is a script, whose braces are its own.
        let is_word = |text: &str| !text.contains(char::is_whitespace);
        for (index, word) in self.command.iter().enumerate().filter(|(_, word)| is_word(word)) {
            check(word).map_err(|mistake| mistake.under(index).under("command"))?;
        }
        for (name, value) in self.env.iter().filter(|(_, value)| is_word(value)) {
            check(value).map_err(|mistake| mistake.under(name).under("env"))?;
        }
        for (path, text) in &self.files {
            check(text).map_err(|mistake| mistake.under(path).under("files"))?;
        }
        self.cwd.as_deref().map_or(Ok(()), check).map_err(|mistake| mistake.under("cwd"))
    }

    fn spawn(&self, values: &[(&str, &str)]) -> Result<Running, Error> {
        let address = free_address()?;
        let port = address.port().to_string();
        let is_given = values.iter().any(|(name, _)| *name == "scratch");
        let scratch = if is_given { None } else { Some(Scratch::new()?) };
        let own_folder = scratch.as_ref().map(|scratch| scratch.path().to_string_lossy());
        let mut values = [values, &[("port", &port)]].concat();
        values.extend(own_folder.as_deref().map(|folder| ("scratch", folder)));
        let fill = |text: &str| {
            template::fill(text, Syntax::Braces, |wanted| {
                values.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
            })
        };
        self.prepare_scratch(&fill).map_err(|error| self.invalid(error))?;
        let process = ProcessTree::spawn(self.filled_command(&fill)?).map_err(|error| {
            if files::is_shortage(&error) {
                return Error::Io(error);
            }
            let cause = format!("cannot run `{}`: {error}", self.command[0]);
            Error::NotStarted { target: self.name.clone(), cause, log: String::new() }
        })?;
        Ok(Running { url: http_url(address), process: Some(process), _scratch: scratch })
    }

    /// Makes the `copy`, unless an earlier start has, and writes the `files`.
    fn prepare_scratch(&self, fill: &impl Fn(&str) -> String) -> io::Result<()> {
        let scratch = fill("{scratch}");
        let scratch = Path::new(&scratch);
        if let Some(source) = &self.copy
            && fs::read_dir(scratch)?.next().is_none()
        {
            copy_contents(&self.folder().join(source), scratch)?;
        }
        for (key, text) in &self.files {
            let path = scratch.join(scratch_path(key).expect("checked when the target was read"));
            fs::create_dir_all(path.parent().unwrap_or(scratch))?;
            fs::write(&path, fill(text)).map_err(files::about(&path))?;
        }
        Ok(())
    }

    fn filled_command(&self, fill: &impl Fn(&str) -> String) -> io::Result<Command> {
        let folder = std::path::absolute(Path::new(".").join(self.folder()))?;
        let usual_cwd = if self.copy.is_some() { "{scratch}" } else { "" };
        let cwd = folder.join(fill(self.cwd.as_deref().unwrap_or(usual_cwd)));
        let program = fill(&self.command[0]);
        // A relative program would otherwise be sought from another folder on each platform.
        let is_path = program.contains(['/', '\\']);
        let mut command = Command::new(if is_path { folder.join(program) } else { program.into() });
        command.args(self.command[1..].iter().map(|word| fill(word))).current_dir(cwd);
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

/// Hidden files stay behind: `.git` and `.venv` are large, and `.env` may hold a real login.
fn copy_contents(source: &Path, destination: &Path) -> io::Result<()> {
    let entries = WalkDir::new(source).follow_links(true).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !super::data::is_hidden(entry.path())) {
        let entry = entry?;
        let copy = destination.join(entry.path().strip_prefix(source).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy).map_err(files::about(entry.path()))?;
        }
    }
    Ok(())
}

/// A target that is listening. Dropping it ends its whole process tree.
#[derive(Debug)]
pub struct Running {
    pub url: Url,
    process: Option<ProcessTree>,
    /// After `process`, so that nothing is left to write there when it is removed.
    _scratch: Option<Scratch>,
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

    /// Like [`Self::crash`], but a process that has stopped listening gets `time_limit` to end.
    pub async fn crashed(&self, time_limit: Duration) -> Option<String> {
        let process = self.process.as_ref()?;
        if !is_open(&self.url).await {
            tokio::time::timeout(time_limit, process.wait()).await.ok()?;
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
