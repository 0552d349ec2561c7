//! The protocol's six requests as a correct client writes them, and the way to a session.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use regex::Regex;
use sha2::Sha256;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;

use super::wire::{self, Id};
use super::{Ask, Endpoint};
use crate::conformance::webproxy::stop::{Stop, require};

pub const BINARY: &str = "application/octet-stream";

impl Endpoint {
    /// The capability that this secret would have if the relay had no base path.
    pub fn root_capability(&self, secret: &[u8]) -> String {
        capability(secret, &self.host, "")
    }

    /// The capability of the secret with these bytes.
    pub fn capability(&self, secret: &[u8]) -> String {
        capability(secret, &self.host, &self.base_path)
    }

    /// The path of the page, which every endpoint lies under.
    pub fn base(&self) -> String {
        if self.base_path.is_empty() { "/".into() } else { format!("/{}/", self.base_path) }
    }

    pub fn page(&self, capability: &str) -> Ask {
        self.ask("GET", &format!("?bridge={capability}"))
    }

    pub fn create(&self, bootstrap: &str) -> Ask {
        let ask = self.api("POST", "session", bootstrap).with("Content-Type", BINARY);
        Ask { body: wire::frame(wire::HELLO, 0, &[1]).into(), ..ask }
    }

    pub fn delete(&self, session: &str) -> Ask {
        self.api("DELETE", "session", session)
    }

    pub fn up(&self, session: &str, lane: Option<Id>, sequence: u64, body: Bytes) -> Ask {
        let ask = self.api("POST", "up", session).with("Content-Type", BINARY);
        Ask { body, ..on_lane(ask, lane).with("X-Up-Seq", sequence) }
    }

    pub fn down(&self, session: &str, lane: Option<Id>, cursor: u64) -> Ask {
        on_lane(self.api("POST", "down", session), lane).with("X-Down-Cursor", cursor)
    }

    pub fn upgrade(&self, session: &str, lane: Option<Id>) -> Ask {
        let protocol = match lane {
            Some(lane) => format!("tproxy-lane-v1.{session}.{lane}"),
            None => format!("tproxy-v1.{session}"),
        };
        (self.ask("GET", "api/v1/ws").with("Origin", format!("https://{}", self.host)))
            .with("Connection", "Upgrade")
            .with("Upgrade", "websocket")
            .with("Sec-WebSocket-Version", 13)
            .with("Sec-WebSocket-Key", generate_key())
            .with("Sec-WebSocket-Protocol", protocol)
    }

    fn api(&self, method: &str, path: &str, token: &str) -> Ask {
        self.ask(method, &format!("api/v1/{path}"))
            .with("Origin", format!("https://{}", self.host))
            .with("Authorization", format!("Bearer {token}"))
    }

    fn ask(&self, method: &str, target: &str) -> Ask {
        let method = method.to_owned();
        let target = self.base() + target;
        Ask { method, target, headers: Vec::new(), body: Bytes::new() }.with("Host", &self.host)
    }

    /// Loads the page, for its bootstrap token.
    pub async fn load(&self, capability: &str) -> Result<String, Stop> {
        let page = self.exchange(&self.page(capability)).await?;
        require!(page.status == 200, "the page request got {}", page.status);
        let html = String::from_utf8_lossy(&page.body);
        require!(html.contains("<script"), "the page request got no bridge page: it has no script");
        self.bootstrap_in(&html, capability).ok_or_else(|| {
            Stop::Untestable(
                "no bootstrap token is seen in the page; set `bootstrap_pattern`".into(),
            )
        })
    }

    /// The protocol does not say how the page holds its token, so this tries the likeliest ways.
    pub fn bootstrap_in(&self, html: &str, capability: &str) -> Option<String> {
        static USUAL: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [r#"bootstrap="([A-Za-z0-9_-]+)""#, r#"["'`]([A-Za-z0-9_-]{43})["'`]"#]
                .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let matches = self
            .bootstrap_pattern
            .iter()
            .chain(&*USUAL)
            .flat_map(|pattern| pattern.captures_iter(html));
        let mut tokens = matches.filter_map(|groups| Some(groups.get(1)?.as_str()));
        tokens.find(|token| *token != capability).map(str::to_owned)
    }
}

fn capability(secret: &[u8], host: &str, base_path: &str) -> String {
    let lines: &[&str] = match base_path {
        "" => &["tdesktop-web-proxy-bridge-v1", host],
        _ => &["tdesktop-web-proxy-bridge-v2", host, base_path],
    };
    let mut mac = Hmac::<Sha256>::new_from_slice(secret).expect("any key will do");
    mac.update(lines.join("\n").as_bytes());
    URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes())
}

fn on_lane(ask: Ask, lane: Option<Id>) -> Ask {
    match lane {
        Some(lane) => ask.with("X-Lane-ID", lane),
        None => ask,
    }
}
