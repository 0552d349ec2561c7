//! A profile as a source of logins: read afresh for each call, and renewed when Tabbit refuses it.

use std::sync::{Arc, Mutex};

use anyhow::{Context, anyhow, bail, ensure};
use futures_util::future::BoxFuture;

use super::profile::{Profile, StoredLogin};
use super::renewal::{self, Renewer};
use super::service::Service;
use crate::tabbit::{Credentials, Login, LoginError, Version};

pub struct ProfileCredentials {
    profile: Profile,
    /// Where the flags or the environment expect the account to live.
    service: Option<Service>,
    version: Option<Version>,
    /// The file's bytes when it was last parsed, and what they said.
    parsed: Mutex<Option<(Vec<u8>, StoredLogin)>>,
    renewer: Arc<Renewer>,
}

impl ProfileCredentials {
    /// Fails if the profile is there and cannot be used, so that a server does not start on it.
    pub fn open(
        profile: Profile,
        service: Option<Service>,
        version: Option<Version>,
    ) -> anyhow::Result<Self> {
        let renewer = Renewer::new(profile.clone());
        let credentials = Self { profile, service, version, parsed: Mutex::default(), renewer };
        credentials.read()?;
        Ok(credentials)
    }

    async fn current(&self) -> anyhow::Result<Login> {
        let mut stored = self.stored()?;
        // After a failure the old cookie is tried. If Tabbit refuses it, the error says why.
        if stored.browser.is_some()
            && renewal::is_expiring(&stored.cookie)
            && self.renewer.replace(&stored.cookie).await.is_ok()
        {
            stored = self.stored()?;
        }
        Ok(stored.login(self.version.as_ref()))
    }

    async fn instead_of(&self, rejected: &Login) -> anyhow::Result<Login> {
        let stored = self.stored()?;
        if stored.cookie == rejected.cookie {
            let login = self.profile.command("login");
            if stored.browser.is_none() {
                ensure!(
                    !stored.cookie.is_token_alone(),
                    "run {login}, and paste the whole Cookie header: a token alone may be refused"
                );
                bail!("run {login}");
            }
            self.renewer.replace(&stored.cookie).await.map_err(|error| {
                anyhow!("it could not be renewed: {error:#}; or run {login} and paste a cookie")
            })?;
        }
        Ok(self.stored()?.login(self.version.as_ref()))
    }

    fn stored(&self) -> anyhow::Result<StoredLogin> {
        let login = || format!("no login yet; run {}", self.profile.command("login"));
        self.read()?.with_context(login)
    }

    /// Compares bytes rather than times: two logins can fall within one tick of a file's clock.
    fn read(&self) -> anyhow::Result<Option<StoredLogin>> {
        let Some(bytes) = self.profile.read()? else {
            return Ok(None);
        };
        let mut parsed = self.parsed.lock().expect("nothing panics under this lock");
        if let Some((_, stored)) = parsed.as_ref().filter(|(known, _)| *known == bytes) {
            return Ok(Some(stored.clone()));
        }
        let stored = self.profile.parse(&bytes)?;
        if let Some(expected) = &self.service {
            ensure!(
                *expected == stored.service,
                "the profile `{}` is for {}, and its cookie goes nowhere else; for {}, run \
                 `tabtape login` with another --profile, or drop --upstream and TABBIT_REGION",
                self.profile.name,
                stored.service.origin(),
                expected.origin(),
            );
        }
        *parsed = Some((bytes, stored.clone()));
        Ok(Some(stored))
    }
}

impl Credentials for ProfileCredentials {
    fn login(&self) -> BoxFuture<'_, Result<Login, LoginError>> {
        Box::pin(async { self.current().await.map_err(explain) })
    }

    fn renew<'a>(&'a self, rejected: &'a Login) -> BoxFuture<'a, Result<Login, LoginError>> {
        Box::pin(async { self.instead_of(rejected).await.map_err(explain) })
    }
}

fn explain(error: anyhow::Error) -> LoginError {
    LoginError(format!("{error:#}"))
}
