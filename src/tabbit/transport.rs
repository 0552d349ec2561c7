//! Bytes to and from the network: timed out on silence, and shown to a tap.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use url::Url;

use super::Error;
use crate::net::client;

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
    clients: [[OnceLock<Result<reqwest::Client, Error>>; 2]; 2],
    tap: Option<Arc<dyn Tap>>,
}

impl Transport {
    pub fn new(tap: Option<Arc<dyn Tap>>) -> Self {
        Self { clients: Default::default(), tap }
    }

    /// Sends `request`. Its headers, and then each read, may take up to `silence`.
    pub async fn send(&self, request: reqwest::Request, silence: Duration) -> Result<Reply, Error> {
        let client = self.client(request.url())?;
        let mut tapped = self.tap.as_ref().map(|tap| tap.request(&request));
        let response = match timeout(silence, client.execute(request)).await {
            Ok(Ok(response)) => http::Response::from(response),
            Ok(Err(error)) => return Err(broken(error, tapped)),
            Err(_) => return Err(Error::Silence(silence)),
        };
        let (head, body) = response.into_parts();
        if let Some(tapped) = &mut tapped {
            tapped.head(head.status, &head.headers);
        }
        Ok(Reply { status: head.status, headers: head.headers, body, tapped, silence })
    }

    fn client(&self, url: &Url) -> Result<&reqwest::Client, Error> {
        let slot = &self.clients[usize::from(client::is_loopback(url))]
            [usize::from(url.scheme() == "https")];
        let build = || {
            client::builder(url)
                .build()
                .map_err(|error| Error::Unreachable(client::describe(error)))
        };
        slot.get_or_init(build).as_ref().map_err(Error::clone)
    }
}

/// A reply whose body is still arriving.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: reqwest::Body,
    tapped: Option<Box<dyn Tapped>>,
    silence: Duration,
}

impl Reply {
    /// Waits for a chunk, and appends it to `bytes` along with any that are ready behind it.
    /// It never waits for those. Returns false at the end of the body.
    pub async fn read(&mut self, bytes: &mut Vec<u8>) -> Result<bool, Error> {
        let (silence, full) = (self.silence, bytes.len() + MAX_BATCH);
        let mut next = timeout(silence, self.chunk()).await.map_err(|_| Error::Silence(silence))?;
        while let Some(chunk) = next? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() >= full {
                return Ok(true);
            }
            // The connection's own task hands over one chunk each time that it runs.
            let_others_run().await;
            match self.chunk().now_or_never() {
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
            return Err(Error::Protocol(format!("a reply is over the limit of {MAX_BODY} bytes")));
        }
        Ok(body)
    }

    /// The whole body, as JSON. `what` names it in an error.
    pub async fn json<T: DeserializeOwned>(&mut self, what: &str) -> Result<T, Error> {
        serde_json::from_slice(&self.bytes().await?).map_err(|error| Error::malformed(what, &error))
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        match Pin::new(&mut self.body).frame().await {
            Some(Ok(frame)) => {
                let chunk = frame.into_data().unwrap_or_default();
                if let Some(tapped) = &mut self.tapped {
                    tapped.chunk(&chunk);
                }
                Ok(Some(chunk))
            }
            Some(Err(error)) => Err(broken(error, self.tapped.take())),
            None => {
                self.tapped.take().into_iter().for_each(Tapped::finished);
                Ok(None)
            }
        }
    }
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
        if std::mem::replace(&mut queued, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
