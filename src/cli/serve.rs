//! `serve` and `bindings`.

use std::io::Write;
use std::path::PathBuf;

use super::outcome::Outcome;
use super::output::{self, announce};
use crate::app::account::selection::Selection;
use crate::app::bindings::{AccountBindings, Imported};
use crate::app::serve;
use crate::gateway::bindings::Listed;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the gateway: OpenAI's and Anthropic's APIs over your Tabbit account
    #[command(after_help = "\
Examples:
  tabtape serve --fake
  tabtape serve --alias 'claude-*=DeepSeek-V4.1-Flash' --max-prompt-tokens 150000")]
    Serve(serve::Options),
    /// See or change which remote session each named conversation uses
    #[command(subcommand, after_help = "Example:\n  tabtape bindings list")]
    Bindings(Bindings),
}

#[derive(clap::Subcommand)]
pub enum Bindings {
    /// List the account's bindings
    #[command(after_help = "Example:\n  tabtape bindings list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        account: Selection,
    },
    /// Let a conversation start a new session; the old one stays at Tabbit
    #[command(after_help = "Example:\n  tabtape bindings forget review-42")]
    Forget {
        /// The conversation's X-Brain-Conversation-Id
        id: String,
        #[command(flatten)]
        account: Selection,
    },
    /// Take over the bindings of dsh-tabbit-brain
    #[command(after_help = "Example:\n  tabtape bindings import state/brain-session-map.json")]
    Import {
        /// Its brain-session-map.json
        file: PathBuf,
        #[command(flatten)]
        account: Selection,
    },
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Serve(options) => serve::run(options, announce).await?,
            Self::Bindings(command) => command.run().await?,
        }
        Ok(Outcome::Clean)
    }
}

impl Bindings {
    async fn run(self) -> anyhow::Result<()> {
        let (Self::List { account, .. }
        | Self::Forget { account, .. }
        | Self::Import { account, .. }) = &self;
        let bindings = AccountBindings::open(account).await?;
        let mut out = output::stdout();
        match self {
            Self::List { json: true, .. } => {
                writeln!(out, "{}", serde_json::to_string_pretty(&bindings.list().await?)?)?
            }
            Self::List { .. } => {
                writeln!(out, "{:<12}{:<22}{:<38}CONVERSATION", "PROVENANCE", "BOUND", "SESSION")?;
                for Listed { binding, bound_at, .. } in bindings.list().await? {
                    let provenance = binding.provenance.name();
                    let session = binding.session.to_string();
                    writeln!(
                        out,
                        "{provenance:<12}{bound_at:<22}{session:<37} {}",
                        binding.conversation.escape_debug()
                    )?;
                }
            }
            Self::Forget { id, .. } => {
                bindings.forget(&id).await?;
                writeln!(out, "Forgot {id:?}. Its next request starts a new session.")?;
            }
            Self::Import { file, .. } => {
                let Imported { count, unusable, clashing } = bindings.import(&file).await?;
                writeln!(out, "Imported {count}.")?;
                if unusable > 0 {
                    writeln!(
                        out,
                        "{unusable} may share a session with other chats, and get 409 until \
                         `tabtape bindings forget ID`."
                    )?;
                }
                for binding in clashing {
                    writeln!(
                        out,
                        "Left out {:?}: it or its session is already bound otherwise.",
                        binding.conversation
                    )?;
                }
            }
        }
        Ok(())
    }
}
