//! One request to the target, read in the background so that a case can act while it is open.

use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::conformance::Failure;
use crate::net::client::describe;

/// A target that sends more than this is not answering any case.
const MAX_REPLY_BYTES: usize = 32 << 20;
/// How much of such a reply is kept for the report.
const SAMPLE_BYTES: usize = 2_000;

#[derive(Debug)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// As much of the reply as has come.
#[derive(Debug, Default)]
pub struct Reply {
    pub head: Option<(StatusCode, HeaderMap)>,
    pub body: Vec<u8>,
    /// When the latest of it came.
    pub latest: Option<Instant>,
    /// How it ended: in order, or with this transport error.
    pub end: Option<Result<(), String>>,
    is_too_large: bool,
}

/// Dropping it closes the connection.
pub struct Call {
    pub request: Request,
    pub sent: Instant,
    pub reply: watch::Receiver<Reply>,
    reader: AbortOnDropHandle<()>,
}

impl Call {
    pub fn send(client: &reqwest::Client, request: Request) -> Self {
        let Request { method, url, headers, body } = &request;
        let sending =
            client.request(method.clone(), url.clone()).headers(headers.clone()).body(body.clone());
        let (sender, reply) = watch::channel(Reply::default());
        let sent = Instant::now();
        let reader = tokio::spawn(async move {
            let end = read(sending, &sender).await;
            sender.send_modify(|reply| reply.end = Some(end));
        });
        Self { request, sent, reply, reader: AbortOnDropHandle::new(reader) }
    }

    /// Closes the connection, as a client that has lost interest does.
    pub fn leave(&self) {
        self.reader.abort();
    }

    pub fn has_ended(&self) -> bool {
        self.reply.borrow().end.is_some()
    }

    /// The failure of a reply that was too large to read, whatever its start would have matched.
    pub fn overflow(&self) -> Option<Failure> {
        let reply = self.reply.borrow();
        reply.end.as_ref()?.as_ref().err().filter(|_| reply.is_too_large).map(Failure::new)
    }

    /// Waits until the reply has ended, or the call was left.
    pub async fn end(&self) {
        self.reply.clone().wait_for(|reply| reply.end.is_some()).await.ok();
    }
}

async fn read(
    sending: reqwest::RequestBuilder,
    reply: &watch::Sender<Reply>,
) -> Result<(), String> {
    let mut response = sending.send().await.map_err(describe)?;
    reply.send_modify(|reply| {
        reply.head = Some((response.status(), response.headers().clone()));
        reply.latest = Some(Instant::now());
    });
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if reply.borrow().body.len() + chunk.len() > MAX_REPLY_BYTES {
            reply.send_modify(|reply| {
                reply.body.truncate(SAMPLE_BYTES);
                reply.is_too_large = true;
            });
            return Err(format!("the reply is over the limit of {} MiB", MAX_REPLY_BYTES >> 20));
        }
        reply.send_modify(|reply| {
            reply.body.extend_from_slice(&chunk);
            reply.latest = Some(Instant::now());
        });
    }
    Ok(())
}
