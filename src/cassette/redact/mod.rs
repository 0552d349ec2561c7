//! Replaces secrets with placeholders. Nothing else can make a value that may be written to disk.
//!
//! A rule finds a secret where it is named, or by its form (`sites`, `heuristics`). If it is no
//! plain word, it is then sought everywhere (`secrets`), through escapes, base64 and the deltas of
//! a stream (`search`, `views`), and overwritten with a placeholder of the same length (`shape`).
//! The exchange lists where each placeholder is (`locate`), with what replay needs to tell the
//! values apart (`checks`).

mod checks;
mod class;
mod heuristics;
mod jwt;
mod locate;
mod location;
mod names;
mod pass;
mod rules;
mod search;
mod secrets;
mod shape;
mod sites;
mod summary;
mod views;

use std::collections::HashSet;
use std::ops::Deref;
use std::time::Duration;

use http::HeaderMap;
use location::{Edited, Location};

use checks::Checks;
pub(crate) use jwt::outline;
pub use rules::{RULES_VARIABLE, Rules, RulesError};
use search::{Goal, Personal, Search, TrafficPart};
use secrets::Secrets;
pub(crate) use secrets::looks_hidden;
pub(crate) use shape::has_same_shape;
use sites::envelope::Side;
pub use summary::{Hidden, Summary};
use summary::{Reason, Tally};
pub(crate) use views::unescape;

use super::{Cassette, Chunk, Exchange, Provenance, Request, Response};

/// Traffic that has been through a [`Redactor`]. It can be read and written out, but not changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Redacted<T>(T);

impl<T> Redacted<T> {
    /// The value, which must be redacted again before it can be written.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl Redacted<Exchange> {
    /// Cuts the reply's body into chunks with these gaps and lengths, which add up to its own.
    pub(crate) fn rechunk(&mut self, chunks: Vec<(Duration, usize)>) {
        let mut body = self.response.body();
        let chunk = |(gap, length)| Chunk { gap, bytes: body.split_to(length) };
        self.0.response.chunks = chunks.into_iter().map(chunk).collect();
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
    checks: Checks,
    tally: Tally,
    /// Whether it has edited a file, whose new checksum depends on the placeholders in it.
    has_edited_file: bool,
}

impl Redactor {
    /// A redactor that knows only the secrets that `rules` were given.
    pub fn new(rules: Rules) -> Self {
        let mut redactor = Self {
            rules: rules.clone(),
            secrets: Secrets::default(),
            checks: Checks::default(),
            tally: Tally::default(),
            has_edited_file: false,
        };
        for (name, value) in &rules.known {
            redactor.search(Goal::Learn).run(value.as_bytes(), TrafficPart::Given(name));
        }
        redactor
    }

    /// Learns the secrets in `exchange`, so that they are hidden in whatever is redacted later.
    pub fn learn(&mut self, exchange: &Exchange) {
        let mut exchange = exchange.clone();
        let _ = exchange.request.decompress();
        let _ = exchange.response.decompress();
        self.search_all(&exchange, Goal::Learn);
    }

    /// Redacts a cassette. A secret that only its last exchange names is hidden in its first, too.
    pub fn cassette(&mut self, mut cassette: Cassette) -> Redacted<Cassette> {
        for exchange in &mut cassette.exchanges {
            self.make_readable(exchange);
            self.learn(exchange);
        }
        let raw = std::mem::take(&mut cassette.exchanges);
        let revision = self.revision();
        cassette.exchanges = raw.iter().map(|exchange| self.hide(exchange)).collect();
        // A late exchange may call for other checks, or another checksum, in an early one.
        if self.revision() != revision {
            cassette.exchanges = raw.iter().map(|exchange| self.hide(exchange)).collect();
        }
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
        self.learn_head(&exchange.request);
        let revision = self.secrets.revision;
        let hidden = self.hide(&exchange);
        // A secret that is named late in a body may also stand earlier in it, so hide again.
        Redacted(if self.secrets.revision == revision { hidden } else { self.hide(&exchange) })
    }

    /// Redacts a message or a line of a log.
    pub fn text(&mut self, text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        views::apply(&mut self.edits_in_text(text.as_bytes()), &mut bytes);
        String::from_utf8_lossy(&bytes).into()
    }

    /// What it has hidden in exchanges so far.
    pub fn summary(&mut self) -> Summary {
        let mut rows = self.tally.rows();
        // A field's name may hold a secret.
        for row in &mut rows {
            row.what = self.text(&row.what);
            row.keep = row.keep.take().map(|entry| self.text(&entry));
        }
        Summary(rows)
    }

