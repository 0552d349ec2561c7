//! The suite's public site, which marks its answers and remembers its requests.

use std::io;
use std::net::SocketAddr;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::net::{read_body, server};

/// The body of every answer.
pub const MARK: &str = "This is the public site.\n";

pub struct MarkedSite {
    pub address: SocketAddr,
    pub requests: watch::Sender<Vec<Request<Bytes>>>,
    pub task: JoinHandle<()>,
}

impl MarkedSite {
    pub fn start(address: SocketAddr, stop: CancellationToken) -> io::Result<Self> {
        let listener = server::listen(address)?;
        let requests = watch::Sender::new(Vec::new());
        let address = listener.local_addr()?;
        let received = requests.clone();
        let task =
            tokio::spawn(server::serve(listener, stop, move |request: Request<Incoming>| {
                let received = received.clone();
                async move {
                    let (head, body) = request.into_parts();
                    let body = read_body(body, 16 << 20).await.unwrap_or_default();
                    received.send_modify(|received| received.push(Request::from_parts(head, body)));
                    Ok(Response::new(Full::new(Bytes::from_static(MARK.as_bytes()))))
                }
            }));
        Ok(Self { address, requests, task })
    }
}
