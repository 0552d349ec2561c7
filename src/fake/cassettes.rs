//! The cassettes that the fake answers from: the built-in set, overlaid by name.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, include_dir};

use super::Error;
use super::route::{Protocol, Route};
use super::take::Take;
use super::vocabulary::Vocabulary;
use crate::cassette::{Cassette, Exchange};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cassettes");

/// A set of cassettes by name. Clones share it, and a built-in one is parsed on first use.
#[derive(Clone)]
pub struct Cassettes(Arc<Set>);

struct Set {
    entries: BTreeMap<String, Entry>,
    vocabularies: ByProtocol<Vocabulary>,
    /// The set that this one overlays.
    base: Option<Cassettes>,
}

struct Entry {
    cassette: Arc<Source>,
    takes: ByProtocol<Vec<Arc<Take>>>,
}

enum Source {
    Builtin(&'static [u8], OnceLock<Cassette>),
    Given(Cassette),
}

type ByProtocol<T> = [OnceLock<T>; 2];

impl Cassettes {
    /// The cassettes compiled into this program.
    pub fn builtin() -> Self {
        static BUILTIN: LazyLock<Cassettes> = LazyLock::new(|| {
            // A file browser or an editor may have left a hidden file in the folder.
            let sources =
                FILES.files().filter(|file| !name_of(file.path()).starts_with('.')).map(|file| {
                    let source = Source::Builtin(file.contents(), OnceLock::new());
                    (name_of(file.path()), Arc::new(source))
                });
            Cassettes::new(sources, None)
        });
        BUILTIN.clone()
    }

    /// This set, with each `NAME.yaml` under `folder` added or put in its namesake's place.
    pub fn overlay(&self, folder: &Path) -> Result<Self, Error> {
        let mut found = BTreeMap::new();
        for (path, cassette) in Cassette::load_all(folder)? {
            let name = name_of(&path);
            if found.insert(name.clone(), cassette).is_some() {
                return Err(Error::SameName(folder.into(), name));
            }
        }
        Ok(self.with(found))
    }

    /// This set, with `cassettes` added or put in their namesakes' places.
    pub fn with(&self, cassettes: impl IntoIterator<Item = (String, Cassette)>) -> Self {
        let kept = self.0.entries.iter().map(|(name, e)| (name.clone(), e.cassette.clone()));
        let added = cassettes.into_iter().map(|(name, new)| (name, Arc::new(Source::Given(new))));
        Self::new(kept.chain(added), Some(self.clone()))
    }

    fn new(sources: impl Iterator<Item = (String, Arc<Source>)>, base: Option<Self>) -> Self {
        let entry = |(name, cassette)| (name, Entry { cassette, takes: Default::default() });
        let entries = sources.map(entry).collect();
        Self(Arc::new(Set { entries, vocabularies: Default::default(), base }))
    }

    /// Every name, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.entries.keys().map(String::as_str)
    }

    /// The names of the cassettes that are not the built-in ones, in order.
    pub(crate) fn given(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| matches!(*self.0.entries[*name].cassette, Source::Given(_)))
    }

    /// The cassette with exactly this name.
    pub fn get(&self, name: &str) -> Option<&Cassette> {
        Some(match &*self.0.entries.get(name)?.cassette {
            Source::Given(cassette) => cassette,
            Source::Builtin(text, parsed) => parsed.get_or_init(|| {
                Cassette::from_yaml(text).expect("a test reads every built-in cassette")
            }),
        })
    }

    /// The cassette that answers `tape:NAME`: `v1-NAME` or `v3-NAME`, else `NAME` itself.
    pub fn resolve(&self, name: &str, protocol: Protocol) -> Option<&str> {
        self.takes(name, protocol).map(|(name, _)| name)
    }

    pub(super) fn takes(&self, name: &str, protocol: Protocol) -> Option<(&str, &[Arc<Take>])> {
        let name = name.to_lowercase();
        [&format!("{protocol}-{name}"), &name].into_iter().find_map(|name| {
            let (name, entry) = self.0.entries.get_key_value(name)?;
            let takes = entry.takes[protocol as usize].get_or_init(|| {
                let takes = Take::all(self.standard(name), protocol, self.vocabulary(protocol));
                takes.into_iter().map(Arc::new).collect()
            });
            (!takes.is_empty()).then_some((&**name, &takes[..]))
        })
    }

    /// The first turn of a built-in flow. One that an overlay left unplayable comes from below.
    pub(super) fn first_take(&self, name: &str, protocol: Protocol) -> &Take {
        let own = self.takes(name, protocol).map(|(_, takes)| &*takes[0]);
        own.filter(|take| !take.legs.is_empty()).unwrap_or_else(|| {
            self.0.base.as_ref().expect("the built-in flow plays").first_take(name, protocol)
        })
    }

    /// The `nth` exchange of `name` on `route`, the last repeating. A cassette that never uses
    /// the route lends its other exchanges, so that any refusal can stand in anywhere.
    pub(super) fn exchange(&self, name: &str, route: Route, nth: usize) -> Option<&Exchange> {
        let all = &self.get(name)?.exchanges;
        let own = all.iter().filter(|exchange| Route::of(&exchange.request) == route);
        own.take(nth + 1).last().or_else(|| {
            let refusal = all.first().filter(|first| !first.response.status.is_success());
            // A capture that failed half way has only the first steps of its flow.
            refusal.or_else(|| self.0.base.as_ref()?.exchange(name, route, nth)).or(all.first())
        })
    }

    pub(super) fn vocabulary(&self, protocol: Protocol) -> &Vocabulary {
        self.0.vocabularies[protocol as usize].get_or_init(|| {
            let names =
                [&format!("{protocol}-plain"), &format!("{protocol}-thinking"), "catalogue"];
            let nothing = Vocabulary::default();
            let fallback = self.0.base.as_ref().map_or(&nothing, |base| base.vocabulary(protocol));
            Vocabulary::learn(protocol, names.map(|name| self.standard(name)), fallback)
        })
    }

    fn standard(&self, name: &str) -> &Cassette {
        self.get(name).expect("an overlay never removes a name")
    }
}

impl Default for Cassettes {
    fn default() -> Self {
        Self::builtin()
    }
}

impl fmt::Debug for Cassettes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.names()).finish()
    }
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}
