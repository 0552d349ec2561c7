//! The flags that several of the cassette commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::app::tape::Output;
use crate::cassette::{Matching, Rules};
use crate::replay::Timing;

#[derive(clap::Args)]
pub struct OutArgs {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(clap::Args)]
pub struct MatchArgs {
    /// A request field that may differ on replay, such as body.request_id; may be repeated
    #[arg(long, value_name = "FIELD")]
    ignore: Vec<String>,
    /// A request header that must be equal on replay; may be repeated
    #[arg(long, value_name = "NAME")]
    match_header: Vec<String>,
}

#[derive(clap::Args)]
pub struct RulesArg {
    /// Redaction rules to add to the built-in ones [default: $TABTAPE_RULES]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
}

impl OutArgs {
    pub fn output(&self) -> Output<'_> {
        Output { path: &self.out, overwrite: self.force }
    }
}

impl MatchArgs {
    pub fn checked(self) -> anyhow::Result<Matching> {
        let matching =
            Matching { headers: self.match_header, ignore: self.ignore, ..Matching::default() };
        matching.check().map_err(anyhow::Error::msg)?;
        Ok(matching)
    }
}

impl RulesArg {
    pub fn load(&self) -> anyhow::Result<Rules> {
        Ok(Rules::configured(self.rules.as_deref())?)
    }
}

/// Reads `--timing`. The library's own types know nothing of clap.
pub fn timing() -> impl TypedValueParser<Value = Timing> {
    let names = [
        PossibleValue::new("none").help("Send every chunk at once"),
        PossibleValue::new("recorded").help("Keep the recorded gaps"),
    ];
    PossibleValuesParser::new(names)
        .map(|name| if name == "recorded" { Timing::Recorded } else { Timing::None })
}
