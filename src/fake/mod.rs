//! Tabbit's rules and state, answering with cassette bytes.
