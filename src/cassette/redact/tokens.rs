//! Tells a language model's tokens from credentials, though both go by the name `token`.
//!
//! A weak credential may be a plain word too, so the value alone never decides: the traffic around
//! it must show that it is a piece of text.

use std::collections::{HashMap, HashSet};

use super::sites::is_opaque;
use super::views::Unescaped;
use crate::cassette::json::{Kind, Node};

/// Members that only a piece of text has beside it.
const MEASURES: [&[u8]; 5] = [b"logprob", b"log_prob", b"prob", b"probability", b"start_offset"];

/// The indexes of the `token` members of `nodes` that hold a piece of text.
pub(super) fn pieces_of_text(text: &[u8], nodes: &[Node]) -> HashSet<usize> {
    let mut pieces = HashSet::new();
    if !nodes.iter().any(|node| node.key(text) == b"token") {
        return pieces;
    }
    let measured = nodes.iter().filter(|node| MEASURES.contains(&node.key(text)));
    let measured: HashSet<usize> = measured.filter_map(Node::parent).collect();

    // The tokens of one list or stream are judged together, by the name of what holds each.
    let mut series = HashMap::<&[u8], Series>::new();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.key(text) == b"token") {
        let Some(parent) = node.parent() else { continue };
        if node.kind == Kind::Object && measured.contains(&index) {
            pieces.insert(index);
        }
        let escaped = &text[node.value()];
        let unescaped = Unescaped::new(escaped);
        let value = unescaped.as_ref().map_or(escaped, |view| &view.text);
        if node.kind == Kind::String && is_word(value.trim_ascii()) {
            let series = series.entry(nodes[parent].key(text)).or_default();
            series.words.push(index);
            series.is_measured |= measured.contains(&parent);
            series.has_prose |=
                value.starts_with(b" ") || value.starts_with(b"##") || !value.is_ascii();
        }
    }
    let is_text = |it: &Series| it.is_measured || it.has_prose && it.words.len() > 1;
    pieces.extend(series.into_values().filter(is_text).flat_map(|series| series.words));
    pieces
}

#[derive(Default)]
struct Series {
    words: Vec<usize>,
    is_measured: bool,
    /// One of them starts or continues a word as tokenisers mark it, or is not ASCII.
    has_prose: bool,
}

fn is_word(value: &[u8]) -> bool {
    value.len() < 16 && !is_opaque(value)
}
