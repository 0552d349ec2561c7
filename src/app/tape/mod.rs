//! Composes the cassette tools with what they may not import.
