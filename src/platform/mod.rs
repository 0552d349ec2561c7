//! Everything that differs between operating systems, and the storage that rests on it.

#[cfg(feature = "cli")]
pub(crate) mod database;
pub mod files;
#[cfg(feature = "cli")]
pub(crate) mod log;
#[cfg(feature = "cli")]
pub(crate) mod process;
#[cfg(feature = "cli")]
pub mod scratch;
#[cfg(feature = "cli")]
pub(crate) mod signal;
pub mod socket;
#[cfg(feature = "cli")]
pub(crate) mod terminal;
#[cfg(feature = "cli")]
pub mod tether;
#[cfg(all(unix, feature = "cli"))]
mod watchdog;
