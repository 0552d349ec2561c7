//! `diff`.

use std::path::PathBuf;

use super::{Outcome, verdict};
use crate::app::tape;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how a protocol drifted between two cassettes or folders
    #[command(after_help = "\
Exits 1 on a breaking or additive change.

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
        args.run()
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
