//! `record`.

use std::net::SocketAddr;

use super::outcome::Outcome;
use super::output::announce;
use super::tape_args::{MatchArgs, OutArgs, RulesArg};
use crate::cassette;
use crate::net::server::listen;
use crate::platform::signal;
use crate::replay::{Proxy, RecordOptions, Recorder};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record any HTTP service through a reverse proxy, with secrets redacted
    #[command(after_help = "\
Point your client at the printed address, and end the recording with Ctrl-C.

Example:
  tabtape record --upstream https://api.example.com --out chat.yaml")]
    Record(RecordArgs),
}

#[derive(clap::Args)]
pub struct RecordArgs {
    /// The service to record, over HTTP or HTTPS
    #[arg(long, value_name = "URL")]
    upstream: String,
    #[command(flatten)]
    out: OutArgs,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8789")]
    listen: SocketAddr,
    /// What the cassette shows, for a reader
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    matching: MatchArgs,
    #[command(flatten)]
    rules: RulesArg,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Record(args) = self;
        args.run().await
    }
}

impl RecordArgs {
    async fn run(self) -> anyhow::Result<Outcome> {
        let upstream = Proxy::upstream(&self.upstream)?;
        let options = RecordOptions {
            title: self.title,
            origin: upstream.to_string(),
            rules: self.rules.load()?,
            matching: self.matching.checked()?,
            overwrite: self.out.force,
            ..RecordOptions::default()
        };
        let shutdown = signal::shutdown()?;
        let listener = listen(self.listen)?;
        let recorder = Recorder::create(&self.out.out, options)?;
        let proxy = Proxy::new(&upstream, recorder.clone())?;
        announce(&listener)?;
        let path = self.out.out.display();
        tracing::info!("recording to {path} until Ctrl-C. {}", cassette::PRIVACY_NOTICE);
        proxy.serve(listener, shutdown).await;

        tracing::info!("{path}: {}", recorder.finish()?);
        Ok(Outcome::Clean)
    }
}
