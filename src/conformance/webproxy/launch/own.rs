//! Starts tabtape's own relay.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use tokio_util::sync::CancellationToken;
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;

use super::{ANY_PORT, Capabilities, Launched, Launcher, Plan, default_body_limit, default_host};
use crate::conformance::Error;
use crate::conformance::webproxy::client::Endpoint;
use crate::conformance::webproxy::setting::SETTINGS;
use crate::webproxy::Mode;
use crate::webproxy::limits::Limits;
use crate::webproxy::registry::Profile;
use crate::webproxy::relay::{Config, PublicSite, Relay};
use crate::webproxy::token::TokenKey;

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
            time_limit: Duration::from_secs(60),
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
