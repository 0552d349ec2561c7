//! The secrets learnt so far, their placeholders, and the search for them in any text.
//!
//! Every request may bring a new signature. An automaton would have to be rebuilt for each, so the
//! search hashes a few bytes at each offset instead, and costs the same for any number of secrets.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::sync::Arc;

use super::class::Class;
use super::heuristics::is_number;
use super::jwt::Jwt;
use super::shape::{Shape, is_filler};
use super::summary::Reason;
use super::views::{self, Edit, Unescaped};
use crate::cassette::SecretKind;

/// A longer secret is replaced where a rule finds it, and not looked for elsewhere.
const LONGEST_SOUGHT: usize = 16 << 10;
const SHORTEST_SOUGHT: usize = 6;
/// A shorter secret is only found as a whole word.
const SHORTEST_IN_WORDS: usize = 12;
const FILTER_BITS: u32 = 23;

pub(super) struct Secret {
    value: Arc<[u8]>,
    class: Class,
    /// What found it first.
    pub reason: Reason,
    /// It gets one when it is first hidden, so that serial numbers follow the file's order.
    placeholder: Option<Arc<[u8]>>,
    /// The secret that this one spells with `+` for a space, or the other way round.
    spelling_of: Option<usize>,
    is_sought: bool,
    is_kept: bool,
    /// Whether some request holds it.
    pub is_sent: bool,
}

#[derive(Default)]
pub(super) struct Secrets {
    all: Vec<Secret>,
    numbers: BTreeMap<Arc<[u8]>, usize>,
    /// One bit for each hash of a sought secret's first bytes. It is empty until one is set.
    filter: Vec<u64>,
    /// The last serial number of each shape.
    serials: HashMap<Shape, u64>,
    /// The placeholders that were given out.
    issued: HashSet<Arc<[u8]>>,
    /// The placeholders that the traffic already held.
    reserved: HashSet<Box<[u8]>>,
    /// Goes up whenever something is learnt that may change how earlier traffic is redacted.
    pub revision: u64,
    /// Counts the secrets that an earlier exchange may still hold in the clear. Signatures are new
    /// each time, and a pattern would have matched there too, so neither counts.
    pub discoveries: u64,
}

impl Secrets {
    pub fn get_mut(&mut self, number: usize) -> &mut Secret {
        &mut self.all[number]
    }

    pub fn is_credential(&self, value: &[u8]) -> bool {
        self.numbers.get(value).is_some_and(|&number| self.all[number].class == Class::Credential)
    }

    /// Notes a placeholder that the traffic already holds.
    pub fn reserve(&mut self, placeholder: &[u8]) {
        self.reserved.insert(views::unescape(placeholder).into());
    }

    /// Learns a value that has no escapes, and returns its number unless it is a placeholder.
    pub fn learn(&mut self, value: &[u8], class: Class, reason: &Reason) -> Option<usize> {
        // A short number cannot be searched for. If `{"id": 7}` were hidden, a later `/users/7`
        // would no longer match it.
        if class == Class::Identity && is_number(value) && value.len() < SHORTEST_SOUGHT {
            return None;
        }
        let number = match self.numbers.get(value) {
            Some(&number) => number,
            None if self.reserved.contains(value) => return None,
            None if looks_hidden(value) => {
                self.reserve(value);
                return None;
            }
            None => {
                self.learn_claims(value);
                self.add(value, class, reason)
            }
        };
        let secret = &mut self.all[number];
        if class > secret.class {
            secret.class = class;
            self.revision += 1;
        }
        if class.is_sought(value) || matches!(reason, Reason::Given(_)) && value.len() >= 8 {
            self.seek_all_spellings(number, reason);
        }
        Some(number)
    }

    fn learn_claims(&mut self, value: &[u8]) {
        let Some(jwt) = Jwt::parse(value) else { return };
        for (claim, class) in jwt.secret_claims() {
            let claim = views::unescape(&jwt.claims.bytes[claim]);
            self.learn(&claim, class, &Reason::Other("a JWT's claim"));
        }
        self.learn(&value[jwt.signature], Class::Credential, &Reason::Other("a JWT's signature"));
    }

    /// Leaves a secret in the traffic, unless it is a credential.
    pub fn keep(&mut self, number: usize) {
        self.revision += u64::from(!self.all[number].is_kept);
        self.all[number].is_kept = true;
    }

