//! `cassette import`, `export`, `scan`, `show` and `schema`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::ensure;

use super::outcome::{Outcome, verdict};
use super::output;
use super::tape_args::{MatchArgs, OutArgs, RulesArg};
use crate::app::tape;
use crate::cassette::import::{Filter, Remark};
use crate::cassette::{self, Cassette, Detail};
use crate::text::count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import, export, scan and show cassettes
    #[command(subcommand, after_help = "Example:\n  tabtape cassette show chat.yaml")]
    Cassette(CassetteCommand),
}

#[derive(clap::Subcommand)]
pub enum CassetteCommand {
    /// Make a redacted cassette from a HAR file, or from a cassette of vcrpy or VCR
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
    /// Exit 1 if a file holds a secret or is unfinished, and print no secret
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
pub struct ImportArgs {
    /// The file to import
    file: PathBuf,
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

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let Self::Cassette(args) = self;
        args.run()
    }
}

impl CassetteCommand {
    fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Import(args) => args.run()?,
            Self::Export { file, out, rules } => {
                let exported = tape::export(&file, &out.output(), rules.load()?)?;
                writeln!(
                    output::stdout(),
                    "exported {} to {}",
                    count(exported, "exchange"),
                    out.out.display()
                )?;
            }
            Self::Scan { paths, rules } => {
                let scan = cassette::scan(&paths, &rules.load()?)?;
                let mut text: String = scan.leaks.iter().map(|leak| format!("{leak}\n")).collect();
                for path in &scan.unfinished {
                    text += &format!("{}: {}\n", path.display(), tape::UNFINISHED);
                }
                text += &format!(
                    "{} in {}\n",
                    count(scan.leaks.len(), "secret"),
                    count(scan.files, "file")
                );
                return verdict(&text, !scan.leaks.is_empty() || !scan.unfinished.is_empty());
            }
            Self::Show { file, full, rules } => {
                let detail = if full { Detail::Full } else { Detail::Brief };
                tape::redacted(&file, rules.load()?)?
                    .write_timeline(detail, BufWriter::new(output::stdout()))?;
            }
            Self::Schema => writeln!(output::stdout(), "{:#}", Cassette::schema())?,
        }
        Ok(Outcome::Clean)
    }
}

impl ImportArgs {
    fn run(self) -> anyhow::Result<()> {
        let service = Some(tape::TABBIT);
        let filter = Filter {
            hosts: self.host,
            paths: self.path,
            service,
            all: self.all,
            ..Filter::default()
        };
        let matching = self.matching.checked()?;
        let rules = self.rules.load()?;
        let imported = tape::import(&self.file, &self.out.output(), &filter, &matching, rules)?;
        let mut out = output::stdout();
        for (verb, remarks) in [("skipped", &imported.skipped), ("kept", &imported.partial)] {
            for Remark { entry, request, reason } in remarks {
                writeln!(out, "{verb} entry {entry}, {request}: {reason}")?;
            }
        }
        let kept = imported.cassette.exchanges.len();
        ensure!(kept > 0, "{} holds no usable entry, so nothing was written", self.file.display());
        let kept = count(kept, "exchange");
        let path = self.out.out.display();
        writeln!(out, "imported {kept} to {path}, and skipped {}", imported.skipped.len())?;
        Ok(writeln!(out, "{}\n{}", imported.hidden, cassette::PRIVACY_NOTICE)?)
    }
}
