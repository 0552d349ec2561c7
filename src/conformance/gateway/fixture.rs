//! A fake, and a target that is pointed at it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use tokio::sync::RwLock;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::capabilities::{Capabilities, spelled};
use super::case::CaseFile;
use super::suite::Gateway;
use crate::conformance::{Error, Running, Target};
use crate::fake::{Fake, Front, Options, Protocol, Strictness};
use crate::net;
use crate::net::intercept::{Interceptor, Traffic};
use crate::net::server::Writes;
use crate::platform::scratch::Scratch;

/// The gateway that a session is about.
pub struct TargetUnderTest<'a> {
    pub suite: &'a Gateway,
    pub target: Target,
    pub capabilities: Capabilities,
    /// What a case asks for when it names no model.
    pub model: String,
}

pub struct Fixture {
    pub fake: Fake,
    /// With `intercept`, how the target reaches the fake.
    pub proxy: Option<Proxy>,
    pub client: reqwest::Client,
    pub api_key: String,
    /// The last run may have left the target unfit: on a cooldown, say.
    pub needs_probe: AtomicBool,
    pub running: RwLock<Running>,
    target: Target,
    values: BTreeMap<&'static str, String>,
    /// Outlives each process, so that a restarted target finds its state.
    _scratch: Scratch,
}

/// A running proxy, which stops when it is dropped.
pub struct Proxy {
    pub traffic: Traffic,
    _stop: DropGuard,
}

impl Fixture {
    /// Starts both, as `case` wants them if they are for it alone.
    pub async fn start(
        tested: &TargetUnderTest<'_>,
        protocol: Protocol,
        case: Option<&CaseFile>,
    ) -> Result<Self, Error> {
        let capabilities = &tested.capabilities;
        let fake = start_fake(tested, case).await?;
        let mut target = tested.target.clone();
        for (setting, value) in case.iter().flat_map(|case| &case.settings) {
            let variable = capabilities.settings.get(setting);
            target.env.extend(variable.map(|name| (name.clone(), value.clone())));
        }
        let scratch = Scratch::new()?;
        let api_key = capabilities.api_key.replace("{token}", &fake.token());
        let mut values = placeholders(&fake, &api_key, protocol);
        values.insert("scratch", scratch.path().to_string_lossy().into_owned());
        let mut proxy = None;
        if capabilities.intercept {
            proxy = Some(intercept(&fake, &mut target, &mut values)?);
        }
        let running = target.launch(&pairs(&values)).await?;
        let mut client = net::client::builder(&running.url);
        if !capabilities.parallel {
            // A target that refuses a request without reading its body spoils that connection, and
            // whichever case came next would fail for it.
            client = client.pool_max_idle_per_host(0);
        }
        Ok(Self {
            fake,
            proxy,
            client: client.build().map_err(Error::harness)?,
            api_key,
            needs_probe: AtomicBool::new(false),
            running: RwLock::new(running),
            target,
            values,
            _scratch: scratch,
        })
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

    /// The hosts other than Tabbit's that the target has asked the proxy for.
    pub fn refused_hosts(&self) -> Vec<String> {
        self.proxy.as_ref().map(|proxy| proxy.traffic.refused()).unwrap_or_default()
    }
}

async fn start_fake(tested: &TargetUnderTest<'_>, case: Option<&CaseFile>) -> Result<Fake, Error> {
    let cassettes = tested.suite.setup.cassettes.clone();
    let mut options = Options { cassettes, rules: Strictness::Observe, ..Options::default() };
    if tested.target.url.is_some() {
        options.listen = tested.capabilities.fake_listen;
    }
    if tested.capabilities.wiremock {
        options.front = Front::Wiremock;
    }
    let fake = Fake::start(options).await.map_err(Error::harness)?;
    for queued in case.iter().flat_map(|case| &case.queue) {
        for &route in &queued.routes {
            fake.queue(route, &queued.tapes).map_err(Error::harness)?;
        }
    }
    Ok(fake)
}

/// Starts a proxy behind which `fake` answers as Tabbit's own hosts, and points `target` at it.
fn intercept(
    fake: &Fake,
    target: &mut Target,
    values: &mut BTreeMap<&'static str, String>,
) -> Result<Proxy, Error> {
    let proxy = Interceptor::bind()?;
    for (name, value) in proxy.environment() {
        target.env.entry(name.to_owned()).or_insert(value.to_string_lossy().into_owned());
    }
    values.insert("proxy", proxy.url().to_owned());
    values.insert("ca_file", proxy.certificate_file().to_string_lossy().into_owned());
    let traffic = proxy.traffic();
    let stop = CancellationToken::new();
    tokio::spawn(proxy.serve(stop.clone(), Writes::default(), Fake::serves, fake.handler()));
    Ok(Proxy { traffic, _stop: stop.drop_guard() })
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
