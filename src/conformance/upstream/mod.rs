//! The `upstream` suite: our assumptions about Tabbit, checked on the fake or on Tabbit itself.
//!
//! Its cases judge the traffic of the standard flows, which `capture` also records.

mod account;
mod case;
mod chats;
mod driver;
mod error;
mod flow;
mod gateway;
mod measure;
mod questions;
mod suite;
mod tap;

pub use account::{Account, ToolWording};
pub use driver::{Driver, StepRun};
pub use error::FlowError;
pub use flow::{Flow, Step};
pub use questions::find_count;
pub use suite::Upstream;

const NAME: &str = "upstream";
