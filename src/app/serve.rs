//! Joins the gateway to an account or to the fake, and to a recorder.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use tokio::net::TcpListener;

use super::account::selection::Selection;
use super::account::settings::Settings;
use crate::cassette::{Matching, Rules};
use crate::fake::{self, Cassettes, Fake};
use crate::gateway::{self, Alias, Aliases, AllowedOrigin, Config};
use crate::net::server;
use crate::platform::{files, signal};
use crate::replay::{RecordOptions, Recorder};
use crate::tabbit::{self, Client, Login, Protocol, SignKeys};

const DAY_MS: u64 = 86_400_000;

/// The flags of `serve`.
#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    listen: SocketAddr,
    #[command(flatten)]
    account: Selection,
    /// Answer from the built-in fake: no account is needed, and none is read
    #[arg(long, conflicts_with = "upstream")]
    fake: bool,
    /// Cassettes that add to or replace the fake's, by name
    #[arg(long, value_name = "DIR", requires = "fake", conflicts_with = "upstream")]
    cassettes: Option<PathBuf>,
    /// Which of Tabbit's chat protocols to speak
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    protocol: Protocol,
    /// Another name for a model, such as 'claude-*=Default'; may be repeated
    #[arg(long, value_name = "NAME=MODEL", env = "TABTAPE_MODEL_ALIASES", value_delimiter = ',')]
    alias: Vec<Alias>,
    /// Let web pages at this origin call the gateway, as local ones may; may be repeated
    #[arg(long, value_name = "ORIGIN", env = "TABTAPE_ALLOW_ORIGINS", value_delimiter = ',')]
    allow_origin: Vec<AllowedOrigin>,
    /// Act as if `account probe` had measured nothing
    #[arg(long)]
    ignore_probe: bool,
    /// Record the upstream traffic, redacted, into a cassette
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Replace the cassette if it exists
    #[arg(long, requires = "record")]
    force: bool,
    #[command(flatten)]
    limits: Limits,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
    /// Upstream turns at once
    #[arg(long, value_name = "N", env = "TABTAPE_MAX_TURNS")]
    #[arg(default_value_t = Config::MAX_TURNS as u16, value_parser = value_parser!(u16).range(1..))]
    max_turns: u16,
    /// Requests that may wait for a turn
    #[arg(long, value_name = "N", env = "TABTAPE_MAX_WAITING")]
    #[arg(default_value_t = Config::MAX_WAITING as u16)]
    max_waiting: u16,
    /// Report a longer prompt as too long, so that the client compacts it
    #[arg(long, value_name = "N", env = "TABTAPE_MAX_PROMPT_TOKENS")]
    #[arg(default_value_t = Config::MAX_PROMPT_TOKENS)]
    max_prompt_tokens: u64,
    /// Send a keep-alive after this long without output
    #[arg(long, value_name = "MS", env = "TABTAPE_KEEPALIVE_MS")]
    #[arg(default_value_t = Config::KEEP_ALIVE.as_millis() as u64)]
    #[arg(value_parser = value_parser!(u64).range(1..=DAY_MS))]
    keepalive_ms: u64,
    /// Fail a turn after this long without a byte from Tabbit
    #[arg(long, value_name = "MS", env = "TABTAPE_SILENCE_MS")]
    #[arg(default_value_t = tabbit::Config::DEFAULT_SILENCE.as_millis() as u64)]
    #[arg(value_parser = value_parser!(u64).range(1..=DAY_MS))]
    silence_ms: u64,
    /// Keep a session ready for this long after a request; 0 keeps none
    #[arg(long, value_name = "MS", env = "TABTAPE_SPARE_MS")]
    #[arg(default_value_t = Config::SPARE_LIFE.as_millis() as u64)]
    #[arg(value_parser = value_parser!(u64).range(..=DAY_MS))]
    spare_ms: u64,
    /// Send no turn for this long when Tabbit keeps refusing them; 0 never holds
    /// [default: 15000, or 0 with --fake]
    #[arg(long, value_name = "MS", env = "TABTAPE_HOLD_MS")]
    #[arg(value_parser = value_parser!(u64).range(..=DAY_MS))]
    hold_ms: Option<u64>,
}

