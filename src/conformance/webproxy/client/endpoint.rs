//! Requests to a relay, byte for byte as the caller wrote them, and a record of the latest.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Request, StatusCode};
use http_body_util::Full;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use regex::Regex;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::wire;
use crate::conformance::webproxy::stop::{Stop, require};
use crate::conformance::{Error, Hop, Wire};
use crate::net::read_body;
use crate::platform::files;

const MAX_BODY: usize = 64 << 20;
const RECORDED: usize = 24;

pub type Socket = WebSocketStream<TokioIo<hyper::upgrade::Upgraded>>;

/// A TCP or TLS connection.
pub trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

/// Where a relay is. The address that is dialled is kept apart from the name that is claimed.
pub struct Endpoint {
    pub address: SocketAddr,
    pub host: String,
    /// Without its outer slashes, and empty at the root.
    pub base_path: String,
    /// Finds the bootstrap token in the page, as its first group.
    pub bootstrap_pattern: Option<Regex>,
    tls: Option<TlsConnector>,
    idle: Mutex<Vec<http1::SendRequest<Full<Bytes>>>>,
    began: Instant,
    traffic: Mutex<VecDeque<Wire>>,
}

/// A request that is still open to change.
#[derive(Clone, Debug)]
pub struct Ask {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// After a `101`.
    pub socket: Option<Socket>,
}

impl Endpoint {
    pub fn new(address: SocketAddr, host: &str) -> Self {
        Self {
            address,
            host: host.to_owned(),
            base_path: String::new(),
            bootstrap_pattern: None,
            tls: None,
            idle: Mutex::default(),
            began: Instant::now(),
            traffic: Mutex::default(),
        }
    }

    /// Speaks TLS from now on, and trusts the certificates in this PEM file.
    pub fn trust(&mut self, authority: &Path) -> Result<(), Error> {
        let pem = files::read(authority, 16 << 20)?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
        if roots.is_empty() {
            return Err(Error::invalid(authority.display(), "holds no PEM certificate"));
        }
        let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().map_err(Error::harness)?;
        self.tls =
            Some(Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into());
        Ok(())
    }

    pub async fn dial(&self) -> Result<Box<dyn Transport>, Stop> {
        let tcp = TcpStream::connect(self.address).await.map_err(Stop::network)?;
        tcp.set_nodelay(true).map_err(Stop::network)?;
        let Some(tls) = &self.tls else { return Ok(Box::new(tcp)) };
        let name = self.host.split(':').next().unwrap_or_default().to_owned();
        let name = ServerName::try_from(name).map_err(Stop::network)?;
        Ok(Box::new(tls.connect(name, tcp).await.map_err(Stop::network)?))
    }

    /// Sends one request, once.
    pub async fn exchange(&self, ask: &Ask) -> Result<Answer, Stop> {
        let head = Request::builder().method(&*ask.method).uri(&ask.target);
        let head = ask.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        let request = head.body(Full::new(ask.body.clone())).map_err(Stop::network)?;
        let line = format!("{} {}", ask.method, ask.target);
        self.record(Hop::FromClient, line, request.headers(), &ask.body);

        let mut sender = self.sender().await?;
        let mut response = sender.send_request(request).await.map_err(Stop::network)?;
        let status = response.status();
        let headers = std::mem::take(response.headers_mut());
        let mut answer = Answer { status, headers, body: Bytes::new(), socket: None };
        if status == StatusCode::SWITCHING_PROTOCOLS {
            let accept =
                ask.header("sec-websocket-key").map(|key| derive_accept_key(key.as_bytes()));
            let is_accepted = answer.header("sec-websocket-accept") == accept.as_deref();
            require!(is_accepted, "the handshake's Sec-WebSocket-Accept is wrong");
            let upgraded = TokioIo::new(hyper::upgrade::on(response).await.map_err(Stop::network)?);
            let config = WebSocketConfig::default().read_buffer_size(64 << 10);
            answer.socket =
                Some(Socket::from_raw_socket(upgraded, Role::Client, Some(config)).await);
        } else {
            answer.body = read_body(response.into_body(), MAX_BODY).await.map_err(Stop::network)?;
            // After an error a relay may close the connection without saying so.
            if status.is_success() && sender.ready().await.is_ok() {
                locked(&self.idle).push(sender);
            }
        }
        self.record(Hop::ToClient, status.to_string(), &answer.headers, &answer.body);
        Ok(answer)
    }

    async fn sender(&self) -> Result<http1::SendRequest<Full<Bytes>>, Stop> {
        let idle = std::iter::from_fn(|| locked(&self.idle).pop()).find(|sender| sender.is_ready());
        if let Some(sender) = idle {
            return Ok(sender);
        }
        let handshake = http1::handshake(TokioIo::new(self.dial().await?));
        let (sender, connection) = handshake.await.map_err(Stop::network)?;
        tokio::spawn(connection.with_upgrades());
        Ok(sender)
    }

    pub(super) fn record(&self, hop: Hop, summary: String, headers: &HeaderMap, body: &Bytes) {
        let lines = headers.iter().map(|(name, value)| {
            format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes()))
        });
        let detail = String::from_iter(lines) + &wire::describe(body);
        let mut traffic = locked(&self.traffic);
        if traffic.len() == RECORDED {
            traffic.pop_front();
        }
        traffic.push_back(Wire::new(self.began.elapsed(), hop, summary, detail));
    }

    /// The latest messages, either way.
    pub fn traffic(&self) -> Vec<Wire> {
        locked(&self.traffic).iter().cloned().collect()
    }
}

impl Ask {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| &**value)
    }

    /// The request in HTTP/1.1, for a caller that means to break it off.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { method, target, headers, body } =
            self.clone().with("Content-Length", self.body.len());
        let headers =
            String::from_iter(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        [format!("{method} {target} HTTP/1.1\r\n{headers}\r\n").as_bytes(), &body].concat()
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
        self
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
