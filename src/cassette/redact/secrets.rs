//! The secrets learnt so far, their placeholders, and the search for them in any text.
//!
//! Every request may bring a new signature. An automaton would have to be rebuilt for each, so the
//! search hashes eight bytes at each offset instead, and costs the same for any number of secrets.

use std::collections::{HashMap, HashSet};

use super::placeholder::{Shape, is_placeholder};
use super::rules::Class;
use super::views::{Base64, Edit, Unescaped};
use crate::cassette::json::{self, Kind};

/// Layers of encoding that are looked through.
pub(super) const MAX_DEPTH: usize = 6;
/// A longer secret is replaced where a rule finds it, and not looked for elsewhere.
const LONGEST_SOUGHT: usize = 16 << 10;
const PREFIX: usize = 8;
const FILTER_BITS: u32 = 20;
/// Replacing these everywhere would wreck the traffic, and they reveal nothing.
const COMMON_WORDS: &str = "true false null none undefined data event user assistant system \
                            default message content text json http https bearer token";

#[derive(Default)]
pub(super) struct Secrets {
    entries: Vec<Entry>,
    numbers: HashMap<Box<[u8]>, usize>,
    /// The last serial number of each shape.
    serials: HashMap<Shape, u32>,
    /// Placeholders that the traffic already held, and that no new secret may take.
    taken: HashSet<Box<[u8]>>,
    /// The lengths of the sought secrets that start with each eight bytes.
    lengths: HashMap<u64, Vec<usize>>,
    /// One bit for each hash of those eight bytes. It is large, and empty until one is set.
    filter: Vec<u64>,
    /// The first bytes of the sought secrets that are shorter.
    short_starts: Option<[bool; 256]>,
    identities: usize,
}

struct Entry {
    placeholder: Vec<u8>,
    /// Where it was first seen, for a person.
    what: String,
    sought: bool,
}

impl Secrets {
    /// What secret `number` is, without its value.
    pub fn describe(&self, number: usize) -> &str {
        &self.entries[number].what
    }

    /// How many names, addresses and ids are sought.
    pub fn identities(&self) -> usize {
        self.identities
    }

    /// Learns `value`, which may be escaped, and returns the edit that hides it, if it needs one.
    pub fn learn(&mut self, value: &[u8], class: Class, what: &dyn Fn() -> String) -> Option<Edit> {
        self.learn_escaped(value, class, what, MAX_DEPTH)
    }

    fn learn_escaped(
        &mut self,
        value: &[u8],
        class: Class,
        what: &dyn Fn() -> String,
        depth: usize,
    ) -> Option<Edit> {
        if let Some(view) = Unescaped::new(value).filter(|_| depth > 0) {
            return Some(view.encode(self.learn_escaped(&view.text, class, what, depth - 1)?));
        }
        let is_number = value.iter().all(u8::is_ascii_digit);
        // It cannot be sought, so hiding it would part `{"id": 7}` from a later `/users/7`.
        if class == Class::Identity && is_number && !is_distinctive(value, class) {
            return None;
        }
        let number = match self.numbers.get(value) {
            Some(&number) => number,
            None => {
                let placeholder = self.placeholder(value, depth)?;
                self.add(value, placeholder, what())
            }
        };
        if !self.entries[number].sought && is_distinctive(value, class) {
            self.seek_all_spellings(value, number, class);
        }
        Some(self.edit(number, 0))
    }

    fn placeholder(&mut self, value: &[u8], depth: usize) -> Option<Vec<u8>> {
        if let Some(jwt) = self.jwt_placeholder(value, depth) {
            return (jwt != value).then_some(jwt);
        }
        if is_placeholder(value) {
            self.taken.insert(value.into());
            return None;
        }
        let shape = Shape::of(value);
        let serial = self.serials.entry(shape.clone()).or_insert(0);
        loop {
            *serial += 1;
            let placeholder = shape.numbered(*serial);
            if *serial >= shape.capacity() || !self.taken.contains(&placeholder[..]) {
                return Some(placeholder);
            }
        }
    }

    /// A JWT stays one that a client can decode: its claims are hidden one by one.
    fn jwt_placeholder(&mut self, value: &[u8], depth: usize) -> Option<Vec<u8>> {
        let depth = depth.checked_sub(1).filter(|_| value.starts_with(b"eyJ"))?;
        let mut parts = value.splitn(3, |&byte| byte == b'.');
        let (header, payload) = (parts.next()?, parts.next()?);
        let start = header.len() + 1;
        let claims = Base64::decode(value, start..start + payload.len())?.url_safe();
        if !claims.bytes.starts_with(b"{") || Base64::decode(value, 0..header.len()).is_none() {
            return None;
        }
        let mut edits = Vec::new();
        for claim in json::nodes(&claims.bytes) {
            let (key, text) = (claim.key(&claims.bytes), &claims.bytes[claim.value()]);
            let class = match (key, claim.kind) {
                (_, Kind::Object | Kind::Array | Kind::Literal) => continue,
                (b"exp" | b"iat" | b"nbf" | b"iss" | b"aud" | b"scope", _) => continue,
                (_, Kind::Number) if !text.iter().all(u8::is_ascii_digit) => continue,
                (b"sub", _) => Class::Identity,
                _ if [&b"id"[..], b"name", b"email", b"phone", b"phone_number"]
                    .iter()
                    .any(|end| key.ends_with(end)) =>
                {
                    Class::Identity
                }
                _ => Class::Private,
            };
            let edit = self.learn_escaped(text, class, &|| "a JWT's claim".into(), depth);
            edits.extend(edit.map(|edit| edit.moved(claim.value().start)));
        }
        let mut edits: Vec<_> = claims.encode(edits).collect();
        if let Some(signature) = parts.next() {
            let what = || "a JWT's signature".into();
            let edit = self.learn_escaped(signature, Class::Credential, &what, depth);
            edits.extend(edit.map(|edit| edit.moved(value.len() - signature.len())));
        }
        let mut placeholder = value.to_vec();
        super::views::apply(&mut edits, &mut placeholder);
        Some(placeholder)
    }

