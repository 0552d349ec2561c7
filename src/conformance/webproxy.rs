//! The `webproxy` suite.
