//! Brain's side of Chat Completions: text in, text out.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::{Host, Url};

use super::role::Role;
use crate::net::{self, client};
use crate::text::Mask;

/// The largest reply, in bytes.
const MAX_REPLY: usize = 16 << 20;
/// How much of a gateway's own error message is passed on, in characters.
const MAX_MESSAGE: usize = 1000;
/// Asks the gateway to time a turn from when it leaves the gateway's queue. A gateway that does so
/// also has this header on `/health`.
const TURN_TIMEOUT: &str = "x-turn-timeout-ms";
/// How long a gateway that times turns itself may keep one in its queue.
const MAX_QUEUEING: Duration = Duration::from_secs(3600);
/// How long a gateway has to show that it is alive and times turns itself.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);

/// Why the gateway gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address cannot be used.
    #[error("not a usable gateway address: {0}")]
    Address(String),
    /// Nothing answers at the address.
    #[error("cannot reach the gateway at {url} ({cause}); run `tabtape serve`")]
    Unreachable {
        /// The address.
        url: Url,
        /// What the connection met.
        cause: String,
    },
    /// It was started, and did not come up.
    #[error("the gateway did not start: {0}")]
    Start(String),
    /// It took too long.
    #[error("no answer within {} s; raise `timeout_seconds`, or split the task", .0.as_secs())]
    Timeout(Duration),
    /// It answered with an error.
    #[error("the gateway answered {status}: {message}")]
    Status {
        /// The HTTP status.
        status: u16,
        /// The error's `code`, if it has one.
        code: Option<String>,
        /// What it said.
        message: String,
    },
    /// What came back is not a whole answer.
    #[error("the gateway's reply is not a whole answer: {0}")]
    Incomplete(String),
    /// Another model answered.
    #[error(
        "the reply is from the model {answered:?}, not {asked:?}, so it was not stored; ask again \
         later, or ask that model"
    )]
    OtherModel {
        /// The model in the request.
        asked: String,
        /// The model in the reply.
        answered: String,
    },
}

impl Error {
    /// The kind of failure, with nothing that the gateway said.
    pub(super) fn kind(&self) -> String {
        match self {
            Self::Address(_) | Self::Unreachable { .. } => "unreachable".into(),
            Self::Start(_) => "start".into(),
            Self::Timeout(_) => "timeout".into(),
            Self::Status { status, .. } => format!("http-{status}"),
            Self::Incomplete(_) => "incomplete".into(),
            Self::OtherModel { .. } => "other-model".into(),
        }
    }
}

/// A gateway's address, and the client for it.
#[derive(Clone, Debug)]
pub struct Gateway {
    /// Ends with `/v1/`.
    base: Url,
    http: reqwest::Client,
}

/// One turn's request.
pub(super) struct Chat<'a> {
    pub conversation_id: &'a str,
    pub request_id: &'a str,
    pub model: &'a str,
    pub messages: Vec<Message<'a>>,
}

#[derive(Serialize)]
pub(super) struct Message<'a> {
    pub role: Role,
    pub content: &'a str,
}

/// Takes the address with or without `/v1`, as clients' settings differ on that.
impl FromStr for Gateway {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let root = text.trim_end_matches('/').trim_end_matches("/v1");
        let base = Url::parse(&format!("{root}/v1/"));
        let base = base.map_err(|error| Error::Address(error.to_string()))?;
        if !client::is_confidential(&base) {
            return Err(Error::Address("it must be HTTPS, or plain HTTP on loopback".into()));
        }
        if base.authority().contains('@') || base.query().or(base.fragment()).is_some() {
            return Err(Error::Address("it cannot hold a user name, password or query".into()));
        }
        let http = client::builder(&base).build();
        let http = http.map_err(|error| Error::Address(client::describe(error)))?;
        Ok(Self { base, http })
    }
}

impl Gateway {
    /// Where turns are sent.
    pub fn endpoint(&self) -> String {
        format!("{}chat/completions", self.base)
    }

