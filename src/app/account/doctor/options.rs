//! What `doctor` is asked to check.

use std::path::PathBuf;

use crate::app::account::selection::Selection;

/// The flags of `doctor`.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Also try the login and read the quota at Tabbit, and try Brain's key and model at the gateway
    #[arg(long)]
    pub online: bool,
    /// Also spend one short chat on the default model, to see that Tabbit answers
    #[arg(long, requires = "online")]
    pub chat: bool,
    /// Another model that the gateway must offer; may be repeated
    #[arg(long = "model", value_name = "NAME", requires = "online")]
    pub models: Vec<String>,
    /// Brain's settings file [default: brain.yaml in TABTAPE_HOME]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub account: Selection,
}
