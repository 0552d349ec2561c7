//! How a relay is started for a case: tabtape's own in this process, or a target file's.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use regex::Regex;
use serde::Deserialize;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;

use super::client::Endpoint;
use super::script::{Given, Script};
use crate::conformance::{Error, Running, Target};
use crate::platform::scratch::Scratch;
use crate::webproxy::Mode;
use crate::webproxy::capability::{BasePath, SECRET_VARIABLE};
use crate::webproxy::limits::Limits;
use crate::webproxy::registry::Profile;
use crate::webproxy::relay::{Config, PublicSite, Relay};
use crate::webproxy::token::TokenKey;

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// A timer or limit that a case may need to choose. A target takes it as a placeholder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    LongPollMs,
    BootstrapLifetimeMs,
    SessionIdleMs,
    BodyDeadlineMs,
    Sessions,
    AddressSessions,
    Bootstraps,
    AddressBootstraps,
    SessionStreams,
    RelayStreams,
    Dials,
    Tombstones,
}

/// Each setting's name, and the value that a target gets when the case has no wish.
const SETTINGS: [(Setting, &str, u64); 12] = [
    (Setting::LongPollMs, "long_poll_ms", 25_000),
    (Setting::BootstrapLifetimeMs, "bootstrap_lifetime_ms", 120_000),
    (Setting::SessionIdleMs, "session_idle_ms", 120_000),
    (Setting::BodyDeadlineMs, "body_deadline_ms", 30_000),
    (Setting::Sessions, "sessions", 128),
    (Setting::AddressSessions, "address_sessions", 128),
    (Setting::Bootstraps, "bootstraps", 512),
    (Setting::AddressBootstraps, "address_bootstraps", 512),
    (Setting::SessionStreams, "session_streams", 128),
    (Setting::RelayStreams, "relay_streams", 4096),
    (Setting::Dials, "dials", 256),
    (Setting::Tombstones, "tombstones", 4096),
];

/// Limits on a part of a relay, each with the limit on the whole. The reference does not start
/// where the first is above the second.
const DEPENDENT_LIMITS: [(Setting, Setting); 4] = [
    (Setting::AddressSessions, Setting::Sessions),
    (Setting::AddressBootstraps, Setting::Bootstraps),
    (Setting::SessionStreams, Setting::RelayStreams),
    (Setting::Dials, Setting::RelayStreams),
];

/// Starts relays of one implementation.
pub trait Launcher: Send + Sync {
    fn capabilities(&self) -> &Capabilities;

    /// Starts a relay. A second launch with the same plan is a restart.
    fn launch<'a>(&'a self, plan: &'a Plan) -> BoxFuture<'a, Result<Launched, Error>>;
}

/// What can be asked of an implementation.
pub struct Capabilities {
    pub modes: Vec<Mode>,
    pub host: String,
    /// The base path that it has in every case, or none.
    pub base_path: String,
    /// Whether a case can give it a base path.
    pub takes_base_path: bool,
    /// The secret of a relay that is already running, in hex.
    pub secret: Option<String>,
    /// Where the suite's backend and site must listen, if the relay can be pointed at them.
    pub backend: Option<SocketAddr>,
    pub site: Option<SocketAddr>,
    pub settings: Vec<Setting>,
    pub body_limit: usize,
    /// The longest that any one step may take.
    pub patience: Duration,
    pub concurrency: usize,
}

/// One relay's configuration.
pub struct Plan {
    pub mode: Mode,
    pub secret: String,
    pub base_path: String,
    pub backend: SocketAddr,
    pub site: SocketAddr,
    pub settings: BTreeMap<Setting, u64>,
    /// What the relay keeps over a restart.
    key: [u8; 32],
    scratch: OnceLock<Scratch>,
}

/// A relay that is listening. Dropping it stops the relay.
pub struct Launched {
    pub endpoint: Endpoint,
    pub process: Option<Running>,
    pub tasks: Vec<DropGuard>,
}

