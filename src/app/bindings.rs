//! The bindings of the account that is logged in.

use std::path::Path;

use anyhow::{Context, ensure};

use super::account::selection::Selection;
use crate::gateway::bindings::{Binding, Bindings, Listed, Provenance, Scope, read_session_map};
use crate::platform::files;

/// The largest session map.
const MAX_SESSION_MAP_BYTES: u64 = 64 << 20;

pub struct AccountBindings {
    bindings: Bindings,
    scope: Scope,
}

/// What an import did.
pub struct Imported {
    pub count: usize,
    /// How many of those are refused until they are forgotten.
    pub unusable: usize,
    /// Left out, since the conversation or the session is already bound otherwise.
    pub clashing: Vec<Binding>,
}

impl AccountBindings {
    pub async fn open(account: &Selection) -> anyhow::Result<Self> {
        let login = account.settings()?.credentials.login().await?;
        Ok(Self { bindings: Bindings::new(&files::home()?), scope: Scope::of(&login) })
    }

    pub async fn list(&self) -> anyhow::Result<Vec<Listed>> {
        Ok(self.bindings.list(&self.scope).await?)
    }

    pub async fn forget(&self, conversation: &str) -> anyhow::Result<()> {
        let found = self.bindings.forget(&self.scope, conversation).await?;
        ensure!(found, "{conversation:?} has no binding for this account at {}", self.scope.origin);
        Ok(())
    }

    pub async fn import(&self, path: &Path) -> anyhow::Result<Imported> {
        let read = read_session_map(&files::read(path, MAX_SESSION_MAP_BYTES)?, &self.scope);
        let found =
            read.map_err(anyhow::Error::from_boxed).with_context(|| path.display().to_string())?;
        let unusable = |all: &[Binding]| {
            all.iter().filter(|binding| binding.provenance != Provenance::Created).count()
        };
        let count = found.len();
        let all_unusable = unusable(&found);
        let clashing = self.bindings.import(&self.scope, found).await?;
        Ok(Imported {
            count: count - clashing.len(),
            unusable: all_unusable - unusable(&clashing),
            clashing,
        })
    }
}
