//! A relay's hostname, base path and MTProxy secret, and the URLs that follow from them.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT;
use hmac::Mac;
use secrecy::{ExposeSecret, SecretSlice};
use url::form_urlencoded;

use super::token::{Token, keyed};

/// The variable that holds a relay's [`Secret`].
pub(crate) const SECRET_VARIABLE: &str = "TABTAPE_WEBPROXY_SECRET";

/// The longest [`BasePath`].
const MAX_BASE_PATH: usize = 128;
/// Stands before the secret in a link with a base path, so that an app too old for one refuses it.
const BASE_PATH_MARKER: u8 = 0x70;

/// The relay's public name, in the canonical form that both ends hash (WP-1).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host(String);

/// Why a text is no [`Host`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a host is a DNS name such as proxy.example.com, with no scheme, path, port or trailing dot; \
     for tests it may be localhost or a loopback address, with a port"
)]
pub struct BadHost;

impl Host {
    /// Whether a request's `Host` header names this host (WP-26).
    pub fn matches(&self, header: &str) -> bool {
        [Some(header), header.strip_suffix(":443")]
            .into_iter()
            .flatten()
            .any(|name| name.eq_ignore_ascii_case(&self.0))
    }
}

impl FromStr for Host {
    type Err = BadHost;

    fn from_str(text: &str) -> Result<Self, BadHost> {
        let text = text.trim();
        let (name, port) = match text.rsplit_once(':') {
            Some((name, port)) => (name, Some(port.parse::<u16>().map_err(|_| BadHost)?)),
            None => (text, None),
        };
        let name = url::Host::parse(name).map_err(|_| BadHost)?;
        let is_usable = match &name {
            url::Host::Domain(name) => name == "localhost" || (port.is_none() && is_public(name)),
            url::Host::Ipv4(address) => address.is_loopback(),
            url::Host::Ipv6(_) => false,
        };
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        is_usable.then(|| Self(format!("{name}{port}"))).ok_or(BadHost)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// WP-10. It also keeps the name harmless inside a header.
fn is_public(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    name.len() <= 253 && name.contains('.') && name.split('.').all(is_label)
}

/// The path that a relay's page and endpoints lie under, without its outer slashes (WP-226). It is
/// empty at the root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BasePath(String);

/// Why a text is no [`BasePath`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a base path has at most {MAX_BASE_PATH} characters: names of ASCII letters, digits, - and _ \
     that start with a letter or digit, with / between them and not at either end"
)]
pub struct BadBasePath;

impl BasePath {
    /// The path of the bridge page, which starts and ends with a slash.
    pub fn prefix(&self) -> String {
        if self.0.is_empty() { "/".into() } else { format!("/{}/", self.0) }
    }
}

impl FromStr for BasePath {
    type Err = BadBasePath;

    fn from_str(text: &str) -> Result<Self, BadBasePath> {
        let is_segment = |segment: &str| {
            segment.starts_with(|first: char| first.is_ascii_alphanumeric())
                && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let is_valid = text.len() <= MAX_BASE_PATH && text.split('/').all(is_segment);
        (text.is_empty() || is_valid).then(|| Self(text.into())).ok_or(BadBasePath)
    }
}

/// An MTProxy secret, with its `dd` prefix if it has one (WP-2).
#[derive(Clone, Debug)]
pub struct Secret(SecretSlice<u8>);

/// Why a text is no [`Secret`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a secret is 16 bytes, or 17 starting with dd, in hex or base64url")]
pub struct BadSecret;

impl Secret {
    /// What proves knowledge of this secret to the relay at `host` and `base` (WP-3, WP-226).
    pub fn capability(&self, host: &Host, base: &BasePath) -> Token {
        let context = match base.0.as_str() {
            "" => format!("tdesktop-web-proxy-bridge-v1\n{host}"),
            path => format!("tdesktop-web-proxy-bridge-v2\n{host}\n{path}"),
        };
        Token(keyed(self.0.expose_secret()).chain_update(context).finalize().into_bytes().into())
    }

