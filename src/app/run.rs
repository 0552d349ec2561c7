//! `tabtape run`: a command, with its traffic recorded or replayed.

use std::ffi::OsString;
use std::fmt;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use tokio::process::Command;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;

use crate::cassette::PRIVACY_NOTICE;
use crate::net::intercept::{DISTRUSTED_HELP, IGNORED_HELP, Interceptor, LoopbackHost, Traffic};
use crate::net::server::listen;
use crate::platform::signal::forward::{Ended, Forwarder};
use crate::platform::{files, tether};
use crate::replay::live::{RecordFrom, Save, draft_path};
use crate::replay::session::Session;
use crate::replay::summary::{Expectations, Summary};
use crate::replay::{Recorded, Tape};
use crate::text::{count, shell_word};

/// Where a command that is given an upstream finds its base URL.
const URL_VARIABLE: &str = "TABTAPE_URL";

pub(crate) struct Options {
    /// The cassette, as `tape` names it.
    pub path: PathBuf,
    pub tape: Tape,
    pub route: Route,
    pub expectations: Expectations,
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

/// How the command's traffic gets to tabtape.
pub(crate) enum Route {
    /// Through the intercepting proxy, for any host.
    Proxy { loopback: Vec<LoopbackHost>, blocked: Vec<String> },
    /// To a base URL that stands for the tape's upstream.
    BaseUrl,
}

/// How a run came out. Its text is the summary for the user.
pub(crate) struct Report {
    path: PathBuf,
    ended: Ended,
    expectations: Expectations,
    summary: Summary,
    /// `None` if the command was given a base URL.
    traffic: Option<Traffic>,
    recording: Option<(Save, Recorded)>,
}

/// A server that is ready for the command.
struct Server {
    variables: Vec<(&'static str, OsString)>,
    traffic: Option<Traffic>,
    task: JoinHandle<()>,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<Report> {
    let Options { path, tape, mut route, expectations, program, arguments } = options;
    let signals = Forwarder::new()?;
    let mut loaded = tape.load()?;
    let had_cassette = loaded.exists;
    if let Route::Proxy { loopback, .. } = &mut route {
        loaded.record_from = Some(RecordFrom::AnyHost);
        // A loopback host in the cassette was intercepted when it was recorded, so it is again.
        let exchanges = loaded.cassettes.iter().flat_map(|(_, cassette)| &cassette.exchanges);
        for host in exchanges.filter_map(|exchange| LoopbackHost::of(&exchange.request.url)) {
            if !loopback.contains(&host) {
                loopback.push(host);
            }
        }
    }
    let mut session = loaded.into_session()?;
    session.logs_misses = false;
    let session = Arc::new(session);

    let attempt = async {
        let server = Server::start(route, session.clone())?;
        let mut command = Command::new(&program);
        command.args(arguments).envs(server.variables.iter().cloned());
        let (mut child, _tether) = tether::spawn(&mut command)
            .with_context(|| format!("cannot run {}", program.display()))?;
        // Only now, so that the command has the limit that it would have had without us.
        files::raise_open_file_limit();
        let ended = signals.wait(&mut child).await?;
        server.task.abort();
        anyhow::Ok((ended, server.traffic))
    };
    let attempt = attempt.await;

    let save = match &attempt {
        Ok((ended, _)) => where_to_save(*ended, had_cassette),
        Err(_) => Save::AsDraft,
    };
    let closing = spawn_blocking(move || {
        let recorded = session.live.as_ref().map(|live| live.finish(save)).transpose()?;
        anyhow::Ok((session.summary(), recorded))
    });
    let (summary, recorded) = closing.await??;
    let (ended, traffic) = attempt?;
    let recording = recorded.map(|recorded| (save, recorded));
    Ok(Report { path, ended, expectations, summary, traffic, recording })
}

/// A command that is a server can end only by a signal. So an interrupted run counts as good,
/// unless it would replace a cassette.
fn where_to_save(ended: Ended, had_cassette: bool) -> Save {
    let is_good = if ended.was_interrupted { !had_cassette } else { ended.code == 0 };
    if is_good { Save::AsCassette } else { Save::AsDraft }
}

impl Server {
    fn start(route: Route, session: Arc<Session>) -> anyhow::Result<Self> {
        // The server is dropped with its task. Nobody is left to finish a reply for.
        let never = CancellationToken::new();
        let Route::Proxy { loopback, blocked } = route else {
            let listener = listen((Ipv4Addr::LOCALHOST, 0).into())?;
            let url = format!("http://{}", listener.local_addr()?);
            let task = tokio::spawn(session.serve(listener, never));
            return Ok(Self { variables: vec![(URL_VARIABLE, url.into())], traffic: None, task });
        };

        let mut proxy = Interceptor::bind().context("cannot start the proxy")?;
        proxy.intercept_loopback(loopback);
        let variables = proxy.environment();
        let traffic = Some(proxy.traffic());
        let writes = session.writes();
        let admits = move |host: &str| !blocked.iter().any(|domain| is_under(host, domain));
        let answer = move |request| session.clone().answer(request);
        let task = tokio::spawn(proxy.serve(never, writes, admits, answer));
        Ok(Self { variables, traffic, task })
    }
}

fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

impl Report {
    /// The command's own code, or 1 if that is 0 and the replay failed.
    pub fn exit_code(&self) -> i32 {
        match self.ended.code {
            0 if !self.summary.meets(self.expectations) => 1,
            code => code,
        }
    }

    fn write_traffic(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(traffic) = &self.traffic else {
            let recorded = self.recording.as_ref().map(|(_, recorded)| recorded);
            let forwarded = recorded.map_or(0, |recorded| recorded.saved + recorded.lost);
            if self.summary.replayed + self.summary.missed + forwarded == 0 {
                writeln!(out, "warning: no request came to the base URL in {URL_VARIABLE}")?;
            }
            return Ok(());
        };
        if traffic.is_silent() {
            writeln!(out, "warning: nothing came through the proxy. {IGNORED_HELP}")?;
            writeln!(
                out,
                "help: a server on this machine passes by unless --loopback names it, and \
                 --upstream URL needs no proxy"
            )?;
        }
        let distrusted = traffic.distrusted().join(", ");
        if !distrusted.is_empty() {
            writeln!(out, "warning: no request followed TLS to {distrusted}. {DISTRUSTED_HELP}")?;
        }
        let blocked = traffic.refused().join(", ");
        if !blocked.is_empty() {
            writeln!(out, "blocked: {blocked}")?;
        }
        Ok(())
    }

    fn write_recording(
        &self,
        save: Save,
        recorded: &Recorded,
        out: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let path = self.path.display().to_string();
        if recorded.lost > 0 {
            let lost = count(recorded.lost, "request");
            writeln!(out, "warning: {lost} could not be recorded, and will miss in a replay")?;
        }
        if recorded.saved == 0 {
            return writeln!(out, "tabtape: nothing was recorded, so {path} is as it was");
        }
        writeln!(out, "{}\n{PRIVACY_NOTICE}", recorded.hidden)?;
        let saved = count(recorded.saved, "exchange");
        if save == Save::AsCassette {
            return writeln!(out, "tabtape: {saved} recorded to {path}");
        }
        let draft = draft_path(&self.path).display().to_string();
        let cause = if self.ended.was_interrupted { "was interrupted" } else { "failed" };
        writeln!(out, "tabtape: the command {cause}, so {path} is as it was")?;
        writeln!(
            out,
            "help: to keep the {saved} anyway: mv {} {}",
            shell_word(&draft),
            shell_word(&path)
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_traffic(out)?;
        let had_recordings = self.summary.replayed > 0 || !self.summary.unused.is_empty();
        if had_recordings || self.recording.is_none() {
            write!(out, "{}", self.summary)?;
        }
        if self.summary.missed > 0 && !self.expectations.allow_misses {
            writeln!(
                out,
                "help: --mode new-episodes records what is missing, and --mode all everything"
            )?;
        }
        match &self.recording {
            Some((save, recorded)) => self.write_recording(*save, recorded, out),
            None => Ok(()),
        }
    }
}
