#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

pub mod cassette;
pub mod fake;
pub mod replay;
pub mod sse;
mod text;

// The binary, its tests, benchmarks and fuzzers reach these. They are not the library's API.
#[doc(hidden)]
pub mod app;
#[doc(hidden)]
pub mod brain;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod conformance;
#[doc(hidden)]
pub mod gateway;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod net;
#[doc(hidden)]
pub mod platform;
#[doc(hidden)]
pub mod tabbit;
#[doc(hidden)]
pub mod webproxy;
#[doc(hidden)]
pub mod yaml;