    /// Replaces `value` with `replacement`, which has its shape, wherever it appears.
    pub fn substitute(&mut self, value: &[u8], replacement: &[u8], reason: &Reason) {
        let known = self.numbers.get(value).copied();
        let number = known.unwrap_or_else(|| self.add(value, Class::Private, reason));
        self.seek(number);
        let old = self.all[number].placeholder.replace(replacement.into());
        self.revision += u64::from(old.as_deref() != Some(replacement));
    }

    /// Takes every placeholder back, to give them out again in another order.
    pub fn renumber(&mut self) {
        self.all.iter_mut().for_each(|secret| secret.placeholder = None);
        self.serials.clear();
        self.issued.clear();
    }

    fn add(&mut self, value: &[u8], class: Class, reason: &Reason) -> usize {
        let value = Arc::<[u8]>::from(value);
        self.revision += 1;
        self.numbers.insert(value.clone(), self.all.len());
        self.all.push(Secret {
            value,
            class,
            reason: reason.clone(),
            placeholder: None,
            spelling_of: None,
            is_sought: false,
            is_kept: false,
            is_sent: false,
        });
        self.all.len() - 1
    }

    /// A form spells a space as `+`, and an address or an id may come back in another case.
    fn seek_all_spellings(&mut self, number: usize, reason: &Reason) {
        let Secret { value, class, is_sought: false, .. } = &self.all[number] else { return };
        let value = value.clone();
        let class = *class;
        self.seek(number);
        self.discoveries += u64::from(class != Class::Signature && !reason.is_pattern_match());

        let swap = |from, to| Vec::from_iter(value.iter().map(|&b| if b == from { to } else { b }));
        let mut spellings =
            vec![(swap(b' ', b'+'), Some(number)), (swap(b'+', b' '), Some(number))];
        if class == Class::Identity && !reason.is_pattern_match() {
            spellings.push((value.to_ascii_lowercase(), None));
            spellings.push((value.to_ascii_uppercase(), None));
        }
        for (spelling, spelling_of) in spellings {
            if !self.numbers.contains_key(&spelling[..]) {
                let other = self.add(&spelling, class, reason);
                self.all[other].spelling_of = spelling_of;
                self.seek(other);
            }
        }
    }

    fn seek(&mut self, number: usize) {
        let secret = &mut self.all[number];
        let Some(start) = secret.value.first_chunk() else { return };
        if secret.value.len() <= LONGEST_SOUGHT && !secret.is_sought {
            secret.is_sought = true;
            let (word, bit) = filter_position(start);
            if self.filter.is_empty() {
                self.filter = vec![0; 1 << (FILTER_BITS - 6)];
            }
            self.filter[word] |= bit;
            self.revision += 1;
        }
    }

    /// Whether a secret that a rule of `class` found here is to stay.
    pub fn is_kept(&self, number: usize, class: Class) -> bool {
        let secret = &self.all[self.all[number].spelling_of.unwrap_or(number)];
        secret.is_kept && class.is_personal() && secret.class.is_personal()
    }

    /// The edit that hides a secret at `at`.
    pub fn edit(&mut self, secret: usize, at: usize, kind: SecretKind) -> Edit {
        let bytes = self.placeholder(secret).to_vec();
        Edit { at, weight: bytes.len(), bytes, secret, kind }
    }

    pub fn placeholder(&mut self, number: usize) -> Arc<[u8]> {
        if let Some(placeholder) = &self.all[number].placeholder {
            return placeholder.clone();
        }
        let value = self.all[number].value.clone();
        let placeholder: Arc<[u8]> = if let Some(original) = self.all[number].spelling_of {
            let original = self.placeholder(original);
            let spell = |(&own, &other)| if b" +".contains(&own) { own } else { other };
            value.iter().zip(original.iter()).map(spell).collect()
        } else if let Some(jwt) = Jwt::parse(&value) {
            self.jwt_placeholder(&value, jwt).into()
        } else {
            self.unused_placeholder(&value).into()
        };
        self.issued.insert(placeholder.clone());
        self.all[number].placeholder.insert(placeholder).clone()
    }

    fn unused_placeholder(&mut self, value: &[u8]) -> Vec<u8> {
        let shape = Shape::of(value);
        let serial = self.serials.entry(shape.clone()).or_insert(0);
        loop {
            *serial += 1;
            // Only a shape of a character or two can run out.
            let Some(placeholder) = shape.numbered(*serial) else { return shape.into_blank() };
            let text = &placeholder[..];
            let is_taken = self.issued.contains(text)
                || self.reserved.contains(text)
                || self.numbers.contains_key(text);
            if !is_taken {
                return placeholder;
            }
        }
    }

