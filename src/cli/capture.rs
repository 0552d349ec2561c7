//! `capture`.

use std::io::Write;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::outcome::{Outcome, verdict};
use super::output;
use crate::app::capture::{self, Options, Progress, Spending};
use crate::conformance::upstream::Flow;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record the standard flows with your own account, as cassettes that are fit to publish
    #[command(after_help = "\
It says how many chats it will spend, and asks first.

Examples:
  tabtape capture --out captured
  tabtape capture v3 resume --out captured --force --yes")]
    Capture(Box<CaptureArgs>),
}

#[derive(clap::Args)]
pub struct CaptureArgs {
    /// The flows to run; the standard ones by default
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

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Capture(args) = self;
        let CaptureArgs { flows, out, force: overwrite, spending } = *args;
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")?;
        let bar = ProgressBar::no_length().with_style(style);
        // Output that cannot be written must not cost the traffic.
        let show = |progress: Progress| match progress {
            Progress::Starting(flow, total) => {
                bar.set_length(total as u64);
                bar.set_message(flow.to_string());
            }
            Progress::Done(captured) => {
                bar.suspend(|| writeln!(output::stdout(), "{captured}").ok());
                bar.inc(1);
            }
        };
        let report = capture::capture(Options { flows, out, overwrite, spending }, show).await;
        bar.finish_and_clear();
        let report = report?;
        verdict(&report.to_string(), !report.is_clean())
    }
}
