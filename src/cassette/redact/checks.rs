//! Chooses the bits of a hidden value's digest that a cassette stores, so that replay can tell the
//! recorded values apart.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};

use super::jwt::outline;
use crate::cassette::Check;

/// Enough for a hundred thousand personal values.
const PERSONAL_SALTS: u8 = 64;
/// How many salts are tried before one more bit of a credential's digest is stored.
const CREDENTIAL_SALTS: u8 = 32;

#[derive(Default)]
pub(super) struct Checks {
    personal: HashSet<Box<[u8]>>,
    /// For each salt in use, how many of the personal values have each digest.
    digests: Vec<HashMap<u16, u32>>,
    hasher: RandomState,
    lookalikes: HashMap<u64, Lookalikes>,
    /// Counts the values that changed the check of an earlier one.
    pub revision: u64,
}

impl Checks {
    /// Sixteen bits that no other personal value in the traffic has.
    pub fn personal(&mut self, value: &[u8]) -> Check {
        let check = |value: &[u8], salt| Check::of(value, Check::MAX_BITS, salt);
        if self.personal.insert(value.into()) {
            for (salt, counts) in (0..).zip(&mut self.digests) {
                let count = counts.entry(check(value, salt).digest).or_default();
                *count += 1;
                self.revision += u64::from(*count == 2);
            }
        }
        for salt in 0..PERSONAL_SALTS {
            if self.digests.len() == usize::from(salt) {
                let mut counts = HashMap::new();
                for value in &self.personal {
                    *counts.entry(check(value, salt).digest).or_default() += 1;
                }
                self.digests.push(counts);
            }
            if self.digests[usize::from(salt)][&check(value, salt).digest] == 1 {
                return check(value, salt);
            }
        }
        check(value, 0)
    }

    /// The fewest bits that tell a credential from the others of its length in the same `place`.
    /// With no such other, there are none.
    pub fn credential(&mut self, place: impl Hash, value: &[u8]) -> Option<Check> {
        let lookalikes =
            self.lookalikes.entry(self.hasher.hash_one((place, outline(value)))).or_default();
        let before = lookalikes.choice();
        lookalikes.add(value);
        self.revision += u64::from(lookalikes.choice() != before);
        lookalikes.choice().map(|(bits, salt)| Check::of(value, bits, salt))
    }
}

/// Credentials that only a digest tells apart.
#[derive(Default)]
struct Lookalikes {
    values: HashSet<Box<[u8]>>,
    /// How many choices of bits and salt have been found to give two values one digest.
    failed: u32,
    digests: HashSet<u16>,
}

impl Lookalikes {
    /// The bits and the salt. A token that changes with every request ends up with none.
    fn choice(&self) -> Option<(u8, u8)> {
        self.candidate().filter(|_| self.values.len() > 1)
    }

    fn candidate(&self) -> Option<(u8, u8)> {
        let salts = u32::from(CREDENTIAL_SALTS);
        let bits = (1 + self.failed / salts) as u8;
        (bits <= Check::MAX_BITS).then_some((bits, (self.failed % salts) as u8))
    }

    fn add(&mut self, value: &[u8]) {
        let Some((bits, salt)) = self.candidate() else { return };
        if !self.values.insert(value.into())
            || self.digests.insert(Check::of(value, bits, salt).digest)
        {
            return;
        }
        loop {
            self.failed += 1;
            let Some((bits, salt)) = self.candidate() else { return };
            self.digests.clear();
            let mut digests = self.values.iter().map(|value| Check::of(value, bits, salt).digest);
            let are_distinct = digests.all(|digest| self.digests.insert(digest));
            if are_distinct {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two addresses whose unsalted digests start with the same sixteen bits.
    fn colliding_addresses() -> [String; 2] {
        let mut seen = HashMap::new();
        let pair = (0..=65_536).find_map(|number| {
            let address = format!("user{number}@acme.org");
            let earlier = seen.insert(Check::of(address.as_bytes(), 16, 0), address.clone())?;
            Some([earlier, address])
        });
        pair.unwrap()
    }

    #[test]
    fn personal_values_with_one_digest_both_move_to_the_next_salt() {
        let addresses = colliding_addresses();
        let [first, second] = addresses.each_ref().map(String::as_bytes);
        let mut checks = Checks::default();
        for value in [first, b"Ada King"] {
            assert_eq!(checks.personal(value), Check::of(value, 16, 0));
        }
        assert_eq!(checks.revision, 0);

        for value in [second, first] {
            assert_eq!(checks.personal(value), Check::of(value, 16, 1));
        }
        assert_eq!(checks.revision, 1);
        assert_eq!(checks.personal(b"Ada King"), Check::of(b"Ada King", 16, 0));
    }

    #[test]
    fn credentials_of_one_length_get_the_fewest_bits_that_tell_them_apart() {
        let keys = Vec::from_iter((10..30).map(|number| format!("key-{number}").into_bytes()));
        let mut checks = Checks::default();
        assert_eq!(checks.credential("header", &keys[0]), None);
        assert_eq!(checks.revision, 0);

        for count in 2..=keys.len() {
            let tells_apart = |&(bits, salt): &(u8, u8)| {
                let all = keys[..count].iter().map(|key| Check::of(key, bits, salt));
                all.collect::<HashSet<_>>().len() == count
            };
            let mut choices = (1..=16).flat_map(|bits| (0..32).map(move |salt| (bits, salt)));
            let (bits, salt) = choices.find(tells_apart).unwrap();
            for key in [&keys[count - 1], &keys[0]] {
                assert_eq!(checks.credential("header", key), Some(Check::of(key, bits, salt)));
            }
        }
    }
}
