//! The user's consent to spend chats on their own account.

use std::io::{self, IsTerminal, Write};

use anyhow::ensure;

use crate::app::account::selection::Selection;
use crate::app::account::settings::variable;
use crate::cassette::Rules;
use crate::conformance::upstream::{Account, ToolWording};
use crate::gateway::prompt::probe;
use crate::tabbit::{Config, Measurements};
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
    pub async fn ask(&self, chats: usize) -> anyhow::Result<Account> {
        let config = self.account.settings()?.into_config()?;
        let login = config.credentials.login().await?;
        let cookie = String::from_utf8_lossy(login.cookie.header().as_bytes());
        let account = Account {
            extra_headers: variable("TABBIT_HEADERS").map(Into::into),
            model: self.model.clone(),
            rules: Rules::configured(None)?.with_cookie(&cookie),
            measurements: self.account.profile()?.measurements(&login.origin)?,
            ..account_with(config)
        };
        let model = self.model.as_deref().unwrap_or("a free_unlimited model");
        let cost = count(chats, "chat");
        _ = writeln!(io::stderr(), "This spends {cost} at most on {}, with {model}.", login.origin);
        if !self.yes && chats > 0 {
            ensure!(
                io::stdin().is_terminal(),
                "there is no terminal to ask on; pass --yes to go ahead"
            );
            write!(io::stderr(), "Go ahead? [y/N] ")?;
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was sent");
        }
        Ok(account)
    }
}

/// The account behind `config`, with none of the user's settings.
pub fn account_with(config: Config) -> Account {
    Account {
        config,
        extra_headers: None,
        model: None,
        rules: Rules::default(),
        measurements: Measurements::new(),
        tool_wording: ToolWording { prompt: probe::prompt, is_call: probe::is_call },
        has_model: true,
    }
}
