//! Carries an encoded answer to its client: late headers, keep-alives and back-pressure.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{io, mem};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::api::Encoder;
use super::conversation::{Finish, Output};
use super::error::{Error, Kind};

/// The sending end. Nothing is sent until there is output or a keep-alive is due, so that an
/// early failure can still be an HTTP status, which is all that clients retry on.
pub struct Outlet {
    encoder: Box<dyn Encoder>,
    sender: mpsc::Sender<Delivery>,
    mode: Mode,
    buffer: Vec<u8>,
    last_sent: Instant,
    timing: Timing,
    /// The estimate for an opening event.
    pub input_tokens: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub keep_alive: Duration,
    /// How long a client may go without reading.
    pub patience: Duration,
}

enum Mode {
    Unopened,
    Streaming,
    Whole(Vec<Output>),
}

enum Delivery {
    More(Bytes),
    Last(Bytes),
    Refusal(Error),
}

/// The receiving end. Dropping it tells the outlet that the client has left.
pub struct Inlet(mpsc::Receiver<Delivery>);

/// A reply's body: whole, or still arriving from an [`Outlet`].
pub struct Body {
    first: Option<Bytes>,
    rest: Option<Inlet>,
}

pub fn channel(encoder: Box<dyn Encoder>, stream: bool, timing: Timing) -> (Outlet, Inlet) {
    // With room for one delivery, a slow client slows the upstream read.
    let (sender, receiver) = mpsc::channel(1);
    let mode = if stream { Mode::Unopened } else { Mode::Whole(Vec::new()) };
    let outlet = Outlet {
        encoder,
        sender,
        mode,
        buffer: Vec::new(),
        last_sent: Instant::now(),
        timing,
        input_tokens: 1,
    };
    (outlet, Inlet(receiver))
}

impl Outlet {
    /// Resolves when the client has gone.
    pub fn abandoned(&self) -> impl Future<Output = ()> + use<> {
        let sender = self.sender.clone();
        async move { sender.closed().await }
    }

