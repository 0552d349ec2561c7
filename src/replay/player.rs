//! Answers requests from cassettes.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
use hyper::body::{Body, Incoming};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::echo::{Echo, SentValues};
use super::index::{Index, WhenPlayed};
use super::redirect;
use super::{Fault, Miss, Playback, Timing, miss, play, prepare};
use crate::cassette::origin::Origin;
use crate::cassette::{Cassette, Ending, MAX_BODY_BYTES, Provenance, Request, Response, Rules};
use crate::net::server::Writes;
use crate::net::{self, BodyError};

/// Matching a longer body would hold up the other connections.
const LONGEST_QUICK_BODY: usize = 256 << 10;

/// How cassettes are played.
#[derive(Clone, Debug, Default)]
pub struct PlayOptions {
    /// Whether to keep the recorded gaps.
    pub timing: Timing,
    /// Faults to apply to every reply.
    pub faults: Vec<Fault>,
    /// What to keep out of the explanation of a miss.
    pub rules: Rules,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// Holds cassettes, and the place reached in each run of repeated requests. Of the requests that it
/// answers, it keeps only the last value sent for each placeholder that a reply has too.
pub struct Player {
    index: Index,
    /// In the order of the index's requests.
    recordings: Vec<Recording>,
    /// Whether some reply has to be searched to put a value back in it.
    may_search: bool,
    options: PlayOptions,
}

struct Recording {
    source: Arc<Source>,
    /// Its position in the cassette, from 1.
    number: usize,
    response: Arc<Response>,
    echo: Option<Box<Echo>>,
}

/// A cassette.
struct Source {
    name: String,
    /// The URL that a request's path follows, if it was recorded.
    base: Option<String>,
}

/// A recording that was never played.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unused {
    /// Its cassette's name.
    pub source: String,
    /// Its position in the cassette, from 1.
    pub number: usize,
    /// Its method, and its URL up to the query.
    pub request: String,
}

impl Player {
    /// A player of `cassettes`, each with a name for messages. Repeats continue across them.
    pub fn new(
        cassettes: impl IntoIterator<Item = (String, Cassette)>,
        options: PlayOptions,
    ) -> Self {
        let mut index = Index::default();
        let mut recordings = Vec::new();
        for (name, cassette) in cassettes {
            let sent = SentValues::new(&cassette);
            let base = match cassette.provenance {
                Provenance::Recorded { origin, .. } => Some(origin),
                Provenance::Reconstructed { .. } => None,
            };
            let service = base.as_deref().and_then(Origin::split).map(|(origin, _)| origin);
            let source = Arc::new(Source { name, base });
            let matching = Arc::new(cassette.matching);
            for (number, exchange) in (1..).zip(cassette.exchanges) {
                let origin = Origin::of(&exchange.request.url).or_else(|| service.clone());
                let templates = index.add(&exchange, &matching, origin);
                let echo = sent.echo(&exchange.hidden, templates);
                let mut response = prepare(exchange.response, options.timing, &[]);
                // In one buffer, a stream is read from memory in order.
                response.refill(response.body());
                recordings.push(Recording {
                    source: source.clone(),
                    number,
                    response: response.into(),
                    echo,
                });
            }
        }
        let may_search =
            recordings.iter().flat_map(|recording| &recording.echo).any(|echo| echo.may_search());
        Self { index, recordings, may_search, options }
    }

    /// How many exchanges it holds.
    pub fn recordings(&self) -> usize {
        self.recordings.len()
    }

    /// The next recorded reply to `request`. The last one repeats.
    pub fn reply(&self, request: &Request) -> Result<Arc<Response>, Miss> {
        self.recorded(request).ok_or_else(|| self.explain(request))
    }

    /// Like [`reply`](Self::reply), without the cost of explaining a miss.
    pub fn recorded(&self, request: &Request) -> Option<Arc<Response>> {
        self.take(request, WhenPlayed::RepeatLast)
    }

    /// The next reply to `request` that has not been played yet.
    pub fn unplayed(&self, request: &Request) -> Option<Arc<Response>> {
        self.take(request, WhenPlayed::Miss)
    }

    /// Whether some recording matches `request`. None is played.
    pub fn holds(&self, request: &Request) -> bool {
        !self.index.queues_for(&addressed(request)).is_empty()
    }

    /// Why `request` matches no recording. This runs the redactor, and may be slow.
    pub fn explain(&self, request: &Request) -> Miss {
        Miss::explain(&self.index, &addressed(request), &self.options.rules, |number| {
            let Recording { source, number, .. } = &self.recordings[number];
            format!("{}, exchange {number}", source.name)
        })
    }

