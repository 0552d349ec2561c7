//! Composes a run of the suites.
