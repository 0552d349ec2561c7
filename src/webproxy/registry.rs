//! The tokens that are usable right now, and the sessions behind them.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::budget::{Budget, Pool};
use super::capability::Secret;
use super::rate::Rate;
use super::session::{Refusal, Session};
use super::token::{Kind, Token, TokenKey};
use super::{Mode, lock};

/// How long `DELETE` goes on succeeding for a session that has ended (WP-61).
const DELETE_GRACE: Duration = Duration::from_secs(120);

/// One secret, and what its holders get.
#[derive(Clone, Debug)]
pub struct Profile {
    /// Names it in logs and to `webproxy url`.
    pub name: String,
    /// The MTProxy secret.
    pub secret: Secret,
    /// Where every stream goes.
    pub backend: Backend,
    /// The carrier.
    pub mode: Mode,
    /// The most live sessions.
    pub sessions: usize,
    /// The most open streams, over all its sessions.
    pub streams: usize,
}

impl Profile {
    /// A relay's only profile, which has no limits of its own.
    pub fn only(secret: Secret, backend: Backend, mode: Mode) -> Self {
        Self {
            name: "default".into(),
            secret,
            backend,
            mode,
            sessions: usize::MAX,
            streams: usize::MAX,
        }
    }
}

/// A numeric loopback address, so that a relay can never be pointed at a network (WP-87).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(SocketAddr);

/// Why a text is no [`Backend`].
#[derive(Debug, thiserror::Error)]
#[error("the address must be a numeric loopback address with a port, such as 127.0.0.1:2398")]
pub struct NotLoopback;

impl Backend {
    /// The address to connect to.
    pub fn address(self) -> SocketAddr {
        self.0
    }
}

impl std::str::FromStr for Backend {
    type Err = NotLoopback;

    fn from_str(text: &str) -> Result<Self, NotLoopback> {
        let address = text.trim().parse::<SocketAddr>().ok();
        let address = address.filter(|address| address.ip().is_loopback() && address.port() != 0);
        address.map(Self).ok_or(NotLoopback)
    }
}

/// A session that a carrier and its streams' tasks share.
#[derive(Debug)]
pub struct Shared {
    /// Its profile's mode.
    pub mode: Mode,
    /// Its profile's backend.
    pub backend: Backend,
    session: Mutex<Session>,
}

impl Shared {
    /// The session. It is never held across a wait.
    pub fn lock(&self) -> MutexGuard<'_, Session> {
        lock(&self.session)
    }
}

/// Issues tokens and looks them up.
pub struct Registry {
    key: TokenKey,
    pool: Arc<Pool>,
    profiles: Vec<Profile>,
    bootstraps: HashMap<Token, Bootstrap>,
    sessions: HashMap<Token, Live>,
    ended: HashMap<Token, Instant>,
    bootstrap_rate: Rate,
    session_rate: Rate,
}

#[derive(Clone, Copy)]
struct Bootstrap {
    profile: usize,
    address: IpAddr,
    expires: Instant,
    session: Option<Token>,
}

struct Live {
    shared: Arc<Shared>,
    profile: usize,
    address: IpAddr,
}

impl Registry {
    /// A registry with nothing issued.
    pub fn new(key: TokenKey, profiles: Vec<Profile>, pool: Arc<Pool>) -> Self {
        let limits = pool.limits();
        Self {
            bootstrap_rate: Rate::new(limits.bootstrap_rate, limits.bootstrap_burst),
            session_rate: Rate::new(limits.session_rate, limits.session_burst),
            key,
            pool,
            profiles,
            bootstraps: HashMap::new(),
            sessions: HashMap::new(),
            ended: HashMap::new(),
        }
    }

    /// A bootstrap token for the profile at this index, unless a limit forbids it (WP-58).
    ///
    /// When the relay has too many, the oldest gives way. Otherwise one address could take them
    /// all.
    pub fn issue(
        &mut self,
        profile: usize,
        address: IpAddr,
        now: Instant,
    ) -> Option<(Token, Mode)> {
        self.bootstraps.retain(|_, bootstrap| now < bootstrap.expires);
        let limits = self.pool.limits();
        let unused = || self.bootstraps.iter().filter(|(_, issued)| issued.session.is_none());
        let held_by_address = unused().filter(|(_, issued)| issued.address == address).count();
        if held_by_address >= limits.address_bootstraps || !self.bootstrap_rate.admit(now) {
            return None;
        }
        if unused().count() >= limits.bootstraps {
            let oldest = *unused().min_by_key(|(_, issued)| issued.expires)?.0;
            self.bootstraps.remove(&oldest);
        }
        let token = self.key.issue(Kind::Bootstrap);
        let expires = now + limits.bootstrap_lifetime;
        self.bootstraps.insert(token, Bootstrap { profile, address, expires, session: None });
        Some((token, self.profiles[profile].mode))
    }

    /// The one session of a bootstrap token, created if this is the first time (WP-51, WP-52).
    pub fn create(
        &mut self,
        bootstrap: &Token,
        address: IpAddr,
        now: Instant,
    ) -> Result<(Token, Mode), Refusal> {
        self.sweep(now);
        let bootstrap = self.bootstraps.get_mut(bootstrap).ok_or(Refusal::Unknown)?;
        let index = bootstrap.profile;
        let limits = self.pool.limits();
        let Profile { mode, backend, sessions, streams, .. } = self.profiles[index];
        if let Some(token) = bootstrap.session {
            return self.sessions.get(&token).map(|_| (token, mode)).ok_or(Refusal::Unknown);
        }
        let live = || self.sessions.values();
        let has_room = live().count() < limits.sessions
            && live().filter(|live| live.profile == index).count() < sessions
            && live().filter(|live| live.address == address).count() < limits.address_sessions
            && self.session_rate.admit(now);
        if !has_room {
            return Err(Refusal::Busy);
        }
        let token = *bootstrap.session.insert(self.key.issue(Kind::Session));
        let session = Session::new(mode, Budget::new(self.pool.clone(), index, streams), now);
        let shared = Arc::new(Shared { mode, backend, session: Mutex::new(session) });
        self.sessions.insert(token, Live { shared, profile: index, address });
        tracing::debug!(profile = self.profiles[index].name, "a session began");
        Ok((token, mode))
    }

    /// The live session of a session token.
    pub fn find(&self, token: &Token, now: Instant) -> Result<Arc<Shared>, Refusal> {
        let live = self.sessions.get(token).filter(|live| !live.shared.lock().has_ended(now));
        live.map(|live| live.shared.clone()).ok_or(Refusal::Unknown)
    }

    /// Ends the session of a session token, which may have ended lately already (WP-60).
    pub fn delete(&mut self, token: &Token, now: Instant) -> Result<(), Refusal> {
        if let Some(live) = self.sessions.remove(token) {
            live.shared.lock().close();
            self.ended.insert(*token, now);
        }
        let ended = self.ended.get(token).filter(|ended| now < **ended + DELETE_GRACE);
        ended.map(drop).ok_or(Refusal::Unknown)
    }

    /// Ends idle sessions and forgets what has expired.
    pub fn sweep(&mut self, now: Instant) {
        let over = self.sessions.extract_if(|_, live| live.shared.lock().has_ended(now));
        self.ended.extend(over.map(|(token, _)| (token, now)));
        self.ended.retain(|_, ended| now < *ended + DELETE_GRACE);
        self.bootstraps.retain(|_, bootstrap| now < bootstrap.expires);
    }

    /// Ends every session.
    pub fn close(&mut self) {
        self.sessions.drain().for_each(|(_, live)| live.shared.lock().close());
    }
}
