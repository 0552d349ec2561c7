//! `diff`: reads two sets of cassettes, and compares them with what is known of Tabbit.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::ensure;

use super::capture::folder::{Gap, Manifest, failure_of};
use crate::cassette::drift::{Drift, Flow, Flows, Hints, Requirement};
use crate::cassette::{Cassette, store};
use crate::fake::{Cassettes, is_cassette};
use crate::{conformance, yaml};

/// The name of the cassettes that are built into the binary.
const BUILTIN: &str = "builtin";

static HINTS: LazyLock<Hints> = LazyLock::new(|| {
    let text = include_bytes!("../../conformance/upstream/drift.yaml");
    yaml::from_slice(text).expect("every test of diff reads the hints")
});

static REQUIREMENTS: LazyLock<Vec<conformance::Requirement>> =
    LazyLock::new(|| conformance::requirements().expect("every check reads the requirements"));

/// Compares two cassettes or folders. Either may be `builtin`.
pub fn diff(old_root: &Path, new_root: &Path) -> anyhow::Result<Drift> {
    let (old, new) = std::thread::scope(|scope| {
        let old = scope.spawn(|| flows(old_root));
        let new = flows(new_root);
        (old.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), new)
    });
    let old = old?;
    let mut new = new?;
    if new_root.is_dir() {
        for Gap { name, reason } in gaps(&old, &new, Manifest::read(new_root)?) {
            new.insert(name, Flow::missing(reason));
        }
    }
    let mut drift = Drift::between(&old, &new, &HINTS, &resting_on);
    if old_root == Path::new(BUILTIN) {
        leave_out_derived(&mut drift, &new);
    }
    ensure!(
        !drift.compared.is_empty() || !drift.changes.is_empty(),
        "nothing to compare: flows are paired by file name, or a lone new file by its routes, \
         and the two sets share none"
    );
    Ok(drift)
}

/// What a folder should hold and does not: the flows that its capture was asked for, and those
/// that worked when the old set was recorded.
fn gaps(old: &Flows, new: &Flows, manifest: Option<Manifest>) -> Vec<Gap> {
    let has = |name: &str| new.contains_key(name);
    let is_paired = new.keys().any(|name| old.contains_key(name));
    let mut gaps = match manifest {
        Some(manifest) => manifest.gaps(has),
        // A set of other names, such as one imported HAR, was never meant to match the old one.
        None if !is_paired => return Vec::new(),
        // A set with no recording, such as a copy of the built-in cassettes, is not a capture.
        None if !new.values().any(Flow::is_recorded) => Vec::new(),
        None => {
            let mut gaps = Manifest::standard().gaps(has);
            gaps.retain(|gap| old.contains_key(&gap.name));
            gaps
        }
    };
    let is_accounted_for = |name: &str| {
        has(name) || gaps.iter().any(|gap| gap.name == name) || has_failed_in(new, name)
    };
    let worked = old.iter().filter(|(_, flow)| flow.is_recorded() && flow.failure().is_none());
    let missing = worked.filter(|(name, _)| !is_accounted_for(name));
    let missing = Vec::from_iter(missing.map(|(name, _)| Gap::missing(name)));
    gaps.extend(missing);
    gaps
}

/// Whether the flow that writes the cassette `name` has left a failure's file in its place.
fn has_failed_in(flows: &Flows, name: &str) -> bool {
    let writer = conformance::upstream::Flow::writing(name);
    writer.is_some_and(|flow| flows.contains_key(&flow.failed_name()))
}

/// A flow that a recipe derives has no file to edit or to miss: it follows the one it is made from.
fn leave_out_derived(drift: &mut Drift, new: &Flows) {
    let builtin = Cassettes::builtin();
    let has_file = |name: &String| !builtin.is_derived(name) || new.contains_key(name);
    drift.changes.iter_mut().for_each(|change| change.reconstructed.retain(has_file));
    drift.not_compared.retain(|skipped| has_file(&skipped.flow));
}

fn resting_on(name: &str) -> Vec<Requirement> {
    let found = REQUIREMENTS.iter().filter(|requirement| requirement.touches(name));
    found.map(|found| Requirement { id: found.id.clone(), text: found.text.clone() }).collect()
}

/// Each flow under `root`, named by its path from there without the extension.
fn flows(root: &Path) -> anyhow::Result<Flows> {
    if root == Path::new(BUILTIN) {
        let builtin = Cassettes::builtin();
        let flow = |name: &str| Some((name.to_owned(), Flow::of(builtin.get(name)?, &HINTS)));
        return Ok(builtin.names().filter_map(flow).collect());
    }
    let base = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
    let mut flows = Flows::new();
    // One at a time, since a shape is far smaller than its cassette.
    for path in store::find(root, store::EXTENSIONS)?.into_iter().filter(|path| is_cassette(path)) {
        let name = path.strip_prefix(base).unwrap_or(&path).with_extension("");
        let name = name.to_string_lossy().replace('\\', "/");
        let mut cassette = Cassette::load(&path)?;
        cassette.failure = failure_of(&name, &cassette);
        let earlier = flows.insert(name.clone(), Flow::of(&cassette, &HINTS));
        ensure!(earlier.is_none(), "{}: another file there is also called {name}", path.display());
    }
    Ok(flows)
}
