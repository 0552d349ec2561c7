//! Composes the other modules into what the commands do.

pub mod account;
pub(crate) mod bindings;
pub(crate) mod brain;
pub mod capture;
pub(crate) mod check;
pub mod diff;
pub(crate) mod explore;
pub(crate) mod probe;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod tape;
pub(crate) mod webproxy;
