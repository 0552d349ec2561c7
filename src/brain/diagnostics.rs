//! One line of JSON for each turn. It has no field that could hold a prompt, an answer or a key.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::store::State;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub at: String,
    pub request_id: String,
    pub conversation_id: String,
    pub model: String,
    pub endpoint: String,
    pub state: State,
    /// The kind of failure. Its message stays out, since a gateway may quote the request there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    pub prompt_characters: usize,
    pub milliseconds: u128,
}

impl Line {
    /// A turn is never failed over its diagnostics.
    pub fn append_to(&self, path: &Path) {
        let append = || {
            // One write keeps the lines of several processes apart.
            let line = serde_json::to_string(self)? + "\n";
            File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())
        };
        if let Err(error) = append() {
            tracing::warn!("cannot write diagnostics to {}: {error}", path.display());
        }
    }
}
