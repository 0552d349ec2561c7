//! Counts of the gateway's requests, kept in a file that several gateways may share.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::platform::files::{self, Readers};
use crate::yaml;

const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 10;

/// Requests for an answer. Those for anything else, or with a wrong key, are not counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Totals {
    /// The day of the first request, in UTC.
    pub since: Option<chrono::NaiveDate>,
    pub succeeded: u64,
    pub failed: u64,
    /// The client left before the answer ended.
    pub abandoned: u64,
    pub estimated_input_tokens: u64,
    pub estimated_output_tokens: u64,
}

/// The totals, with the figures that follow from them.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub requests: u64,
    /// The share that succeeded, of those that the client waited for.
    pub success_percent: Option<f64>,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    totals: Totals,
}

impl Totals {
    /// What `path` holds, which is nothing if it is not there.
    pub fn load(path: &Path) -> io::Result<Self> {
        let Some(bytes) = files::read_if_present(path, MAX_FILE_BYTES)? else {
            return Ok(Self::default());
        };
        let unreadable = |cause: String| {
            io::Error::other(format!("{} (delete it to count afresh): {cause}", path.display()))
        };
        let document: Document =
            yaml::from_slice(&bytes).map_err(|error| unreadable(error.to_string()))?;
        if document.version > FORMAT_VERSION {
            let version = document.version;
            return Err(unreadable(format!("format version {version} needs a newer tabtape")));
        }
        Ok(document.totals)
    }

    /// Adds these counts to the ones in `path`. It waits for any other process that is doing so.
    pub fn add_to_file(&self, path: &Path) -> io::Result<()> {
        if let Some(folder) = path.parent() {
            files::create_private_folder(folder)?;
        }
        let _lock = files::lock(&path.with_extension("lock"))?;
        let mut totals = Self::load(path)?;
        totals.add(self);
        let document = Document { version: FORMAT_VERSION, totals };
        let text = yaml::to_string(&document).map_err(io::Error::other)?;
        files::replace(path, Readers::Owner, text.as_bytes())
    }

    pub fn add(&mut self, more: &Self) {
        let add = |count: &mut u64, more: u64| *count = count.saturating_add(more);
        self.since = self.since.into_iter().chain(more.since).min();
        add(&mut self.succeeded, more.succeeded);
        add(&mut self.failed, more.failed);
        add(&mut self.abandoned, more.abandoned);
        add(&mut self.estimated_input_tokens, more.estimated_input_tokens);
        add(&mut self.estimated_output_tokens, more.estimated_output_tokens);
    }

    pub fn summary(self) -> Summary {
        let ended = self.succeeded.saturating_add(self.failed);
        // Rounded down, so that one failure among many does not read as 100%.
        let tenths = (u128::from(self.succeeded) * 1000).checked_div(ended.into());
        Summary {
            requests: ended.saturating_add(self.abandoned),
            success_percent: tenths.map(|tenths| tenths as f64 / 10.0),
            totals: self,
        }
    }
}
