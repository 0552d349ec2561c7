//! Finds a message in a prompt, where a gateway may have written it as a JSON string.

use std::sync::LazyLock;

use regex::Regex;

/// What follows the first `piece` in `text`, where it stands as it is or in JSON's escapes.
pub fn after<'a>(piece: &str, text: &'a str) -> Option<&'a str> {
    let plain = text.find(piece).map(|start| start + piece.len());
    let searched = &text[..plain.unwrap_or(text.len())];
    let escaped = searched.contains('\\').then(|| Unescaped::new(searched).end_of(piece)).flatten();
    Some(&text[plain.into_iter().chain(escaped).min()?..])
}

/// A text with each of JSON's escapes read.
struct Unescaped {
    text: String,
    /// For each escape, where it ends in `text` and in the original.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    fn new(original: &str) -> Self {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}";
            Regex::new(&format!(r#"{pair}|\\u[[:xdigit:]]{{4}}|\\["\\/bfnrt]"#))
                .expect("the pattern is valid")
        });
        let mut unescaped = Self { text: String::new(), ends: vec![(0, 0)] };
        let mut copied = 0;
        for escape in ESCAPE.find_iter(original) {
            // Half of a surrogate pair stands for nothing, and stays as it is written.
            let quoted = format!("\"{}\"", escape.as_str());
            let Ok(character) = serde_json::from_str::<char>(&quoted) else { continue };
            unescaped.text += &original[copied..escape.start()];
            unescaped.text.push(character);
            copied = escape.end();
            unescaped.ends.push((unescaped.text.len(), copied));
        }
        unescaped.text += &original[copied..];
        unescaped
    }

    /// Where the first `piece` ends in the original.
    fn end_of(&self, piece: &str) -> Option<usize> {
        let end = self.text.find(piece)? + piece.len();
        let (here, there) = self.ends[self.ends.partition_point(|(here, _)| *here <= end) - 1];
        Some(there + end - here)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_spelling_is_the_one_found() {
        assert_eq!(after("a\n🐇b", r#"{"t":"a\n\ud83d\udc07b"}"#), Some("\"}"));
        assert_eq!(after("a\"", r#"a\" then a""#), Some(r#" then a""#));
        assert_eq!(after(r"a\n", r"a\n then a\\n"), Some(r" then a\\n"));
        assert_eq!(after("a\n", r"a\\n \ud83d"), None);
    }
}
