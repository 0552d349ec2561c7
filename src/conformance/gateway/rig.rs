//! A fake, and a target that is pointed at it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use tempfile::TempDir;
use tokio::sync::RwLock;

use super::case::CaseFile;
use super::offer::{Offer, spelled};
use crate::conformance::{Error, Running, Target};
use crate::fake::{Cassettes, Fake, Front, Options, Protocol, Rules};
use crate::net;

pub struct Rig {
    pub fake: Fake,
    pub client: reqwest::Client,
    pub api_key: String,
    /// The last run may have left the target unfit: on a cooldown, say.
    pub suspect: AtomicBool,
    pub running: RwLock<Running>,
    target: Target,
    values: BTreeMap<&'static str, String>,
    /// Outlives each process, so that a restarted target finds its state.
    _scratch: TempDir,
}

impl Rig {
    /// Starts both, as `case` wants them if they are for it alone.
    pub async fn start(
        target: &Target,
        offer: &Offer,
        cassettes: &Cassettes,
        protocol: Protocol,
        case: Option<&CaseFile>,
    ) -> Result<Self, Error> {
        let mut options =
            Options { cassettes: cassettes.clone(), rules: Rules::Observe, ..Options::default() };
        if target.url.is_some() {
            options.listen = offer.fake_listen;
        }
        if offer.wiremock {
            options.front = Front::Wiremock;
        }
        let fake = Fake::start(options).await.map_err(Error::harness)?;
        for queued in case.iter().flat_map(|case| &case.queue) {
            for &route in &queued.routes {
                fake.queue(route, &queued.tapes).map_err(Error::harness)?;
            }
        }
        let mut target = target.clone();
        for (setting, value) in case.iter().flat_map(|case| &case.settings) {
            let variable = offer.settings.get(setting);
            target.env.extend(variable.map(|name| (name.clone(), value.clone())));
        }
        let scratch = TempDir::with_prefix("tabtape-")?;
        let api_key = offer.api_key.replace("{token}", &fake.token());
        let mut values = placeholders(&fake, &api_key, protocol);
        values.insert("scratch", scratch.path().to_string_lossy().into_owned());
        let running = target.launch(&pairs(&values)).await?;
        let client = net::client::builder(&running.url).build().map_err(Error::harness)?;
        let (suspect, running) = (AtomicBool::new(false), RwLock::new(running));
        Ok(Self { fake, client, api_key, suspect, running, target, values, _scratch: scratch })
    }

    /// Kills the target and starts it again, with the folder that it had.
    pub async fn restart(&self) -> Result<(), Error> {
        let mut running = self.running.write().await;
        running.stop().await;
        *running = self.target.launch(&pairs(&self.values)).await?;
        Ok(())
    }

    /// What a report must not show, each with the name to show instead.
    pub fn secrets(&self) -> [(&str, &str); 3] {
        ["token", "api_key", "sign_key"].map(|name| (name, self.values[name].as_str()))
    }
}

/// What a gateway's target file can ask for by name, to be pointed at `fake`.
pub fn placeholders(
    fake: &Fake,
    api_key: &str,
    protocol: Protocol,
) -> BTreeMap<&'static str, String> {
    BTreeMap::from([
        ("upstream", fake.url().to_owned()),
        ("cookie", fake.cookie()),
        ("token", fake.token()),
        ("sign_key", fake.sign_key()),
        ("api_key", api_key.to_owned()),
        ("protocol", spelled(protocol)),
    ])
}

fn pairs<'a>(values: &'a BTreeMap<&str, String>) -> Vec<(&'a str, &'a str)> {
    values.iter().map(|(name, value)| (*name, value.as_str())).collect()
}
