//! Flags to calls, and printing. No logic lives here.

mod account;
mod brain;
mod capture;
mod cassette;
mod check;
mod diff;
mod explore;
mod fake;
mod outcome;
mod output;
mod record;
mod replay;
mod run;
mod serve;
mod tape_args;
mod webproxy;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::{CommandFactory, Parser};
use tokio::runtime;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::outcome::Outcome;
use crate::app::account::settings::variable;
use crate::platform::log::Log;

/// How long the exit waits for someone to read the end of the log.
const LOG_DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// Record, replay and conformance-test gateways to the Tabbit browser's chat backend.
#[derive(Parser)]
#[command(name = "tabtape", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  tabtape check          Run the suites offline and write REPORT.md
  tabtape serve --fake   Try the gateway with no account
  tabtape run api.yaml -- pytest
                         Record a test suite once, and then replay it offline

Exit codes: 0 all is well; 1 a case failed, or drift or a secret was found; 2 could not run,
or could not tell.";

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Check(check::Command),
    #[command(flatten)]
    Explore(explore::Command),
    #[command(flatten)]
    Serve(serve::Command),
    #[command(flatten)]
    Fake(fake::Command),
    #[command(flatten)]
    Capture(capture::Command),
    #[command(flatten)]
    Run(run::Command),
    #[command(flatten)]
    Record(record::Command),
    #[command(flatten)]
    Replay(replay::Command),
    #[command(flatten)]
    Diff(diff::Command),
    #[command(flatten)]
    Cassette(cassette::Command),
    #[command(flatten)]
    Account(account::Command),
    #[command(flatten)]
    Brain(brain::Command),
    #[command(flatten)]
    Webproxy(webproxy::Command),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  source <(tabtape completions bash)
  tabtape completions powershell | Out-String | Invoke-Expression")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command on the command line.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    // `run` does this once its child has inherited the usual limit.
    if !matches!(command, Command::Run(_)) {
        crate::platform::files::raise_open_file_limit();
    }
    let log = match Log::start(anstream::stderr()) {
        Ok(log) => log,
        Err(error) => return failure(io::stderr(), &error.into()),
    };
    let code = match start_logging(log.clone()).and_then(|()| run(command, &log)) {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Ok(Outcome::Inconclusive) => ExitCode::from(2),
        Ok(Outcome::Exit(code)) => ExitCode::from(code),
        Err(error) => failure(&*log, &error),
    };
    log.drain(LOG_DRAIN_TIMEOUT);
    code
}

fn failure(mut output: impl Write, error: &anyhow::Error) -> ExitCode {
    // The terminal may be gone, and `eprintln!` would then panic.
    _ = output.write_all(format!("error: {error:#}\n").as_bytes());
    ExitCode::from(2)
}

fn start_logging(log: Arc<Log>) -> anyhow::Result<()> {
    let filter = variable("TABTAPE_LOG");
    let filter: Targets =
        filter.as_deref().unwrap_or("warn,tabtape=info").parse().context("TABTAPE_LOG")?;
    // Left to strip the colours, anstream would take several writes for each line.
    let coloured = anstream::stderr().current_choice() != anstream::ColorChoice::Never;
    let lines = tracing_subscriber::fmt::layer().with_writer(log).with_target(false);
    tracing_subscriber::registry().with(filter).with(lines.with_ansi(coloured)).init();
    Ok(())
}

fn run(command: Command, log: &Log) -> anyhow::Result<Outcome> {
    // Passing each chunk between threads costs a streaming server more than the chunk itself.
    let mut builder = match command {
        Command::Check(_) | Command::Webproxy(_) => runtime::Builder::new_multi_thread(),
        _ => runtime::Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Check(command) => command.run().await,
            Command::Explore(command) => command.run().await,
            Command::Serve(command) => command.run().await,
            Command::Fake(command) => command.run().await,
            Command::Capture(command) => command.run().await,
            Command::Run(command) => command.run(log).await,
            Command::Record(command) => command.run().await,
            Command::Replay(command) => command.run(log).await,
            Command::Diff(command) => command.run(),
            Command::Cassette(command) => command.run(),
            Command::Account(command) => command.run().await,
            Command::Brain(command) => command.run().await,
            Command::Webproxy(command) => command.run().await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "tabtape", &mut script);
                output::stdout().write_all(&script)?;
                Ok(Outcome::Clean)
            }
        }
    });
    // A read of standard input cannot be interrupted, so do not wait for one for ever.
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}
