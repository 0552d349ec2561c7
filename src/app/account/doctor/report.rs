//! The findings of `doctor`, as a table and as JSON.

use std::fmt;

use serde::Serialize;

/// The fix for a variable with a bad value.
pub(super) const MEND_VARIABLE: &str = "correct the variable, or unset it";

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

impl Report {
    /// Whether something will not work until it is mended.
    pub fn has_problems(&self) -> bool {
        self.findings.iter().any(|finding| matches!(finding.level, Level::Problem(_)))
    }

    pub(super) fn ok(&mut self, subject: &'static str, text: impl fmt::Display) {
        self.add(subject, text, Level::Ok);
    }

    pub(super) fn warn(
        &mut self,
        subject: &'static str,
        text: impl fmt::Display,
        fix: impl Into<String>,
    ) {
        self.add(subject, text, Level::Warning(fix.into()));
    }

    pub(super) fn problem(
        &mut self,
        subject: &'static str,
        text: impl fmt::Display,
        fix: impl Into<String>,
    ) {
        self.add(subject, text, Level::Problem(fix.into()));
    }

    /// The value of `result`; its error becomes a problem.
    pub(super) fn need<T>(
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
