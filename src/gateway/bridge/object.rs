//! Finds the end of a JSON object that arrives in pieces, mending what has only one reading.

use std::fmt::Write;

/// One object, from its opening brace.
#[derive(Debug, Default)]
pub(super) struct Object {
    /// The text so far, with raw control characters escaped and trailing commas dropped.
    pub json: String,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

pub(super) enum Progress {
    /// All the text was taken.
    Open,
    /// The object ends after this many bytes.
    Closed(usize),
    /// A tag starts after this many bytes, outside any string, with the object still open.
    Interrupted(usize),
}

impl Object {
    pub fn feed(&mut self, text: &str) -> Progress {
        let mut copied = 0;
        for (at, byte) in text.bytes().enumerate() {
            if self.in_string {
                match byte {
                    _ if self.escaped => self.escaped = false,
                    b'\\' => self.escaped = true,
                    b'"' => self.in_string = false,
                    ..0x20 => {
                        self.json.push_str(&text[copied..at]);
                        self.escape(byte);
                        copied = at + 1;
                    }
                    _ => {}
                }
                continue;
            }
            match byte {
                b'"' => self.in_string = true,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => {
                    self.json.push_str(&text[copied..at]);
                    if let Some(before_comma) = self.json.trim_ascii_end().strip_suffix(',') {
                        self.json.truncate(before_comma.len());
                    }
                    self.json.push(byte.into());
                    (copied, self.depth) = (at + 1, self.depth - 1);
                    if self.depth == 0 {
                        return Progress::Closed(copied);
                    }
                }
                b'<' => return Progress::Interrupted(at),
                _ => {}
            }
        }
        self.json.push_str(&text[copied..]);
        Progress::Open
    }

    fn escape(&mut self, control: u8) {
        match control {
            b'\n' => self.json.push_str("\\n"),
            other => write!(self.json, "\\u{other:04x}").expect("a String takes any text"),
        }
    }
}
