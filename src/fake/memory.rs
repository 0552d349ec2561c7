//! What the fake remembers by id. The least used is forgotten, so a long run has flat memory.

use hashlink::LruCache;

/// How many sessions, uploads or turn counters it remembers, of each kind.
pub(super) const REMEMBERED: usize = 8192;

pub(super) type Memory<V> = LruCache<String, V>;

pub(super) fn get_or_insert<'a, V>(
    memory: &'a mut Memory<V>,
    key: &str,
    new: impl FnOnce() -> V,
) -> &'a mut V {
    if !memory.contains_key(key) {
        memory.insert(key.into(), new());
    }
    memory.get_mut(key).expect("it was just inserted")
}

/// What to add to the refusal of an unknown id, which may be a forgotten one.
pub(super) fn caveat<V>(memory: &Memory<V>) -> String {
    if memory.len() < REMEMBERED {
        return String::new();
    }
    format!(", among the latest {REMEMBERED} that the fake remembers")
}
