//! The user's own account: settings, profiles and login.
