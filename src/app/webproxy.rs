//! Turns what the user gave `webproxy` into a relay or a bridge URL.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::account::settings::variable;
use crate::platform;
use crate::webproxy::Mode;
use crate::webproxy::capability::{SECRET_VARIABLE, Secret};
use crate::webproxy::registry::{Backend, Profile};
use crate::webproxy::relay::files;
use crate::webproxy::token::TokenKey;

/// The profiles in `file`, or else the one that the flags and the environment describe.
pub fn profiles(
    file: Option<&Path>,
    backend: Option<Backend>,
    mode: Mode,
) -> anyhow::Result<Vec<Profile>> {
    match (file, backend) {
        (Some(file), _) => Ok(files::profiles(file)?),
        (None, Some(backend)) => Ok(vec![Profile::only(secret()?, backend, mode)]),
        (None, None) => bail!("give --backend, or a file of --profiles"),
    }
}

/// The `url` of the secret in the environment, or each profile's name and `url`.
pub fn urls(file: Option<&Path>, url: impl Fn(&Secret) -> String) -> anyhow::Result<Vec<String>> {
    let Some(file) = file else { return Ok(vec![url(&secret()?)]) };
    let line = |profile: &Profile| format!("{}\t{}", profile.name, url(&profile.secret));
    Ok(files::profiles(file)?.iter().map(line).collect())
}

/// The key in `file`, or in tabtape's own folder.
pub fn token_key(file: Option<PathBuf>) -> anyhow::Result<TokenKey> {
    let file = match file {
        Some(file) => file,
        None => platform::files::home()?.join("webproxy-token-key.yaml"),
    };
    Ok(files::token_key(&file)?)
}

fn secret() -> anyhow::Result<Secret> {
    let text = variable(SECRET_VARIABLE).with_context(|| {
        format!("set {SECRET_VARIABLE} to the MTProxy secret, or give a file of --profiles")
    })?;
    text.parse().context(SECRET_VARIABLE)
}
