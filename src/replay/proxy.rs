//! A reverse proxy that passes each chunk on as it arrives, and shows it to a recorder.

use std::collections::HashSet;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, HOST, SET_COOKIE, UPGRADE};
use http::{HeaderMap, StatusCode, Uri};
use http_body_util::{BodyExt, Either};
use hyper::body::{Body, Frame};
use tokio::net::TcpListener;
use tokio::sync::{OnceCell, mpsc};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::cut::PendingCut;
use super::player::own_reply;
use super::redirect;
use super::{Playback, Recorder, Recording, lock, play, remove_connection_headers};
use crate::cassette::origin::Origin;
use crate::cassette::{Ending, Request};
use crate::net::{self, BoxError};

/// A client often hangs up at the last event. The reply has this long to end before it is "open".
const LINGER: Duration = Duration::from_secs(1);

/// A reply from the upstream, or one of the proxy's own.
pub(super) type HttpResponse = http::Response<Either<ForwardedBody, Playback>>;

/// Forwards requests, and records them.
#[derive(Clone)]
pub struct Proxy(Arc<Shared>);

struct Shared {
    /// With none, each request names its own host.
    upstream: Option<Upstream>,
    /// One client for each way to connect, built when first needed: loading roots is slow.
    clients: [OnceCell<reqwest::Client>; 3],
    recorder: Recorder,
}

struct Upstream {
    /// Its URL, with no slash at the end.
    base: String,
    origin: Origin,
    /// The origins that it has redirected to, which are the only others that a client may reach.
    redirected_to: Mutex<HashSet<Origin>>,
}

/// Where a request goes.
struct Route {
    url: Url,
    /// The URL as the cassette has it: what the client will send to a replay.
    recorded: Uri,
    /// Whether the client was given a base URL, and so would follow a redirect past the proxy.
    rewrites_redirects: bool,
    /// Whether it goes to another host, while the client believes that it talks to the upstream.
    is_other_host: bool,
}

impl Proxy {
    /// A proxy to `upstream`. Its path, if it has one, goes before each request's.
    pub fn new(upstream: &Url, recorder: Recorder) -> io::Result<Self> {
        Self::upstream(upstream.as_str())?;
        let base = upstream.as_str().trim_end_matches('/').to_owned();
        let (origin, _) = Origin::split(&base).ok_or(io::ErrorKind::InvalidInput)?;
        let upstream = Some(Upstream { base, origin, redirected_to: Mutex::default() });
        Ok(Self(Arc::new(Shared { upstream, clients: Default::default(), recorder })))
    }

