//! Tool calls over a backend that knows only text.
//!
//! The prompt teaches the model one syntax, and the model may fall back on any other.
//!
//! ```text
//! answer -> Thinking -> Scanner -> reader -> prose -> resolve -> Call
//!           reasoning   holds what  reads any  quoted,  held to the
//!           comes off   may be one  syntax     or meant? tool's schema
//! ```
//!
//! No code here names a model or a language: that is data, in `syntaxes.yaml` and `words.yaml`.

mod call;
mod cursor;
mod envelope;
mod json_repair;
mod prose;
mod reader;
mod scanner;
mod tables;
mod tag;
mod thinking;
mod toolbox;

pub use call::{Rejection, resolve};
pub use envelope::{Attempt, Written};
pub use prose::{MAX_ANNOUNCEMENT_BYTES, announces_next_step};
pub use scanner::{CallTooLarge, MAX_CALL_BYTES, Piece, Scanner};
pub use thinking::{Channel, Thinking};
pub use toolbox::Toolbox;

/// The name of the tag around a call in the syntax that the prompt teaches.
pub const TAG: &str = "dsh_function_call";
