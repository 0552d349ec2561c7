//! Keeps secrets out of reports and error messages.

use std::cmp::Reverse;

use http::HeaderMap;

/// Headers whose values are hidden even when the target has made up a secret of its own.
const SECRET_HEADERS: [&str; 5] =
    ["authorization", "cookie", "set-cookie", "x-api-key", "x-chrome-id-consistency-request"];

/// Secrets, each with the name to show in its place.
#[derive(Debug, Clone, Default)]
pub struct Mask {
    /// The longest comes first, so that a secret inside another leaves no part of that one behind.
    secrets: Vec<(String, String)>,
}

impl Mask {
    /// Takes pairs of a name and a secret.
    pub fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut secrets: Vec<_> = secrets
            .into_iter()
            .filter(|(_, secret)| !secret.is_empty())
            .map(|(name, secret)| (format!("<{name}>"), secret.to_owned()))
            .collect();
        secrets.sort_by_key(|(_, secret)| Reverse(secret.len()));
        Self { secrets }
    }

    /// `text`, with each secret replaced by `<name>`.
    pub fn apply(&self, text: &str) -> String {
        let replace =
            |text: String, (label, secret): &(String, String)| text.replace(secret, label);
        self.secrets.iter().fold(text.to_owned(), replace)
    }
}

/// A line for each header, without the values of those that carry credentials.
pub fn header_lines(headers: &HeaderMap) -> String {
    let mut lines = String::new();
    for (name, value) in headers {
        if SECRET_HEADERS.contains(&name.as_str()) {
            lines += &format!("{name}: <masked>\n");
        } else {
            lines += &format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes()));
        }
    }
    lines
}
