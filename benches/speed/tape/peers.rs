//! The servers that replay is measured beside: bare hyper as the floor, and wiremock.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bytes::Bytes;
use futures_util::{future, stream};
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tabtape::cassette::{Exchange, Response};
use tokio::net::TcpListener;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::Replies;
use crate::measure::{block_on, on_cpu};

/// wiremock with a mock for each exchange, in a copy of this process. Killed when dropped.
pub struct Wiremock {
    pub url: String,
    pub process: Child,
}

impl Wiremock {
    /// Tells the copy what to serve, as `COUNT NAME`.
    const ORDER: &str = "TABTAPE_BENCH_WIREMOCK";

    pub fn start(replies: Replies, count: usize) -> anyhow::Result<Self> {
        let mut copy = Command::new(std::env::current_exe()?);
        copy.args(["tape", "--bench"]).env(Self::ORDER, format!("{count} {}", replies.name()));
        let mut process = copy.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.map_while(Result::ok).find(|line| line.starts_with("http://"));
        Ok(Self { url: url.context("wiremock did not start")?, process })
    }

    /// In the copy, serves until the benchmark goes away and then exits. Elsewhere it does nothing.
    pub async fn serve_if_ordered() -> anyhow::Result<()> {
        let order = std::env::var(Self::ORDER).unwrap_or_default();
        let Some((count, name)) = order.split_once(' ') else { return Ok(()) };
        let replies = if name == Replies::Json.name() { Replies::Json } else { Replies::Events };
        let server = MockServer::builder().disable_request_recording().start().await;
        for number in 0..count.parse()? {
            let Exchange { request, response, .. } = replies.exchange(number);
            let label = response.headers["content-type"].to_str()?;
            Mock::given(matchers::path(request.url.path()))
                .and(matchers::method(request.method))
                .and(matchers::body_bytes(request.body))
                .respond_with(ResponseTemplate::new(200).set_body_raw(response.body(), label))
                .mount(&server)
                .await;
        }
        println!("{}", server.uri());
        std::io::stdin().read_line(&mut String::new())?;
        std::process::exit(0)
    }
}

impl Drop for Wiremock {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// hyper on a thread of its own, which looks a path up in a table and sends its chunks.
pub struct Bare {
    pub url: String,
    /// Its thread's folder in `/proc`.
    thread: std::path::PathBuf,
    _stop: tokio::sync::oneshot::Sender<()>,
}

/// What [`Bare`] does with a request's body.
#[derive(Clone, Copy, PartialEq)]
enum Bodies {
    Ignored,
    Compared,
}

struct Recording {
    /// The request's.
    body: Value,
    response: Response,
}

impl Bare {
    /// With a `gap`, each chunk is instead the time at which it is sent.
    pub fn start(replies: Replies, count: usize, gap: Duration) -> anyhow::Result<Self> {
        Self::serve(replies, count, gap, Bodies::Ignored)
    }

    /// Also reads each body as JSON and compares it with the recorded one, as any matcher must.
    pub fn parsing(replies: Replies, count: usize) -> anyhow::Result<Self> {
        Self::serve(replies, count, Duration::ZERO, Bodies::Compared)
    }

    fn serve(
        replies: Replies,
        count: usize,
        gap: Duration,
        bodies: Bodies,
    ) -> anyhow::Result<Self> {
        let mut table = HashMap::new();
        for number in 0..count {
            let Exchange { request, response, .. } = replies.exchange(number);
            let body = serde_json::from_slice(&request.body)?;
            table.insert(request.url.to_string(), Arc::new(Recording { body, response }));
        }
        let table = Arc::new(table);
        let answer = move |request: http::Request<Incoming>| {
            let found = table[request.uri().path()].clone();
            async move {
                let sent = request.into_body().collect().await?;
                if bodies == Bodies::Compared {
                    let sent: Value = serde_json::from_slice(&sent.to_bytes())?;
                    ensure!(sent == found.body, "a miss");
                }
                let label = found.response.headers["content-type"].clone();
                let body = if replies == Replies::Json {
                    Either::Left(Full::new(found.response.chunks[0].bytes.clone()))
                } else if gap.is_zero() {
                    let chunks = (0..found.response.chunks.len())
                        .map(move |index| frame(found.response.chunks[index].bytes.clone()));
                    Either::Right(Either::Left(StreamBody::new(stream::iter(chunks))))
                } else {
                    let stamps =
                        stream::StreamExt::then(stream::iter(&[(); 1000]), move |()| async move {
                            tokio::time::sleep(gap).await;
                            frame(format!("{}\n", now()).into())
                        });
                    Either::Right(Either::Right(StreamBody::new(stamps)))
                };
                anyhow::Ok(http::Response::builder().header("content-type", label).body(body)?)
            }
        };
        let (started, start) = std::sync::mpsc::channel();
        let (_stop, mut stopped) = tokio::sync::oneshot::channel();
        thread::spawn(move || {
            block_on(async {
                let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
                let thread = Path::new("/proc/thread-self").canonicalize().unwrap();
                started.send((listener.local_addr().unwrap(), thread)).unwrap();
                while let future::Either::Left((Ok((socket, _)), _)) =
                    future::select(std::pin::pin!(listener.accept()), &mut stopped).await
                {
                    socket.set_nodelay(true).unwrap();
                    let service = hyper::service::service_fn(answer.clone());
                    tokio::spawn(
                        hyper::server::conn::http1::Builder::new()
                            // Its cheapest way to send many small chunks.
                            .writev(false)
                            .serve_connection(TokioIo::new(socket), service),
                    );
                }
            });
        });
        let (address, thread) = start.recv()?;
        Ok(Self { url: format!("http://{address}"), thread, _stop })
    }

    pub fn cpu(&self) -> Duration {
        on_cpu(&self.thread).expect("its thread is running")
    }
}

fn frame(bytes: Bytes) -> Result<Frame<Bytes>, Infallible> {
    Ok(Frame::data(bytes))
}

/// Milliseconds on a clock that every thread here shares.
pub fn now() -> f64 {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64() * 1e3
}
