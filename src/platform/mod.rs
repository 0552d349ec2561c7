//! Everything that differs between operating systems, and the storage that rests on it.

pub(crate) mod database;
pub mod files;
pub(crate) mod log;
pub(crate) mod process;
pub mod scratch;
pub(crate) mod signal;
pub mod socket;
pub(crate) mod terminal;
pub mod tether;
#[cfg(unix)]
mod watchdog;
