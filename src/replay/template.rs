//! A recorded field that holds placeholders, and the values that may be sent in its place.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use crate::cassette::fields::{self, AsText, Field};
use crate::cassette::redact::outline;
use crate::cassette::{Check, Placeholder, Request, SecretKind};

/// How far a sent credential is from a recorded one. Of several recordings, the nearest answers.
#[derive(Clone, Copy)]
pub(super) enum Distance {
    /// It is the placeholder, which only an earlier reply can have given the client.
    Placeholder,
    /// It has the recorded one's length and check.
    Checked,
    SameLength,
    Other,
    /// Only one of the two requests has it.
    Absent,
}

#[derive(Clone, Hash)]
pub(super) struct Template {
    /// The field's name.
    pub name: String,
    text: Box<[u8]>,
    is_string: bool,
    pub holes: Vec<Hole>,
}

/// Where a placeholder is in its field.
#[derive(Clone, Hash)]
pub(super) struct Hole {
    span: Range<usize>,
    pub kind: SecretKind,
    pub check: Option<Check>,
}

/// Which parts of a request with these placeholders are compared as one text.
pub(super) fn as_text(hidden: &[Placeholder]) -> AsText {
    let has = |place| hidden.iter().any(|placeholder| placeholder.place == place);
    AsText { query: has("query"), body: has("body") }
}

/// The fields that templates may be for: those of the URL and body if any `name` is, and of each
/// header that one is in.
pub(super) fn fields_named<'a, 'n>(
    request: &'a Request,
    as_text: AsText,
    names: impl Iterator<Item = &'n str>,
) -> Vec<Field<'a>> {
    let mut headers: Vec<_> = names.map(fields::header_of).collect();
    headers.sort();
    headers.dedup();
    let fields = |header: Option<&str>| match header {
        Some(header) => request.header_fields(header),
        None => request.fields(as_text),
    };
    headers.into_iter().flat_map(fields).collect()
}

impl Template {
    /// A template for each field that `hidden` names, sorted by name.
    pub fn all(request: &Request, hidden: &[Placeholder]) -> Vec<Self> {
        let mut places = HashMap::<&str, Vec<&Placeholder>>::new();
        for placeholder in hidden.iter().filter(|placeholder| !placeholder.is_in_reply()) {
            places.entry(&placeholder.place).or_default().push(placeholder);
        }
        let fields = fields_named(request, as_text(hidden), places.keys().copied());
        let template = |field: &Field| Some(Self::new(field, places.get(field.name.as_str())?));
        let mut templates: Vec<_> = fields.iter().filter_map(template).collect();
        templates.sort_by(|a, b| a.name.cmp(&b.name));
        templates
    }

    /// A placeholder that someone has edited out of the field leaves no hole.
    fn new(field: &Field, placeholders: &[&Placeholder]) -> Self {
        let mut holes = Vec::new();
        for placeholder in placeholders {
            let Placeholder { text, kind, check, .. } = placeholder;
            for start in placeholder.offsets(&field.value) {
                if field.value.get(start..).is_some_and(|rest| rest.starts_with(text.as_bytes())) {
                    holes.push(Hole {
                        span: start..start + text.len(),
                        kind: *kind,
                        check: *check,
                    });
                }
            }
        }
        holes.sort_by_key(|hole| hole.span.start);
        holes.dedup_by(|next, previous| next.span.start < previous.span.end);
        let text = field.value.as_ref().into();
        Self { name: field.name.clone(), text, is_string: field.is_string(), holes }
    }

    pub fn placeholder(&self, hole: &Hole) -> &[u8] {
        &self.text[hole.span.clone()]
    }

    /// The hole, if all of the field is one.
    pub fn whole(&self) -> Option<&Hole> {
        self.holes.first().filter(|hole| hole.span.len() == self.text.len())
    }

    /// What `sent` has in each hole, if it is this field with acceptable values in them.
    pub fn capture<'a>(&self, sent: &'a Field) -> Option<Vec<&'a [u8]>> {
        let first = self.holes.first().map_or(self.text.len(), |hole| hole.span.start);
        let mut rest = sent.value.strip_prefix(&self.text[..first])?;
        let mut values = Vec::with_capacity(self.holes.len());
        for (index, hole) in self.holes.iter().enumerate() {
            let next = self.holes.get(index + 1);
            let literal_end = next.map_or(self.text.len(), |next| next.span.start);
            let literal = &self.text[hole.span.end..literal_end];
            let after_hole = rest.get(hole.span.len()..);
            let is_as_long = after_hole.is_some_and(|after| after.starts_with(literal));
            let length = match next {
                None => rest.strip_suffix(literal)?.len(),
                Some(_) if is_as_long => hole.span.len(),
                Some(_) => memmem::find(rest, literal)?,
            };
            let value = &rest[..length];
            if !self.accepts(hole, value) {
                return None;
            }
            values.push(value);
            rest = &rest[length + literal.len()..];
        }
        (rest.is_empty() && sent.is_string() == self.is_string).then_some(values)
    }

    fn accepts(&self, hole: &Hole, value: &[u8]) -> bool {
        let placeholder = self.placeholder(hole);
        if value == placeholder {
            return true;
        }
        if hole.kind == SecretKind::Personal {
            return value.len() == placeholder.len()
                && hole.check.is_some_and(|check| check.accepts(value));
        }
        // Inside a longer text, a credential is one word. More would change what the text says.
        let ends_word = |byte: &u8| {
            let is_mark = byte.is_ascii_whitespace() || b"\"'<>&".contains(byte);
            (is_mark || *byte == b'/' && self.name == "path") && !placeholder.contains(byte)
        };
        // A byte that is not UTF-8 is of no script, and has an ASCII placeholder.
        let has_other_script = value.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
        let is_in_script = !has_other_script || !placeholder.is_ascii();
        self.whole().is_some() || !value.is_empty() && is_in_script && !value.iter().any(ends_word)
    }

    /// How far the credentials in `sent` are from the recorded ones, if `sent` fits at all.
    pub fn distance(&self, sent: &Field) -> Option<usize> {
        let distance = |(hole, value): (&Hole, &[u8])| {
            let placeholder = self.placeholder(hole);
            if value == placeholder || hole.kind == SecretKind::Personal {
                return Distance::Placeholder;
            }
            if hole.kind != SecretKind::Credential || outline(value) != outline(placeholder) {
                return Distance::Other;
            }
            match hole.check {
                Some(check) if check.accepts(value) => Distance::Checked,
                Some(_) => Distance::Other,
                None => Distance::SameLength,
            }
        };
        let values = self.capture(sent)?;
        Some(self.holes.iter().zip(values).map(|pair| distance(pair) as usize).sum())
    }
}
