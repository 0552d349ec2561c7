//! Which web pages may call the gateway from a browser. Each of them still needs the key.

use std::str::FromStr;

use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, header};
use url::{Host, Url};

use super::error::{Error, Kind};
use crate::text::quoted;

/// An origin that is allowed besides this machine's pages and apps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AllowedOrigin {
    Any,
    /// As a browser writes it.
    One(String),
}

impl FromStr for AllowedOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "*" => Ok(Self::Any),
            // What a page opened from a file sends, and any sandboxed frame too.
            "null" => Ok(Self::One("null".into())),
            url => match Url::parse(url).map(|url| url.origin()) {
                Ok(origin) if origin.is_tuple() => Ok(Self::One(origin.ascii_serialization())),
                _ => Err("it must be an origin such as https://chat.example.com, `null` or `*`"),
            },
        }
    }
}

/// Whether this is a browser asking if it may send a request. It never has the key.
pub fn is_preflight(request: &Parts) -> bool {
    request.method == Method::OPTIONS && request.headers.contains_key(header::ORIGIN)
}

/// The request's `Origin`, if it has one. It is an error if that is not allowed.
pub fn origin<'a>(
    request: &'a Parts,
    allowed: &[AllowedOrigin],
) -> Result<Option<&'a HeaderValue>, Error> {
    let Some(value) = request.headers.get(header::ORIGIN) else { return Ok(None) };
    let origin = String::from_utf8_lossy(value.as_bytes());
    let allows = |allowed: &AllowedOrigin| match allowed {
        AllowedOrigin::Any => true,
        AllowedOrigin::One(one) => *one == origin,
    };
    if is_local(&origin) || allowed.iter().any(allows) {
        return Ok(Some(value));
    }
    let why = format!(
        "pages at {} may not call this gateway without `serve --allow-origin`",
        quoted(&origin)
    );
    Err(Kind::ForeignOrigin.because(why))
}

/// A page on loopback, or an app or extension, which has a scheme of its own.
fn is_local(origin: &str) -> bool {
    let Ok(url) = Url::parse(origin) else { return false };
    match url.host() {
        _ if !url.origin().is_tuple() => true,
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Lets the page that sent `request` read the reply, if its origin is allowed.
pub fn grant(request: &Parts, allowed: &[AllowedOrigin], reply: &mut HeaderMap) {
    let Ok(Some(origin)) = origin(request, allowed) else { return };
    reply.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
    reply.append(header::VARY, HeaderValue::from_static("origin"));
    let mut set = |name, value| reply.insert(name, HeaderValue::from_static(value));
    if !is_preflight(request) {
        set("access-control-expose-headers", "*");
        return;
    }
    set("access-control-allow-methods", "GET, POST, DELETE");
    set("access-control-allow-private-network", "true");
    set("access-control-max-age", "600");
    // The SDKs send many headers of their own, and `*` would not cover `Authorization`.
    if let Some(names) = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        reply.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
}
