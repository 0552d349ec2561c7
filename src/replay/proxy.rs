//! A reverse proxy that passes each chunk on as it arrives, and shows it to a recorder.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, HOST, UPGRADE};
use http::{StatusCode, Uri};
use http_body_util::{BodyExt, Either};
use hyper::body::{Body, Frame};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::playback::Cutter;
use super::player::own_reply;
use super::recorder::lock;
use super::{Playback, Recorder, Recording, play, remove_connection_headers};
use crate::cassette::{Ending, MAX_BODY_BYTES, Request, fields};
use crate::net::{self, BoxError};

/// A client often hangs up at the last event. The reply has this long to end before it is "open".
const LINGER: Duration = Duration::from_secs(1);

/// A reply from the upstream, or one of the proxy's own.
pub(super) type Reply = http::Response<Either<Relayed, Playback>>;

/// Forwards requests to one service, and records them.
#[derive(Clone)]
pub struct Proxy {
    client: reqwest::Client,
    /// The upstream's URL, with no slash at its end.
    base: Arc<str>,
    recorder: Recorder,
}

impl Proxy {
    /// A proxy to `upstream`. Its path, if it has one, goes before each request's.
    pub fn new(upstream: &Url, recorder: Recorder) -> io::Result<Self> {
        Self::upstream(upstream.as_str())?;
        let client = net::client::builder(upstream).build().map_err(io::Error::other)?;
        Ok(Self { client, base: upstream.as_str().trim_end_matches('/').into(), recorder })
    }

    /// Reads a service's URL.
    pub(crate) fn upstream(text: &str) -> io::Result<Url> {
        let is_service = |url: &Url| {
            matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none()
        };
        let message = "the upstream must start with http:// or https://, and have no query";
        let url = text.parse().ok().filter(is_service);
        url.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, message))
    }

    /// Serves until `shutdown`.
    pub async fn serve(self, listener: TcpListener, shutdown: CancellationToken) {
        let forward = move |request| {
            let proxy = self.clone();
            async move { Ok(proxy.forward(request).await) }
        };
        net::server::serve(listener, shutdown, forward).await;
    }

    pub(super) async fn forward<B>(&self, request: http::Request<B>) -> Reply
    where
        B: Body<Data = Bytes, Error: Into<BoxError>> + Send + Sync + 'static,
    {
        let (mut head, body) = request.into_parts();
        let target = head.uri.path_and_query().filter(|target| target.as_str().starts_with('/'));
        let is_websocket = head
            .headers
            .get(UPGRADE)
            .is_some_and(|it| it.as_ref().eq_ignore_ascii_case(b"websocket"));
        let Some(target) = target.filter(|_| !is_websocket) else {
            return refuse(
                StatusCode::NOT_IMPLEMENTED,
                "WebSockets and tunnels cannot be recorded",
            );
        };
        remove_connection_headers(&mut head.headers);
        head.headers.remove(HOST);
        // The URL is kept as the client sent it, since it will send the same to a replay.
        let mut recording = self.recorder.begin(Request {
            method: head.method.clone(),
            url: Uri::from(target.clone()),
            headers: head.headers.clone(),
            body: Bytes::new(),
        });
        let has_no_reply_body = head.method == http::Method::HEAD;
        let mut outgoing = self.client.request(head.method, format!("{}{target}", self.base));
        let sent = Arc::new(Mutex::new(Sent::default()));
        if !body.is_end_stream() {
            let sent = sent.clone();
            outgoing = outgoing.body(reqwest::Body::wrap(body.map_frame(move |frame| {
                frame.data_ref().inspect(|data| lock(&sent).push(data));
                frame
            })));
        }
        let reply = match outgoing.headers(head.headers).send().await {
            Ok(reply) => http::Response::from(reply),
            Err(error) => return refuse(StatusCode::BAD_GATEWAY, &net::client::describe(error)),
        };

        let (mut head, body) = reply.into_parts();
        recording.request_body(lock(&sent).body());
        recording.head(head.status, &head.headers);
        remove_connection_headers(&mut head.headers);
        head.version = http::Version::HTTP_11;
        let length = head.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
        let (sender, chunks) = mpsc::channel(1);
        let relay = Relay { recording, sent, sender };
        if has_no_reply_body || length == Some(0) || body.is_end_stream() {
            relay.end(Ending::Finished, None).await;
        } else {
            tokio::spawn(relay.run(body, length));
        }
        http::Response::from_parts(
            head,
            Either::Left(Relayed { chunks, cutter: Cutter::default(), is_cut: false }),
        )
    }
}

