//! Accepts connections, and speaks TLS on each if the relay has it, then HTTP/1.1 or HTTP/2.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tracing::instrument::WithSubscriber;

use super::Relay;
use super::connection::Connection;
use crate::net::server::{self, SHUTDOWN_GRACE};

/// The most that a request's line and headers may hold.
const MAX_HEAD: usize = 16 << 10;

/// The longest that an idle session outlives its time (WP-63).
const SWEEP_PERIOD: Duration = Duration::from_secs(30);

impl Relay {
    /// Serves until `shutdown`, and then ends every session.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, shutdown: CancellationToken) {
        let serving =
            server::accept(listener, self.limits().connections, &shutdown, |tcp, peer| {
                ConnectionServer::serve(self.clone(), tcp, peer.ip(), shutdown.child_token())
                    .with_current_subscriber()
            });
        let sweeping = async {
            let period = SWEEP_PERIOD.min(self.limits().session_idle);
            while timeout(period, shutdown.cancelled()).await.is_err() {
                self.registry().sweep(Instant::now());
            }
            self.registry().close();
        };
        tokio::join!(serving, sweeping);
    }
}

/// Serves the requests of one connection.
struct ConnectionServer {
    relay: Arc<Relay>,
    connection: Connection,
    /// Notified at each request, which shows that the connection is not idle.
    requested: Notify,
}

impl ConnectionServer {
    async fn serve(relay: Arc<Relay>, tcp: TcpStream, peer: IpAddr, stop: CancellationToken) {
        let mut tcp = TimeoutWriter::new(tcp);
        tcp.set_timeout(Some(relay.limits().write_deadline));
        let tcp = Box::pin(tcp);
        let connection = Connection::new(peer, stop);
        let this = Arc::new(Self { relay, connection, requested: Notify::new() });
        match &this.relay.tls {
            None => this.http(tcp, Version::One).await,
            Some(tls) => {
                let handshake = timeout(this.relay.limits().header_deadline, tls.accept(tcp));
                let in_time = this.connection.shutdown.run_until_cancelled(handshake).await;
                if let Some(Ok(stream)) = in_time.and_then(Result::ok) {
                    let version = match stream.get_ref().1.alpn_protocol() {
                        Some(b"h2") => Version::Two,
                        _ => Version::One,
                    };
                    this.http(stream, version).await;
                }
            }
        }
        this.connection.upgrades_ended().await;
    }

    async fn http(
        self: &Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        version: Version,
    ) {
        let this = self.clone();
        let service = service_fn(move |request| {
            let this = this.clone();
            this.requested.notify_one();
            async move { Ok::<_, Infallible>(this.relay.answer(request, &this.connection).await) }
        });
        let stream = TokioIo::new(stream);
        let limits = self.relay.limits();
        match version {
            Version::One => {
                let http = http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(limits.connection_idle)
                    .max_header_size(MAX_HEAD)
                    .preserve_header_case(true)
                    .serve_connection(stream, service);
                self.supervise(http.with_upgrades(), |http| http.graceful_shutdown()).await;
            }
            Version::Two => {
                // In `https-lanes` every stream keeps a poll parked beside its upload (WP-143).
                let requests = (2 * limits.session_streams + 16).try_into().unwrap_or(u32::MAX);
                let http = http2::Builder::new(TokioExecutor::new())
                    .timer(TokioTimer::new())
                    .keep_alive_interval(limits.connection_idle)
                    .max_header_list_size(MAX_HEAD as u32)
                    .max_concurrent_streams(requests)
                    .initial_stream_window_size(2 << 20)
                    .initial_connection_window_size(4 << 20)
                    .serve_connection(stream, service);
                self.supervise(http, |http| http.graceful_shutdown()).await;
            }
        }
    }

    /// Drives `http`, and has it `wind_down` when requests stop coming or the relay stops.
    async fn supervise<Http: Future>(&self, http: Http, wind_down: impl Fn(Pin<&mut Http>)) {
        let mut http = pin!(http);
        let limits = self.relay.limits();
        let went_idle = async {
            let mut patience = limits.header_deadline;
            let mut was_used = false;
            while timeout(patience, self.requested.notified()).await.is_ok() {
                patience = limits.connection_idle;
                was_used = true;
            }
            was_used
        };
        tokio::select! {
            biased;
            _ = &mut http => return,
            was_used = went_idle => if !was_used { return },
            () = self.connection.shutdown.cancelled() => {}
        }
        wind_down(http.as_mut());
        if self.connection.shutdown.run_until_cancelled(&mut http).await.is_none() {
            let _ = timeout(SHUTDOWN_GRACE, http).await;
        }
    }
}

enum Version {
    One,
    Two,
}
