//! `capture`, `diff`, `check --cassettes`, `check --live` and `account probe`, against an upstream
//! that has changed.

mod capture;
mod flows;
mod gaps;
mod harmless;
mod middlebox;
mod mutations;
mod probe;
mod publishing;
mod scrubbing;
mod settings;
mod sweep;
pub mod upstream;
mod user;
mod verdicts;
mod wire;
