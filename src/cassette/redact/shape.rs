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

use super::heuristics::is_uuid;

/// Filler and the digit zero, for characters of one to four bytes.
const FILLERS: [char; 4] = ['x', '×', '某', '𝐱'];
const ZEROS: [char; 4] = ['0', '٠', '０', '𝟎'];

const UUID_VERSION: usize = 14;
const UUID_VARIANT: usize = 19;

/// A secret with its content removed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Shape(String);

impl Shape {
    pub fn of(secret: &[u8]) -> Self {
        let mut blank = characters(secret);
        let slots = slots(&blank);
        let all = |test: fn(&char) -> bool| slots.iter().all(|&slot| test(&blank[slot]));
        let is_hex = slots.len() == blank.len() && slots.len() >= 8 && all(char::is_ascii_hexdigit);
        let narrow = if is_uuid(secret) {
            '0'
        } else if all(char::is_ascii_digit) {
            // A number may not start with zero in JSON.
            '9'
        } else if is_hex {
            '0'
        } else {
            FILLERS[0]
        };
        if is_uuid(secret) {
            blank[UUID_VERSION] = '4';
            blank[UUID_VARIANT] = '8';
        }
        for &slot in &slots {
            let width = blank[slot].len_utf8();
            blank[slot] = if width == 1 { narrow } else { FILLERS[width - 1] };
        }
        Self(blank.into_iter().collect())
    }

    /// The placeholder with this serial number, from 1, unless the shape has no room for it.
    ///
    /// The number is in octal, so that no digit is the filler nine, and takes at most the last
    /// third. When that is used up, it takes every character, and no longer looks like filler.
    pub fn numbered(&self, serial: u64) -> Option<Vec<u8>> {
        let mut text: Vec<char> = self.0.chars().collect();
        let mut slots = slots(&text);
        let octal_digits = (slots.len() / 3).min(8) as u32;
        // The last label of an e-mail address must stay letters.
        if let Some(dot) = text.iter().rposition(|&c| c == '.').filter(|_| text.contains(&'@'))
            && slots.first().is_some_and(|&first| first < dot)
        {
            slots.retain(|&slot| slot < dot);
        }
        let is_octal = serial < 8u64.pow(octal_digits);
        let mut rest = if is_octal { serial } else { serial - 8u64.pow(octal_digits) };
        for &slot in slots.iter().rev() {
            if rest == 0 {
                break;
            }
            let filler = text[slot];
            let (radix, digit) = match filler {
                _ if is_octal => (8, after(ZEROS[filler.len_utf8() - 1], rest % 8)),
                '9' => (9, after('1', 8 - rest % 9)),
                '0' => (16, char::from_digit((rest % 16) as u32, 16)),
                'x' => {
                    (52, ('x'..='z').chain('a'..='w').chain('A'..='Z').nth((rest % 52) as usize))
                }
                _ => (32, after(filler, rest % 32)),
            };
            text[slot] = digit?;
            rest /= radix;
        }
        (rest == 0).then(|| String::from_iter(text).into_bytes())
    }

    pub fn into_blank(self) -> Vec<u8> {
        self.0.into_bytes()
    }
}

fn after(character: char, steps: u64) -> Option<char> {
    char::from_u32(u32::from(character) + steps as u32)
}

/// Whether `value` is filler with a serial number, or the start of that, or has nothing to hide.
pub(super) fn is_filler(value: &[u8]) -> bool {
    // The start of a placeholder may end inside a character.
    let cut = str::from_utf8(value).err().filter(|error| error.error_len().is_none());
    let text = characters(&value[..cut.map_or(value.len(), |cut| cut.valid_up_to())]);
    let content: Vec<char> = slots(&text).into_iter().map(|slot| text[slot]).collect();
    let is_digit = |c: &char| ZEROS.iter().any(|&zero| (*c as u32).wrapping_sub(zero as u32) < 8);
    let numeric = |filler: char| {
        let serial = &content[content.iter().take_while(|&&c| c == filler).count()..];
        serial.len() <= content.len() / 3 && serial.iter().all(is_digit)
    };
    let fillers = content.iter().filter(|c| FILLERS.contains(c)).count();
    let lettered = 2 * fillers >= content.len()
        && content.iter().all(|c| FILLERS.contains(c) || is_digit(c) || *c == '9');
    lettered || numeric('0') || numeric('9')
}

/// Whether `value` can be written over `placeholder` in any encoding.
pub(crate) fn has_same_shape(placeholder: &[u8], value: &[u8]) -> bool {
    let outline = |c: char| (c.len_utf8(), is_separator(c).then_some(c));
    characters(placeholder).into_iter().map(outline).eq(characters(value).into_iter().map(outline))
}

/// The positions that hold content.
fn slots(text: &[char]) -> Vec<usize> {
    let is_uuid = text.len() == 36 && is_uuid(String::from_iter(text).as_bytes());
    let is_content = |&index: &usize| {
        !(is_separator(text[index]) || is_uuid && [UUID_VERSION, UUID_VARIANT].contains(&index))
    };
    (0..text.len()).filter(is_content).collect()
}

/// Punctuation that gives a URL, a header or JSON its structure, and whatever has a short escape
/// such as `\"`, which could not be rewritten in as many bytes.
fn is_separator(character: char) -> bool {
    character <= ' ' || r#"-_.@:/+=%&?,;"'\<>{}[]"#.contains(character)
}

/// A byte that is not UTF-8 counts as one narrow character.
fn characters(bytes: &[u8]) -> Vec<char> {
    let pieces = bytes.utf8_chunks();
    pieces
        .flat_map(|piece| piece.valid().chars().chain(piece.invalid().iter().map(|_| '!')))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(secret: &str, serial: u64, expected: Option<&str>) {
        let placeholder = Shape::of(secret.as_bytes()).numbered(serial);
        assert_eq!(placeholder.map(|bytes| String::from_utf8(bytes).unwrap()).as_deref(), expected);
    }

    #[test]
    fn eight_hex_digits_with_no_separator_stay_hex() {
        check("deadbeef", 1, Some("00000001"));
        check("deadbee", 1, Some("xxxxxx1"));
        check("dead-beef", 1, Some("xxxx-xxx1"));
    }

    #[test]
    fn another_secret_of_a_uuids_length_keeps_none_of_its_characters() {
        check(&"g".repeat(36), 1, Some(&format!("{}1", "x".repeat(35))));
    }

    #[test]
    fn a_serial_number_that_outgrows_the_last_third_takes_every_character() {
        check("sesame", 63, Some("xxxx77"));
        check("sesame", 64 + 1, Some("xxxxxy"));
        check("sesame", 64 + 52, Some("xxxxyx"));
        check("314159", 64 + 1, Some("999998"));
        check("314159", 64 + 9 + 8, Some("999981"));
        check("deadbeef", 64 + 0x1a, Some("0000001a"));
        check("éé", 1 + 32 + 2, Some("ØÙ"));
    }

    #[test]
    fn one_character_has_room_for_few_serial_numbers() {
        check("7", 9, Some("1"));
        check("7", 10, None);
    }

    #[test]
    fn filler_ends_in_octal_digits() {
        assert!(is_filler(b"xxx7"));
        assert!(!is_filler(b"xxx8"));
    }
}
