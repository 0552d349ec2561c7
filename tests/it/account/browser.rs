//! A stand-in for a browser's debugging port.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::{LATER, cookie};

pub struct Browser {
    pub cookie: String,
    pub version: &'static str,
    pub visits: usize,
    /// Whether the page's scripts set the cookie only after it has first been looked for.
    pub is_late: bool,
    /// The file that it writes when told to close. The user's own browser has none.
    pub closed_file: Option<PathBuf>,
}

impl Browser {
    pub fn signed_in_as(account: &str) -> Self {
        Self {
            cookie: cookie(account, LATER),
            version: "1.9.22(10109022)",
            visits: 0,
            is_late: false,
            closed_file: None,
        }
    }

    /// Serves a free port. Returns that, and the browser for the test to look at or change.
    pub async fn listen(self) -> (u16, Arc<Mutex<Self>>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let browser = Arc::new(Mutex::new(self));
        let shared = browser.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(stream, shared.clone()));
            }
        });
        (port, browser)
    }

    fn obey(&mut self, method: &str) -> Value {
        match method {
            "Page.navigate" => self.visits += 1,
            "Network.getCookies" if self.is_late => self.is_late = false,
            "Network.getCookies" => {
                let token = &self.cookie["token=".len()..];
                return json!({ "cookies": [{ "name": "token", "value": token }] });
            }
            "Runtime.evaluate" => return json!({ "result": { "value": self.version } }),
            "Browser.close" => {
                let file = self.closed_file.as_ref().expect("the user's browser is not closed");
                std::fs::write(file, "").unwrap();
            }
            _ => {}
        }
        json!({})
    }
}

async fn answer(mut stream: TcpStream, browser: Arc<Mutex<Browser>>) {
    let mut start = [0; 4096];
    stream.peek(&mut start).await.unwrap();
    if start.starts_with(b"GET /json/version") {
        let reply = "HTTP/1.0 200 OK\r\n\r\n{\"webSocketDebuggerUrl\":\"ws://127.0.0.1/browser\"}";
        assert_ne!(stream.read(&mut start).await.unwrap(), 0);
        return stream.write_all(reply.as_bytes()).await.unwrap();
    }
    let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
    let mut ids = Vec::new();
    while let Some(Ok(message)) = socket.next().await {
        let command: Value = serde_json::from_slice(&message.into_data()).unwrap();
        let id = &command["id"];
        assert!(!ids.contains(id), "a late reply could pass for that of another command");
        ids.push(id.clone());
        let result = browser.lock().unwrap().obey(command["method"].as_str().unwrap());
        socket.send(json!({ "id": id, "result": result }).to_string().into()).await.unwrap();
    }
}
