//! The intercepting proxy, and `tabtape run`.

mod intercept;
