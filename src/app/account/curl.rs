//! Reads what a browser's "Copy as cURL" writes, for bash or for cmd. Nothing is ever run.

use std::iter::Peekable;
use std::str::Chars;

/// The parts of one curl command that a login can use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The address, or nothing if the command has none.
    pub url: String,
    /// Each header's name and value. `-b` counts as a `cookie` header.
    pub headers: Vec<(String, String)>,
}

/// The text stops inside a quotation, or just after a mark that continues the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the curl command is cut short; copy all of it")]
pub struct Unfinished;

/// Whether `text` starts as a curl command does.
pub fn is_command(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(is_program)
}

/// Every command in `text`: "Copy all as cURL" writes many.
pub fn parse(text: &str) -> Result<Vec<Request>, Unfinished> {
    let mut requests: Vec<Request> = Vec::new();
    let mut words = words(text)?.into_iter();
    while let Some(word) = words.next() {
        if is_program(&word) {
            requests.push(Request::default());
        }
        let Some(request) = requests.last_mut() else { continue };
        let mut value = || words.next().unwrap_or_default();
        match word.as_str() {
            "-H" | "--header" => {
                if let Some((name, value)) = value().split_once(':') {
                    request.headers.push((name.trim().into(), value.trim().into()));
                }
            }
            "-b" | "--cookie" => request.headers.push(("cookie".into(), value())),
            "--url" => request.url = value(),
            // Their values could be taken for an address or an option.
            "-d" | "-e" | "--referer" | "-F" | "--form" | "-x" | "--proxy" => drop(value()),
            option if option.starts_with("--data") => drop(value()),
            _ if request.url.is_empty() && word.contains("://") => request.url = word,
            _ => {}
        }
    }
    Ok(requests)
}

fn is_program(word: &str) -> bool {
    word.eq_ignore_ascii_case("curl") || word.eq_ignore_ascii_case("curl.exe")
}

fn words(text: &str) -> Result<Vec<String>, Unfinished> {
    // Editors and chat programs leave blanks and empty lines after a continuation mark.
    let text = text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let text = text.trim_end();
    let has_carets = text.contains("^\"") || text.contains("^\n") || text.ends_with('^');
    let first_quote = text.chars().find(|character| matches!(character, '"' | '\''));
    let is_cmd = has_carets && first_quote == Some('"');
    if is_cmd { split(&without_carets(text)?, Shell::Cmd) } else { split(text, Shell::Bash) }
}

#[derive(Clone, Copy, PartialEq)]
enum Shell {
    Bash,
    Cmd,
}

/// cmd's own pass: a caret escapes the next character, or the one after a line break.
fn without_carets(text: &str) -> Result<String, Unfinished> {
    let mut chars = text.chars().peekable();
    let mut plain = String::new();
    while let Some(mut next) = chars.next() {
        if next == '^' {
            chars.next_if_eq(&'\n');
            next = chars.next().ok_or(Unfinished)?;
        }
        plain.push(next);
    }
    Ok(plain)
}

fn split(text: &str, shell: Shell) -> Result<Vec<String>, Unfinished> {
    let mut chars = text.chars().peekable();
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    while let Some(next) = chars.next() {
        match (next, shell) {
            (' ' | '\t' | '\n' | '\u{a0}' | ';' | '&', _) => words.extend(word.take()),
            ('"', _) => double_quoted(&mut chars, word.get_or_insert_default())?,
            ('\'', Shell::Bash) => single_quoted(&mut chars, word.get_or_insert_default())?,
            ('$', Shell::Bash) if chars.next_if_eq(&'\'').is_some() => {
                dollar_quoted(&mut chars, word.get_or_insert_default())?;
            }
            ('\\', Shell::Bash) => match chars.next().ok_or(Unfinished)? {
                '\n' => {}
                escaped => word.get_or_insert_default().push(escaped),
            },
            (plain, _) => word.get_or_insert_default().push(plain),
        }
    }
    words.extend(word);
    Ok(words)
}

fn single_quoted(chars: &mut Peekable<Chars>, word: &mut String) -> Result<(), Unfinished> {
    loop {
        match chars.next().ok_or(Unfinished)? {
            '\'' => return Ok(()),
            plain => word.push(plain),
        }
    }
}

fn double_quoted(chars: &mut Peekable<Chars>, word: &mut String) -> Result<(), Unfinished> {
    loop {
        match chars.next().ok_or(Unfinished)? {
            '"' => return Ok(()),
            '\\' => word.push(chars.next_if(|next| "\"\\$`".contains(*next)).unwrap_or('\\')),
            plain => word.push(plain),
        }
    }
}

/// `$'…'`. Browsers write `\xHH` for a character below U+0100, not for a byte of UTF-8.
fn dollar_quoted(chars: &mut Peekable<Chars>, word: &mut String) -> Result<(), Unfinished> {
    loop {
        let next = match chars.next().ok_or(Unfinished)? {
            '\'' => return Ok(()),
            '\\' if chars.peek().is_some_and(|next| next.is_digit(8)) => numbered(chars, 8, 3),
            '\\' => match chars.next().ok_or(Unfinished)? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => numbered(chars, 16, 2),
                'u' => numbered(chars, 16, 4),
                'U' => numbered(chars, 16, 8),
                itself => itself,
            },
            plain => plain,
        };
        word.push(next);
    }
}

fn numbered(chars: &mut Peekable<Chars>, radix: u32, max_digits: usize) -> char {
    let digits = std::iter::from_fn(|| chars.next_if(|next| next.is_digit(radix))?.to_digit(radix));
    let number = digits.take(max_digits).fold(0, |number, digit| number * radix + digit);
    char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER)
}
