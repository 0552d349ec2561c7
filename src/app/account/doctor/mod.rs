//! `doctor`: what is wrong with the set-up, and how to mend it. It writes and starts nothing.

mod account;
mod brain;
mod online;

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::browser::Browser;
use super::settings::Selection;
use crate::tabbit::Login;

const MEND_VARIABLE: &str = "correct the variable, or unset it";

/// A login, and how it comes to be replaced.
struct Found {
    login: Login,
    browser: Option<Browser>,
    /// What the user does to get a new one.
    fix: String,
}

/// The flags of `doctor`.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Also try the login and read the quota at Tabbit, and try Brain's key and model at the gateway
    #[arg(long)]
    pub online: bool,
    /// Also spend one short chat on the default model, to see that Tabbit answers
    #[arg(long, requires = "online")]
    pub chat: bool,
    /// Another model that the gateway must offer; may be repeated
    #[arg(long = "model", value_name = "NAME", requires = "online")]
    pub models: Vec<String>,
    /// Brain's settings file [default: brain.yaml in TABTAPE_HOME]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub account: Selection,
}

/// Every finding, in the order of the checks. `Display` gives the report.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
struct Finding {
    subject: &'static str,
    text: String,
    #[serde(flatten)]
    level: Level,
}

/// Whatever is not well carries its fix.
#[derive(Debug, Serialize)]
#[serde(tag = "level", content = "fix", rename_all = "lowercase")]
enum Level {
    Ok,
    Warning(String),
    Problem(String),
}

pub async fn run(options: &Options) -> Report {
    let mut report = Report::default();
    account::check(options, &mut report).await;
    brain::check(options, &mut report).await;
    report
}

impl Report {
    /// Whether something will not work until it is mended.
    pub fn has_problems(&self) -> bool {
        self.findings.iter().any(|finding| matches!(finding.level, Level::Problem(_)))
    }

    fn ok(&mut self, subject: &'static str, text: impl fmt::Display) {
        self.add(subject, text, Level::Ok);
    }

    fn warn(&mut self, subject: &'static str, text: impl fmt::Display, fix: impl Into<String>) {
        self.add(subject, text, Level::Warning(fix.into()));
    }

    fn problem(&mut self, subject: &'static str, text: impl fmt::Display, fix: impl Into<String>) {
        self.add(subject, text, Level::Problem(fix.into()));
    }

    /// The value of `result`; its error becomes a problem.
    fn need<T>(
        &mut self,
        subject: &'static str,
        result: Result<T, impl fmt::Display>,
        fix: impl Into<String>,
    ) -> Option<T> {
        result.map_err(|error| self.problem(subject, error, fix)).ok()
    }

    fn add(&mut self, subject: &'static str, text: impl fmt::Display, level: Level) {
        self.findings.push(Finding { subject, text: format!("{text:#}"), level });
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { subject, text, level } in &self.findings {
            let (word, fix) = match level {
                Level::Ok => ("ok", None),
                Level::Warning(fix) => ("warning", Some(fix)),
                Level::Problem(fix) => ("problem", Some(fix)),
            };
            writeln!(f, "{word:9}{subject:13}{text}")?;
            if let Some(fix) = fix {
                writeln!(f, "{:22}fix: {fix}", "")?;
            }
        }
        Ok(())
    }
}