    /// A proxy that sends each request to its own absolute URL.
    pub fn any_host(recorder: Recorder) -> Self {
        Self(Arc::new(Shared { upstream: None, clients: Default::default(), recorder }))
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

    pub(super) async fn forward<B>(&self, request: http::Request<B>) -> HttpResponse
    where
        B: Body<Data = Bytes, Error: Into<BoxError>> + Send + Sync + 'static,
    {
        let (mut head, body) = request.into_parts();
        let upgrade = head.headers.get(UPGRADE);
        let is_websocket = upgrade.is_some_and(|to| to.as_ref().eq_ignore_ascii_case(b"websocket"));
        if is_websocket || !head.uri.path().starts_with('/') {
            return refuse(
                StatusCode::NOT_IMPLEMENTED,
                "WebSockets and tunnels cannot be recorded",
            );
        }
        let route = match self.route(&head.uri) {
            Ok(route) => route,
            Err(cause) => return refuse(StatusCode::MISDIRECTED_REQUEST, &cause),
        };
        let client = match self.client(&route.url).await {
            Ok(client) => client,
            Err(error) => return refuse(StatusCode::BAD_GATEWAY, &error.to_string()),
        };
        remove_connection_headers(&mut head.headers);
        head.headers.remove(HOST);
        if route.is_other_host {
            // The client meant its credentials for the upstream.
            self.0.recorder.remove_credentials(&mut head.headers);
        }
        let mut recording = self.0.recorder.begin(Request {
            method: head.method.clone(),
            url: route.recorded.clone(),
            headers: head.headers.clone(),
            body: Bytes::new(),
        });
        let has_no_reply_body = head.method == http::Method::HEAD;
        let mut outgoing = client.request(head.method, route.url.clone());
        if !body.is_end_stream() {
            let record = recording.request_pieces();
            outgoing = outgoing.body(reqwest::Body::wrap(body.map_frame(move |frame| {
                frame.data_ref().inspect(|data| record(data));
                frame
            })));
        }
        let reply = match outgoing.headers(head.headers).send().await {
            Ok(reply) => http::Response::from(reply),
            Err(error) => return refuse(StatusCode::BAD_GATEWAY, &net::client::describe(error)),
        };

        let (mut head, body) = reply.into_parts();
        recording.head(head.status, &head.headers);
        recording.head_learnt().await;
        remove_connection_headers(&mut head.headers);
        self.rewrite_redirect(&route, head.status, &mut head.headers);
        head.version = http::Version::HTTP_11;
        let stated = head.headers.get(CONTENT_LENGTH);
        let length = stated.and_then(|length| length.to_str().ok()?.parse().ok());
        let (sender, chunks) = mpsc::channel(1);
        let forwarder = BodyForwarder { recording, sender };
        if has_no_reply_body || length == Some(0) || body.is_end_stream() {
            forwarder.end(Ending::Finished, None).await;
        } else {
            tokio::spawn(forwarder.run(body, length));
        }
        let body = ForwardedBody { chunks, pending_cut: PendingCut::default(), is_cut: false };
        http::Response::from_parts(head, Either::Left(body))
    }

    /// Where the request for `sent` goes, or why it goes nowhere.
    fn route(&self, sent: &Uri) -> Result<Route, String> {
        let parse = |url: &str| url.parse::<Url>().map_err(|_| "the request's URL names no host");
        let absolute = |url: &Uri| -> Result<Route, String> {
            let recorded = url.clone();
            Ok(Route {
                url: parse(&url.to_string())?,
                recorded,
                rewrites_redirects: false,
                is_other_host: false,
            })
        };
        let Some(upstream) = &self.0.upstream else { return absolute(sent) };
        let other_host = || {
            let origin = &upstream.origin;
            format!("this proxy records only {origin}; `tabtape run` records any number of hosts")
        };
        if let Some(origin) = Origin::of(sent) {
            return if origin == upstream.origin { absolute(sent) } else { Err(other_host()) };
        }
        if let Some(url) = redirect::elsewhere(sent) {
            let origin =
                Origin::of(&url).filter(|origin| lock(&upstream.redirected_to).contains(origin));
            let is_other_host = origin.ok_or_else(other_host)? != upstream.origin;
            return Ok(Route { rewrites_redirects: true, is_other_host, ..absolute(&url)? });
        }
        let url = parse(&format!("{}{sent}", upstream.base))?;
        Ok(Route { url, recorded: sent.clone(), rewrites_redirects: true, is_other_host: false })
    }

    /// Makes the next hop of a redirect come through the proxy too.
    fn rewrite_redirect(&self, route: &Route, status: StatusCode, headers: &mut HeaderMap) {
        let Some(upstream) = self.0.upstream.as_ref().filter(|_| route.rewrites_redirects) else {
            return;
        };
        if route.is_other_host {
            // The client would send them to the upstream.
            headers.remove(SET_COOKIE);
        }
        let from = Origin::of(&route.recorded).unwrap_or_else(|| upstream.origin.clone());
        let to = redirect::point_here(status, headers, Some(&from), Some(&upstream.base));
        lock(&upstream.redirected_to).extend(to);
    }

    async fn client(&self, url: &Url) -> io::Result<&reqwest::Client> {
        let kind = match (net::client::is_loopback(url), url.scheme()) {
            (false, _) => 0,
            (true, "http") => 1,
            (true, _) => 2,
        };
        let build = async || {
            let builder = net::client::builder(url);
            tokio::task::spawn_blocking(|| builder.build()).await?.map_err(io::Error::other)
        };
        self.0.clients[kind].get_or_try_init(build).await
    }
}

fn refuse(status: StatusCode, text: &str) -> HttpResponse {
    tracing::warn!("{text}");
    play(own_reply(status, "not-forwarded", text)).map(Either::Right)
}

/// Reads the upstream's reply in a task of its own, which outlives a client that hangs up.
struct BodyForwarder {
    recording: Recording,
    sender: mpsc::Sender<Forwarded>,
}

/// What a [`BodyForwarder`] sends. It ends a whole body by closing the channel.
enum Forwarded {
    Data(Bytes),
    Cut,
}

impl BodyForwarder {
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
            let frame = match frame {
                Some(Ok(frame)) => frame,
                Some(Err(_)) => break (Ending::Cut, None),
                None => break (Ending::Finished, None),
            };
            // Trailers are not recorded.
            let Ok(data) = frame.into_data() else { continue };
            self.recording.chunk(&data);
            remaining = remaining.map(|remaining| remaining.saturating_sub(data.len() as u64));
            if remaining == Some(0) {
                break (Ending::Finished, Some(data));
            }
            let _ = self.sender.send(Forwarded::Data(data)).await;
        };
        self.end(ending, last).await;
    }

    /// Saves the exchange before the client can see it end, so that what it has seen is on disk.
    async fn end(self, ending: Ending, last: Option<Bytes>) {
        let Self { recording, sender } = self;
        recording.save(ending).await;
        if let Some(data) = last {
            let _ = sender.send(Forwarded::Data(data)).await;
        } else if ending == Ending::Cut {
            let _ = sender.send(Forwarded::Cut).await;
        }
    }
}

/// The upstream's body, on its way to the client.
pub(crate) struct ForwardedBody {
    chunks: mpsc::Receiver<Forwarded>,
    pending_cut: PendingCut,
    is_cut: bool,
}

impl Body for ForwardedBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if !self.is_cut {
            match ready!(self.chunks.poll_recv(context)) {
                None => return Poll::Ready(None),
                Some(Forwarded::Data(data)) => {
                    return Poll::Ready(Some(Ok(Frame::data(self.pending_cut.watch(data)))));
                }
                Some(Forwarded::Cut) => self.is_cut = true,
            }
        }
        self.pending_cut.poll_cut(context).map(|error| Some(Err(error)))
    }
}
