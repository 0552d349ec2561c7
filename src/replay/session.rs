//! One use of a cassette: what is replayed, what goes on to the service, and what is missed.
//!
//! The library, `run` and `replay` all answer through this.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use http::StatusCode;
#[cfg(feature = "record")]
use http_body_util::Either;
use hyper::body::Incoming;
use tokio::net::TcpListener;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

#[cfg(feature = "record")]
use super::live::Live;
use super::player::{own_reply, read_request, refusal};
use super::summary::Summary;
use super::{Miss, Player, lock, play};
use crate::cassette::{Request, Response};
use crate::net::BodyError;
use crate::net::server::{self, Writes};

/// Later misses are only counted, so that a server's memory stays flat.
const MAX_KEPT_MISSES: usize = 1000;

#[cfg(feature = "record")]
type HttpResponse = super::proxy::HttpResponse;
#[cfg(not(feature = "record"))]
type HttpResponse = http::Response<super::Playback>;

pub(crate) struct Session {
    pub(super) player: Player,
    /// Where requests go that the cassette cannot answer. Without it they are misses.
    #[cfg(feature = "record")]
    pub live: Option<Live>,
    /// Whether every request is kept, for a test to look at.
    pub(super) keeps_requests: bool,
    /// Whether a miss is logged as it happens, besides being in the summary.
    pub logs_misses: bool,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    replayed: usize,
    missed: usize,
    misses: Vec<Miss>,
}

impl Session {
    /// A session that only replays.
    pub fn new(player: Player) -> Self {
        Self {
            player,
            #[cfg(feature = "record")]
            live: None,
            keeps_requests: false,
            logs_misses: true,
            log: Mutex::default(),
        }
    }

    #[cfg(feature = "record")]
    pub(super) fn recording(self, live: Option<Live>) -> Self {
        Self { live, ..self }
    }

    /// Whether requests may reach the service.
    pub fn is_recording(&self) -> bool {
        #[cfg(feature = "record")]
        return self.live.is_some();
        #[cfg(not(feature = "record"))]
        false
    }

    /// How a server should write this session's replies. A live one may be cut at any time.
    pub fn writes(&self) -> Writes {
        if self.is_recording() { Writes::default() } else { self.player.writes() }
    }

    /// Answers requests on `listener` until `shutdown`.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, shutdown: CancellationToken) {
        let writes = self.writes();
        let answer = move |request| self.clone().answer(request);
        server::serve_with(listener, shutdown, writes, answer).await;
    }

    pub async fn answer(
        self: Arc<Self>,
        request: http::Request<Incoming>,
    ) -> io::Result<HttpResponse> {
        #[cfg(feature = "record")]
        if let Some(live) = &self.live
            && self.player.recordings() == 0
            && !self.keeps_requests
        {
            // Nothing needs the whole body first, so an upload of any size streams through.
            return Ok(live.proxy.forward(request).await);
        }
        let request = match read_request(request).await {
            Ok(request) => request,
            Err(error) => return Ok(http_response(self.refuse(&error).into())),
        };
        let (request, replayed) = if self.player.is_quick(&request) {
            let replayed = self.replay(&request);
            (request, replayed)
        } else {
            let session = self.clone();
            spawn_blocking(move || {
                let replayed = session.replay(&request);
                (request, replayed)
            })
            .await?
        };
        if let Some(response) = replayed {
            return Ok(http_response(response));
        }
        #[cfg(feature = "record")]
        if let Some(live) = &self.live {
            return Ok(live.forward(request).await);
        }
        Ok(http_response(spawn_blocking(move || self.explain_miss(&request)).await?.into()))
    }

    /// Notes `request`, and gives its recorded reply if it has one.
    ///
    /// While recording, a request that has had all its recordings goes to the service again, since
    /// a poll would otherwise never see a new answer.
    pub(super) fn replay(&self, request: &Request) -> Option<Arc<Response>> {
        let response = if self.is_recording() {
            self.player.unplayed(request)
        } else {
            self.player.recorded(request)
        };
        let mut log = self.log();
        if self.keeps_requests {
            log.requests.push(request.clone());
        }
        if response.is_some() {
            log.replayed += 1;
        } else if !self.is_recording() {
            // Counted at once, since the client may leave before the explanation is ready.
            log.missed += 1;
        }
        response
    }

    /// Keeps the explanation of a counted miss, and gives the 404 that holds it. It can be slow.
    pub(super) fn explain_miss(&self, request: &Request) -> Response {
        let miss = self.player.explain(request);
        let response = own_reply(StatusCode::NOT_FOUND, "miss", &miss.to_string());
        self.keep_miss(miss);
        response
    }

    fn refuse(&self, error: &BodyError) -> Response {
        // A body that is cut was given up by its own client.
        if let BodyError::TooLarge(_) = error {
            self.log().missed += 1;
            self.keep_miss(Miss::new(format!("a request cannot be matched: {error}")));
        }
        refusal(error)
    }

    fn keep_miss(&self, miss: Miss) {
        if self.logs_misses {
            tracing::warn!("{miss}");
        }
        let mut log = self.log();
        if log.misses.len() < MAX_KEPT_MISSES {
            log.misses.push(miss);
        }
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.log().requests.clone()
    }

    pub(super) fn misses(&self) -> Vec<Miss> {
        self.log().misses.clone()
    }

    /// What has been replayed and missed so far, and what has not been asked for.
    pub fn summary(&self) -> Summary {
        let unused = self.player.unused();
        let log = self.log();
        Summary { replayed: log.replayed, missed: log.missed, misses: log.misses.clone(), unused }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }
}

fn http_response(response: Arc<Response>) -> HttpResponse {
    #[cfg(feature = "record")]
    return play(response).map(Either::Right);
    #[cfg(not(feature = "record"))]
    play(response)
}

#[cfg(test)]
mod tests;
