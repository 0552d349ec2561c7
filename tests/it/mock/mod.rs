//! A second Tabbit, written from `docs/tabbit-protocol.md` alone.
//!
//! It shares no code and no bytes with the fake or the client, so that they cannot pass by
//! agreeing only with each other. Change it when that page changes, and never to suit them.

mod account;
mod http;
mod model;
mod rooms;
mod rules;
mod tests;
mod uploads;
mod v1;
mod v3;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

use self::http::{Answered, Refusal, Reply, Request};
pub use self::model::{Answer, Attachment, Model, Prompt, Question, Turn, counting};
pub use self::rules::{SIGN_KEY, USER, cookie};

/// How the mock behaves.
#[derive(Clone)]
pub struct Options {
    pub model: Model,
    /// The name of the one model that costs no quota.
    pub default_model: &'static str,
    /// The longest `content`, in UTF-16 units.
    pub length_limit: usize,
    /// The pause before each piece of an answer.
    pub pace: Duration,
    /// The pause before each reply, as a round trip would cause.
    pub latency: Duration,
    /// The share of the quota that is used.
    pub used_percent: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            model: Arc::new(counting),
            default_model: "Default",
            length_limit: 20_500,
            pace: Duration::ZERO,
            latency: Duration::ZERO,
            used_percent: 37.25,
        }
    }
}

/// A running mock, which stops when it is dropped.
pub struct Mock {
    /// Its origin, with no final slash.
    pub url: String,
    tabbit: Arc<Tabbit>,
    server: JoinHandle<()>,
}

/// One request that the mock received.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub body_bytes: usize,
}

struct Tabbit {
    url: String,
    options: Options,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    received: Vec<Received>,
    rooms: HashMap<String, rooms::Room>,
    files: HashMap<String, uploads::File>,
    signed_scenes: Vec<String>,
}

impl Mock {
    pub async fn start(options: Options) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let tabbit = Arc::new(Tabbit { url: url.clone(), options, state: Mutex::default() });
        let server = tokio::spawn(serve(listener, tabbit.clone()));
        Self { url, tabbit, server }
    }

    /// Every request so far, in order.
    pub fn received(&self) -> Vec<Received> {
        self.tabbit.state().received.clone()
    }

    /// The turns of each room that has any: the chats in the user's sidebar.
    pub fn chats(&self) -> Vec<Vec<Turn>> {
        let state = self.tabbit.state();
        let chats = state.rooms.values().map(|room| room.turns.clone());
        chats.filter(|turns| !turns.is_empty()).collect()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, tabbit: Arc<Tabbit>) {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        _ = stream.set_nodelay(true);
        let tabbit = tabbit.clone();
        let service = service_fn(move |request| {
            let tabbit = tabbit.clone();
            async move { Ok::<_, Infallible>(tabbit.answer(Request::read(request).await).await) }
        });
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

impl Tabbit {
    async fn answer(self: Arc<Self>, request: Request) -> Reply {
        self.state().received.push(Received {
            method: request.method.clone(),
            path: request.path.clone(),
            body_bytes: request.body.len(),
        });
        pause(self.options.latency).await;
        self.route(&request).unwrap_or_else(Refusal::into_reply)
    }

    fn route(self: &Arc<Self>, request: &Request) -> Answered {
        let path: Vec<&str> = request.path.split('/').skip(1).collect();
        match (request.method.as_str(), path.as_slice()) {
            ("GET", ["chat", "sign-key"]) => return Ok(http::text(SIGN_KEY)),
            ("GET", ["proxy", "v1", "model_config", "models"]) => return Ok(self.catalogue()),
            ("PUT", ["store", file]) => return self.store(file, request),
            _ => rules::check_login(request)?,
        }
        match (request.method.as_str(), path.as_slice()) {
            ("POST", ["panel", "session"]) => Ok(self.create_room("chat_session_id")),
            ("POST", ["api", "v3", "chat", "rooms"]) => Ok(self.create_room("room_id")),
            ("GET", ["panel", room, "data"]) => self.history(room),
            ("POST", ["api", "v1", "chat", "completion"]) => self.chat(request),
            ("POST", ["proxy", "v0", "chat", "stop", ""]) => self.stop(request),
            ("POST", ["api", "v3", "chat", "rooms", room, "join"]) => self.join(room, request),
            ("POST", ["api", "v3", "chat", "rooms", room, "runs"]) => self.submit(room, request),
            ("POST", ["api", "v3", "chat", "rooms", room, "runs", run, "commands"]) => {
                self.cancel(room, run, request)
            }
            ("POST", ["proxy", "v0", "cos", "presigned-upload-url"]) => self.presign(request),
            ("POST", ["api", "v0", "cos", "complete-upload"]) => self.complete_upload(request),
            ("GET", ["api", "v0", "user", "base-info"]) => Ok(account::user()),
            ("GET", ["api", "commerce", "quota", "v1", "usage"]) => self.usage(request),
            ("GET", ["api", "commerce", "activity", "v1", "sign-in", "status"]) => {
                Ok(self.check_in_status(request))
            }
            ("POST", ["api", "commerce", "activity", "v1", "sign-in"]) => self.check_in(request),
            _ => Err(Refusal::no_such_route()),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// Even a sleep of zero would wait for the timer's next tick.
async fn pause(duration: Duration) {
    if duration.is_zero() {
        tokio::task::yield_now().await;
    } else {
        tokio::time::sleep(duration).await;
    }
}

fn new_id() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string()
}
