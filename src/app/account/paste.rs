//! Finds the login in what the user pasted: a Cookie header, a token, curl commands or a HAR file.
//!
//! No error here quotes the text.

use anyhow::{Context, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use super::curl::{self, Request};
use crate::cassette::{self, har};
use crate::tabbit::{Cookie, Origin, Version};

/// The longest text other than a HAR file, in bytes.
pub const MAX_TEXT: usize = 32 << 20;

/// A login that a text holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pasted {
    /// Where the browser sent it, if the text says.
    pub origin: Option<Origin>,
    /// The cookie.
    pub cookie: Cookie,
    /// The browser's version, if the text says.
    pub version: Option<Version>,
}

/// The last login for each origin in `bytes`. There is at least one.
pub fn parse(bytes: &[u8]) -> anyhow::Result<Vec<Pasted>> {
    let text = str::from_utf8(bytes).context("this is not UTF-8 text; save it as UTF-8")?;
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if text.starts_with('{') {
        return logins(har::requests(bytes)?.into_iter().map(from_har)).context(
            "no request in the HAR file has a `token` cookie; browsers leave cookies out unless \
             you export the HAR \"with sensitive data\"",
        );
    }
    ensure!(text.len() <= MAX_TEXT, "the text is over the limit of {MAX_TEXT} bytes");
    if curl::is_command(text) {
        return logins(curl::parse(text)?).context(
            "the curl command has no `token` cookie; copy a request to Tabbit, \
             made while signed in",
        );
    }
    Ok(vec![Pasted { origin: None, cookie: cookie(text)?, version: None }])
}

/// A bare token, or a Cookie header with or without its name, alone or among other headers.
pub fn cookie(text: &str) -> anyhow::Result<Cookie> {
    ensure!(!text.trim().is_empty(), "the text is empty");
    let lines = || text.lines().map(|line| unquoted(line.trim()));
    let header = |line| match after(line, "cookie:") {
        Some(value) => Some(unquoted(value)),
        // Another header, such as a Referer, may have `token=` in it too.
        None => line.split('=').next().filter(|name| !name.contains([':', ' '])).map(|_| line),
    };
    if let Some(cookie) = lines().filter_map(header).find_map(|header| header.parse().ok()) {
        return Ok(cookie);
    }
    let token =
        lines().map(|line| after(line, "bearer ").unwrap_or(line)).find(|line| is_jwt(line));
    let token = token.ok_or_else(|| {
        anyhow!(
            "no `token` cookie was found; give a whole Cookie header, the token itself, \
             a \"Copy as cURL\" command or a HAR file"
        )
    })?;
    Ok(format!("token={token}").parse()?)
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// What follows `prefix`, in any letter case.
fn after<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then(|| rest.trim())
}

/// Anything else on the clipboard, a password perhaps, must not be sent off as a token.
fn is_jwt(text: &str) -> bool {
    let is_base64 =
        |character: char| character.is_ascii_alphanumeric() || "-_=.".contains(character);
    text.starts_with("eyJ") && text.split('.').count() == 3 && text.chars().all(is_base64)
}

fn from_har(request: cassette::Request) -> Request {
    let headers = request.headers.iter().map(|(name, value)| {
        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
    });
    Request { url: request.url.to_string(), headers: headers.collect() }
}

fn logins(requests: impl IntoIterator<Item = Request>) -> Option<Vec<Pasted>> {
    let mut by_origin = std::collections::HashMap::<_, Pasted>::new();
    for mut login in requests.into_iter().filter_map(|request| login(&request)) {
        // Only some routes are sent the version, so an earlier request may be the one that has it.
        login.version = login.version.or_else(|| by_origin.remove(&login.origin)?.version);
        by_origin.insert(login.origin.clone(), login);
    }
    (!by_origin.is_empty()).then(|| by_origin.into_values().collect())
}

fn login(request: &Request) -> Option<Pasted> {
    let values = |wanted: &'static str| {
        let headers = request.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
        headers.map(|(_, value)| value.as_str())
    };
    let version =
        |context| str::from_utf8(&BASE64_STANDARD.decode(context).ok()?).ok()?.parse().ok();
    Some(Pasted {
        // HTTP/2 may send each cookie as a header of its own.
        cookie: values("cookie").collect::<Vec<_>>().join("; ").parse().ok()?,
        origin: Some(Url::parse(&request.url).ok()?.origin().ascii_serialization().parse().ok()?),
        version: values("x-req-ctx").find_map(version),
    })
}
