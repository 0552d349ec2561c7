//! The fake and capture.
