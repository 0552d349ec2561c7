//! Lists of field names, as rules write them.
//!
//! Letter case and the marks between words do not count, so `api_key` is also `apiKey` and
//! `API-KEY`. `*` is any text, and `a.b` is the field `b` inside `a`. After `*_` a new word must
//! start: `*_pass` has `db_pass`, `dbPass` and `pass`, but not `bypass`.

use std::collections::HashMap;

/// A longer name is data. Its end is enough for the rules that start with `*`.
const LONGEST: usize = 64;

/// A field's name, in lower case and without its marks.
#[derive(Clone, Default)]
pub(super) struct Name {
    letters: Vec<u8>,
    /// One bit for each letter that starts a word.
    word_starts: u64,
    parent: Vec<u8>,
}

impl Name {
    pub fn new(name: &[u8]) -> Self {
        let mut this = Self::default();
        let mut previous = b'_';
        for &byte in &name[name.len().saturating_sub(LONGEST)..] {
            if !is_mark(byte) {
                let is_hump = byte.is_ascii_uppercase() && previous.is_ascii_lowercase();
                this.word_starts |= u64::from(is_mark(previous) || is_hump) << this.letters.len();
                this.letters.push(byte.to_ascii_lowercase());
            }
            previous = byte;
        }
        this
    }

    /// The same name, as a field of `parent`.
    pub fn inside(self, parent: &[u8]) -> Self {
        Self { parent: Self::new(parent).letters, ..self }
    }

    /// Whether the name ends with `letters`, which are in lower case.
    pub fn ends_with(&self, letters: &str) -> bool {
        self.letters.ends_with(letters.as_bytes())
    }

    pub fn contains(&self, letters: &str) -> bool {
        self.letters.windows(letters.len()).any(|window| window == letters.as_bytes())
    }

    pub fn is(&self, letters: &str) -> bool {
        self.letters == letters.as_bytes()
    }
}

pub(super) struct Names {
    /// By their last letter, which rules most of them out at once.
    by_last_letter: HashMap<u8, Vec<Glob>>,
    /// Those that end in `*`.
    open_ended: Vec<Glob>,
}

struct Glob {
    letters: Vec<u8>,
    parent: Option<Vec<u8>>,
    /// Whether it starts with `*_`.
    starts_a_word: bool,
}

impl Names {
    pub fn new<'a>(list: impl IntoIterator<Item = &'a String>) -> Self {
        let mut names = Self { by_last_letter: HashMap::new(), open_ended: Vec::new() };
        let letters = |text: &str| Name::new(text.as_bytes()).letters;
        for entry in list {
            let (parent, name) = match entry.rsplit_once('.') {
                Some((parent, name)) => (Some(letters(parent)), name),
                None => (None, entry.as_str()),
            };
            let starts_a_word = name
                .strip_prefix("*_")
                .is_some_and(|rest| !letters(rest).is_empty() && !rest.contains('*'));
            let glob = Glob { letters: letters(name), parent, starts_a_word };
            match glob.letters.last() {
                Some(b'*') => names.open_ended.push(glob),
                Some(&last) => names.by_last_letter.entry(last).or_default().push(glob),
                None => {}
            }
        }
        names
    }

    pub fn has(&self, name: &Name) -> bool {
        let ending_alike = name.letters.last().and_then(|last| self.by_last_letter.get(last));
        ending_alike.into_iter().flatten().chain(&self.open_ended).any(|glob| glob.matches(name))
    }
}

impl Glob {
    fn matches(&self, name: &Name) -> bool {
        let starts_a_word =
            || name.word_starts >> (name.letters.len() + 1 - self.letters.len()) & 1;
        glob_matches(&self.letters, &name.letters)
            && self.parent.as_ref().is_none_or(|parent| glob_matches(parent, &name.parent))
            && (!self.starts_a_word || starts_a_word() == 1)
    }
}

/// Whether `text` is `glob` with any text in place of each `*`, in any letter case.
pub(super) fn glob_matches(glob: &[u8], text: &[u8]) -> bool {
    let mut pieces = glob.split(|&byte| byte == b'*');
    let first = pieces.next().unwrap_or_default();
    let Some(last) = pieces.next_back() else { return text.eq_ignore_ascii_case(first) };
    let Some(end) = text.len().checked_sub(last.len()).filter(|&end| end >= first.len()) else {
        return false;
    };
    if !text[..first.len()].eq_ignore_ascii_case(first) || !text[end..].eq_ignore_ascii_case(last) {
        return false;
    }
    let mut middle = pieces.filter(|piece| !piece.is_empty());
    let rest = middle.try_fold(&text[first.len()..end], |rest, piece| {
        let at = rest.windows(piece.len()).position(|window| window.eq_ignore_ascii_case(piece))?;
        Some(&rest[at + piece.len()..])
    });
    rest.is_some()
}

/// A pattern for the last word of a rule's name.
pub(super) fn last_word(name: &str) -> String {
    let mut words = name.rsplit(['*', '_', '-', '.', ' ']);
    regex::escape(words.find(|word| !word.is_empty()).unwrap_or(name))
}

fn is_mark(byte: u8) -> bool {
    matches!(byte, b'-' | b'_' | b'.' | b'[' | b']' | b' ' | b'/')
}