impl Capabilities {
    /// Why `script` cannot run here, if it cannot.
    pub(super) fn lacks(&self, script: &Script) -> Option<String> {
        let unset = SETTINGS.iter().find(|(setting, ..)| {
            script.settings.contains_key(setting) && !self.settings.contains(setting)
        });
        let is_given = |given| script.given.contains(&given);
        let needs_process = is_given(Given::OwnProcess) || is_given(Given::PaddedSecret);
        if !script.modes.iter().any(|mode| self.modes.contains(mode)) {
            let modes = Vec::from_iter(script.modes.iter().map(Mode::to_string));
            Some(format!("the target does not offer {}", modes.join(" or ")))
        } else if let Some((_, name, _)) = unset {
            Some(format!("the target takes no {{{name}}}"))
        } else if needs_process && self.secret.is_some() {
            Some("the suite must start the relay itself, with a {secret} of its own".into())
        } else if is_given(Given::BasePath) && self.base_path.is_empty() && !self.takes_base_path {
            Some("the target takes no {base_path}, and names no `base_path`".into())
        } else if script.needs_backend() && self.backend.is_none() {
            Some("the target takes no {backend}, and names no `backend`".into())
        } else if script.needs_site() && self.site.is_none() {
            Some("the target takes no {site}, and names no `site`".into())
        } else {
            None
        }
    }
}

impl Plan {
    pub fn new(mode: Mode, secret: String, backend: SocketAddr, site: SocketAddr) -> Self {
        Self {
            mode,
            secret,
            base_path: String::new(),
            backend,
            site,
            settings: BTreeMap::new(),
            key: rand::random(),
            scratch: OnceLock::new(),
        }
    }

    /// The name and value of every setting.
    fn settings(&self) -> impl Iterator<Item = (&'static str, u64)> {
        SETTINGS.into_iter().map(|(setting, name, default)| {
            let whole = DEPENDENT_LIMITS.iter().find(|(part, _)| *part == setting);
            let ceiling = whole.and_then(|(_, whole)| self.settings.get(whole));
            let usual = ceiling.map_or(default, |ceiling| default.min(*ceiling));
            (name, self.settings.get(&setting).copied().unwrap_or(usual))
        })
    }
}

/// tabtape's relay. It runs in this process, which makes a new one for every run affordable.
pub struct Own;

impl Launcher for Own {
    fn capabilities(&self) -> &Capabilities {
        static CAPABILITIES: LazyLock<Capabilities> = LazyLock::new(|| Capabilities {
            modes: Mode::ALL.into(),
            host: default_host(),
            base_path: String::new(),
            takes_base_path: true,
            secret: None,
            backend: Some(ANY_PORT),
            site: Some(ANY_PORT),
            settings: SETTINGS.map(|(setting, ..)| setting).into(),
            body_limit: default_body_limit(),
            patience: Duration::from_secs(60),
            concurrency: 8,
        });
        &CAPABILITIES
    }

    fn launch<'a>(&'a self, plan: &'a Plan) -> BoxFuture<'a, Result<Launched, Error>> {
        async move {
            let limits = Vec::from_iter(plan.settings().map(|(name, value)| {
                let timer = name.strip_suffix("_ms").map(|name| format!("{name}={value}ms"));
                timer.unwrap_or_else(|| format!("{name}={value}"))
            }));
            let loopback =
                |address: SocketAddr| address.to_string().parse().map_err(Error::harness);
            let secret = plan.secret.parse().map_err(Error::harness)?;
            let relay = Relay::new(Config {
                host: self.capabilities().host.parse().map_err(Error::harness)?,
                base_path: plan.base_path.parse().map_err(Error::harness)?,
                profiles: vec![Profile::only(secret, loopback(plan.backend)?, plan.mode)],
                key: TokenKey::new(&plan.key),
                site: PublicSite::Server(loopback(plan.site)?),
                tls: None,
                limits: Limits::with(&limits).map_err(Error::harness)?,
            });
            let listener = relay.listen(ANY_PORT)?;
            let stop = CancellationToken::new();
            let mut endpoint = Endpoint::new(listener.local_addr()?, &self.capabilities().host);
            endpoint.base_path.clone_from(&plan.base_path);
            // The cases provoke warnings that are no news to whoever runs them.
            tokio::spawn(relay.serve(listener, stop.clone()).with_subscriber(Dispatch::none()));
            Ok(Launched { endpoint, process: None, tasks: vec![stop.drop_guard()] })
        }
        .boxed()
    }
}

/// The relay of a target file.
pub(super) struct Outside<'a> {
    target: &'a Target,
    capabilities: Capabilities,
    authority: Option<PathBuf>,
    bootstrap_pattern: Option<Regex>,
}

