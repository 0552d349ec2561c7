//! `replay`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use super::outcome::Outcome;
use super::output::announce;
use super::tape_args::{MatchArgs, RulesArg};
use crate::app::tape;
use crate::cassette::Matching;
use crate::net::server::listen;
use crate::platform::log::Log;
use crate::platform::signal;
use crate::replay::session::Session;
use crate::replay::summary::Expectations;
use crate::replay::{Fault, PlayOptions, Timing};
use crate::text::count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve cassettes as they were recorded
    #[command(after_help = "\
Ctrl-C ends it with a summary. It exits 1 if a request matched no recording.

Examples:
  tabtape replay chat.yaml --timing recorded
  tabtape replay tests/cassettes --fault cut:300")]
    Replay(ReplayArgs),
}

#[derive(clap::Args)]
pub struct ReplayArgs {
    /// Cassettes, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8789")]
    listen: SocketAddr,
    #[command(flatten)]
    play: PlayArgs,
}

/// The flags that `replay` and `run` share.
#[derive(clap::Args)]
pub struct PlayArgs {
    /// Whether to wait between chunks
    #[arg(long, value_parser = super::tape_args::timing(), default_value = "none")]
    timing: Timing,
    /// Spoil every reply, as in cut:300; --help lists the faults
    #[arg(long, long_help = Fault::HELP)]
    fault: Vec<Fault>,
    /// Do not fail when a request matches no recording
    #[arg(long)]
    allow_misses: bool,
    /// Fail when a recording was never asked for
    #[arg(long)]
    fail_unused: bool,
    #[command(flatten)]
    matching: MatchArgs,
    #[command(flatten)]
    rules: RulesArg,
}

impl Command {
    pub async fn run(self, log: &Log) -> anyhow::Result<Outcome> {
        let Self::Replay(args) = self;
        args.run(log).await
    }
}

impl ReplayArgs {
    async fn run(self, mut log: &Log) -> anyhow::Result<Outcome> {
        let expectations = self.play.expectations();
        let (options, matching) = self.play.load()?;
        let player = tape::player(&self.paths, &matching, options)?;
        let shutdown = signal::shutdown()?;
        let listener = listen(self.listen)?;
        announce(&listener)?;
        tracing::info!("replaying {}", count(player.recordings(), "exchange"));
        let session = Arc::new(Session::new(player));
        session.clone().serve(listener, shutdown).await;

        let summary = session.summary();
        log.write_all(summary.to_string().as_bytes())?;
        Ok(if summary.meets(expectations) { Outcome::Clean } else { Outcome::Findings })
    }
}

impl PlayArgs {
    pub(super) fn expectations(&self) -> Expectations {
        Expectations { allow_misses: self.allow_misses, deny_unused: self.fail_unused }
    }

    pub(super) fn load(self) -> anyhow::Result<(PlayOptions, Matching)> {
        let options = PlayOptions {
            timing: self.timing,
            faults: self.fault,
            rules: self.rules.load()?,
            ..PlayOptions::default()
        };
        Ok((options, self.matching.checked()?))
    }
}
