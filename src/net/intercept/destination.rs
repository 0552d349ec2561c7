//! The host and port that a client asks the proxy for.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use http::Uri;
use http::uri::{PathAndQuery, Scheme};

#[derive(Clone, Debug)]
pub(super) struct Destination {
    /// In lower case. An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
}

impl Destination {
    /// Reads an absolute URL, or the `host:port` of a `CONNECT`.
    pub fn of(url: &Uri) -> Option<Self> {
        let port = url.port_u16().or_else(|| default_port(url.scheme()?))?;
        Some(Self { host: bare_host(url)?, port })
    }

    /// The absolute URL of `target` on this host. A default port is left out.
    pub fn url(&self, scheme: &Scheme, target: Option<&PathAndQuery>) -> http::Result<Uri> {
        let mut authority = bracketed(&self.host);
        if Some(self.port) != default_port(scheme) {
            authority += &format!(":{}", self.port);
        }
        let target = target.cloned().unwrap_or_else(|| PathAndQuery::from_static("/"));
        Uri::builder().scheme(scheme.clone()).authority(authority).path_and_query(target).build()
    }
}

/// A server on this machine whose traffic is to be intercepted: a host, on one port or on all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopbackHost {
    pub(super) host: String,
    port: Option<u16>,
}

impl LoopbackHost {
    /// The host and port of `url`, if it names this machine.
    pub fn of(url: &Uri) -> Option<Self> {
        let host = bare_host(url).filter(|host| !loopback_addresses(host).is_empty())?;
        Some(Self { host, port: Destination::of(url).map(|destination| destination.port) })
    }

    pub(super) fn covers(&self, destination: &Destination) -> bool {
        self.host == destination.host && self.port.is_none_or(|port| port == destination.port)
    }
}

impl FromStr for LoopbackHost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url: Uri = text.parse().map_err(|_| "expected a host, such as localhost:8080")?;
        let has_port = url.authority().is_some_and(|named| !named.as_str().ends_with(named.host()));
        if has_port && url.port_u16().is_none() {
            return Err("the port is not a number up to 65535");
        }
        Self::of(&url).ok_or("not a loopback host; every other host is intercepted anyway")
    }
}

impl fmt::Display for LoopbackHost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&bracketed(&self.host))?;
        self.port.map_or(Ok(()), |port| write!(out, ":{port}"))
    }
}

/// The addresses of `host` if it names this machine, and otherwise none. No resolver is asked.
pub(super) fn loopback_addresses(host: &str) -> Vec<IpAddr> {
    if host == "localhost" || host.ends_with(".localhost") {
        return vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    }
    host.parse().into_iter().filter(IpAddr::is_loopback).collect()
}

fn bare_host(url: &Uri) -> Option<String> {
    let host = url.host()?.trim_matches(['[', ']']);
    (!host.is_empty()).then(|| host.to_ascii_lowercase())
}

fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.to_owned() }
}

fn default_port(scheme: &Scheme) -> Option<u16> {
    match scheme.as_str() {
        "http" => Some(80),
        "https" => Some(443),
        _ => None,
    }
}
