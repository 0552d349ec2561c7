//! The tool bridge loses no text and leaks no markup, wherever the chunks break.

use serde_json::json;
use tabtape::gateway::bridge::{Piece, Scanner, TAG};

#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    Text(String),
    Call(String),
    Broken(String),
}

pub fn holds(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let found = scan_any_split(&text);
    let has_markup = ["_call", "<invoke", "DSML"].iter().any(|markup| text.contains(markup));
    let only_text = found.iter().all(|piece| matches!(piece, Found::Text(_)));
    if (only_text || !has_markup) && !text.is_empty() {
        assert_eq!(found, [Found::Text(text.to_string())]);
    }
    let mut rest = &*text;
    for piece in &found {
        if let Found::Text(part) | Found::Broken(part) = piece {
            rest = rest.split_once(part.as_str()).expect("text was invented or reordered").1;
        }
    }

    // Any text at all is safe inside a string, and prose around a call stays prose.
    let call = json!({"name": "f", "arguments": {"text": text}}).to_string();
    let prose = format!("a{}z", text.replace(['`', '_', '=', '｜', '['], " "));
    let answer = format!("{prose}<{TAG}>{call}</{TAG}>{prose}");
    assert_eq!(
        scan_any_split(&answer),
        [Found::Text(prose.clone()), Found::Call(call), Found::Text(prose)]
    );
}

/// What the scanner finds in `text`, which must be the same for every size of chunk.
pub fn scan_any_split(text: &str) -> Vec<Found> {
    let (characters, whole) = (Vec::from_iter(text.chars()), scan([text.to_owned()]));
    for size in [1, 2, 5, 19, characters.len() / 2 + 1] {
        assert_eq!(
            scan(characters.chunks(size).map(String::from_iter)),
            whole,
            "{text:?} in chunks of {size}"
        );
    }
    whole
}

fn scan(chunks: impl IntoIterator<Item = String>) -> Vec<Found> {
    let (mut scanner, mut found) = (Scanner::default(), Vec::new());
    let mut sink = |piece: Piece| match (piece, found.last_mut()) {
        (Piece::Text(more), Some(Found::Text(text))) => *text += more,
        (Piece::Text(text), _) => found.push(Found::Text(text.into())),
        (Piece::Call(json), _) => found.push(Found::Call(json.into())),
        (Piece::Broken(written), _) => found.push(Found::Broken(written.into())),
    };
    chunks.into_iter().for_each(|chunk| scanner.feed(&chunk, &mut sink).unwrap());
    scanner.finish(&mut sink).unwrap();
    found
}
