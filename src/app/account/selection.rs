//! Flags over the environment over the profile: which account is used, and where.

use std::sync::Arc;

use anyhow::{Context, bail};
use secrecy::SecretString;

use super::credentials::ProfileCredentials;
use super::paste;
use super::profile::{self, Profile};
use super::service::{RegionName, Service};
use super::settings::{API_KEY, COOKIE, Settings, key_in, parsed, sign_keys, variable, version};
use crate::tabbit::{Credentials, Login, Origin};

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

impl Selection {
    /// Resolves the account. Having no login yet is no error here: each call then names `login`.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let credentials: Arc<dyn Credentials> = match self.environment_login()? {
            Some(login) => Arc::new(login),
            None => {
                Arc::new(ProfileCredentials::open(self.profile()?, self.service()?, version()?)?)
            }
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
        let Some(service) = self.service()? else {
            bail!(
                "TABBIT_COOKIE is set, but not its region, and that is never guessed: \
                 set TABBIT_REGION to `cn` or `intl`, or pass --upstream"
            );
        };
        Ok(Some(Login {
            origin: service.origin(),
            cookie,
            version: version()?.unwrap_or_default(),
        }))
    }

    /// Where `--upstream` or `TABBIT_REGION` says that the account lives.
    pub(super) fn service(&self) -> anyhow::Result<Option<Service>> {
        match &self.upstream {
            Some(upstream) => Ok(Some(Service::from(upstream.clone()))),
            None => Ok(parsed("TABBIT_REGION")?.map(|RegionName(region)| Service::Region(region))),
        }
    }
}
