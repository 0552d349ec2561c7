//! The real `serve`, and requests to it.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mock::cookie;
use crate::support::{Server, client, tabtape};

pub const KEY: &str = "sk-test";

pub struct Gateway {
    pub server: Server,
    pub folder: TempDir,
}

/// A reply that is not streamed.
#[derive(Debug)]
pub struct Answered {
    pub status: u16,
    pub retry_after: Option<u64>,
    pub body: Value,
}

impl Gateway {
    pub fn start(upstream: &str, flags: &[&str]) -> Self {
        Self::start_with(upstream, flags, |_| {})
    }

    pub fn start_with(upstream: &str, flags: &[&str], adjust: impl FnOnce(&mut Command)) -> Self {
        Self::start_in(TempDir::new().unwrap(), upstream, flags, adjust)
    }

    /// Starts it in a folder whose `home` may hold state already.
    pub fn start_in(
        folder: TempDir,
        upstream: &str,
        flags: &[&str],
        adjust: impl FnOnce(&mut Command),
    ) -> Self {
        let mut serve = tabtape(folder.path());
        serve.args(["serve", "--upstream", upstream]).args(flags);
        serve.env("TABBIT_COOKIE", cookie()).env("TABBIT_API_KEY", KEY);
        adjust(&mut serve);
        Self { server: Server::start(&mut serve), folder }
    }

    /// A Chat Completions request. Its model is `Default` unless `body` names one.
    pub fn request(&self, mut body: Value) -> reqwest::RequestBuilder {
        body.as_object_mut().unwrap().entry("model").or_insert("Default".into());
        let url = format!("{}/v1/chat/completions", self.server.url);
        client().post(url).bearer_auth(KEY).json(&body)
    }

    pub async fn post(&self, body: Value) -> Answered {
        Answered::to(self.request(body)).await
    }

    pub async fn ask(&self, content: impl Into<Value>) -> Answered {
        self.post(json!({"messages": [user(content)]})).await
    }
}

impl Answered {
    pub async fn to(request: reqwest::RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let status = response.status().as_u16();
        let retry_after = response.headers().get("retry-after");
        let retry_after = retry_after.map(|seconds| seconds.to_str().unwrap().parse().unwrap());
        Self { status, retry_after, body: response.json().await.unwrap() }
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        let text = self.body["choices"][0]["message"]["content"].as_str();
        text.unwrap_or_else(|| panic!("no text in {self:?}"))
    }

    /// Checks that it is an error with this `code`, whose message holds each of `phrases`.
    #[track_caller]
    pub fn assert_error(&self, code: &str, phrases: &[&str]) {
        assert_eq!(self.body["error"]["code"], code, "{self:?}");
        assert!(self.status >= 400);
        let message = self.body["error"]["message"].as_str().unwrap();
        for phrase in phrases {
            assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
        }
    }
}

pub fn user(content: impl Into<Value>) -> Value {
    json!({"role": "user", "content": content.into()})
}

/// A message part that holds an image with these bytes.
pub fn image(bytes: &str) -> Value {
    json!({"type": "image_url", "image_url": format!("data:image/png,{bytes}")})
}

/// Waits until `is_true`, while the test's own servers go on. It fails after a minute.
pub async fn until(what: &str, mut is_true: impl AsyncFnMut() -> bool) {
    for _ in 0..6000 {
        if is_true().await {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("it never came true that {what}");
}
