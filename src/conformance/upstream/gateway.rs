//! Whole chats through our own gateway, judged only by what a client gets: live Tabbit has no
//! journal to read.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::FlowError;
use super::driver::{COUNT, PNG, TOO_LONG, counted, expect, nonce};
use crate::conformance::Running;
use crate::fake::Protocol;
use crate::net::client;
use crate::tabbit::{self, LoginError};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chat {
    pub protocol: Protocol,
    #[serde(default)]
    with: With,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum With {
    #[default]
    Text,
    Image,
    /// A prompt so long that the gateway must attach it.
    Document,
    Tool,
}

/// A running gateway, and what a request to it needs.
pub(super) struct Endpoint<'a> {
    pub gateway: &'a Running,
    pub api_key: &'a str,
    pub model: &'a str,
}

impl Chat {
    /// How many prompts it submits when nothing needs mending.
    pub fn chats(&self) -> usize {
        if self.with == With::Tool { 2 } else { 1 }
    }

    pub async fn run(&self, endpoint: &Endpoint<'_>) -> Result<(), FlowError> {
        let content = match self.with {
            With::Text => json!(format!("{COUNT} (tape:plain)")),
            With::Document => {
                json!(format!("{}\n{COUNT} (tape:document)", "Padding. ".repeat(TOO_LONG / 9)))
            }
            With::Image => {
                let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(PNG));
                json!([
                    { "type": "image_url", "image_url": { "url": url } },
                    { "type": "text", "text": format!("{COUNT} (tape:image)") },
                ])
            }
            With::Tool => return round_trip(endpoint).await,
        };
        let answer =
            endpoint.ask(json!({ "messages": [{ "role": "user", "content": content }] })).await?;
        counted(answer["content"].as_str().unwrap_or_default())
    }
}

async fn round_trip(endpoint: &Endpoint<'_>) -> Result<(), FlowError> {
    let tool = json!({
        "name": "get_weather",
        "description": "The weather in a city now.",
        "parameters": {
            "type": "object",
            "properties": { "city": { "type": "string" } },
            "required": ["city"],
        },
    });
    let task =
        format!("Use get_weather for Paris, and tell me its result. (tape:tool-call/{})", nonce());
    let ask = |messages: &[Value]| {
        endpoint.ask(
            json!({ "messages": messages, "tools": [{ "type": "function", "function": tool }] }),
        )
    };
    let question = json!({ "role": "user", "content": task });
    let first = ask(std::slice::from_ref(&question)).await?;
    let call = &first["tool_calls"][0];
    let text = |message: &Value| message["content"].as_str().unwrap_or_default().to_lowercase();
    expect(call["function"]["name"] == "get_weather", "a call to get_weather", &text(&first))?;

    let result = json!({ "role": "tool", "tool_call_id": call["id"], "content": "sunny" });
    let answer = text(&ask(&[question, first.clone(), result]).await?);
    expect(answer.contains("sunny"), "a report of the tool's result", &answer)
}

impl Endpoint<'_> {
    /// The message with which the gateway answers `request`.
    async fn ask(&self, mut request: Value) -> Result<Value, FlowError> {
        request["model"] = self.model.into();
        let exchange = async {
            let url = &self.gateway.url;
            let post = client::builder(url).build()?.post(format!("{url}v1/chat/completions"));
            let reply = post.bearer_auth(self.api_key).json(&request).send().await?;
            Ok((reply.status().as_u16(), reply.json::<Value>().await?))
        };
        let (status, mut body) = exchange.await.map_err(|error| {
            FlowError::Unprovoked(format!(
                "the gateway gave no answer: {}",
                client::describe(error)
            ))
        })?;
        let Some(error) = body["error"]["message"].as_str() else {
            return Ok(body["choices"][0]["message"].take());
        };
        let message = format!("the gateway answered {status}: {error}");
        // The gateway's error names Tabbit's code, and these four end a live run.
        Err(match ["401", "403", "492", "493"].iter().any(|code| message.contains(code)) {
            true => tabbit::Error::from(LoginError(message)).into(),
            false => FlowError::Unprovoked(message),
        })
    }
}
