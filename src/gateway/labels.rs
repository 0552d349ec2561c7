//! The lines that mark each role's turn in the prompt.
//!
//! Only the gateway writes them. A line of a message that looks like one is escaped, and an answer
//! ends where the model writes one.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Models take a `System` block inside a user's message for an injection, and refuse it.
pub const INSTRUCTIONS: &str = "[Instructions from the user]";
pub const USER: &str = "[User]";
pub const ASSISTANT: &str = "[Assistant]";
pub const TOOLS: &str = "[Tools]";
pub const HOW_TO_REPLY: &str = "[How to reply]";
const RESULT: &str = "[Result of ";
const FAILURE: &str = "[Error from ";
const CALL: &str = ", call ";

/// The longest label.
pub const MAX_BYTES: usize = 500;

/// What a line of an answer is.
#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    Assistant,
    OtherRole,
    /// It starts as a result's label does, and so does `[Result of the vote]`.
    LikeResult,
    Text,
}

/// The label of a tool's result.
pub fn result(tool: &str, call_id: Option<&str>, is_error: bool) -> String {
    let harmless = |name: &str| {
        let is_kept = |next: &char| *next == ' ' || !next.is_whitespace() && !next.is_control();
        String::from_iter(name.chars().filter(is_kept).filter(|next| *next != ']').take(100))
    };
    let start = if is_error { FAILURE } else { RESULT };
    match call_id {
        Some(id) => format!("{start}{}{CALL}{}]", harmless(tool), harmless(id)),
        None => format!("{start}{}]", harmless(tool)),
    }
}

pub fn read(line: &str) -> Line {
    let line = line.trim_end();
    let is_like_result = line.starts_with(RESULT) || line.starts_with(FAILURE);
    match line {
        ASSISTANT => Line::Assistant,
        USER | INSTRUCTIONS | HOW_TO_REPLY => Line::OtherRole,
        _ if is_like_result && line.contains(CALL) && line.ends_with(']') => Line::OtherRole,
        _ if is_like_result => Line::LikeResult,
        _ => Line::Text,
    }
}

/// Whether `start` could grow into a label.
pub fn may_start_with(start: &str) -> bool {
    let labels = [INSTRUCTIONS, USER, ASSISTANT, HOW_TO_REPLY, RESULT, FAILURE];
    labels.iter().any(|label| label.starts_with(start.trim_end())) || read(start) != Line::Text
}

/// `text` with a backslash before each bracket that opens a line like a label. One that already
/// has backslashes gets one more, so no two texts come out the same.
pub fn escape(text: &str) -> Cow<'_, str> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let whole =
            "instructions from the user|system|developer|user|assistant|tools?|how to reply";
        Regex::new(&format!(r"^\[(?i-u: *(?:(?:{whole}) *\]|result of |error from ))"))
            .expect("the pattern is valid")
    });
    let is_break = |next: char| "\n\r\u{b}\u{c}\u{85}\u{2028}\u{2029}".contains(next);
    let is_invisible = |next: char| {
        let has_no_width = matches!(next, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
        has_no_width || next.is_whitespace() && !is_break(next)
    };
    let mut escaped = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'[', text.as_bytes()) {
        let before = text[..at].trim_end_matches('\\').trim_end_matches(is_invisible);
        if (before.is_empty() || before.ends_with(is_break)) && LABEL.is_match(&text[at..]) {
            escaped.extend([&text[copied..at], "\\"]);
            copied = at;
        }
    }
    if escaped.is_empty() { text.into() } else { (escaped + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_spaces_and_loses_what_could_end_its_label() {
        let label = result("read file]\n\u{2028}\u{7}x", Some("c\t1"), false);
        assert_eq!(label, "[Result of read filex, call c1]");
    }

    #[test]
    fn only_a_whole_label_with_its_call_is_surely_a_result() {
        for (line, expected) in [
            ("[Result of f, call c1]", Line::OtherRole),
            ("[Error from f, call c1] \r", Line::OtherRole),
            ("[Result of f, call c1] is what I got", Line::LikeResult),
            ("[Result of the vote]", Line::LikeResult),
            ("[If in doubt, call me]", Line::Text),
        ] {
            assert_eq!(read(line), expected, "{line}");
        }
    }
}
