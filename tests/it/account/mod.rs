//! Login, profiles and account commands.
