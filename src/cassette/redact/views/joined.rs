//! A stream's deltas, joined, since a secret may be split over several.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::edit::Edit;
use crate::cassette::json::{Kind, Node};
use crate::sse;

/// One field of a stream, joined across its events as a client would join deltas.
pub struct Joined {
    pub text: Vec<u8>,
    /// Each piece's start in `text`, and its place in the source.
    pieces: Vec<(usize, Range<usize>)>,
}

impl Joined {
    /// One view for each string field that varies over a stream, and one for its plain `data`.
    /// The strings that start at an offset in `left_out` are whole values, and no deltas.
    pub fn all(text: &[u8], nodes: &[Node], left_out: &HashSet<usize>) -> Vec<Self> {
        let mut fields: Vec<Vec<Range<usize>>> = vec![plain_data(text).collect()];
        if nodes.iter().filter(|node| node.parent().is_none()).nth(1).is_some() {
            let mut numbers = HashMap::new();
            let mut paths = Vec::with_capacity(nodes.len());
            for node in nodes {
                let path = (node.parent().map(|parent| paths[parent]), node.key(text));
                let number = *numbers.entry(path).or_insert_with(|| {
                    fields.push(Vec::new());
                    fields.len() - 1
                });
                paths.push(number);
                let value = node.value();
                if node.kind == Kind::String
                    && !value.is_empty()
                    && !left_out.contains(&value.start)
                {
                    fields[number].push(value);
                }
            }
        }
        let varies = |pieces: &Vec<Range<usize>>| {
            pieces.windows(2).any(|pair| text[pair[0].clone()] != text[pair[1].clone()])
        };
        let join = |pieces: Vec<Range<usize>>| {
            let mut joined = Self { text: Vec::new(), pieces: Vec::with_capacity(pieces.len()) };
            for piece in pieces {
                joined.pieces.push((joined.text.len(), piece.clone()));
                joined.text.extend_from_slice(&text[piece]);
            }
            joined
        };
        fields.into_iter().filter(varies).map(join).collect()
    }

    /// The same edit to the source: one for each piece that it touches.
    pub fn encode(&self, edit: Edit) -> impl Iterator<Item = Edit> {
        let end = edit.at + edit.bytes.len();
        let first = self.pieces.partition_point(|(start, _)| *start <= edit.at) - 1;
        let touched = self.pieces[first..].iter().take_while(move |(start, _)| *start < end);
        touched.map(move |(start, source)| {
            let from = edit.at.max(*start);
            let to = end.min(start + source.len());
            let bytes = edit.bytes[from - edit.at..to - edit.at].to_vec();
            Edit { at: source.start + from - start, bytes, ..edit }
        })
    }
}

/// The values of the `data` lines that hold no JSON object.
fn plain_data(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    sse::data_spans(text).filter_map(|span| match &text[span.clone()] {
        [] | [b'{', ..] => None,
        [b'"', _, .., b'"'] => Some(span.start + 1..span.end - 1),
        _ => Some(span),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::cassette::SecretKind;

    #[test]
    fn an_edit_goes_to_the_deltas_that_it_touches_and_no_other() {
        let views = Joined::all(b"data: ab\n\ndata: cd\n\ndata: ef\n\n", &[], &HashSet::new());
        let edit =
            Edit { at: 1, bytes: b"xx1".into(), secret: 0, weight: 3, kind: SecretKind::Personal };
        let edits = views[0].encode(edit).map(|edit| (edit.at, edit.bytes));
        assert_eq!(Vec::from_iter(edits), [(7, b"x".to_vec()), (16, b"x1".to_vec())]);
    }
}
