//! Keeps a redirect from leading a client to the live service.
//!
//! A client that was given a base URL follows `Location` wherever it points. So the recorder and
//! the player both point it back at themselves: at a plain path for the service that they stand
//! for, and at `/.tabtape/https/other.example/path` for any other.

use http::header::LOCATION;
use http::{HeaderMap, HeaderValue, StatusCode, Uri};

use crate::cassette::origin::Origin;

const ELSEWHERE: &str = "/.tabtape/";

/// The absolute URL that a path under `/.tabtape/` stands for.
pub(super) fn elsewhere(url: &Uri) -> Option<Uri> {
    let target = url.path_and_query().filter(|_| url.scheme().is_none())?;
    let (scheme, rest) = target.as_str().strip_prefix(ELSEWHERE)?.split_once('/')?;
    format!("{scheme}://{rest}").parse().ok()
}

/// Points a redirect back at this server, and returns the origin that it led to.
///
/// The reply came from `from`. This server's own root stands for the URL `base`.
pub(super) fn point_here(
    status: StatusCode,
    headers: &mut HeaderMap,
    from: Option<&Origin>,
    base: Option<&str>,
) -> Option<Origin> {
    let header = headers.get_mut(LOCATION).filter(|_| status.is_redirection())?;
    let location = String::from_utf8_lossy(header.as_bytes());
    let absolute = if location.starts_with("//") {
        format!("{}:{location}", from.map_or("https", Origin::scheme))
    } else if location.starts_with('/') {
        format!("{}{location}", from?)
    } else {
        location.into_owned()
    };
    let (origin, rest) = Origin::split(&absolute)?;
    let base = base.and_then(Origin::split).filter(|(base, _)| *base == origin);
    let under_base = base.and_then(|(_, path)| rest.strip_prefix(path.trim_end_matches('/')));
    let local = match under_base {
        Some(rest) if rest.is_empty() || rest.starts_with(['?', '#']) => format!("/{rest}"),
        // A client would take two slashes for the start of a host.
        Some(rest) if rest.starts_with('/') && !rest[1..].starts_with(['/', '\\']) => rest.into(),
        _ => format!("{ELSEWHERE}{}{rest}", origin.to_string().replacen("://", "/", 1)),
    };
    *header = HeaderValue::from_bytes(local.as_bytes()).ok()?;
    Some(origin)
}
