//! Serves cassettes, and records new ones.

mod fault;
mod playback;

pub use fault::{Fault, FaultError};
pub use playback::{Playback, Timing, play, prepare, to_wiremock};
