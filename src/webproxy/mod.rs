//! The Telegram WEB proxy protocol, v1: MTProxy streams carried over HTTPS or WebSockets.
//!
//! ```text
//! app <-- boundary --> bridge page <-- carrier --> relay <-- TCP --> backend (MTProxy)
//! ```
//!
//! Only [`relay`] has sockets and clocks. The other modules are the protocol itself, written once
//! for all four carriers. `WP-n` names a requirement in `conformance/webproxy`.

pub mod budget;
pub mod capability;
pub mod frame;
mod ledger;
pub mod limits;
mod rate;
pub mod registry;
pub mod relay;
pub mod session;
pub mod token;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;

/// How frames travel between the bridge page and the relay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(try_from = "String")]
pub enum Mode {
    /// Numbered uploads and one long poll, shared by all streams
    #[default]
    Https,
    /// Numbered uploads and a long poll for each stream
    HttpsLanes,
    /// One WebSocket, shared by all streams
    Websocket,
    /// A WebSocket for each stream
    WebsocketLanes,
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 4] =
        [Self::Https, Self::HttpsLanes, Self::Websocket, Self::WebsocketLanes];

    /// Whether each stream has a carrier channel of its own.
    pub fn has_lanes(self) -> bool {
        matches!(self, Self::HttpsLanes | Self::WebsocketLanes)
    }

    /// Whether the carrier is WebSockets rather than uploads and polls.
    pub fn has_sockets(self) -> bool {
        matches!(self, Self::Websocket | Self::WebsocketLanes)
    }
}

/// Takes any letter case, as people type it in a file.
impl TryFrom<String> for Mode {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        clap::ValueEnum::from_str(&name, true)
            .map_err(|_| "a mode is https, https-lanes, websocket or websocket-lanes")
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Https => "https",
            Self::HttpsLanes => "https-lanes",
            Self::Websocket => "websocket",
            Self::WebsocketLanes => "websocket-lanes",
        })
    }
}

/// Takes a lock even after a panic, so that one broken session cannot stop the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
