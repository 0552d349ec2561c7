//! Asks Tabbit whose a login is, without renewing or storing anything.

use std::future::ready;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::settings::{Settings, sign_keys};
use crate::tabbit::{self, Client, Credentials, Login, LoginError};

/// The id of `login`'s account. If Tabbit refuses it, the error ends with `advice`.
pub async fn account_id(login: Login, advice: &str) -> Result<String, tabbit::Error> {
    client(login, advice)?.account_id().await
}

/// A client that uses `login` as it is. If Tabbit refuses it, the error ends with `advice`.
pub fn client(login: Login, advice: &str) -> Result<Client, LoginError> {
    let trial = Trial { login, advice: LoginError(advice.into()) };
    let settings = Settings { credentials: Arc::new(trial), sign_keys: sign_keys() };
    Ok(Client::new(settings.into_config()?))
}

struct Trial {
    login: Login,
    advice: LoginError,
}

impl Credentials for Trial {
    fn login(&self) -> BoxFuture<'_, Result<Login, LoginError>> {
        self.login.login()
    }

    fn renew<'a>(&'a self, _: &'a Login) -> BoxFuture<'a, Result<Login, LoginError>> {
        Box::pin(ready(Err(self.advice.clone())))
    }
}