fn refuse(status: StatusCode, text: &str) -> Reply {
    tracing::warn!("{text}");
    play(own_reply(status, "not-forwarded", text)).map(Either::Right)
}

/// The request's body so far. Past the limit, only its size and hash are kept.
#[derive(Default)]
struct Sent {
    bytes: Vec<u8>,
    size: u64,
    hasher: Option<Sha256>,
    /// The body as it was last asked for, while nothing has been added.
    snapshot: Option<Bytes>,
}

impl Sent {
    fn push(&mut self, data: &[u8]) {
        self.size += data.len() as u64;
        self.snapshot = None;
        if self.size <= MAX_BODY_BYTES as u64 {
            return self.bytes.extend_from_slice(data);
        }
        let start = std::mem::take(&mut self.bytes);
        self.hasher.get_or_insert_with(|| Sha256::new_with_prefix(start)).update(data);
    }

    fn body(&mut self) -> Bytes {
        let body = self.snapshot.get_or_insert_with(|| match &self.hasher {
            Some(hasher) => fields::digest(self.size, hasher.clone()).into(),
            None => Bytes::copy_from_slice(&self.bytes),
        });
        body.clone()
    }
}

/// Reads the upstream's reply in a task of its own, which outlives a client that hangs up.
struct Relay {
    recording: Recording,
    sent: Arc<Mutex<Sent>>,
    /// `None` is a cut.
    sender: mpsc::Sender<Option<Bytes>>,
}

impl Relay {
    async fn run(mut self, mut body: reqwest::Body, mut remaining: Option<u64>) {
        let watcher = self.sender.clone();
        let abandoned = async move {
            watcher.closed().await;
            tokio::time::sleep(LINGER).await;
        };
        let mut abandoned = std::pin::pin!(abandoned);
        let (ending, last) = loop {
            let frame = tokio::select! {
                frame = body.frame() => frame,
                () = &mut abandoned => break (Ending::Open, None),
            };
            let data = match frame.map(|frame| frame.map(Frame::into_data)) {
                None => break (Ending::Finished, None),
                Some(Err(_)) => break (Ending::Cut, None),
                Some(Ok(Err(_trailers))) => continue,
                Some(Ok(Ok(data))) => data,
            };
            self.recording.chunk(&data);
            remaining = remaining.map(|remaining| remaining.saturating_sub(data.len() as u64));
            if remaining == Some(0) {
                break (Ending::Finished, Some(data));
            }
            let _ = self.sender.send(Some(data)).await;
        };
        self.end(ending, last).await;
    }

    /// Saves the exchange before the client can see it end, so that what it has seen is on disk.
    async fn end(self, ending: Ending, last: Option<Bytes>) {
        let Self { mut recording, sent, sender } = self;
        recording.request_body(lock(&sent).body());
        let _ = tokio::task::spawn_blocking(move || recording.end(ending)).await;
        if last.is_some() || ending == Ending::Cut {
            let _ = sender.send(last).await;
        }
    }
}

/// The upstream's body, on its way to the client.
pub(super) struct Relayed {
    chunks: mpsc::Receiver<Option<Bytes>>,
    cutter: Cutter,
    is_cut: bool,
}

impl Body for Relayed {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if !self.is_cut {
            match ready!(self.chunks.poll_recv(context)) {
                None => return Poll::Ready(None),
                Some(Some(data)) => {
                    return Poll::Ready(Some(Ok(Frame::data(self.cutter.watch(data)))));
                }
                Some(None) => self.is_cut = true,
            }
        }
        self.cutter.poll_cut(context).map(|error| Some(Err(error)))
    }
}
