//! Requests, replies and refusals.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use serde_json::{Value, json};
use tokio::sync::mpsc;

pub type Reply = Response<UnsyncBoxBody<Bytes, Infallible>>;
pub type Answered = Result<Reply, Refusal>;
/// The sending end of an event stream, which ends when this is dropped.
pub type Frames = mpsc::UnboundedSender<String>;

pub struct Request {
    pub method: String,
    pub path: String,
    pub body: Bytes,
    query: String,
    headers: HeaderMap,
    json: Value,
}

impl Request {
    pub async fn read(request: http::Request<Incoming>) -> Self {
        let (head, body) = request.into_parts();
        let body = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
        Self {
            method: head.method.to_string(),
            path: head.uri.path().into(),
            query: head.uri.query().unwrap_or_default().into(),
            headers: head.headers,
            json: serde_json::from_slice(&body).unwrap_or_default(),
            body,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Every value of a query parameter.
    pub fn parameter(&self, name: &str) -> Vec<String> {
        let pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    /// A field of the body that must be there, with the type that `read` takes.
    pub fn field<'a, T>(
        &'a self,
        pointer: &str,
        read: fn(&'a Value) -> Option<T>,
    ) -> Result<T, Refusal> {
        let value = self.json.pointer(pointer).and_then(read);
        value.ok_or_else(|| Refusal::invalid(&format!("body{}", pointer.replace('/', "."))))
    }

    pub fn text(&self, pointer: &str) -> Result<&str, Refusal> {
        self.field(pointer, Value::as_str)
    }
}

pub struct Refusal {
    pub status: u16,
    pub body: Value,
}

impl Refusal {
    pub fn coded(status: u16, message: &str) -> Self {
        Self { status, body: json!({ "code": status, "message": message }) }
    }

    pub fn invalid(field: &str) -> Self {
        let details = json!([{ "field": field, "message": "Field required" }]);
        let body = json!({
            "errorCode": "VALIDATION_ERROR",
            "message": "Validation failed",
            "details": details,
        });
        Self { status: 422, body }
    }

    pub fn welcome() -> Self {
        let message = "Welcome to Tabbit Browser! Please continue there.";
        let body =
            json!({ "code": 492, "message": message, "action": "", "states": "", "details": "" });
        Self { status: 429, body }
    }

    pub fn no_such_route() -> Self {
        Self { status: 404, body: json!({ "detail": "Not Found" }) }
    }

    pub fn no_such_room() -> Self {
        Self { status: 404, body: json!({ "errorCode": "SESSION_NOT_FOUND" }) }
    }

    pub fn busy() -> Self {
        let message = "This room already has an active room run";
        Self { status: 409, body: json!({ "detail": { "message": message } }) }
    }

    pub fn into_reply(self) -> Reply {
        whole(self.status, "application/json", self.body.to_string())
    }
}

pub fn json(body: Value) -> Reply {
    whole(200, "application/json", body.to_string())
}

pub fn text(body: &str) -> Reply {
    whole(200, "text/plain", body.into())
}

pub fn event_stream() -> (Frames, Reply) {
    let (frames, mut receiver) = mpsc::unbounded_channel::<String>();
    let body = stream::poll_fn(move |context| {
        let next = receiver.poll_recv(context);
        next.map(|frame| frame.map(|frame| Ok(Frame::data(Bytes::from(frame)))))
    });
    let reply = Response::builder().header("content-type", "text/event-stream");
    (frames, reply.body(StreamBody::new(body).boxed_unsync()).unwrap())
}

pub fn frame(event: &str, data: &Value) -> String {
    format!("event: {event}\ndata: {data}\n\n")
}

fn whole(status: u16, content_type: &str, body: String) -> Reply {
    let reply = Response::builder().status(status).header("content-type", content_type);
    reply.body(Full::from(body).boxed_unsync()).unwrap()
}
