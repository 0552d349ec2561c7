//! Finds the ids in recorded bytes, and derives fresh ones of the same shape.

use std::ops::Range;

use memchr::{memchr, memchr3};

/// Makes one reply's ids differ from every other's. A recorded id and a stamp give one fresh
/// id, so a run stores its stamp and no table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp(u64);

/// How many of an id's last hex digits a stamp changes: the last group of a UUID.
const DIGITS: usize = 12;

impl Stamp {
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// Appends the fresh form of `recorded`. An id that does not end in hex gets a suffix.
    pub fn write(self, recorded: &[u8], out: &mut Vec<u8>) {
        let hex_tail = recorded.split_last_chunk::<DIGITS>().and_then(|(head, tail)| {
            let digit = |sum, byte: &u8| Some(sum << 4 | u64::from((*byte as char).to_digit(16)?));
            Some((head, tail.iter().try_fold(0, digit)?))
        });
        let (head, tail) = hex_tail.unwrap_or((recorded, 0));
        out.extend_from_slice(head);
        out.extend(hex_tail.is_none().then_some(b'-'));
        let digit = |place| b"0123456789abcdef"[((tail ^ self.0) >> (4 * place)) as usize & 15];
        out.extend((0..DIGITS).rev().map(digit));
    }

    pub fn fresh(self, recorded: &str) -> String {
        let mut out = Vec::with_capacity(recorded.len() + DIGITS + 1);
        self.write(recorded.as_bytes(), &mut out);
        String::from_utf8_lossy(&out).into()
    }
}

/// A JSON string value, found without parsing so that the bytes around it can be kept.
#[derive(Clone, Debug)]
pub(super) struct Literal {
    /// The nearest key before it, which for an array's item is the array's.
    pub key: String,
    pub value: String,
    /// Where it is written, between its quotes.
    pub span: Range<usize>,
}

impl Literal {
    pub fn is_id(&self) -> bool {
        let named = self.key == "id" || ["_id", "_ids", "Id"].iter().any(|s| self.key.ends_with(s));
        named && !self.value.is_empty()
    }

    /// Whether it is an id by its key or by its shape. The shape alone could be a model's words.
    pub fn may_be_id(&self) -> bool {
        self.is_id() || uuid::Uuid::try_parse(&self.value).is_ok()
    }
}

/// Every string value in `text`, which may hold JSON among other lines.
pub(super) fn literals(text: &[u8]) -> Vec<Literal> {
    let (mut found, mut key, mut at) = (Vec::new(), String::new(), 0);
    while let Some(start) = memchr(b'"', &text[at..]).map(|offset| at + offset + 1) {
        let Some(end) = closing_quote(text, start) else {
            at = start;
            continue;
        };
        at = end + 1;
        let Ok(value) = serde_json::from_slice(&text[start - 1..at]) else { continue };
        if text[at..].trim_ascii_start().starts_with(b":") {
            key = value;
        } else {
            found.push(Literal { key: key.clone(), value, span: start..end });
        }
    }
    found
}

/// The quote that closes a string, unless its line ends first.
fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr3(b'"', b'\\', b'\n', text.get(at..)?)?;
        match text[at] {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// The ids that a reply hands out: those under an id's key, else every UUID in its text.
pub(super) fn handed_out(body: &[u8]) -> Vec<String> {
    let keyed = literals(body).into_iter().filter(Literal::is_id);
    let mut ids: Vec<String> = keyed.map(|literal| literal.value).collect();
    if ids.is_empty() {
        let uuids = body.windows(36).filter(|text| uuid::Uuid::try_parse_ascii(text).is_ok());
        ids.extend(uuids.map(|uuid| String::from_utf8_lossy(uuid).into_owned()));
    }
    ids.dedup();
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fresh_id_keeps_the_shape_of_a_uuid_and_extends_any_other() {
        let stamp = Stamp(0xff);
        let uuid = "11111111-1111-4111-8111-111111111111";
        assert_eq!(stamp.fresh(uuid), "11111111-1111-4111-8111-1111111111ee");
        assert_eq!(stamp.fresh("e-9"), "e-9-0000000000ff");
    }

    #[test]
    fn literals_are_found_past_escapes_and_stray_quotes() {
        let text = b": 5\" of rain\ndata: {\"a\": \"x\\\"y\", \"b_ids\": [\"1\", \"2\"]}\n";
        let found: Vec<_> = literals(text).into_iter().map(|l| (l.key, l.value)).collect();
        let expected = [("a", "x\"y"), ("b_ids", "1"), ("b_ids", "2")];
        assert_eq!(found, expected.map(|(key, value)| (key.into(), value.into())));
    }
}
