//! The intercepting proxy, and `tabtape run`.

#[cfg(unix)]
mod command;
mod exit_codes;
mod intercept;
#[cfg(unix)]
mod summary;
