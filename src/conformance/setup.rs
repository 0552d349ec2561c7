//! What the suites are made from.

use std::path::PathBuf;

use super::Local;
use crate::fake::Cassettes;

/// What the suites need from whoever runs them.
#[derive(Clone)]
pub struct Setup {
    /// The `tabtape` binary, which is run as the suites' own target.
    pub program: PathBuf,
    /// What the fake answers from.
    pub cassettes: Cassettes,
    /// The user's own cases and requirements. Their cassettes are among `cassettes`.
    pub local: Local,
}

impl Setup {
    /// With the built-in cases alone.
    pub fn new(program: impl Into<PathBuf>, cassettes: Cassettes) -> Self {
        Self { program: program.into(), cassettes, local: Local::default() }
    }
}
