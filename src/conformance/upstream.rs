//! The `upstream` suite.
