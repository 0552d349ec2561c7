//! `login`, `doctor`, `account` and `key`.

use std::io::{self, Write};

use secrecy::ExposeSecret;

use super::Outcome;
use crate::app::account::profile;
use crate::app::account::settings::Selection;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the key that the gateway's clients present
    #[command(after_help = "Example:\n  export OPENAI_API_KEY=\"$(tabtape key)\"")]
    Key {
        /// The profile whose key to print, unless TABBIT_API_KEY is set
        #[arg(long, value_name = "NAME")]
        profile: Option<profile::Name>,
    },
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Key { profile } => {
                let key = Selection { profile, upstream: None }.api_key()?;
                writeln!(io::stdout(), "{}", key.expose_secret())?;
            }
        }
        Ok(Outcome::Clean)
    }
}
