//! Text made fit for a message.

/// The start of `text`, in quotes and with control characters escaped.
pub fn quoted(text: &str) -> String {
    format!("{:?}", format!("{text:.100}"))
}

/// `text` on one line of at most `width` characters, with its control characters escaped.
pub fn excerpt(text: &str, width: usize) -> String {
    let mut line = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == width => return line + "…",
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}

/// `1 chunk`, `2 chunks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
