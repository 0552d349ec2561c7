//! An empty session, created and joined before the request that will use it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::bindings::Scope;
use crate::tabbit::{self, Client, Protocol, Room, Standby};

pub struct Spare {
    client: Client,
    protocol: Protocol,
    /// How long one waits for its request. With zero there is none.
    life: Duration,
    ready: Mutex<Option<(Scope, Standby)>>,
}

impl Spare {
    pub fn new(client: Client, protocol: Protocol, life: Duration) -> Self {
        Self { client, protocol, life, ready: Mutex::default() }
    }

    /// Begins to make one for the account, unless it has one.
    pub fn prepare(&self, scope: &Scope) {
        let mut ready = self.lock();
        let is_usable =
            ready.as_ref().is_some_and(|(owner, standby)| owner == scope && !standby.has_lapsed());
        if !is_usable && !self.life.is_zero() {
            *ready = Some((scope.clone(), self.client.standby(self.protocol, None, self.life)));
        }
    }

    /// An empty session that nobody else gets: the spare, or else a new one.
    pub async fn take(&self, scope: &Scope) -> Result<Room, tabbit::Error> {
        let ready = self.lock().take_if(|(owner, _)| owner == scope);
        if let Some((_, standby)) = ready
            && let Some(room) = standby.take().await
        {
            return Ok(room);
        }
        Ok(self.client.open_session().await?.into())
    }

    fn lock(&self) -> MutexGuard<'_, Option<(Scope, Standby)>> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::tabbit::{Config, Login, SignKeys};

    fn login(token: &str) -> Login {
        Login {
            origin: "https://tabbit.invalid".parse().unwrap(),
            cookie: format!("token={token}").parse().unwrap(),
            version: Default::default(),
        }
    }

    /// It never yields, so the tasks that would make the sessions do not start.
    #[tokio::test]
    async fn a_new_login_gets_a_spare_of_its_own() {
        let client = Client::new(Config::new(Arc::new(login("old")), SignKeys::default()));
        let spare = Spare::new(client, Protocol::V3, Duration::from_secs(3600));
        for token in ["old", "new"] {
            let scope = Scope::of(&login(token));
            spare.prepare(&scope);
            assert_eq!(spare.lock().as_ref().map(|(owner, _)| owner), Some(&scope));
        }
    }
}
