//! The Telegram WEB proxy protocol and its reference relay.
