//! The relay: sockets and clocks around the protocol.
//!
//! ```text
//! serve -------> gate --+--> site                     no authentic secret
//!                       +--> page                     a capability
//!                       +--> api, socket --> backend  a token
//!                       +--> a local 404              a secret in the wrong place
//! ```

mod api;
mod backend;
mod connection;
pub mod files;
mod gate;
mod page;
mod response;
mod serve;
mod site;
mod socket;

use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use http::header::{CACHE_CONTROL, CONNECTION, RETRY_AFTER};
use http::{HeaderValue, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use self::connection::Connection;
use self::gate::{Gate, Route};
use self::response::{Response, not_found, reply};
pub use self::site::PublicSite;
use super::budget::{Pool, Usage};
use super::capability::{BasePath, Host};
use super::limits::Limits;
use super::lock;
use super::registry::{Profile, Registry};
use super::session::Refusal;
use super::token::TokenKey;
use crate::net::server;

/// Everything that a relay is told.
pub struct Config {
    /// Its public name.
    pub host: Host,
    /// The path that it serves under.
    pub base_path: BasePath,
    /// At least one, each with its own secret.
    pub profiles: Vec<Profile>,
    /// Signs its tokens.
    pub key: TokenKey,
    /// Answers everyone who has no secret.
    pub site: PublicSite,
    /// Without it the relay speaks plain HTTP, to a front proxy on loopback.
    pub tls: Option<TlsAcceptor>,
    /// Its timers and limits.
    pub limits: Limits,
}

/// A relay, ready to serve.
pub struct Relay {
    gate: Arc<Gate>,
    /// Lets one long head at a time be searched, so that a flood of them takes one core.
    slow_routing: Arc<Semaphore>,
    registry: Mutex<Registry>,
    pool: Arc<Pool>,
    site: PublicSite,
    tls: Option<TlsAcceptor>,
}

impl Relay {
    /// A relay with no sessions.
    pub fn new(Config { host, base_path, profiles, key, site, tls, limits }: Config) -> Arc<Self> {
        let capabilities =
            profiles.iter().map(|profile| profile.secret.capability(&host, &base_path)).collect();
        let pool = Pool::new(limits);
        Arc::new(Self {
            gate: Arc::new(Gate {
                host,
                prefix: base_path.prefix(),
                capabilities,
                key: key.clone(),
            }),
            slow_routing: Arc::new(Semaphore::new(1)),
            registry: Mutex::new(Registry::new(key, profiles, pool.clone())),
            pool,
            site,
            tls,
        })
    }

    /// Binds `address`. Plain HTTP would carry tokens in the clear, so it stays on loopback.
    pub fn listen(&self, address: std::net::SocketAddr) -> io::Result<TcpListener> {
        if self.tls.is_none() && !address.ip().is_loopback() {
            return Err(io::Error::other(format!(
                "cannot listen on {address} without TLS: give --tls-cert and --tls-key, or listen \
                 on 127.0.0.1 behind a front proxy"
            )));
        }
        // Each visit would be passed round and round until it held every connection.
        if matches!(self.site, PublicSite::Server(site) if site.address() == address) {
            return Err(io::Error::other(format!(
                "--site is the relay's own address, {address}: give --listen another port"
            )));
        }
        server::listen(address)
    }

    /// What its sessions hold right now.
    pub fn usage(&self) -> Usage {
        self.pool.usage()
    }

    async fn answer(&self, request: Request<Incoming>, connection: &Connection) -> Response {
        let (route, mut request) = self.route(request).await;
        let Some(route) = route else {
            return self.site.answer(request, connection).await;
        };
        let answered = match self.client_address(&request, connection.peer) {
            Some(address) => self.carry(route, &mut request, address, connection).await,
            None => Err(Refusal::Unknown),
        };
        let mut response = match answered {
            Ok(response) => response,
            Err(refusal) => self.refuse(refusal, request.into_body()).await,
        };
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }

    /// Asks the gate, on another thread if that may take long.
    async fn route(&self, request: Request<Incoming>) -> (Option<Route>, Request<Incoming>) {
        if !gate::is_slow_to_route(&request) {
            return (self.gate.route(&request), request);
        }
        let turn = self.slow_routing.clone().acquire_owned().await;
        let gate = self.gate.clone();
        let routing = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            (gate.route(&request), request)
        });
        match routing.await {
            Ok(routed) => routed,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The runtime is shutting down, and is about to drop this task too.
            Err(_) => std::future::pending().await,
        }
    }

    async fn carry(
        &self,
        route: Route,
        request: &mut Request<Incoming>,
        address: IpAddr,
        connection: &Connection,
    ) -> Result<Response, Refusal> {
        match route {
            Route::Page { profile } => {
                let issued = self.registry().issue(profile, address, Instant::now());
                let (bootstrap, mode) = issued.ok_or(Refusal::Unknown)?;
                Ok(page::render(&self.gate.host, &bootstrap, mode, self.limits().batch_bytes))
            }
            Route::Create { token } => self.create(&token, address, request.body_mut()).await,
            Route::Delete { token } => self.delete(&token),
            Route::Up { token, lane, sequence } => {
                self.upload(&token, lane, sequence, request.body_mut()).await
            }
            Route::Down { token, lane, cursor } => self.poll(&token, lane, cursor).await,
            Route::Socket { token, lane } => self.upgrade(&token, lane, request, connection),
            Route::Misplaced => Err(Refusal::Unknown),
        }
    }

    /// The address that limits count against. Only a front proxy may name another's (WP-28).
    fn client_address(&self, request: &Request<Incoming>, peer: IpAddr) -> Option<IpAddr> {
        if self.tls.is_some() || !request.headers().contains_key("x-forwarded-for") {
            return Some(peer);
        }
        gate::single(request.headers(), "x-forwarded-for")?.parse().ok()
    }

    async fn refuse(&self, refusal: Refusal, body: Incoming) -> Response {
        tracing::debug!("refused a request: {refusal}");
        let mut response = match refusal {
            Refusal::Busy => {
                reply(StatusCode::SERVICE_UNAVAILABLE, &[(RETRY_AFTER.as_str(), "1")], "")
            }
            Refusal::Unknown | Refusal::Violation(_) => not_found(),
        };
        // Closing on an unread body can reset the connection before the answer is read (WP-23).
        let mut body = Limited::new(body, 2 * self.limits().body_bytes);
        let drained = timeout(self.limits().body_deadline, async {
            while body.frame().await.transpose().ok()?.is_some() {}
            Some(())
        });
        if drained.await != Ok(Some(())) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    fn limits(&self) -> &Limits {
        self.pool.limits()
    }

    fn registry(&self) -> MutexGuard<'_, Registry> {
        lock(&self.registry)
    }
}
