//! Flags over the environment over the profile: which account is used, and where.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, bail};
use secrecy::SecretString;

use super::credentials::ProfileCredentials;
use super::paste;
use super::profile::{self, Profile};
use crate::tabbit::{Config, Credentials, Login, LoginError, Origin, Region, SignKeys, Version};

/// The variable that holds the key which the gateway's clients present.
pub const API_KEY: &str = "TABBIT_API_KEY";
/// The variable that holds a cookie to use in place of the profile's.
pub const COOKIE: &str = "TABBIT_COOKIE";

/// The flags that choose an account, for every command that calls Tabbit.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Selection {
    /// Tabbit's address, in place of the region's: HTTPS, or plain HTTP on loopback
    #[arg(long, value_name = "URL")]
    pub upstream: Option<Origin>,
    /// The profile to use, in place of TABBIT_COOKIE and the profile named `default`
    #[arg(long, value_name = "NAME")]
    pub profile: Option<profile::Name>,
}

/// What a client of Tabbit needs.
#[derive(Clone)]
pub struct Settings {
    /// The origin, cookie and browser version, as they are at each call.
    pub credentials: Arc<dyn Credentials>,
    /// Where the signing key comes from.
    pub sign_keys: SignKeys,
}

impl Settings {
    /// A client's configuration, with `TABBIT_HEADERS` and `TABBIT_LENGTH_LIMIT` applied.
    pub fn into_config(self) -> Result<Config, LoginError> {
        let mut config = Config::new(self.credentials, self.sign_keys);
        if let Some(text) = variable("TABBIT_HEADERS") {
            let named = |fault| LoginError(format!("TABBIT_HEADERS: {fault}"));
            config.headers = text.parse().map_err(named)?;
        }
        if let Some(text) = variable("TABBIT_LENGTH_LIMIT") {
            let limit = text.parse().ok().filter(|limit| (2000..=1_000_000).contains(limit));
            let fault = "TABBIT_LENGTH_LIMIT must be a number from 2000 to 1000000";
            config.length_limit = limit.ok_or_else(|| LoginError(fault.into()))?;
        }
        Ok(config)
    }
}

impl Selection {
    /// Resolves the account. Having no login yet is no error here: each call then names `login`.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let credentials: Arc<dyn Credentials> = match self.environment_login()? {
            Some(login) => Arc::new(login),
            None => Arc::new(ProfileCredentials::open(self.profile()?, self.site()?, version()?)?),
        };
        Ok(Settings { credentials, sign_keys: sign_keys() })
    }

    /// The key that the gateway's clients present, generated and kept if there is none yet.
    /// No login is read.
    pub fn api_key(&self) -> anyhow::Result<SecretString> {
        key_in(API_KEY)?.map_or_else(|| self.profile()?.key_or_create(), Ok)
    }

    /// The chosen profile, which may not exist yet.
    pub fn profile(&self) -> anyhow::Result<Profile> {
        Ok(Profile::named(self.profile.clone().unwrap_or_default())?)
    }

    /// The login that `TABBIT_COOKIE` gives, unless it is unset or `--profile` overrides it.
    pub(super) fn environment_login(&self) -> anyhow::Result<Option<Login>> {
        if self.profile.is_some() {
            return Ok(None);
        }
        let Some(text) = variable(COOKIE) else { return Ok(None) };
        let cookie = paste::cookie(&text).context(COOKIE)?;
        let Some(site) = self.site()? else {
            bail!(
                "TABBIT_COOKIE is set, but not its region, and that is never guessed: \
                 set TABBIT_REGION to `cn` or `intl`, or pass --upstream"
            );
        };
        Ok(Some(Login { origin: site.origin(), cookie, version: version()?.unwrap_or_default() }))
    }

    /// Where `--upstream` or `TABBIT_REGION` says that the account lives.
    pub(super) fn site(&self) -> anyhow::Result<Option<Service>> {
        match &self.upstream {
            Some(upstream) => Ok(Some(Service::from(upstream.clone()))),
            None => Ok(parsed("TABBIT_REGION")?.map(|RegionName(region)| Service::Region(region))),
        }
    }
}

/// Where an account lives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Service {
    /// One of Tabbit's own services.
    Region(Region),
    /// Any other origin, such as the fake.
    Upstream(Origin),
}

impl Service {
    /// The one origin that the account's cookie goes to.
    pub fn origin(&self) -> Origin {
        match self {
            Self::Region(region) => region.origin(),
            Self::Upstream(origin) => origin.clone(),
        }
    }
}

impl From<Origin> for Service {
    fn from(origin: Origin) -> Self {
        origin.region().map_or(Self::Upstream(origin), Self::Region)
    }
}

/// A region as people type it, in any letter case.
pub(super) struct RegionName(pub Region);

impl FromStr for RegionName {
    type Err = LoginError;

    fn from_str(text: &str) -> Result<Self, LoginError> {
        let region = clap::ValueEnum::from_str(text, true);
        region.map(Self).map_err(|_| LoginError("a region is `cn` or `intl`".into()))
    }
}

/// The signing keys that the environment gives.
pub(super) fn sign_keys() -> SignKeys {
    SignKeys {
        fixed: variable("TABBIT_SIGN_KEY").map(SecretString::from),
        default: variable("TABBIT_DEFAULT_SIGN_KEY").map(SecretString::from),
    }
}

/// The gateway key in the variable `name`.
pub fn key_in(name: &str) -> anyhow::Result<Option<SecretString>> {
    variable(name).map(|key| profile::parse_key(&key).context(name.to_owned())).transpose()
}

/// The browser version that the environment gives.
pub(super) fn version() -> anyhow::Result<Option<Version>> {
    parsed("TABBIT_VERSION")
}

fn parsed<T: FromStr<Err = LoginError>>(name: &'static str) -> anyhow::Result<Option<T>> {
    variable(name).map(|text| text.parse().context(name)).transpose()
}

/// A variable's value, without the blanks that `set` and CRLF files leave. Empty is unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
