//! `check`.

use std::io::Write;
use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Outcome, output};
use crate::app::capture::Spending;
use crate::app::check::{Check, Options, Outputs};
use crate::conformance::{CaseResult, SUITES, Selection, Shard, report};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the conformance suites offline, on tabtape or on your own gateway
    #[command(after_help = EXAMPLES)]
    Check(Box<Flags>),
}

const EXAMPLES: &str = "\
Examples:
  tabtape check                                         Run everything and write REPORT.md
  tabtape check --target gateway.yaml --html out.html   Check your own gateway
  tabtape check --explain gateway/stream/cut            Read a case and its requirement

A target file:
  name: my-gateway
  command: [node, server.mjs, --port, \"{port}\"]
  env: { BASE_URL: \"{upstream}\", COOKIE: \"{cookie}\", API_KEY: \"{api_key}\" }";

#[derive(clap::Args)]
#[command(group = ArgGroup::new("account")
    .args(["upstream", "profile", "model", "yes"]).multiple(true).requires("live"))]
pub struct Flags {
    /// Run only this suite; may be repeated
    #[arg(long = "suite", value_name = "NAME", value_parser = PossibleValuesParser::new(SUITES))]
    suites: Vec<String>,
    /// Run only the cases whose id holds TEXT (* is a wildcard), or that cite the requirement TEXT
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Run the Kth of N equal parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Add the cases that take real minutes
    #[arg(long)]
    slow: bool,
    /// Use the cassettes in DIR in place of the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    cassettes: Option<PathBuf>,
    /// List the cases, and run none
    #[arg(long, conflicts_with = "explain")]
    list: bool,
    /// Show a case or a requirement, and run nothing
    #[arg(long, value_name = "ID")]
    explain: Option<String>,

    /// Check the implementation that FILE describes; repeat it for a matrix
    #[arg(long = "target", value_name = "FILE", help_heading = "Targets")]
    targets: Vec<PathBuf>,
    /// Fail a target at every level, not only at MUST
    #[arg(long, help_heading = "Targets")]
    strict: bool,
    /// Accept today's failures, in a list beside each target file
    #[arg(long, requires = "targets", help_heading = "Targets")]
    write_known_failures: bool,

    /// Check our assumptions, and six chats through our gateway, on Tabbit itself; asks first
    #[arg(long, conflicts_with_all = ["targets", "cassettes"], help_heading = "Live")]
    live: bool,
    #[command(flatten, next_help_heading = "Live")]
    spending: Spending,

    /// Write Markdown [default for a whole run: REPORT.md]
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    report: Option<PathBuf>,
    /// Write JSON
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write one self-contained HTML page
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Check(flags) = self;
        let flags = *flags;
        let check = Check::load(Options {
            suites: flags.suites,
            selection: Selection { filter: flags.filter, shard: flags.shard, slow: flags.slow },
            cassettes: flags.cassettes,
            targets: flags.targets,
            strict: flags.strict,
            write_known_failures: flags.write_known_failures,
            live: flags.live.then_some(flags.spending),
        })?;
        let text = match flags.explain {
            Some(id) => check.explain(&id)?,
            None if flags.list => check.list()?,
            None => {
                let (markdown, json, junit, html) =
                    (flags.report, flags.json, flags.junit, flags.html);
                return run(&check.ask_leave().await?, Outputs { markdown, json, junit, html })
                    .await;
            }
        };
        output::styled_stdout().write_all(text.as_bytes())?;
        Ok(Outcome::Clean)
    }
}

async fn run(check: &Check, mut outputs: Outputs) -> anyhow::Result<Outcome> {
    if check.is_whole() {
        outputs.add_default();
    }
    outputs.prepare(&check.inputs())?;
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let progress = |case: &CaseResult, total: usize| {
        bar.set_length(total as u64);
        bar.set_message(case.id.clone());
        bar.inc(1);
        if let Some(line) = report::progress(case) {
            bar.suspend(|| writeln!(anstream::stderr(), "{line}").ok());
        }
    };
    let results = check.run(&progress).await;
    bar.finish_and_clear();
    let results = results?;
    let mut text = report::terminal(&results);
    for path in outputs.write(&results)? {
        text += &format!("Wrote {}\n", path.display());
    }
    output::styled_stdout().write_all(text.as_bytes())?;
    Ok(if results.passed() { Outcome::Clean } else { Outcome::Findings })
}
