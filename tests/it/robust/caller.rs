//! A client of all three APIs, which reads replies with the conformance suite's grammars.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use tabtape::conformance::{Api, Reading};

pub const API_KEY: &str = "sk-made-up-for-these-tests";

/// Whatever has not happened after this long is a hang. It is far above any wait of the gateway's
/// that these tests meet, and below its default limit on silence, which would hide one.
pub const HANG: Duration = Duration::from_secs(120);

/// A way to ask.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub api: Api,
    pub stream: bool,
}

impl Form {
    pub const COUNT: usize = 6;

    /// Goes round every API streamed, and then every API whole.
    pub fn nth(index: usize) -> Self {
        let api = [Api::Chat, Api::Responses, Api::Messages][index % 3];
        Self { api, stream: index % Self::COUNT < 3 }
    }

    /// A request that offers a tool and shows reasoning, so that all of the reply's path is used.
    pub fn body(self, prompt: &str) -> Value {
        let (name, schema) = ("get_weather", json!({"type": "object", "required": ["city"]}));
        let messages = json!([{"role": "user", "content": prompt}]);
        let mut body = match self.api {
            Api::Chat => json!({
                "messages": messages,
                "tools": [{"type": "function", "function": {"name": name, "parameters": schema}}],
            }),
            Api::Responses => json!({
                "input": messages,
                "tools": [{"type": "function", "name": name, "parameters": schema}],
            }),
            Api::Messages => json!({
                "messages": messages,
                "tools": [{"name": name, "input_schema": schema}],
                "max_tokens": 100_000_000,
                "thinking": {"type": "adaptive"},
            }),
        };
        (body["model"], body["stream"]) = ("Default".into(), self.stream.into());
        body
    }

    pub fn post(
        self,
        client: &reqwest::Client,
        url: &str,
        body: &Value,
    ) -> reqwest::RequestBuilder {
        client.post(format!("{url}{}", self.api.path())).bearer_auth(API_KEY).json(body)
    }

    /// Reads a reply that has ended. It has to be well formed, and either an answer or an error.
    pub fn read(self, status: u16, body: &[u8]) -> anyhow::Result<Reading> {
        let mut reading = Reading::default();
        let json = || serde_json::from_slice(body).context("the reply is not JSON");
        match status {
            200 if self.stream => self.api.read_stream(body, true, false, &mut reading),
            200 => self.api.read_body(&json()?, &mut reading),
            _ => self.api.read_error(status, &json()?, &mut reading),
        }
        ensure!(reading.violations.is_empty(), "a malformed reply: {:?}", reading.violations);
        ensure!(
            reading.finish.is_some() != reading.error.is_some(),
            "the reply must either finish or fail, but has {:?} and {:?}",
            reading.finish,
            reading.error
        );
        Ok(reading)
    }
}

/// Waits for a state that no event announces.
pub async fn until(what: &str, mut holds: impl FnMut() -> bool) -> anyhow::Result<()> {
    let started = Instant::now();
    while !holds() {
        ensure!(started.elapsed() < HANG, "this never happened: {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}
