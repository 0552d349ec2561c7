//! Turns the edits that were made to a piece of traffic into its list of placeholders.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use super::views::Edit;
use crate::cassette::fields::Field;
use crate::cassette::{Placeholder, SecretKind};

/// With more placeholders in one field, searching it for each would cost too much.
const MOST_WITHOUT_OFFSETS: usize = 16;

/// A span of text that a placeholder replaced.
pub(super) struct Replacement {
    pub span: Range<usize>,
    pub secret: usize,
    pub kind: SecretKind,
}

/// The spans that `edits` changed in `before`. One that lies inside another, as a claim does
/// in its JWT, is a part of that one.
pub(super) fn replacements(before: &[u8], mut edits: Vec<Edit>) -> Vec<Replacement> {
    edits.retain(|edit| before[edit.span()] != edit.bytes);
    // Where a rule and the search found the same text, a credential's kind is the one to store.
    edits.sort_by_key(|edit| (edit.at, Reverse(edit.bytes.len()), edit.kind));
    let mut replacements: Vec<Replacement> = Vec::new();
    for edit in edits {
        let span = edit.span();
        match replacements.last_mut() {
            Some(last) if span.end <= last.span.end => {}
            Some(last) if span.start < last.span.end => {
                last.span.end = span.end;
                last.kind = last.kind.max(edit.kind);
            }
            _ => replacements.push(Replacement { span, secret: edit.secret, kind: edit.kind }),
        }
    }
    replacements
}

/// A placeholder in a request, and the value that it hides, both as its field decodes them.
pub(super) struct Located {
    pub placeholder: Placeholder,
    pub value: Vec<u8>,
}

/// The placeholders in `fields`, which were read from `after`. It is `None` if some span is in
/// no field's value.
pub(super) fn in_fields(
    mut fields: Vec<Field<'_>>,
    before: &[u8],
    after: &[u8],
    replacements: &[Replacement],
) -> Option<Vec<Located>> {
    fields.sort_by_key(|field| field.span.start);
    let mut replacements = replacements.iter().peekable();
    let mut located = Vec::new();
    for field in &fields {
        let mut found = Placeholders::new(&field.name);
        let mut values = Vec::new();
        let mut decoded_until = field.span.start;
        let mut offset = 0;
        let is_inside = |replacement: &&Replacement| {
            field.span.start <= replacement.span.start && replacement.span.end <= field.span.end
        };
        while let Some(Replacement { span, kind, .. }) = replacements.next_if(is_inside) {
            offset += field.coding.decode(&after[decoded_until..span.start]).len();
            let text = field.coding.decode(&after[span.clone()]);
            if found.add(&text, *kind, offset) {
                values.push(field.coding.decode(&before[span.clone()]).into_owned());
            }
            offset += text.len();
            decoded_until = span.end;
        }
        let placeholders = found.finish(&field.value).into_iter().zip(values);
        located.extend(placeholders.map(|(placeholder, value)| Located { placeholder, value }));
    }
    replacements.next().is_none().then_some(located)
}

/// Collects the placeholders of one place.
pub(super) struct Placeholders<'a> {
    place: &'a str,
    list: Vec<Placeholder>,
    positions: HashMap<Vec<u8>, usize>,
}

impl<'a> Placeholders<'a> {
    pub fn new(place: &'a str) -> Self {
        Self { place, list: Vec::new(), positions: HashMap::new() }
    }

    /// Notes that `text` is at `offset`, and says whether it is a new placeholder.
    pub fn add(&mut self, text: &[u8], kind: SecretKind, offset: usize) -> bool {
        let position = *self.positions.entry(text.into()).or_insert(self.list.len());
        let is_new = position == self.list.len();
        if is_new {
            let text = String::from_utf8_lossy(text).into();
            self.list.push(Placeholder {
                place: self.place.into(),
                text,
                kind,
                check: None,
                at: Vec::new(),
            });
        }
        self.list[position].at.push(offset);
        is_new
    }

    /// Drops the offsets that a search of `field` finds again, so that its text can be edited.
    pub fn finish(mut self, field: &[u8]) -> Vec<Placeholder> {
        if self.list.len() <= MOST_WITHOUT_OFFSETS {
            for placeholder in &mut self.list {
                if memmem::find_iter(field, &placeholder.text).eq(placeholder.at.iter().copied()) {
                    placeholder.at.clear();
                }
            }
        }
        self.list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_that_overlap_are_one_replacement_and_those_that_touch_are_two() {
        let edit = |at, kind| Edit { at, bytes: b"xxxx".into(), secret: at, weight: 4, kind };
        let edits = vec![
            edit(0, SecretKind::Credential),
            edit(3, SecretKind::Personal),
            edit(7, SecretKind::Credential),
        ];
        let found = replacements(b"abcdefghijkl", edits);
        assert_eq!(
            Vec::from_iter(found.into_iter().map(|found| (found.span, found.kind))),
            [(0..7, SecretKind::Personal), (7..11, SecretKind::Credential)]
        );
    }
}
