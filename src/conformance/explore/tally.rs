//! The counts that a search keeps, for its progress bar and its summary.

use std::collections::BTreeMap;
use std::time::Duration;

use super::aspects::Aspect;
use crate::conformance::Failure;

/// How far a search has come.
#[derive(Debug, Default)]
pub struct Tally {
    pub cases: u64,
    pub elapsed: Duration,
    pub faults: usize,
    pub refusals: usize,
    /// Cases that failed as a finding does, or were left out since they would have.
    pub repeats: u64,
    /// Cases in which the target was still retrying when its time ran out.
    pub undecided: u64,
    /// Failures that did not come again, each with the number of its case.
    pub unconfirmed: Vec<(u64, Failure)>,
    /// How many of the cases took each route, and held each aspect.
    pub(super) routes: BTreeMap<String, u64>,
    pub(super) aspects: BTreeMap<Aspect, u64>,
}
