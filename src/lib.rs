#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]
// The plumbing serves the binary too, so only a full build can tell what of it is dead.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

pub mod cassette;
#[cfg(feature = "fake")]
pub mod fake;
pub mod replay;
pub mod sse;
mod text;

// The binary, its tests, benchmarks and fuzzers reach the rest. It is not the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod app;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod brain;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod conformance;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod gateway;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod net;
#[doc(hidden)]
pub mod platform;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod tabbit;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod webproxy;
#[doc(hidden)]
pub mod yaml;
