//! One client's connection to the proxy: plain requests, or a `CONNECT` and then its tunnel.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::uri::Scheme;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{Either, Full};
use hyper::body::{Body, Incoming};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader, copy_bidirectional};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::authority::CertificateAuthority;
use super::destination::{Destination, loopback_addresses};
use super::{LoopbackHost, Traffic};
use crate::net::BoxError;
use crate::net::server::{HEADER_TIMEOUT, Writes, serve_connection, with_write_timeout};

/// The first byte of a TLS connection. No HTTP method starts with it.
const TLS_HANDSHAKE: u8 = 0x16;

/// A body from the handler, from a loopback server, or of the proxy's own.
type ProxyBody<B> = Either<B, Either<Incoming, Full<Bytes>>>;

/// What the connections of one proxy share.
pub(super) struct Shared<Handle> {
    pub authority: CertificateAuthority,
    pub named: Vec<LoopbackHost>,
    pub traffic: Traffic,
    pub shutdown: CancellationToken,
    pub writes: Writes,
    pub admits: Box<dyn Fn(&str) -> bool + Send + Sync>,
    pub handle: Handle,
}

/// A `CONNECT` that was granted.
struct Tunnel {
    client: OnUpgrade,
    destination: Destination,
    /// The loopback server, if the traffic only passes by.
    server: Option<TcpStream>,
}

impl<Handle, Pending, B> Shared<Handle>
where
    Handle: Fn(Request<Incoming>) -> Pending + Send + Sync + 'static,
    Pending: Future<Output = io::Result<Response<B>>> + Send + 'static,
    B: Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    pub async fn serve(self: Arc<Self>, stream: TcpStream) {
        let (granted, mut tunnels) = mpsc::channel(1);
        let stream = with_write_timeout(stream, self.writes);
        let shared = self.clone();
        let answer = move |request| shared.clone().answer(request, granted.clone());
        serve_connection(stream, self.shutdown.child_token(), self.writes, answer).await;

        if let Ok(tunnel) = tunnels.try_recv()
            && let Err(error) = self.serve_tunnel(tunnel).await
        {
            tracing::debug!("a tunnel ended: {error}");
        }
    }

    async fn answer(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        granted: mpsc::Sender<Tunnel>,
    ) -> io::Result<Response<ProxyBody<B>>> {
        let Some(destination) = Destination::of(request.uri()) else {
            let text = "this is a proxy: name it in HTTP_PROXY and HTTPS_PROXY, not as a base URL";
            return Ok(refusal(StatusCode::BAD_REQUEST, text));
        };
        request.headers_mut().remove("proxy-connection");

        let host = &destination.host;
        let addresses = loopback_addresses(host);
        let is_named = self.named.iter().any(|named| named.covers(&destination));
        let mut server = None;
        if !addresses.is_empty() && !is_named {
            let addresses: Vec<_> =
                addresses.into_iter().map(|ip| SocketAddr::new(ip, destination.port)).collect();
            match TcpStream::connect(&addresses[..]).await {
                Ok(stream) => server = Some(stream),
                Err(error) => {
                    let text = format!("cannot reach {host}:{}: {error}", destination.port);
                    return Ok(refusal(StatusCode::BAD_GATEWAY, &text));
                }
            }
        } else {
            let is_admitted = (self.admits)(host);
            self.traffic.note(host, |seen| seen.is_refused |= !is_admitted);
            if !is_admitted {
                let text = format!("tabtape's proxy does not serve {host}");
                return Ok(refusal(StatusCode::FORBIDDEN, &text));
            }
        }

        if request.method() == Method::CONNECT {
            let client = hyper::upgrade::on(request);
            // A connection has one tunnel at most, so there is room.
            let _ = granted.try_send(Tunnel { client, destination, server });
            return Ok(Response::new(Either::Right(Either::Right(Full::default()))));
        }
        if let Some(server) = server {
            let reply = forward_to_loopback(request, server).await.map_err(io::Error::other)?;
            return Ok(reply.map(|body| Either::Right(Either::Left(body))));
        }
        let scheme = request.uri().scheme().cloned().unwrap_or(Scheme::HTTP);
        Ok(self.hand_over(request, scheme, destination).await?.map(Either::Left))
    }

    async fn serve_tunnel(self: Arc<Self>, tunnel: Tunnel) -> Result<(), BoxError> {
        let Tunnel { client, destination, server } = tunnel;
        let mut client = BufReader::new(TokioIo::new(client.await?));
        if let Some(mut server) = server {
            server.set_nodelay(true)?;
            let copy = copy_bidirectional(&mut client, &mut server);
            self.shutdown.run_until_cancelled(copy).await.transpose()?;
            return Ok(());
        }
        // Node's fetch tunnels plain HTTP too, and a port says nothing of what is spoken on it.
        if self.with_timeout(client.fill_buf()).await?.first() != Some(&TLS_HANDSHAKE) {
            self.serve_inside(client, Scheme::HTTP, destination).await;
            return Ok(());
        }
        self.traffic.note(&destination.host, |seen| seen.began_tls = true);
        let acceptor = TlsAcceptor::from(self.authority.server_config(&destination.host)?);
        let client = self.with_timeout(acceptor.accept(client)).await?;
        self.serve_inside(client, Scheme::HTTPS, destination).await;
        Ok(())
    }

    async fn serve_inside(
        self: Arc<Self>,
        client: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        scheme: Scheme,
        destination: Destination,
    ) {
        let shutdown = self.shutdown.child_token();
        let writes = self.writes;
        let answer =
            move |request| self.clone().hand_over(request, scheme.clone(), destination.clone());
        serve_connection(client, shutdown, writes, answer).await;
    }

    /// Gives the handler the request, with an absolute URL.
    async fn hand_over(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        scheme: Scheme,
        destination: Destination,
    ) -> io::Result<Response<B>> {
        let url = destination.url(&scheme, request.uri().path_and_query());
        *request.uri_mut() = url.map_err(io::Error::other)?;
        self.traffic.note(&destination.host, |seen| seen.requests += 1);
        (self.handle)(request).await
    }

    /// Waits for a client as long as a server waits for headers, and not past shutdown.
    async fn with_timeout<T>(&self, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        match self.shutdown.run_until_cancelled(timeout(HEADER_TIMEOUT, step)).await {
            Some(outcome) => outcome?,
            None => Err(io::ErrorKind::Interrupted.into()),
        }
    }
}

/// Sends a plain request on to a loopback server, for a client that `NO_PROXY` did not keep away.
async fn forward_to_loopback(
    mut request: Request<Incoming>,
    server: TcpStream,
) -> hyper::Result<Response<Incoming>> {
    let target = request.uri().path_and_query().cloned();
    *request.uri_mut() = target.map(Into::into).unwrap_or_default();
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(server)).await?;
    tokio::spawn(connection);
    sender.send_request(request).await
}

fn refusal<B>(status: StatusCode, text: &str) -> Response<ProxyBody<B>> {
    let mut reply = Response::new(Either::Right(Either::Right(format!("{text}\n").into())));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    reply.headers_mut().insert("x-tabtape", HeaderValue::from_static("refused"));
    reply
}
