//! `replay`.

use std::net::SocketAddr;
use std::path::PathBuf;

use super::tape_args::{MatchArgs, RulesArg};
use super::{Outcome, announce};
use crate::app::tape;
use crate::net::server::listen;
use crate::platform::signal;
use crate::replay::{Fault, PlayOptions, Timing};
use crate::text::count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve cassettes as they were recorded
    #[command(after_help = "\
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
    /// Whether to wait between chunks
    #[arg(long, value_enum, default_value_t)]
    timing: Timing,
    /// Spoil every reply, as in cut:300; --help lists the faults
    #[arg(long, long_help = Fault::HELP)]
    fault: Vec<Fault>,
    #[command(flatten)]
    matching: MatchArgs,
    #[command(flatten)]
    rules: RulesArg,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Replay(args) = self;
        args.run().await
    }
}

impl ReplayArgs {
    async fn run(self) -> anyhow::Result<Outcome> {
        let options =
            PlayOptions { timing: self.timing, faults: self.fault, rules: self.rules.load()? };
        let player = tape::player(&self.paths, &self.matching.checked()?, options)?;
        let (shutdown, listener) = (signal::shutdown()?, listen(self.listen)?);
        announce(&listener)?;
        tracing::info!("replaying {}", count(player.recordings(), "exchange"));
        player.serve(listener, shutdown).await;
        Ok(Outcome::Clean)
    }
}
