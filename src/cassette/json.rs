//! Finds JSON inside any text, and says where each value lies.
//!
//! A parser would not do: the text may be an event stream, an error message around an object, or
//! a body that was cut short, and its bytes must be edited where they are.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};
use serde::de::{Deserializer, Visitor};

/// JSON's words, and Python's for the same: its servers quote a dictionary in their errors.
const LITERALS: [&[u8]; 6] = [b"true", b"false", b"null", b"True", b"False", b"None"];
const NO_PARENT: u32 = u32::MAX;

/// One value. A parent comes before its children.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    parent: u32,
    key: [u32; 2],
    value: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    String,
    Number,
    /// `true`, `false` or `null`.
    Literal,
    Object,
    Array,
}

impl Node {
    /// The index of the object or array that holds this value.
    pub fn parent(&self) -> Option<usize> {
        (self.parent != NO_PARENT).then_some(self.parent as usize)
    }

    /// The member's name, still escaped. An array's item has the array's.
    pub fn key<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.key[0] as usize..self.key[1] as usize]
    }

    /// Where the value lies: inside a string's quotes, or from bracket to bracket. It is empty for
    /// an object or array that never closes.
    pub fn value(&self) -> Range<usize> {
        self.value[0] as usize..self.value[1] as usize
    }

    /// The value as text, without a string's escapes.
    pub fn string<'a>(&self, text: &'a [u8]) -> Cow<'a, str> {
        let value = &text[self.value()];
        let bytes = if self.kind == Kind::String { unescape(value) } else { value.into() };
        match bytes {
            Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }
}

/// Every value in `text`, in order.
pub(crate) fn nodes(text: &[u8]) -> Vec<Node> {
    let nodes = Vec::with_capacity(32);
    let mut reader = Reader { text, nodes, open: Vec::new(), key: None };
    let mut at = 0;
    while let Some(start) = text.get(at..).and_then(|rest| memchr2(b'{', b'[', rest)) {
        at = reader.read(at + start);
    }
    reader.nodes
}

/// What lies between a string's quotes, decoded. Text with an invalid escape is left as it is.
///
/// It is bytes, since text has no way to keep half of a surrogate pair, or what is not UTF-8.
pub(crate) fn unescape(escaped: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', escaped).is_none() {
        return escaped.into();
    }
    let quoted = [b"\"", escaped, b"\""].concat();
    let mut parser = serde_json::Deserializer::from_slice(&quoted);
    match parser.deserialize_bytes(StringBytes) {
        Ok(bytes) if parser.end().is_ok() => bytes.into(),
        _ => escaped.into(),
    }
}

struct StringBytes;

impl Visitor<'_> for StringBytes {
    type Value = Vec<u8>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}

/// Where the string whose text begins at `start` ends: at its `quote`, or where it was cut.
pub(super) fn string_end(text: &[u8], start: usize, quote: u8) -> usize {
    let mut end = start;
    loop {
        let stop = text.get(end..).and_then(|rest| memchr3(quote, b'\\', b'\n', rest));
        end = stop.map_or(text.len(), |stop| end + stop);
        if text.get(end) != Some(&b'\\') {
            return end;
        }
        end += 2;
    }
}

struct Reader<'a> {
    text: &'a [u8],
    nodes: Vec<Node>,
    /// The objects and arrays that have not closed yet.
    open: Vec<u32>,
    /// The key whose value comes next.
    key: Option<Range<usize>>,
}

impl Reader<'_> {
    /// Reads from an opening bracket until it closes or the text stops being JSON, and returns
    /// where to look for the next one.
    fn read(&mut self, mut at: usize) -> usize {
        self.open.clear();
        self.key = None;
        let mut last_string = None;
        while let Some(&byte) = self.text.get(at) {
            let rest = &self.text[at..];
            let string = last_string.take();
            at += match byte {
                b'{' | b'[' => {
                    self.add(if byte == b'{' { Kind::Object } else { Kind::Array }, at..at);
                    self.open.push(self.nodes.len() as u32 - 1);
                    1
                }
                b'}' | b']' => {
                    if let Some(closed) = self.open.pop() {
                        self.nodes[closed as usize].value[1] = at as u32 + 1;
                    }
                    if self.open.is_empty() {
                        return at + 1;
                    }
                    1
                }
                b'"' | b'\'' => {
                    last_string = Some(at + 1);
                    self.read_string(at + 1, byte) - at
                }
                b'-' | b'0'..=b'9' => {
                    let in_number = |byte: &&u8| b"0123456789+-.eE".contains(byte);
                    let length = rest.iter().take_while(in_number).count();
                    self.add(Kind::Number, at..at + length);
                    length
                }
                // One event may spread its JSON over several `data` lines.
                b'\n' if rest.starts_with(b"\ndata:") && !ends_a_line(&self.text[..at]) => 6,
                b' ' | b'\t' | b'\r' | b'\n' | b':' | b',' => 1,
                _ => {
                    let Some(word) = LITERALS.iter().find(|word| rest.starts_with(word)) else {
                        // In JSON that has lost its escapes, that string's "end" opened an inner
                        // one.
                        return string.unwrap_or(at);
                    };
                    self.add(Kind::Literal, at..at + word.len());
                    word.len()
                }
            };
        }
        at
    }

    /// Reads a key or a string from after its opening quote, and returns the offset after it.
    fn read_string(&mut self, start: usize, quote: u8) -> usize {
        let end = string_end(self.text, start, quote);
        let after = end + usize::from(self.text.get(end) == Some(&quote));
        match self.text[after..].trim_ascii_start().first() {
            Some(b':') => self.key = Some(start..end),
            _ => self.add(Kind::String, start..end),
        }
        after
    }

    fn add(&mut self, kind: Kind, value: Range<usize>) {
        let parent = self.open.last().copied().unwrap_or(NO_PARENT);
        let key = match (self.nodes.get(parent as usize), self.key.take()) {
            (Some(array), _) if array.kind == Kind::Array => array.key,
            (_, Some(key)) => [key.start as u32, key.end as u32],
            // The text was cut inside a key.
            (_, None) if kind == Kind::String => return,
            (_, None) => [0, 0],
        };
        self.nodes.push(Node { kind, parent, key, value: [value.start as u32, value.end as u32] });
    }
}

fn ends_a_line(text: &[u8]) -> bool {
    text.strip_suffix(b"\r").unwrap_or(text).ends_with(b"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_in_a_string_that_lost_its_escapes_is_read_from_its_own_start() {
        let text = br#"["{"token":"abc"}"]"#;
        let last = *nodes(text).last().unwrap();
        assert_eq!((last.key(text), &*last.string(text)), (&b"token"[..], "abc"));
    }

    #[test]
    fn each_value_of_a_stream_has_its_key_parent_and_span() {
        let text = b"data: {\"a\":[1,\"x\\n\"],\"b\":null}\n\ndata: {\"c\":\"cu";
        let found: Vec<_> = nodes(text)
            .iter()
            .map(|node| (node.parent(), node.key(text), node.string(text).into_owned()))
            .collect();
        let expected: [(_, &[u8], _); 7] = [
            (None, b"", r#"{"a":[1,"x\n"],"b":null}"#),
            (Some(0), b"a", r#"[1,"x\n"]"#),
            (Some(1), b"a", "1"),
            (Some(1), b"a", "x\n"),
            (Some(0), b"b", "null"),
            (None, b"", ""),
            (Some(5), b"c", "cu"),
        ];
        assert_eq!(found, expected.map(|(parent, key, value)| (parent, key, value.to_owned())));
    }
}
