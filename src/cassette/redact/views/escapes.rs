//! A text without its percent, backslash and HTML escapes.

use std::borrow::Cow;

use memchr::memchr3;

use super::edit::Edit;

/// Layers of encoding that are looked through.
pub const MAX_DEPTH: usize = 6;

/// `text` with every layer of escapes removed.
pub fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_DEPTH {
        let Some(view) = Unescaped::new(&text) else { break };
        text = view.text.into();
    }
    text
}

/// Shows `edit` all of `text` without its escapes, and escapes what that returns in the same way.
pub fn edit_unescaped(text: &[u8], edit: impl FnOnce(&[u8]) -> Option<Edit>) -> Option<Edit> {
    fn within(text: &[u8], depth: usize, edit: impl FnOnce(&[u8]) -> Option<Edit>) -> Option<Edit> {
        match Unescaped::new(text).filter(|_| depth < MAX_DEPTH) {
            Some(view) => Some(view.encode(within(&view.text, depth + 1, edit)?)),
            None => edit(text),
        }
    }
    within(text, 0, edit)
}

/// A text with one layer of percent, backslash and HTML escapes removed.
pub struct Unescaped<'a> {
    source: &'a [u8],
    pub text: Vec<u8>,
    /// Where each escape starts: in `text`, and in `source`.
    marks: Vec<(u32, u32)>,
}

/// What an escape stands for.
enum Escaped {
    /// `%41`
    Percent(u8),
    /// `\u0041`, or a surrogate pair.
    Unicode(char),
    /// `\n` or `&amp;`: always a separator, which a placeholder keeps.
    Fixed(u8),
}

impl<'a> Unescaped<'a> {
    /// `None` if the text has no escape.
    pub fn new(source: &'a [u8]) -> Option<Self> {
        let mut text = Vec::new();
        let mut marks = Vec::new();
        let mut copied = 0;
        let mut at = 0;
        while let Some(found) = memchr3(b'%', b'\\', b'&', &source[at..]) {
            at += found;
            let Some((escaped, length)) = escape(&source[at..]) else {
                at += 1;
                continue;
            };
            text.reserve(source.len() - copied);
            text.extend_from_slice(&source[copied..at]);
            marks.push((text.len() as u32, at as u32));
            match escaped {
                Escaped::Percent(byte) | Escaped::Fixed(byte) => text.push(byte),
                Escaped::Unicode(character) => {
                    text.extend(character.encode_utf8(&mut [0; 4]).bytes())
                }
            }
            at += length;
            copied = at;
        }
        (copied > 0).then(|| {
            text.extend_from_slice(&source[copied..]);
            Self { source, text, marks }
        })
    }

    pub fn starts_with_escape(text: &[u8]) -> bool {
        escape(text).is_some()
    }

    /// The same edit to the source, escaped where the source is.
    pub fn encode(&self, edit: Edit) -> Edit {
        let (from, at) = self.locate(edit.at);
        let end = edit.at + edit.bytes.len();
        let mut wanted = self.text[from..self.text.len().min(end + 3)].to_vec();
        wanted[edit.at - from..end - from].copy_from_slice(&edit.bytes);

        let mut bytes = Vec::new();
        let mut done = 0;
        while from + done < end {
            let source = &self.source[at + bytes.len()..];
            done += match escape(source) {
                None => {
                    bytes.push(wanted[done]);
                    1
                }
                Some((Escaped::Percent(old), _)) if old != wanted[done] => {
                    bytes.extend(format!("%{:02X}", wanted[done]).bytes());
                    1
                }
                Some((Escaped::Percent(_) | Escaped::Fixed(_), length)) => {
                    bytes.extend_from_slice(&source[..length]);
                    1
                }
                Some((Escaped::Unicode(old), length)) => {
                    let new = str::from_utf8(&wanted[done..done + old.len_utf8()]).ok();
                    match new.filter(|new| new.chars().count() == 1 && !new.starts_with(old)) {
                        Some(new) => new
                            .encode_utf16()
                            .for_each(|unit| bytes.extend(format!("\\u{unit:04x}").bytes())),
                        None => bytes.extend_from_slice(&source[..length]),
                    }
                    old.len_utf8()
                }
            };
        }
        Edit { at, bytes, ..edit }
    }

    /// The offsets, in the view and in the source, of the byte or escape that gave byte `at`.
    fn locate(&self, at: usize) -> (usize, usize) {
        let before = self.marks.partition_point(|mark| mark.0 as usize <= at);
        let Some(&(text, source)) = self.marks[..before].last() else { return (at, at) };
        let text = text as usize;
        let source = source as usize;
        let (width, length) = match escape(&self.source[source..]) {
            Some((Escaped::Unicode(character), length)) => (character.len_utf8(), length),
            other => (1, other.map_or(1, |escape| escape.1)),
        };
        if at < text + width { (text, source) } else { (at, source + length + at - text - width) }
    }
}

/// The escape at the start of `text`, and its length.
fn escape(text: &[u8]) -> Option<(Escaped, usize)> {
    let hex = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)?))
    };
    let unit = |at: usize| hex(text.get(at..at + 6)?.strip_prefix(b"\\u")?);
    match text {
        [b'%', ..] => Some((Escaped::Percent(hex(text.get(1..3)?)? as u8), 3)),
        [b'\\', b'u', ..] => match (unit(0)?, unit(6)) {
            (high @ 0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => {
                let code = 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
                Some((Escaped::Unicode(char::from_u32(code)?), 12))
            }
            (code, _) => Some((Escaped::Unicode(char::from_u32(code)?), 6)),
        },
        [b'\\', short, ..] => {
            let index = br#""\/nrtbf"#.iter().position(|letter| letter == short)?;
            Some((Escaped::Fixed(b"\"\\/\n\r\t\x08\x0c"[index]), 2))
        }
        [b'&', name @ ..] => {
            let entities: [(&[u8], u8); 6] = [
                (b"amp;", b'&'),
                (b"lt;", b'<'),
                (b"gt;", b'>'),
                (b"quot;", b'"'),
                (b"#39;", b'\''),
                (b"#x27;", b'\''),
            ];
            let (entity, byte) = entities.iter().find(|(entity, _)| name.starts_with(entity))?;
            Some((Escaped::Fixed(*byte), entity.len() + 1))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::cassette::SecretKind;

    /// What is written to `source` when its unescaped text gets `bytes` at its start.
    fn written(source: &str, bytes: &[u8]) -> String {
        let edit =
            Edit { at: 0, bytes: bytes.into(), secret: 0, weight: 0, kind: SecretKind::Personal };
        String::from_utf8(edit_unescaped(source.as_bytes(), |_| Some(edit)).unwrap().bytes).unwrap()
    }

    #[test]
    fn an_escape_keeps_its_spelling_unless_its_character_changes() {
        assert_eq!(written("%2f%6a", b"/x"), "%2f%78");
        assert_eq!(written(r"\u002F\u006A", b"/x"), r"\u002F\u0078");
    }

    #[test]
    fn an_edit_that_ends_inside_a_character_takes_its_whole_escape() {
        assert_eq!(written(r"\uD83D\uDE00!", b"\xf0"), r"\uD83D\uDE00");
    }

    #[test]
    fn an_edit_sees_through_six_layers_of_escapes() {
        for (layers, expected) in [(6, "@"), (7, "%40")] {
            let source = format!("%{}40", "25".repeat(layers - 1));
            let mut seen = Vec::new();
            edit_unescaped(source.as_bytes(), |text| {
                seen = text.to_vec();
                None
            });
            assert_eq!(seen, expected.as_bytes());
        }
    }
}