    fn add(&mut self, value: &[u8], placeholder: Vec<u8>, what: String) -> usize {
        self.entries.push(Entry { placeholder, what, sought: false });
        self.numbers.insert(value.into(), self.entries.len() - 1);
        self.entries.len() - 1
    }

    /// A form spells a space as `+`, and an address or an id may come back in another case.
    fn seek_all_spellings(&mut self, value: &[u8], number: usize, class: Class) {
        self.seek(value, number);
        self.identities += usize::from(class == Class::Identity);
        let placeholder = self.entries[number].placeholder.clone();
        let swap = |text: &[u8], from, to| -> Vec<u8> {
            text.iter().map(|&byte| if byte == from { to } else { byte }).collect()
        };
        let mut spellings = Vec::from(
            [(b' ', b'+'), (b'+', b' ')]
                .map(|(from, to)| (swap(value, from, to), swap(&placeholder, from, to))),
        );
        if class == Class::Identity && value.len() >= PREFIX {
            spellings.push((value.to_ascii_lowercase(), placeholder.clone()));
            spellings.push((value.to_ascii_uppercase(), placeholder));
        }
        for (spelling, placeholder) in spellings {
            if !self.numbers.contains_key(&spelling[..]) {
                let number = self.add(&spelling, placeholder, self.entries[number].what.clone());
                self.seek(&spelling, number);
            }
        }
    }

    fn seek(&mut self, value: &[u8], number: usize) {
        self.entries[number].sought = true;
        let Some(prefix) = value.first_chunk().map(|bytes| u64::from_le_bytes(*bytes)) else {
            self.short_starts.get_or_insert([false; 256])[usize::from(value[0])] = true;
            return;
        };
        let (word, bit) = filter_position(prefix);
        self.filter.resize(1 << (FILTER_BITS - 6), 0);
        self.filter[word] |= bit;
        let lengths = self.lengths.entry(prefix).or_default();
        if !lengths.contains(&value.len()) {
            lengths.push(value.len());
        }
    }

    /// Finds the secrets of eight bytes or more, which no random bytes spell by chance.
    pub fn find_long(&self, text: &[u8], edits: &mut Vec<Edit>) {
        if self.lengths.is_empty() {
            return;
        }
        let mut covered = 0;
        for (at, window) in text.array_windows::<PREFIX>().enumerate() {
            let prefix = u64::from_le_bytes(*window);
            let (word, bit) = filter_position(prefix);
            if self.filter[word] & bit == 0 {
                continue;
            }
            for &length in self.lengths.get(&prefix).into_iter().flatten() {
                // A secret that overlaps itself would otherwise be copied at every offset.
                if at + length / 2 >= covered
                    && let Some(edit) = self.edit_at(text, at, length)
                {
                    covered = covered.max(at + length);
                    edits.push(edit);
                }
            }
        }
    }

    /// Finds the shorter secrets, as whole words.
    pub fn find_short(&self, text: &[u8], edits: &mut Vec<Edit>) {
        let Some(starts) = &self.short_starts else { return };
        for at in (0..text.len()).filter(|&at| starts[usize::from(text[at])]) {
            edits.extend((3..PREFIX).filter_map(|length| self.edit_at(text, at, length)));
        }
    }

    fn edit_at(&self, text: &[u8], at: usize, length: usize) -> Option<Edit> {
        let (before, (value, after)) = (&text[..at], text[at..].split_at_checked(length)?);
        let glued = |is_word: fn(&u8) -> bool| {
            let pair = |outer: Option<&u8>, inner| outer.is_some_and(is_word) && is_word(inner);
            pair(before.last(), &value[0]) || pair(after.first(), &value[length - 1])
        };
        if length < PREFIX && glued(u8::is_ascii_alphanumeric) {
            return None;
        }
        let number = *self.numbers.get(value).filter(|&&number| self.entries[number].sought)?;
        let in_longer_number = value.iter().all(u8::is_ascii_digit) && glued(u8::is_ascii_digit);
        // The password "password" must not take the key of the same name with it.
        let plain_word = length < 12 && value.iter().all(u8::is_ascii_alphabetic);
        let in_word_or_key =
            plain_word && (glued(u8::is_ascii_alphabetic) || after.starts_with(b"\":"));
        (!in_longer_number && !in_word_or_key).then(|| self.edit(number, at))
    }

    fn edit(&self, secret: usize, at: usize) -> Edit {
        let bytes = self.entries[secret].placeholder.clone();
        Edit { at, weight: bytes.len(), bytes, secret }
    }
}

fn filter_position(prefix: u64) -> (usize, u64) {
    let hash = (prefix.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS)) as usize;
    (hash >> 6, 1 << (hash & 63))
}

/// Whether `value` is safe to replace wherever it appears.
fn is_distinctive(value: &[u8], class: Class) -> bool {
    if class == Class::Private {
        let is_snake_case =
            value.contains(&b'_') && value.iter().all(|&it| it == b'_' || it.is_ascii_lowercase());
        return (16..=256).contains(&value.len()) && !is_snake_case;
    }
    let shortest = if value.iter().all(u8::is_ascii_digit) { 6 } else { 3 };
    (shortest..=LONGEST_SOUGHT).contains(&value.len())
        && !COMMON_WORDS.split(' ').any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}
