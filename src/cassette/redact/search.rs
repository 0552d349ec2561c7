//! Looks for secrets in one header, URL or body, through every layer of encoding.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use http::HeaderMap;
use regex::bytes::Regex;

use super::class::Class;
use super::rules::{Compiled, own_regex};
use super::secrets::Secrets;
use super::sites::envelope::{Envelope, Side};
use super::sites::{Site, assignments, patterns};
use super::summary::Reason;
use super::views::{self, Base64, Edit, Joined, MAX_DEPTH, Unescaped};
use crate::cassette::{SecretKind, fields, has_media_type, json, without_bom};
use crate::sse;

/// In binary data, a shorter stretch of printable UTF-8, or a shorter secret, is taken for chance.
const SHORTEST_TEXT: usize = 16;
const SHORTEST_IN_BINARY: usize = 8;
/// A longer run of base64 is a file, and starts where the run starts.
const LONGEST_EMBEDDED: usize = 4096;
/// How zip and PNG files start. They hold checksums of their own, which an edit would break.
const CHECKSUMMED_FORMATS: [&[u8]; 2] = [b"PK\x03\x04", b"\x89PNG"];

/// What kind of text is being searched.
#[derive(Clone, Copy)]
pub(super) enum TrafficPart<'a> {
    Url,
    Header {
        name: &'a str,
        is_sensitive: bool,
    },
    /// A body with these headers, or any other text with none.
    Body(&'a HeaderMap),
    /// A value that is known to be secret, and the name that says what it is.
    Given(&'a str),
    /// A reply that is one secret.
    SecretReply,
    /// A reply in which every text is the account holder's own.
    PrivateReply,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Apply the rules. The edits show where the secrets are, and change nothing.
    Learn,
    /// Apply the rules, and look for every secret that was learnt.
    Hide,
}

/// What becomes of the personal values that a search finds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Personal {
    Hide,
    /// They stay, here and everywhere.
    Keep,
    /// They are not looked for here.
    Ignore,
}

pub(super) struct Search<'a> {
    /// With none, only the secrets already known are found.
    pub rules: Option<&'a Compiled>,
    pub secrets: &'a mut Secrets,
    pub goal: Goal,
    pub side: Side,
    pub personal: Personal,
}

