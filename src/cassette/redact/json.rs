//! Finds JSON inside any text, and says where each value lies.
//!
//! A parser would not do: the text may be an event stream, an error message around an object, or
//! a body that was cut short, and its bytes must be edited where they are.

use std::ops::Range;

use memchr::{memchr2, memchr3};

/// One value. A parent comes before its children.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    parent: u32,
    key: [u32; 2],
    value: [u32; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    String,
    Number,
    Object,
    Array,
}

impl Node {
    pub fn parent(&self) -> Option<usize> {
        (self.parent != u32::MAX).then_some(self.parent as usize)
    }

    /// The member's name, still escaped. An array's item has the array's.
    pub fn key<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.key[0] as usize..self.key[1] as usize]
    }

    /// A number, or what lies between a string's quotes.
    pub fn value(&self) -> Range<usize> {
        self.value[0] as usize..self.value[1] as usize
    }
}

/// Every string, number, object and array in `text`, in order.
pub(super) fn nodes(text: &[u8]) -> Vec<Node> {
    let mut reader = Reader { text, nodes: Vec::new(), open: Vec::new(), key: None };
    let mut at = 0;
    while let Some(start) = text.get(at..).and_then(|rest| memchr2(b'{', b'[', rest)) {
        at = reader.read(at + start);
    }
    reader.nodes
}

struct Reader<'a> {
    text: &'a [u8],
    nodes: Vec<Node>,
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
                b'}' | b']' if self.open.len() == 1 => return at + 1,
                b'}' | b']' => {
                    self.open.pop();
                    1
                }
                // A Python server's error text spells an object with single quotes.
                b'"' | b'\'' => {
                    last_string = Some(at + 1);
                    self.read_string(at + 1, byte) - at
                }
                b'-' | b'0'..=b'9' => {
                    let length =
                        rest.iter().take_while(|it| b"0123456789+-.eE".contains(it)).count();
                    self.add(Kind::Number, at..at + length);
                    length
                }
                // One event may spread its JSON over several `data` lines.
                b'\n' if rest.starts_with(b"\ndata:") && !ends_a_line(&self.text[..at]) => 6,
                b' ' | b'\t' | b'\r' | b'\n' | b':' | b',' => 1,
                _ if [b"true", b"null", b"True", b"None"]
                    .iter()
                    .any(|it| rest.starts_with(*it)) =>
                {
                    4
                }
                _ if rest.starts_with(b"false") || rest.starts_with(b"False") => 5,
                // In JSON that has lost its escapes, that string's "end" opened an inner one.
                _ => return string.unwrap_or(at),
            };
        }
        at
    }

    /// Reads a key or a string from after its opening quote, and returns the offset after it.
    fn read_string(&mut self, start: usize, quote: u8) -> usize {
        let mut end = start;
        loop {
            let stop = self.text.get(end..).and_then(|rest| memchr3(quote, b'\\', b'\n', rest));
            end = stop.map_or(self.text.len(), |stop| end + stop);
            if self.text.get(end) != Some(&b'\\') {
                break;
            }
            end += 2;
        }
        let after = end + usize::from(self.text.get(end) == Some(&quote));
        match self.text[after..].trim_ascii_start().first() {
            Some(b':') => self.key = Some(start..end),
            _ => self.add(Kind::String, start..end),
        }
        after
    }

    fn add(&mut self, kind: Kind, value: Range<usize>) {
        let parent = self.open.last().copied().unwrap_or(u32::MAX);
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
