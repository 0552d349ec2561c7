//! Fresh ids of the same shape as recorded ones.

use std::collections::HashSet;

/// The ids in one recorded turn, as the roles of `wire.yaml` found them.
#[derive(Clone, Debug, Default)]
pub(super) struct RecordedIds {
    pub session: String,
    /// The v3 run.
    pub run: Option<String>,
    /// Those of its run, messages and events. Each is renewed wherever a string repeats it.
    pub renewed: HashSet<String>,
}

/// The ids of one reply.
#[derive(Clone, Copy)]
pub(super) struct LiveIds<'a> {
    pub session: &'a str,
    pub salt: Salt,
}

/// Makes one reply's ids differ from every other's. A recorded id and a salt give one fresh id,
/// so a run stores its salt and no table. The salt 0 changes nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Salt(pub u64);

/// How many of an id's last hex digits a salt changes: the last group of a UUID.
const DIGITS: usize = 12;

impl Salt {
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// Appends the fresh form of `recorded`. An id that does not end in hex gets a suffix.
    pub fn write(self, recorded: &[u8], out: &mut Vec<u8>) {
        if self.0 == 0 {
            return out.extend_from_slice(recorded);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fresh_id_keeps_the_shape_of_a_uuid_and_extends_any_other() {
        let salt = Salt(0xff);
        let uuid = "11111111-1111-4111-8111-111111111111";
        assert_eq!(salt.fresh(uuid), "11111111-1111-4111-8111-1111111111ee");
        assert_eq!(salt.fresh("e-9"), "e-9-0000000000ff");
    }
}
