//! `check`.

use std::io::Write;
use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressStyle};

use super::outcome::Outcome;
use super::output;
use crate::app::capture::Spending;
use crate::app::check::{Check, Options, Outputs};
use crate::conformance::gateway::{Capabilities, CaseFile};
use crate::conformance::report::{self, Detail};
use crate::conformance::{Level, Requirement, SUITES, Selection, Shard};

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
  tabtape check --target gateway.yaml --cases my-cases  Add your own cases
  tabtape check --explain gateway/stream/cut            Read a case and its requirement

A target file:
  name: my-gateway
  command: [node, server.mjs, --port, \"{port}\"]
  env: { BASE_URL: \"{upstream}\", COOKIE: \"{cookie}\", API_KEY: \"{api_key}\" }
  # If it has Tabbit's address built in, leave out {upstream} and add `intercept: true`.";

#[derive(clap::Args)]
#[command(group = ArgGroup::new("account")
    .args(["upstream", "profile", "model", "yes"]).multiple(true).requires("live"))]
pub struct Flags {
    /// Run only this suite; may be repeated
    #[arg(long = "suite", value_name = "NAME", value_parser = PossibleValuesParser::new(SUITES))]
    suites: Vec<String>,
    /// Run only the cases whose id holds TEXT (* is a wildcard), or that cite the requirement TEXT;
    /// may be repeated
    #[arg(long = "filter", value_name = "TEXT")]
    filters: Vec<String>,
    /// Skip the cases that TEXT names, as for --filter; may be repeated
    #[arg(long = "skip", value_name = "TEXT")]
    skips: Vec<String>,
    /// Run only the cases at LEVEL or a firmer one: must, should, policy or reference
    #[arg(long, value_name = "LEVEL")]
    level: Option<Level>,
    /// Add your own cases, requirements and cassettes from DIR, or one case file; may be repeated
    #[arg(long, value_name = "DIR")]
    cases: Vec<PathBuf>,
    /// Run the Kth of N equal parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Add the cases that take real minutes
    #[arg(long)]
    slow: bool,
    /// Use the cassettes in DIR in place of the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    cassettes: Option<PathBuf>,
    /// List the cases, and what a target would skip, and run none
    #[arg(long, conflicts_with_all = ["explain", "report", "junit", "html"])]
    list: bool,
    /// Show a case or a requirement, and run nothing
    #[arg(long, value_name = "ID", conflicts_with_all = ["report", "json", "junit", "html"])]
    explain: Option<String>,
    /// Print the JSON Schema of a kind of file, for an editor
    #[arg(long, value_name = "KIND", exclusive = true)]
    schema: Option<FileKind>,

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
    #[arg(long, conflicts_with_all = ["targets", "cassettes", "cases"], help_heading = "Live")]
    live: bool,
    #[command(flatten, next_help_heading = "Live")]
    spending: Spending,

    /// Print every failure in full, with its traffic
    #[arg(long, short, help_heading = "Reports")]
    verbose: bool,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileKind {
    Case,
    Requirements,
    Target,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Check(flags) = self;
        let flags = *flags;
        if let Some(kind) = flags.schema {
            let schema = match kind {
                FileKind::Case => CaseFile::schema(),
                FileKind::Requirements => Requirement::file_schema(),
                FileKind::Target => Capabilities::target_schema(),
            };
            writeln!(output::stdout(), "{schema:#}")?;
            return Ok(Outcome::Clean);
        }
        let check = Check::load(Options {
            suites: flags.suites,
            selection: Selection {
                filters: flags.filters,
                skips: flags.skips,
                level: flags.level,
                shard: flags.shard,
                slow: flags.slow,
            },
            cassettes: flags.cassettes,
            cases: flags.cases,
            targets: flags.targets,
            strict: flags.strict,
            write_known_failures: flags.write_known_failures,
            live: flags.live.then_some(flags.spending),
        })?;
        let outputs = Outputs {
            markdown: flags.report,
            json: flags.json,
            junit: flags.junit,
            html: flags.html,
        };
        let text = match flags.explain {
            Some(id) => check.explain(&id)?,
            None if flags.list => {
                let listing = check.list()?;
                outputs.prepare(&check.inputs())?;
                outputs.write_listing(&listing)?;
                listing.to_string()
            }
            None => {
                let detail = if flags.verbose { Detail::Verbose } else { Detail::Short };
                return run(&check.confirm_live().await?, outputs, detail).await;
            }
        };
        output::styled_stdout().write_all(text.as_bytes())?;
        Ok(Outcome::Clean)
    }
}

async fn run(check: &Check, mut outputs: Outputs, detail: Detail) -> anyhow::Result<Outcome> {
    if check.is_whole() {
        outputs.add_default();
    }
    outputs.prepare(&check.inputs())?;
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let progress = |id: &str, total: usize| {
        bar.set_length(total as u64);
        bar.set_message(id.to_owned());
        bar.inc(1);
    };
    let results = check.run(&progress).await;
    bar.finish_and_clear();
    let results = results?;
    let mut text = report::terminal(&results, detail);
    for path in outputs.write(&results)? {
        text += &format!("Wrote {}\n", path.display());
    }
    output::styled_stdout().write_all(text.as_bytes())?;
    Ok(if results.passed() { Outcome::Clean } else { Outcome::Findings })
}
