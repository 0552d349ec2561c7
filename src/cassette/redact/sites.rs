//! The places where a rule says that a secret stands: named values, parameters and patterns.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::{memchr, memchr_iter, memmem};
use regex::bytes::Regex;

use super::rules::{Class, Compiled, Meaning};
use super::tokens;
use crate::cassette::json::{Kind, Node};

/// A value that a rule marks as secret.
pub(super) struct Site<'a> {
    pub value: Range<usize>,
    pub class: Class,
    /// For a person: "the field", and its name.
    pub what: (&'a str, &'a [u8]),
}

impl Site<'_> {
    /// If this is an e-mail address, its part up to and including the `@`.
    pub fn mailbox(&self, text: &[u8]) -> Option<Range<usize>> {
        let at = (self.what.0 == ADDRESS).then(|| memchr(b'@', &text[self.value.clone()]))??;
        Some(self.value.start..self.value.start + at + 1)
    }
}

/// The built-in patterns that find who the user is. Every other finds a credential.
const ADDRESS: &str = "an e-mail address";
const PHONE: &str = "a phone number";

/// The members that carry a tool's output.
const TOOL_OUTPUTS: [&[u8]; 5] = [b"results", b"result", b"output", b"content", b"data"];

const CALL_IDS: [&[u8]; 4] = [b"id", b"tool_call_id", b"call_id", b"tool_use_id"];

/// Finds the sites in one text.
pub(super) struct Sites<'a> {
    pub rules: &'a Compiled,
    pub text: &'a [u8],
    pub found: Vec<Site<'a>>,
}

impl<'a> Sites<'a> {
    /// A secret header or field. Of cookies and credentials, the names and the scheme stay.
    pub fn named(&mut self, what: (&'a str, &'a [u8]), value: Range<usize>, class: Class) {
        let (name, text) = (what.1.to_ascii_lowercase(), &self.text[value.clone()]);
        let is_pair = |part: &[u8]| memchr(b'=', part).is_some_and(|at| at + 2 < part.len());
        if name.ends_with(b"cookie") && text.contains(&b'=') {
            let count = if name.starts_with(b"set") { 1 } else { usize::MAX };
            self.split(value, b';').take(count).for_each(|cookie| self.pair("the cookie", cookie));
        } else if text.contains(&b',') && text.split(|&byte| byte == b',').all(is_pair) {
            self.split(value, b',').for_each(|pair| self.pair("the parameter", pair));
        } else {
            let scheme = memchr(b' ', text).filter(|&space| {
                name.ends_with(b"authorization")
                    && text[..space].iter().all(u8::is_ascii_alphabetic)
            });
            let value = self.trim(value.start + scheme.unwrap_or(0)..value.end);
            self.found.push(Site { value, class, what });
        }
    }

    /// `name=value`, where the value is always hidden and the name says how secret it is.
    fn pair(&mut self, kind: &'a str, pair: Range<usize>) {
        let equals = memchr(b'=', &self.text[pair.clone()]).map(|at| pair.start + at);
        let name = &self.text[self.trim(pair.start..equals.unwrap_or(pair.start))];
        let value = self.trim(equals.map_or(pair.start, |at| at + 1)..pair.end);
        let lower = name.to_ascii_lowercase();
        let is_login = ["sid", "sess", "auth", "csrf", "token"]
            .iter()
            .any(|word| memmem::find(&lower, word.as_bytes()).is_some());
        let guess = match is_login || is_opaque(&self.text[value.clone()]) {
            true => Class::Credential,
            false => Class::Private,
        };
        let class = self.rules.class(name).unwrap_or(guess);
        self.found.push(Site { value, class, what: (kind, name) });
    }

