//! The base64 in a text, decoded.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::edit::{Edit, apply};

/// A run of base64, in either alphabet.
pub struct Base64 {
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
/// The rest of either alphabet.
const OTHER: u8 = 8;
/// The class of each byte, or 0 if it is in neither alphabet.
const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'A'..=b'Z' => UPPER,
            b'g'..=b'z' => LOWER,
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'+' | b'/' | b'-' | b'_' => OTHER,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[cfg(test)]
mod tests {
    use super::*;

    use crate::cassette::SecretKind;

    #[test]
    fn a_run_has_eight_characters_and_is_no_word_number_or_hex() {
        let text = "ABCDEFGH ABCDEFG password 12345678 deadbeef deadbeef12 hunter22,a+b/c-d_Z=";
        let runs = Base64::runs(text.as_bytes()).map(|run| &text[run]);
        assert_eq!(Vec::from_iter(runs), ["ABCDEFGH", "hunter22", "a+b/c-d_Z"]);
    }

    #[test]
    fn an_edit_is_written_in_the_alphabet_of_its_run() {
        let decoded = |run: &[u8]| Base64::decode(run, 0..run.len()).unwrap();
        for (view, expected) in [
            (decoded(b"AAAAAAAA"), b"++//"),
            (decoded(b"AAAAAA/A"), b"++//"),
            (decoded(b"AAAAAA_A"), b"--__"),
            (decoded(b"AAAAAAAA").url_safe(), b"--__"),
        ] {
            let bytes = vec![0xfb, 0xef, 0xff];
            let edit = Edit { at: 0, bytes, secret: 0, weight: 3, kind: SecretKind::Credential };
            assert_eq!(Vec::from_iter(view.encode(vec![edit]).map(|edit| edit.bytes)), [expected]);
        }
    }
}
