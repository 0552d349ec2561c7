//! HTTP Archive files, as browsers and proxies really write them.

mod entry;
mod export;
mod wire;

use http::{Method, Uri};

use super::{Cassette, Exchange, Matching, Provenance, Redacted, Redactor, Request};

/// The domains whose traffic marks a HAR as a capture of Tabbit.
const TABBIT_DOMAINS: [&str; 4] = ["tabbit.com", "tabbit.ai", "tabbit-ai.com", "tabbitbrowser.com"];
const OBJECT_STORE: &str = "myqcloud.com";

/// Why a file is not a HAR. It never quotes a value.
#[derive(Debug, thiserror::Error)]
#[error("not a HAR file: {0}")]
pub struct HarError(String);

/// Which entries to import. With no condition, a HAR that holds Tabbit's traffic gives only that
/// and its uploads, and any other gives everything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Hosts to keep, each with its subdomains.
    pub hosts: Vec<String>,
    /// Starts of paths to keep.
    pub paths: Vec<String>,
    /// Keep other hosts beside Tabbit's.
    pub all: bool,
}

/// What an import gave.
#[derive(Debug)]
pub struct Imported {
    /// The usable entries, in the order in which they began. There may be none.
    pub cassette: Redacted<Cassette>,
    /// The entries that are left out.
    pub skipped: Vec<Remark>,
    /// The entries that are kept, though something of them is missing.
    pub partial: Vec<Remark>,
}

/// Something to tell the user about one entry.
#[derive(Debug)]
pub struct Remark {
    /// Its position in the file, from 1.
    pub entry: usize,
    /// Its method and URL, redacted and without the query.
    pub request: String,
    /// What is the matter.
    pub reason: &'static str,
}

/// A parsed HAR file. Nothing in it is redacted yet.
pub struct Har {
    /// How the imported cassette will match requests.
    pub matching: Matching,
    entries: Vec<entry::Entry>,
    head: Option<wire::CassetteHead>,
}

/// Every request in a HAR file, unredacted, with its cookies as a `Cookie` header.
pub fn requests(har: &[u8]) -> Result<Vec<Request>, HarError> {
    Ok(Har::from_json(har)?.exchanges().map(|(_, exchange)| exchange.request).collect())
}

impl Har {
    /// Reads a file's bytes.
    pub fn from_json(json: &[u8]) -> Result<Self, HarError> {
        let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json);
        let file: wire::File = serde_json::from_slice(json).map_err(|error| {
            let text = error.to_string();
            HarError(match error.is_data() && !text.starts_with("missing field") {
                true => {
                    format!(
                        "a value has the wrong type at line {} column {}",
                        error.line(),
                        error.column()
                    )
                }
                false => text,
            })
        })?;
        let entries = (1..).zip(file.log.entries).map(|(number, it)| entry::Entry::new(number, it));
        let head = file.log.tabtape;
        let matching =
            head.as_ref().map(|head| head.matching.clone()).filter(|it| it.check().is_ok());
        Ok(Self { matching: matching.unwrap_or_default(), entries: entries.collect(), head })
    }

    /// Whatever each entry holds of an HTTP exchange, usable or not, with its position from 1.
    pub(crate) fn exchanges(self) -> impl Iterator<Item = (usize, Exchange)> {
        self.entries.into_iter().filter_map(|entry| Some((entry.number, entry.exchange?)))
    }

    /// Makes a cassette of the usable entries that pass `filter`.
    pub fn import(mut self, filter: &Filter, redactor: &mut Redactor) -> Imported {
        if self.entries.iter().all(|entry| entry.began.is_some()) {
            self.entries.sort_by_key(|entry| entry.began);
        }
        let is_tabbit = |url: &Uri| TABBIT_DOMAINS.iter().any(|domain| is_under(url, domain));
        let only_tabbit = !filter.all
            && filter.hosts.is_empty()
            && self.head.is_none()
            && self.entries.iter().any(|entry| is_tabbit(&entry.url));

        let (mut kept, mut skipped, mut partial, mut first) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        for entry in self.entries {
            let is_upload = entry.exchange.as_ref().is_some_and(|Exchange { request, .. }| {
                redactor.is_upload(request)
                    || request.method == Method::PUT && is_under(&entry.url, OBJECT_STORE)
            });
            let excluded = match () {
                () if entry.exchange.is_none() => None,
                () if only_tabbit && !is_tabbit(&entry.url) && !is_upload => {
                    Some("not Tabbit's traffic (--all keeps it)")
                }
                () => filter.excludes(&entry.url),
            };
            let remark =
                |reason| Remark { entry: entry.number, request: entry.label.clone(), reason };
            match (excluded.or(entry.unusable), entry.exchange) {
                (None, Some(mut exchange)) => {
                    if is_upload && !exchange.request.body.is_empty() {
                        exchange.request.digest_body();
                    }
                    partial.extend(entry.lacks.map(remark));
                    // The object store is not the service that was recorded.
                    if first.as_ref().is_none_or(|&(was_upload, _)| was_upload && !is_upload) {
                        first = Some((is_upload, (entry.url, entry.began)));
                    }
                    kept.push(exchange);
                }
                (reason, exchange) => {
                    // It may name a secret that a kept entry only mentions.
                    exchange.inspect(|exchange| redactor.learn(exchange));
                    skipped.extend(reason.map(remark));
                }
            }
        }

        let cassette = match self.head {
            Some(head) => Cassette { title: head.title, ..Cassette::new(head.provenance, kept) },
            None => Cassette::new(provenance(first.unwrap_or_default().1), kept),
        };
        let cassette = redactor.cassette(Cassette { matching: self.matching, ..cassette });
        for remark in skipped.iter_mut().chain(&mut partial) {
            remark.request = crate::text::excerpt(&redactor.text(&remark.request), 100);
        }
        Imported { cassette, skipped, partial }
    }
}

impl Filter {
    fn excludes(&self, url: &Uri) -> Option<&'static str> {
        let has_path = |start: &String| {
            url.path().trim_start_matches('/').starts_with(start.trim_start_matches('/'))
        };
        if !self.hosts.is_empty() && !self.hosts.iter().any(|host| is_under(url, host)) {
            return Some("another host");
        }
        (!self.paths.is_empty() && !self.paths.iter().any(has_path)).then_some("another path")
    }
}

/// Whether `url` is on `domain` or a subdomain. `domain` may have a port, or be a whole URL.
fn is_under(url: &Uri, domain: &str) -> bool {
    let Ok(wanted) = domain.to_ascii_lowercase().parse::<Uri>() else { return false };
    let host = url.host().unwrap_or_default().to_ascii_lowercase();
    let subdomain = wanted.host().and_then(|domain| host.strip_suffix(domain));
    subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
        && wanted.port_u16().is_none_or(|port| url.port_u16() == Some(port))
}

fn provenance((url, began): (Uri, Option<entry::Time>)) -> Provenance {
    let origin = url::Url::parse(&url.to_string()).map(|url| url.origin().ascii_serialization());
    let origin = origin.unwrap_or_default();
    match began {
        Some(began) => Provenance::Recorded { origin, date: began.date_naive().to_string() },
        None => Provenance::recorded_today(&origin),
    }
}