    /// The JSON values that are secret by their name or their parent's. Says which nodes they are.
    pub fn fields(&mut self, nodes: &[Node], root: Option<Class>) -> Vec<bool> {
        let text = self.text;
        let ran_private_tool = self.private_calls(nodes);
        let pieces_of_text = tokens::pieces_of_text(text, nodes);
        // What each node passes to its children, and the name of the object that holds it.
        let mut contexts: Vec<(Option<Meaning>, &[u8])> = Vec::with_capacity(nodes.len());
        let mut hidden = vec![false; nodes.len()];
        for (index, (node, hidden)) in nodes.iter().zip(&mut hidden).enumerate() {
            let key = node.key(text);
            let Some(parent) = node.parent() else {
                contexts.push((root.map(Meaning::Secret), b""));
                continue;
            };
            let (inherited, owner) = match (nodes[parent].kind, contexts[parent]) {
                (Kind::Array, context) => context,
                (_, (inherited, _)) => (inherited, nodes[parent].key(text)),
            };
            let own = match nodes[parent].kind {
                _ if inherited == Some(Meaning::Keep) => None,
                Kind::Array => None,
                _ if pieces_of_text.contains(&index) => None,
                // In a JSON Schema, `properties.password` describes a field and holds none.
                _ if owner == b"properties" && node.kind == Kind::Object => None,
                _ if ran_private_tool[parent] && TOOL_OUTPUTS.contains(&key) => {
                    Some(Meaning::Secret(Class::Private))
                }
                _ => (self.rules.meanings(owner, key))
                    .find(|meaning| matches!(meaning, Meaning::Keep | Meaning::Secret(_))),
            };
            let meaning = match (own.or(inherited), node.kind) {
                (Some(Meaning::Secret(_)), Kind::Object) => Some(Meaning::Secret(Class::Private)),
                (meaning, _) => meaning,
            };
            contexts.push((meaning, owner));
            let (Some(Meaning::Secret(class)), value) = (meaning, &text[node.value()]) else {
                continue;
            };
            *hidden = match node.kind {
                // React's flight format refers to its rows as `$1`.
                Kind::String => root.is_none() || !(value.starts_with(b"$") && value.len() < 16),
                Kind::Number if class == Class::Private => false,
                Kind::Number => value.len() >= 4 && value.iter().all(u8::is_ascii_digit),
                Kind::Object | Kind::Array | Kind::Literal => false,
            };
            if *hidden {
                self.named(("the field", key), node.value(), class);
            }
        }
        hidden
    }

    /// Which objects are about a private tool: they name it, or have the id of a call that did.
    fn private_calls(&self, nodes: &[Node]) -> Vec<bool> {
        let (text, mut private) = (self.text, vec![false; nodes.len()]);
        let is_tool = |node: &&Node| {
            self.rules
                .lists
                .tools
                .iter()
                .any(|tool| node.kind == Kind::String && *tool == node.string(text))
        };
        for parent in nodes.iter().filter(is_tool).filter_map(Node::parent) {
            private[parent] = true;
            if let Some(call) =
                nodes[parent].parent().filter(|_| nodes[parent].key(text) == b"function")
            {
                private[call] = true;
            }
        }
        if private.contains(&true) {
            let ids = nodes
                .iter()
                .filter(|node| CALL_IDS.contains(&node.key(text)) && node.kind == Kind::String);
            let ids = ids.filter_map(|node| Some((node.parent()?, &text[node.value()])));
            let calls: HashSet<_> = ids.clone().filter(|id| private[id.0]).map(|id| id.1).collect();
            ids.filter(|id| calls.contains(id.1)).for_each(|id| private[id.0] = true);
        }
        private
    }