    /// Like [`wait_for`](Self::wait_for), for work that can fail.
    pub async fn try_wait_for<T, E: Into<Error>>(
        &mut self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, Error> {
        self.wait_for(work).await?.map_err(E::into)
    }

    /// Awaits `work`, keeping the stream alive meanwhile. It fails if the client stops reading.
    pub async fn wait_for<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Error> {
        let mut work = pin!(work);
        while !matches!(self.mode, Mode::Whole(_)) {
            if let Ok(done) = timeout_at(self.last_sent + self.timing.keep_alive, &mut work).await {
                return Ok(done);
            }
            self.open();
            self.encoder.keep_alive(&mut self.buffer);
            self.flush().await?;
        }
        Ok(work.await)
    }

    pub fn name_model(&mut self, model: &str) {
        self.encoder.name_model(model);
    }

    pub fn push(&mut self, outputs: impl Iterator<Item = Output>) {
        for output in outputs {
            self.open();
            let Mode::Whole(whole) = &mut self.mode else {
                self.encoder.output(&output, &mut self.buffer);
                continue;
            };
            match (whole.last_mut(), output) {
                (Some(Output::Text(text)), Output::Text(more))
                | (Some(Output::Reasoning(text)), Output::Reasoning(more)) => {
                    text.push_str(&more);
                }
                (_, output) => whole.push(output),
            }
        }
    }

    /// Sends what was pushed, and waits until the client has room for it.
    pub async fn flush(&mut self) -> Result<(), Error> {
        if self.buffer.is_empty() { Ok(()) } else { self.send(Delivery::More).await }
    }

    pub async fn close(mut self, outcome: &Result<Finish, Error>) {
        match (outcome, &self.mode) {
            (Ok(finish), Mode::Whole(outputs)) => self.buffer = self.encoder.whole(outputs, finish),
            (Ok(finish), _) => {
                self.open();
                self.encoder.close(finish, &mut self.buffer);
            }
            (Err(error), mode)
                if matches!(mode, Mode::Streaming)
                    || matches!(mode, Mode::Unopened) && self.encoder.streams(error) =>
            {
                self.open();
                self.encoder.fail(&error.in_stream(), &mut self.buffer);
            }
            (Err(error), _) => {
                let _ = self.sender.send(Delivery::Refusal(error.clone())).await;
                return;
            }
        }
        let _ = self.send(Delivery::Last).await;
    }

    fn open(&mut self) {
        if let Mode::Unopened = self.mode {
            self.mode = Mode::Streaming;
            self.encoder.open(self.input_tokens, &mut self.buffer);
        }
    }

    async fn send(&mut self, delivery: fn(Bytes) -> Delivery) -> Result<(), Error> {
        let in_time = tokio::time::timeout(self.timing.patience, self.sender.reserve()).await;
        let Some(permit) = in_time.ok().and_then(Result::ok) else {
            return Err(Kind::SlowRequest.because("the client stopped reading"));
        };
        let next = Vec::with_capacity(self.buffer.len().min(1024));
        let bytes = mem::replace(&mut self.buffer, next);
        permit.send(delivery(bytes.into()));
        self.last_sent = Instant::now();
        Ok(())
    }
}

impl Inlet {
    /// Waits until it is known whether the reply is a success.
    pub async fn body(mut self) -> Result<Body, Error> {
        match self.0.recv().await {
            Some(Delivery::More(first)) => Ok(Body { first: Some(first), rest: Some(self) }),
            Some(Delivery::Last(whole)) => Ok(Body::from(whole)),
            Some(Delivery::Refusal(error)) => Err(error),
            None => Err(Kind::Overloaded.because("the request was dropped")),
        }
    }
}

impl From<Bytes> for Body {
    fn from(whole: Bytes) -> Self {
        Self { first: Some(whole), rest: None }
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.first.is_none()
            && let Some(Inlet(rest)) = &mut self.rest
        {
            match ready!(rest.poll_recv(context)) {
                Some(Delivery::More(bytes)) => self.first = Some(bytes),
                Some(Delivery::Last(bytes)) => *self = bytes.into(),
                // Some clients take a stream that merely ends for a whole answer.
                _ => return Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into()))),
            }
        }
        Poll::Ready(self.first.take().map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_none() && self.rest.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        match &self.rest {
            Some(_) => SizeHint::new(),
            None => SizeHint::with_exact(self.first.as_ref().map_or(0, Bytes::len) as u64),
        }
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;
    use hyper::body::Body as _;

    use super::*;
    use crate::gateway::api;

    #[tokio::test]
    async fn a_stream_that_has_to_wait_is_opened_and_kept_alive() {
        let request = br#"{"model":"m","max_tokens":9,"messages":[{"role":"user","content":""}]}"#;
        let encoder = api::read(request, api::messages::decode).unwrap().encoder;
        let timing =
            Timing { keep_alive: Duration::from_millis(1), patience: Duration::from_secs(60) };
        let (mut outlet, inlet) = channel(encoder, true, timing);

        // The wait is over only when the client has heard something.
        let body = outlet.try_wait_for(inlet.body()).await.unwrap();
        let events = crate::sse::decode(&body.first.unwrap()).unwrap();
        let names = Vec::from_iter(events.into_iter().map(|event| event.name));
        assert_eq!(names, ["message_start", "ping"]);
    }

    #[tokio::test]
    async fn a_whole_body_knows_its_length_and_its_end() {
        let mut body = Body::from(Bytes::from("Hello"));
        assert_eq!((body.size_hint().exact(), body.is_end_stream()), (Some(5), false));
        body.frame().await.unwrap().unwrap();
        assert_eq!((body.size_hint().exact(), body.is_end_stream()), (Some(0), true));
    }
}
