//! Decides from a request's head alone whether it is the relay's or the public site's.

use std::borrow::Cow;

use http::header::{AUTHORIZATION, CONTENT_TYPE, COOKIE, HOST, SEC_WEBSOCKET_PROTOCOL};
use http::uri::Authority;
use http::{HeaderMap, HeaderValue, Request};
use hyper::body::Body;

use crate::webproxy::capability::Host;
use crate::webproxy::frame::MAX_STREAM;
use crate::webproxy::session::LaneId;
use crate::webproxy::token::{Token, TokenKey};

/// The media type of every binary body (WP-43).
pub const OCTET_STREAM: &str = "application/octet-stream";
/// More than the URL and header values of any request that a bridge page makes.
const MAX_QUICK_HEAD: usize = 1024;

/// Knows every authentic secret.
pub struct Gate {
    pub host: Host,
    /// The path of the bridge page, which every endpoint lies under.
    pub prefix: String,
    /// In the order of the profiles.
    pub capabilities: Vec<Token>,
    pub key: TokenKey,
}

/// What a request that holds an authentic secret asks for.
#[derive(Debug)]
pub enum Route {
    Page { profile: usize },
    Create { token: Token },
    Delete { token: Token },
    Up { token: Token, lane: Option<LaneId>, sequence: u64 },
    Down { token: Token, lane: Option<LaneId>, cursor: u64 },
    Socket { token: Token, lane: LaneId },
    Misplaced,
}

impl Gate {
    /// `None` for a request with no authentic secret, which is the public site's (WP-12).
    pub fn route(&self, request: &Request<impl Body>) -> Option<Route> {
        match head_texts(request).map(|text| self.count_secrets(text)).sum() {
            0 => None,
            1 => Some(self.parse(request).unwrap_or(Route::Misplaced)),
            _ => Some(Route::Misplaced),
        }
    }

    /// Looks at every run of a token's length, with percent escapes undone and not (WP-25).
    fn count_secrets(&self, text: &[u8]) -> usize {
        let count = |text: &[u8]| {
            text.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte))
                .flat_map(|run| run.windows(Token::TEXT_LEN))
                .filter_map(Token::parse)
                .filter(|token| self.capabilities.contains(token) || self.key.signed(token))
                .count()
        };
        match percent_encoding::percent_decode(text).into() {
            Cow::Owned(decoded) => count(&decoded).max(count(text)),
            Cow::Borrowed(_) => count(text),
        }
    }

    fn parse(&self, request: &Request<impl Body>) -> Option<Route> {
        let uri = request.uri();
        let headers = request.headers();
        let host = uri.authority().map(Authority::as_str).or_else(|| single(headers, HOST))?;
        if !self.host.matches(host) {
            return None;
        }
        let is_bare = request.body().is_end_stream()
            && headers.get_all(CONTENT_TYPE).iter().all(|value| value.is_empty());
        let is_binary = single(headers, CONTENT_TYPE)
            .is_some_and(|kind| kind.eq_ignore_ascii_case(OCTET_STREAM));
        let bearer = || {
            let token = single(headers, AUTHORIZATION)?.strip_prefix("Bearer ")?;
            let is_alone = !headers.contains_key(COOKIE)
                && headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().count() < 2;
            Token::parse(token.as_bytes()).filter(|_| is_alone)
        };
        let number = |name| decimal(single(headers, name)?);
        let lane = single(headers, "x-lane-id").and_then(lane_id);
        let is_lane_valid = lane.is_some() || !headers.contains_key("x-lane-id");
        let path = uri.path().strip_prefix(&self.prefix)?;
        Some(match (request.method().as_str(), path, uri.query()) {
            ("GET", "", Some(query)) => {
                let capability = Token::parse(query.strip_prefix("bridge=")?.as_bytes())?;
                Route::Page {
                    profile: self.capabilities.iter().position(|known| *known == capability)?,
                }
            }
            ("POST", "api/v1/session", None) if is_binary => Route::Create { token: bearer()? },
            ("DELETE", "api/v1/session", None) if is_bare => Route::Delete { token: bearer()? },
            ("POST", "api/v1/up", None) if is_binary && is_lane_valid => {
                let sequence = number("x-up-seq").filter(|sequence| *sequence > 0)?;
                Route::Up { token: bearer()?, lane, sequence }
            }
            ("POST", "api/v1/down", None) if is_bare && is_lane_valid => {
                Route::Down { token: bearer()?, lane, cursor: number("x-down-cursor")? }
            }
            ("GET", "api/v1/ws", None) if is_bare && !headers.contains_key(AUTHORIZATION) => {
                subprotocol(single(headers, SEC_WEBSOCKET_PROTOCOL)?)?
            }
            _ => return None,
        })
    }
}

/// Whether [`Gate::route`] may take long. Each place in a head where a token could start costs a
/// signature check, and a stranger can send 16 KiB of such places.
pub fn is_slow_to_route(request: &Request<impl Body>) -> bool {
    head_texts(request).map(<[u8]>::len).sum::<usize>() > MAX_QUICK_HEAD
}

/// The parts of a head that are searched for secrets.
fn head_texts(request: &Request<impl Body>) -> impl Iterator<Item = &[u8]> {
    let uri = request.uri();
    let line = [uri.authority().map(Authority::as_str), Some(uri.path()), uri.query()];
    let values = request.headers().values().map(HeaderValue::as_bytes);
    line.into_iter().flatten().map(str::as_bytes).chain(values)
}

/// WP-144, WP-161.
fn subprotocol(offer: &str) -> Option<Route> {
    let (token, lane) = match offer.split_once('.')? {
        ("tproxy-v1", token) => (token, 0),
        ("tproxy-lane-v1", rest) => {
            let (token, lane) = rest.split_once('.')?;
            (token, lane_id(lane).filter(|lane| *lane != 0)?)
        }
        _ => return None,
    };
    Some(Route::Socket { token: Token::parse(token.as_bytes())?, lane })
}

/// The value of a header that comes exactly once.
pub fn single(headers: &HeaderMap, name: impl http::header::AsHeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn lane_id(text: &str) -> Option<LaneId> {
    decimal(text)?.try_into().ok().filter(|lane| *lane <= MAX_STREAM)
}

/// Digits alone, with no leading zero.
fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| text == "0" || !text.starts_with(['0', '+']))
}

#[cfg(test)]
mod tests {
    use super::{Request, is_slow_to_route};

    #[test]
    fn a_head_is_slow_to_route_when_its_url_and_values_pass_a_kibibyte() {
        for (length, is_slow) in [(0, false), (1019, false), (1020, true)] {
            let request = Request::get("/path").header("cookie", "A".repeat(length));
            assert_eq!(is_slow_to_route(&request.body(String::new()).unwrap()), is_slow);
        }
    }
}
