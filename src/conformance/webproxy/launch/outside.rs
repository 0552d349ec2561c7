//! Starts the relay that a target file describes.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use futures_util::future::{BoxFuture, FutureExt};
use regex::Regex;
use serde::Deserialize;

use super::{ANY_PORT, Capabilities, Launched, Launcher, Plan, default_body_limit, default_host};
use crate::conformance::webproxy::client::Endpoint;
use crate::conformance::webproxy::setting::SETTINGS;
use crate::conformance::{Error, Target};
use crate::platform::scratch::Scratch;
use crate::webproxy::Mode;
use crate::webproxy::capability::{BasePath, SECRET_VARIABLE};

/// The relay of a target file.
pub struct Outside<'a> {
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

impl<'a> Outside<'a> {
    pub fn new(target: &'a Target) -> Result<Self, Error> {
        let options: Options = target.options()?;
        let can_choose = target.takes("{mode}");
        let modes = match options.modes {
            None if can_choose => Mode::ALL.into(),
            Some(modes) if can_choose || modes.len() == 1 => modes,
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
                time_limit: target.timeout(),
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
