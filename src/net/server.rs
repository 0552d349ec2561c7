//! The HTTP/1 accept loop behind every server.

use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::time::Duration;

use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use super::BoxError;

/// Connections served at once. Later ones wait in the listen queue.
pub const MAX_CONNECTIONS: usize = 4096;
/// How long a connection may take to send a request's headers, or stay idle between requests.
/// reqwest and Go keep an idle connection for 90 s, and lose a request if we close it under them.
pub const HEADER_TIMEOUT: Duration = Duration::from_secs(100);
/// The usual [`Writes::timeout`].
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long replies under way may take to finish once shutdown starts.
pub const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);

/// How a server writes its replies.
#[derive(Clone, Copy, Debug)]
pub struct Writes {
    /// How long a client may leave a reply unread before its connection is dropped.
    pub timeout: Duration,
    /// Whether frames that are ready together are copied into one write. Otherwise hyper holds each
    /// until it is sent, and writes at most 16 at once.
    pub gathered: bool,
}

impl Default for Writes {
    fn default() -> Self {
        Self { timeout: WRITE_TIMEOUT, gathered: false }
    }
}

/// Binds `address`, with a queue long enough for a burst of clients.
pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let bind = || crate::platform::socket::bind(address)?.listen(MAX_CONNECTIONS as u32);
    bind().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot listen on {address}: {error}"))
    })
}

/// Answers requests with `handle` until `shutdown`. An error from it drops that connection.
pub async fn serve<Handle, Pending, B>(
    listener: TcpListener,
    shutdown: CancellationToken,
    handle: Handle,
) where
    Handle: Fn(Request<Incoming>) -> Pending + Clone + Send + 'static,
    Pending: Future<Output = io::Result<Response<B>>> + Send + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    serve_with(listener, shutdown, Writes::default(), handle).await;
}

/// Like [`serve`], with another way to write.
pub async fn serve_with<Handle, Pending, B>(
    listener: TcpListener,
    shutdown: CancellationToken,
    writes: Writes,
    handle: Handle,
) where
    Handle: Fn(Request<Incoming>) -> Pending + Clone + Send + 'static,
    Pending: Future<Output = io::Result<Response<B>>> + Send + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    let stop = shutdown.clone();
    accept(listener, MAX_CONNECTIONS, &stop, move |stream, _| {
        let stream = with_write_timeout(stream, writes);
        serve_connection(stream, shutdown.child_token(), writes, handle.clone())
    })
    .await;
}

pub(super) fn with_write_timeout(
    stream: TcpStream,
    writes: Writes,
) -> Pin<Box<TimeoutWriter<TcpStream>>> {
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(writes.timeout));
    Box::pin(stream)
}

/// Answers one connection's requests, until it closes, is upgraded, or `shutdown`.
pub(super) async fn serve_connection<Pending, B>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    shutdown: CancellationToken,
    writes: Writes,
    handle: impl Fn(Request<Incoming>) -> Pending,
) where
    Pending: Future<Output = io::Result<Response<B>>>,
    B: Body<Error: Into<BoxError>> + 'static,
{
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .writev(!writes.gathered)
        .serve_connection(TokioIo::new(stream), service_fn(handle))
        .with_upgrades();
    let mut connection = pin!(connection);
    if shutdown.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, connection).await;
    }
}

/// Runs a task for each connection, `limit` at once, until `shutdown`. Then waits for them to end.
pub async fn accept<Task: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    limit: usize,
    shutdown: &CancellationToken,
    mut task: impl FnMut(TcpStream, SocketAddr) -> Task,
) {
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept(), if connections.len() < limit => accepted,
            Some(_) = connections.join_next() => continue,
            () = shutdown.cancelled() => break,
        };
        match accepted {
            Ok((stream, peer)) => {
                let _ = stream.set_nodelay(true);
                connections.spawn(task(stream, peer));
            }
            Err(error) => {
                // Usually the process is out of file descriptors, which only time can mend.
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}
