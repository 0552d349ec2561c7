//! A small Tabbit on wiremock, in which a test writes the events and replaces any route.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_compression::tokio::bufread::GzipEncoder;
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use wiremock::matchers::{any, path_regex};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate};

pub const PROTOCOLS: [&str; 2] = ["v1", "v3"];

/// What every turn brings.
#[derive(Clone)]
pub struct Script {
    /// The answer's events, as v1 names them. v3 carries each as a chunk of that type.
    pub events: Vec<(&'static str, Value)>,
    /// The answer as the history has it.
    pub kept: &'static str,
    /// The model that v3 names when the message has ended.
    pub author: Option<&'static str>,
    pub gzip: bool,
}

pub struct Scripted(MockServer);

struct Responder {
    script: Script,
    ids: AtomicUsize,
    rooms: Mutex<HashMap<String, Room>>,
}

/// wiremock cannot wait, so a run is sent to the first join after its submit.
#[derive(Clone, Copy)]
enum Room {
    Submitted,
    Answered,
}

pub fn chunk(text: &str) -> (&'static str, Value) {
    ("message_chunk", json!({"content": text}))
}

pub fn reply(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

impl Default for Script {
    fn default() -> Self {
        Self { events: vec![chunk("Hel"), chunk("lo")], kept: "Hello", author: None, gzip: false }
    }
}

impl Scripted {
    pub async fn start(script: Script) -> Self {
        let server = MockServer::builder().start().await;
        let responder = Responder { script, ids: AtomicUsize::new(0), rooms: Mutex::default() };
        Mock::given(any()).respond_with(responder).with_priority(9).mount(&server).await;
        Self(server)
    }

    pub fn url(&self) -> String {
        self.0.uri()
    }

    /// Answers with `reply` wherever the path matches `route`.
    pub async fn replace(&self, route: &str, reply: ResponseTemplate) {
        self.replace_next(u64::MAX, route, reply).await;
    }

    pub async fn replace_next(&self, times: u64, route: &str, reply: ResponseTemplate) {
        Mock::given(path_regex(route))
            .respond_with(reply)
            .up_to_n_times(times)
            .mount(&self.0)
            .await;
    }

    /// The requests so far whose path holds `part`.
    pub async fn received(&self, part: &str) -> Vec<Request> {
        let requests = self.0.received_requests().await.unwrap();
        requests.into_iter().filter(|request| request.url.path().contains(part)).collect()
    }
}

impl Respond for Responder {
    fn respond(&self, request: &Request) -> ResponseTemplate {
        let id = format!("id{}", self.ids.fetch_add(1, Ordering::Relaxed));
        let json = |body: Value| ("application/json", body.to_string());
        let path = Vec::from_iter(request.url.path().split('/').skip(1));
        let (kind, body) = match path[..] {
            ["chat", "sign-key"] => ("text/plain", "a-key".into()),
            [.., "models"] => json(json!({"models": [
                {"display_name": "Default", "display_multiplier": 0},
                {"display_name": "Large", "display_multiplier": "1.5"},
                {"display_name": "Small"},
            ]})),
            ["panel", "session"] => json(json!({"chat_session_id": id})),
            [.., "rooms"] => json(json!({"room_id": id})),
            ["panel", room, "data"] => json(json!({"id": room, "messages": self.history(room)})),
            [.., "completion"] => ("text/event-stream", self.completion(request)),
            [.., room, "join"] => ("text/event-stream", self.join(room)),
            [.., room, "runs"] => {
                self.rooms.lock().unwrap().insert(room.into(), Room::Submitted);
                json(json!({"run_id": "r"}))
            }
            [.., "presigned-upload-url"] => {
                let host = request.headers["host"].to_str().unwrap();
                let url = format!("http://{host}/store/{id}");
                json(json!({"file_id": id, "url": url, "download_url": url}))
            }
            [.., "usage"] => json(json!({"usage_percentage": "18.00%"})),
            _ => json(json!({})),
        };
        if !self.script.gzip {
            return ResponseTemplate::new(200).set_body_raw(body, kind);
        }
        let mut gzipped = Vec::new();
        GzipEncoder::new(body.as_bytes())
            .read_to_end(&mut gzipped)
            .now_or_never()
            .unwrap()
            .unwrap();
        ResponseTemplate::new(200)
            .set_body_raw(gzipped, kind)
            .insert_header("content-encoding", "gzip")
    }
}

impl Responder {
    fn history(&self, room: &str) -> Value {
        if !matches!(self.rooms.lock().unwrap().get(room), Some(Room::Answered)) {
            return json!([]);
        }
        json!([
            {"role": "assistant", "content": "An earlier answer."},
            {"role": "user", "content": "A question?"},
            {"role": "assistant", "content": self.script.kept},
        ])
    }

    fn completion(&self, request: &Request) -> String {
        let body: Value = request.body_json().unwrap();
        let room = body["chat_session_id"].as_str().unwrap();
        self.rooms.lock().unwrap().insert(room.into(), Room::Answered);
        let events = self.script.events.iter().cloned().chain([("finish", json!({}))]);
        events.map(|(name, data)| format!("event: {name}\ndata: {data}\n\n")).collect()
    }

    fn join(&self, room: &str) -> String {
        let frame = |name: &str, payload: Value| {
            let id = self.ids.fetch_add(1, Ordering::Relaxed);
            format!("event: {name}\ndata: {}\n\n", json!({"event_id": id, "payload": payload}))
        };
        if !matches!(self.rooms.lock().unwrap().get(room), Some(Room::Submitted)) {
            return frame("message_history", json!({"messages": self.history(room)}));
        }
        self.rooms.lock().unwrap().insert(room.into(), Room::Answered);
        let mut stream = frame("run_started", json!({"run_id": "r"}));
        for (kind, data) in &self.script.events {
            let payload = json!({"run_id": "r", "chunk_type": kind, "chunk_payload": data});
            stream += &frame("event_message_chunk", payload);
        }
        stream += &frame("assistant_message_finished", json!({"model_name": self.script.author}));
        stream + &frame("run_completed", json!({"run_id": "r"}))
    }
}
