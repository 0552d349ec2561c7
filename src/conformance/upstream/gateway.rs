//! Whole chats through our own gateway, judged only by what a client gets: live Tabbit has no
//! journal to read.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use super::chats::marked;
use super::questions::{
    COUNT, DOCUMENT, IMAGE, SQUARE, check_count, codeword_line, expect, padding, random_word,
};
use super::{Driver, FlowError, NAME};
use crate::conformance::{Running, Target};
use crate::fake::Protocol;
use crate::net::client;
use crate::tabbit::SignKeys;

/// The gateway's codes for Tabbit's 401, 403, 492 and 493, which end a live run.
const FATAL_CODES: [&str; 6] = [
    "upstream_signed_out",
    "upstream_blocked",
    "model_not_permitted",
    "rate_limit_exceeded",
    "insufficient_quota",
    "browser_outdated",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GatewayChat {
    protocol: Protocol,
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
struct Endpoint {
    gateway: Running,
    api_key: String,
    model: String,
}

impl GatewayChat {
    /// How many prompts it submits when nothing needs mending.
    pub fn chats(&self) -> usize {
        if self.with == With::Tool { 2 } else { 1 }
    }

    /// Starts `program` as a gateway with the driver's account, and chats through it.
    pub async fn run(&self, driver: &Driver, program: &Path) -> Result<(), FlowError> {
        let endpoint = Endpoint::start(driver, program, self.protocol).await?;
        match self.with {
            With::Text => check_count(&endpoint.say(json!(marked(COUNT, "plain"))).await?),
            With::Document => {
                // The gateway repeats a long message's two ends in the prompt, but not its middle.
                let half = padding(driver.account.config.length_limit * 3 / 4);
                let codeword = codeword_line(DOCUMENT.word);
                let text = format!("{half}{codeword}{half}{}", marked(DOCUMENT.text, "document"));
                driver.check_file_answer(&DOCUMENT, &endpoint.say(json!(text)).await?)
            }
            With::Image => {
                let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(SQUARE));
                let content = json!([
                    { "type": "image_url", "image_url": { "url": url } },
                    { "type": "text", "text": marked(IMAGE.text, "image") },
                ]);
                driver.check_file_answer(&IMAGE, &endpoint.say(content).await?)
            }
            With::Tool => round_trip(&endpoint).await,
        }
    }
}

async fn round_trip(endpoint: &Endpoint) -> Result<(), FlowError> {
    let tools = json!([{
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": "The weather in a city now.",
            "parameters": {
                "type": "object",
                "properties": { "city": { "type": "string" } },
                "required": ["city"],
            },
        },
    }]);
    let tape = format!("tool-call/{}", random_word());
    let task = marked("Use get_weather for Paris, and tell me its result.", &tape);
    let question = json!({ "role": "user", "content": task });
    let first = endpoint.ask(json!({ "messages": [question], "tools": tools })).await?;
    let call = &first["tool_calls"][0];
    expect(call["function"]["name"] == "get_weather", "a call to get_weather", text(&first))?;

    let result = json!({ "role": "tool", "tool_call_id": call["id"], "content": "sunny" });
    let second = endpoint.ask(json!({ "messages": [question, first, result], "tools": tools }));
    let answer = text(&second.await?).to_lowercase();
    expect(answer.contains("sunny"), "the tool's result", &answer)
}

impl Endpoint {
    async fn start(driver: &Driver, program: &Path, protocol: Protocol) -> Result<Self, FlowError> {
        let model = driver.model().await?;
        let login = driver.client.login().await?;
        let account = &driver.account;
        let SignKeys { fixed, default } = &account.config.sign_keys;
        let api_key = hex::encode(rand::random::<[u8; 16]>());
        let values = [
            ("upstream", login.origin.as_str()),
            ("cookie", &String::from_utf8_lossy(login.cookie.header().as_bytes())),
            ("version", &login.version.to_string()),
            ("sign_key", exposed(fixed)),
            ("default_sign_key", exposed(default)),
            ("headers", exposed(&account.extra_headers)),
            ("length_limit", &account.config.length_limit.to_string()),
            ("api_key", &api_key),
            ("silence_ms", &account.config.silence.as_millis().to_string()),
            ("protocol", &protocol.to_string()),
        ];
        let launch = async { Target::own(NAME, program)?.launch(&values).await };
        let gateway = launch.await.map_err(|error| FlowError::Unmet(error.to_string()))?;
        Ok(Self { gateway, api_key, model })
    }

    /// The text with which the gateway answers a user's `content`.
    async fn say(&self, content: Value) -> Result<String, FlowError> {
        let request = json!({ "messages": [{ "role": "user", "content": content }] });
        Ok(text(&self.ask(request).await?).into())
    }

    /// The message with which the gateway answers `request`.
    async fn ask(&self, mut request: Value) -> Result<Value, FlowError> {
        request["model"] = self.model.as_str().into();
        let exchange = async {
            let url = &self.gateway.url;
            let post = client::builder(url).build()?.post(format!("{url}v1/chat/completions"));
            let reply = post.bearer_auth(&self.api_key).json(&request).send().await?;
            Ok((reply.status().as_u16(), reply.json::<Value>().await?))
        };
        let (status, mut body) = exchange.await.map_err(|error| {
            FlowError::Unmet(format!("the gateway gave no answer: {}", client::describe(error)))
        })?;
        let Some(error) = body["error"]["message"].as_str() else {
            return Ok(body["choices"][0]["message"].take());
        };
        let message = format!("the gateway answered {status}: {error}");
        if FATAL_CODES.iter().any(|code| body["error"]["code"] == *code) {
            return Err(FlowError::GatewayRefused(message));
        }
        Err(FlowError::Unmet(message))
    }
}

fn text(message: &Value) -> &str {
    message["content"].as_str().unwrap_or_default()
}

fn exposed(secret: &Option<SecretString>) -> &str {
    secret.as_ref().map_or("", |secret| secret.expose_secret())
}
