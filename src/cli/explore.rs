//! `explore`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};

use super::outcome::Outcome;
use super::output;
use crate::app::explore::Explore;
use crate::conformance::explore::{Options, Tally, report};

const DEFAULT_SECONDS: u64 = 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Try generated cases on a gateway, and save each fault, shrunk, as a case
    #[command(after_help = EXAMPLES)]
    Explore(Flags),
}

const EXAMPLES: &str = "\
Examples:
  tabtape explore --target gateway.yaml                          Search for 30 seconds
  tabtape explore --target gateway.yaml --seed 1 --count 2000    The same cases on every run
  tabtape check --target gateway.yaml --cases findings           Run the suite and the saved cases";

#[derive(clap::Args)]
pub struct Flags {
    /// Explore the gateway that FILE describes, as for `check` [default: tabtape's own]
    #[arg(long, value_name = "FILE")]
    target: Option<PathBuf>,
    /// Start no case after N seconds [default: 30, or no limit with --count]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    seconds: Option<u64>,
    /// Stop after N cases
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// The same seed gives the same cases [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save the cases in DIR
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// Also count refusals, rules at SHOULD, and text that is lost after a call
    #[arg(long)]
    strict: bool,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Explore(Flags { target, seconds, count, seed, out, strict }) = self;
        let seconds = seconds.or(count.is_none().then_some(DEFAULT_SECONDS));
        let options = Options {
            seed: seed.unwrap_or_else(|| rand::random::<u32>().into()),
            time: seconds.map_or(Duration::MAX, Duration::from_secs),
            cases: count.unwrap_or(u64::MAX),
            strict,
        };
        writeln!(output::stdout(), "Exploring with seed {}\n", options.seed)?;

        let bar = ProgressBar::new(count.or(seconds).unwrap_or_default())
            .with_style(ProgressStyle::with_template("{bar:30} {elapsed} {wide_msg}")?);
        bar.enable_steady_tick(Duration::from_millis(250));
        let progress = |tally: &Tally| {
            bar.set_position(if count.is_some() { tally.cases } else { tally.elapsed.as_secs() });
            bar.set_message(report::progress(tally));
        };
        let print = |text: &str| bar.suspend(|| output::styled_stdout().write_all(text.as_bytes()));
        let faults = Explore { target, out, options }.run(&progress, &print).await;
        bar.finish_and_clear();
        Ok(if faults? == 0 { Outcome::Clean } else { Outcome::Findings })
    }
}
