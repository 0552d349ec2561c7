//! The record modes, and the variables that choose one.

use super::TapeError;

/// When a [`Tape`](super::Tape) may reach the real service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Never. A missing cassette is an error.
    None,
    /// Only while the cassette does not exist.
    Once,
    /// For each request that the cassette has no unplayed recording of. It is then added.
    NewEpisodes,
    /// For every request. The cassette is replaced.
    All,
}

impl Mode {
    /// The mode that `TABTAPE_RECORD` names; else `None` where `CI` is set, and `Once` elsewhere.
    pub fn from_env() -> Result<Self, TapeError> {
        let variable = |name| std::env::var(name).unwrap_or_default().trim().to_ascii_lowercase();
        let named = variable("TABTAPE_RECORD");
        if !named.is_empty() {
            return Self::named(&named).ok_or(TapeError::Mode);
        }
        let is_ci = !["", "0", "false"].contains(&variable("CI").as_str());
        Ok(if is_ci { Self::None } else { Self::Once })
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "none" => Some(Self::None),
            "once" => Some(Self::Once),
            "new_episodes" | "new-episodes" => Some(Self::NewEpisodes),
            "all" => Some(Self::All),
            _ => None,
        }
    }
}
