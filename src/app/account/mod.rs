//! The user's own account: settings, stored logins, and their diagnosis.

mod credentials;
pub mod curl;
pub mod doctor;
pub mod figures;
pub mod login;
pub mod paste;
pub mod profile;
mod renewal;
pub mod settings;
mod verify;
