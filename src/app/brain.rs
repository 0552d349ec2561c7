//! `brain`: joins Brain to the user's folder, environment and profile.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::account::profile::{self, Profile};
use super::account::settings::{key_in, variable};
use crate::brain::gateway::Gateway;
use crate::brain::{Brain, Setup, mcp};
use crate::platform::{files, process, signal};

const GATEWAY_URL: &str = "TABBIT_GATEWAY_URL";

/// The flags of `brain`.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Whose conversations to use [default: the working folder]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub owner: Option<String>,
    /// The profile whose key to present, unless the key's variable is set
    #[arg(long, value_name = "NAME")]
    pub profile: Option<profile::Name>,
    /// The settings file [default: brain.yaml in TABTAPE_HOME]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

/// Serves MCP on standard input and output until the host hangs up.
pub async fn run(options: Options) -> anyhow::Result<()> {
    // The host waits for them to close, and a gateway that Brain starts lives on.
    process::withhold_standard_streams()?;
    let owner = match options.owner {
        Some(owner) => owner,
        None => std::env::current_dir()
            .context("no working folder; pass --owner")?
            .display()
            .to_string(),
    };
    let profile = Profile::named(options.profile.clone().unwrap_or_default())?;
    let key = move |name: &str| {
        let key = key_in(name).and_then(|key| key.map_or_else(|| profile.key_or_create(), Ok));
        key.map_err(|error| format!("{error:#}").into())
    };
    let brain = Brain::start(Setup {
        owner,
        folder: folder()?,
        settings: settings_path(options.config)?,
        gateway: gateway()?,
        key: Box::new(key),
        profile: options.profile.map(|name| name.to_string()),
    })?;
    Ok(mcp::serve(brain, signal::shutdown()?).await?)
}

/// Where the history is kept.
pub(super) fn folder() -> anyhow::Result<PathBuf> {
    Ok(files::home()?.join("brain"))
}

/// The settings file. The usual one may be missing; one that the user names may not.
pub(super) fn settings_path(named: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    let Some(path) = named else { return Ok(files::home()?.join("brain.yaml")) };
    ensure!(path.is_file(), "{}: no such file", path.display());
    Ok(path)
}

pub(super) fn gateway() -> anyhow::Result<Gateway> {
    variable(GATEWAY_URL).as_deref().unwrap_or("http://127.0.0.1:8787").parse().context(GATEWAY_URL)
}
