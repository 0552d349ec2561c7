//! A proxy that answers a child process's HTTP and HTTPS requests itself, whatever their host.
//!
//! It listens on loopback, resolves no name and opens no connection beyond this machine. Its CA is
//! made for the one run and is never installed: only a process that is given
//! [`Interceptor::environment`] trusts it.

mod authority;
mod connection;
mod destination;
mod environment;
mod traffic;

use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::authority::CertificateAuthority;
use self::connection::Shared;
pub use self::destination::LoopbackHost;
pub use self::traffic::{DISTRUSTED_HELP, IGNORED_HELP, Traffic};
use super::BoxError;
use super::server::{self, MAX_CONNECTIONS, Writes};
use crate::platform::files::about;
use crate::platform::scratch::Scratch;

/// A bound proxy. Its certificate's file lasts until it is dropped or has finished serving.
pub struct Interceptor {
    listener: TcpListener,
    url: String,
    authority: CertificateAuthority,
    folder: Scratch,
    certificate_file: PathBuf,
    trust_variables: Vec<(&'static str, OsString)>,
    named: Vec<LoopbackHost>,
    traffic: Traffic,
}

impl Interceptor {
    /// Takes a free loopback port, and makes a CA.
    pub fn bind() -> io::Result<Self> {
        let listener = server::listen((Ipv4Addr::LOCALHOST, 0).into())?;
        let authority = CertificateAuthority::generate().map_err(io::Error::other)?;
        let folder = Scratch::new()?;
        let certificate_file = folder.path().join("ca.pem");
        fs::write(&certificate_file, authority.certificate_pem())
            .map_err(about(&certificate_file))?;
        Ok(Self {
            url: format!("http://{}", listener.local_addr()?),
            trust_variables: environment::trust_variables(&certificate_file)?,
            listener,
            authority,
            folder,
            certificate_file,
            named: Vec::new(),
            traffic: Traffic::default(),
        })
    }

    /// Intercepts these servers too. All other loopback traffic passes by.
    pub fn intercept_loopback(&mut self, hosts: impl IntoIterator<Item = LoopbackHost>) {
        self.named.extend(hosts);
    }

    /// The proxy's own URL, such as `http://127.0.0.1:49152`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The CA's certificate, as PEM.
    pub fn certificate(&self) -> String {
        self.authority.certificate_pem()
    }

    /// A file that holds the CA's certificate alone.
    pub fn certificate_file(&self) -> &Path {
        &self.certificate_file
    }

    /// The variables that make a child process use this proxy and trust its CA.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        // NO_PROXY cannot say "every port but one", so a named host's other ports come here too.
        let mut bypassed = vec!["localhost", "127.0.0.1", "::1"];
        bypassed.retain(|host| {
            let subdomain = format!(".{host}");
            !self.named.iter().any(|named| named.host == *host || named.host.ends_with(&subdomain))
        });
        let mut variables = environment::proxy_variables(&self.url, &bypassed);
        variables.extend(self.trust_variables.iter().cloned());
        variables
    }

    /// What the proxy has seen, now and later.
    pub fn traffic(&self) -> Traffic {
        self.traffic.clone()
    }

    /// Answers requests with `handle` until `shutdown`. Each has an absolute URL, with no default
    /// port. `admits` is given a host in lower case, and one that it declines gets a 403.
    pub async fn serve<Handle, Pending, B>(
        self,
        shutdown: CancellationToken,
        writes: Writes,
        admits: impl Fn(&str) -> bool + Send + Sync + 'static,
        handle: Handle,
    ) where
        Handle: Fn(Request<Incoming>) -> Pending + Send + Sync + 'static,
        Pending: Future<Output = io::Result<Response<B>>> + Send + 'static,
        B: Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let shared = Arc::new(Shared {
            authority: self.authority,
            named: self.named,
            traffic: self.traffic,
            shutdown: shutdown.clone(),
            writes,
            admits: Box::new(admits),
            handle,
        });
        let serve = move |stream, _| shared.clone().serve(stream);
        server::accept(self.listener, MAX_CONNECTIONS, &shutdown, serve).await;
        drop(self.folder);
    }
}
