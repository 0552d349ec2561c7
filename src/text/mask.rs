//! Keeps known secrets out of reports and error messages.

use std::cmp::Reverse;

/// Secrets, each with the label to show in its place.
#[derive(Debug, Clone, Default)]
pub struct Mask {
    /// The longest comes first, so that a secret inside another leaves no part of that one behind.
    secrets: Vec<(String, String)>,
}

impl Mask {
    /// Takes pairs of a name and a secret. Each secret will show as `<name>`.
    pub fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self::labelled(secrets.into_iter().map(|(name, secret)| (format!("<{name}>"), secret)))
    }

    /// Each secret will show as `…`.
    pub fn unnamed<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self::labelled(secrets.into_iter().map(|secret| ("…".to_owned(), secret)))
    }

    fn labelled<'a>(secrets: impl Iterator<Item = (String, &'a str)>) -> Self {
        let mut secrets: Vec<_> = secrets
            .filter(|(_, secret)| !secret.is_empty())
            .map(|(label, secret)| (label, secret.to_owned()))
            .collect();
        secrets.sort_by_key(|(_, secret)| Reverse(secret.len()));
        Self { secrets }
    }

    /// `text`, with each secret replaced by its label.
    pub fn apply(&self, text: &str) -> String {
        let replace =
            |text: String, (label, secret): &(String, String)| text.replace(secret, label);
        self.secrets.iter().fold(text.to_owned(), replace)
    }
}
