//! The WEB proxy relay.
