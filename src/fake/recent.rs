//! A map that forgets what has not been used for longest, so that a long run has flat memory.

use std::collections::HashMap;
use std::mem;

/// Sessions, uploads or turn counters that the fake is sure to remember, of each kind.
pub(super) const REMEMBERED: usize = 4096;

/// Holds the last [`REMEMBERED`] keys used, and never more than twice as many.
pub(super) struct Recent<V> {
    young: HashMap<String, V>,
    old: HashMap<String, V>,
}

impl<V> Recent<V> {
    pub fn contains(&self, key: &str) -> bool {
        self.young.contains_key(key) || self.old.contains_key(key)
    }

    pub fn get(&mut self, key: &str) -> Option<&mut V> {
        if let Some((key, value)) = self.old.remove_entry(key) {
            self.insert(key, value);
        }
        self.young.get_mut(key)
    }

    pub fn get_or_default(&mut self, key: &str) -> &mut V
    where
        V: Default,
    {
        if !self.contains(key) {
            self.insert(key.into(), V::default());
        }
        self.get(key).expect("it was just inserted")
    }

    pub fn insert(&mut self, key: String, value: V) {
        if self.young.len() >= REMEMBERED {
            mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
        }
        self.young.insert(key, value);
    }

    /// What to add to a refusal of an unknown key, which may be a forgotten one.
    pub fn caveat(&self) -> String {
        match self.old.is_empty() {
            true => String::new(),
            false => format!(", among the latest {REMEMBERED} that the fake remembers"),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.young.values().chain(self.old.values())
    }
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self { young: HashMap::new(), old: HashMap::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_in_use_and_stays_bounded() {
        let mut map = Recent::default();
        *map.get_or_default("busy") = 7;
        for key in 0..5 * REMEMBERED {
            map.insert(key.to_string(), key);
            if key % 1000 == 0 {
                assert_eq!(map.get("busy"), Some(&mut 7));
            }
        }
        assert!(!map.contains("0"));
        assert!(map.contains(&(4 * REMEMBERED + 1).to_string()));
        assert!(map.values().count() <= 2 * REMEMBERED);
    }
}