    /// The secret elements of XML, and the secret inputs and `meta` tags of HTML.
    pub fn markup(&mut self) {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            let element = r"<([\w:.-]+)>([^<]+)</";
            let tag =
                r#"name=["']([\w.-]+)["'](?:>([^<]+)</|[^<>]*?\s(?:value|content)=["']([^"'<>]+))"#;
            Regex::new(&format!("(?-u){element}|{tag}")).expect("the pattern compiles")
        });
        for found in NAMED.captures_iter(self.text) {
            let mut groups = found.iter().skip(1).flatten();
            if let (Some(name), Some(value)) = (groups.next(), groups.next())
                && let Some(class) = self.rules.class(name.as_bytes())
            {
                self.named(("the element", name.as_bytes()), value.range(), class);
            }
        }
    }

    /// The text rows of a private reply that is not JSON, such as `3:T5,Hello`.
    pub fn rows(&mut self) {
        for line in self.split(0..self.text.len(), b'\n') {
            let text = &self.text[line.clone()];
            let id = memchr(b':', text).filter(|&at| text[..at].iter().all(u8::is_ascii_hexdigit));
            let start = id.map_or(0, |at| at + 1);
            let is_json =
                |at: &usize| text[*at..].starts_with(b"{\"") || text[*at..].starts_with(b"[");
            let end = (start..text.len()).find(is_json).unwrap_or(text.len());
            let value = self.trim(line.start + start..line.start + end);
            // A row that is one UUID is a session just made, whose id the flow goes on to use.
            if value.len() > 2 && uuid::Uuid::try_parse_ascii(&self.text[value.clone()]).is_err() {
                self.found.push(Site {
                    value,
                    class: Class::Private,
                    what: ("a private reply", b""),
                });
            }
        }
    }

    /// `name=value` in a URL, a form or a sentence.
    pub fn parameters(&mut self) {
        let text = self.text;
        let (mut value_end, mut query_end) = (0, 0);
        for equals in memchr_iter(b'=', text) {
            let is_name = |it: &&u8| it.is_ascii_alphanumeric() || b"-_.[]".contains(it);
            let start = equals - text[..equals].iter().rev().take(64).take_while(is_name).count();
            if start == equals || start < value_end {
                continue;
            }
            let name = &text[start..equals];
            let Some(meaning) = self.rules.meanings(b"", name).next() else { continue };
            let in_url = text[..start].last().is_none_or(|it| b"?&#".contains(it));
            let ends = |it: &u8| ends_url(it) || *it == b'&' || !in_url && b";,'()".contains(it);
            let length = text[equals + 1..].iter().take_while(|it| !ends(it)).count();
            let value = equals + 1..self.before_closing(equals + 1..equals + 1 + length);
            value_end = equals + 1 + length;
            let looks_secret = is_opaque(&text[value.clone()]);
            let class = match meaning {
                Meaning::Signature if in_url => {
                    query_end = self.signed_query(query_end, start).max(query_end);
                    Class::Credential
                }
                Meaning::Parameter if in_url && looks_secret => Class::Credential,
                Meaning::Secret(Class::Private) | Meaning::Keep | Meaning::Parameter => continue,
                // Outside a URL this is often source code, as in `token=read_token()`.
                _ if !in_url && !looks_secret => continue,
                Meaning::Signature => Class::Credential,
                Meaning::Secret(class) => class,
            };
            self.found.push(Site { value, class, what: ("the parameter", name) });
        }
    }

    /// Hides every value of the presigned query around `at`, and returns its end.
    fn signed_query(&mut self, done: usize, at: usize) -> usize {
        let Some(before) = self.text.get(done..at) else { return done };
        let start = at - before.iter().rev().take_while(|it| !ends_url(it) && **it != b'?').count();
        let end = at + self.text[at..].iter().take_while(|it| !ends_url(it)).count();
        if self.text[..start].ends_with(b"?") {
            for pair in self.split(start..self.before_closing(start..end), b'&') {
                let Some(equals) = memchr(b'=', &self.text[pair.clone()]) else { continue };
                let what = ("the presigned parameter", &self.text[pair.start..][..equals]);
                let value = pair.start + equals + 1..pair.end;
                self.found.push(Site { value, class: Class::Private, what });
            }
        }
        end
    }

    /// The end of a URL, without the bracket or quote that closes it in a sentence or in code.
    fn before_closing(&self, url: Range<usize>) -> usize {
        let is_punctuation = |at: &usize| b")',.;:".contains(&self.text[*at]);
        let trailing = url.clone().rev().take_while(is_punctuation);
        trailing.filter(|&at| b")'".contains(&self.text[at])).last().unwrap_or(url.end)
    }

    /// The secret fields of a multipart form.
    pub fn parts(&mut self) {
        const NAME: &[u8] = b"; name=\"";
        let (text, mut done) = (self.text, 0);
        for start in memmem::find_iter(text, NAME).map(|at| at + NAME.len()) {
            let head = &text[start..text.len().min(start + 256)];
            let name = &head[..memchr(b'"', head).unwrap_or(0)];
            if start >= done
                && let (Some(class), Some(gap)) =
                    (self.rules.class(name), memmem::find(head, b"\r\n\r\n"))
            {
                let value = start + gap + 4;
                done =
                    memmem::find(&text[value..], b"\r\n--").map_or(text.len(), |end| value + end);
                self.found.push(Site { value: value..done, class, what: ("the field", name) });
            }
        }
    }

    /// Text that looks like a secret. A pattern with groups marks those, and otherwise its match.
    pub fn patterns(&mut self) {
        if !self.rules.any_pattern.is_match(self.text) {
            return;
        }
        let first = self.found.len();
        for (name, pattern) in &self.rules.patterns {
            let is_personal = [ADDRESS, PHONE].contains(&name.as_str());
            let class = if is_personal { Class::Identity } else { Class::Credential };
            for found in pattern.captures_iter(self.text) {
                let groups = found.iter().skip(usize::from(found.len() > 1)).flatten();
                let what = (name.as_str(), &b""[..]);
                self.found.extend(groups.map(|group| Site { value: group.range(), class, what }));
            }
        }
        // `logo@2x.png` and `https://me:password@host.org` only look like addresses.
        let text = self.text;
        let ends: HashSet<_> = self.found[first..].iter().map(|site| site.value.end).collect();
        self.found.retain(|site| {
            let value = &text[site.value.clone()];
            let Some(mailbox) = site.mailbox(text) else { return true };
            let is_file = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css"]
                .iter()
                .any(|extension| value.ends_with(extension.as_bytes()));
            let before = &text[site.value.start.saturating_sub(256)..site.value.start];
            let in_url = before.rsplit(ends_url).next().is_some_and(|word| {
                memmem::rfind(word, b"://")
                    .is_some_and(|scheme| !word[scheme + 3..].contains(&b'/'))
            });
            !(is_file || in_url && ends.contains(&(mailbox.end - 1)))
        });
    }

    fn split(&self, range: Range<usize>, at: u8) -> impl Iterator<Item = Range<usize>> + use<'a> {
        self.text[range.clone()].split(move |&byte| byte == at).scan(range.start, |start, part| {
            let range = *start..*start + part.len();
            *start = range.end + 1;
            Some(range)
        })
    }

    /// `range` without the spaces and quotes around it.
    fn trim(&self, range: Range<usize>) -> Range<usize> {
        let text = &self.text[range.clone()];
        let is_padding = |it: &&u8| it.is_ascii_whitespace() || **it == b'"';
        let start = text.iter().take_while(is_padding).count();
        let mut end = text.len() - text[start..].iter().rev().take_while(is_padding).count();
        // The quote of `\"` belongs to its escape.
        end += usize::from(end < text.len() && text[..end].ends_with(b"\\"));
        range.start + start..range.start + end
    }
}

fn ends_url(byte: &u8) -> bool {
    *byte <= b' ' || b"\"<>\\`#".contains(byte)
}

/// Whether `value` looks generated, unlike a word, a setting or a small number.
pub(super) fn is_opaque(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_code = value.iter().all(|it| it.is_ascii_alphabetic() || b"_.[]{}$".contains(it))
        && has(|it| b"_.".contains(it));
    value.len() >= 16 && !is_code
        || value.len() >= 6 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
}
