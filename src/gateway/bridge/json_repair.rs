//! Rewrites one value, as a model wrote it, into valid JSON, and mends only what has one reading.
//!
//! `cassette::json` does another job: it says where values lie in any bytes, changes none of them,
//! and refuses nothing.
//!
//! The crates that repair JSON also close what was cut short and guess at the rest. Here that would
//! run a command, or write a file, with part of it missing.

use std::collections::HashSet;

use serde_json::Value;

/// The deepest value.
const MAX_DEPTH: usize = 100;
/// Gemma's token for a quotation mark.
const QUOTE_TOKEN: &str = "<|\"|>";

/// Why a value could not be read, in words for the model, and how far the reading got.
#[derive(Debug)]
pub(super) struct Unreadable {
    pub why: &'static str,
    pub at: usize,
}

/// A value that has been read.
#[derive(Debug)]
pub(super) struct Mended {
    /// Valid, compact JSON. Numbers are as they were written.
    pub json: String,
    /// How many bytes it took.
    pub length: usize,
}

/// Reads the value that `text` starts with. Python's `(a=1)` is an object too.
pub(super) fn read(text: &str) -> Result<Mended, Unreadable> {
    let mut parser = Parser { rest: text, json: String::new(), depth: 0 };
    let read = match text.strip_prefix('(') {
        Some(rest) => {
            parser.rest = rest;
            parser.object(')')
        }
        None => parser.value(None),
    };
    let length = text.len() - parser.rest.len();
    match read {
        Ok(()) => Ok(Mended { json: parser.json, length }),
        Err(_) if parser.rest.is_empty() => Err(Unreadable { why: "it is cut short", at: length }),
        Err(why) => Err(Unreadable { why, at: length }),
    }
}

struct Parser<'a> {
    rest: &'a str,
    json: String,
    depth: usize,
}

type Parsed<T = ()> = Result<T, &'static str>;

const INVALID: &str = "it is not valid JSON";

impl<'a> Parser<'a> {
    /// `key` is that of the field whose value this is.
    fn value(&mut self, key: Option<&str>) -> Parsed {
        if self.take('{') {
            self.object('}')
        } else if self.take('[') {
            self.list()
        } else if let Some(text) = self.string(key)? {
            self.write_string(text);
            Ok(())
        } else {
            self.literal()
        }
    }

    fn object(&mut self, closing: char) -> Parsed {
        self.enter('{')?;
        let mut keys = HashSet::new();
        while !self.take(closing) && !self.lacks_last_brace(&keys) {
            if !keys.is_empty() {
                self.json.push(',');
            }
            let key = match self.string(None)? {
                Some(key) => key,
                None => self.word().ok_or(INVALID)?.to_owned(),
            };
            if !self.take(':') && !self.take('=') {
                return Err(INVALID);
            }
            self.write_string(key.clone());
            self.json.push(':');
            self.value(Some(&key))?;
            if !keys.insert(key) {
                return Err("it has the same key twice");
            }
            if !self.take(',') && !self.rest.starts_with([closing, '<']) {
                return Err(INVALID);
            }
        }
        self.leave('}');
        Ok(())
    }

    /// Whether a closing tag follows whole arguments, with only the outermost brace left out.
    fn lacks_last_brace(&self, keys: &HashSet<String>) -> bool {
        self.depth == 1 && keys.len() > 1 && self.json.ends_with('}') && self.rest.starts_with("</")
    }

    fn list(&mut self) -> Parsed {
        self.enter('[')?;
        let start = self.json.len();
        while !self.take(']') {
            if self.json.len() > start {
                self.json.push(',');
            }
            self.value(None)?;
            if !self.take(',') && !self.rest.starts_with(']') {
                return Err(INVALID);
            }
        }
        self.leave(']');
        Ok(())
    }

    fn literal(&mut self) -> Parsed {
        let before = self.rest;
        let literal = match self.word().ok_or(INVALID)? {
            "true" | "True" => "true",
            "false" | "False" => "false",
            "null" | "None" => "null",
            number if number.parse::<serde_json::Number>().is_ok() => number,
            _ => {
                self.rest = before;
                return Err(INVALID);
            }
        };
        self.json.push_str(literal);
        Ok(())
    }

    /// The string that comes next, if one does.
    fn string(&mut self, key: Option<&str>) -> Parsed<Option<String>> {
        for delimiter in [QUOTE_TOKEN, "\"\"\""] {
            let Some(rest) = self.rest.strip_prefix(delimiter) else { continue };
            let Some((text, rest)) = rest.split_once(delimiter) else { return self.cut_short() };
            self.rest = rest;
            let text =
                if delimiter == QUOTE_TOKEN { text.to_owned() } else { unescape(text, key)? };
            return Ok(Some(text));
        }
        let Some(quote @ (b'"' | b'\'')) = self.rest.bytes().next() else { return Ok(None) };
        let body = &self.rest[1..];
        let mut inner_quotes = 0;
        let mut at = 0;
        loop {
            let unread = body.as_bytes().get(at..).unwrap_or_default();
            let Some(step) = memchr::memchr2(quote, b'\\', unread) else { return self.cut_short() };
            at += step;
            if body.as_bytes()[at] == b'\\' {
                at += 2;
                continue;
            }
            self.rest = &body[at + 1..];
            // In a field's value, a quotation mark that could not end it is part of it.
            match self.rest.trim_start().chars().next() {
                Some(':') if key.is_some() => return Err(UNESCAPED_QUOTE),
                Some(next) if key.is_some() && !self.could_follow_value(next) => inner_quotes += 1,
                _ if inner_quotes % 2 == 1 => return Err(UNESCAPED_QUOTE),
                _ => return unescape(&body[..at], key).map(Some),
            }
            at += 1;
        }
    }

