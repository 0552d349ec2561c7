//! Brings an exchange of format 1 up to date.
//!
//! That format named the fields that hold placeholders, but neither where they are in each field
//! nor what they stand for. So this is the one place that finds a placeholder by its look.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::fields::AsText;
use super::redact::looks_hidden;
use super::{Exchange, Matching, Placeholder, SecretKind};

/// Followed a name when all of that field might differ.
const WHOLE_FIELD: &str = "=*";

/// A placeholder inside a longer text. Each ends in its serial number.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let filler = "(?:x|×|某|𝐱|%78)";
    let serial = r"(?:[0-7]|\xd9[\xa0-\xa7]|\xef\xbc[\x90-\x97])";
    let separator = "(?:[-_.@:/+=']|%[2-4][0-9A-Fa-f])";
    let kinds = [
        r"eyJ[\w-]+\.[\w-]+(?:\.[\w-]+)?".to_owned(),
        "00000000-0000-4000-8000-0000[0-7]{8}".to_owned(),
        format!(
            r"(?:\bx|xx|×|某|𝐱)(?:{filler}|{separator}| {filler})*{serial}(?:{separator}?{serial})*(?:\.x+)?=*"
        ),
        r"\+9(?:[ -]?9){5,}(?:[ -]?[0-7])+|\b(?:9{5,}|9{4}[0-7])[0-7]+\b|\b0{6,}[0-7]+\b"
            .to_owned(),
        // A value of two characters had no room for one.
        r"\bxx\b".to_owned(),
    ];
    Regex::new(&format!("(?-u){}", kinds.join("|"))).expect("the pattern compiles")
});

/// Fills in `exchange.hidden` and `exchange.ignore` from the list of its `redacted` fields.
pub(super) fn upgrade(exchange: &mut Exchange, redacted: &[String], matching: &Matching) {
    let Exchange { request, hidden, ignore, .. } = exchange;
    ignore.extend(redacted.iter().filter_map(|name| Some(name.strip_suffix(WHOLE_FIELD)?.into())));

    let listed: HashSet<&String> = redacted.iter().collect();
    let mut fields = if listed.is_empty() { Vec::new() } else { request.fields(AsText::default()) };
    fields.retain(|field| listed.contains(&field.name));
    for name in &matching.headers {
        fields.extend(request.header_fields(&name.to_ascii_lowercase()));
    }
    for field in fields {
        let whole = 0..field.value.len();
        let mut spans =
            Vec::from_iter(PLACEHOLDER.find_iter(&field.value).map(|found| found.range()));
        // A placeholder that cannot be seen is in base64, or too short to have a serial number.
        if looks_hidden(&field.value) || spans.is_empty() && listed.contains(&field.name) {
            spans = vec![whole];
        }
        hidden.extend(spans.into_iter().filter(|span| !span.is_empty()).map(|span| Placeholder {
            place: field.name.clone(),
            text: String::from_utf8_lossy(&field.value[span.clone()]).into(),
            kind: SecretKind::Unknown,
            check: None,
            at: vec![span.start],
        }));
    }
}
