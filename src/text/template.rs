//! Fills the placeholders in the texts of targets, cases and dialects.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// How a placeholder is written.
#[derive(Debug, Clone, Copy)]
pub enum Syntax {
    /// `{name}`. `${name}` is left for a shell, and `{{name}}` stands for the text `{name}`.
    Braces,
    /// `${name}`, for texts in which braces are common. `$${` stands for the text `${`.
    Dollar,
    /// `${name}`, where the name is one word. There is no escape: all else is literal text.
    DollarWord,
}

impl Syntax {
    /// Matches a placeholder with its `name`, or else `literal` text.
    fn regex(self) -> &'static Regex {
        static BRACES: LazyLock<Regex> = LazyLock::new(|| {
            let name = r"[A-Za-z_][A-Za-z0-9_|-]*";
            Regex::new(&format!(r"\{{(?<literal>\{{{name}\}})\}}|\$\{{|\{{(?<name>{name})\}}"))
                .expect("the pattern is valid")
        });
        static DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$(?<literal>\$\{)|\$\{(?<name>[^}]*)\}").expect("the pattern is valid")
        });
        static DOLLAR_WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{(?<name>\w+)\}").expect("the pattern is valid"));
        match self {
            Self::Braces => &BRACES,
            Self::Dollar => &DOLLAR,
            Self::DollarWord => &DOLLAR_WORD,
        }
    }
}

/// `text`, with each placeholder that `lookup` knows filled. What is put in is not read again.
pub fn fill(text: &str, syntax: Syntax, mut lookup: impl FnMut(&str) -> Option<String>) -> String {
    let replace = |found: &Captures| {
        let value = found.name("name").and_then(|name| lookup(name.as_str()));
        let literal = found.name("literal").map_or(&found[0], |literal| literal.as_str());
        value.unwrap_or_else(|| literal.to_owned())
    };
    syntax.regex().replace_all(text, replace).into_owned()
}

/// The name of each placeholder in `text`.
pub fn names(text: &str, syntax: Syntax) -> impl Iterator<Item = &str> {
    syntax.regex().captures_iter(text).filter_map(|found| Some(found.name("name")?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_placeholders_are_filled_and_only_once() {
        let lookup = |name: &str| (name == "a").then(|| "{a}${a}".to_owned());
        let filled = fill(r#"{"k":{a}} {b} ${a} {{a}}"#, Syntax::Braces, lookup);
        assert_eq!(filled, r#"{"k":{a}${a}} {b} ${a} {a}"#);
        assert_eq!(fill("${a} {a} $${a} ${", Syntax::Dollar, lookup), "{a}${a} {a} ${a} ${");
        assert_eq!(fill("$${a} ${a b}", Syntax::DollarWord, lookup), "${a}${a} ${a b}");
    }
}
