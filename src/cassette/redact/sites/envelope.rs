//! Secrets that the envelope of a message names: in headers, the query, a form or a JSON field.

use std::collections::HashSet;
use std::ops::Range;

use memchr::{memchr, memmem};

use super::super::class::Class;
use super::super::heuristics::{
    is_cursor, is_generated, is_key_material, is_number, is_password, is_stand_in, is_uuid,
};
use super::super::names::Name;
use super::super::rules::{Compiled, Meaning};
use super::super::secrets::{Secrets, looks_hidden};
use super::super::summary::Reason;
use super::super::views::unescape;
use super::patterns::is_mailbox;
use super::{Site, cookies, trim};
use crate::cassette::fields::{form_pairs, split};
use crate::cassette::json::{Kind, Node};

/// The members that carry a tool's output, and those that tie it to its call.
const TOOL_OUTPUTS: [&[u8]; 5] = [b"results", b"result", b"output", b"content", b"data"];
const CALL_IDS: [&[u8]; 4] = [b"id", b"tool_call_id", b"call_id", b"tool_use_id"];
/// Nested deeper than this, a name such as `first_name` is taken to be about someone else.
const PROFILE_DEPTH: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in super::super) enum Side {
    Request,
    Reply,
}

/// Finds the sites in one header, URL or body.
pub(in super::super) struct Envelope<'a> {
    pub rules: &'a Compiled,
    pub secrets: &'a Secrets,
    pub text: &'a [u8],
    pub side: Side,
    pub found: Vec<Site>,
    /// The values of the fields that `keep` names.
    pub kept: Vec<Range<usize>>,
}

/// What a JSON value passes on to those inside it.
#[derive(Clone, Copy, Default)]
struct Context {
    meaning: Option<Meaning>,
    /// Whether every text in it is hidden, whatever the names on the way say.
    is_private: bool,
    is_content: bool,
    is_kept: bool,
    in_list: bool,
    depth: usize,
    /// The node whose name gave the meaning, or else the first, which has no name.
    named_by: usize,
}

