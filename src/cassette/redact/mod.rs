//! Replaces secrets with placeholders. Nothing else can make a value that may be written to disk.
//!
//! Rules find a secret where it is named, or by its look (`sites`). From then on it is sought
//! everywhere (`secrets`), through escapes, base64 and the deltas of a stream (`views`), and
//! overwritten with a placeholder of the same length (`placeholder`).

mod placeholder;
mod rules;
mod search;
mod secrets;
mod sites;
mod tokens;
mod views;

use std::collections::{HashMap, HashSet};
use std::ops::Deref;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};

pub(crate) use placeholder::Template;
use rules::Meaning;
pub use rules::{RULES_VARIABLE, Rules, RulesError};
use search::{Piece, Search};
use secrets::Secrets;
use views::Edit;

use super::fields::WHOLE_FIELD;
use super::{Cassette, Exchange, Provenance, Request, has_media_type};

/// Traffic that has been through a [`Redactor`]. It can be read and written out, but not changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Redacted<T>(T);

impl<T> Redacted<T> {
    /// The value, which must be redacted again before it can be written.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A secret that was found, without its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Where it is, such as `request body`.
    pub place: String,
    /// What it is, such as `the cookie token`.
    pub what: String,
}

/// Remembers each secret that it meets, and gives it one placeholder throughout.
pub struct Redactor {
    rules: Rules,
    secrets: Secrets,
}

impl Redactor {
    /// A redactor that knows only the secrets that `rules` were given.
    pub fn new(rules: Rules) -> Self {
        let mut redactor = Self { rules: rules.clone(), secrets: Secrets::default() };
        for (name, value) in &rules.known {
            redactor.search(false).run(value.as_bytes(), Piece::Known(name));
        }
        redactor
    }

    /// Learns the secrets in `exchange`, so that they are hidden in whatever is redacted later.
    pub fn learn(&mut self, exchange: &Exchange) {
        let mut exchange = exchange.clone();
        let _ = (exchange.request.decompress(), exchange.response.decompress());
        self.visit(&mut exchange, false, |_, _, _, _| None);
    }

    /// Redacts a cassette. A secret that only its last exchange names is hidden in its first, too.
    pub fn cassette(&mut self, mut cassette: Cassette) -> Redacted<Cassette> {
        for exchange in &mut cassette.exchanges {
            self.make_readable(exchange);
            self.learn(exchange);
        }
        cassette.exchanges.iter_mut().for_each(|exchange| self.hide(exchange));
        let (Provenance::Recorded { origin: source, .. }
        | Provenance::Reconstructed { source, .. }) = &mut cassette.provenance;
        let reason = cassette.failure.as_mut().map(|failure| &mut failure.reason);
        for text in cassette.title.iter_mut().chain([source]).chain(reason) {
            *text = self.text(text);
        }
        Redacted(cassette)
    }

    /// Redacts one exchange, with what it and all earlier ones reveal.
    ///
    /// Compressed bodies are decoded, and a file sent to a presigned URL becomes its size and hash.
    pub fn exchange(&mut self, mut exchange: Exchange) -> Redacted<Exchange> {
        self.make_readable(&mut exchange);
        self.learn(&exchange);
        self.hide(&mut exchange);
        Redacted(exchange)
    }

    /// Redacts a message or a line of a log.
    pub fn text(&mut self, text: &str) -> String {
        self.search(false).run(text.as_bytes(), Piece::Text);
        let edits = self.search(true).run(text.as_bytes(), Piece::Text);
        edited(text.as_bytes(), edits).map_or(text.into(), |it| String::from_utf8_lossy(&it).into())
    }

    /// The secrets that `exchange` still holds: one finding for each, in each place.
    pub fn findings(&mut self, exchange: &Exchange) -> Vec<Finding> {
        let mut exchange = exchange.clone();
        let mut findings = Vec::new();
        let unreadable = [exchange.request.decompress(), exchange.response.decompress()];
        for (side, error) in ["request", "response"].into_iter().zip(unreadable) {
            let what = error.err().map(|error| format!("data that cannot be checked ({error})"));
            findings.extend(what.map(|what| Finding { place: format!("{side} body"), what }));
        }
        self.visit(&mut exchange, true, |secrets, place, text, edits| {
            findings.extend(
                describe(secrets, text, edits).map(|what| Finding { place: place(), what }),
            );
            None
        });
        findings
    }

    /// What the secrets in a text are.
    pub fn findings_in_text(&mut self, text: &[u8]) -> Vec<String> {
        let edits = self.search(true).run(text, Piece::Unlabelled);
        describe(&self.secrets, text, edits).collect()
    }

    /// How many names, addresses and ids it has learnt.
    pub(crate) fn identities(&self) -> usize {
        self.secrets.identities()
    }

    /// Whether `request` sends a file to an object store.
    pub(crate) fn is_upload(&self, request: &Request) -> bool {
        let query = request.url.query().unwrap_or_default().as_bytes();
        let is_signature = |name: &str| {
            self.rules.compiled.meanings(b"", name.as_bytes()).any(|it| it == Meaning::Signature)
        };
        request.method == Method::PUT
            && url::form_urlencoded::parse(query).any(|(name, _)| is_signature(&name))
    }

