//! One client connection: TLS if the relay has it, then HTTP/1.1 or HTTP/2.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;

use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::instrument::WithSubscriber;

use super::Relay;
use crate::net::server::SHUTDOWN_GRACE;

/// The most that a request's line and headers may hold.
const MAX_HEAD: usize = 16 << 10;

pub struct Connection {
    pub peer: IpAddr,
    relay: Arc<Relay>,
    shutdown: CancellationToken,
    requested: Notify,
    upgraded: TaskTracker,
}

impl Connection {
    pub async fn serve(relay: Arc<Relay>, tcp: TcpStream, peer: IpAddr, stop: CancellationToken) {
        let mut tcp = TimeoutWriter::new(tcp);
        tcp.set_timeout(Some(relay.limits().write_deadline));
        let tcp = Box::pin(tcp);
        let requested = Notify::new();
        let upgraded = TaskTracker::new();
        let this = Arc::new(Self { peer, relay, shutdown: stop, requested, upgraded });
        match &this.relay.tls {
            None => this.http(tcp, Version::One).await,
            Some(tls) => {
                let handshake = timeout(this.relay.limits().header_deadline, tls.accept(tcp));
                if let Some(Ok(Ok(stream))) = this.shutdown.run_until_cancelled(handshake).await {
                    let version = match stream.get_ref().1.alpn_protocol() {
                        Some(b"h2") => Version::Two,
                        _ => Version::One,
                    };
                    this.http(stream, version).await;
                }
            }
        }
        this.upgraded.close();
        this.upgraded.wait().await;
    }

    /// Runs what the connection turns into after a `101`. It keeps the connection's place under
    /// the limit, and ends with the relay.
    pub fn continue_as(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.upgraded
            .spawn(self.shutdown.clone().run_until_cancelled_owned(task.with_current_subscriber()));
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
            async move { Ok::<_, Infallible>(this.relay.answer(request, &this).await) }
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
            () = self.shutdown.cancelled() => {}
        }
        wind_down(http.as_mut());
        if self.shutdown.run_until_cancelled(&mut http).await.is_none() {
            let _ = timeout(SHUTDOWN_GRACE, http).await;
        }
    }
}

enum Version {
    One,
    Two,
}
