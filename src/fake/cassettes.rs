//! The flows that the fake answers from: the built-in files and recipes, overlaid by name.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use serde::Serialize;

use super::error::Error;
use super::hosts::TABBIT_HOSTS;
use super::recipe::{self, ChatRecipe, Files, Recipes, ReplyRecipe};
use super::recorded::RecordedTurn;
use super::route::{Protocol, Route};
use super::wire::Wire;
use crate::cassette::origin::Origin;
use crate::cassette::{Cassette, Exchange, MAX_FILE_BYTES, Provenance, store};
use crate::platform::files;
use crate::yaml;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cassettes");

/// The names of the two files in a folder of cassettes that are not cassettes.
const WIRE: &str = "wire";
const VARIANTS: &str = "variants";

/// A set of cassettes by name. Clones share it, and each is parsed or derived on first use.
#[derive(Clone)]
pub struct Cassettes(pub(super) Arc<Set>);

pub(super) struct Set {
    entries: BTreeMap<String, Entry>,
    /// The files whose names recipes have taken. Recipes can still start from them.
    covered: BTreeMap<String, Entry>,
    wire: Arc<Wire>,
    /// The file in which the user can change a role.
    pub wire_file: PathBuf,
    /// Set once the cassettes are known to fit the roles.
    pub checked: OnceLock<()>,
}

struct Entry {
    source: FlowSource,
    derived: OnceLock<Result<Cassette, String>>,
    /// On v1 and on v3.
    turns: [OnceLock<Result<Vec<Arc<RecordedTurn>>, String>>; 2],
}

#[derive(Clone)]
struct FlowSource {
    content: Content,
    /// It is the user's, and not built in.
    given: bool,
}

#[derive(Clone)]
enum Content {
    Embedded(&'static [u8], Arc<OnceLock<Cassette>>),
    Loaded(Arc<Cassette>),
    Chat(Protocol, Arc<ChatRecipe>),
    Reply(Arc<ReplyRecipe>),
}

impl Content {
    fn is_recipe(&self) -> bool {
        matches!(self, Self::Chat(..) | Self::Reply(_))
    }
}

/// How far a flow can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FlowEvidence {
    /// It was seen on the wire.
    Recorded,
    /// It was written from what others have published.
    Reconstructed,
    /// A recipe made it from another flow.
    Derived,
}

impl FlowEvidence {
    /// The word for it in lists.
    pub fn name(self) -> &'static str {
        match self {
            Self::Recorded => "recorded",
            Self::Reconstructed => "reconstructed",
            Self::Derived => "derived",
        }
    }
}

/// Whether `path`, in a folder of cassettes, is one. `wire.yaml` and `variants.yaml` are not.
pub fn is_cassette(path: &Path) -> bool {
    ![WIRE, VARIANTS].contains(&&*name_of(path))
}

impl Cassettes {
    /// The cassettes compiled into this program.
    pub fn builtin() -> Self {
        Self::shared().clone()
    }

