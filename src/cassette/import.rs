//! Makes a cassette of the traffic that another tool has saved.

use std::path::Path;

use http::{Method, Uri};

pub use super::archive::Archive;
use super::archive::{Entry, Time};
use super::har::{self, HarError};
use super::{
    Cassette, Exchange, LoadError, MAX_FILE_BYTES, Provenance, Redacted, Redactor, Summary, store,
    vcr,
};
use crate::platform::files;

/// Which entries to import. With no condition, that is all of them.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Hosts to keep, each with its subdomains.
    pub hosts: Vec<String>,
    /// Starts of paths to keep.
    pub paths: Vec<String>,
    /// With no `hosts`, a file that holds this service's traffic gives only that and its uploads.
    pub service: Option<ServiceDomains>,
    /// Keep other hosts beside the service's.
    pub all: bool,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// Where a service lives, so that a browser's traffic can be searched for it.
#[derive(Clone, Copy, Debug)]
pub struct ServiceDomains {
    /// Its domains.
    pub domains: &'static [&'static str],
    /// The domains that it has files uploaded to.
    pub object_stores: &'static [&'static str],
}

/// What an import gave.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The usable entries, in the order in which they began. There may be none.
    pub cassette: Redacted<Cassette>,
    /// The entries that are left out.
    pub skipped: Vec<Remark>,
    /// The entries that are kept, though something of them is missing.
    pub partial: Vec<Remark>,
    /// What is replaced in the cassette.
    pub hidden: Summary,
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

impl Archive {
    /// Reads a file of any of the three kinds, with the bodies that a HAR keeps in files beside it.
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let bytes = files::read(path, MAX_FILE_BYTES)?;
        let as_har = || har::read(&bytes, path.parent());
        let as_vcr = || vcr::read(&bytes).map(Self::from_iter);
        if store::has_extension(path, store::EXTENSIONS) {
            return as_vcr().map_err(|cause| LoadError::Vcr(path.into(), cause));
        }
        // VCR writes JSON too.
        as_har().or_else(|cause| as_vcr().map_err(|_| LoadError::Har(path.into(), cause)))
    }

    /// Reads a HAR file's bytes.
    pub fn from_har(json: &[u8]) -> Result<Self, HarError> {
        har::read(json, None)
    }

    /// Makes a cassette of the usable entries that pass `filter`.
    pub fn import(mut self, filter: &Filter, redactor: &mut Redactor) -> Imported {
        if self.entries.iter().all(|entry| entry.began.is_some()) {
            self.entries.sort_by_key(|entry| entry.began);
        }
        let ServiceDomains { domains, object_stores } =
            filter.service.unwrap_or(ServiceDomains { domains: &[], object_stores: &[] });
        let is_on =
            |url: &Uri, domains: &[&str]| domains.iter().any(|domain| is_under(url, domain));
        let only_service = !filter.all
            && filter.hosts.is_empty()
            && self.head.is_none()
            && self.entries.iter().any(|entry| is_on(&entry.url, domains));

        let mut kept = Vec::new();
        let mut skipped = Vec::new();
        let mut partial = Vec::new();
        let mut origins = Vec::new();
        for entry in self.entries {
            let is_upload = entry.exchange.as_ref().is_some_and(|Exchange { request, .. }| {
                redactor.rules().is_upload(request)
                    || request.method == Method::PUT && is_on(&entry.url, object_stores)
            });
            let excluded = if entry.exchange.is_none() {
                None
            } else if only_service && !is_on(&entry.url, domains) && !is_upload {
                Some("another service's traffic (--all keeps it)")
            } else {
                filter.excludes(&entry.url)
            };
            let remark =
                |reason| Remark { entry: entry.number, request: entry.label.clone(), reason };
            match (excluded.or(entry.unusable), entry.exchange) {
                (None, Some(mut exchange)) => {
                    if is_upload && !exchange.request.body.is_empty() {
                        exchange.request.digest_body();
                    }
                    partial.extend(entry.lacks.map(remark));
                    origins.push((is_upload, entry.url, entry.began));
                    kept.push(exchange);
                }
                (reason, exchange) => {
                    // It may name a secret that a kept entry only mentions.
                    exchange.inspect(|exchange| redactor.learn(exchange));
                    skipped.extend(reason.map(remark));
                }
            }
        }

        // The object store is not the service that was recorded.
        let first = origins.into_iter().min_by_key(|(is_upload, ..)| *is_upload);
        let (_, url, began) = first.unwrap_or_default();
        let head = self.head.unwrap_or_else(|| Cassette::new(provenance(&url, began), Vec::new()));
        let cassette =
            redactor.cassette(Cassette { matching: self.matching, exchanges: kept, ..head });
        for remark in skipped.iter_mut().chain(&mut partial) {
            remark.request = crate::text::excerpt(&redactor.text(&remark.request), 100);
        }
        Imported { cassette, skipped, partial, hidden: redactor.summary() }
    }
}

impl FromIterator<vcr::Entry> for Archive {
    fn from_iter<Entries: IntoIterator<Item = vcr::Entry>>(entries: Entries) -> Self {
        let convert = |vcr::Entry { number, label, recorded_at, exchange }| Entry {
            number,
            label,
            url: exchange.as_ref().map(|exchange| exchange.request.url.clone()).unwrap_or_default(),
            began: recorded_at,
            unusable: exchange.as_ref().err().copied(),
            exchange: exchange.ok(),
            lacks: None,
        };
        let mut entries: Vec<Entry> = entries.into_iter().map(convert).collect();
        // The file is in order. Its times are from servers' clocks, and only give it a date.
        let began = entries.iter().find_map(|entry| entry.began);
        entries.iter_mut().for_each(|entry| entry.began = began);
        Self { entries, ..Self::default() }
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

fn provenance(url: &Uri, began: Option<Time>) -> Provenance {
    let origin =
        super::origin::Origin::of(url).map(|origin| origin.to_string()).unwrap_or_default();
    match began {
        Some(began) => Provenance::Recorded { origin, date: began.date_naive().to_string() },
        None => Provenance::recorded_today(&origin),
    }
}
