//! Private reasoning conversations for any agent, as an MCP server.
//!
//! ```text
//! mcp -> transport -> lines      messages on standard input and output
//!     -> service -> store        conversations, and the queue of turns that every process shares
//!                -> gateway      one Chat Completions request for each turn
//!                -> auto_start   `tabtape serve`, if the settings say so and none is running
//! ```
//!
//! Brain reaches the gateway only over HTTP, and inherits nothing from its caller but the task.

mod auto_start;
mod diagnostics;
mod error;
pub mod gateway;
mod instructions;
pub mod lines;
pub(crate) mod mcp;
mod role;
mod service;
pub(crate) mod settings;
pub mod store;
mod transport;

pub use error::Error;
pub(crate) use service::{Brain, Setup};
