//! What came to the proxy, for telling a user why nothing did.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What to tell a user whose program never spoke to the proxy.
pub const IGNORED_HELP: &str = "\
The program may ignore HTTPS_PROXY. Node reads it from versions 22.21 and 24.5 on, aiohttp needs \
trust_env=True, Java needs -Dhttps.proxyHost, and a client that is given its own transport, agent \
or dispatcher needs the proxy set there.";

/// What to tell a user whose program hung up on the proxy's certificate.
pub const DISTRUSTED_HELP: &str = "\
The program probably does not trust the proxy's CA. Have it load the file that SSL_CERT_FILE names: \
a client that pins certificates, or brings its own roots (webpki-roots, a Java keystore, \
verify=certifi.where()), does not.";

/// A live view of what a proxy has seen. Loopback traffic that passes by is no part of it.
#[derive(Clone, Debug, Default)]
pub struct Traffic(Arc<Mutex<BTreeMap<String, Host>>>);

#[derive(Debug, Default)]
pub(super) struct Host {
    pub requests: u64,
    pub is_refused: bool,
    pub began_tls: bool,
}

impl Traffic {
    /// Whether no client has asked for any host.
    pub fn is_silent(&self) -> bool {
        self.hosts().is_empty()
    }

    /// How many requests were handed to the handler.
    pub fn requests(&self) -> u64 {
        self.hosts().values().map(|host| host.requests).sum()
    }

    /// The hosts that were asked for and not admitted.
    pub fn refused(&self) -> Vec<String> {
        self.names(|host| host.is_refused)
    }

    /// The hosts for which a client began TLS and never sent a request.
    ///
    /// A failed handshake alone would miss Node, which completes it before judging the certificate.
    pub fn distrusted(&self) -> Vec<String> {
        self.names(|host| host.began_tls && host.requests == 0)
    }

    pub(super) fn note(&self, host: &str, change: impl FnOnce(&mut Host)) {
        change(self.hosts().entry(host.to_owned()).or_default());
    }

    fn names(&self, is_wanted: impl Fn(&Host) -> bool) -> Vec<String> {
        self.hosts()
            .iter()
            .filter(|(_, host)| is_wanted(host))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn hosts(&self) -> MutexGuard<'_, BTreeMap<String, Host>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
