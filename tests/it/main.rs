//! End-to-end tests and properties, in one binary.

mod account;
mod brain;
mod check;
mod drift;
mod explore;
mod fake;
mod flags;
mod gateway;
mod layers;
pub mod mock;
#[cfg(target_os = "linux")]
mod platform;
mod plumbing;
mod robust;
mod run;
mod sse;
pub mod support;
mod tape;
mod turns;
mod validator;
mod vcr;
mod webproxy;