    /// The recordings that have not been played.
    pub fn unused(&self) -> Vec<Unused> {
        let unused = |position: usize| Unused {
            source: self.recordings[position].source.name.clone(),
            number: self.recordings[position].number,
            request: miss::label(&self.index.requests[position].request),
        };
        self.index.unplayed().into_iter().map(unused).collect()
    }

    /// Whether finding the reply to `request` is quick enough for a thread that serves others.
    pub(super) fn is_quick(&self, request: &Request) -> bool {
        request.body.len() <= LONGEST_QUICK_BODY
            && !request.headers.contains_key(CONTENT_ENCODING)
            && !self.may_search
    }

    fn take(&self, sent: &Request, when_played: WhenPlayed) -> Option<Arc<Response>> {
        let request = addressed(sent);
        let position = self.index.take(&request, when_played)?;
        let Recording { source, response, echo, .. } = &self.recordings[position];
        let echoed = echo.as_ref().and_then(|echo| echo.apply(&request, response));
        let mut response = echoed.map_or_else(|| response.clone(), Arc::new);
        // A client that uses a proxy comes back through it, wherever a redirect leads.
        if response.status.is_redirection() && sent.url.scheme().is_none() {
            let recorded = &self.index.requests[position];
            let from = self.index.queue_of(recorded).origin.as_ref();
            let own_root =
                Origin::of(&recorded.request.url).filter(|_| request.url.scheme().is_none());
            let base = own_root.map(|origin| origin.to_string()).or_else(|| source.base.clone());
            let Response { status, headers, .. } = Arc::make_mut(&mut response);
            redirect::point_here(*status, headers, from, base.as_deref());
        }
        Some(match &self.options.faults[..] {
            [] => response,
            faults => prepare(Arc::unwrap_or_clone(response), Timing::Recorded, faults).into(),
        })
    }

    /// Serves until `shutdown`. A miss is a 404 that explains itself.
    pub async fn serve(self, listener: TcpListener, shutdown: CancellationToken) {
        let writes = self.writes();
        let player = Arc::new(self);
        let answer = move |request| player.clone().answer(request);
        net::server::serve_with(listener, shutdown, writes, answer).await;
    }

    /// Gathering saves a stream most of its system calls. But a cut can only wait for bytes that
    /// hyper has not copied, and a large chunk is not worth copying.
    pub(super) fn writes(&self) -> Writes {
        const LARGEST_COPY: usize = 1 << 20;
        let may_be_copied = |response: &Response| {
            response.end != Ending::Cut
                && response.chunks.iter().all(|chunk| chunk.bytes.len() <= LARGEST_COPY)
        };
        let gathered = self.options.faults.is_empty()
            && self.recordings.iter().all(|recording| may_be_copied(&recording.response));
        Writes { gathered, ..Writes::default() }
    }

    async fn answer(
        self: Arc<Self>,
        request: http::Request<Incoming>,
    ) -> io::Result<http::Response<Playback>> {
        let request = match read_request(request).await {
            Ok(request) => request,
            Err(error) => return Ok(play(refusal(&error))),
        };
        if let Some(response) = self.is_quick(&request).then(|| self.recorded(&request)).flatten() {
            return Ok(play(response));
        }
        Ok(play(tokio::task::spawn_blocking(move || self.reply_or_miss(&request)).await?))
    }

    pub(super) fn reply_or_miss(&self, request: &Request) -> Arc<Response> {
        self.reply(request).unwrap_or_else(|miss| {
            tracing::warn!("{miss}");
            own_reply(StatusCode::NOT_FOUND, "miss", &miss.to_string()).into()
        })
    }
}

/// `request`, with the absolute URL that its path stands for, if a redirect led to it.
fn addressed(request: &Request) -> Cow<'_, Request> {
    match redirect::elsewhere(&request.url) {
        Some(url) => Cow::Owned(Request { url, ..request.clone() }),
        None => Cow::Borrowed(request),
    }
}

pub(super) async fn read_request(request: http::Request<Incoming>) -> Result<Request, BodyError> {
    let (head, body) = request.into_parts();
    let body = if body.is_end_stream() {
        Bytes::new()
    } else {
        net::read_body(body, MAX_BODY_BYTES).await?
    };
    Ok(Request { method: head.method, url: head.uri, headers: head.headers, body })
}

pub(super) fn refusal(error: &BodyError) -> Response {
    let status = match error {
        BodyError::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
        BodyError::Cut(_) => StatusCode::BAD_REQUEST,
    };
    own_reply(status, "refused", &error.to_string())
}

/// A reply of tabtape's own, which its `x-tabtape` header tells from a recorded one.
pub(super) fn own_reply(status: StatusCode, cause: &'static str, text: &str) -> Response {
    let chunks = vec![Bytes::from(format!("{text}\n")).into()];
    let mut response = Response { status, chunks, ..Response::default() };
    response.headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response.headers.insert("x-tabtape", HeaderValue::from_static(cause));
    response
}