impl Search<'_> {
    /// Learns the secrets in `text`, and returns the edits that hide them.
    pub fn run(&mut self, text: &[u8], part: TrafficPart<'_>) -> Vec<Edit> {
        let headers = if let TrafficPart::Body(headers) = part { Some(headers) } else { None };
        let nodes = match part {
            TrafficPart::Body(headers) => data_nodes(headers, text),
            TrafficPart::SecretReply | TrafficPart::PrivateReply => json::nodes(text),
            TrafficPart::Url | TrafficPart::Header { .. } | TrafficPart::Given(_) => Vec::new(),
        };
        let form_parts =
            headers.and_then(|headers| fields::parts(headers, text)).unwrap_or_default();
        let sites = self.envelope(text, part, &nodes, &form_parts);
        let whole_values: HashSet<_> = sites.iter().map(|site| site.value.start).collect();
        // A password in prose may hold an `&`, but one that starts a form ends there.
        let first_field_end = headers
            .filter(|headers| fields::is_form(headers))
            .and_then(|_| memchr::memchr(b'&', text))
            .filter(|&end| sites.iter().any(|site| site.value.end == end));
        let mut edits = Vec::new();
        self.learn(text, sites, &mut edits);

        let joined = Joined::all(text, &nodes, &whole_values);
        drop(nodes);
        let rest = self.deltas(text, joined, &mut edits);
        if headers.is_some_and(|headers| has_media_type(headers, "text/")) {
            edits.extend(self.text(&rest, 0));
            return edits;
        }
        // Each part of a multipart body is text or binary by itself.
        let bounds = form_parts
            .iter()
            .flat_map(|form_part| [form_part.content.start, form_part.content.end]);
        let mut start = 0;
        for end in bounds.chain(first_field_end).chain([text.len()]) {
            let found = self.bytes(&rest[start..end], 0);
            edits.extend(found.into_iter().map(|edit| edit.moved(start)));
            start = end;
        }
        edits
    }

    fn envelope(
        &mut self,
        text: &[u8],
        part: TrafficPart<'_>,
        nodes: &[json::Node],
        form_parts: &[crate::cassette::multipart::Part<'_>],
    ) -> Vec<Site> {
        let Some(rules) = self.rules else { return Vec::new() };
        let mut envelope = Envelope {
            rules,
            secrets: self.secrets,
            text,
            side: self.side,
            found: Vec::new(),
            kept: Vec::new(),
        };
        let is_json = matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
        match part {
            TrafficPart::Url => envelope.url(),
            TrafficPart::Header { name, is_sensitive } => envelope.header(name, is_sensitive),
            TrafficPart::Given(name) => envelope.given(name),
            TrafficPart::Body(headers) if fields::is_form(headers) && !is_json => {
                envelope.form(0..text.len())
            }
            TrafficPart::Body(_) => envelope.json(nodes, false),
            TrafficPart::SecretReply | TrafficPart::PrivateReply if is_json => {
                envelope.json(nodes, true)
            }
            TrafficPart::SecretReply => envelope.given("a secret reply"),
            TrafficPart::PrivateReply => {
                envelope.rows();
                envelope.json(nodes, true);
            }
        }
        for form_part in form_parts.iter().filter(|form_part| form_part.filename.is_none()) {
            let name = form_part.name.unwrap_or_default();
            envelope.parameter(name.as_bytes(), form_part.content.clone());
        }
        let Envelope { mut found, kept, .. } = envelope;
        if matches!(part, TrafficPart::SecretReply) {
            found.iter_mut().for_each(|site| site.class = Class::Credential);
        }
        self.keep(text, &found, &kept);
        if let TrafficPart::Header { name, .. } = part
            && let Some((scheme, login)) = text.split_at_checked("basic ".len())
            && scheme.eq_ignore_ascii_case(b"basic ")
            && let Some(password) = patterns::basic_password(login)
        {
            // It may also turn up in plain text.
            self.secrets.learn(&password, Class::Credential, &Reason::Header(name.into()));
        }
        found
    }

    /// Spares the personal values in the `kept` ranges of `text`.
    fn keep(&mut self, text: &[u8], sites: &[Site], kept: &[Range<usize>]) {
        let usual = std::mem::replace(&mut self.personal, Personal::Keep);
        let goal = std::mem::replace(&mut self.goal, Goal::Learn);
        let starts: HashSet<_> = kept.iter().map(|range| range.start).collect();
        for site in sites.iter().filter(|site| starts.contains(&site.value.start)) {
            self.learn_site(text, site);
        }
        for range in kept {
            self.text(&text[range.clone()], 0);
        }
        self.personal = usual;
        self.goal = goal;
    }

    /// Searches the joined fields of a stream, and returns the text without what was found.
    ///
    /// Each delta is also searched alone afterwards, since the deltas may be unrelated. What was
    /// found here is starred out first, so that a fragment of it is not taken for a new secret.
    fn deltas<'t>(
        &mut self,
        text: &'t [u8],
        joined: Vec<Joined>,
        edits: &mut Vec<Edit>,
    ) -> Cow<'t, [u8]> {
        let mut rest = Cow::Borrowed(text);
        for view in joined {
            for edit in self.text(&view.text, 1).into_iter().flat_map(|edit| view.encode(edit)) {
                rest.to_mut()[edit.span()].fill(b'*');
                edits.push(edit);
            }
        }
        rest
    }

    /// Bytes that may be text, a binary file, or text among binary data.
    fn bytes(&mut self, bytes: &[u8], depth: usize) -> Vec<Edit> {
        // A body that was cut may end inside a character.
        let is_binary = str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some());
        if !is_binary {
            return self.text(bytes, depth);
        }
        let usual = self.personal;
        if CHECKSUMMED_FORMATS.iter().any(|start| bytes.starts_with(start)) {
            self.personal = Personal::Ignore;
        }
        let mut edits = Vec::new();
        self.seek(bytes, SHORTEST_IN_BINARY, &mut edits);
        // Base64 that was decoded from a guessed offset may start with a few bytes of noise, which
        // leaves less of its text.
        let shortest =
            if depth > 0 && bytes.len() < 64 { SHORTEST_TEXT * 3 / 4 } else { SHORTEST_TEXT };
        let mut at = 0;
        for stretch in bytes.utf8_chunks() {
            let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
            for text in stretch.valid().as_bytes().split_inclusive(is_control) {
                if text.len() >= shortest {
                    edits.extend(self.text(text, depth + 1).into_iter().map(|edit| edit.moved(at)));
                }
                at += text.len();
            }
            at += stretch.invalid().len();
        }
        self.personal = usual;
        // Anthropic signs the organisation's id into the thinking that a client has to send back.
        edits.retain(|edit| {
            let is_from_header =
                matches!(self.secrets.get_mut(edit.secret).reason, Reason::Header(_));
            !(is_from_header && edit.kind == SecretKind::Personal)
        });
        edits
    }

    fn text(&mut self, text: &[u8], depth: usize) -> Vec<Edit> {
        let mut edits = Vec::new();
        // Rules and base64 apply only once no escape is left. Otherwise the address in
        // `\nada@example.org` would seem to start with an n.
        if let Some(view) = Unescaped::new(text).filter(|_| depth < MAX_DEPTH) {
            let found = self.text(&view.text, depth + 1);
            edits.extend(found.into_iter().map(|edit| view.encode(edit)));
        } else {
            if let Some(rules) = self.rules {
                let mut sites = Vec::new();
                patterns::find(rules, text, &mut sites);
                assignments::find(rules, text, &mut sites);
                self.learn(text, sites, &mut edits);
            }
            if depth < MAX_DEPTH {
                self.base64(text, depth + 1, &mut edits);
                self.hex(text, &mut edits);
            }
        }
        self.seek(text, 0, &mut edits);
        edits
    }

    fn learn(&mut self, text: &[u8], sites: Vec<Site>, edits: &mut Vec<Edit>) {
        edits.extend(sites.iter().filter_map(|site| self.learn_site(text, site)));
    }

    fn learn_site(&mut self, text: &[u8], site: &Site) -> Option<Edit> {
        let is_personal = site.class.is_personal();
        if site.value.is_empty() || is_personal && self.personal == Personal::Ignore {
            return None;
        }
        let edit = views::edit_unescaped(&text[site.value.clone()], |value| {
            let secret = self.secrets.learn(value, site.class, &site.reason)?;
            self.secrets.get_mut(secret).is_sent |= self.side == Side::Request;
            let is_listed = || self.rules.is_some_and(|rules| rules.keeps_value(value));
            if is_personal && (self.personal == Personal::Keep || is_listed()) {
                self.secrets.keep(secret);
            }
            let kind = site.class.kind();
            (!self.secrets.is_kept(secret, site.class)).then(|| match self.goal {
                Goal::Learn => Edit { at: 0, bytes: value.into(), secret, weight: 0, kind },
                Goal::Hide => self.secrets.edit(secret, 0, kind),
            })
        });
        edit.map(|edit| edit.moved(site.value.start))
    }

    fn seek(&mut self, text: &[u8], shortest: usize, edits: &mut Vec<Edit>) {
        if self.goal == Goal::Hide {
            self.secrets.find(text, shortest, edits);
        }
    }

    /// Ids and hashes are hex too, so it is only searched for secrets that are already known.
    fn hex(&mut self, text: &[u8], edits: &mut Vec<Edit>) {
        static RUN: LazyLock<Regex> = LazyLock::new(|| own_regex("[[:xdigit:]]{16,}"));
        if self.goal == Goal::Learn {
            return;
        }
        for run in RUN.find_iter(text) {
            for start in [run.start(), run.start() + 1] {
                let digits = &text[start..run.end() - (run.end() - start) % 2];
                let mut found = Vec::new();
                self.seek(&hex::decode(digits).unwrap_or_default(), SHORTEST_IN_BINARY, &mut found);
                edits.extend(found.into_iter().map(|edit| Edit {
                    at: start + 2 * edit.at,
                    bytes: hex::encode(&edit.bytes).into(),
                    ..edit
                }));
            }
        }
    }

    fn base64(&mut self, text: &[u8], depth: usize, edits: &mut Vec<Edit>) {
        for run in Base64::runs(text) {
            // The run may start with a path or a prefix, which shifts the groups of four.
            let shifts = if (12..=LONGEST_EMBEDDED).contains(&run.len()) { 4 } else { 1 };
            for shift in 0..shifts {
                if let Some(view) = Base64::decode(text, run.start + shift..run.end) {
                    let found = self.bytes(&view.bytes, depth);
                    edits.extend(view.encode(found));
                }
            }
        }
    }
}

/// The JSON values of a body that is data: a document, a line of them, or a stream of events.
/// Scripts, pages and other files have braces too, but are content.
fn data_nodes(headers: &HeaderMap, body: &[u8]) -> Vec<json::Node> {
    let start = without_bom(body).trim_ascii_start();
    let is_data = matches!(start.first(), Some(b'{' | b'['))
        || has_media_type(headers, "application/json")
        || has_media_type(headers, "text/event-stream")
        || sse::data_spans(&body[..body.len().min(256)]).next().is_some();
    if is_data { json::nodes(body) } else { Vec::new() }
}
