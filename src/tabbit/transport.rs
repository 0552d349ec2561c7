//! Bytes to and from the network: timed out on silence, shown to a tap, and decompressed.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt};
use http::{HeaderMap, StatusCode};
use hyper::body::Body;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tokio_util::io::{ReaderStream, StreamReader};
use url::Url;

use super::Error;
use crate::net::{client, encoding};
use crate::text::quoted;

/// The longest reply that is read whole.
const MAX_BODY: usize = 16 << 20;
/// How much of a burst is passed on at a time.
const MAX_BATCH: usize = 64 << 10;

/// Watches every exchange, exactly as it is sent and received.
pub trait Tap: Send + Sync {
    /// A request is about to be sent. Its body is a user's file if its method is PUT.
    fn request(&self, request: &reqwest::Request) -> Box<dyn Tapped>;
}

/// The rest of one exchange. Dropping it before `finished` or `cut` means that it was left open.
pub trait Tapped: Send {
    fn head(&mut self, status: StatusCode, headers: &HeaderMap);
    fn chunk(&mut self, bytes: &Bytes);
    fn finished(self: Box<Self>);
    fn cut(self: Box<Self>);
}

pub(super) struct Transport {
    /// Indexed by whether the URL is on loopback, then by whether it is HTTPS.
    clients: [[OnceCell<reqwest::Client>; 2]; 2],
    tap: Option<Arc<dyn Tap>>,
}

impl Transport {
    pub fn new(tap: Option<Arc<dyn Tap>>) -> Self {
        Self { clients: Default::default(), tap }
    }

    /// Sends `request`, which errors call `route`. Its headers, and then each read, may take up to
    /// `silence`.
    pub async fn send(
        &self,
        request: reqwest::Request,
        route: &str,
        silence: Duration,
    ) -> Result<Response, Error> {
        let client = self.client(request.url()).await?;
        let mut tapped = self.tap.as_ref().map(|tap| tap.request(&request));
        let Ok(sent) = timeout(silence, client.execute(request)).await else {
            return Err(Error::Silence(silence));
        };
        let response = match sent {
            Ok(response) => http::Response::from(response),
            Err(error) => return Err(broken(error, tapped).on(route)),
        };
        let (head, body) = response.into_parts();
        if let Some(tapped) = &mut tapped {
            tapped.head(head.status, &head.headers);
        }
        let body = decompressed(RawBody { body, tapped }, &head.headers);
        Ok(Response {
            status: head.status,
            headers: head.headers,
            route: route.into(),
            body,
            silence,
        })
    }

    /// A client that could not be built is not kept: its certificates may be readable next time.
    async fn client(&self, url: &Url) -> Result<&reqwest::Client, Error> {
        let is_https = url.scheme() == "https";
        let slot = &self.clients[usize::from(client::is_loopback(url))][usize::from(is_https)];
        let build = || async {
            let builder = client::builder(url);
            let build = || builder.build().map_err(client::describe);
            if !is_https {
                return build();
            }
            // Reading the system's certificates is slow.
            tokio::task::spawn_blocking(build).await.map_err(|error| error.to_string())?
        };
        slot.get_or_try_init(|| Box::pin(build())).await.map_err(Error::Unreachable)
    }
}

/// A reply whose body is still arriving.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    route: String,
    body: BoxStream<'static, Result<Bytes, Error>>,
    silence: Duration,
}

impl Response {
    /// Waits for a chunk, and appends it to `bytes` along with any that are ready behind it.
    /// It never waits for those. Returns false at the end of the body.
    pub async fn read(&mut self, bytes: &mut Vec<u8>) -> Result<bool, Error> {
        let full = bytes.len() + MAX_BATCH;
        let first = timeout(self.silence, self.body.next()).await;
        let mut next = first.map_err(|_| Error::Silence(self.silence))?;
        while let Some(chunk) = next {
            bytes.extend_from_slice(&chunk.map_err(|error| error.on(&self.route))?);
            if bytes.len() >= full {
                return Ok(true);
            }
            // The connection's own task hands over one chunk each time that it runs.
            let_others_run().await;
            match self.body.next().now_or_never() {
                Some(ready) => next = ready,
                None => return Ok(true),
            }
        }
        Ok(false)
    }

    /// The whole body.
    pub async fn bytes(&mut self) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while self.read(&mut body).await? && body.len() <= MAX_BODY {}
        if body.len() > MAX_BODY {
            let fault = format!("the reply is over the limit of {MAX_BODY} bytes");
            return Err(Error::Protocol(fault).on(&self.route));
        }
        Ok(body)
    }

    /// The whole body, as JSON.
    pub async fn json<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        serde_json::from_slice(&self.bytes().await?)
            .map_err(|error| Error::malformed("the reply", &error).on(&self.route))
    }
}

/// A body as it comes off the network, which is how a tap sees it.
struct RawBody {
    body: reqwest::Body,
    tapped: Option<Box<dyn Tapped>>,
}

impl Stream for RawBody {
    type Item = Result<Bytes, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            Some(Ok(frame)) => {
                let chunk = frame.into_data().unwrap_or_default();
                if let Some(tapped) = &mut self.tapped {
                    tapped.chunk(&chunk);
                }
                Some(Ok(chunk))
            }
            Some(Err(error)) => Some(Err(broken(error, self.tapped.take()))),
            None => {
                self.tapped.take().into_iter().for_each(Tapped::finished);
                None
            }
        })
    }
}

/// Undoes a `Content-Encoding`. None is asked for, but an edge may apply one all the same.
fn decompressed(raw: RawBody, headers: &HeaderMap) -> BoxStream<'static, Result<Bytes, Error>> {
    let is_empty = raw.body.size_hint().exact() == Some(0);
    let Some(coding) = encoding::of(headers).filter(|_| !is_empty) else { return raw.boxed() };
    let encoded = StreamReader::new(raw.map_err(io::Error::other).fuse());
    let Some(decoder) = encoding::decoder(&coding, encoded) else {
        let fault = format!("the reply has the unknown encoding {}", quoted(&coding));
        return futures_util::stream::iter([Err(Error::Protocol(fault))]).boxed();
    };
    let explain = move |error: io::Error| {
        error.downcast().unwrap_or_else(|error| {
            Error::Protocol(format!("the reply is not valid {coding}: {error}"))
        })
    };
    ReaderStream::new(decoder).map_err(explain).boxed()
}

fn broken(error: reqwest::Error, tapped: Option<Box<dyn Tapped>>) -> Error {
    tapped.into_iter().for_each(Tapped::cut);
    let kind = if error.is_connect() { Error::Unreachable } else { Error::Transport };
    kind(client::describe(error))
}

/// Goes to the back of the run queue. tokio's `yield_now` would also poll for I/O, a system call.
async fn let_others_run() {
    let mut queued = false;
    poll_fn(|context| {
        if queued {
            return Poll::Ready(());
        }
        queued = true;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[cfg(test)]
mod tests;
