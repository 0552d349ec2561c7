//! One request to the target, read in the background so that a case can act while it is open.

use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::net::client::describe;

/// A target that sends more than this is not answering any case.
const MAX_REPLY_BYTES: usize = 32 << 20;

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
    pub head: Option<(Instant, StatusCode, HeaderMap)>,
    pub body: Vec<u8>,
    /// When each read came, and how long the body was after it.
    pub reads: Vec<(Instant, usize)>,
    /// How it ended: in order, or with this transport error.
    pub end: Option<Result<(), String>>,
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
    let head = (Instant::now(), response.status(), response.headers().clone());
    reply.send_modify(|reply| reply.head = Some(head));
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if reply.borrow().body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(format!("the reply is over the limit of {MAX_REPLY_BYTES} bytes"));
        }
        reply.send_modify(|reply| {
            reply.body.extend_from_slice(&chunk);
            reply.reads.push((Instant::now(), reply.body.len()));
        });
    }
    Ok(())
}