    pub(super) fn shared() -> &'static Self {
        static BUILTIN: LazyLock<Cassettes> = LazyLock::new(|| {
            let recipes = yaml::from_slice(recipe::BUILTIN.as_bytes());
            let mut contents = derived(recipes.expect("a test reads the built-in recipes"));
            // A file browser or an editor may have left a hidden file in the folder.
            for file in FILES.files().filter(|file| !name_of(file.path()).starts_with('.')) {
                contents.push((
                    name_of(file.path()),
                    Content::Embedded(file.contents(), Arc::default()),
                ));
            }
            let sources = contents
                .into_iter()
                .map(|(name, content)| (name, FlowSource { content, given: false }));
            let builtin = Cassettes::new(sources, Wire::builtin(), "wire.yaml".into());
            // A test checks them, so that no run has to parse them all.
            builtin.0.checked.get_or_init(|| ());
            builtin
        });
        &BUILTIN
    }

    /// This set, with each `NAME.yaml` under `folder` added or put in its namesake's place, and
    /// with the folder's `wire.yaml` and `variants.yaml`. The result has passed [`Self::check`].
    pub fn overlay(&self, folder: &Path) -> Result<Self, Error> {
        let mut paths = BTreeMap::new();
        for path in store::find(folder, store::EXTENSIONS)? {
            if let Some(earlier) = paths.insert(name_of(&path), path) {
                return Err(Error::SameName(folder.into(), name_of(&earlier)));
            }
        }
        let mut wire = self.0.wire.clone();
        let mut wire_file = folder.join("wire.yaml");
        if let Some(path) = paths.remove(WIRE) {
            let overlaid = wire.overlay(&files::read(&path, MAX_FILE_BYTES)?);
            wire = overlaid.map_err(|fault| Error::File(path.clone(), fault))?.into();
            wire_file = path;
        }
        let mut contents = Vec::new();
        if let Some(path) = paths.remove(VARIANTS) {
            let recipes = yaml::from_slice::<Option<Recipes>>(&files::read(&path, MAX_FILE_BYTES)?);
            let recipes = recipes.map_err(|fault| Error::File(path, fault.to_string()))?;
            contents = derived(recipes.unwrap_or_default());
        }
        for (name, path) in paths {
            contents.push((name, Content::Loaded(Cassette::load(path)?.into())));
        }
        let set = Self::new(self.sources_and(contents), wire, wire_file);
        set.check()?;
        Ok(set)
    }

    /// This set, with `cassettes` added or put in their namesakes' places.
    pub fn with(&self, cassettes: impl IntoIterator<Item = (String, Cassette)>) -> Self {
        let loaded = cassettes.into_iter().map(|(name, new)| (name, Content::Loaded(new.into())));
        Self::new(self.sources_and(loaded), self.0.wire.clone(), self.0.wire_file.clone())
    }

    /// This set, without those of `names` that were added to the built-in ones.
    pub fn without(&self, names: &[&str]) -> Self {
        let stays = |name: &str| !names.contains(&name) || Self::shared().has(name);
        let sources = self.sources_and([]).filter(|(name, _)| stays(name));
        Self::new(sources, self.0.wire.clone(), self.0.wire_file.clone())
    }

    fn sources_and(
        &self,
        given: impl IntoIterator<Item = (String, Content)>,
    ) -> impl Iterator<Item = (String, FlowSource)> {
        let kept = self
            .0
            .covered
            .iter()
            .chain(&self.0.entries)
            .map(|(name, entry)| (name.clone(), entry.source.clone()));
        kept.chain(
            given.into_iter().map(|(name, content)| (name, FlowSource { content, given: true })),
        )
    }

    /// Of two sources with one name, the later stays.
    fn new(
        sources: impl Iterator<Item = (String, FlowSource)>,
        wire: Arc<Wire>,
        wire_file: PathBuf,
    ) -> Self {
        let entry = |source| Entry { source, derived: OnceLock::new(), turns: Default::default() };
        let mut entries = BTreeMap::new();
        let mut covered = BTreeMap::new();
        for (name, source) in sources {
            let is_recipe = source.content.is_recipe();
            let replaced = entries.insert(name.clone(), entry(source));
            if let Some(file) = replaced.filter(|old| is_recipe && !old.source.content.is_recipe())
            {
                covered.insert(name, file);
            }
        }
        Self(Arc::new(Set { entries, covered, wire, wire_file, checked: OnceLock::new() }))
    }

    /// The roles by which these cassettes are read.
    pub fn wire(&self) -> &Wire {
        &self.0.wire
    }

    /// Every name, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.entries.keys().map(String::as_str)
    }

    /// The names of the cassettes that are not the built-in ones, in order.
    pub(crate) fn given(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| self.0.entries[*name].source.given)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.entries.contains_key(name)
    }

    /// Whether a recipe makes the flow `name`.
    pub fn is_derived(&self, name: &str) -> bool {
        self.0.entries.get(name).is_some_and(|entry| entry.source.content.is_recipe())
    }

    /// Where the flow `name` comes from.
    pub fn evidence(&self, name: &str) -> Option<FlowEvidence> {
        if self.is_derived(name) {
            return Some(FlowEvidence::Derived);
        }
        Some(match self.get(name)?.provenance {
            Provenance::Recorded { .. } => FlowEvidence::Recorded,
            Provenance::Reconstructed { .. } => FlowEvidence::Reconstructed,
        })
    }

    /// Whether the flow `name` was recorded at one of Tabbit's own hosts, and not from a stand-in.
    pub fn is_from_tabbit(&self, name: &str) -> bool {
        let provenance = self.get(name).map(|cassette| &cassette.provenance);
        let Some(Provenance::Recorded { origin, .. }) = provenance else { return false };
        let Some((origin, _)) = Origin::split(origin) else { return false };
        TABBIT_HOSTS.iter().any(|host| host.as_bytes() == origin.host())
    }

    /// The cassette with exactly this name.
    pub fn get(&self, name: &str) -> Option<&Cassette> {
        self.cassette(self.0.entries.get(name)?).ok()
    }

    /// Why the recipe for `name` cannot be followed, if it cannot.
    pub(super) fn recipe_fault(&self, name: &str) -> Option<&String> {
        self.cassette(self.0.entries.get(name)?).err()
    }

    fn file_entry(&self, name: &str) -> Result<&Entry, String> {
        let entries = if self.is_derived(name) { &self.0.covered } else { &self.0.entries };
        entries
            .get(name)
            .ok_or_else(|| format!("a recipe starts from a file, and there is no {name}.yaml"))
    }

    fn cassette<'a>(&'a self, entry: &'a Entry) -> Result<&'a Cassette, &'a String> {
        match &entry.source.content {
            Content::Loaded(cassette) => Ok(cassette),
            Content::Embedded(text, parsed) => Ok(parsed.get_or_init(|| {
                Cassette::from_yaml(text).expect("a test reads every built-in cassette")
            })),
            Content::Reply(recipe) => entry.derived.get_or_init(|| recipe.cassette(self)).as_ref(),
            Content::Chat(protocol, recipe) => {
                let turns = self.turns_of(entry, *protocol)?;
                entry.derived.get_or_init(|| recipe.cassette(turns, *protocol, self)).as_ref()
            }
        }
    }

    fn turns_of<'a>(
        &'a self,
        entry: &'a Entry,
        protocol: Protocol,
    ) -> Result<&'a [Arc<RecordedTurn>], &'a String> {
        let read = || {
            let turns = match &entry.source.content {
                Content::Chat(own, recipe) if *own == protocol => recipe.turns(protocol, self)?,
                Content::Chat(..) => Vec::new(),
                _ => RecordedTurn::all(self.cassette(entry)?, protocol, self.wire()),
            };
            Ok(turns.into_iter().map(Arc::new).collect())
        };
        entry.turns[protocol as usize].get_or_init(read).as_deref()
    }

    /// The cassette that answers `tape:NAME`: `v1-NAME` or `v3-NAME`, else `NAME` itself.
    pub fn resolve(&self, name: &str, protocol: Protocol) -> Option<&str> {
        self.turns(name, protocol).map(|(name, _)| name)
    }

    /// That cassette's name, and its turns.
    pub(super) fn turns(
        &self,
        name: &str,
        protocol: Protocol,
    ) -> Option<(&str, &[Arc<RecordedTurn>])> {
        marked(name, protocol).iter().find_map(|name| {
            let (name, entry) = self.0.entries.get_key_value(name)?;
            let turns = self.turns_of(entry, protocol).ok().filter(|turns| !turns.is_empty())?;
            Some((&**name, turns))
        })
    }

    pub(super) fn plain(&self, protocol: Protocol) -> &RecordedTurn {
        &self.turns("plain", protocol).expect("the set has been checked").1[0]
    }

    /// Whether `turn`, of the cassette `name`, reasons although its built-in namesake does not.
    pub(super) fn reasons_by_chance(&self, name: &str, turn: &RecordedTurn) -> bool {
        let builtin = || Self::shared().turns(name, turn.protocol);
        turn.reasons() && builtin().is_some_and(|(_, turns)| !turns[0].reasons())
    }

    /// Whether `name` records what a real model made of its prompt, to which nothing may be added.
    pub(super) fn has_own_answer(&self, name: &str) -> bool {
        self.evidence(name) == Some(FlowEvidence::Recorded) && !name.ends_with("-plain")
    }

    /// The `nth` exchange of `name` on `route`, the last repeating. A cassette that never uses
    /// the route lends its first exchange, so that any refusal can stand in anywhere.
    pub(super) fn exchange(&self, name: &str, route: Route, nth: usize) -> Option<&Exchange> {
        let on_route = |set: &'_ Self, exchange: &Exchange| {
            set.wire().routes.of(&exchange.request).route == route
        };
        let all = &self.get(name)?.exchanges;
        let own = all.iter().filter(|exchange| on_route(self, exchange));
        own.take(nth + 1).last().or_else(|| {
            let refusal = all.first().filter(|first| !first.response.status.is_success());
            // A cassette may replace only some steps of a flow, such as the check-in's status.
            let builtin = Self::shared().get(name).into_iter().flat_map(|flow| &flow.exchanges);
            let builtin = builtin.filter(|exchange| on_route(Self::shared(), exchange));
            refusal.or(builtin.take(nth + 1).last()).or(all.first())
        })
    }
}

