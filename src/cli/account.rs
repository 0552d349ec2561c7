//! `login`, `doctor`, `account` and `key`.

use std::fmt::Display;
use std::io::{self, Write};

use secrecy::ExposeSecret;
use serde::Serialize;

use super::outcome::Outcome;
use super::output;
use crate::app::account::figures::{self, Query};
use crate::app::account::selection::Selection;
use crate::app::account::{doctor, login, profile};
use crate::app::capture::Spending;
use crate::app::probe::probe;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check your own Tabbit login and store it in a profile
    ///
    /// Takes a Cookie header, a bare token, a "Copy as cURL" command (bash or cmd) or a HAR file,
    /// from hidden input, standard input or --file. With --browser it reads your own browser.
    #[command(after_help = LOGIN_EXAMPLES)]
    Login(login::Options),
    /// Check the set-up and say how to mend it; writes nothing, and is offline unless --online
    #[command(
        after_help = "Examples:\n  tabtape doctor\n  tabtape doctor --online --model Default"
    )]
    Doctor {
        #[command(flatten)]
        options: doctor::Options,
        #[command(flatten)]
        format: Format,
    },
    /// Your account's models, quota, daily check-in, probe and totals
    #[command(subcommand, after_help = "Example:\n  tabtape account usage")]
    Account(Account),
    /// Print the key that the gateway's clients present
    #[command(after_help = "Example:\n  export OPENAI_API_KEY=\"$(tabtape key)\"")]
    Key {
        /// The profile whose key to print, unless TABBIT_API_KEY is set
        #[arg(long, value_name = "NAME")]
        profile: Option<profile::Name>,
    },
}

const LOGIN_EXAMPLES: &str = "\
Examples:
  tabtape login --region intl              Paste at a hidden prompt
  tabtape login --region cn --browser      Read the browser, and renew from it
  tabtape login --file tabbit.har --profile work";

#[derive(clap::Subcommand)]
pub enum Account {
    /// List the models, with what each costs in quota
    #[command(after_help = "Example:\n  tabtape account models --json")]
    Models(AccountArgs),
    /// Show how much of the quota is used, and how much remains
    #[command(after_help = "Example:\n  tabtape account usage --profile work")]
    Usage(AccountArgs),
    /// Do today's check-in, unless it is done
    #[command(after_help = "Example:\n  tabtape account check-in")]
    CheckIn(AccountArgs),
    /// Measure what a model calls, reads and recalls, so that `serve` can adapt; asks first
    #[command(after_help = "Example:\n  tabtape account probe --model Default")]
    Probe {
        #[command(flatten)]
        spending: Spending,
        #[command(flatten)]
        format: Format,
    },
    /// Show the totals of the requests that the gateway has served; makes no connection
    #[command(after_help = "Example:\n  tabtape account stats --json")]
    Stats {
        /// The profile whose totals to show
        #[arg(long, value_name = "NAME")]
        profile: Option<profile::Name>,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args)]
pub struct AccountArgs {
    #[command(flatten)]
    account: Selection,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Login(options) => write!(output::stdout(), "{}", login::run(options).await?)?,
            Self::Doctor { options, format } => {
                let report = doctor::run(&options).await;
                format.print(&report)?;
                if report.has_problems() {
                    return Ok(Outcome::Findings);
                }
            }
            Self::Account(Account::Models(args)) => args.show(Query::Models).await?,
            Self::Account(Account::Usage(args)) => args.show(Query::Usage).await?,
            Self::Account(Account::CheckIn(args)) => args.show(Query::CheckIn).await?,
            Self::Account(Account::Probe { spending, format }) => {
                let report = probe(&spending).await?;
                format.print(&report)?;
                if !report.is_whole() {
                    return Ok(Outcome::Findings);
                }
            }
            Self::Account(Account::Stats { profile, format }) => {
                format.print(&Selection { profile, upstream: None }.profile()?.stats()?)?;
            }
            Self::Key { profile } => {
                let key = Selection { profile, upstream: None }.api_key()?;
                writeln!(output::stdout(), "{}", key.expose_secret())?;
            }
        }
        Ok(Outcome::Clean)
    }
}

impl AccountArgs {
    async fn show(&self, query: Query) -> anyhow::Result<()> {
        Ok(self.format.print(&figures::fetch(query, &self.account).await?)?)
    }
}

impl Format {
    fn print(&self, value: &(impl Display + Serialize)) -> io::Result<()> {
        if self.json {
            writeln!(output::stdout(), "{}", serde_json::to_string_pretty(value)?)
        } else {
            write!(output::stdout(), "{value}")
        }
    }
}
