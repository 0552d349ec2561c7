//! The client of Tabbit's backend: signing, sessions, uploads, and turns over v1 or v3.
//!
//! [`v1::Decoder`] and [`v3::Decoder`] are pure. [`Turn`] drives them from a socket.

pub mod account;
mod cached;
mod catalogue;
mod client;
mod error;
mod login;
mod measured;
mod message;
mod session;
pub mod sign;
mod transport;
mod turn;
mod upload;
pub mod v1;
pub mod v3;

pub use crate::model::{Category, MAX_CONTENT_UNITS, Model, TurnEvent};
pub use client::{Call, Client, Config, Proof};
pub use error::{Error, Reason, Refusal};
pub use login::{Claims, Cookie, Credentials, Login, LoginError, Origin, Region, Version};
pub use measured::{Measured, Measurements};
pub use message::{Prompt, Protocol};
pub use session::SessionId;
pub use sign::SignKeys;
pub use transport::{Reply, Tap, Tapped};
pub use turn::{Batch, Turn};
pub use upload::{File, Upload};
