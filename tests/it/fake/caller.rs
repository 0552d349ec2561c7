//! A plain caller of Tabbit's routes, which shares no code with the fake or the gateway.

use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderMap, Method};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tabtape::fake::{Fake, Options, Plan, Strictness, Turn};
use tabtape::sse::{Decoder, Event};

use crate::support::client;

pub const COUNT: &str =
    "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30";
pub const COMPLETION: &str = "/api/v1/chat/completion";
const SALT: &str = "00000000-0000-4000-8000-000000000001";

pub struct Caller {
    pub fake: Fake,
    pub http: reqwest::Client,
}

impl Caller {
    pub async fn strict() -> Self {
        Self::under(Strictness::Strict).await
    }

    pub async fn under(rules: Strictness) -> Self {
        Self::with(Options { rules, ..Options::default() }).await
    }

    pub async fn with(options: Options) -> Self {
        Self { fake: Fake::start(options).await.unwrap(), http: client() }
    }

    pub fn plan(&self, nonce: &str, turns: impl Into<Vec<Turn>>) {
        self.fake.plan(nonce, Plan { turns: turns.into(), ..Plan::default() }).unwrap();
    }

    /// The `x-nonce` that signs `body` at `timestamp`.
    pub fn nonce(&self, timestamp: &str, body: &str) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.fake.sign_key().as_bytes()).unwrap();
        mac.update(format!("{timestamp}.{SALT}.{}", hex::encode(Sha256::digest(body))).as_bytes());
        hex::encode(mac.finalize().into_bytes())
    }

    /// Sends every header that any route wants, after `edit` has had its way with them.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: String,
        edit: impl FnOnce(&mut HeaderMap),
    ) -> reqwest::Result<reqwest::Response> {
        let timestamp = "1800000000000";
        let headers = [
            ("cookie", &*format!("NEXT_LOCALE=en; {}", self.fake.cookie())),
            ("x-timestamp", timestamp),
            ("x-signature", SALT),
            ("x-nonce", &self.nonce(timestamp, &body)),
            ("x-req-ctx", "MS4xNS4xNygxMDExNTAxNyk="),
            ("unique-uuid", "aa6aa0ab-aaa4-aa9a-aada-a2aaa0aa0aaa"),
            ("trace-id", SALT),
        ]
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let mut headers = HeaderMap::from_iter(headers);
        edit(&mut headers);
        let url = format!("{}{path}", self.fake.url());
        self.http.request(method, url).headers(headers).body(body).send().await
    }

    pub async fn get(&self, path: &str) -> reqwest::Response {
        self.send(Method::GET, path, String::new(), |_| {}).await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> reqwest::Response {
        self.send(Method::POST, path, body.to_string(), |_| {}).await.unwrap()
    }

    pub async fn session(&self) -> String {
        let reply = body(self.post("/panel/session", json!({})).await).await;
        reply["chat_session_id"].as_str().unwrap().into()
    }

    /// One v1 turn in a new session.
    pub async fn ask(&self, prompt: &str) -> Stream {
        Stream::of(self.post(COMPLETION, v1(&self.session().await, prompt)).await)
    }

    pub async fn join(&self, room: &str, cursor: Option<&str>) -> Stream {
        let body = json!({ "surface": "session", "last_event_id": cursor });
        Stream::of(self.post(&format!("/api/v3/chat/rooms/{room}/join"), body).await)
    }

    pub async fn submit(&self, room: &str, prompt: &str) -> reqwest::Response {
        self.post(&runs(room), v3(prompt)).await
    }

    /// A new room, and the stream of a join that came before its run.
    pub async fn run(&self, prompt: &str) -> (String, Stream) {
        let room = self.session().await;
        let stream = self.join(&room, None).await;
        assert_eq!(self.submit(&room, prompt).await.status(), 200);
        (room, stream)
    }

    /// The rules that the latest request broke, as `rule: message` lines.
    pub fn broken(&self) -> String {
        let broken = self.fake.all_traffic().pop().unwrap().broken;
        broken.iter().map(|broken| format!("{}: {}\n", broken.rule, broken.message)).collect()
    }
}

pub fn runs(room: &str) -> String {
    format!("/api/v3/chat/rooms/{room}/runs")
}

pub fn v1(session: &str, prompt: &str) -> Value {
    json!({ "chat_session_id": session, "content": prompt, "selected_model": "Default" })
}

pub fn v3(prompt: &str) -> Value {
    json!({ "input_payload": { "content": prompt, "selected_model": ["Default"] } })
}

pub async fn body(response: reqwest::Response) -> Value {
    response.json().await.unwrap()
}

/// An event stream being read.
pub struct Stream {
    response: reqwest::Response,
    decoder: Decoder,
    pub events: Vec<Event>,
    /// The connection broke.
    pub cut: bool,
}

impl Stream {
    pub fn of(response: reqwest::Response) -> Self {
        assert_eq!(response.status(), 200);
        Self { response, decoder: Decoder::default(), events: Vec::new(), cut: false }
    }

    /// Reads until `enough` holds or the stream ends.
    pub async fn until(mut self, enough: impl Fn(&Self) -> bool) -> Self {
        while !enough(&self) {
            match self.response.chunk().await {
                Ok(Some(read)) => {
                    self.decoder.feed(&read, |event| self.events.push(event.into())).unwrap();
                }
                end => return Self { cut: end.is_err(), ..self },
            }
        }
        self
    }

    pub async fn all(self) -> Self {
        self.until(|_| false).await
    }

    pub fn has(&self, name: &str) -> bool {
        self.events.iter().any(|event| event.name == name)
    }

    /// The values at `pointer` in each event called `name`.
    pub fn values(&self, name: &str, pointer: &str) -> Vec<Value> {
        let named = self.events.iter().filter(|event| event.name == name);
        let data = named.map(|event| serde_json::from_str::<Value>(&event.data).unwrap());
        data.map(|data| data.pointer(pointer).cloned().unwrap_or_default()).collect()
    }

    /// The pieces of the answer, on either protocol.
    pub fn pieces(&self) -> Vec<String> {
        let mut values = self.values("message_chunk", "/content");
        values.extend(self.values("assistant_message_delta", "/payload/delta"));
        values.iter().map(|value| value.as_str().unwrap().into()).collect()
    }

    pub fn text(&self) -> String {
        self.pieces().concat()
    }

    pub fn cursor(&self) -> Option<&str> {
        self.events.last().map(|event| &*event.id)
    }
}
