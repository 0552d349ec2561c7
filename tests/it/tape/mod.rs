//! Cassettes, recording and replay.
