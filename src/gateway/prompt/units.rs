//! Lengths in UTF-16 units, which is how the backend measures a message.

use std::borrow::Cow;

/// It ends in no line break, so that a cut never makes the middle of a line pass for a label.
const GAP: &str = "\n[… the rest is in the attachment …] ";

/// The length of `text`, or `most` if it is longer.
pub fn count(text: &str, most: usize) -> usize {
    // A unit is at most three bytes.
    if text.len() / 3 >= most {
        return most;
    }
    let of_byte = |byte: u8| usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0);
    text.bytes().map(of_byte).sum::<usize>().min(most)
}

pub fn length(text: &str) -> usize {
    count(text, usize::MAX)
}

pub fn fits(text: &str, most: usize) -> bool {
    count(text, most.saturating_add(1)) <= most
}

/// `text` if it fits in `most` units, else its start and end.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if fits(text, most) {
        return text.into();
    }
    let Some(room) = most.checked_sub(length(GAP)) else { return "".into() };
    let start = bytes_within(text.chars(), room / 2);
    let end = bytes_within(text.chars().rev(), room / 2);
    [&text[..start], GAP, &text[text.len() - end..]].concat().into()
}

fn bytes_within(characters: impl Iterator<Item = char>, mut units: usize) -> usize {
    let fitting = characters.map_while(|character| {
        units = units.checked_sub(character.len_utf16())?;
        Some(character.len_utf8())
    });
    fitting.sum()
}