    /// Where an app loads the bridge page from (WP-5).
    pub fn bridge_url(&self, host: &Host, base: &BasePath) -> String {
        format!("https://{host}{}?bridge={}", base.prefix(), self.capability(host, base).expose())
    }

    /// The link that adds the proxy to a Telegram app. It holds the secret itself.
    pub fn app_link(&self, host: &Host, base: &BasePath) -> String {
        let secret = self.0.expose_secret();
        let mut query = form_urlencoded::Serializer::new(String::new());
        if base.0.is_empty() {
            query.append_pair("server", &host.0);
            query.append_pair("secret", &hex::encode(secret));
        } else {
            let marked = [&[BASE_PATH_MARKER], secret].concat();
            query.append_pair("server", &format!("{host}/{}", base.0));
            query.append_pair("secret", &URL_SAFE_NO_PAD_INDIFFERENT.encode(marked));
        }
        format!("tg://webproxy?{}", query.finish())
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.expose_secret() == other.0.expose_secret()
    }
}

impl FromStr for Secret {
    type Err = BadSecret;

    fn from_str(text: &str) -> Result<Self, BadSecret> {
        let text = text.trim();
        [hex::decode(text).ok(), URL_SAFE_NO_PAD_INDIFFERENT.decode(text).ok()]
            .into_iter()
            .flatten()
            .find(|bytes| bytes.len() == 16 || (bytes.len() == 17 && bytes[0] == 0xdd))
            .map(|bytes| Self(bytes.into()))
            .ok_or(BadSecret)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_made_canonical() {
        for (typed, canonical) in [
            ("Proxy.Example.COM", "proxy.example.com"),
            ("bücher.example", "xn--bcher-kva.example"),
            ("localhost:8443", "localhost:8443"),
        ] {
            assert_eq!(typed.parse::<Host>().unwrap().0, canonical);
        }
    }

    #[test]
    fn hosts_that_no_app_could_use_are_refused() {
        let long_label = "a".repeat(64) + ".com";
        let long_name = "a.".repeat(126) + "com";
        let typed = "a.com. a.com:443 https://a.com a.com/x intranet 192.0.2.1 [::1] -a.com \
                     a-.com a..com a_b.com a;b.com";
        for host in typed.split(' ').chain(["", &long_label, &long_name]) {
            assert_eq!(host.parse::<Host>(), Err(BadHost), "{host}");
        }
    }

    #[test]
    fn a_base_path_is_taken_as_written_or_refused() {
        let longest = "a".repeat(MAX_BASE_PATH);
        assert_eq!("A1/b-c_d".parse::<BasePath>().unwrap().prefix(), "/A1/b-c_d/");
        assert!(longest.parse::<BasePath>().is_ok());
        for path in ["/a", "a/", "a//b", "a/../b", "-a", "a/_b", "a%20", "é", &(longest + "a")] {
            assert_eq!(path.parse::<BasePath>(), Err(BadBasePath), "{path}");
        }
    }

    #[test]
    fn a_secret_is_hex_or_base64url() {
        let bytes = |text: &str| text.parse().map(|Secret(bytes)| bytes.expose_secret().to_vec());
        let plain: Vec<u8> = (0..16).collect();
        assert_eq!(bytes("000102030405060708090A0B0C0D0E0F\r\n"), Ok(plain.clone()));
        assert_eq!(bytes("AAECAwQFBgcICQoLDA0ODw"), Ok(plain.clone()));
        assert_eq!(bytes("AAECAwQFBgcICQoLDA0ODw=="), Ok(plain));
        assert_eq!(bytes("ee000102030405060708090a0b0c0d0e0f"), Err(BadSecret));
        assert_eq!(bytes("0001"), Err(BadSecret));
    }
}
