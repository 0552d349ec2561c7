//! The two servers that can carry the engine: hyper, and wiremock.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::StatusCode;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::net::TcpListener;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;
use wiremock::{Mock, MockServer};

use super::context::{Answer, Arrival, Origin};
use super::engine::Engine;
use super::reply;
use crate::cassette::{Ending, Request, Response};
use crate::net::{self, BodyError};
use crate::replay::{Playback, play, to_wiremock};

/// The largest request body that the fake reads.
const REQUEST_LIMIT: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct Shared(pub Arc<Mutex<Engine>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Engine> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn on_hyper(
    engine: Shared,
    origin: Origin,
    listener: TcpListener,
    stop: CancellationToken,
) {
    let arrival = Arrival { origin, intercepted: false };
    let handle = move |request| respond(engine.clone(), arrival, request);
    tokio::spawn(net::server::serve(listener, stop, handle));
}

/// Reads a request from hyper, and answers it.
pub(super) async fn respond(
    engine: Shared,
    arrival: Arrival,
    request: http::Request<Incoming>,
) -> io::Result<http::Response<FakeBody>> {
    let (head, body) = request.into_parts();
    let answer = match net::read_body(body, REQUEST_LIMIT).await {
        Ok(body) => {
            let request =
                Request { method: head.method, url: head.uri, headers: head.headers, body };
            engine.lock().handle(&request, arrival)
        }
        Err(error @ BodyError::TooLarge(_)) => {
            reply::complaint(StatusCode::PAYLOAD_TOO_LARGE, &error).into()
        }
        Err(error) => return Err(io::Error::other(error)),
    };
    Ok(FakeBody::reply(answer))
}

pub(super) async fn on_wiremock(
    engine: Shared,
    origin: Origin,
    listener: TcpListener,
) -> io::Result<MockServer> {
    let server = MockServer::builder().listener(listener.into_std()?).start().await;
    let respond = move |request: &wiremock::Request| {
        let arrival = Arrival { origin, intercepted: false };
        let answer = engine.lock().handle(&Request::from(request), arrival);
        to_wiremock(&answer.response)
    };
    Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
    Ok(server)
}

/// A body that plays one part after another, for as long as each is left open.
pub struct FakeBody {
    playing: Playback,
    rest: Option<UnboundedReceiver<Response>>,
}

impl FakeBody {
    fn reply(Answer { mut response, rest }: Answer) -> http::Response<Self> {
        let rest = rest.filter(|_| response.end == Ending::Open);
        if rest.is_some() {
            response.end = Ending::Finished;
        }
        play(response).map(|playing| Self { playing, rest })
    }
}

impl Body for FakeBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        loop {
            let frame = ready!(Pin::new(&mut self.playing).poll_frame(context));
            let (None, Some(rest)) = (&frame, &mut self.rest) else { return Poll::Ready(frame) };
            let Some(response) = ready!(rest.poll_recv(context)) else { return Poll::Ready(None) };
            let rest = self.rest.take();
            *self = Self::reply(Answer { response, rest }).into_body();
        }
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_none() && self.playing.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        if self.rest.is_some() { SizeHint::default() } else { self.playing.size_hint() }
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;

    use super::*;

    #[tokio::test]
    async fn a_whole_reply_knows_its_length_and_its_end() {
        let response = Response { chunks: vec![Bytes::from("Hello").into()], ..<_>::default() };
        let mut body = FakeBody::reply(response.into()).into_body();
        assert_eq!((body.size_hint().exact(), body.is_end_stream()), (Some(5), false));
        body.frame().await.unwrap().unwrap();
        assert!(body.is_end_stream());
    }
}
