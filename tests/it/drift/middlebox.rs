//! A proxy that stands before any upstream, and makes it look changed.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, TRANSFER_ENCODING};
use http::{HeaderMap, Method, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use serde_json::Value;
use tabtape::net::server;
use tabtape::sse;
use tabtape::tabbit::sign;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::upstream::Upstream;
use crate::support::client;

/// A request on its way to the upstream.
pub struct Call {
    pub method: Method,
    /// The path and query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// A whole reply.
pub type Reply = Response<Vec<u8>>;

#[derive(Clone)]
pub struct Event {
    pub id: Option<String>,
    pub name: String,
    pub data: Value,
}

/// One change, as a hook at each stage of an exchange. A hook that is not set changes nothing.
#[derive(Clone, Default)]
pub struct Layer {
    /// Edits a request, or answers it in the upstream's place.
    request: Option<Arc<RequestHook>>,
    headers: Option<Arc<ReplyHook<HeaderMap>>>,
    /// Edits a JSON reply.
    json: Option<Arc<ReplyHook<Value>>>,
    /// Edits a reply that is no stream, after `json`.
    reply: Option<Arc<ReplyHook<Reply>>>,
    /// Gives the events to send in place of one, knowing the stream's earlier ones.
    event: Option<Arc<EventHook>>,
    /// Gives the chunks in which to send one frame.
    frame: Option<Arc<FrameHook>>,
}

type RequestHook = dyn Fn(&mut Call) -> Option<Reply> + Send + Sync;
type ReplyHook<Part> = dyn Fn(&Call, &mut Part) + Send + Sync;
type FrameHook = dyn Fn(String) -> Vec<Vec<u8>> + Send + Sync;
type EventHook = dyn Fn(&Call, Event, &[Event]) -> Vec<Event> + Send + Sync;
type Body = UnsyncBoxBody<Bytes, io::Error>;

pub struct Middlebox {
    pub url: String,
    _stop: DropGuard,
}

impl Call {
    /// Whether it is on `route`, such as `GET /panel/{id}/data`.
    pub fn is(&self, route: &str) -> bool {
        let own = format!("{} {}", self.method, self.path.split('?').next().unwrap());
        let same = |(own, wanted): (&str, &str)| own == wanted || wanted == "{id}";
        own.split('/').count() == route.split('/').count()
            && own.split('/').zip(route.split('/')).all(same)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn replace(&mut self, old: &str, new: &str) {
        self.path = self.path.replace(old, new);
        self.body = String::from_utf8_lossy(&self.body).replace(old, new).into();
    }
}

pub fn reply(status: u16, content_type: &str, body: impl ToString) -> Reply {
    let head = Response::builder().status(status).header(CONTENT_TYPE, content_type);
    head.body(body.to_string().into_bytes()).unwrap()
}

impl Layer {
    pub fn request(
        self,
        hook: impl Fn(&mut Call) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        Self { request: Some(Arc::new(hook)), ..self }
    }

    pub fn headers(self, hook: impl Fn(&Call, &mut HeaderMap) + Send + Sync + 'static) -> Self {
        Self { headers: Some(Arc::new(hook)), ..self }
    }

    pub fn json(self, hook: impl Fn(&Call, &mut Value) + Send + Sync + 'static) -> Self {
        Self { json: Some(Arc::new(hook)), ..self }
    }

    pub fn reply(self, hook: impl Fn(&Call, &mut Reply) + Send + Sync + 'static) -> Self {
        Self { reply: Some(Arc::new(hook)), ..self }
    }

    pub fn event(
        self,
        hook: impl Fn(&Call, Event, &[Event]) -> Vec<Event> + Send + Sync + 'static,
    ) -> Self {
        Self { event: Some(Arc::new(hook)), ..self }
    }

    pub fn frame(self, hook: impl Fn(String) -> Vec<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { frame: Some(Arc::new(hook)), ..self }
    }

    /// Answers every call on `route` with `answer`.
    pub fn answering(route: &'static str, answer: Reply) -> Self {
        Self::default().request(move |call| call.is(route).then(|| answer.clone()))
    }

    /// Edits every JSON reply, and the data of every event.
    pub fn all_data(edit: impl Fn(&mut Value) + Clone + Send + Sync + 'static) -> Self {
        let edit_event = edit.clone();
        Self::default().json(move |_, body| edit(body)).event(move |_, mut event, _| {
            edit_event(&mut event.data);
            vec![event]
        })
    }
}

impl Middlebox {
    pub fn before(upstream: &Upstream, layer: Layer) -> Self {
        let listener = server::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let forwarder = Arc::new(Forwarder {
            client: client(),
            upstream: upstream.url.clone(),
            sign_key: upstream.sign_key.clone(),
            layer,
        });
        let stop = CancellationToken::new();
        let handle = move |request| forwarder.clone().answer(request);
        tokio::spawn(server::serve(listener, stop.clone(), handle));
        Self { url, _stop: stop.drop_guard() }
    }
}

struct Forwarder {
    client: reqwest::Client,
    upstream: String,
    sign_key: String,
    layer: Layer,
}

impl Forwarder {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let sent = body.collect().await.map_err(io::Error::other)?.to_bytes();
        let path = head.uri.to_string();
        let mut call =
            Call { method: head.method, path, headers: head.headers, body: sent.clone() };
        if let Some(reply) = self.layer.request.as_ref().and_then(|hook| hook(&mut call)) {
            return Ok(whole(reply));
        }
        if call.body != sent {
            self.sign_again(&mut call, &sent);
        }
        let mut headers = call.headers.clone();
        headers.remove(HOST);
        headers.remove(CONTENT_LENGTH);
        let request = self.client.request(call.method.clone(), self.upstream.clone() + &call.path);
        let request = request.headers(headers).body(call.body.clone());
        let received = request.send().await.map_err(io::Error::other)?;

        let mut reply = Reply::default();
        *reply.status_mut() = received.status();
        *reply.headers_mut() = received.headers().clone();
        reply.headers_mut().remove(CONTENT_LENGTH);
        reply.headers_mut().remove(TRANSFER_ENCODING);
        let is_stream = (reply.headers().get(CONTENT_TYPE))
            .is_some_and(|label| label.as_bytes().starts_with(b"text/event-stream"));
        self.layer.headers.iter().for_each(|hook| hook(&call, reply.headers_mut()));
        if is_stream {
            return Ok(reply.map(|_| self.stream(call, received)));
        }
        *reply.body_mut() = received.bytes().await.map_err(io::Error::other)?.into();
        if let Some(hook) = &self.layer.json
            && let Ok(mut json) = serde_json::from_slice(reply.body())
        {
            hook(&call, &mut json);
            *reply.body_mut() = json.to_string().into();
        }
        self.layer.reply.iter().for_each(|hook| hook(&call, &mut reply));
        Ok(whole(reply))
    }

    /// Signs the edited body, if the one that was `sent` was rightly signed.
    fn sign_again(&self, call: &mut Call, sent: &[u8]) {
        let header = |name| call.headers.get(name).map_or("", |value| value.to_str().unwrap());
        let sign =
            |body| sign::nonce(&self.sign_key, header("x-timestamp"), header("x-signature"), body);
        if header("x-nonce") == sign(sent) {
            let signature = sign(&call.body);
            call.headers.insert("x-nonce", signature.parse().unwrap());
        }
    }

    fn stream(&self, call: Call, received: reqwest::Response) -> Body {
        let layer = self.layer.clone();
        let mut decoder = sse::Decoder::default();
        let mut earlier = Vec::new();
        let rewrite = move |bytes: reqwest::Result<Bytes>| {
            let Ok(bytes) = bytes else {
                return vec![Err(io::Error::other("the upstream broke off"))];
            };
            let mut chunks = Vec::new();
            let fed = decoder.feed(&bytes, |event| {
                let event = Event {
                    id: (!event.id.is_empty()).then(|| event.id.into()),
                    name: event.name.into(),
                    data: serde_json::from_str(event.data).unwrap(),
                };
                let sent = match &layer.event {
                    Some(hook) => hook(&call, event.clone(), &earlier),
                    None => vec![event.clone()],
                };
                earlier.push(event);
                for frame in sent.iter().map(Event::to_frame) {
                    match &layer.frame {
                        Some(hook) => chunks.extend(hook(frame)),
                        None => chunks.push(frame.into()),
                    }
                }
            });
            fed.unwrap();
            chunks.into_iter().map(|chunk| Ok(Frame::data(Bytes::from(chunk)))).collect()
        };
        StreamBody::new(received.bytes_stream().map(rewrite).flat_map(stream::iter)).boxed_unsync()
    }
}

impl Event {
    fn to_frame(&self) -> String {
        let id = self.id.as_ref().map(|id| format!("id: {id}\n")).unwrap_or_default();
        format!("{id}event: {}\ndata: {}\n\n", self.name, self.data)
    }

    /// Renames it, in its data too.
    pub fn rename(&mut self, name: &str) {
        self.name = name.into();
        if let Some(own_name) = self.data.get_mut("event_type") {
            *own_name = name.into();
        }
    }

    /// Whether it carries a piece of the answer.
    pub fn is_text(&self) -> bool {
        ["message_chunk", "assistant_message_delta"].contains(&self.name.as_str())
    }

    /// Edits the piece of the answer that it carries, if it carries one.
    pub fn edit_text(&mut self, edit: impl Fn(&str) -> String) {
        let is_text = self.is_text();
        for pointer in ["/content", "/payload/delta", "/payload/chunk_payload/content"] {
            if let Some(Value::String(text)) = self.data.pointer_mut(pointer).filter(|_| is_text) {
                *text = edit(text);
            }
        }
    }
}

fn whole(reply: Reply) -> Response<Body> {
    reply.map(|body| Full::from(body).map_err(|never| match never {}).boxed_unsync())
}
