//! The client of Tabbit's backend.

mod login;
pub mod sign;

pub use login::{Claims, Cookie, Credentials, Login, LoginError, Origin, Region, Version};
pub use sign::SignKeys;
