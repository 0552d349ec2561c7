//! The user's own account: settings, stored logins, and their diagnosis.

mod browser;
mod credentials;
pub mod curl;
pub(crate) mod doctor;
pub(crate) mod figures;
mod input;
pub(crate) mod login;
pub mod paste;
pub mod profile;
mod renewal;
pub(crate) mod selection;
mod service;
pub(crate) mod settings;
mod stats;
mod table;
mod verify;
