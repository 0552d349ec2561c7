//! MCP messages on standard input and output, one a line.
//!
//! The MCP library's own reader drops some lines that it cannot use, and their sender then waits
//! for ever. This one answers every request whose id can be found.

use std::io::{self, BufRead, BufReader, Read};

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;

/// The longest message, in bytes.
const MAX_MESSAGE: usize = 16 << 20;
/// How far into a longer one its id is sought.
const MAX_SEARCHED: u64 = 256 << 20;

/// The connection to the host.
pub struct Stdio {
    lines: mpsc::Receiver<Line>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

enum Line {
    Message(Box<ClientJsonRpcMessage>),
    /// Why it cannot be used, and its id if it is a request.
    Unusable {
        why: String,
        id: Option<RequestId>,
    },
}

impl Stdio {
    /// Starts the thread that reads and parses.
    pub fn start() -> io::Result<Self> {
        let (sender, lines) = mpsc::channel(1);
        std::thread::Builder::new().name("mcp".into()).spawn(move || {
            if let Err(error) = read_lines(io::stdin().lock(), MAX_MESSAGE, &sender) {
                tracing::warn!("cannot read standard input: {error}");
            }
        })?;
        Ok(Self { lines, output: AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout()) })
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.lines.recv().await? {
                Line::Message(message) => return Some(*message),
                Line::Unusable { why, id: None } => tracing::warn!("ignored a line: {why}"),
                Line::Unusable { why, id } => {
                    let error = ErrorData::invalid_request(why, None);
                    // On a task of its own, since this future may be dropped at any wait.
                    tokio::spawn(self.send(ServerJsonRpcMessage::error(error, id)));
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

/// Passes on each line that is not blank, until the input ends or nobody listens.
fn read_lines(mut input: impl BufRead, limit: usize, lines: &mpsc::Sender<Line>) -> io::Result<()> {
    while !input.fill_buf()?.is_empty() {
        let mut rest = RestOfLine { input: &mut input, has_ended: false };
        let mut start = Vec::new();
        rest.by_ref().take(limit as u64 + 1).read_to_end(&mut start)?;
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);

        let line = if start.len() > limit {
            let id = request_id(text.chain(rest.by_ref().take(MAX_SEARCHED)));
            io::copy(&mut rest, &mut io::sink())?;
            Line::Unusable { why: format!("the message is over the limit of {limit} bytes"), id }
        } else if text.trim_ascii().is_empty() {
            continue;
        } else {
            serde_json::from_slice(text).map_or_else(
                |error| Line::Unusable {
                    why: format!("the message cannot be read: {error}"),
                    id: request_id(text),
                },
                Line::Message,
            )
        };
        if lines.blocking_send(line).is_err() {
            break;
        }
    }
    Ok(())
}

/// The id of a request. Its other values are passed over, neither kept nor decoded.
fn request_id(message: impl Read) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
        /// A response has an id too, and must get no answer.
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }
    serde_json::from_reader(BufReader::new(message)).ok().map(|envelope: Envelope| envelope.id)
}

/// Reads up to the next line feed, and swallows that.
struct RestOfLine<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let end = memchr::memchr(b'\n', available);
        let length = end.unwrap_or(available.len());
        buffer[..length].copy_from_slice(&available[..length]);
        self.has_ended = end.is_some();
        self.input.consume(length + usize::from(self.has_ended));
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_judged_alone_however_the_input_is_cut() {
        let ping = r#"{"jsonrpc":"2.0","method":"ping","id":1}"#;
        let long = format!(r#"{{"method":"{}","id":2}}"#, "a".repeat(99));
        let response = format!(r#"{{"result":"{}","id":3}}"#, "a".repeat(99));
        let junk = "x".repeat(99);
        let input = format!("\u{feff}{ping}\r\n\r\n{long}\n{response}\n{junk}\n{{\n{ping}");

        for capacity in 1..=input.len() {
            let (sender, mut receiver) = mpsc::channel(9);
            read_lines(BufReader::with_capacity(capacity, input.as_bytes()), 50, &sender).unwrap();
            let lines = std::iter::from_fn(|| receiver.try_recv().ok()).map(|line| match line {
                Line::Message(_) => "message".to_owned(),
                Line::Unusable { id: Some(id), .. } => format!("refused {id}"),
                Line::Unusable { id: None, .. } => "ignored".to_owned(),
            });
            let expected = ["message", "refused 2", "ignored", "ignored", "ignored", "message"];
            assert_eq!(Vec::from_iter(lines), expected, "reads of {capacity} bytes");
        }
    }
}
