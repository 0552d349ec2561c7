//! What changed in a protocol between two sets of cassettes.
//!
//! Each cassette is reduced to its shape (`shape`, `tree`), and two shapes are compared route by
//! route (`compare`, `fields`). Each difference is then weighed (`judge`) against the evidence for
//! the old cassette and against what the other flows show (`index`).

mod compare;
mod difference;
mod fields;
mod hints;
mod index;
mod judge;
mod report;
mod shape;
mod tree;

use std::collections::BTreeMap;

pub use hints::Hints;
pub use report::{Change, Drift, Kind, Requirement, Uncompared, Verdict};
pub use shape::Flow;

/// Flows by name.
pub type Flows = BTreeMap<String, Flow>;
