//! Lays a long line of JSON out with one field to a line, and gets its exact bytes back.
//!
//! Only the spaces between tokens change. Strings, numbers and the order of keys are copied.

use serde::{Deserialize, Serialize};

use super::fields::is_json;

/// A shorter body reads well on one line.
const SHORTEST: usize = 100;
/// Deeper levels are indented no further, or a body could grow by the square of its length.
const MAX_INDENT: usize = 24;

/// How JSON was spaced on the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Spacing {
    /// `{"a":1,"b":2}`
    #[default]
    Compact,
    /// `{"a": 1, "b": 2}`, as Python writes it.
    Spaced,
}

/// `body` with one field to a line, if it is long JSON that [`join`] can make again.
pub(super) fn lay_out(body: &str) -> Option<(String, Spacing)> {
    if body.len() < SHORTEST || !is_json(body.as_bytes()) {
        return None;
    }
    let is_exact = |spacing: &Spacing| join(body, *spacing) == body;
    let spacing = [Spacing::Compact, Spacing::Spaced].into_iter().find(is_exact)?;

    let mut text = String::with_capacity(2 * body.len());
    let mut depth = 0usize;
    let mut previous = "";
    for token in tokens(body) {
        let opened = matches!(previous, "{" | "[");
        let closes = matches!(token, "}" | "]");
        depth = (depth + usize::from(opened)).saturating_sub(usize::from(closes));
        // An empty object or array stays on its line.
        if previous == "," || opened != closes {
            text.push('\n');
            text.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
        }
        text.push_str(token);
        if token == ":" {
            text.push(' ');
        }
        previous = token;
    }
    Some((text + final_line_feed(body), spacing))
}

/// `json` on one line. A line feed at its end stays.
pub(super) fn join(json: &str, spacing: Spacing) -> String {
    let mut line = String::with_capacity(json.len());
    for token in tokens(json) {
        line.push_str(token);
        if spacing == Spacing::Spaced && matches!(token, "," | ":") {
            line.push(' ');
        }
    }
    line + final_line_feed(json)
}

fn final_line_feed(text: &str) -> &'static str {
    if text.ends_with('\n') { "\n" } else { "" }
}

/// Each string, number, word and mark of punctuation.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    let is_punctuation = |byte: u8| b"{}[],:".contains(&byte);
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let length = match *json.as_bytes().first()? {
            b'"' => super::json::string_end(json.as_bytes(), 1, b'"') + 1,
            first if is_punctuation(first) => 1,
            _ => {
                let in_word = |&byte: &u8| !is_punctuation(byte) && !byte.is_ascii_whitespace();
                json.bytes().take_while(in_word).count()
            }
        };
        let (token, rest) = json.split_at(length.min(json.len()));
        json = rest;
        Some(token)
    })
}
