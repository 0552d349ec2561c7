//! The public site, which is all that a visitor without a secret ever sees.

use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use futures_util::TryStreamExt;
use http::header::{CONNECTION, CONTENT_LENGTH, COOKIE, HOST, UPGRADE};
use http::{HeaderValue, Method, Request, StatusCode, Uri, Version};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::fs::File;
use tokio::net::TcpStream;
use tokio_util::io::ReaderStream;

use super::connection::Connection;
use super::response::{Response, not_found, reply};
use crate::net::BoxError;
use crate::webproxy::registry::Backend;

/// Where requests without an authentic secret go.
#[derive(Clone, Debug, Default)]
pub enum PublicSite {
    /// Nowhere: each gets a plain 404.
    #[default]
    Empty,
    /// Static files.
    Folder(PathBuf),
    /// A web server on loopback.
    Server(Backend),
}

impl FromStr for PublicSite {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if Path::new(text).is_dir() {
            return Ok(Self::Folder(text.into()));
        }
        let address = text.strip_prefix("http://").unwrap_or(text).trim_end_matches('/');
        address.parse().map(Self::Server).map_err(|_| {
            "the site is a folder that exists, or a server such as http://127.0.0.1:3000".into()
        })
    }
}

impl PublicSite {
    pub(super) async fn answer(&self, request: Request<Incoming>, client: &Connection) -> Response {
        match self {
            Self::Empty => not_found(),
            Self::Folder(_) if ![Method::GET, Method::HEAD].contains(request.method()) => {
                reply(StatusCode::METHOD_NOT_ALLOWED, &[("allow", "GET, HEAD")], "")
            }
            Self::Folder(root) => file(root, request.uri()).await.unwrap_or_else(not_found),
            Self::Server(server) => forward(*server, request, client).await.unwrap_or_else(|why| {
                tracing::warn!("the public site at {} failed: {why}", server.address());
                reply(StatusCode::BAD_GATEWAY, &[], "")
            }),
        }
    }
}

/// Nothing above `root` is served, and nothing hidden but `.well-known`.
async fn file(root: &Path, uri: &Uri) -> Option<Response> {
    let decoded = percent_encoding::percent_decode_str(uri.path()).decode_utf8().ok()?;
    let relative = Path::new(decoded.strip_prefix('/')?);
    let is_public = |part| {
        matches!(part, Component::Normal(name)
            if name == ".well-known" || !name.as_encoded_bytes().starts_with(b"."))
    };
    let mut path = relative.components().all(is_public).then(|| root.join(relative))?;
    if tokio::fs::metadata(&path).await.ok()?.is_dir() {
        if !uri.path().ends_with('/') {
            // The page's relative links need the slash.
            let location = format!("./{}/", uri.path().rsplit('/').next()?);
            return Some(reply(StatusCode::MOVED_PERMANENTLY, &[("location", &location)], ""));
        }
        path.push("index.html");
    }
    let length = tokio::fs::metadata(&path).await.ok().filter(|found| found.is_file())?.len();
    let chunks = ReaderStream::with_capacity(File::open(&path).await.ok()?, 64 << 10);
    let kind = mime_guess::from_path(&path).first_or_octet_stream();
    let mut response = reply(StatusCode::OK, &[("content-type", kind.as_ref())], "");
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    let body = StreamBody::new(chunks.map_ok(Frame::data));
    Some(response.map(|_| BodyExt::boxed(body)))
}

/// Passes a request on as it came (WP-14), upgrades included, on a connection of its own.
async fn forward(
    server: Backend,
    mut request: Request<Incoming>,
    client: &Connection,
) -> Result<Response, BoxError> {
    if request.version() == Version::HTTP_2 {
        downgrade(&mut request)?;
    }
    let upgrade = request.headers().contains_key(UPGRADE).then(|| hyper::upgrade::on(&mut request));
    let tcp = TcpStream::connect(server.address()).await?;
    tcp.set_nodelay(true)?;
    let (mut sender, connection) =
        http1::Builder::new().preserve_header_case(true).handshake(TokioIo::new(tcp)).await?;
    tokio::spawn(connection.with_upgrades());
    let mut response = sender.send_request(request).await?;
    match upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        Some(near) => {
            let far = hyper::upgrade::on(&mut response);
            client.continue_as(async {
                if let Ok((near, far)) = tokio::try_join!(near, far) {
                    let mut near = TokioIo::new(near);
                    let mut far = TokioIo::new(far);
                    let _ = tokio::io::copy_bidirectional(&mut near, &mut far).await;
                }
            });
        }
        None => {
            // These describe the site's connection, not the client's.
            *response.version_mut() = Version::HTTP_11;
            response.headers_mut().remove(CONNECTION);
            response.headers_mut().remove("keep-alive");
        }
    }
    Ok(response.map(|body| body.map_err(std::io::Error::other).boxed()))
}

/// Spells an HTTP/2 request in HTTP/1.1 (RFC 9113, sections 8.2.3 and 8.3.1).
fn downgrade(request: &mut Request<Incoming>) -> Result<(), BoxError> {
    let uri = request.uri().clone().into_parts();
    *request.version_mut() = Version::HTTP_11;
    *request.uri_mut() = uri.path_and_query.map(Uri::from).unwrap_or_default();
    let headers = request.headers_mut();
    if let Some(authority) = uri.authority {
        headers.insert(HOST, authority.as_str().parse()?);
    }
    let crumbs: Vec<_> = headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
    if crumbs.len() > 1 {
        headers.insert(COOKIE, crumbs.join(&b"; "[..]).try_into()?);
    }
    Ok(())
}
