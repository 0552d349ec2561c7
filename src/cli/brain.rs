//! `brain`.

use super::outcome::Outcome;
use crate::app::brain;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give an agent a second model to think with, as an MCP server on standard input and output
    #[command(after_help = AFTER_HELP)]
    Brain(brain::Options),
}

const AFTER_HELP: &str = r#"Example, in an MCP host's settings, with `tabtape serve` running:
  { "mcpServers": { "brain": { "command": "tabtape", "args": ["brain"] } } }"#;

impl Command {
    pub async fn run(self) -> anyhow::Result<Outcome> {
        let Self::Brain(options) = self;
        brain::run(options).await?;
        Ok(Outcome::Clean)
    }
}