    fn could_follow_value(&self, next: char) -> bool {
        match next {
            ',' | '}' => true,
            // Only keyword arguments end this way, and they are the outermost object.
            ')' => self.depth == 1 && !self.rest.trim_start()[1..].starts_with(['"', '\'', '\\']),
            _ => false,
        }
    }

    fn cut_short<T>(&mut self) -> Parsed<T> {
        self.rest = "";
        Err(INVALID)
    }

    fn word(&mut self) -> Option<&'a str> {
        let is_in_word = |next: char| next.is_alphanumeric() || "_-+.$".contains(next);
        let length = self.rest.len() - self.rest.trim_start_matches(is_in_word).len();
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    /// Moves past white space, and past `wanted` if it comes next.
    fn take(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(wanted) else { return false };
        self.rest = rest;
        true
    }

    fn enter(&mut self, bracket: char) -> Parsed {
        self.json.push(bracket);
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err("it is nested too deeply") } else { Ok(()) }
    }

    fn leave(&mut self, bracket: char) {
        self.json.push(bracket);
        self.depth -= 1;
    }

    fn write_string(&mut self, text: String) {
        self.json += &Value::String(text).to_string();
    }
}

const UNESCAPED_QUOTE: &str = "a quotation mark in a string is not escaped";
const LONE_BACKSLASH: &str = "a backslash in a string is not doubled";

/// The text of a string, from what was written between its quotes.
///
/// A backslash that starts no escape stands for itself, as in `\d+`. The model then did not escape
/// its backslashes, so a `\n` in the same string could mean either thing.
fn unescape(written: &str, key: Option<&str>) -> Parsed<String> {
    if !written.contains('\\') {
        return Ok(written.to_owned());
    }
    let is_doubled = written.contains(r"\\");
    if !is_doubled && is_windows_path(written, key.unwrap_or_default()) {
        return Ok(written.to_owned());
    }
    if !is_doubled && holds_windows_path(written) {
        return Err(LONE_BACKSLASH);
    }
    let mut text = String::with_capacity(written.len());
    let mut has_lone_backslash = false;
    let mut has_control = false;
    let mut rest = written;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let Some((character, length)) = escaped(escape) else {
            has_lone_backslash = true;
            text.push('\\');
            rest = escape;
            continue;
        };
        has_control |= character.is_control();
        text.push(character);
        rest = &escape[length..];
    }
    if has_lone_backslash && (has_control || is_doubled) {
        return Err(LONE_BACKSLASH);
    }
    Ok(text + rest)
}

/// The character for which the text after a backslash stands, and how many bytes say so.
fn escaped(escape: &str) -> Option<(char, usize)> {
    let character = match escape.chars().next()? {
        same @ ('"' | '\'' | '\\' | '/') => same,
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'u' => {
            let unit = |at: usize| u16::from_str_radix(escape.get(at..at + 4)?, 16).ok();
            let second = escape.get(5..7).filter(|next| *next == r"\u").and_then(|_| unit(7));
            let decoded = char::decode_utf16([unit(1)?].into_iter().chain(second)).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, if character.len_utf16() == 2 { 11 } else { 5 }));
        }
        _ => return None,
    };
    Some((character, 1))
}

/// `"C:\temp\notes.txt"` is valid JSON, but no path holds a tab or a line break.
fn is_windows_path(written: &str, key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let is_path = ["path", "filename", "dir", "directory", "folder", "cwd"]
        .iter()
        .any(|ending| key.ends_with(ending));
    let has_extension = written.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=5).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_alphanumeric())
    });
    let has_drive = matches!(written.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\', ..]);
    // Outside ASCII, a path may be written with `\u` escapes.
    let mut escapes = written.split('\\').skip(1);
    let has_true_escape =
        escapes.any(|escape| escape.starts_with(['"', 'u']) && escaped(escape).is_some());
    let is_one_word = holds_windows_path(written) && !written.contains(' ');
    !has_true_escape
        && !written.contains('/')
        && (is_path && (has_drive || has_extension) || has_drive && has_extension && is_one_word)
}

/// Whether a word starts like `C:\temp`. With `\n` it is far more often a line that ends in `C:`.
fn holds_windows_path(written: &str) -> bool {
    written.match_indices(":\\").any(|(at, _)| {
        let before = &written.as_bytes()[..at];
        let after = &written.as_bytes()[at + 2..];
        matches!(before, [b'C'..=b'F'] | [.., b' ' | b'"' | b'\'' | b'=', b'C'..=b'F'])
            && matches!(after, [b't' | b'r' | b'b' | b'f', b'a'..=b'z', ..])
    })
}
