//! `account probe`: measures what a model does on the user's account.

mod store;

use std::fmt;

use serde::Serialize;

use super::capture::Spending;
use crate::cassette::Redactor;
use crate::conformance::upstream::{Driver, Flow, FlowError};
use crate::tabbit::Measured;

/// What came of a probe. It displays as a table.
#[derive(Serialize)]
pub struct Report {
    model: String,
    /// What the profile now holds. A part that failed keeps its earlier result.
    #[serde(flatten)]
    measured: Measured,
    /// The parts that could not be measured, each with the reason.
    failures: Vec<String>,
}

/// Asks the user, measures one model, and keeps the results in the profile.
pub async fn probe(spending: &Spending) -> anyhow::Result<Report> {
    let mut account = spending.ask(Driver::probe_chats()).await?;
    let origin = account.config.credentials.login().await?.origin;
    let mut redactor = Redactor::new(account.rules.clone());
    // The driver would fail a flow whose result is below the stored one. A probe just records it.
    let mut stored = std::mem::take(&mut account.measurements);
    let mut driver = Driver::new(account);
    let model = driver.model().await?;
    driver.measured = stored.remove(&model).unwrap_or_default();

    let profile = spending.account.profile()?;
    let mut failures = Vec::new();
    for flow in [Flow::ToolCall, Flow::Attachments, Flow::Recall] {
        tracing::info!("measuring {flow}");
        let outcome = match flow {
            Flow::ToolCall => driver.measure_call().await.outcome,
            _ => driver.run(flow).await.into_iter().try_for_each(|step| step.outcome),
        };
        match &outcome {
            // Each result is saved at once, so that an interrupt wastes no chat before it.
            Ok(()) => {
                driver.measured.date = chrono::Utc::now().date_naive().to_string();
                profile.save_measured(&origin, &model, driver.measured.clone())?;
            }
            Err(error) => failures.push(redactor.text(&format!("{flow}: {error}"))),
        }
        if outcome.as_ref().is_err_and(FlowError::is_fatal) {
            break;
        }
    }
    Ok(Report { model, measured: driver.measured, failures })
}

impl Report {
    pub fn is_whole(&self) -> bool {
        self.failures.is_empty()
    }

    /// What `serve` does with these results.
    fn consequences(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.measured.calls_tools == Some(false) {
            lines.push("Choose another model for a coding agent.".into());
        }
        if let Some(limit) = self.measured.attachment_limit() {
            lines.push(format!(
                "`serve` reports as too long a prompt that needs an attachment of over {limit} \
                 bytes."
            ));
        }
        lines.push(match self.measured.recalls_turns {
            Some(true) => "`serve` continues a session as far as it is recalled.".into(),
            _ => "`serve` gives each request a new session.".into(),
        });
        lines
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [
            ("model", Some(crate::text::excerpt(&self.model, 100))),
            ("tools", self.measured.describe_tools()),
            ("attachments", self.measured.describe_attachments()),
            ("recall", self.measured.describe_recall()),
        ];
        for (label, result) in rows {
            writeln!(out, "{label:<13}{}", result.as_deref().unwrap_or("not measured"))?;
        }
        for failure in &self.failures {
            writeln!(out, "FAILED {failure}")?;
        }
        writeln!(out, "\n{}", self.consequences().join("\n"))?;
        writeln!(out, "A gateway that is running reads the results when it next starts.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(measured: Measured) -> String {
        Report { model: "Heron".into(), measured, failures: Vec::new() }.to_string()
    }

    #[test]
    fn a_sound_model_has_its_sessions_continued() {
        let measured = Measured {
            calls_tools: Some(true),
            attachment_read_bytes: Some(200_000),
            recalls_turns: Some(true),
            recalls_attachments: Some(true),
            session_bytes: Some(400_000),
            ..Measured::default()
        };
        let expected = "\
model        Heron
tools        calls a tool when the gateway offers one
attachments  reads 200 KB whole
recall       recalls earlier turns and their attachments, in a session of up to 400 KB

`serve` continues a session as far as it is recalled.
A gateway that is running reads the results when it next starts.
";
        assert_eq!(shown(measured), expected);
    }

    #[test]
    fn each_lack_comes_with_its_consequence() {
        let measured = Measured {
            calls_tools: Some(false),
            attachment_read_bytes: Some(50_000),
            attachment_cut_bytes: Some(200_000),
            ..Measured::default()
        };
        let expected = "\
model        Heron
tools        does not call a tool when the gateway offers one
attachments  reads 50 KB whole, but not 200 KB
recall       not measured

Choose another model for a coding agent.
`serve` reports as too long a prompt that needs an attachment of over 50000 bytes.
`serve` gives each request a new session.
A gateway that is running reads the results when it next starts.
";
        assert_eq!(shown(measured), expected);
    }
}
