//! Decoded views of a text. An edit made in a view can be written back in the same bytes.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use memchr::memchr3;

use crate::cassette::SecretKind;
use crate::cassette::json::{Kind, Node};
use crate::sse;

/// Layers of encoding that are looked through.
pub(super) const MAX_DEPTH: usize = 6;

/// Bytes to write over a secret, or over a part of it.
#[derive(Clone)]
pub(super) struct Edit {
    pub at: usize,
    pub bytes: Vec<u8>,
    /// The secret's number in the table.
    pub secret: usize,
    /// The secret's length. Where edits overlap, the longer secret wins.
    pub weight: usize,
    pub kind: SecretKind,
}

impl Edit {
    pub fn span(&self) -> Range<usize> {
        self.at..self.at + self.bytes.len()
    }

    pub fn moved(self, by: usize) -> Self {
        Self { at: self.at + by, ..self }
    }
}

pub(super) fn apply(edits: &mut [Edit], text: &mut [u8]) {
    edits.sort_by_key(|edit| edit.weight);
    for edit in edits {
        text[edit.at..][..edit.bytes.len()].copy_from_slice(&edit.bytes);
    }
}

/// `text` with every layer of escapes removed.
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_DEPTH {
        let Some(view) = Unescaped::new(&text) else { break };
        text = view.text.into();
    }
    text
}

/// Shows `edit` all of `text` without its escapes, and escapes what that returns in the same way.
pub(super) fn edit_unescaped(
    text: &[u8],
    edit: impl FnOnce(&[u8]) -> Option<Edit>,
) -> Option<Edit> {
    fn within(text: &[u8], depth: usize, edit: impl FnOnce(&[u8]) -> Option<Edit>) -> Option<Edit> {
        match Unescaped::new(text).filter(|_| depth < MAX_DEPTH) {
            Some(view) => Some(view.encode(within(&view.text, depth + 1, edit)?)),
            None => edit(text),
        }
    }
    within(text, 0, edit)
}

/// A text with one layer of percent, backslash and HTML escapes removed.
pub(super) struct Unescaped<'a> {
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

/// A run of base64, in either alphabet.
pub(super) struct Base64 {
    run: Range<usize>,
    url_safe: bool,
    pub bytes: Vec<u8>,
}

const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_encode_padding(false)
    .with_decode_allow_trailing_bits(true)
    .with_decode_padding_mode(DecodePaddingMode::Indifferent);
const STANDARD: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);
const URL_SAFE: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::URL_SAFE, LENIENT);

impl Base64 {
    /// The runs of `text` that may be base64, leaving out words, numbers and hex.
    pub fn runs(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        const SHORTEST: usize = 8;
        let mut at = 0;
        std::iter::from_fn(move || {
            while at < text.len() {
                let start = at;
                let mut seen = 0;
                while let Some(class @ 1..) = text.get(at).map(|&byte| CLASSES[usize::from(byte)]) {
                    seen |= class;
                    at += 1;
                }
                let run = start..at;
                at += 1;
                let mixed = seen & UPPER != 0 || seen & (LOWER | DIGIT) == LOWER | DIGIT;
                if mixed && run.len() >= SHORTEST {
                    return Some(run);
                }
            }
            None
        })
    }

    pub fn decode(text: &[u8], mut run: Range<usize>) -> Option<Self> {
        run.end -= usize::from(run.len() % 4 == 1);
        let encoded = &text[run.clone()];
        let last_special = encoded.iter().rfind(|byte| !byte.is_ascii_alphanumeric());
        let url_safe = matches!(last_special, Some(b'-' | b'_'));
        let bytes = match last_special {
            None => STANDARD.decode(encoded),
            // A run may start in a path or a name, and so mix the alphabets.
            Some(_) => STANDARD.decode(Vec::from_iter(encoded.iter().map(|&byte| match byte {
                b'-' => b'+',
                b'_' => b'/',
                other => other,
            }))),
        };
        Some(Self { run, url_safe, bytes: bytes.ok()? })
    }

