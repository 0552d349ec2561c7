//! Which service a URL is on.

use std::fmt;

use http::Uri;

/// A scheme, host and port, in lower case and without the scheme's usual port.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin(String);

impl Origin {
    /// `None` unless `url` is absolute.
    pub fn of(url: &Uri) -> Option<Self> {
        let scheme = url.scheme_str()?.to_ascii_lowercase();
        let host = url.host()?.to_ascii_lowercase();
        Some(Self(match (scheme.as_str(), url.port_u16()) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        }))
    }

    /// The origin of an HTTP URL, and what follows it.
    pub fn split(url: &str) -> Option<(Self, &str)> {
        let (scheme, rest) = url.split_once("://")?;
        let is_http = ["http", "https"].iter().any(|http| scheme.eq_ignore_ascii_case(http));
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let origin = Self::of(&format!("{scheme}://{authority}").parse().ok().filter(|_| is_http)?);
        Some((origin?, rest))
    }

    pub fn scheme(&self) -> &str {
        self.0.split_once("://").unwrap_or_default().0
    }

    /// The host and port, as [`bare_host`](Self::bare_host) gives them.
    pub fn host(&self) -> &[u8] {
        self.0.split_once("://").unwrap_or_default().1.as_bytes()
    }

    /// A `Host` header, in lower case and without a usual port.
    pub fn bare_host(header: &[u8]) -> Vec<u8> {
        let bare = header.strip_suffix(b":80").or_else(|| header.strip_suffix(b":443"));
        bare.unwrap_or(header).to_ascii_lowercase()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
