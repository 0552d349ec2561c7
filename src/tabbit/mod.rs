//! The client of Tabbit's backend: signing, sessions, uploads, and turns over v1 or v3.
//!
//! [`v1::Decoder`] and [`v3::Decoder`] are pure. [`Turn`] drives them from a socket.

pub mod account;
mod cached;
mod call;
mod catalogue;
mod client;
mod decoder;
mod error;
mod files;
mod login;
mod measured;
mod message;
mod notice;
mod refusal;
mod room;
mod session;
mod session_id;
pub mod sign;
mod transport;
mod turn;
mod unknown;
mod upload;
pub mod v1;
pub mod v3;

pub use crate::model::{Category, MAX_CONTENT_UNITS, Model, TurnEvent};
pub use call::{Call, ExtraHeaders, Proof};
pub use client::{Client, Config};
pub use error::Error;
pub use files::{File, Upload};
pub use login::{Claims, Cookie, Credentials, Login, LoginError, Origin, Region, Version};
pub use measured::{Measured, Measurements};
pub use message::{Prompt, Protocol};
pub use refusal::{Reason, Refusal};
pub use room::{Room, Standby};
pub use session_id::SessionId;
pub use sign::SignKeys;
pub use transport::{Response, Tap, Tapped};
pub use turn::{Batch, Turn};
pub use upload::Staged;

/// The fields of a request that the client makes up afresh each time.
pub const RANDOM_FIELDS: &[&str] = &[
    "body.page_instance_id",
    "body.client_run_id",
    "body.client_message_id",
    "body.client_command_id",
    "body.request_no",
];