    fn make_readable(&self, exchange: &mut Exchange) {
        if self.is_upload(&exchange.request) {
            exchange.request.digest_body();
        }
        for outcome in [exchange.request.decompress(), exchange.response.decompress()] {
            if let Err(error) = outcome {
                tracing::warn!("only the start of a compressed body is kept: {error}");
            }
        }
    }

    fn hide(&mut self, exchange: &mut Exchange) {
        let before = exchange.request.clone();
        self.visit(exchange, true, |_, _, text, edits| edited(text, edits));
        let after = &exchange.request;
        if before.url != after.url || before.body != after.body {
            let mut was: HashMap<_, _> = before.fields().into_iter().collect();
            for (name, is) in after.fields() {
                exchange.redacted.push(match was.remove(&name) {
                    Some(was) if was == is => continue,
                    Some(was) if Template::of(&is).fits(&was) => name,
                    Some(_) => name + WHOLE_FIELD,
                    // The secret was in the field's name, so only its whole place can be told.
                    None => name.split(['.', '[']).take(1).chain([WHOLE_FIELD]).collect(),
                });
            }
            exchange.redacted.sort();
            exchange.redacted.dedup();
        }
    }

    /// Searches each piece of `exchange`, and replaces it with what `handle` returns.
    fn visit(
        &mut self,
        exchange: &mut Exchange,
        seek: bool,
        mut handle: impl FnMut(&Secrets, &dyn Fn() -> String, &[u8], Vec<Edit>) -> Option<Vec<u8>>,
    ) {
        let Exchange { request, response, .. } = exchange;
        let lists = &self.rules.compiled.lists;
        let on_route = |routes: &[String]| {
            let path = request.url.path().trim_end_matches('/');
            let is_it = |route: &String| path.ends_with(route.trim_end_matches('/'));
            response.status.is_success() && routes.iter().any(is_it)
        };
        let reply = match () {
            () if on_route(&lists.secret_replies) => Piece::SecretReply,
            () if on_route(&lists.private_replies) => Piece::PrivateReply,
            () => labelled(&response.headers),
        };
        let mut search = self.search(seek);
        let mut run = |text: &[u8], piece: Piece<'_>, place: &dyn Fn() -> String| {
            let edits = if text.is_empty() { Vec::new() } else { search.run(text, piece) };
            (!edits.is_empty()).then(|| handle(search.secrets, place, text, edits))?
        };

        let url = request.url.to_string();
        // The scheme stays even if the whole URL is a secret, such as a link to a private file.
        let scheme = &url[..request.url.scheme_str().map_or(0, str::len)];
        if let Some(new) = run(url.as_bytes(), Piece::Text, &|| "URL".into()) {
            // A placeholder keeps what makes a URL valid, unless the secret was its port.
            request.url =
                [scheme.as_bytes(), &new[scheme.len()..]].concat().try_into().unwrap_or_default();
        }
        for (side, headers) in
            [("request", &mut request.headers), ("response", &mut response.headers)]
        {
            let mut values: Vec<_> = headers.iter_mut().collect();
            // Serial numbers must not depend on the order in which a client sent its headers.
            values.sort_by_key(|(name, _)| name.as_str());
            for (name, value) in values {
                if ![CONTENT_LENGTH, CONTENT_TYPE, CONTENT_ENCODING].contains(name)
                    && let Some(new) = run(value.as_bytes(), Piece::Header(name.as_str()), &|| {
                        format!("{side} header {name}")
                    })
                {
                    *value = new.try_into().unwrap_or(HeaderValue::from_static(""));
                }
            }
        }
        if let Some(body) =
            run(&request.body, labelled(&request.headers), &|| "request body".into())
        {
            request.body = body.into();
        }
        if let Some(body) = run(&response.body(), reply, &|| "response body".into()) {
            let mut body = Bytes::from(body);
            for chunk in &mut response.chunks {
                chunk.bytes = body.split_to(chunk.bytes.len());
            }
        }
    }

    fn search(&mut self, seek: bool) -> Search<'_> {
        Search { rules: &self.rules.compiled, secrets: &mut self.secrets, seek }
    }
}

impl Default for Redactor {
    fn default() -> Self {
        Self::new(Rules::default())
    }
}

fn labelled(headers: &HeaderMap) -> Piece<'static> {
    let labels = ["text/", "application/json", "application/x-www-form-urlencoded"];
    match labels.iter().any(|label| has_media_type(headers, label)) {
        true => Piece::Text,
        false => Piece::Unlabelled,
    }
}

/// `text` with `edits` made, if they change it.
fn edited(text: &[u8], mut edits: Vec<Edit>) -> Option<Vec<u8>> {
    let mut new = (!edits.is_empty()).then(|| text.to_vec())?;
    views::apply(&mut edits, &mut new);
    (new != text).then_some(new)
}

/// What each secret is, leaving out one that lies inside another, as a claim does in its JWT.
fn describe(secrets: &Secrets, text: &[u8], mut edits: Vec<Edit>) -> impl Iterator<Item = String> {
    edits.retain(|edit| !text[edit.at..].starts_with(&edit.bytes));
    edits.sort_by_key(|edit| (edit.at, std::cmp::Reverse(edit.weight)));
    let (mut covered, mut seen) = (0, HashSet::new());
    edits.retain(|edit| {
        let is_outer = edit.at >= covered;
        covered = covered.max(edit.at + edit.bytes.len());
        is_outer && seen.insert(edit.secret)
    });
    edits.into_iter().map(|edit| secrets.describe(edit.secret).into())
}
