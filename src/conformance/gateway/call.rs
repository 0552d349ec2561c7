//! One request to the target, read in the background so that a case can act while it is open.

use std::error::Error as _;
use std::io;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Method, StatusCode};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::conformance::{Error, Failure};
use crate::net::client::describe;
use crate::platform::files::is_shortage;

/// A target that sends more than this is not answering any case.
const MAX_REPLY_BYTES: usize = 32 << 20;
/// How much of such a reply is kept for the report.
const SAMPLE_BYTES: usize = 2_000;
/// Between the pieces of a split request, so that the target reads each by itself.
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Debug)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The offsets in `body` at which the sending pauses, in order.
    pub breaks: Vec<usize>,
}

/// As much of the reply as has come.
#[derive(Debug, Default)]
pub struct Received {
    pub head: Option<(StatusCode, HeaderMap)>,
    pub body: Vec<u8>,
    /// When the latest of it came.
    pub latest: Option<Instant>,
    /// How it ended: in order, or with this transport error.
    pub end: Option<Result<(), String>>,
    is_too_large: bool,
    /// It was the harness that ran out of sockets or memory.
    is_shortage: bool,
}

/// Dropping it closes the connection.
pub struct Call {
    pub request: Request,
    pub sent: Instant,
    pub reply: watch::Receiver<Received>,
    reader: AbortOnDropHandle<()>,
}

impl Call {
    pub fn send(client: &reqwest::Client, request: Request) -> Self {
        let Request { method, url, headers, body, breaks } = &request;
        let sending = client.request(method.clone(), url.clone()).headers(headers.clone());
        let sending = if breaks.is_empty() {
            sending.body(body.clone())
        } else {
            sending.header(CONTENT_LENGTH, body.len()).body(in_pieces(body, breaks))
        };
        let (sender, reply) = watch::channel(Received::default());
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
    /// It is an error if the harness could not even connect, for want of a socket.
    pub fn check(&self) -> Result<Option<Failure>, Error> {
        let reply = self.reply.borrow();
        match &reply.end {
            Some(Err(cause)) if reply.is_shortage => Err(Error::harness(cause)),
            Some(Err(cause)) if reply.is_too_large => Ok(Some(Failure::new(cause))),
            _ => Ok(None),
        }
    }

    /// Waits until the reply has ended, or the call was left.
    pub async fn end(&self) {
        self.reply.clone().wait_for(|reply| reply.end.is_some()).await.ok();
    }
}

fn in_pieces(body: &Bytes, breaks: &[usize]) -> reqwest::Body {
    let edges = [&[0], breaks, &[body.len()]].concat();
    let pieces = Vec::from_iter(edges.windows(2).map(|edges| body.slice(edges[0]..edges[1])));
    reqwest::Body::wrap_stream(stream::iter(pieces).enumerate().then(|(index, piece)| async move {
        if index > 0 {
            tokio::time::sleep(PAUSE).await;
        }
        Ok::<_, io::Error>(piece)
    }))
}

async fn read(
    sending: reqwest::RequestBuilder,
    reply: &watch::Sender<Received>,
) -> Result<(), String> {
    let mut response = sending.send().await.map_err(|error| {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        let is_ours = causes.any(|cause| cause.downcast_ref().is_some_and(is_shortage));
        reply.send_modify(|reply| reply.is_shortage = is_ours);
        describe(error)
    })?;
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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use http_body_util::BodyExt;

    use super::*;

    #[tokio::test]
    async fn a_split_body_pauses_before_each_piece_but_the_first() {
        let mut body = in_pieces(&Bytes::from("abcdef"), &[1, 4]);
        let first = body.frame().now_or_never().expect("the first piece is ready at once");
        assert_eq!(first.unwrap().unwrap().into_data().unwrap(), "a");
        for piece in ["bcd", "ef"] {
            assert!(body.frame().now_or_never().is_none(), "no pause before {piece}");
            assert_eq!(body.frame().await.unwrap().unwrap().into_data().unwrap(), piece);
        }
        assert!(body.frame().await.is_none());
    }
}
