//! `run`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use super::outcome::Outcome;
use super::replay::PlayArgs;
use crate::app::run::{Options, Route, run};
use crate::net::intercept::LoopbackHost;
use crate::platform::log::Log;
use crate::replay::{Mode, Proxy, Tape};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a command with its HTTP and HTTPS traffic recorded, or replayed offline
    #[command(after_help = "\
The first run records FILE, and later ones replay it. The exit code is the command's, or 1 if that
is 0 and a request matched no recording.

Examples:
  tabtape run tests/api.yaml -- pytest
  tabtape run tests/api.yaml --mode all -- npm test
  tabtape run tests/api.yaml --upstream https://api.example.com -- sh -c 'curl $TABTAPE_URL/status'")]
    Run(RunArgs),
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// The cassette; for a replay, also a folder of them
    file: PathBuf,
    /// The command, and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    /// When to reach the real service: none, once, new-episodes or all
    /// [default: $TABTAPE_RECORD, else none where $CI is set, else once]
    #[arg(long, value_parser = mode)]
    mode: Option<Mode>,
    /// Use no proxy, and put a base URL that stands for this service in $TABTAPE_URL
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// Record this server on the same machine too, as in localhost:8080; may be repeated
    #[arg(long, value_name = "HOST[:PORT]", conflicts_with = "upstream")]
    loopback: Vec<LoopbackHost>,
    /// Refuse this host and its subdomains, without recording or missing; may be repeated
    #[arg(long, value_name = "HOST", value_parser = host, conflicts_with = "upstream")]
    block: Vec<String>,
    #[command(flatten)]
    play: PlayArgs,
}

impl Command {
    pub async fn run(self, mut log: &Log) -> anyhow::Result<Outcome> {
        let Self::Run(args) = self;
        let report = run(args.options()?).await?;
        log.write_all(report.to_string().as_bytes())?;
        // Only Windows has larger codes, and a failure must not wrap around to 0.
        Ok(Outcome::Exit(report.exit_code().try_into().unwrap_or(u8::MAX)))
    }
}

impl RunArgs {
    fn options(mut self) -> anyhow::Result<Options> {
        let expectations = self.play.expectations();
        let (play, matching) = self.play.load()?;
        let mut tape = Tape::new(&self.file).timing(play.timing).rules(play.rules);
        tape = play.faults.into_iter().fold(tape, Tape::fault);
        tape = matching.ignore.into_iter().fold(tape, Tape::ignore);
        tape = matching.headers.into_iter().fold(tape, Tape::match_header);
        if let Some(mode) = self.mode {
            tape = tape.mode(mode);
        }
        let mut route = Route::Proxy { loopback: self.loopback, blocked: self.block };
        if let Some(upstream) = self.upstream {
            // Checked in a replay too, where a mistake would otherwise lie in wait.
            Proxy::upstream(&upstream)?;
            tape = tape.upstream(upstream);
            route = Route::BaseUrl;
        }
        let program = self.command.remove(0);
        Ok(Options { path: self.file, tape, route, expectations, program, arguments: self.command })
    }
}

fn mode(name: &str) -> Result<Mode, &'static str> {
    Mode::named(name).ok_or("expected none, once, new-episodes or all")
}

fn host(text: &str) -> Result<String, &'static str> {
    let host = url::Host::parse(text).ok().filter(|_| !text.contains('*'));
    let host = host.ok_or("expected a host alone, such as telemetry.example.com")?;
    Ok(host.to_string().trim_matches(['[', ']', '.']).to_owned())
}
