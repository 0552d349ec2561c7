//! HTTP in and out: the key, the routes, and the status of a refusal.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use hyper::body::Incoming;
use secrecy::ExposeSecret;
use serde_json::json;
use subtle::ConstantTimeEq;

use super::answer::RequestOptions;
use super::api::{self, Count, Decoded, Family, Object, chat, messages, responses};
use super::bindings::MAX_ID_BYTES;
use super::body::UnreadBody;
use super::conversation::new_id;
use super::error::{Error, Kind};
use super::extras::Extras;
use super::log::{LogEntry, Outcome, Purpose};
use super::memory::Reservation;
use super::outlet::{self, Body, Timing};
use super::prompt::Flattened;
use super::{Gateway, cors, offload, status};

/// The header in which a client limits the time of its turn, not counting the queue.
const TURN_TIMEOUT: &str = "x-turn-timeout-ms";

enum Route<'a> {
    Chat,
    Responses,
    Messages,
    Compact,
    CountTokens,
    CountInputTokens,
    Models,
    Model(&'a str),
    StoredResponse(&'a str),
}

impl Gateway {
    pub(super) async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let (head, body) = request.into_parts();
        let id = new_id("req_");
        let path = head.uri.path();
        let id_header = HeaderValue::try_from(&id).expect("an id is ASCII");
        let mut log_entry = Some(LogEntry::start(id, &head, self.activity.clone()));

        let routed = self.clone().route(&head, body, &mut log_entry).await;
        if let Some(log_entry) = &mut log_entry {
            log_entry.outcome = match &routed {
                Ok(_) => Outcome::Served,
                Err(error) => Outcome::Failed(error.clone()),
            };
        }
        let anthropic =
            path.starts_with("/v1/messages") || head.headers.contains_key("anthropic-version");
        let mut response = routed.unwrap_or_else(|error| {
            refusal(&error, if anthropic { Family::Anthropic } else { Family::OpenAi })
        });
        cors::grant(&head, &self.config.allowed_origins, response.headers_mut());
        response.headers_mut().insert("x-request-id", id_header.clone());
        response.headers_mut().insert("request-id", id_header);
        response
    }

    async fn route(
        self: Arc<Self>,
        head: &Parts,
        body: Incoming,
        log_entry: &mut Option<LogEntry>,
    ) -> Result<Response<Body>, Error> {
        if cors::is_preflight(head) {
            cors::origin(head, &self.config.allowed_origins)?;
            let mut response = Response::new(Bytes::new().into());
            *response.status_mut() = StatusCode::NO_CONTENT;
            return Ok(response);
        }
        if head.uri.path() == "/health" {
            let health = json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")});
            let mut response = json_reply(health.to_string());
            response.headers_mut().insert(TURN_TIMEOUT, HeaderValue::from_static("supported"));
            return Ok(response);
        }
        let mut note_purpose = |purpose| {
            if let Some(log_entry) = log_entry {
                log_entry.purpose = purpose;
            }
        };
        if let Some(route) = status::Route::of(head.uri.path()) {
            note_purpose(Purpose::Status);
            return Box::pin(self.status(route, head)).await;
        }
        // Clients probe unknown routes without a key, and that is no sign of a wrong one.
        let route = Route::of(head.uri.path())?;
        self.authorise(&head.headers)?;
        if matches!(route, Route::Chat | Route::Messages | Route::Responses | Route::Compact) {
            note_purpose(Purpose::Answer);
        }
        let mut reservation = self.memory.reservation();
        let patience = self.config.patience;
        let body =
            UnreadBody { body, headers: &head.headers, reservation: &mut reservation, patience };
        let store = self.responses.clone();
        let (decoded, extras) = match (route, &head.method) {
            (Route::Chat, &Method::POST) => with_extras(body, chat::decode).await?,
            (Route::Messages, &Method::POST) => with_extras(body, messages::decode).await?,
            (Route::Responses, &Method::POST) => {
                with_extras(body, move |request| responses::decode(request, &store)).await?
            }
            (Route::Compact, &Method::POST) => {
                with_extras(body, move |request| responses::decode_compaction(request, &store))
                    .await?
            }
            (Route::CountTokens, &Method::POST) => {
                return Ok(count_tokens(body.decode(messages::decode_count).await?).await);
            }
            (Route::CountInputTokens, &Method::POST) => {
                let count = body.decode(move |request| responses::decode_count(request, &store));
                return Ok(count_tokens(count.await?).await);
            }
            (Route::StoredResponse(_), &Method::GET) if asks_for_stream(head) => {
                let why =
                    "only a background response can be streamed again, and there are none here";
                return Err(Kind::InvalidRequest.because(why).at("stream"));
            }
            (Route::StoredResponse(id), &Method::GET) => {
                return self.responses.body(id).map(json_reply);
            }
            (Route::StoredResponse(id), &Method::DELETE) => {
                return self.responses.delete(id).map(json_reply);
            }
            (Route::Models, &Method::GET) => {
                return Ok(json_reply(self.list_models().await?.to_string()));
            }
            (Route::Model(id), &Method::GET) => {
                let id = percent_encoding::percent_decode_str(id).decode_utf8_lossy();
                return Ok(json_reply(self.describe_model(&id).await?.to_string()));
            }
            (_, method) => return Err(Error::wrong_method(method)),
        };
        let options = RequestOptions {
            binding: conversation_id(&head.headers)?,
            time_limit: time_limit(&head.headers)?,
            extras,
        };
        reservation.grow_to(decoded.conversation.size())?;
        self.converse(decoded, reservation, options, log_entry.take()).await
    }

    /// Answers in a task of its own, which goes on after the headers are sent.
    async fn converse(
        self: Arc<Self>,
        decoded: Decoded,
        mut reservation: Reservation,
        options: RequestOptions,
        mut log_entry: Option<LogEntry>,
    ) -> Result<Response<Body>, Error> {
        let Decoded { conversation, encoder } = decoded;
        let timing = Timing { keep_alive: self.config.keep_alive, patience: self.config.patience };
        let conversation = Arc::new(conversation);
        let stream = conversation.stream;
        let (mut outlet, inlet) = outlet::channel(encoder, stream, timing);
        tokio::spawn(async move {
            let abandoned = outlet.abandoned();
            let shutdown = self.shutdown.child_token();
            let answer = self.answer(&conversation, &options, &mut reservation, &mut outlet);
            let answer = shutdown.run_until_cancelled(answer);
            let outcome = tokio::select! {
                biased;
                outcome = answer => outcome,
                () = abandoned => return,
            };
            let shutting_down = || Err(Kind::Overloaded.because("the gateway is shutting down"));
            let outcome = outcome.unwrap_or_else(shutting_down);
            outlet.close(&outcome).await;
            if let Some(log_entry) = &mut log_entry {
                log_entry.outcome = match outcome {
                    Ok(finish) => {
                        Outcome::Answered { model: conversation.model.clone(), usage: finish.usage }
                    }
                    Err(error) => Outcome::Failed(error),
                };
            }
        });
        let content_type = if stream { "text/event-stream" } else { "application/json" };
        let mut response = reply(content_type, inlet.body().await?);
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        Ok(response)
    }

    pub(super) fn authorise(&self, headers: &HeaderMap) -> Result<(), Error> {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let bearer = text("authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let is_right = |key: &str| {
            key.trim().as_bytes().ct_eq(self.config.api_key.expose_secret().as_bytes()).into()
        };
        if bearer.map(|(_, key)| key).into_iter().chain(text("x-api-key")).any(is_right) {
            return Ok(());
        }
        Err(Kind::WrongKey.because("the API key is missing or wrong; `tabtape key` prints it"))
    }
}

