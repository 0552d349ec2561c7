//! MCP messages on standard input and output, one a line.
//!
//! The MCP library's own reader drops some lines that it cannot use, and their sender then waits
//! for ever. This one answers every request whose id can be found.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;

use super::lines::{self, Line};

/// The longest message, in bytes.
const MAX_MESSAGE: usize = 16 << 20;

/// The connection to the host.
pub struct Stdio {
    lines: mpsc::Receiver<Line>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

impl Stdio {
    /// Starts the thread that reads and parses.
    pub fn start() -> io::Result<Self> {
        let (sender, lines) = mpsc::channel(1);
        std::thread::Builder::new().name("mcp".into()).spawn(move || {
            if let Err(error) = pass_on_input(&sender) {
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

/// Sends each line of standard input, until it ends or nobody listens.
fn pass_on_input(sender: &mpsc::Sender<Line>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    while let Some(line) = lines::next(&mut input, MAX_MESSAGE)? {
        if sender.blocking_send(line).is_err() {
            break;
        }
    }
    Ok(())
}
