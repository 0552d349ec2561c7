//! How a request is compared with some recordings: which of its fields count, and in what form.

use std::borrow::Cow;
use std::sync::Arc;

use super::template::{self, Template};
use crate::cassette::fields::{self, AsText, Coding, Field};
use crate::cassette::{Check, Exchange, Matching, Request, SecretKind};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct FieldMask {
    matching: Arc<Matching>,
    /// What the exchange ignores besides.
    ignore: Vec<String>,
    as_text: AsText,
    /// Whether the recorded body is only a size and a hash.
    is_digest: bool,
    /// The compared fields that hold placeholders, sorted.
    hidden: Vec<String>,
    keyed_field: Option<KeyedField>,
}

/// The first hidden field that is one personal value, such as a user's id. Its check goes into the
/// key, since thousands of recordings may differ in nothing else.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct KeyedField {
    position: usize,
    bits: u8,
    salt: u8,
}

impl FieldMask {
    pub fn new(exchange: &Exchange, matching: &Arc<Matching>, templates: &[Template]) -> Self {
        let mut mask = Self {
            matching: matching.clone(),
            ignore: exchange.ignore.clone(),
            as_text: template::as_text(&exchange.hidden),
            is_digest: exchange.request.has_digest_body(),
            hidden: Vec::new(),
            keyed_field: None,
        };
        for template in templates {
            let is_compared = match fields::header_of(&template.name) {
                Some(header) => {
                    matching.headers.iter().any(|name| name.eq_ignore_ascii_case(header))
                }
                None => !mask.is_ignored(&template.name),
            };
            if !is_compared {
                continue;
            }
            let personal = template.whole().filter(|hole| hole.kind == SecretKind::Personal);
            if let Some(Check { bits, salt, .. }) = personal.and_then(|hole| hole.check) {
                mask.keyed_field.get_or_insert(KeyedField {
                    position: mask.hidden.len(),
                    bits,
                    salt,
                });
            }
            mask.hidden.push(template.name.clone());
        }
        mask
    }

    /// The fields of `request`, with the headers that count. `usual` is those of its URL and body.
    pub fn fields<'a>(&self, request: &'a Request, usual: &'a [Field<'a>]) -> Cow<'a, [Field<'a>]> {
        let mut fields = Cow::Borrowed(usual);
        if self.is_digest && !request.has_digest_body() {
            let fields = fields.to_mut();
            fields.clear();
            request.add_url_fields(self.as_text, fields);
            let value = fields::digest_of(&request.body).into_bytes().into();
            fields.push(Field { value, ..Field::new("body".into(), b"", 0..0, Coding::Plain) });
        } else if self.as_text != AsText::default() {
            fields = request.fields(self.as_text).into();
        }
        for name in &self.matching.headers {
            fields.to_mut().extend(request.header_fields(&name.to_ascii_lowercase()));
        }
        fields
    }

    pub fn is_hidden(&self, name: &str) -> bool {
        self.hidden.binary_search_by(|hidden| hidden.as_str().cmp(name)).is_ok()
    }

    pub fn is_ignored(&self, name: &str) -> bool {
        let mut patterns = self.matching.ignore.iter().chain(&self.ignore);
        patterns.any(|pattern| covers(pattern.as_bytes(), name.as_bytes()))
    }

    /// The keyed field's position among a recording's `templates`, and its check.
    pub fn keyed_field(&self, templates: &[Template]) -> Option<(usize, Check)> {
        let position = self.keyed_field?.position;
        Some((position, templates[position].whole()?.check?))
    }

    /// What a request with these `hidden` fields has in the keyed field, and the check of that.
    pub fn sent_keyed_field<'a>(&self, hidden: &[&'a Field<'a>]) -> Option<(&'a [u8], Check)> {
        let KeyedField { position, bits, salt } = self.keyed_field?;
        let value = &hidden.get(position)?.value;
        Some((value, Check::of(value, bits, salt)))
    }
}

/// Whether `pattern` names this field or one that holds it. `*` is any one key or index.
fn covers(pattern: &[u8], name: &[u8]) -> bool {
    let Some(star) = memchr::memchr(b'*', pattern) else {
        return name
            .strip_prefix(pattern)
            .is_some_and(|rest| matches!(rest.first(), None | Some(b'.' | b'[')));
    };
    name.strip_prefix(&pattern[..star]).is_some_and(|rest| {
        let key = rest.iter().take_while(|byte| !b".[]".contains(byte)).count();
        covers(&pattern[star + 1..], &rest[key..])
    })
}
