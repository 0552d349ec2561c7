//! How to run a fake: its options, and the login that it accepts.

use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::json;

use super::cassettes::Cassettes;
use super::error::Error;
use super::route::Route;
use super::rules::{LENGTH_LIMIT, Strictness};
use crate::replay::{Fault, Timing};

/// How to run a fake.
#[derive(Clone, Debug)]
pub struct Options {
    /// What it answers from.
    pub cassettes: Cassettes,
    /// What it does about a broken rule.
    pub rules: Strictness,
    /// The server that carries it.
    pub front: Front,
    /// Where it listens. Its object store takes a free port at the same address.
    pub listen: SocketAddr,
    /// Keeps all traffic for [`Fake::traffic`](super::Fake::traffic). Without it, memory stays
    /// flat and broken rules go to the log.
    pub journal: bool,
    /// The value of the `token` cookie that it accepts.
    pub token: String,
    /// Whether it waits out the recorded gaps between chunks.
    pub timing: Timing,
    /// The most characters that a prompt may have.
    pub length_limit: usize,
    /// Faults for every client.
    pub faults: Vec<Injected>,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cassettes: Cassettes::builtin(),
            rules: Strictness::Strict,
            front: Front::Hyper,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            journal: true,
            // The last second of 2099.
            token: token(USER_ID, 4_102_444_799),
            timing: Timing::None,
            length_limit: LENGTH_LIMIT,
            faults: Vec::new(),
            _non_exhaustive: (),
        }
    }
}

/// The server in front of the engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Front {
    /// Keeps chunk boundaries, gaps, stalls and cut connections.
    #[default]
    Hyper,
    /// Sends each reply whole, and keeps every request in memory.
    Wiremock,
}

/// A fault and what it spoils, written `FAULT` or `ROUTE=FAULT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Injected {
    /// Every reply on this route. With none, the first connection that carries each answer.
    pub route: Option<Route>,
    /// What goes wrong.
    pub fault: Fault,
}

impl FromStr for Injected {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (route, fault) =
            text.split_once('=').map_or((None, text), |(route, fault)| (Some(route), fault));
        let route = route.map(Route::from_str).transpose();
        Ok(Self {
            route: route.map_err(|error| Error::Fault(error.to_string()))?,
            fault: Fault::from_str(fault).map_err(|error| Error::Fault(error.to_string()))?,
        })
    }
}

/// The made-up account behind the default token.
pub const USER_ID: &str = "7ab7a9e0-5eed-4000-8000-00000000a11c";

/// A made-up JWT for the account `user_id`, which expires at `exp` in Unix seconds.
pub fn token(user_id: &str, exp: i64) -> String {
    let claims = json!({
        "sub": user_id, "id": user_id, "iss": "https://fake.tabtape.invalid", "scope": "tab",
        "iat": exp.saturating_sub(7 * 24 * 60 * 60).min(1_767_225_600), "exp": exp,
    });
    let parts = [r#"{"alg":"RS256","typ":"JWT"}"#, &claims.to_string(), "not a signature"];
    parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
}
