//! Who is calling Tabbit, and where.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use futures_util::future::BoxFuture;
use http::HeaderValue;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::net::client::is_confidential;

/// A source of logins, asked before every call so that a new login takes effect at once.
pub trait Credentials: Send + Sync {
    /// The login to use now.
    fn login(&self) -> BoxFuture<'_, Result<Login, LoginError>>;

    /// A different login to try after Tabbit answered `rejected` with 401.
    fn renew<'a>(&'a self, rejected: &'a Login) -> BoxFuture<'a, Result<Login, LoginError>>;
}

/// There is no usable login. The text says why and what to do, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LoginError(pub String);

/// A cookie, and the one origin that may receive it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    /// Where the account lives.
    pub origin: Origin,
    /// The browser's cookies.
    pub cookie: Cookie,
    /// The browser version to present.
    pub version: Version,
}

/// A fixed login, which nothing can renew.
impl Credentials for Login {
    fn login(&self) -> BoxFuture<'_, Result<Login, LoginError>> {
        Box::pin(std::future::ready(Ok(self.clone())))
    }

    fn renew<'a>(&'a self, _: &'a Login) -> BoxFuture<'a, Result<Login, LoginError>> {
        let wanted = if self.cookie.is_token_alone() { "whole Cookie header" } else { "cookie" };
        let advice = format!(
            "set TABBIT_COOKIE to a fresh {wanted} for this region, \
             or unset it and run `tabtape login`"
        );
        Box::pin(std::future::ready(Err(LoginError(advice))))
    }
}

/// One of Tabbit's two services. Accounts, catalogues and signing keys are not shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Region {
    /// China: web.tabbit.com.
    Cn,
    /// International: web.tabbit.ai.
    Intl,
}

impl Region {
    /// Where the region is served.
    pub fn origin(self) -> Origin {
        let url = match self {
            Self::Cn => "https://web.tabbit.com",
            Self::Intl => "https://web.tabbit.ai",
        };
        url.parse().expect("both are HTTPS origins")
    }
}

/// A scheme, host and port that a cookie may travel to: HTTPS, or plain HTTP on loopback.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin(Url);

impl Origin {
    /// The origin as a URL whose path is `/`.
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// The region that is served here, if this is one of Tabbit's own origins.
    pub fn region(&self) -> Option<Region> {
        [Region::Cn, Region::Intl].into_iter().find(|region| region.origin() == *self)
    }

    /// The origin as the `Origin` header spells it.
    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }
}

impl FromStr for Origin {
    type Err = LoginError;

    fn from_str(text: &str) -> Result<Self, LoginError> {
        let refuse = |why: &dyn fmt::Display| LoginError(format!("not a usable upstream: {why}"));
        let url = Url::parse(text.trim()).map_err(|error| refuse(&error))?;
        if !is_confidential(&url) {
            return Err(refuse(&"it must be HTTPS, or plain HTTP on loopback"));
        }
        if url.as_str().strip_suffix('/') != Some(&url.origin().ascii_serialization()) {
            return Err(refuse(&"give only the scheme, host and port"));
        }
        Ok(Self(url))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A Cookie header that holds a `token`. `Debug` does not show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cookie(HeaderValue);

/// What a token says of itself. Nothing here is verified.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Claims {
    /// The account's id.
    pub sub: Option<String>,
    /// When the token expires, in Unix seconds.
    pub exp: Option<i64>,
}

impl Cookie {
    /// The header's value, a secret.
    pub fn header(&self) -> &HeaderValue {
        &self.0
    }

    /// Each cookie's name and secret value.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let text = str::from_utf8(self.0.as_bytes()).expect("it was made from text");
        text.split(';').filter_map(|pair| pair.trim().split_once('='))
    }

    /// The `token` cookie, a secret.
    pub fn token(&self) -> &str {
        self.pairs().find(|(name, _)| *name == "token").map_or("", |(_, value)| value)
    }

    /// Whether it lacks the other cookies that a browser sends.
    pub fn is_token_alone(&self) -> bool {
        self.pairs().all(|(name, _)| name == "token")
    }

    /// The token's claims; none if it is not a JWT.
    pub fn claims(&self) -> Claims {
        let read = || {
            let payload = self.token().split('.').nth(1)?.trim_end_matches('=');
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()
        };
        read().unwrap_or_default()
    }
}

impl FromStr for Cookie {
    type Err = LoginError;

    fn from_str(header: &str) -> Result<Self, LoginError> {
        let mut value = HeaderValue::from_bytes(header.trim().as_bytes())
            .map_err(|_| LoginError("the cookie holds a line break or control character".into()))?;
        value.set_sensitive(true);
        let cookie = Self(value);
        if cookie.token().is_empty() {
            return Err(LoginError(
                "the cookie has no `token=…`; copy the whole Cookie header".into(),
            ));
        }
        Ok(cookie)
    }
}

/// A browser version and its build number, such as `1.15.17(10115017)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(String);

impl Version {
    /// The value of `x-req-ctx`.
    pub fn request_context(&self) -> String {
        BASE64_STANDARD.encode(&self.0)
    }
}

/// The newest version for which there is public evidence.
impl Default for Version {
    fn default() -> Self {
        Self("1.18.21(10118021)".into())
    }
}

/// Without a build number, one is derived by the rule that every captured version follows.
impl FromStr for Version {
    type Err = LoginError;

    fn from_str(text: &str) -> Result<Self, LoginError> {
        let parse = |text: &str| {
            let (version, build) = match text.strip_suffix(')') {
                Some(rest) => {
                    rest.split_once('(').map(|(version, build)| (version, Some(build)))?
                }
                None => (text, None),
            };
            let parts: Vec<u32> =
                version.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
            let [major, minor, patch, ..] = parts[..] else { return None };
            let build = match build {
                Some(build) => build.parse::<u64>().ok()?.to_string(),
                None => format!("1{major:02}{minor:02}{patch:03}"),
            };
            Some(Self(format!("{major}.{minor}.{patch}({build})")))
        };
        parse(text.trim()).ok_or_else(|| {
            LoginError("a browser version looks like 1.15.17 or 1.15.17(10115017)".into())
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
