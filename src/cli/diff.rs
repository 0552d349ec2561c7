//! `diff`.

use std::io::Write;
use std::path::PathBuf;

use super::outcome::Outcome;
use super::output;
use crate::app::diff::diff;
use crate::cassette::drift::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how a protocol drifted between two cassettes or folders
    #[command(after_help = "\
Exits 0 only when it has shown that nothing drifted, 1 on a breaking or additive change, and 2
when it cannot tell, as when a flow failed or is missing.

Examples:
  tabtape diff builtin captured
  tabtape diff old.yaml new.yaml --json")]
    Diff(DiffArgs),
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

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let Self::Diff(args) = self;
        let drift = diff(&args.old, &args.new)?;
        let text = if args.json {
            serde_json::to_string_pretty(&drift)? + "\n"
        } else {
            drift.to_string()
        };
        output::stdout().write_all(text.as_bytes())?;
        Ok(match drift.verdict {
            Verdict::Clear => Outcome::Clean,
            Verdict::Drift => Outcome::Findings,
            Verdict::Inconclusive => Outcome::Inconclusive,
        })
    }
}