/// Runs the gateway until the user stops it. `ready` is called once it listens.
pub async fn run(
    options: Options,
    ready: impl FnOnce(&TcpListener) -> std::io::Result<()>,
) -> anyhow::Result<()> {
    let Options { account, limits, .. } = &options;
    let profile = account.profile()?;
    // The fake refuses only a prompt that asks it to, so holding later turns would not help.
    let usual_hold = if options.fake { Duration::ZERO } else { Config::FIRST_HOLD };
    let mut config = Config {
        profile: account.profile.as_ref().map(ToString::to_string),
        // A rehearsal on the fake is no part of the account's totals.
        totals_file: (!options.fake).then(|| profile.totals_path()),
        protocol: options.protocol,
        aliases: Aliases(options.alias.clone()),
        allowed_origins: options.allow_origin.clone(),
        spare_life: Duration::from_millis(limits.spare_ms),
        first_hold: limits.hold_ms.map_or(usual_hold, Duration::from_millis),
        max_turns: limits.max_turns.into(),
        max_waiting: limits.max_waiting.into(),
        max_prompt_tokens: limits.max_prompt_tokens,
        keep_alive: Duration::from_millis(limits.keepalive_ms),
        ..Config::new(account.api_key()?, files::home()?)
    };
    let fake = if options.fake { Some(start_fake(&options).await?) } else { None };
    let settings = match &fake {
        Some(fake) => {
            let login = Login {
                origin: fake.url().parse()?,
                cookie: fake.cookie().parse()?,
                version: Default::default(),
            };
            Settings { credentials: Arc::new(login), sign_keys: SignKeys::default() }
        }
        None => account.settings()?,
    };
    // Without a login there is nothing measured, and each request will say how to log in.
    if !options.fake
        && !options.ignore_probe
        && let Ok(Login { origin, .. }) = settings.credentials.login().await
    {
        let measurements = profile.measurements(&origin)?;
        config.measurements = Some((origin, measurements));
    }
    let listener = server::listen(options.listen)?;
    let shutdown = signal::shutdown()?;
    let recorder = match &options.record {
        Some(path) => {
            let origin = settings.credentials.login().await?.origin.to_string();
            let ignore = tabbit::RANDOM_FIELDS.iter().map(|&field| field.into()).collect();
            let settings = RecordOptions {
                matching: Matching { ignore, ..Matching::default() },
                origin,
                rules: Rules::configured(None)?,
                overwrite: options.force,
                ..Default::default()
            };
            Some(Recorder::create(path, settings)?)
        }
        None => None,
    };
    let client = Client::new(tabbit::Config {
        silence: Duration::from_millis(limits.silence_ms),
        tap: recorder.clone().map(|recorder| Arc::new(recorder) as _),
        ..settings.into_config()?
    });

    ready(&listener)?;
    tracing::info!("{} prints the API key", profile.command("key"));
    tracing::info!("the status page is at http://{}/", listener.local_addr()?);
    if !options.listen.ip().is_loopback() {
        tracing::warn!("other machines can connect, and their keys and prompts travel unencrypted");
    }
    if let Some(path) = &options.record {
        tracing::info!(
            "recording to {}: secrets are redacted, but prompts and answers stay in the file",
            path.display()
        );
    }
    gateway::serve(listener, client, config, shutdown).await;
    if let (Some(recorder), Some(path)) = (recorder, &options.record) {
        tracing::info!("{}: {}", path.display(), recorder.finish()?);
    }
    Ok(())
}

async fn start_fake(options: &Options) -> anyhow::Result<Fake> {
    let cassettes = match &options.cassettes {
        Some(folder) => Cassettes::builtin().overlay(folder)?,
        None => Cassettes::builtin(),
    };
    Ok(Fake::start(fake::Options { cassettes, journal: false, ..Default::default() }).await?)
}
