//! Tool calls over a backend that knows only text.
//!
//! The prompt teaches the model one syntax. [`Scanner`] finds it in the answer, [`resolve`] checks
//! each call against the tools on offer, and [`announces_next_step`] spots a model that stopped
//! short of one.

mod announce;
mod call;
mod object;
mod scanner;

pub use announce::{MAX_ANNOUNCEMENT_BYTES, announces_next_step};
pub use call::resolve;
pub use scanner::{CallTooLarge, MAX_CALL_BYTES, Piece, Scanner};

/// The tag around a call: `<dsh_function_call>{"name":"f","arguments":{}}</dsh_function_call>`.
pub const TAG: &str = "dsh_function_call";

/// How the prompt's labels for a call's result and for its failure begin.
pub const RESULT_LABELS: [&str; 2] = ["[Result of ", "[Error from "];