    /// Writes URL-safe base64 even if the run has no character that shows its alphabet.
    pub fn url_safe(self) -> Self {
        Self { url_safe: true, ..self }
    }

    /// The same edits to the source.
    pub fn encode(mut self, mut edits: Vec<Edit>) -> impl Iterator<Item = Edit> {
        // Neighbouring edits may share a character, so each is encoded from the result of all.
        apply(&mut edits, &mut self.bytes);
        let engine = if self.url_safe { &URL_SAFE } else { &STANDARD };
        edits.into_iter().map(move |edit| {
            let Range { start, end } = edit.span();
            let group = start / 3;
            let encoded = engine.encode(&self.bytes[group * 3..self.bytes.len().min(end + 3)]);
            let changed = start * 4 / 3..(end * 4).div_ceil(3);
            let bytes = encoded[changed.start - group * 4..changed.end - group * 4].into();
            Edit { at: self.run.start + changed.start, bytes, ..edit }
        })
    }
}

const UPPER: u8 = 1;
/// The lower-case letters that are not hex digits.
const LOWER: u8 = 2;
const DIGIT: u8 = 4;
const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'A'..=b'Z' => UPPER,
            b'g'..=b'z' => LOWER,
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'+' | b'/' | b'-' | b'_' => 8,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// One field of a stream, joined across its events as a client would join deltas.
pub(super) struct Joined {
    pub text: Vec<u8>,
    /// Each piece's start in `text`, and its place in the source.
    pieces: Vec<(usize, Range<usize>)>,
}

impl Joined {
    /// One view for each string field that varies over a stream, and one for its plain `data`.
    /// The strings that start at an offset in `left_out` are whole values, and no deltas.
    pub fn all(text: &[u8], nodes: &[Node], left_out: &HashSet<usize>) -> Vec<Self> {
        let mut fields: Vec<Vec<Range<usize>>> = vec![plain_data(text).collect()];
        if nodes.iter().filter(|node| node.parent().is_none()).nth(1).is_some() {
            let mut numbers = HashMap::new();
            let mut paths = Vec::with_capacity(nodes.len());
            for node in nodes {
                let path = (node.parent().map(|parent| paths[parent]), node.key(text));
                let number = *numbers.entry(path).or_insert_with(|| {
                    fields.push(Vec::new());
                    fields.len() - 1
                });
                paths.push(number);
                let value = node.value();
                if node.kind == Kind::String
                    && !value.is_empty()
                    && !left_out.contains(&value.start)
                {
                    fields[number].push(value);
                }
            }
        }
        let varies = |pieces: &Vec<Range<usize>>| {
            pieces.windows(2).any(|pair| text[pair[0].clone()] != text[pair[1].clone()])
        };
        let join = |pieces: Vec<Range<usize>>| {
            let mut joined = Self { text: Vec::new(), pieces: Vec::with_capacity(pieces.len()) };
            for piece in pieces {
                joined.pieces.push((joined.text.len(), piece.clone()));
                joined.text.extend_from_slice(&text[piece]);
            }
            joined
        };
        fields.into_iter().filter(varies).map(join).collect()
    }

    /// The same edit to the source: one for each piece that it touches.
    pub fn encode(&self, edit: Edit) -> impl Iterator<Item = Edit> {
        let end = edit.at + edit.bytes.len();
        let first = self.pieces.partition_point(|piece| piece.0 <= edit.at) - 1;
        self.pieces[first..].iter().take_while(move |piece| piece.0 < end).map(move |piece| {
            let from = piece.0.max(edit.at);
            let to = end.min(piece.0 + piece.1.len());
            let bytes = edit.bytes[from - edit.at..to - edit.at].to_vec();
            Edit { at: piece.1.start + from - piece.0, bytes, ..edit }
        })
    }
}

/// The values of the `data` lines that hold no JSON object.
fn plain_data(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    sse::data_spans(text).filter_map(|span| match &text[span.clone()] {
        [] | [b'{', ..] => None,
        [b'"', _, .., b'"'] => Some(span.start + 1..span.end - 1),
        _ => Some(span),
    })
}
