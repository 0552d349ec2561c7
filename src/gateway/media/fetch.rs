//! Fetches a URL that a client named: with no cookie, within limits, from public addresses only.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use http::header;
use url::{Host, Url};

use crate::net::{self, client};

/// The largest image or document.
pub const MAX_FILE_BYTES: usize = 20 << 20;
/// How long one URL may take, redirects included.
const FETCH_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Fetcher {
    /// Which addresses may be contacted.
    pub allows: fn(IpAddr) -> bool,
    pub timeout: Duration,
}

impl Default for Fetcher {
    fn default() -> Self {
        Self { allows: is_public, timeout: FETCH_TIMEOUT }
    }
}

impl Fetcher {
    /// The media type and bytes at `url`, or why not.
    pub async fn get(&self, url: &Url) -> Result<(String, Bytes), String> {
        let fetched = tokio::time::timeout(self.timeout, Box::pin(self.follow(url.clone()))).await;
        fetched.unwrap_or_else(|_| {
            Err(format!("fetching it took over the limit of {:?}", self.timeout))
        })
    }

    async fn follow(&self, mut url: Url) -> Result<(String, Bytes), String> {
        for _ in 0..=MAX_REDIRECTS {
            // Connecting to the very addresses that were checked defeats DNS rebinding, and a
            // proxy would look the name up again.
            let addresses = self.addresses(&url).await?;
            let builder = client::builder(&url)
                .no_proxy()
                .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
            let http = builder.user_agent("tabtape").build().map_err(client::describe)?;
            let response = http.get(url.clone()).send().await.map_err(client::describe)?;
            let (head, body) = http::Response::from(response).into_parts();
            let text = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
            if let Some(location) = text(header::LOCATION).filter(|_| head.status.is_redirection())
            {
                url = url
                    .join(location)
                    .map_err(|error| format!("its redirect is not valid: {error}"))?;
            } else if head.status.is_success() {
                let content_type = text(header::CONTENT_TYPE).unwrap_or("application/octet-stream");
                let essence =
                    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
                let bytes = net::read_body(body, MAX_FILE_BYTES).await;
                return Ok((essence, bytes.map_err(|error| error.to_string())?));
            } else {
                return Err(format!("its server answered {}", head.status));
            }
        }
        Err(format!("it redirects more than {MAX_REDIRECTS} times"))
    }

    async fn addresses(&self, url: &Url) -> Result<Vec<SocketAddr>, String> {
        let is_http = matches!(url.scheme(), "http" | "https");
        let Some((host, port)) = url.host().zip(url.port_or_known_default()).filter(|_| is_http)
        else {
            return Err("only http, https and data URLs are read".into());
        };
        let addresses: Vec<SocketAddr> = match host {
            Host::Ipv4(address) => vec![(address, port).into()],
            Host::Ipv6(address) => vec![(address, port).into()],
            Host::Domain(name) => tokio::net::lookup_host((name, port))
                .await
                .map_err(|error| format!("its host is unknown: {error}"))?
                .collect(),
        };
        if !addresses.iter().all(|address| (self.allows)(address.ip())) {
            return Err(
                "its host is not a public address; send the file itself, as a data URL".into()
            );
        }
        Ok(addresses)
    }
}

/// Whether `address` is on the public internet, by IANA's special-purpose address registries.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let reserved = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(reserved
                || v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || v4.is_documentation())
        }
        // Global unicast, less the ranges that tunnel to IPv4 or serve as examples.
        IpAddr::V6(v6) => match v6.segments() {
            [0x2001, ..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}
