//! Brain's side of Chat Completions: text in, text out, and a gateway started if need be.

use std::fs::File;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::str::FromStr;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use url::{Host, Url};

use super::settings::AutoStart;
use super::store::Role;
use crate::net::{self, client};
use crate::platform::{files, process};

/// The largest reply, in bytes.
pub const MAX_REPLY: usize = 16 << 20;
/// How much of a gateway's own error message is passed on, in characters.
const MAX_MESSAGE: usize = 1000;
const POLL: Duration = Duration::from_millis(50);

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
        /// What it said.
        message: String,
    },
    /// What came back is not a whole answer.
    #[error("the gateway's reply is not a whole answer: {0}")]
    Incomplete(String),
    /// Another model answered.
    #[error(
        "the reply is from the model {answered:?}, not {asked:?}; give the name that the gateway lists"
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
        Ok(Self { http: http.map_err(|error| Error::Address(client::describe(error)))?, base })
    }
}

impl Gateway {
    /// Where turns are sent.
    pub fn endpoint(&self) -> String {
        format!("{}chat/completions", self.base)
    }

    /// The names of the models that it offers.
    pub async fn models(&self, key: &SecretString, limit: Duration) -> Result<Vec<String>, Error> {
        let list = self.send(self.http.get(format!("{}models", self.base)), key, limit).await?;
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
            .json(&json!({ "model": chat.model, "messages": chat.messages, "stream": false }));
        let reply = self.send(request, key, limit).await?;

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

    async fn send(
        &self,
        request: reqwest::RequestBuilder,
        key: &SecretString,
        limit: Duration,
    ) -> Result<Value, Error> {
        let exchange = async {
            let sent = request.bearer_auth(key.expose_secret()).send().await;
            let response = sent.map_err(|error| match error.is_connect() {
                true => {
                    Error::Unreachable { url: self.base.clone(), cause: client::describe(error) }
                }
                false => Error::Incomplete(client::describe(error)),
            })?;
            let status = response.status();
            let body = net::read_body(reqwest::Body::from(response), MAX_REPLY).await;
            Ok((status, body.map_err(|error| Error::Incomplete(error.to_string()))?))
        };
        let exchanged = tokio::time::timeout(limit, exchange).await;
        let (status, body) = exchanged.map_err(|_| Error::Timeout(limit))??;

        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        // A gateway that keeps a long request alive has sent its status before it knows the outcome.
        if status.is_success() && reply["error"].is_null() {
            return Ok(reply);
        }
        let message = reply["error"]["message"].as_str().or(status.canonical_reason());
        let message = message.unwrap_or_default().replace(key.expose_secret(), "…");
        let message = message.chars().take(MAX_MESSAGE).collect();
        Err(Error::Status { status: status.as_u16(), message })
    }

    /// Starts `tabtape serve` unless something listens at the address.
    ///
    /// The gateway outlives this process, since other Brains and agents come to depend on it.
    pub(super) async fn ensure_running(&self, launch: &Launch<'_>) -> Result<(), Error> {
        let address = self.local_address().ok_or_else(|| {
            Error::Start("`auto_start` needs a plain HTTP address on loopback".into())
        })?;
        let listens = async || TcpStream::connect(address).await.is_ok();
        if listens().await {
            return Ok(());
        }
        let failed = |why: &dyn std::fmt::Display| {
            Error::Start(format!("{why}; see {}", launch.log().display()))
        };
        let mut child = launch.spawn(address).map_err(|error| Error::Start(error.to_string()))?;
        let come_up = async {
            loop {
                // Another Brain may win the port, and then its gateway serves as well as ours.
                let exit = child.try_wait().map_err(|error| failed(&error))?;
                if listens().await {
                    return Ok(exit.is_none());
                }
                if let Some(status) = exit {
                    return Err(failed(&status));
                }
                tokio::time::sleep(POLL).await;
            }
        };
        let limit = Duration::from(launch.settings.start_timeout_seconds);
        let Ok(is_ours) = tokio::time::timeout(limit, come_up).await else {
            let _ = child.kill().await;
            return Err(failed(&format_args!("it did not listen within {} s", limit.as_secs())));
        };
        if let (true, Some(pid)) = (is_ours?, child.id()) {
            tracing::info!("started the gateway on {address} as process {pid}");
        }
        Ok(())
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

/// What starting a gateway takes.
pub(super) struct Launch<'a> {
    pub settings: &'a AutoStart,
    pub profile: Option<&'a str>,
    pub key: &'a SecretString,
    /// Where its log goes.
    pub folder: &'a Path,
}

impl Launch<'_> {
    fn log(&self) -> PathBuf {
        self.folder.join("gateway.log")
    }

    fn spawn(&self, address: SocketAddr) -> io::Result<tokio::process::Child> {
        let log = File::options().create(true).append(true).open(self.log());
        let mut command = std::process::Command::new(std::env::current_exe()?);
        command
            .args(["serve", "--listen", &address.to_string()])
            .args(self.profile.iter().flat_map(|profile| ["--profile", profile]))
            .args(&self.settings.args)
            .env("TABBIT_API_KEY", self.key.expose_secret())
            // Our own standard streams carry MCP, and the host waits for them to close.
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log.map_err(files::about(&self.log()))?);
        process::detach(&mut command);
        tokio::process::Command::from(command).spawn()
    }
}
