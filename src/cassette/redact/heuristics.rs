//! Judges a value by its form: made by a generator, chosen as a password, or an ordinary word.

/// For each letter from a to z, the letters that often follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdegilorsuy",
    "abcdefgilmnopqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeimnortuy",
    "abcdefgklmnoprstvxz",
    "aeosu",
    "aeins",
    "adefilopstuy",
    "abeilmopsuy",
    "acdefgiklnostuvy",
    "abcdfgijklmnoprstuvwx",
    "aehiloprstu",
    "lu",
    "acdegiklmnoprstuvy",
    "acehiklmopqstuwy",
    "acehiloprstuwy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "aceiptx",
    "aeimnopst",
    "aeio",
];

/// Words that stand where a secret would be, in examples, schemas, errors and scrubbed files.
const STAND_INS: [&str; 28] = [
    "your",
    "here",
    "example",
    "sample",
    "placeholder",
    "dummy",
    "fake",
    "changeme",
    "redacted",
    "filtered",
    "removed",
    "hidden",
    "scrubbed",
    "string",
    "required",
    "optional",
    "invalid",
    "incorrect",
    "wrong",
    "expired",
    "missing",
    "null",
    "none",
    "nil",
    "true",
    "false",
    "undefined",
    "xxx",
];

/// Whether `value` is, or has a part that is, the output of a random generator.
pub(super) fn is_generated(value: &[u8]) -> bool {
    let mut words = value.split(|byte| !byte.is_ascii_alphanumeric());
    value.iter().all(u8::is_ascii_graphic)
        && (is_uuid(value)
            || is_random(value)
            || words.any(|word| word.len() >= 12 && !is_number(word) && is_random(word)))
}

/// About two in three neighbours in random text could not be neighbours in a word.
fn is_random(text: &[u8]) -> bool {
    if text.len() >= 16 && text.iter().all(u8::is_ascii_hexdigit) {
        return true;
    }
    let mut pairs = 0;
    let mut odd_pairs = 0;
    for is_odd in text.array_windows().filter_map(|&[first, second]| is_odd_pair(first, second)) {
        pairs += 1;
        odd_pairs += usize::from(is_odd);
    }
    let percent_needed = match pairs {
        ..7 => return false,
        7..11 => 50,
        11..22 => 38,
        _ => 32,
    };
    100 * odd_pairs >= percent_needed * pairs
}

/// `None` for two digits, or a mark, which say nothing.
fn is_odd_pair(first: u8, second: u8) -> Option<bool> {
    match (first, second) {
        (b'0'..=b'9', b'0'..=b'9') => None,
        _ if !first.is_ascii_alphanumeric() || !second.is_ascii_alphanumeric() => None,
        (b'0'..=b'9', _) | (_, b'0'..=b'9') | (b'a'..=b'z', b'A'..=b'Z') => Some(true),
        _ => {
            let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
            Some(!followers.as_bytes().contains(&second.to_ascii_lowercase()))
        }
    }
}

/// Whether `value` is 24 random bytes or more in base64, which no id or name is.
pub(super) fn is_key_material(value: &[u8]) -> bool {
    value.len() >= 32
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=-_".contains(byte))
        && value.iter().any(u8::is_ascii_uppercase)
        && value.iter().any(u8::is_ascii_lowercase)
        && is_random(value)
}

pub(super) fn is_uuid(text: &[u8]) -> bool {
    let fits = |(index, byte): (usize, &u8)| match index {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.iter().enumerate().all(fits)
}

/// Whether `value` could be a password that someone chose, and is no ordinary word or name.
pub(super) fn is_password(value: &[u8]) -> bool {
    if value.len() < 6 || is_template(value) {
        return false;
    }
    let is_symbol = |byte: &u8| byte.is_ascii_punctuation() && !b"_-./:".contains(byte);
    let has_letter = value.iter().any(u8::is_ascii_alphabetic);
    let is_mixed = has_letter && value.iter().any(|byte| byte.is_ascii_digit() || is_symbol(byte));
    let is_one_word = value.iter().all(u8::is_ascii_graphic);
    is_generated(value)
        || !is_stand_in(value) && (is_one_word && is_mixed || is_number(value) || is_phrase(value))
}

/// Whether `value` has three of: capitals, small letters, digits and symbols.
pub(super) fn is_strong_password(value: &[u8]) -> bool {
    let is_symbol = |byte: &u8| byte.is_ascii_punctuation() && !b"_-./:()[]".contains(byte);
    let kinds = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit, is_symbol];
    value.len() >= 8
        && is_password(value)
        && kinds.into_iter().filter(|is_kind| value.iter().any(is_kind)).count() >= 3
}

/// Three or more longer words, such as `correct-horse-battery`.
fn is_phrase(value: &[u8]) -> bool {
    let words = || value.split(|byte| b"- ".contains(byte));
    let is_own = |word: &[u8]| {
        word.len() >= 3
            && word.iter().all(u8::is_ascii_alphabetic)
            && !["the", "password", "secret"].iter().any(|common| word == common.as_bytes())
    };
    let is_sentence = value.contains(&b' ') && value[0].is_ascii_uppercase();
    words().count() >= 3 && words().all(is_own) && !is_sentence
}

/// Whether a `token` says which page of a list comes next, as those of STAC catalogues do.
pub(super) fn is_cursor(value: &[u8]) -> bool {
    value.starts_with(b"next:") || value.starts_with(b"prev:")
}

/// Whether `value` only shows where a secret would go.
pub(super) fn is_stand_in(value: &[u8]) -> bool {
    let is_listed =
        |word: &[u8]| STAND_INS.iter().any(|one| word.eq_ignore_ascii_case(one.as_bytes()));
    is_template(value)
        || !is_generated(value) && value.split(|byte| !byte.is_ascii_alphabetic()).any(is_listed)
}

/// `${NAME}`, `$NAME`, `{{name}}`, `<name>`, `%(name)s`, or a value that is masked already.
pub(super) fn is_template(value: &[u8]) -> bool {
    match value {
        [b'$' | b'#', b'{' | b'(', ..] | [b'%', b'(', ..] | [b'{', b'{', ..] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] if name.iter().all(|&b| b.is_ascii_alphanumeric() || b == b'_') => {
            name.contains(&b'_') || !is_generated(name)
        }
        _ => value.windows(3).any(|three| three == b"***" || three == b"..."),
    }
}

pub(super) fn is_number(value: &[u8]) -> bool {
    !value.is_empty() && value.iter().all(u8::is_ascii_digit)
}

/// Whether `value` is so unlike an ordinary word, number or short name that any other mention of
/// it is the same thing.
pub(super) fn is_distinctive(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let has_symbol = has(|byte| byte.is_ascii_punctuation() && !b"_-./:".contains(byte));
    let is_long = value.len() >= 16 || value.len() >= 12 && has(|byte| !byte.is_ascii_alphabetic());
    value.len() >= 6
        && (is_mixed || has_symbol || is_long || is_number(value) || is_generated(value))
        && !is_template(value)
}

#[cfg(test)]
mod tests;
