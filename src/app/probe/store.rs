//! The probe's results, in a file of their own beside the profile's login.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use crate::app::account::profile::Profile;
use crate::platform::files::{self, Readers};
use crate::tabbit::{Measured, Measurements, Origin};
use crate::yaml;

const FILE: &str = "probe.yaml";
const MAX_FILE_BYTES: u64 = 1 << 20;
const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    /// A model of one name is not the same model at another origin.
    origins: BTreeMap<String, Measurements>,
}

impl Profile {
    /// What `account probe` has measured at `origin`, by model.
    pub fn measurements(&self, origin: &Origin) -> anyhow::Result<Measurements> {
        Ok(self.read_probes()?.origins.remove(origin.as_str()).unwrap_or_default())
    }

    /// Replaces one model's results, and keeps every other's.
    pub fn save_measured(
        &self,
        origin: &Origin,
        model: &str,
        measured: Measured,
    ) -> anyhow::Result<()> {
        let _lock = self.wait_for("probe.lock")?;
        let mut document = self.read_probes()?;
        document.version = FORMAT_VERSION;
        let models = document.origins.entry(origin.as_str().into()).or_default();
        models.insert(model.into(), measured);
        let text = yaml::to_string(&document)?;
        Ok(files::replace(&self.path(FILE), Readers::Owner, text.as_bytes())?)
    }

    fn read_probes(&self) -> anyhow::Result<Document> {
        let path = self.path(FILE);
        let Some(bytes) = files::read_if_present(&path, MAX_FILE_BYTES)? else {
            return Ok(Document::default());
        };
        parse(&bytes).with_context(|| format!("{} (delete it, and probe again)", path.display()))
    }
}

fn parse(bytes: &[u8]) -> anyhow::Result<Document> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    let Head { version } = yaml::from_slice(bytes)?;
    ensure!(version <= FORMAT_VERSION, "format version {version} is newer than {FORMAT_VERSION}");
    Ok(yaml::from_slice(bytes)?)
}
