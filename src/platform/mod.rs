//! Everything that differs between operating systems, and the storage that rests on it.

pub mod browser;
pub mod database;
pub mod files;
pub mod process;
pub mod signal;
