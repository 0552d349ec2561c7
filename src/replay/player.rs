//! Answers requests from cassettes, over hyper or on wiremock.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};
use hyper::body::{Body, Incoming};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::index::Index;
use super::{Fault, Miss, Playback, Timing, play, prepare, to_wiremock};
use crate::cassette::{Cassette, Ending, MAX_BODY_BYTES, Request, Response, Rules};
use crate::net::server::Writes;
use crate::net::{self, BodyError};

/// How cassettes are played.
#[derive(Clone, Debug, Default)]
pub struct PlayOptions {
    /// Whether to keep the recorded gaps.
    pub timing: Timing,
    /// Faults to apply to every reply.
    pub faults: Vec<Fault>,
    /// What to keep out of the explanation of a miss.
    pub rules: Rules,
}

/// Holds cassettes, and the place reached in each run of repeated requests. It keeps nothing else
/// of the requests that it answers.
pub struct Player {
    index: Index,
    options: PlayOptions,
}

impl Player {
    /// A player of `cassettes`, each with a name for messages. Repeats continue across them.
    pub fn new(
        cassettes: impl IntoIterator<Item = (String, Cassette)>,
        options: PlayOptions,
    ) -> Self {
        let mut index = Index::default();
        for (name, cassette) in cassettes {
            let (name, matching) = (name.into(), Arc::new(cassette.matching));
            for (number, mut exchange) in (1..).zip(cassette.exchanges) {
                exchange.response = prepare(exchange.response, options.timing, &[]);
                pack(&mut exchange.response);
                index.add(&name, number, &matching, exchange);
            }
        }
        Self { index, options }
    }

    /// How many exchanges it holds.
    pub fn recordings(&self) -> usize {
        self.index.recordings.len()
    }

    /// The next recorded reply to `request`.
    pub fn reply(&self, request: &Request) -> Result<Arc<Response>, Miss> {
        self.recorded(request)
            .ok_or_else(|| Miss::explain(&self.index, request, &self.options.rules))
    }

    pub(super) fn recorded(&self, request: &Request) -> Option<Arc<Response>> {
        let recorded = &self.index.take(request)?.response;
        Some(match &self.options.faults[..] {
            [] => recorded.clone(),
            faults => prepare(Response::clone(recorded), Timing::Recorded, faults).into(),
        })
    }

    /// Serves until `shutdown`. A miss is a 404 that explains itself.
    pub async fn serve(self, listener: TcpListener, shutdown: CancellationToken) {
        let (writes, player) = (self.writes(), Arc::new(self));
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
            && self.index.recordings.iter().all(|recording| may_be_copied(&recording.response));
        Writes { gathered, ..Writes::default() }
    }

    async fn answer(
        self: Arc<Self>,
        request: http::Request<Incoming>,
    ) -> io::Result<http::Response<Playback>> {
        Ok(play(match read_request(request).await {
            Ok(request) => self.reply_or_miss(&request),
            Err(error) => refusal(&error).into(),
        }))
    }

    pub(super) fn reply_or_miss(&self, request: &Request) -> Arc<Response> {
        self.reply(request).unwrap_or_else(|miss| {
            tracing::warn!("{miss}");
            own_reply(StatusCode::NOT_FOUND, "miss", &miss.to_string()).into()
        })
    }
}

impl wiremock::Respond for Player {
    fn respond(&self, request: &wiremock::Request) -> wiremock::ResponseTemplate {
        to_wiremock(&self.reply_or_miss(&request.into()))
    }
}

impl From<&wiremock::Request> for Request {
    fn from(request: &wiremock::Request) -> Self {
        let target = &request.url[url::Position::BeforePath..url::Position::AfterQuery];
        Self {
            method: request.method.clone(),
            url: target.parse().unwrap_or_default(),
            headers: request.headers.clone(),
            body: Bytes::copy_from_slice(&request.body),
        }
    }
}

/// Moves a stream's chunks into one buffer, so that playing it reads memory in order.
fn pack(response: &mut Response) {
    if response.chunks.len() > 1 {
        let mut body = response.body();
        for chunk in &mut response.chunks {
            chunk.bytes = body.split_to(chunk.bytes.len());
        }
    }
}

pub(super) async fn read_request(request: http::Request<Incoming>) -> Result<Request, BodyError> {
    let (head, body) = request.into_parts();
    let body = match body.is_end_stream() {
        true => Bytes::new(),
        false => net::read_body(body, MAX_BODY_BYTES).await?,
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
