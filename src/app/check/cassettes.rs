//! What the fake answers from under `--cassettes`.

use std::path::Path;

use anyhow::ensure;

use crate::conformance::upstream::Flow;
use crate::fake::Cassettes;

/// The built-in cassettes, with those under `folder` in their places.
///
/// Cases ask only for built-in names. A file with another name is left out, or a pass would seem
/// to vouch for traffic that was never played.
pub fn overlaid(folder: &Path) -> anyhow::Result<Cassettes> {
    let builtin = Cassettes::builtin();
    let all = builtin.overlay(folder)?;
    let is_played = |name: &&str| {
        let shared = name.strip_prefix("v1-").or(name.strip_prefix("v3-")).unwrap_or(name);
        builtin.names().any(|known| known == *name || known == shared)
    };
    let (played, unplayed): (Vec<_>, Vec<_>) = all.given().partition(is_played);
    // A flow's own files need no warning: `Shortfalls` speaks for those that failed.
    let strays =
        Vec::from_iter(unplayed.iter().copied().filter(|name| Flow::writing(name).is_none()));
    let complaint = format!(
        "{}: no case plays {}; name a cassette after the one that it replaces, from \
         `tabtape fake --list`",
        folder.display(),
        strays.join(", ")
    );
    ensure!(!played.is_empty() || strays.is_empty(), complaint);
    if !strays.is_empty() {
        tracing::warn!("{complaint}");
    }
    Ok(all.without(&unplayed))
}
