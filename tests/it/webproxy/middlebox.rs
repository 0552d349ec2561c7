//! A proxy in front of a relay, through which a test changes or loses what passes.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tabtape::conformance::webproxy::client::{Answer, Ask, Socket};
use tabtape::net::read_body;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::tcp_server;

pub trait Meddler: Send + Sync + 'static {
    /// Gets an answer somehow. With none, the client's connection is cut.
    fn answer(&self, ask: Ask) -> impl Future<Output = Option<Answer>> + Send;

    /// Sees each of the client's WebSocket messages.
    fn message(&self, message: Message) -> Message {
        message
    }

    /// Runs when the socket of `upgrade` has ended, before the relay's side of it is closed.
    fn socket_ended(&self, _upgrade: &Ask) -> impl Future<Output = ()> + Send {
        async {}
    }
}

pub fn start(meddler: Arc<impl Meddler>) -> SocketAddr {
    tcp_server(move |tcp| {
        let meddler = meddler.clone();
        let service = service_fn(move |request| pass(meddler.clone(), request));
        let connection = http1::Builder::new().serve_connection(TokioIo::new(tcp), service);
        async move { drop(connection.with_upgrades().await) }
    })
}

async fn pass(
    meddler: Arc<impl Meddler>,
    mut request: Request<Incoming>,
) -> io::Result<Response<Full<bytes::Bytes>>> {
    let upgrade = hyper::upgrade::on(&mut request);
    let (head, body) = request.into_parts();
    let headers =
        head.headers.iter().map(|(name, it)| (name.to_string(), it.to_str().unwrap().into()));
    let ask = Ask {
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers: headers.collect(),
        body: read_body(body, 8 << 20).await.map_err(io::Error::other)?,
    };
    let ask = ask.without("content-length");
    let answer = meddler.answer(ask.clone()).await.ok_or(io::ErrorKind::ConnectionReset)?;
    if let Some(mut far) = answer.socket {
        tokio::spawn(async move {
            let near = TokioIo::new(upgrade.await.ok()?);
            let mut near = Socket::from_raw_socket(near, Role::Server, None).await;
            let _: Option<()> = async {
                loop {
                    tokio::select! {
                        up = near.next() => far.send(meddler.message(up?.ok()?)).await.ok()?,
                        down = far.next() => near.send(down?.ok()?).await.ok()?,
                    }
                }
            }
            .await;
            meddler.socket_ended(&ask).await;
            Some(())
        });
    }
    let mut response = Response::new(Full::new(answer.body));
    (*response.status_mut(), *response.headers_mut()) = (answer.status, answer.headers);
    Ok(response)
}