impl<'a> Route<'a> {
    fn of(path: &'a str) -> Result<Self, Error> {
        let route = path.trim_end_matches('/').strip_prefix("/v1/").unwrap_or_default();
        Ok(match (route, route.split_once('/')) {
            ("chat/completions", _) => Self::Chat,
            ("responses", _) => Self::Responses,
            ("responses/compact", _) => Self::Compact,
            ("responses/input_tokens", _) => Self::CountInputTokens,
            ("messages", _) => Self::Messages,
            ("messages/count_tokens", _) => Self::CountTokens,
            ("models", _) => Self::Models,
            (_, Some(("models", id))) => Self::Model(id),
            (_, Some(("responses", rest))) => match rest.split_once('/') {
                None => Self::StoredResponse(rest),
                Some((_, action)) => {
                    let why = format!("this gateway does not serve `/{action:.40}` of a response");
                    return Err(Kind::NotFound.because(why));
                }
            },
            _ => {
                let known = "/v1/chat/completions, /v1/responses, /v1/messages and /v1/models";
                return Err(
                    Kind::NotFound.because(format!("there is no route {path:.100}; try {known}"))
                );
            }
        })
    }
}

/// Decodes a request for an answer, and reads Tabbit's own fields from the same body.
async fn with_extras(
    body: UnreadBody<'_>,
    decode: impl FnOnce(&Object) -> Result<Decoded, Error> + Send + 'static,
) -> Result<(Decoded, Extras), Error> {
    body.decode(move |request| Ok((decode(request)?, Extras::read(request)?))).await
}

async fn count_tokens(Count { conversation, mut answer }: Count) -> Response<Body> {
    let size = conversation.size();
    let count = move || Flattened::new(&conversation, &HashMap::new()).tokens();
    answer["input_tokens"] = offload::sized(size, count).await.into();
    json_reply(answer.to_string())
}

fn asks_for_stream(head: &Parts) -> bool {
    head.uri.query().unwrap_or_default().split('&').any(|pair| pair == "stream=true")
}

fn conversation_id(headers: &HeaderMap) -> Result<Option<String>, Error> {
    let Some(value) = headers.get("x-brain-conversation-id") else { return Ok(None) };
    match str::from_utf8(value.as_bytes()).map(str::trim) {
        Ok(id) if (1..=MAX_ID_BYTES).contains(&id.len()) => Ok(Some(id.into())),
        _ => Err(Kind::InvalidRequest
            .because(format!("X-Brain-Conversation-Id must be 1 to {MAX_ID_BYTES} bytes of text"))),
    }
}

fn time_limit(headers: &HeaderMap) -> Result<Option<Duration>, Error> {
    let Some(value) = headers.get(TURN_TIMEOUT) else { return Ok(None) };
    match value.to_str().ok().and_then(|text| text.parse().ok()) {
        Some(milliseconds @ 1..) => Ok(Some(Duration::from_millis(milliseconds))),
        _ => Err(Kind::InvalidRequest.because("X-Turn-Timeout-Ms must be a whole number from 1")),
    }
}

fn reply(content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn json_reply(json: impl Into<Bytes>) -> Response<Body> {
    reply("application/json", json.into().into())
}

fn refusal(error: &Error, family: Family) -> Response<Body> {
    let mut response = json_reply(api::error_body(error, family).to_string());
    *response.status_mut() = error.kind.status();
    if !error.kind.is_retryable() {
        response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    }
    if let Some(wait) = error.retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().into());
    }
    response
}
