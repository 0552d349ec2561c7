//! `fake`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;

use super::outcome::Outcome;
use super::output;
use crate::fake::{Cassettes, Fake, FlowEvidence, Injected, LENGTH_LIMIT, Options, Strictness};
use crate::platform::signal;
use crate::replay::{Fault, Timing};
use crate::text::printable;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a stand-in for Tabbit that answers from cassettes
    #[command(after_help = "\
A prompt that holds tape:NAME is answered from that cassette; any other counts to 30.

Examples:
  tabtape fake --listen 127.0.0.1:8788
  tabtape fake --cassettes captured --fault cut:300 --fault sign-key=status:500")]
    Fake(FakeArgs),
}

#[derive(clap::Args)]
pub struct FakeArgs {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8788")]
    listen: SocketAddr,
    /// Cassettes that add to or replace the built-in ones, with any wire.yaml and variants.yaml
    #[arg(long, value_name = "DIR")]
    cassettes: Option<PathBuf>,
    /// Accept what the live service is reported to accept, such as a wrong signature
    #[arg(long)]
    lenient: bool,
    /// Spoil each answer, or with ROUTE= each reply on that route
    #[arg(long, value_name = "[ROUTE=]FAULT", long_help = format!("{}\n\n{ROUTES}", Fault::HELP))]
    fault: Vec<Injected>,
    /// Whether to wait between chunks
    #[arg(long, value_parser = super::tape_args::timing(), default_value = "none")]
    timing: Timing,
    /// Refuse prompts of more characters than this
    #[arg(long, value_name = "N", default_value_t = LENGTH_LIMIT)]
    length_limit: usize,
    /// List the flows and exit
    #[arg(long)]
    list: bool,
    /// Write every flow to a folder as a cassette, with wire.yaml, and exit
    #[arg(long, value_name = "DIR", conflicts_with = "list")]
    export: Option<PathBuf>,
}

const ROUTES: &str = "\
A bare fault spoils the first connection that carries each answer. ROUTE=FAULT spoils every
reply on a route, such as sign-key, catalogue, panel-session, submit, join, presign or put.";

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Fake(args) = self;
        args.run().await
    }
}

impl FakeArgs {
    async fn run(self) -> anyhow::Result<Outcome> {
        let cassettes = match &self.cassettes {
            Some(folder) => Cassettes::builtin().overlay(folder)?,
            None => Cassettes::builtin(),
        };
        let mut out = output::stdout();
        if self.list {
            for name in cassettes.names() {
                let title = cassettes.get(name).and_then(|cassette| cassette.title.as_deref());
                let evidence = cassettes.evidence(name).map_or("", FlowEvidence::name);
                writeln!(
                    out,
                    "{name:<23} {evidence:<14} {}",
                    printable(title.unwrap_or_default())
                )?;
            }
            return Ok(Outcome::Clean);
        }
        if let Some(folder) = &self.export {
            cassettes.export(folder)?;
            let flows = cassettes.names().count();
            writeln!(out, "wrote {flows} cassettes and wire.yaml to {}", folder.display())?;
            return Ok(Outcome::Clean);
        }
        let shutdown = signal::shutdown()?;
        let fake = Fake::start(Options {
            cassettes,
            rules: if self.lenient { Strictness::Lenient } else { Strictness::Strict },
            listen: self.listen,
            journal: false,
            timing: self.timing,
            length_limit: self.length_limit,
            faults: self.fault,
            ..Options::default()
        })
        .await?;
        // One write, so that a script which reads the first line and hangs up does not end it.
        let greeting = format!(
            "listening on {}\ncookie: {}\nsign key: {}\n",
            fake.url(),
            fake.cookie(),
            fake.sign_key()
        );
        out.write_all(greeting.as_bytes())?;
        shutdown.cancelled().await;
        Ok(Outcome::Clean)
    }
}
