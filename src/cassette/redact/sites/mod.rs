//! The places where a rule says that a secret stands.
//!
//! A message has an envelope and content. The envelope is what a program reads by name: headers,
//! the query, a form, and the fields of a JSON body. There a name is enough (`envelope`). Content
//! is everything else, such as prompts, answers, tool calls, source code and files. There a value
//! must look like a secret, beside a credential's name (`assignments`) or by itself (`patterns`).

pub(super) mod assignments;
pub(super) mod envelope;
pub(super) mod patterns;

use std::ops::Range;

use memchr::memchr;

use super::class::Class;
use super::heuristics::is_generated;
use super::names::Name;
use super::summary::Reason;
use crate::cassette::fields::split;

/// Parts of the names of cookies that hold a login.
const LOGIN_COOKIES: [&str; 7] = ["sid", "sess", "auth", "csrf", "xsrf", "token", "jwt"];

/// A value that a rule marks as secret.
pub(super) struct Site {
    pub value: Range<usize>,
    pub class: Class,
    pub reason: Reason,
}

/// The values in `header`, which is a range of `text`. Of `Set-Cookie`, the attributes stay.
fn cookies(text: &[u8], header: Range<usize>, header_name: &Name) -> impl Iterator<Item = Site> {
    let count = if header_name.ends_with("setcookie") { 1 } else { usize::MAX };
    split(text, header, b';').take(count).map(|pair| {
        let equals = memchr(b'=', &text[pair.clone()]).map(|at| pair.start + at);
        let name = &text[trim(text, pair.start..equals.unwrap_or(pair.start))];
        let value = trim(text, equals.map_or(pair.start, |at| at + 1)..pair.end);
        let words = Name::new(name);
        let is_login = LOGIN_COOKIES.iter().any(|part| words.contains(part))
            || name.is_empty() && is_generated(&text[value.clone()]);
        let class = if is_login { Class::Credential } else { Class::Opaque };
        Site { value, class, reason: Reason::Cookie(String::from_utf8_lossy(name).into()) }
    })
}

/// `range` of `text`, without the spaces and quotes around it.
fn trim(text: &[u8], range: Range<usize>) -> Range<usize> {
    let mut range = range;
    loop {
        range = match &text[range.clone()] {
            [b'\\', b'"', ..] => range.start + 2..range.end,
            [.., b'\\', b'"'] => range.start..range.end - 2,
            [b' ' | b'\t' | b'\r' | b'\n' | b'"', ..] => range.start + 1..range.end,
            [.., b' ' | b'\t' | b'\r' | b'\n' | b'"'] => range.start..range.end - 1,
            _ => return range,
        };
    }
}
