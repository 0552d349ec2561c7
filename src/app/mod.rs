//! Composes the other modules into what the commands do.

pub mod account;
pub mod bindings;
pub mod brain;
pub mod capture;
pub mod check;
pub mod serve;
pub mod tape;
pub mod webproxy;