    /// The secrets that `exchange` still holds: one finding for each, in each place.
    pub fn findings(&mut self, exchange: &Exchange) -> Vec<Finding> {
        let mut exchange = exchange.clone();
        let mut findings = Vec::new();
        let outcomes = [
            (Location::RequestBody, exchange.request.decompress()),
            (Location::ReplyBody, exchange.response.decompress()),
        ];
        for (location, outcome) in outcomes {
            let what = outcome.err().map(|error| format!("data that cannot be checked ({error})"));
            findings.extend(what.map(|what| Finding { place: location.to_string(), what }));
        }
        for Edited { location, replacements, .. } in self.search_all(&exchange, Goal::Hide) {
            let found = self.describe(&replacements).into_iter();
            findings.extend(found.map(|(_, what)| Finding { place: location.to_string(), what }));
        }
        findings
    }

    /// What the secrets in a text are.
    pub fn findings_in_text(&mut self, text: &[u8]) -> Vec<String> {
        self.findings_at(text).into_iter().map(|(_, what)| what).collect()
    }

    /// The same, each with the offset at which it first stands.
    pub(crate) fn findings_at(&mut self, text: &[u8]) -> Vec<(usize, String)> {
        let replacements = locate::replacements(text, self.edits_in_text(text));
        self.describe(&replacements)
    }

    /// Learns the secrets in a request's URL and headers.
    pub(crate) fn learn_head(&mut self, request: &Request) {
        let head = Request { body: Default::default(), ..request.clone() };
        self.search_all(&Exchange::new(head, Response::default()), Goal::Learn);
    }

    /// Counts the secrets learnt so far that an earlier exchange may still hold in the clear.
    pub(crate) fn discoveries(&self) -> u64 {
        self.secrets.discoveries
    }

    /// Starts its placeholders and its summary anew, to redact the same traffic in another order.
    pub(crate) fn start_over(&mut self) {
        if !self.has_edited_file {
            self.secrets.renumber();
        }
        self.tally = Tally::default();
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    fn revision(&self) -> u64 {
        self.secrets.revision + self.checks.revision
    }

    fn make_readable(&self, exchange: &mut Exchange) {
        if self.rules.is_upload(&exchange.request) && !exchange.request.body.is_empty() {
            exchange.request.digest_body();
        }
        for outcome in [exchange.request.decompress(), exchange.response.decompress()] {
            if let Err(error) = outcome {
                tracing::warn!("only the start of a compressed body is kept: {error}");
            }
        }
    }

    fn edits_in_text(&mut self, text: &[u8]) -> Vec<views::Edit> {
        let unlabelled = HeaderMap::new();
        self.search(Goal::Learn).run(text, TrafficPart::Body(&unlabelled));
        self.search(Goal::Hide).run(text, TrafficPart::Body(&unlabelled))
    }

    fn describe(&mut self, replacements: &[locate::Replacement]) -> Vec<(usize, String)> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for replacement in replacements.iter().filter(|replacement| seen.insert(replacement.secret))
        {
            found.push((
                replacement.span.start,
                self.secrets.get_mut(replacement.secret).reason.to_string(),
            ));
        }
        found
    }

    fn search(&mut self, goal: Goal) -> Search<'_> {
        Search {
            rules: Some(self.rules.compiled()),
            secrets: &mut self.secrets,
            goal,
            side: Side::Reply,
            personal: Personal::Hide,
        }
    }
}

impl Default for Redactor {
    fn default() -> Self {
        Self::new(Rules::default())
    }
}

/// Writes values back over their placeholders where those are escaped, in base64 or split over
/// deltas. Each value has its placeholder's shape, and only what starts at one of `offsets`
/// changes.
pub(crate) fn restore(text: &mut [u8], values: &[(&[u8], &[u8])], offsets: &HashSet<usize>) {
    let mut secrets = Secrets::default();
    for (placeholder, value) in values {
        secrets.substitute(placeholder, value, &Reason::Other("a placeholder"));
    }
    let mut search = Search {
        rules: None,
        secrets: &mut secrets,
        goal: Goal::Hide,
        side: Side::Reply,
        personal: Personal::Hide,
    };
    let mut edits = search.run(text, TrafficPart::Body(&HeaderMap::new()));
    edits.retain(|edit| offsets.contains(&edit.at));
    views::apply(&mut edits, text);
}
