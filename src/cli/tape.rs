//! `record`, `replay`, `diff` and `cassette`.

use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::ensure;

use super::{Outcome, announce};
use crate::app::tape::{self, Output};
use crate::cassette::har::{Filter, Remark};
use crate::cassette::{self, Cassette, Detail, Matching, Rules};
use crate::net::server::listen;
use crate::platform::signal;
use crate::replay::{Fault, PlayOptions, Proxy, RecordOptions, Recorder, Timing};
use crate::text::count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record any HTTP service through a reverse proxy, with secrets redacted
    #[command(after_help = "\
Point your client at the printed address, and end the recording with Ctrl-C.

Example:
  tabtape record --upstream https://api.example.com --out chat.yaml")]
    Record(RecordArgs),
    /// Serve cassettes as they were recorded
    #[command(after_help = "\
Examples:
  tabtape replay chat.yaml --timing recorded
  tabtape replay tests/cassettes --fault cut:300")]
    Replay(ReplayArgs),
    /// Show how a protocol drifted between two cassettes or folders
    #[command(after_help = "\
Exits 1 on a breaking or additive change.

Examples:
  tabtape diff builtin captured
  tabtape diff old.yaml new.yaml --json")]
    Diff(DiffArgs),
    /// Import, export, scan and show cassettes
    #[command(subcommand, after_help = "Example:\n  tabtape cassette show chat.yaml")]
    Cassette(CassetteCommand),
}

#[derive(clap::Subcommand)]
pub enum CassetteCommand {
    /// Make a redacted cassette from a browser's or proxy's HAR file
    #[command(after_help = "\
Example:
  tabtape cassette import session.har --out chat.yaml --host api.example.com")]
    Import(ImportArgs),
    /// Write a cassette as HAR
    #[command(after_help = "Example:\n  tabtape cassette export chat.yaml --out chat.har")]
    Export {
        /// The cassette
        file: PathBuf,
        #[command(flatten)]
        out: OutArgs,
        #[command(flatten)]
        rules: RulesArg,
    },
    /// Exit 1 if a file holds a secret, without printing it
    #[command(after_help = "Example:\n  tabtape cassette scan cassettes")]
    Scan {
        /// Cassettes, HAR files, folders of them, or any text files
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        rules: RulesArg,
    },
    /// Print a cassette as a timeline
    #[command(after_help = "Example:\n  tabtape cassette show chat.yaml --full")]
    Show {
        /// The cassette
        file: PathBuf,
        /// Show headers, and shorten nothing
        #[arg(long)]
        full: bool,
        #[command(flatten)]
        rules: RulesArg,
    },
    /// Print the JSON Schema of a cassette file
    #[command(after_help = "Example:\n  tabtape cassette schema > cassette.schema.json")]
    Schema,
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

#[derive(clap::Args)]
pub struct DiffArgs {
    /// A cassette, a folder of them, or `builtin`
    old: PathBuf,
    /// A cassette, or a folder of them
    new: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// The HAR file
    har: PathBuf,
    #[command(flatten)]
    out: OutArgs,
    /// Keep only this host and its subdomains; may be repeated
    #[arg(long)]
    host: Vec<String>,
    /// Keep only paths that start with this; may be repeated
    #[arg(long, value_name = "PREFIX")]
    path: Vec<String>,
    /// Keep other hosts too, in a HAR that holds Tabbit's traffic
    #[arg(long, conflicts_with = "host")]
    all: bool,
    #[command(flatten)]
    matching: MatchArgs,
    #[command(flatten)]
    rules: RulesArg,
}

#[derive(clap::Args)]
pub struct OutArgs {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct MatchArgs {
    /// A request field that may differ on replay, such as body.request_id; may be repeated
    #[arg(long, value_name = "FIELD")]
    ignore: Vec<String>,
    /// A request header that must be equal on replay; may be repeated
    #[arg(long, value_name = "NAME")]
    match_header: Vec<String>,
}

#[derive(clap::Args)]
pub struct RulesArg {
    /// Redaction rules to add to the built-in ones [default: $TABTAPE_RULES]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Record(args) => args.run().await,
            Self::Replay(args) => args.run().await,
            Self::Diff(args) => args.run(),
            Self::Cassette(command) => command.run(),
        }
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
            kept: None,
        };
        let (shutdown, listener) = (signal::shutdown()?, listen(self.listen)?);
        let recorder = Recorder::create(&self.out.out, options)?;
        let proxy = Proxy::new(&upstream, recorder.clone())?;
        announce(&listener)?;
        let path = self.out.out.display();
        tracing::info!("recording to {path} until Ctrl-C. {}", cassette::PRIVACY_NOTICE);
        proxy.serve(listener, shutdown).await;

