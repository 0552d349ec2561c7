//! The routes, and the client's key.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{DataFault, Failure, Fault, Gateway};

pub type Reply = Response<UnsyncBoxBody<Bytes, Infallible>>;

pub async fn serve(gateway: Arc<Gateway>) -> ! {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    println!("listening on http://{}", listener.local_addr().unwrap());
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        _ = stream.set_nodelay(true);
        let gateway = gateway.clone();
        let service = service_fn(move |request| {
            let gateway = gateway.clone();
            async move {
                let reply = gateway.route(request).await;
                let refusal = |failure: Failure| whole(failure.status, &gateway.error(&failure));
                Ok::<_, Infallible>(reply.unwrap_or_else(refusal))
            }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

pub fn whole(status: u16, body: &Value) -> Reply {
    let reply = Response::builder().status(status).header("content-type", "application/json");
    reply.body(Full::from(body.to_string()).boxed_unsync()).unwrap()
}

impl Gateway {
    async fn route(self: &Arc<Self>, request: Request<Incoming>) -> Result<Reply, Failure> {
        let (head, body) = request.into_parts();
        let body = self.read_body(body).await?;
        let is_open = self.has(Fault::OpenModels) && head.uri.path() == "/v1/models";
        if !is_open {
            self.check_key(&head.headers)?;
        }
        match (head.method.as_str(), head.uri.path()) {
            ("GET", "/v1/models") => {
                let row = |name| json!({ "id": name, "object": "model", "created": 0, "owned_by": "tabbit" });
                let rows: Vec<_> = self.models().await?.iter().map(row).collect();
                Ok(whole(200, &json!({ "object": "list", "data": rows })))
            }
            ("POST", "/v1/chat/completions") => {
                self.complete(serde_json::from_slice(&body).map_err(Failure::request)?).await
            }
            _ => Err(Failure::new(404, "not_found", "there is no such route")),
        }
    }

    fn check_key(&self, headers: &http::HeaderMap) -> Result<(), Failure> {
        let header = headers.get("authorization").and_then(|value| value.to_str().ok());
        let is_right = |key: &str| {
            key == self.api_key || (self.has(Fault::KeyPrefix) && self.api_key.starts_with(key))
        };
        match header.and_then(|header| header.strip_prefix("Bearer ")) {
            Some(key) if is_right(key) => Ok(()),
            _ => Err(Failure::new(401, "invalid_api_key", "the API key is missing or wrong")),
        }
    }

    async fn read_body(&self, mut body: Incoming) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let chunk = frame.map_err(Failure::request)?.into_data().unwrap_or_default();
            if self.has_data(DataFault::SplitRequest) {
                bytes.extend(String::from_utf8_lossy(&chunk).bytes());
            } else {
                bytes.extend(chunk);
            }
        }
        Ok(bytes)
    }

    pub(super) fn error(&self, failure: &Failure) -> Value {
        let kind = match failure.status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            400..500 => "invalid_request_error",
            _ => "server_error",
        };
        let mut error = json!({ "message": failure.message, "type": kind });
        if !self.design.terse_errors {
            error["param"] = Value::Null;
            error["code"] = failure.code.into();
        }
        json!({ "error": error })
    }
}
