//! `fake` and `capture`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Outcome, output};
use crate::app::capture::{self, Progress, Spending};
use crate::conformance::upstream::Flow;
use crate::fake::{Cassettes, Fake, Injected, LENGTH_LIMIT, Options, Rules};
use crate::platform::signal;
use crate::replay::{Fault, Timing};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a stand-in for Tabbit that answers from cassettes
    #[command(after_help = "\
A prompt that holds tape:NAME is answered from that cassette; any other counts to 30.

Examples:
  tabtape fake --listen 127.0.0.1:8788
  tabtape fake --cassettes captured --fault cut:300 --fault sign-key=status:500")]
    Fake(FakeArgs),
    /// Record the standard flows with your own account, as a set of cassettes
    #[command(after_help = "\
It says how many chats it will spend, and asks first.

Examples:
  tabtape capture --out captured
  tabtape capture v3 resume --out captured --force --yes")]
    Capture(Box<CaptureArgs>),
}

#[derive(clap::Args)]
pub struct FakeArgs {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8788")]
    listen: SocketAddr,
    /// Cassettes that add to or replace the built-in ones, by name
    #[arg(long, value_name = "DIR")]
    cassettes: Option<PathBuf>,
    /// Accept what the live service is reported to accept, such as a wrong signature
    #[arg(long)]
    lenient: bool,
    /// Spoil each answer, or with ROUTE= each reply on that route
    #[arg(long, value_name = "[ROUTE=]FAULT", long_help = format!("{}\n\n{ROUTES}", Fault::HELP))]
    fault: Vec<Injected>,
    /// Whether to wait between chunks
    #[arg(long, value_enum, default_value_t)]
    timing: Timing,
    /// Refuse prompts of more characters than this
    #[arg(long, value_name = "N", default_value_t = LENGTH_LIMIT)]
    length_limit: usize,
    /// List the cassettes and exit
    #[arg(long)]
    list: bool,
}

#[derive(clap::Args)]
pub struct CaptureArgs {
    /// The flows to run; all of them by default
    #[arg(value_name = "FLOW", value_enum, ignore_case = true)]
    flows: Vec<Flow>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace cassettes that are already there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    spending: Spending,
}

const ROUTES: &str = "\
A bare fault spoils the first connection that carries each answer. ROUTE=FAULT spoils every
reply on a route, such as sign-key, catalogue, panel-session, submit, join, presign or put.";

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Fake(args) => args.run().await,
            Self::Capture(args) => args.run().await,
        }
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
                writeln!(out, "{name:<24}{}", title.unwrap_or_default())?;
            }
            return Ok(Outcome::Clean);
        }
        let shutdown = signal::shutdown()?;
        let fake = Fake::start(Options {
            cassettes,
            rules: if self.lenient { Rules::Lenient } else { Rules::Strict },
            listen: self.listen,
            journal: false,
            timing: self.timing,
            length_limit: self.length_limit,
            faults: self.fault,
            ..Options::default()
        })
        .await?;
        // One write, so that a script which reads the first line and hangs up does not end it.
        let (url, cookie, key) = (fake.url(), fake.cookie(), fake.sign_key());
        out.write_all(
            format!("listening on {url}\ncookie: {cookie}\nsign key: {key}\n").as_bytes(),
        )?;
        shutdown.cancelled().await;
        Ok(Outcome::Clean)
    }
}

impl CaptureArgs {
    async fn run(self) -> anyhow::Result<Outcome> {
        let Self { flows, out, force: overwrite, spending } = self;
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")?;
        let bar = ProgressBar::no_length().with_style(style);
        // A reader who has closed the pipe must not cost the traffic, or change the verdict.
        let show = |progress: Progress| match progress {
            Progress::Starting(flow, total) => {
                bar.set_length(total as u64);
                bar.set_message(flow.to_string());
            }
            Progress::Done(captured) => {
                bar.suspend(|| writeln!(output::stdout(), "{}", captured.line()).ok());
                bar.inc(1);
            }
        };
        let report =
            capture::capture(capture::Options { flows, out, overwrite, spending }, show).await;
        bar.finish_and_clear();
        let report = report?;
        output::stdout().write_all(report.summary().as_bytes()).ok();
        Ok(if report.is_clean() { Outcome::Clean } else { Outcome::Findings })
    }
}
