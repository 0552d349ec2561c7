//! The settings that come from the environment.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::Context;
use secrecy::SecretString;

use super::profile;
use crate::tabbit::{Config, Credentials, LoginError, SignKeys, Version};

/// The variable that holds the key which the gateway's clients present.
pub const API_KEY: &str = "TABBIT_API_KEY";
/// The variable that holds a cookie to use in place of the profile's.
pub const COOKIE: &str = "TABBIT_COOKIE";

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

/// The value of the variable `name`, parsed.
pub(super) fn parsed<T: FromStr<Err = LoginError>>(
    name: &'static str,
) -> anyhow::Result<Option<T>> {
    variable(name).map(|text| text.parse().context(name)).transpose()
}

/// A variable's value, without the blanks that `set` and CRLF files leave. Empty is unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
