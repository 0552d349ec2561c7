//! `account stats`: the totals that the profile's gateways have kept. It makes no connection.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::profile::Profile;
use super::table::{self, cell};
use crate::gateway::status::{Summary, Totals};

/// `Display` gives the table.
#[derive(Serialize)]
pub struct Stats(Summary);

impl Profile {
    /// The file that holds the totals.
    pub fn totals_path(&self) -> PathBuf {
        self.path("totals.yaml")
    }

    pub fn stats(&self) -> anyhow::Result<Stats> {
        Ok(Stats(Totals::load(&self.totals_path())?.summary()))
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { requests, success_percent, totals } = &self.0;
        let headings = ["SINCE", "REQUESTS", "FAILED", "SUCCESS", "TOKENS IN", "TOKENS OUT"];
        let row = [
            cell(totals.since),
            requests.to_string(),
            totals.failed.to_string(),
            cell(success_percent.map(|percent| format!("{percent}%"))),
            format!("~{}", totals.estimated_input_tokens),
            format!("~{}", totals.estimated_output_tokens),
        ];
        table::write(f, headings, [row])?;
        writeln!(f, "Token counts are estimates.")
    }
}