/// The keys of a target file that belong to this suite.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(default = "default_host")]
    host: String,
    #[serde(default)]
    base_path: String,
    modes: Option<Vec<Mode>>,
    backend: Option<SocketAddr>,
    site: Option<SocketAddr>,
    #[serde(default = "default_body_limit")]
    body_limit: usize,
    /// A PEM file of the certificates to trust, for a relay that speaks TLS.
    ca: Option<PathBuf>,
    bootstrap_pattern: Option<String>,
}

fn default_host() -> String {
    "relay.example.com".into()
}

fn default_body_limit() -> usize {
    2 << 20
}

impl<'a> Outside<'a> {
    pub(super) fn new(target: &'a Target) -> Result<Self, Error> {
        let options: Options = target.options()?;
        let modes = match (options.modes, target.takes("{mode}")) {
            (None, true) => Mode::ALL.into(),
            (Some(modes), can_choose) if can_choose || modes.len() == 1 => modes,
            _ => return Err(target.invalid("takes no {mode}, so `modes` must name its one mode")),
        };
        let secret = (!target.takes("{secret}")).then(|| {
            let secret = std::env::var(SECRET_VARIABLE).ok().map(|text| text.trim().to_owned());
            secret.filter(|text| !text.is_empty() && hex::decode(text).is_ok()).ok_or_else(|| {
                target.invalid(format!("takes no {{secret}}, so set {SECRET_VARIABLE}, in hex"))
            })
        });
        options.base_path.parse::<BasePath>().map_err(|error| target.invalid(error))?;
        let fixed = [options.backend, options.site];
        if fixed.iter().flatten().any(|address| !address.ip().is_loopback()) {
            return Err(target.invalid("`backend` and `site` must be loopback addresses"));
        }
        if target.url.as_ref().is_some_and(|url| url.scheme() == "https") && options.ca.is_none() {
            return Err(
                target.invalid("an https `url` needs `ca`, a file of certificates to trust")
            );
        }
        let chosen = |name| target.takes(&format!("{{{name}")).then_some(ANY_PORT);
        let takes = |(setting, name, _)| target.takes(&format!("{{{name}}}")).then_some(setting);
        let pattern = options.bootstrap_pattern.map(|pattern| Regex::new(&pattern)).transpose();
        Ok(Self {
            capabilities: Capabilities {
                modes,
                host: options.host.to_lowercase(),
                base_path: options.base_path,
                takes_base_path: target.takes("{base_path}"),
                secret: secret.transpose()?,
                backend: options.backend.or(chosen("backend")),
                site: options.site.or(chosen("site")),
                settings: SETTINGS.into_iter().filter_map(takes).collect(),
                body_limit: options.body_limit,
                patience: target.timeout(),
                concurrency: 1,
            },
            authority: options.ca.map(|ca| target.file.parent().unwrap_or(Path::new("")).join(ca)),
            bootstrap_pattern: pattern.map_err(|error| target.invalid(error))?,
            target,
        })
    }
}

impl Launcher for Outside<'_> {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn launch<'a>(&'a self, plan: &'a Plan) -> BoxFuture<'a, Result<Launched, Error>> {
        async move {
            let scratch = Scratch::new()?;
            let scratch = plan.scratch.get_or_init(|| scratch).path().to_string_lossy();
            let mut values = vec![
                ("host", self.capabilities.host.clone()),
                ("base_path", plan.base_path.clone()),
                ("mode", plan.mode.to_string()),
                ("secret", plan.secret.clone()),
                ("backend", plan.backend.to_string()),
                ("backend_port", plan.backend.port().to_string()),
                ("site", format!("http://{}", plan.site)),
                ("site_port", plan.site.port().to_string()),
                ("scratch", scratch.into_owned()),
            ];
            values.extend(plan.settings().map(|(name, value)| (name, value.to_string())));
            let values = Vec::from_iter(values.iter().map(|(name, value)| (*name, &**value)));
            let process = self.target.launch(&values).await?;
            let addresses = process.url.socket_addrs(|| None)?;
            let address =
                *addresses.first().ok_or_else(|| self.target.invalid("has no address"))?;
            let mut endpoint = Endpoint::new(address, &self.capabilities.host);
            endpoint.base_path.clone_from(&plan.base_path);
            endpoint.bootstrap_pattern = self.bootstrap_pattern.clone();
            if let Some(authority) = &self.authority {
                endpoint.trust(authority)?;
            }
            Ok(Launched { endpoint, process: Some(process), tasks: Vec::new() })
        }
        .boxed()
    }
}