        let recorded = recorder.finish()?;
        match recorded.exchanges.len() {
            0 => tracing::warn!("nothing was recorded, so {path} is as it was"),
            saved => tracing::info!("saved {} to {path}", count(saved, "exchange")),
        }
        if recorded.lost > 0 {
            tracing::warn!("{} could not be recorded", count(recorded.lost, "request"));
        }
        Ok(Outcome::Clean)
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

impl DiffArgs {
    fn run(self) -> anyhow::Result<Outcome> {
        let drift = tape::diff(&self.old, &self.new)?;
        let text = match self.json {
            true => serde_json::to_string_pretty(&drift)? + "\n",
            false => drift.to_string(),
        };
        verdict(&text, drift.found())
    }
}

impl CassetteCommand {
    fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Import(args) => args.run()?,
            Self::Export { file, out, rules } => {
                let exported = tape::export(&file, &out.output(), rules.load()?)?;
                writeln!(
                    io::stdout(),
                    "exported {} to {}",
                    count(exported, "exchange"),
                    out.out.display()
                )?;
            }
            Self::Scan { paths, rules } => {
                let scan = cassette::scan(&paths, &rules.load()?)?;
                let mut text: String = scan.leaks.iter().map(|leak| format!("{leak}\n")).collect();
                text += &format!(
                    "{} in {}\n",
                    count(scan.leaks.len(), "secret"),
                    count(scan.files, "file")
                );
                return verdict(&text, !scan.leaks.is_empty());
            }
            Self::Show { file, full, rules } => {
                let detail = if full { Detail::Full } else { Detail::Brief };
                tape::redacted(&file, rules.load()?)?
                    .write_timeline(detail, BufWriter::new(io::stdout()))?;
            }
            Self::Schema => writeln!(io::stdout(), "{:#}", Cassette::schema())?,
        }
        Ok(Outcome::Clean)
    }
}

impl ImportArgs {
    fn run(self) -> anyhow::Result<()> {
        let filter = Filter { hosts: self.host, paths: self.path, all: self.all };
        let (matching, rules) = (self.matching.checked()?, self.rules.load()?);
        let imported = tape::import(&self.har, &self.out.output(), &filter, &matching, rules)?;
        let mut out = io::stdout().lock();
        for (verb, remarks) in [("skipped", &imported.skipped), ("kept", &imported.partial)] {
            for Remark { entry, request, reason } in remarks {
                writeln!(out, "{verb} entry {entry}, {request}: {reason}")?;
            }
        }
        let kept = imported.cassette.exchanges.len();
        ensure!(kept > 0, "{} holds no usable entry, so nothing was written", self.har.display());
        let (kept, path) = (count(kept, "exchange"), self.out.out.display());
        writeln!(out, "imported {kept} to {path}, and skipped {}", imported.skipped.len())?;
        Ok(writeln!(out, "{}", cassette::PRIVACY_NOTICE)?)
    }
}

/// Prints `text`. The exit code must say what was found even if nobody reads to the end.
fn verdict(text: &str, found: bool) -> anyhow::Result<Outcome> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if found { Outcome::Findings } else { Outcome::Clean }),
    }
}

impl OutArgs {
    fn output(&self) -> Output<'_> {
        Output { path: &self.out, overwrite: self.force }
    }
}

impl MatchArgs {
    fn checked(self) -> anyhow::Result<Matching> {
        let matching = Matching { headers: self.match_header, ignore: self.ignore };
        matching.check().map_err(anyhow::Error::msg)?;
        Ok(matching)
    }
}

impl RulesArg {
    fn load(&self) -> anyhow::Result<Rules> {
        Ok(Rules::configured(self.rules.as_deref())?)
    }
}