    fn jwt_placeholder(&mut self, value: &[u8], jwt: Jwt) -> Vec<u8> {
        let mut hide = |escaped: &[u8], at: usize| {
            let edit = views::edit_unescaped(escaped, |text| {
                let number = *self.numbers.get(text)?;
                Some(self.edit(number, 0, SecretKind::Credential))
            });
            edit.map(|edit| edit.moved(at))
        };
        let claims = jwt.secret_claims().into_iter();
        let claims =
            claims.filter_map(|(claim, _)| hide(&jwt.claims.bytes[claim.clone()], claim.start));
        let claims = claims.collect();
        let mut edits: Vec<_> = jwt.claims.encode(claims).collect();
        edits.extend(hide(&value[jwt.signature.clone()], jwt.signature.start));
        let mut placeholder = value.to_vec();
        views::apply(&mut edits, &mut placeholder);
        placeholder
    }

    /// Adds an edit for each sought secret in `text` that has at least `shortest` bytes.
    pub fn find(&mut self, text: &[u8], shortest: usize, edits: &mut Vec<Edit>) {
        if self.filter.is_empty() {
            return;
        }
        let mut covered = 0;
        for (at, start) in text.array_windows::<SHORTEST_SOUGHT>().enumerate() {
            let (word, bit) = filter_position(start);
            if self.filter[word] & bit == 0 || at < covered {
                continue;
            }
            let Some(number) = self.longest_at(text, at, shortest) else { continue };
            let Secret { value, class, .. } = &self.all[number];
            covered = at + value.len();
            // Away from its cookie, such a value is likelier an id than a login.
            let class = if *class == Class::Opaque { Class::Private } else { *class };
            if !self.is_kept(number, class) {
                edits.push(self.edit(number, at, class.kind()));
            }
        }
    }

    /// The longest sought secret that starts at `at`.
    fn longest_at(&self, text: &[u8], at: usize, shortest: usize) -> Option<usize> {
        let mut rest = &text[at..text.len().min(at + LONGEST_SOUGHT)];
        while rest.len() >= shortest.max(SHORTEST_SOUGHT) {
            // In sorted order, the longest start of `rest` is the last value up to it.
            let up_to = (Bound::Unbounded, Bound::Included(rest));
            let (value, &number) = self.numbers.range::<[u8], _>(up_to).next_back()?;
            let shared = value.iter().zip(rest).take_while(|(a, b)| a == b).count();
            if shared < value.len() {
                rest = &rest[..shared];
            } else if self.all[number].is_sought
                && shared >= shortest
                && stands_alone(text, at, shared)
            {
                return Some(number);
            } else {
                rest = &rest[..shared.saturating_sub(1)];
            }
        }
        None
    }
}

/// Whether `value` is a placeholder, as far as its form can tell.
pub(crate) fn looks_hidden(value: &[u8]) -> bool {
    let Some(jwt) = Jwt::parse(value) else { return is_filler(value) };
    let is_hidden = |(claim, _)| is_filler(&views::unescape(&jwt.claims.bytes[claim]));
    match &value[jwt.signature.clone()] {
        [] => jwt.secret_claims().into_iter().all(is_hidden),
        signature => is_filler(signature),
    }
}

/// Whether the `length` bytes at `at` are no part of a longer word, a number or an escape.
fn stands_alone(text: &[u8], at: usize, length: usize) -> bool {
    let before = &text[..at];
    let (value, after) = text[at..].split_at(length);
    if is_number(value) {
        let continues = |next: Option<&u8>, further: Option<&u8>| match next {
            Some(b'.') => further.is_some_and(u8::is_ascii_digit),
            next => next.is_some_and(u8::is_ascii_hexdigit),
        };
        return !continues(before.last(), before.iter().nth_back(1))
            && !continues(after.first(), after.get(1));
    }
    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let is_glued = is_word(before.last()) && is_word(value.first())
        || is_word(value.last()) && is_word(after.first());
    let is_escaped = before.ends_with(b"\\") && Unescaped::starts_with_escape(&text[at - 1..]);
    !is_escaped && (length >= SHORTEST_IN_WORDS || !is_glued)
}

fn filter_position(start: &[u8; SHORTEST_SOUGHT]) -> (usize, u64) {
    let [a, b, c, d, e, f] = *start;
    let number = u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
    let hash = (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS)) as usize;
    (hash >> 6, 1 << (hash & 63))
}

#[cfg(test)]
mod tests;