impl Files for Cassettes {
    fn wire(&self) -> &Wire {
        &self.0.wire
    }

    fn file(&self, name: &str) -> Result<&Cassette, String> {
        Ok(self.cassette(self.file_entry(name)?)?)
    }

    fn first_turn(&self, name: &str, protocol: Protocol) -> Result<&RecordedTurn, String> {
        let [own, shared] = marked(name, protocol);
        let name = if self.has(&own) { own } else { shared };
        let turns = self.turns_of(self.file_entry(&name)?, protocol)?;
        turns.first().map(Arc::as_ref).ok_or_else(|| format!("{name} has no turn on {protocol}"))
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

/// The flows that `recipes` make, by name.
fn derived(recipes: Recipes) -> Vec<(String, Content)> {
    let mut contents = Vec::new();
    for (name, recipe) in recipes.chats {
        let name = name.to_lowercase();
        let own =
            Protocol::ALL.into_iter().find(|protocol| name.starts_with(&format!("{protocol}-")));
        let both = Protocol::ALL.map(|protocol| (format!("{protocol}-{name}"), protocol));
        let flows = own.map_or(both.into(), |protocol| vec![(name, protocol)]);
        contents.extend(
            flows
                .into_iter()
                .map(|(name, protocol)| (name, Content::Chat(protocol, recipe.clone()))),
        );
    }
    let replies = recipes.replies.into_iter();
    contents.extend(replies.map(|(name, recipe)| (name.to_lowercase(), Content::Reply(recipe))));
    contents
}

/// The names that may answer `tape:NAME`, in order.
fn marked(name: &str, protocol: Protocol) -> [String; 2] {
    let name = name.to_lowercase();
    [format!("{protocol}-{name}"), name]
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}
