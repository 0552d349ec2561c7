//! Tells apart the fields of a request that have the same name.
//!
//! Names are for people, and cassettes store them, so they cannot be made exact. A repeated JSON
//! key has one name, and so have the second `a` of a query and a parameter called `a[1]`.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashMapExt};

/// A hash of the keys that lead to a field, byte for byte, and of how often each came before.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity(u64);

impl Identity {
    /// The identity of what lies at `step` inside this one.
    pub fn child(self, step: impl Hash) -> Self {
        Self(FixedState::default().hash_one((self, step)))
    }
}

/// The keys of one body, query or header that have been read so far.
pub(super) struct Keys(HashMap<Identity, usize>);

impl Keys {
    pub fn new() -> Self {
        Self(HashMap::with_capacity(14))
    }

    /// The identity of the next `key` inside `parent`.
    pub fn next(&mut self, parent: Identity, key: &[u8]) -> Identity {
        let first = parent.child(key);
        let seen = self.0.entry(first).or_default();
        *seen += 1;
        first.child(*seen)
    }
}