impl Envelope<'_> {
    /// The text is the value of the header `name`. No rule keeps a credential here.
    pub fn header(&mut self, name: &str, is_sensitive: bool) {
        let whole = 0..self.text.len();
        let words = Name::new(name.as_bytes());
        let reason = Reason::Header(name.into());
        let meaning = self.rules.meaning(&words);
        let is_credential =
            is_sensitive || self.side == Side::Request && self.rules.is_credential_header(&words);
        let class = match meaning {
            Some(Meaning::Signature) if self.side == Side::Request => Some(Class::Signature),
            Some(Meaning::Password | Meaning::Credential) => Some(Class::Credential),
            _ if is_credential => Some(Class::Credential),
            _ if self.rules.personal_headers.has(&words) => Some(Class::Identity),
            None if self.is_unknown_credential(name, &words) => Some(Class::Opaque),
            Some(Meaning::Parameter) | None => None,
            Some(meaning) => self.class(meaning, &words, self.text),
        };
        if self.rules.kept_names.has(&words) {
            self.kept.push(whole.clone());
        }
        if let Some(class) = class {
            self.secret(&words, whole, class, reason);
        }
    }

    /// Some services name the header for their key after themselves, as in `X-Honeycomb-Team`.
    fn is_unknown_credential(&self, header: &str, words: &Name) -> bool {
        let is_one_word =
            self.text.iter().all(|b| b.is_ascii_alphanumeric() || b"+/=-_.".contains(b));
        self.side == Side::Request
            && header.starts_with("x-")
            && !self.rules.plain_headers.has(words)
            && self.text.len() >= 20
            && is_one_word
            && is_generated(self.text)
    }

    /// The text is a value that the user says is secret.
    pub fn given(&mut self, name: &str) {
        let words = Name::new(name.as_bytes());
        self.secret(&words, 0..self.text.len(), Class::Credential, Reason::Given(name.into()));
    }

    /// The text is a URL.
    pub fn url(&mut self) {
        let text = self.text;
        let query = memchr(b'?', text).unwrap_or(text.len());
        if let Some(start) = memmem::find(&text[..query], b"://").filter(|_| text[0] != b'/')
            && let Some(authority) = split(text, start + 3..query, b'/').next()
            && let Some(at) = memchr::memrchr(b'@', &text[authority.clone()])
        {
            for value in split(text, authority.start..authority.start + at, b':') {
                let reason = Reason::Other("a URL's user or password");
                self.found.push(Site { value, class: Class::Credential, reason });
            }
        }
        self.form(text.len().min(query + 1)..text.len());
    }

    /// `range` of the text is a query or a form.
    pub fn form(&mut self, range: Range<usize>) {
        for (name, value) in form_pairs(self.text, range) {
            self.parameter(&name, value);
        }
    }

    /// A value in a query, a form or a multipart body.
    pub fn parameter(&mut self, name: &[u8], value: Range<usize>) {
        let words = Name::new(name);
        if self.rules.kept_names.has(&words) {
            self.kept.push(value.clone());
        }
        let meaning = match self.rules.meaning(&words) {
            Some(Meaning::Parameter) => Some(Meaning::Suspect),
            meaning => meaning,
        };
        self.field(meaning, &words, name, value);
    }

    /// The text holds JSON. With `is_private`, every string in it is the account holder's own.
    pub fn json(&mut self, nodes: &[Node], is_private: bool) {
        let text = self.text;
        let is_private_call = self.private_calls(nodes);
        let meaning = is_private.then_some(Meaning::Private);
        let root = Context { meaning, is_private, ..Context::default() };
        let mut contexts: Vec<Context> = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let Some(parent) = node.parent() else {
                contexts.push(root);
                continue;
            };
            let mut context = contexts[parent];
            let words = Name::new(node.key(text)).inside(nodes[parent].key(text));
            if nodes[parent].kind == Kind::Array {
                context.in_list = true;
            } else {
                context = self.member(context, index, node, &words);
            }
            if is_private_call[parent] && TOOL_OUTPUTS.contains(&node.key(text)) {
                context.meaning = Some(Meaning::Private);
                context.named_by = index;
            }
            context.is_private |= context.meaning == Some(Meaning::Private);
            contexts.push(context);

            let value = &text[node.value()];
            let is_hideable = match node.kind {
                Kind::String => !(is_private && is_flight_reference(value)),
                Kind::Number => {
                    is_number(value)
                        && value.len() >= 4
                        && !matches!(context.meaning, Some(Meaning::Private | Meaning::Suspect))
                }
                Kind::Literal | Kind::Object | Kind::Array => false,
            };
            if is_hideable {
                if context.is_kept {
                    self.kept.push(node.value());
                }
                let name = nodes[context.named_by].key(text);
                let is_named = self.field(context.meaning, &words, name, node.value());
                if !is_named && context.is_private && node.kind == Kind::String {
                    self.field(Some(Meaning::Private), &words, name, node.value());
                }
            }
        }
    }

    /// The context of an object's member, given the object's own.
    fn member(&self, object: Context, index: usize, node: &Node, name: &Name) -> Context {
        use Meaning::{
            Credential, Harmless, Key, Parameter, Password, Private, Profile, Signature, Suspect,
        };

        let is_turn_list = node.kind == Kind::Array && (name.is("input") || name.is("output"));
        let mut context = Context {
            is_content: object.is_content || is_turn_list || self.rules.content.has(name),
            is_kept: object.is_kept || self.rules.kept_names.has(name),
            depth: object.depth + 1,
            ..object
        };
        let counts = !context.is_content || self.rules.users_names.has(name);
        let own = counts.then(|| self.rules.meaning(name)).flatten();
        let is_about_holder = !context.in_list && context.depth <= PROFILE_DEPTH;
        context.meaning = match (own, object.meaning) {
            // As in `{"secret": {"value": …}}`.
            (None | Some(Parameter), Some(Password | Credential | Suspect))
                if name.is("value") || name.is("key") =>
            {
                Some(Suspect)
            }
            (None | Some(Harmless | Parameter | Suspect | Key | Signature), _)
                if object.is_private =>
            {
                return Context { meaning: Some(Private), ..context };
            }
            (Some(Profile), _) if !is_about_holder && !object.is_private => None,
            _ => own,
        };
        Context { named_by: index, ..context }
    }

    /// Adds a field's site, and says whether its value is what its `meaning` promises.
    fn field(
        &mut self,
        meaning: Option<Meaning>,
        words: &Name,
        name: &[u8],
        value: Range<usize>,
    ) -> bool {
        let Some(meaning) = meaning else { return false };
        let Some(class) = self.class(meaning, words, &unescape(&self.text[value.clone()])) else {
            return false;
        };
        if class.is_personal() || !self.rules.kept_exactly.has(words) {
            let reason = if name.is_empty() {
                Reason::Other("a private reply")
            } else {
                Reason::field(name)
            };
            self.secret(words, value, class, reason);
        }
        true
    }

    /// What `value` is, under a name with this `meaning`.
    fn class(&self, meaning: Meaning, name: &Name, value: &[u8]) -> Option<Class> {
        let is_sent = self.side == Side::Request;
        let is_known = self.secrets.is_credential(value);
        let is_link =
            [&b"http://"[..], b"https://", b"arn:"].iter().any(|start| value.starts_with(start));
        let is_secret = match meaning {
            // A reply also uses these names for labels, errors and schemas.
            Meaning::Password | Meaning::Credential => {
                let is_header = name.ends_with("cookie") || name.ends_with("authorization");
                let is_text = !is_header && value.contains(&b' ') && !is_password(value);
                is_sent || is_known || !(is_text || is_link || is_stand_in(value))
            }
            Meaning::Suspect if name.is("token") => {
                (is_sent || is_known || is_password(value)) && !is_cursor(value)
            }
            Meaning::Suspect => is_generated(value) && !is_link,
            Meaning::Key => is_key_material(value),
            Meaning::Signature => {
                let is_word = value.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b' ');
                is_sent && (is_generated(value) || !is_word && !value.contains(&b'\n'))
            }
            Meaning::Identity | Meaning::Profile => {
                let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
                if name.contains("mail") {
                    memchr(b'@', value).is_some_and(|at| is_mailbox(&value[..at]))
                } else if name.contains("phone") || name.contains("mobile") {
                    digits >= 7 && !value.iter().any(u8::is_ascii_lowercase)
                } else if name.is("uid") && !is_sent {
                    // Many services use this name for the id of any object.
                    is_number(value)
                } else {
                    !is_stand_in(value)
                }
            }
            Meaning::Private => true,
            Meaning::Harmless | Meaning::Parameter => return None,
        };
        let class = match meaning {
            Meaning::Signature => Class::Signature,
            Meaning::Identity | Meaning::Profile => Class::Identity,
            Meaning::Private => Class::Private,
            _ => Class::Credential,
        };
        (is_secret || self.rules.users_names.has(name)).then_some(class)
    }

    /// A secret header or field. Of cookies and credentials, the names and the scheme stay.
    fn secret(&mut self, name: &Name, value: Range<usize>, class: Class, reason: Reason) {
        let text = &self.text[value.clone()];
        if name.ends_with("cookie") && text.contains(&b'=') {
            self.found.extend(cookies(self.text, value, name));
            return;
        }
        let scheme = memchr(b' ', text).filter(|&space| {
            name.ends_with("authorization")
                && text[..space].iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
        });
        let value = match (scheme, &reason) {
            (None, Reason::Field(_)) => value,
            _ => trim(self.text, value.start + scheme.unwrap_or(0)..value.end),
        };
        let is_list =
            matches!(reason, Reason::Header(_)) && self.text[value.clone()].contains(&b',');
        let class = if is_list { self.parameter_list(value.clone(), class) } else { Some(class) };
        self.found.extend(class.map(|class| Site { value, class, reason }));
    }

    /// The headers of AWS, OAuth 1 and Digest list parameters, one of which signs the request.
    /// Returns the class of the whole `list`, unless each of its values is a placeholder already.
    fn parameter_list(&mut self, list: Range<usize>, mut class: Class) -> Option<Class> {
        let mut is_hidden = true;
        for pair in split(self.text, list, b',') {
            let equals = memchr(b'=', &self.text[pair.clone()]).map(|at| pair.start + at);
            let name = self.text[pair.start..equals.unwrap_or(pair.start)].trim_ascii();
            let value = trim(self.text, equals.map_or(pair.start, |at| at + 1)..pair.end);
            if name == b"nonce" || self.rules.meaning(&Name::new(name)) == Some(Meaning::Signature)
            {
                class = Class::Signature;
            }
            is_hidden &= looks_hidden(&unescape(&self.text[value.clone()]));
            self.parameter(name, value);
        }
        (!is_hidden).then_some(class)
    }

    /// Which objects are about a private tool: they name it, or have the id of a call that did.
    fn private_calls(&self, nodes: &[Node]) -> Vec<bool> {
        let text = self.text;
        let mut is_private = vec![false; nodes.len()];
        let names_tool = |node: &&Node| {
            self.rules.lists.tools.iter().any(|tool| tool.as_bytes() == &text[node.value()])
        };
        for parent in nodes.iter().filter(names_tool).filter_map(Node::parent) {
            is_private[parent] = true;
            let is_function = nodes[parent].key(text) == b"function";
            if let Some(call) = nodes[parent].parent().filter(|_| is_function) {
                is_private[call] = true;
            }
        }
        if is_private.contains(&true) {
            let is_id =
                |node: &&Node| CALL_IDS.contains(&node.key(text)) && node.kind == Kind::String;
            let ids = nodes.iter().filter(is_id);
            let ids = ids.filter_map(|node| Some((node.parent()?, &text[node.value()])));
            let calls: HashSet<_> =
                ids.clone().filter_map(|(object, id)| is_private[object].then_some(id)).collect();
            for (object, _) in ids.filter(|(_, id)| calls.contains(id)) {
                is_private[object] = true;
            }
        }
        is_private
    }

    /// The text rows of a private reply in React's flight format, such as `3:T5,Hello`.
    pub fn rows(&mut self) {
        for line in split(self.text, 0..self.text.len(), b'\n') {
            let text = &self.text[line.clone()];
            let id = memchr(b':', text).filter(|&at| text[..at].iter().all(u8::is_ascii_hexdigit));
            let start = id.map_or(0, |at| at + 1);
            let is_json =
                |at: &usize| text[*at..].starts_with(b"{\"") || text[*at..].starts_with(b"[");
            let end = (start..text.len()).find(is_json).unwrap_or(text.len());
            let value = trim(self.text, line.start + start..line.start + end);
            // A row that is one UUID is a session just made, whose id the flow goes on to use.
            if value.len() > 2 && !is_uuid(&self.text[value.clone()]) {
                let reason = Reason::Other("a private reply");
                self.found.push(Site { value, class: Class::Private, reason });
            }
        }
    }
}

/// React's flight format refers to its rows as `$1` or `$@1`, and doubles a text's own first `$`.
fn is_flight_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'$');
    value.len() < 16 && value.strip_prefix(b"$").is_some_and(is_name)
}
