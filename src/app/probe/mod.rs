//! `account probe`: measures what a model does on the user's account.

mod store;
