//! What the fake's model reads in a prompt: the marker that chooses its answer, and codewords.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// How many codewords the model remembers, in a file or in a session.
pub(super) const CODEWORD_LIMIT: usize = 64;
/// In answer to a prompt that holds this, the model repeats none.
pub(super) const HUSH: &str = "Reply only OK";

/// `tape:NAME` or `tape:NAME/NONCE`, which a prompt holds to choose its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Marker {
    pub name: String,
    /// The name again, if the marker has no nonce.
    pub nonce: String,
}

impl Marker {
    pub fn last_in(text: &[u8]) -> Option<Self> {
        static MARKER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)tape:[\w-]{1,128}(?:/[\w-]{1,128})?").expect("the pattern is valid")
        });
        // This program's own name, before a colon, is not a marker.
        let markers = MARKER.find_iter(text).filter(|at| !text[..at.start()].ends_with(b"tab"));
        let marker = &markers.last()?.as_bytes()["tape:".len()..];
        Some(Self::new(&String::from_utf8_lossy(marker)))
    }

    /// Reads `NAME` or `NAME/NONCE`.
    pub fn new(text: &str) -> Self {
        let (name, nonce) = text.split_once('/').unwrap_or((text, text));
        Self { name: name.into(), nonce: nonce.into() }
    }
}

/// The word after each `CODEWORD: ` in `text`. The model repeats them, to show what reached it.
pub(super) fn codewords(text: &[u8]) -> impl Iterator<Item = String> {
    static CODEWORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?-u)CODEWORD: ([A-Za-z0-9-]{1,64})").expect("the pattern is valid")
    });
    let words = CODEWORD.captures_iter(text).take(CODEWORD_LIMIT);
    words.map(|found| String::from_utf8_lossy(&found[1]).into())
}
