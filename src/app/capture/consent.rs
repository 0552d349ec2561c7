//! The user's leave to spend chats on their own account.

use std::io::{self, IsTerminal};

use anyhow::{bail, ensure};

use crate::app::account::settings::Selection;
use crate::cassette::Rules;
use crate::conformance::upstream::Account;
use crate::tabbit::{Config, Origin};
use crate::text::{count, shell_word};

/// The flags of every command that chats with Tabbit on its own.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Spending {
    #[command(flatten)]
    pub account: Selection,
    /// Chat with this model, in place of a free_unlimited one
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Spend the chats without asking
    #[arg(long)]
    pub yes: bool,
}

impl Spending {
    /// These flags as a command line has them, but for `--yes`: a rerun asks again.
    pub fn flags(&self) -> String {
        let Selection { upstream, profile } = &self.account;
        let values = [
            ("upstream", upstream.as_ref().map(ToString::to_string)),
            ("profile", profile.as_ref().map(ToString::to_string)),
            ("model", self.model.clone()),
        ];
        let flag =
            |(name, value): (_, Option<String>)| Some(format!(" --{name} {}", shell_word(&value?)));
        values.into_iter().filter_map(flag).collect()
    }

    /// Says what `chats` will cost, asks, and hands over the account. Nothing is sent before that.
    pub async fn allow(&self, chats: usize) -> anyhow::Result<(Account, Origin)> {
        let settings = self.account.settings()?;
        let login = settings.credentials.login().await?;
        let model = self.model.as_deref().unwrap_or("a free_unlimited model");
        eprintln!("This spends {} on {}, with {model}.", count(chats, "chat"), login.origin);
        if !self.yes && chats > 0 {
            if !io::stdin().is_terminal() {
                bail!("there is no terminal to ask on; pass --yes to go ahead");
            }
            eprint!("Go ahead? [y/N] ");
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was sent");
        }
        let cookie = String::from_utf8_lossy(login.cookie.header().as_bytes());
        let rules = Rules::configured(None)?.with_cookie(&cookie);
        let config = Config::new(settings.credentials, settings.sign_keys);
        Ok((Account { config, model: self.model.clone(), rules }, login.origin))
    }
}
