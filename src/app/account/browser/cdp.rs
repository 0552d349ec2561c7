//! The few DevTools commands that a visit needs:
//! <https://chromedevtools.github.io/devtools-protocol/>.

use std::fmt::Display;
use std::net::Ipv4Addr;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use url::Url;

use super::error::{Error, TIMEOUT};
use crate::net::client;

/// How long a loaded page has to set a better cookie from its scripts.
const SETTLE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

/// A page to visit, and what to do there.
pub struct Page<'a> {
    /// The page to open. Loading it gives the site its chance to refresh a cookie.
    pub url: &'a Url,
    /// Whether a Cookie header is worth returning at once, or a better one may yet be set.
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
    /// A JavaScript expression to evaluate in the page.
    pub script: &'a str,
}

/// What a visit found.
pub struct PageData {
    /// The Cookie header that the browser would send, a secret. It may be empty.
    pub cookies: String,
    /// The script's value, if that was text.
    pub value: Option<String>,
}

/// A connection to a whole browser on this machine.
pub struct Connection {
    socket: WebSocketStream<TcpStream>,
    last_id: u64,
}

impl Connection {
    /// Asks the browser on `port` for its socket. Only the path of the answer is used.
    pub async fn discover(port: u16) -> Result<Self, Error> {
        let url = Url::parse(&format!("http://127.0.0.1:{port}/json/version")).map_err(broken)?;
        let client = client::builder(&url).timeout(TIMEOUT).build().map_err(broken)?;
        let reply = client.get(url).send().await.map_err(broken)?;
        let version: Value = reply.json().await.map_err(broken)?;
        let socket = version["webSocketDebuggerUrl"].as_str().unwrap_or_default();
        Self::open(port, Url::parse(socket).map_err(broken)?.path()).await
    }

    pub async fn open(port: u16, path: &str) -> Result<Self, Error> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.map_err(broken)?;
        let handshake =
            tokio_tungstenite::client_async(format!("ws://127.0.0.1:{port}{path}"), stream);
        let opened = timeout(TIMEOUT, handshake).await.map_err(|_| Error::Timeout)?;
        Ok(Self { socket: opened.map_err(broken)?.0, last_id: 0 })
    }

    /// Uses a background tab of its own, so that the user's tabs are left alone.
    pub async fn visit(&mut self, page: &Page<'_>) -> Result<PageData, Error> {
        let blank = json!({ "url": "about:blank", "background": true });
        let tab = self.call(None, "Target.createTarget", blank).await?;
        let found = self.visit_in(&tab["targetId"], page).await;
        let _ = self.call(None, "Target.closeTarget", tab).await;
        found
    }

    async fn visit_in(&mut self, tab: &Value, page: &Page<'_>) -> Result<PageData, Error> {
        let attach = json!({ "targetId": tab, "flatten": true });
        let attached = self.call(None, "Target.attachToTarget", attach).await?;
        let session = attached["sessionId"].as_str();
        // This returns once the page's headers, and so its cookies, have arrived.
        self.call(session, "Page.navigate", json!({ "url": page.url })).await?;

        let deadline = Instant::now() + SETTLE;
        let cookies = loop {
            // The browser applies its own rules of domain and path, and includes HttpOnly cookies.
            let jar =
                self.call(session, "Network.getCookies", json!({ "urls": [page.url] })).await?;
            let cookies = header(&jar["cookies"]);
            if (page.is_wanted)(&cookies) || Instant::now() >= deadline {
                break cookies;
            }
            sleep(POLL).await;
        };
        let script =
            json!({ "expression": page.script, "awaitPromise": true, "returnByValue": true });
        let evaluated = self.call(session, "Runtime.evaluate", script).await.unwrap_or_default();
        Ok(PageData { cookies, value: evaluated["result"]["value"].as_str().map(Into::into) })
    }

    /// The browser may hang up before it answers, so there is no result.
    pub async fn close_browser(&mut self) {
        let _ = self.call(None, "Browser.close", json!({})).await;
    }

    async fn call(
        &mut self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value, Error> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        let exchange = async {
            self.socket.send(Message::text(command.to_string())).await.map_err(broken)?;
            while let Some(message) = self.socket.next().await {
                let Message::Text(text) = message.map_err(broken)? else { continue };
                let mut reply: Value = serde_json::from_str(&text).map_err(broken)?;
                if reply["id"] == command["id"] {
                    return match reply["error"]["message"].as_str() {
                        Some(why) => Err(broken(format_args!("{method}: {why}"))),
                        None => Ok(reply["result"].take()),
                    };
                }
            }
            Err(broken("it hung up"))
        };
        timeout(TIMEOUT, exchange).await.map_err(|_| Error::Timeout)?
    }
}

fn header(cookies: &Value) -> String {
    let pair = |cookie: &Value| {
        Some(format!("{}={}", cookie["name"].as_str()?, cookie["value"].as_str()?))
    };
    cookies.as_array().into_iter().flatten().filter_map(pair).collect::<Vec<_>>().join("; ")
}

fn broken(cause: impl Display) -> Error {
    Error::Protocol(cause.to_string())
}
