//! Credentials that content names: `API_TOKEN = "…"`, `password: …`, `--key …`, `<Secret>…`.
//!
//! Source code and prose use the same names, so the value must look like a credential as well.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::super::class::Class;
use super::super::heuristics::{
    is_cursor, is_generated, is_key_material, is_password, is_strong_password, is_template,
};
use super::super::names::Name;
use super::super::rules::{Compiled, Meaning, own_regex};
use super::super::summary::Reason;
use super::{Site, cookies};

const LONGEST_NAME: usize = 64;
/// The most that may lie between a name and its value.
const LONGEST_SEPARATOR: usize = 256;
const LONGEST_VALUE: usize = 8 << 10;

/// What leads from a name to its value, in configuration, code, markup and prose.
static EXPLICIT_SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    let separators = [
        // A type may come between, as in `KEY: str = "…"`.
        r#":[ \t]*[&\w\[\]]+[ \t]+=[ \t]+"#,
        r#"["'`\]*]{0,3}[ \t]*(?:=>|[:?=]?==?|:|：)\*{0,2}[ \t]*(?:[|>]-?\r?\n\s*)?"#,
        r#"</key>\s*<string>|["']?(?: [\w:]+="[^"<>]*")*>\s*(?:<!\[CDATA\[)?"#,
        r#"[`*]{0,2} \| +"#,
        r#"(?: (?:for|to|on|of)(?: [\w.-]+){1,4})? (?:is now|is|was):? +|(?:是|为)(?::|：)? *"#,
    ];
    own_regex(&format!("^(?:{})", separators.join("|")))
});
/// The same for a name that is itself a value, as in `name="csrf" value="…"`.
static VALUE_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| own_regex(r#"^[^<>{}]{1,80}?\b(?i:value|content)["']?[ \t]*[:=][ \t]*"#));
static NAME_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| own_regex(r#"(?i:name|key)["']?[ \t]*[:=][ \t]*["']?$"#));
/// A flag and its value, or a call's arguments. Any two words or items of a list look the same.
static LOOSE_SEPARATOR: LazyLock<Regex> =
    LazyLock::new(|| own_regex(r#"^(?:["'],[ \t]*["']|\(["']|["']?[ \t]+(?:to +)?)"#));
/// What follows a value in a form, such as `&user=`.
static NEXT_PARAMETER: LazyLock<Regex> = LazyLock::new(|| own_regex("^&[a-z_]{2,64}="));
/// What a value may start with, and is no part of the secret.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    own_regex(
        r#"^(?:[bfru@]?["'`]{1,3})?(?i:(?:bearer|basic|token|bot|apikey|api-key|key|oauth) +)?"#,
    )
});

/// Adds the sites in `text`, which has no escapes left.
pub(in super::super) fn find(rules: &Compiled, text: &[u8], found: &mut Vec<Site>) {
    let mut at = 0;
    while let Some(word) = rules.credential_words.find_at(text, at) {
        let name = name_around(text, word.range());
        at = name.end;
        let Some((words, meaning)) = meaning(rules, text, name.clone()) else { continue };
        let Some(separator) = Separator::after(text, &name) else { continue };
        let reason = Reason::field(&text[name.clone()]);
        let is_secret = |site: &Site| is_generated(&text[site.value.clone()]);
        if words.ends_with("cookie") && separator.is_explicit {
            let end = separator.run(text, |byte| b"\r\n\"'`({".contains(&byte));
            at = end;
            let is_login = |site: &Site| {
                site.class == Class::Credential && is_password(&text[site.value.clone()])
            };
            let all = cookies(text, separator.start..end, &words);
            // A script that handles cookies has operators and lists where their values would be.
            let is_code = |site: &Site| {
                let value = &text[site.value.clone()];
                value.iter().any(|byte| b",)!?[".contains(byte)) || is_variable(value)
            };
            found.extend(all.filter(|site| (is_secret(site) || is_login(site)) && !is_code(site)));
        } else if let Some(value) = separator.secret(text, &name, meaning) {
            at = value.end;
            let class =
                if meaning == Meaning::Signature { Class::Signature } else { Class::Credential };
            found.push(Site { value, class, reason });
        }
    }
}

/// The whole name of which `word` is a part.
fn name_around(text: &[u8], word: Range<usize>) -> Range<usize> {
    if !text[word.clone()].is_ascii() {
        return word;
    }
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let in_path = |byte: &&u8| in_name(byte) || **byte == b'.';
    let before = text[..word.start].iter().rev().take(LONGEST_NAME).take_while(in_path).count();
    let after = text[word.end..].iter().take(LONGEST_NAME).take_while(in_name).count();
    word.start - before..word.end + after
}

/// What the rules say of `name`, if they say that it is a credential's.
fn meaning(rules: &Compiled, text: &[u8], name: Range<usize>) -> Option<(Name, Meaning)> {
    let spelled = &text[name.clone()];
    let mut words = Name::new(spelled);
    // Prose writes `API key` as two words.
    if words.is("key") && text[..name.start].ends_with(b" ") {
        let previous = text[..name.start - 1].iter().rev().take(LONGEST_NAME);
        let length = previous.take_while(|byte| byte.is_ascii_alphabetic()).count();
        words = Name::new(&text[name.start - 1 - length..name.end]);
    }
    // In a page or a header, `sid` is as often a site's id as a session's.
    let is_parameter = in_url(text, &name) && !words.is("sid");
    let meaning = match rules.meaning(&words) {
        Some(meaning @ (Meaning::Password | Meaning::Credential | Meaning::Suspect)) => meaning,
        Some(meaning @ (Meaning::Signature | Meaning::Parameter)) if is_parameter => meaning,
        Some(Meaning::Key | Meaning::Parameter)
            if words.ends_with("key") && is_setting(text, &name) =>
        {
            Meaning::Suspect
        }
        Some(Meaning::Key) => Meaning::Key,
        _ => return None,
    };
    // The shell's working folder.
    let is_folder = spelled == b"PWD" && text[name.end..].starts_with(b"=/") || words.is("oldpwd");
    (!is_folder && !rules.kept_exactly.has(&words)).then_some((words, meaning))
}

/// Whether code or configuration assigns to `name`. Data has many keys that unlock nothing.
fn is_setting(text: &[u8], name: &Range<usize>) -> bool {
    let mut indentation = text[..name.start].iter().rev().take(LONGEST_NAME);
    let starts_line = indentation.find(|&&byte| byte != b' ').is_none_or(|&byte| byte == b'\n');
    text[name.clone()].ends_with(b"_KEY")
        || text[name.end..].starts_with(b" = ")
        || starts_line && name.len() > "key".len()
}

fn in_url(text: &[u8], name: &Range<usize>) -> bool {
    matches!(text[..name.start].last(), Some(b'?' | b'&' | b'#'))
        && text.get(name.end) == Some(&b'=')
}

/// What stands between a name and its value.
struct Separator {
    /// Where the value starts.
    start: usize,
    /// The quote that the value is in.
    quote: Option<u8>,
    /// Whether the text says that this is the name's value.
    is_explicit: bool,
}

impl Separator {
    fn after(text: &[u8], name: &Range<usize>) -> Option<Self> {
        let ahead = |at: usize| &text[at..text.len().min(at + LONGEST_SEPARATOR)];
        let is_value = || {
            let slashes = text[..name.start].iter().rev().take(LONGEST_NAME);
            let path =
                slashes.take_while(|b| b.is_ascii_alphanumeric() || b"/_-".contains(b)).count();
            NAME_ATTRIBUTE
                .is_match(&text[(name.start - path).saturating_sub(12)..name.start - path])
        };
        let rest = ahead(name.end);
        let explicit = is_value()
            .then(|| VALUE_ATTRIBUTE.find(rest))
            .flatten()
            .or_else(|| EXPLICIT_SEPARATOR.find(rest));
        let end = name.end + explicit.or_else(|| LOOSE_SEPARATOR.find(rest))?.end();
        // Two stars open Markdown's bold. More are a mask.
        let is_bold = text[end..].starts_with(b"**") && !text[end..].starts_with(b"***");
        let inside = if is_bold { end + 2 } else { end };
        let start = inside + OPENING.find(ahead(inside)).map_or(0, |opening| opening.end());
        let is_quote = |byte: &&u8| b"\"'`".contains(byte);
        let quote = text[end - 1..start].iter().rfind(is_quote).copied();
        Some(Self { start, quote, is_explicit: explicit.is_some() })
    }

    /// Where the value ends, if it runs up to a byte that `ends` it.
    fn run(&self, text: &[u8], ends: impl Fn(u8) -> bool) -> usize {
        let rest = text[self.start..].iter().take(LONGEST_VALUE);
        self.start + rest.take_while(|&&byte| !ends(byte)).count()
    }

    /// The value, if it looks like the credential that its name promises.
    fn secret(&self, text: &[u8], name: &Range<usize>, meaning: Meaning) -> Option<Range<usize>> {
        let is_password_name = meaning == Meaning::Password;
        let value = self.start..self.end(text, name, is_password_name)?;
        let spelled = &text[value.clone()];
        let is_address = spelled.windows(3).any(|three| three == b"://")
            || [&b"./"[..], b"~/", b"arn:"].iter().any(|start| spelled.starts_with(start));
        if is_address || is_template(spelled) || is_cursor(spelled) {
            return None;
        }
        let is_flag = text[name.start] == b'-';
        let is_in_url =
            in_url(text, name) && matches!(meaning, Meaning::Signature | Meaning::Credential);
        let is_secret = if meaning == Meaning::Key {
            is_key_material(spelled)
        } else if is_password_name && (self.is_explicit || is_flag)
            || is_in_url && spelled.iter().any(u8::is_ascii_digit)
        {
            is_password(spelled)
        } else {
            let shortest = if self.is_explicit { 8 } else { 16 };
            spelled.len() >= shortest && is_generated(spelled)
                || (is_password_name || meaning == Meaning::Credential)
                    && is_strong_password(spelled)
        };
        is_secret.then_some(value)
    }

    /// Where the value ends, unless it is code.
    fn end(&self, text: &[u8], name: &Range<usize>, is_password_name: bool) -> Option<usize> {
        let ends_word = |byte: u8| !byte.is_ascii_graphic() || b"\"'`".contains(&byte);
        if let Some(quote) = self.quote {
            let end = self.run(text, |byte| byte == quote || b"\"\r\n".contains(&byte));
            // In `"&password=" + encode(x) + "`, the quote closes a string and opens none.
            let is_between_strings = text[..name.start].last().is_some_and(|b| b"?&".contains(b))
                || text[self.start..end].trim_ascii_start().starts_with(b"+")
                    && text[self.start..end].trim_ascii_end().ends_with(b"+");
            return (!is_between_strings).then_some(end);
        }
        let word = self.run(text, |byte| ends_word(byte) || b",;&<>(){}[]|\\".contains(&byte));
        let mut end = word;
        let is_parameter = matches!(text[..name.start].last(), Some(b'?' | b'&' | b';'))
            || NEXT_PARAMETER.is_match(&text[word..]) && is_password(&text[self.start..word]);
        if is_password_name && !is_parameter {
            // A chosen password may hold any mark, so take what the line or the sentence has.
            let whole = self.run(text, |byte| ends_word(byte) || b",;<".contains(&byte));
            let is_code = text[self.start..whole].iter().any(|byte| b"()[]{}|".contains(byte));
            if !is_code
                || is_generated(&text[self.start..whole]) && !is_identifier(&text[self.start..word])
            {
                end = whole;
            }
        }
        // Markdown's bold, and a sentence's end, are no part of a value.
        let value = without_stops(&text[self.start..end]);
        let value = without_stops(value.strip_suffix(b"**").unwrap_or(value));
        let end = self.start + value.len();
        let is_used = end == word && matches!(text.get(word), Some(b'(' | b'['));
        (!is_used && !is_variable(value)).then_some(end)
    }
}

/// `text` without the full stops and colons at its end.
fn without_stops(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b'.' | b':'] = text {
        text = rest;
    }
    text
}

/// Whether `text` could be a name in a program, or a path of them, that a person wrote.
fn is_identifier(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_alphabetic() || b"_.$".contains(&byte))
        && !text
            .split(|byte| b"_.".contains(byte))
            .any(|word| word.len() >= 12 && is_generated(word))
}

/// Whether a value without quotes is a variable, such as `args.pw1`, `new_password2` or `!0`.
fn is_variable(text: &[u8]) -> bool {
    let is_written = |word: &[u8]| {
        word.first().is_some_and(|first| !first.is_ascii_digit())
            && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_$?!=".contains(&byte))
            && !(word.len() >= 10 && is_generated(word))
    };
    let is_path = text.contains(&b'.') && text.split(|&byte| byte == b'.').all(is_written);
    let name = Name::new(text);
    is_path || name.ends_with("password1") || name.ends_with("password2")
}
