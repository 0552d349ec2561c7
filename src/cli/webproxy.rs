//! `webproxy`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;

use super::outcome::Outcome;
use super::output::{self, announce};
use crate::app::webproxy as app;
use crate::platform::signal;
use crate::webproxy::Mode;
use crate::webproxy::capability::{BasePath, Host, Secret};
use crate::webproxy::limits::Limits;
use crate::webproxy::registry::Backend;
use crate::webproxy::relay::{Config, PublicSite, Relay, files};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a Telegram WEB proxy relay, or print its link for apps or its bridge URL
    #[command(subcommand, after_help = RELAY_EXAMPLE)]
    Webproxy(Action),
}

const RELAY_EXAMPLE: &str = "\
Example:
  export TABTAPE_WEBPROXY_SECRET=$(openssl rand -hex 16)
  tabtape webproxy relay --host proxy.example.com --backend 127.0.0.1:2398 --mode websocket";

const URL_EXAMPLE: &str = "\
Both are as secret as the secret in TABTAPE_WEBPROXY_SECRET, and the link holds it.

Examples:
  tabtape webproxy url --host proxy.example.com --link   tg://webproxy?..., to open in Telegram
  tabtape webproxy url --host proxy.example.com          The bridge URL, for a headless client";

#[derive(clap::Subcommand)]
pub enum Action {
    /// Carry MTProxy streams over HTTPS or WebSockets, behind an ordinary website
    #[command(after_help = RELAY_EXAMPLE)]
    Relay(Box<RelayFlags>),
    /// Print the URL of the bridge page, or the tg:// link that apps take
    #[command(after_help = URL_EXAMPLE)]
    Url(UrlFlags),
}

#[derive(clap::Args)]
pub struct UrlFlags {
    #[command(flatten)]
    identity: Identity,
    /// Print the tg://webproxy link that adds the proxy to a Telegram app
    #[arg(long)]
    link: bool,
}

#[derive(clap::Args)]
pub struct Identity {
    /// The relay's public hostname
    #[arg(long)]
    host: Host,
    /// The path that the relay serves under, such as my-app [default: the root]
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    base_path: BasePath,
    /// A YAML file of secrets, each with its backend and mode, in place of TABTAPE_WEBPROXY_SECRET
    #[arg(long, value_name = "FILE")]
    profiles: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RelayFlags {
    #[command(flatten)]
    identity: Identity,
    /// The MTProxy, at a numeric loopback address
    #[arg(long, value_name = "ADDR", conflicts_with = "profiles")]
    backend: Option<Backend>,
    /// How frames travel
    #[arg(long, value_enum, ignore_case = true, default_value_t, conflicts_with = "profiles")]
    mode: Mode,
    /// Where to listen; without TLS, on loopback only
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// The public site: a folder, or a server such as http://127.0.0.1:3000 [default: a bare 404]
    #[arg(long, value_name = "DIR|URL")]
    site: Option<PublicSite>,
    /// Serve HTTPS and HTTP/2 with this PEM certificate chain, with no front proxy
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The key that signs tokens, made on first use [default: in TABTAPE_HOME]
    #[arg(long, value_name = "FILE")]
    token_key: Option<PathBuf>,
    /// Change a timer or limit, such as long_poll=10s or session_bytes=64MiB
    #[arg(long, value_name = "NAME=VALUE", long_help = limit_help())]
    limit: Vec<String>,
}

fn limit_help() -> String {
    let names = Limits::NAMES.join(", ");
    format!("Change a timer or limit, such as long_poll=10s or session_bytes=64MiB\n\n{names}")
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Webproxy(Action::Relay(flags)) => flags.run().await?,
            Self::Webproxy(Action::Url(flags)) => flags.run()?,
        }
        Ok(Outcome::Clean)
    }
}

impl UrlFlags {
    fn run(self) -> anyhow::Result<()> {
        let Identity { host, base_path, profiles } = self.identity;
        let url = if self.link { Secret::app_link } else { Secret::bridge_url };
        let lines = app::urls(profiles.as_deref(), |secret| url(secret, &host, &base_path))?;
        Ok(writeln!(output::stdout(), "{}", lines.join("\n"))?)
    }
}

impl RelayFlags {
    async fn run(self) -> anyhow::Result<()> {
        let Identity { host, base_path, profiles } = self.identity;
        let tls = self.tls_cert.zip(self.tls_key);
        let relay = Relay::new(Config {
            profiles: app::profiles(profiles.as_deref(), self.backend, self.mode)?,
            host,
            base_path,
            limits: Limits::with(&self.limit)?,
            site: self.site.unwrap_or_default(),
            tls: tls.as_ref().map(|(chain, key)| files::tls(chain, key)).transpose()?,
            key: app::token_key(self.token_key)?,
        });
        let listener = relay.listen(self.listen)?;
        let shutdown = signal::shutdown()?;
        match tls {
            Some(_) => {
                writeln!(output::stdout(), "listening on https://{}", listener.local_addr()?)?
            }
            None => announce(&listener)?,
        }
        relay.serve(listener, shutdown).await;
        Ok(())
    }
}
