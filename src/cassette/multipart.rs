//! Reads a `multipart/form-data` body, and says where each part lies.

use std::ops::Range;

use memchr::memmem;

pub(crate) struct Part<'a> {
    pub name: Option<&'a str>,
    pub filename: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub content: Range<usize>,
}

/// The parts of `body`, or `None` if it is not the whole multipart body that its type says.
pub(crate) fn parts<'a>(content_type: &str, body: &'a [u8]) -> Option<Vec<Part<'a>>> {
    const BLANK_LINE: &[u8] = b"\r\n\r\n";
    let delimiter = format!("\r\n--{}", parameter(content_type, "boundary")?);
    let first_delimiter = &delimiter.as_bytes()[2..];
    let mut at = body.starts_with(first_delimiter).then_some(first_delimiter.len())?;
    let mut parts = Vec::new();
    while !body[at..].starts_with(b"--") {
        let end = at + memmem::find(&body[at..], delimiter.as_bytes())?;
        let head_end = at + memmem::find(&body[at..end], BLANK_LINE)?;
        let head = str::from_utf8(&body[at..head_end]).ok()?;
        let disposition = header(head, "content-disposition").unwrap_or_default();
        parts.push(Part {
            name: parameter(disposition, "name"),
            filename: parameter(disposition, "filename"),
            content_type: header(head, "content-type"),
            content: head_end + BLANK_LINE.len()..end,
        });
        at = end + delimiter.len();
    }
    Some(parts)
}

/// The value of `name` in a header such as `form-data; name="a"`.
pub(super) fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = header.split(';').filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"'))
}

fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut lines = head.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = lines.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value.trim())
}
