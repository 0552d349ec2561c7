//! One tag of any model's markup: `<invoke name="f">`, `<function=f>`, `<｜tool▁call▁end｜>`.

use std::sync::LazyLock;

use regex::Regex;

use super::TAG;
use super::tables::{SYNTAXES, TagRole};

/// The longest tag.
const MAX_TAG_BYTES: usize = 400;
const BARS: [char; 2] = ['|', '｜'];

#[derive(Debug)]
pub(super) struct Tag<'a> {
    /// The name as it was written, without bars or a prefix.
    pub name: &'a str,
    /// What follows the name.
    attributes: &'a str,
    pub role: Option<TagRole>,
    pub closes: bool,
    /// It ends in `/>`.
    pub is_empty: bool,
    /// It has bars, as a model's special tokens do.
    pub is_token: bool,
    pub length: usize,
}

impl<'a> Tag<'a> {
    /// The tag that `text` starts with.
    pub fn read(text: &'a str) -> Option<Self> {
        let inside = inside(text)?;
        let after = &text[1 + inside.len()..];
        // Our own tag is known even without its `>`.
        let length = match after.chars().next() {
            Some('>') => inside.len() + 2,
            _ if inside.starts_with(TAG) => 1 + TAG.len(),
            _ => return None,
        };
        let inside = text[1..length].trim_end_matches('>');
        let is_edge = |character: char| BARS.contains(&character) || " /".contains(character);
        let body = inside.trim_matches(is_edge);
        let body = body.strip_prefix("DSML").unwrap_or(body).trim_start_matches(is_edge);
        let (name, attributes) = body.split_at(body.find([' ', '=']).unwrap_or(body.len()));
        let name = name.rsplit(':').next().unwrap_or(name);

        let lower = name.to_lowercase().replace('▁', "_");
        let ended = lower.strip_suffix("end");
        let stem = ended.or(lower.strip_suffix("begin")).unwrap_or(&lower).trim_end_matches('_');
        // `<|>` and `<||>` are operators in several languages.
        let has_bars = inside.starts_with(BARS) || inside.ends_with(BARS);
        let is_token = has_bars && !body.is_empty() || inside.contains("DSML");
        let closes = inside.trim_start_matches(BARS).starts_with('/')
            || is_token && ended.is_some()
            // Gemma opens with `<|tool_call>` and closes with `<tool_call|>`.
            || inside.ends_with(BARS) && !inside.starts_with(BARS);
        let role = SYNTAXES.tags.iter().find(|(_, names)| names.has(stem)).map(|(role, _)| *role);
        let is_empty = inside.ends_with('/');
        Some(Self { name, attributes, role, closes, is_empty, is_token, length })
    }

    /// Whether `text` could grow into a tag.
    pub fn may_start_with(text: &str) -> bool {
        text == "<" || inside(text).is_some_and(|inside| 1 + inside.len() == text.len())
    }

    pub fn is_ours(&self) -> bool {
        self.name == TAG
    }

    /// Whether it is a piece of some syntax for calls.
    pub fn is_markup(&self) -> bool {
        self.role.is_some() || self.is_token
    }

    /// Each attribute's name and value. That of `<function=f>` is called `name`.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"([^ =]*) *= *(?:"([^"]*)"|'([^']*)'|([^ "']+))"#).expect("it is valid")
        });
        ATTRIBUTE.captures_iter(self.attributes).map(|found| {
            let (_, [name, value]) = found.extract();
            (if name.is_empty() { "name" } else { name }, value)
        })
    }

    pub fn attribute(&self, wanted: &str) -> Option<&'a str> {
        self.attributes().find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }
}

/// What follows a `<`, up to where a tag would end.
fn inside(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('<')?;
    let is_start =
        |first: char| first.is_ascii_alphabetic() || first == '/' || BARS.contains(&first);
    let rest = &rest[..rest.floor_char_boundary(MAX_TAG_BYTES)];
    let end = memchr::memchr3(b'>', b'<', b'\n', rest.as_bytes()).unwrap_or(rest.len());
    rest.starts_with(is_start).then_some(&rest[..end])
}
