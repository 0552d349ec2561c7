//! What stands in for a secret: filler and a serial number, in the secret's own shape.
//!
//! A placeholder has as many bytes as its secret, character for character, and keeps its
//! separators. It can therefore be written over the secret in any encoding, and no length, chunk
//! boundary or base64 alignment moves. It is computed from the shape alone, never from the value.
//!
//! ```text
//! sk-Abc123def                          xx-xxxxxxxx1
//! 3f2b8c1e-5a4d-4e6f-9b7a-1c2d3e4f5a6b  00000000-0000-4000-8000-000000000001
//! 13800138000                           99999999991
//! ada@example.org                       xxx@xxxxxx1.xxx
//! ```

use std::sync::LazyLock;

use regex::Regex;

/// Filler and the digit zero, for characters of one to four bytes.
const FILLERS: [char; 4] = ['x', '×', '某', '𝐱'];
const ZEROS: [char; 4] = ['0', '٠', '０', '𝟎'];

/// A secret with its content removed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    blank: Vec<char>,
    /// The positions that a serial number may take, from the last.
    digits: Vec<usize>,
}

impl Shape {
    pub fn of(secret: &[u8]) -> Self {
        let mut blank = characters(secret);
        let slots = slots(&blank);
        let all = |test: fn(&char) -> bool| slots.iter().all(|&slot| test(&blank[slot]));
        // A number may not start with zero in JSON, hence the nines.
        let narrow = match () {
            () if is_uuid(&blank) => '0',
            () if all(char::is_ascii_digit) => '9',
            () if slots.len() == blank.len()
                && slots.len() >= 8
                && all(char::is_ascii_hexdigit) =>
            {
                '0'
            }
            () => FILLERS[0],
        };
        if is_uuid(&blank) {
            (blank[UUID_VERSION], blank[UUID_VARIANT]) = ('4', '8');
        }
        for &slot in &slots {
            let width = blank[slot].len_utf8();
            blank[slot] = if width == 1 { narrow } else { FILLERS[width - 1] };
        }
        // The last label of an e-mail address must stay letters.
        let last_label = blank.iter().rposition(|&it| it == '.').filter(|_| blank.contains(&'@'));
        let free = slots.iter().rev().filter(|&&slot| last_label.is_none_or(|dot| slot < dot));
        let digits = free.copied().take((slots.len() / 3).min(8)).collect();
        Self { blank, digits }
    }

    /// How many secrets of this shape can be told apart.
    pub fn capacity(&self) -> u32 {
        8u32.pow(self.digits.len() as u32)
    }

    /// The placeholder with this serial number, in octal so that no digit is the filler nine.
    pub fn numbered(&self, mut serial: u32) -> Vec<u8> {
        let mut text = self.blank.clone();
        for &slot in &self.digits {
            if serial > 0 {
                let zero = u32::from(ZEROS[text[slot].len_utf8() - 1]);
                text[slot] = char::from_u32(zero + serial % 8).unwrap_or(text[slot]);
                serial /= 8;
            }
        }
        String::from_iter(text).into_bytes()
    }
}

/// Whether `value` is a placeholder, or the start of one, or has nothing to replace.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    // The start of a placeholder may end inside a character.
    let cut = str::from_utf8(value).err().filter(|error| error.error_len().is_none());
    let text = characters(&value[..cut.map_or(value.len(), |cut| cut.valid_up_to())]);
    let content: Vec<char> = slots(&text).into_iter().map(|slot| text[slot]).collect();
    let is_digit = |it: &char| ZEROS.iter().any(|&zero| (*it as u32).wrapping_sub(zero as u32) < 8);
    let numeric = |filler: char| {
        let serial = &content[content.iter().take_while(|&&it| it == filler).count()..];
        serial.len() <= content.len() / 3 && serial.iter().all(is_digit)
    };
    let fillers = content.iter().filter(|it| FILLERS.contains(it)).count();
    let lettered = 2 * fillers >= content.len()
        && content.iter().all(|it| FILLERS.contains(it) || is_digit(it) || *it == '9');
    lettered || numeric('0') || numeric('9')
}

/// A redacted field, as the literal pieces between its placeholders.
#[derive(Hash)]
pub(crate) struct Template(Vec<String>);

impl Template {
    /// A field in which no placeholder can be seen, as inside base64, is one placeholder.
    pub fn of(field: &str) -> Self {
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
            let jwt = r"eyJ[[:word:]-]*\.[[:word:]-]*";
            let filler = r"xx|(?-u:\b)x[0-7]?(?-u:\b)|[×某𝐱]|000|99|%78|%E6%9F%90|\\u67d0";
            let rest = r"%[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|[x×某𝐱\d[:space:][:punct:]]";
            let pattern = format!("[[:punct:]]*(?:{jwt}|{filler})(?:{rest})*");
            Regex::new(&pattern).expect("the pattern compiles")
        });
        let pieces: Vec<String> = PLACEHOLDER.split(field).map(String::from).collect();
        Self(if pieces.len() == 1 { vec![String::new(); 2] } else { pieces })
    }

    /// Whether `value` is the field with any text in place of each placeholder.
    pub fn fits(&self, value: &str) -> bool {
        let [first, middle @ .., last] = &self.0[..] else { return false };
        let inner = value.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        inner.is_some_and(|inner| {
            middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
        })
    }

    pub fn literal_len(&self) -> usize {
        self.0.iter().map(String::len).sum()
    }
}

const UUID_VERSION: usize = 14;
const UUID_VARIANT: usize = 19;

fn is_uuid(text: &[char]) -> bool {
    let fits = |(index, it): (usize, &char)| match index {
        8 | 13 | 18 | 23 => *it == '-',
        _ => it.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.iter().enumerate().all(fits)
}

/// The positions that hold content.
///
/// The rest is punctuation that gives a URL, a header or JSON its structure, and whatever has a
/// short escape such as `\"`, which could not be rewritten in as many bytes.
fn slots(text: &[char]) -> Vec<usize> {
    let uuid = is_uuid(text);
    let is_content = |&index: &usize| {
        let separator = text[index] <= ' ' || r#"-_.@:/+=%&,;"'\<>{}[]"#.contains(text[index]);
        !(separator || uuid && [UUID_VERSION, UUID_VARIANT].contains(&index))
    };
    (0..text.len()).filter(is_content).collect()
}

/// A byte that is not UTF-8 counts as one narrow character.
fn characters(bytes: &[u8]) -> Vec<char> {
    let pieces = bytes.utf8_chunks();
    pieces
        .flat_map(|piece| piece.valid().chars().chain(piece.invalid().iter().map(|_| '?')))
        .collect()
}
