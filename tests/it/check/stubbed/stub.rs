//! A gateway that is served in the test's own process.
//!
//! Its command is a shell that only announces the stub's address. The path of that address holds
//! the shell's process id and the fake's origin, so every request tells the stub both.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, Mutex};

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tabtape::conformance::gateway::{Gateway, GatewaySession};
use tabtape::conformance::{Error, Setup, Target};
use tabtape::fake::Cassettes;
use tabtape::net::server;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::check::Folder;
use crate::support::client;

pub static SUITE: LazyLock<Gateway> =
    LazyLock::new(|| Gateway::load(&Setup::new("tabtape", Cassettes::builtin())).unwrap());

/// An error drops the connection.
pub type Reply = io::Result<Response<Full<Bytes>>>;

type Design = Arc<dyn Fn(Heard) -> BoxFuture<'static, Reply> + Send + Sync>;
type Log = Arc<Mutex<Vec<Heard>>>;

pub struct Stub {
    pub address: SocketAddr,
    folder: Folder,
    log: Log,
    _server: AbortOnDropHandle<()>,
}

impl Stub {
    /// A stub that answers each request as `design` does.
    pub fn start<F>(design: impl Fn(Heard) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let listener = server::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let address = listener.local_addr().unwrap();
        let log = Log::default();
        let design: Design = Arc::new(move |heard| design(heard).boxed());
        let server = tokio::spawn(serve(listener, design, log.clone()).boxed());
        Self { address, folder: Folder::new(), log, _server: AbortOnDropHandle::new(server) }
    }

    /// Its target file, with more `keys`.
    pub fn target(&self, keys: &str) -> Target {
        let address = self.address;
        let script = format!("echo listening on http://{address}/$$/{{upstream}}; exec sleep 9999");
        let command = json!(["sh", "-c", script]);
        let timeout = if keys.contains("timeout_seconds") { "" } else { "timeout_seconds: 60\n" };
        let text = format!("name: t\ncommand: {command}\n{timeout}{keys}");
        self.folder.target(&text).unwrap()
    }

    pub async fn try_open(&self, keys: &str) -> Result<GatewaySession<'static>, Error> {
        SUITE.start(Some(&self.target(keys))).await
    }

    /// A session on its target with more `keys`. The requests that opened it are forgotten.
    pub async fn open(&self, keys: &str) -> GatewaySession<'static> {
        let session = self.try_open(keys).await.unwrap();
        self.take_heard();
        session
    }

    /// The requests since the last call.
    pub fn take_heard(&self) -> Vec<Heard> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

/// One request to the stub.
#[derive(Clone)]
pub struct Heard {
    /// The id of the process that it was meant for.
    pub process: String,
    /// Which of the stub's connections brought it.
    pub connection: usize,
    /// The fake's origin.
    pub upstream: String,
    /// Such as `GET /v1/models`.
    pub route: String,
    pub body: String,
}

impl Heard {
    pub fn json(&self) -> Value {
        self.body.parse().unwrap_or_default()
    }

    /// The first word of the last message. A case that asks nothing asks to `Count`.
    pub fn question(&self) -> String {
        self.last_message().split(' ').next().unwrap().to_owned()
    }

    /// Submits the last message alone to the fake, and returns the pieces of its answer.
    pub async fn ask_upstream(&self) -> Vec<String> {
        let url = format!("{}/api/v1/chat/completion", self.upstream);
        let prompt = json!({ "chat_session_id": null, "content": self.last_message() });
        let mut response = client().post(url).json(&prompt).send().await.unwrap();
        let mut stream = Vec::new();
        while let Ok(Some(chunk)) = response.chunk().await {
            stream.extend(chunk);
        }
        let events = tabtape::sse::decode(&stream).unwrap();
        let chunks = events.iter().filter(|event| event.name == "message_chunk");
        let chunks = chunks.map(|event| event.data.parse::<Value>().unwrap());
        chunks.map(|chunk| chunk["content"].as_str().unwrap().to_owned()).collect()
    }

    fn last_message(&self) -> String {
        let body = self.json();
        let last = body["messages"].as_array().and_then(|messages| messages.last());
        last.and_then(|message| message["content"].as_str()).unwrap_or_default().to_owned()
    }
}

/// The simplest gateway: it forgets the history, knows no tools, and takes any ending for success.
pub async fn relay(heard: Heard) -> Reply {
    if heard.route != "POST /v1/chat/completions" {
        return reply(200, "{}");
    }
    completion(&heard.ask_upstream().await.concat(), "stop")
}

pub fn completion(text: &str, finish_reason: &str) -> Reply {
    let text = Value::from(text);
    let body = format!(
        r#"{{"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": [{{
            "index": 0, "finish_reason": "{finish_reason}",
            "message": {{"role": "assistant", "content": {text}}}
        }}]}}"#
    );
    reply(200, body)
}

pub fn reply(status: u16, body: impl Into<Bytes>) -> Reply {
    let response = Response::builder().status(status).header("content-type", "application/json");
    response.body(Full::new(body.into())).map_err(io::Error::other)
}

async fn serve(listener: TcpListener, design: Design, log: Log) {
    for connection in 0..usize::MAX {
        let (stream, _) = listener.accept().await.unwrap();
        let (design, log) = (design.clone(), log.clone());
        let service = service_fn(move |request| {
            let (design, log) = (design.clone(), log.clone());
            async move {
                let heard = hear(request, connection).await?;
                log.lock().unwrap().push(heard.clone());
                design(heard).await
            }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn hear(request: Request<Incoming>, connection: usize) -> io::Result<Heard> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    // A target that is given by its `url` has neither a process nor the fake in its path.
    let path = &head.uri.path()[1..];
    let (process, rest) = path.split_once("/http://").unwrap_or(("", head.uri.path()));
    let (fake, path) = rest.split_once('/').unwrap();
    Ok(Heard {
        process: process.to_owned(),
        connection,
        upstream: format!("http://{fake}"),
        route: format!("{} /{path}", head.method),
        body: String::from_utf8_lossy(&body).into_owned(),
    })
}
