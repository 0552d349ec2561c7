//! Looks for secrets in one header, URL or body, through every layer of encoding.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::rules::{Class, Compiled};
use super::secrets::{MAX_DEPTH, Secrets};
use super::sites::Sites;
use super::views::{Base64, Edit, Joined, Unescaped};
use crate::cassette::json;

/// In binary data, a shorter stretch of valid UTF-8 is taken for chance.
const SHORTEST_TEXT: usize = 16;
/// A longer run of base64 is a file, and starts where the run starts.
const LONGEST_EMBEDDED: usize = 4096;

/// What a piece of traffic is.
#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text,
    /// A body that is not labelled as text.
    Unlabelled,
    Header(&'a str),
    /// A value that is known to be secret, and the name that says what it is.
    Known(&'a str),
    /// A reply that is one secret.
    SecretReply,
    /// A reply in which every text is the user's own.
    PrivateReply,
}

pub(super) struct Search<'a> {
    pub rules: &'a Compiled,
    pub secrets: &'a mut Secrets,
    /// Whether to look for the secrets already learnt, too. A pass that only learns need not.
    pub seek: bool,
}

impl Search<'_> {
    /// Learns the secrets in `text`, and returns the edits that hide them.
    pub fn run(&mut self, text: &[u8], piece: Piece<'_>) -> Vec<Edit> {
        let mut edits = self.piece(text, piece);
        edits.retain(|edit| !edit.is_marker());
        edits
    }

    fn piece(&mut self, text: &[u8], piece: Piece<'_>) -> Vec<Edit> {
        let mut sites = Sites { rules: self.rules, text, found: Vec::new() };
        let (whole, mut root) = (0..text.len(), None);
        let is_json = matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
        match piece {
            Piece::Text => {}
            Piece::Unlabelled => return self.bytes(text, 0),
            Piece::Header(name) => {
                if let Some(class) = self.rules.class(name.as_bytes()) {
                    sites.named(("the header", name.as_bytes()), whole, class);
                }
                self.learn_basic_password(text);
            }
            Piece::Known(name) => sites.named(("", name.as_bytes()), whole, Class::Credential),
            Piece::SecretReply | Piece::PrivateReply if is_json => root = Some(Class::Private),
            Piece::SecretReply => sites.named(("a secret reply", b""), whole, Class::Credential),
            Piece::PrivateReply => {
                root = Some(Class::Private);
                sites.rows();
            }
        }
        self.text(sites, root, 0)
    }

    /// The password of `Basic` credentials may also turn up in plain text.
    fn learn_basic_password(&mut self, header: &[u8]) {
        let is_basic = header.get(..6).is_some_and(|it| it.eq_ignore_ascii_case(b"basic "));
        if is_basic
            && let Some(run) = Base64::runs(&header[6..]).next()
            && let Some(pair) = Base64::decode(&header[6..], run)
            && let Some((_, password)) =
                str::from_utf8(&pair.bytes).ok().and_then(|it| it.split_once(':'))
        {
            self.secrets.learn(password.as_bytes(), Class::Credential, &|| "a password".into());
        }
    }

    /// Bytes that may be text, a binary file, or text among binary data.
    fn bytes(&mut self, bytes: &[u8], depth: usize) -> Vec<Edit> {
        // A body that was cut may end inside a character.
        if str::from_utf8(bytes).map_or_else(|error| error.error_len().is_none(), |_| true) {
            return self.plain(bytes, depth);
        }
        let (mut edits, mut at) = (Vec::new(), 0);
        if self.seek {
            self.secrets.find_long(bytes, &mut edits);
        }
        // What is decoded from a guess at base64 has its text, if any, after a few stray bytes.
        let shortest =
            if depth > 0 && bytes.len() < 64 { SHORTEST_TEXT / 2 } else { SHORTEST_TEXT };
        for stretch in bytes.utf8_chunks() {
            let text = stretch.valid().as_bytes();
            if text.len() >= shortest {
                edits.extend(self.plain(text, depth + 1).into_iter().map(|edit| edit.moved(at)));
            }
            at += text.len() + stretch.invalid().len();
        }
        edits
    }

    fn plain(&mut self, text: &[u8], depth: usize) -> Vec<Edit> {
        self.text(Sites { rules: self.rules, text, found: Vec::new() }, None, depth)
    }

    fn text(&mut self, mut sites: Sites<'_>, root: Option<Class>, depth: usize) -> Vec<Edit> {
        let (text, deeper) = (sites.text, depth < MAX_DEPTH);
        let nodes = json::nodes(text);
        let hidden = sites.fields(&nodes, root);
        let joined = if depth == 0 { Joined::all(text, &nodes, &hidden) } else { Vec::new() };
        drop(nodes);
        sites.parameters();
        if memmem::find(text, b"form-data").is_some() {
            sites.parts();
        }
        if memchr::memchr(b'<', text).is_some() {
            sites.markup();
        }
        let mut edits = Vec::new();
        self.learn(sites, &mut edits);
        let (text, joined_edits) = self.deltas(text, joined);

        // Patterns and base64 wait for the last layer: here, `\nada@example.org` starts with an n.
        let unescaped = Unescaped::new(&text).filter(|_| deeper);
        if unescaped.is_none() {
            let mut sites = Sites { rules: self.rules, text: &text, found: Vec::new() };
            sites.patterns();
            self.learn(sites, &mut edits);
        }
        if self.seek {
            self.secrets.find_long(&text, &mut edits);
            self.secrets.find_short(&text, &mut edits);
        }
        if let Some(view) = unescaped {
            let found = self.plain(&view.text, depth + 1);
            edits.extend(found.into_iter().map(|edit| view.encode(edit)));
        } else if deeper {
            self.base64(&text, depth + 1, &mut edits);
            self.hex(&text, &mut edits);
        }
        edits.extend(joined_edits);
        edits
    }

    fn learn(&mut self, sites: Sites<'_>, edits: &mut Vec<Edit>) {
        for site in sites.found {
            let what = || format!("{} {}", site.what.0, site.what.1.escape_ascii()).trim().into();
            let edit = self.secrets.learn(&sites.text[site.value.clone()], site.class, &what);
            edits.extend(edit.map(|edit| edit.moved(site.value.start)));
            edits.extend(site.mailbox(sites.text).map(|it| Edit::marker(sites.text, it)));
        }
    }

    /// Searches the joined fields of a stream. Returns the text that is left to search, and edits.
    ///
    /// The pieces may be unrelated, so each must still be read alone. But an address has no fixed
    /// start: after a delta that ends in `%2`, the next would seem to hold `0ada@example.org`. An
    /// address that the joined text has accounted for is therefore blanked at a piece's start.
    fn deltas<'t>(&mut self, text: &'t [u8], joined: Vec<Joined>) -> (Cow<'t, [u8]>, Vec<Edit>) {
        let (mut rest, mut edits) = (Cow::Borrowed(text), Vec::new());
        for view in joined {
            for edit in self.plain(&view.text, 1) {
                if !edit.is_marker() {
                    edits.extend(view.encode(edit));
                } else if let Some(start) = view.marked_start(&edit) {
                    rest.to_mut()[start].fill(b' ');
                }
            }
        }
        (rest, edits)
    }

    /// Ids and hashes are hex too, so it is only searched for secrets that are already known.
    fn hex(&self, text: &[u8], edits: &mut Vec<Edit>) {
        static RUN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[[:xdigit:]]{16,}").expect("the pattern compiles"));
        for run in RUN.find_iter(if self.seek { text } else { b"" }) {
            for start in [run.start(), run.start() + 1] {
                let (digits, mut found) =
                    (&text[start..run.end() - (run.end() - start) % 2], Vec::new());
                self.secrets.find_long(&hex::decode(digits).unwrap_or_default(), &mut found);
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
