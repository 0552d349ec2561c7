//! How a relay is started for a case: tabtape's own in this process, or a target file's.

mod outside;
mod own;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio_util::sync::DropGuard;

pub(super) use self::outside::Outside;
pub use self::own::Own;

use super::client::Endpoint;
use super::script::{Given, Script};
use super::setting::{DEPENDENT_LIMITS, SETTINGS, Setting};
use crate::conformance::{Error, Running};
use crate::platform::scratch::Scratch;
use crate::webproxy::Mode;

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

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
    pub time_limit: Duration,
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

fn default_host() -> String {
    "relay.example.com".into()
}

fn default_body_limit() -> usize {
    2 << 20
}
