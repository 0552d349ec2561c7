//! What the flows ask a model, and how its answers are judged whatever its wording.

use std::ops::Range;

use super::FlowError;

/// A request whose answer is the same from any model, in words that hold no digit themselves.
pub(super) const COUNT: &str =
    "Count from one to thirty in digits, separated by spaces, and write nothing else.";
const COUNT_TO: usize = 30;
const PADDING: &str = "This line is padding, and there is nothing to note in it.\n";

/// A request to count, and then for a word that only an attachment holds.
pub(super) struct FileQuestion {
    pub text: &'static str,
    pub word: &'static str,
}

pub(super) const DOCUMENT: FileQuestion = FileQuestion {
    text: "Count from one to thirty in digits, separated by spaces. \
        Then write the codeword that the attached text holds.",
    word: "marzipan",
};

pub(super) const IMAGE: FileQuestion = FileQuestion {
    text: "Count from one to thirty in digits, separated by spaces. \
        Then name the colour of the attached image, in English.",
    word: "red",
};
/// A red square. A text chunk names its colour, for the fake, which cannot see.
pub(super) const SQUARE: &[u8] = include_bytes!("square.png");

impl FileQuestion {
    /// Checks that `answer` has the word.
    pub fn check(&self, answer: &str) -> Result<(), FlowError> {
        let mut words = answer.split(|character: char| !character.is_ascii_alphabetic());
        let has_word = words.any(|word| word.eq_ignore_ascii_case(self.word));
        expect(has_word, "the word that only the attachment holds", answer)
    }
}

/// The line that plants `word` in a text.
pub(super) fn codeword_line(word: &str) -> String {
    format!("CODEWORD: {word}\n")
}

/// Exactly `bytes` of ASCII padding, which ends a line.
pub(super) fn padding(bytes: usize) -> String {
    let mut text = PADDING.repeat(bytes.div_ceil(PADDING.len()));
    text.split_off(text.len() - bytes)
}

/// Random letters: a word that no model can guess, or a name for one conversation on the fake.
pub(super) fn random_word() -> String {
    (0..8).map(|_| rand::random_range('a'..='z')).collect()
}

/// Where `text` counts from 1 to 30, with anything but digits between the numbers.
pub fn find_count(text: &str) -> Option<Range<usize>> {
    let numbers = numbers(text);
    let is_count = |run: &&[Number]| run.iter().map(|number| number.value).eq(1..=COUNT_TO);
    let run = numbers.windows(COUNT_TO).find(is_count)?;
    Some(run[0].span.start..run[COUNT_TO - 1].span.end)
}

/// Checks that `answer` counts from 1 to 30, once. A stray number, as in "up to 30", may be there.
pub(super) fn check_count(answer: &str) -> Result<(), FlowError> {
    let numbers = numbers(answer);
    let is_step = |pair: &&[Number]| pair[0].value.checked_add(1) == Some(pair[1].value);
    let has_no_repeat = numbers.windows(2).filter(is_step).count() == COUNT_TO - 1;
    expect(find_count(answer).is_some() && has_no_repeat, "the numbers 1 to 30, once each", answer)
}

struct Number {
    value: usize,
    span: Range<usize>,
}

fn numbers(text: &str) -> Vec<Number> {
    let mut found = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()) {
        let span = start..start + run.len();
        start = span.end;
        if run[0].is_ascii_digit() {
            found.push(Number { value: text[span.clone()].parse().unwrap_or(usize::MAX), span });
        }
    }
    found
}

/// The answer is not quoted: the model may know the user's name.
pub(super) fn expect(is_met: bool, wanted: &str, answer: &str) -> Result<(), FlowError> {
    if is_met {
        return Ok(());
    }
    let length = answer.chars().count();
    Err(FlowError::Unmet(format!("the answer ({length} characters) does not have {wanted}")))
}
