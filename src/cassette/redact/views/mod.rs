//! Decoded views of a text. An edit made in a view can be written back in the same bytes.

mod base64;
mod edit;
mod escapes;
mod joined;

pub(super) use self::base64::Base64;
pub(super) use self::edit::{Edit, apply};
pub(crate) use self::escapes::unescape;
pub(super) use self::escapes::{MAX_DEPTH, Unescaped, edit_unescaped};
pub(super) use self::joined::Joined;
