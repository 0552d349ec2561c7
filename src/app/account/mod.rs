//! The user's own account: settings, stored logins, and their diagnosis.

mod credentials;
pub mod profile;
pub mod settings;
