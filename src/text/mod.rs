//! Text made fit for a message, and placeholders filled.

#[cfg(feature = "cli")]
mod mask;
pub mod template;

#[cfg(feature = "cli")]
pub use mask::Mask;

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

/// `text` with its lines and tabs kept, and whatever else a terminal would obey or XML could not
/// hold escaped.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            '\u{feff}' | '\u{fffe}' | '\u{ffff}' => shown.extend(character.escape_default()),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// `text`, or its two ends if it is longer than `limit` characters. A stream's fault is often last.
pub fn both_ends(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    let half = limit / 2;
    if length <= limit {
        return text.to_owned();
    }
    let head = String::from_iter(text.chars().take(half));
    let tail = String::from_iter(text.chars().skip(length - half));
    format!("{head}[… {} characters …]{tail}", length - 2 * half)
}

/// `word` as a shell takes it for one argument.
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|character| character.is_alphanumeric() || "/._-:".contains(character)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// `1 chunk`, `2 chunks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_one_line_that_shows_where_it_was_cut() {
        assert_eq!(excerpt("一二三", 3), "一二三");
        assert_eq!(excerpt("一二三四", 3), "一二三…");
        assert_eq!(excerpt("a\nb", 3), r"a\nb");
    }

    #[test]
    fn printable_text_keeps_its_layout_and_shows_what_is_invisible() {
        assert_eq!(printable("你\tb\n"), "你\tb\n");
        assert_eq!(printable("\u{1b}[0m\r"), r"\u{1b}[0m\r");
        assert_eq!(printable("\u{feff}\u{fffe}\u{ffff}"), r"\u{feff}\u{fffe}\u{ffff}");
    }

    #[test]
    fn a_long_text_keeps_both_ends_and_counts_the_rest() {
        assert_eq!(both_ends("一二三四", 4), "一二三四");
        assert_eq!(both_ends("一二三四五六七八九十", 4), "一二[… 6 characters …]九十");
    }
}