    /// The names of the models that it offers.
    pub async fn models(&self, key: &SecretString, limit: Duration) -> Result<Vec<String>, Error> {
        let listed = self.send(self.http.get(format!("{}models", self.base)), key);
        let list = timeout(limit, listed).await.map_err(|_| Error::Timeout(limit))??;
        let models = list["data"].as_array().into_iter().flatten();
        Ok(models.filter_map(|model| Some(model["id"].as_str()?.to_owned())).collect())
    }

    /// The answer's text. Dropping the future hangs up, which makes the gateway cancel the turn.
    pub(super) async fn ask(
        &self,
        chat: &Chat<'_>,
        key: &SecretString,
        limit: Duration,
    ) -> Result<String, Error> {
        let request = self
            .http
            .post(self.endpoint())
            .header("x-brain-conversation-id", chat.conversation_id)
            .header("x-request-id", chat.request_id)
            .header(TURN_TIMEOUT, limit.as_millis().to_string())
            .json(&json!({ "model": chat.model, "messages": chat.messages, "stream": false }));
        let reply = tokio::select! {
            reply = self.send(request, key) => reply,
            () = self.give_up_after(limit) => Err(Error::Timeout(limit)),
        };
        let reply = reply.map_err(|error| match error {
            Error::Status { code: Some(code), .. } if code == "turn_timeout" => {
                Error::Timeout(limit)
            }
            other => other,
        })?;

        let choice = &reply["choices"][0];
        let text = choice["message"]["content"].as_str().filter(|text| !text.trim().is_empty());
        let text = text.ok_or_else(|| Error::Incomplete("it has no text".into()))?;
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| *reason != "stop") {
            return Err(Error::Incomplete(format!("it ended with {reason:?}")));
        }
        if reply["model"] != chat.model {
            let answered = reply["model"].as_str().unwrap_or_default().into();
            return Err(Error::OtherModel { asked: chat.model.into(), answered });
        }
        Ok(text.into())
    }

    /// Waits for as long as a turn with this `limit` may take.
    ///
    /// Only the gateway knows when a turn leaves its queue, so its clock counts if it has one.
    async fn give_up_after(&self, limit: Duration) {
        tokio::time::sleep(limit).await;
        let health = self.base.join("../health").expect("the base is an HTTP URL");
        let health = self.http.get(health).timeout(HEALTH_TIMEOUT).send().await;
        if health.is_ok_and(|health| health.headers().contains_key(TURN_TIMEOUT)) {
            tokio::time::sleep(MAX_QUEUEING).await;
        }
    }

    async fn send(
        &self,
        request: reqwest::RequestBuilder,
        key: &SecretString,
    ) -> Result<Value, Error> {
        let sent = request.bearer_auth(key.expose_secret()).send().await;
        let response = sent.map_err(|error| {
            if error.is_connect() {
                Error::Unreachable { url: self.base.clone(), cause: client::describe(error) }
            } else {
                Error::Incomplete(client::describe(error))
            }
        })?;
        let status = response.status();
        let body = net::read_body(reqwest::Body::from(response), MAX_REPLY).await;
        let body = body.map_err(|error| Error::Incomplete(error.to_string()))?;

        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        // A gateway that keeps a long request alive sends its status before it knows the outcome.
        if status.is_success() && reply["error"].is_null() {
            return Ok(reply);
        }
        let message = reply["error"]["message"].as_str().or(status.canonical_reason());
        let message = Mask::unnamed([key.expose_secret()]).apply(message.unwrap_or_default());
        let message = message.chars().take(MAX_MESSAGE).collect();
        let code = reply["error"]["code"].as_str().map(String::from);
        Err(Error::Status { status: status.as_u16(), code, message })
    }

    /// Where a gateway that Brain starts would listen, if one can serve this address.
    pub fn local_address(&self) -> Option<SocketAddr> {
        let host = match self.base.host().filter(|_| self.base.scheme() == "http")? {
            Host::Domain(_) => IpAddr::from(Ipv4Addr::LOCALHOST),
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
        };
        Some(SocketAddr::new(host, self.base.port_or_known_default()?))
    }
}
