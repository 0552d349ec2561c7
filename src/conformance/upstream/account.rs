//! The account that flows run with, and what they must know of the gateway that will use it.

use secrecy::SecretString;

use crate::cassette::Rules;
use crate::tabbit::{Config, Measurements};

#[derive(Clone)]
pub struct Account {
    pub config: Config,
    /// The setting that gave `config` its extra headers, for a gateway that the suite starts.
    pub extra_headers: Option<SecretString>,
    /// The user's choice, in place of a `free_unlimited` model.
    pub model: Option<String>,
    /// What a report or a cassette must not show.
    pub rules: Rules,
    /// What the gateway relies on each model to do.
    pub measurements: Measurements,
    pub tool_wording: ToolWording,
    /// Whether a model answers. A recording cannot open a file, and was judged when it was made.
    pub has_model: bool,
}

/// How a model is offered the tool `get_weather`, and how its reply is read.
#[derive(Clone, Copy)]
pub struct ToolWording {
    /// The prompt that offers the tool, and then asks a question.
    pub prompt: fn(&str) -> String,
    pub is_call: fn(&str) -> bool,
}

impl Account {
    /// An account on the fake, which answers from its cassettes however it is asked.
    pub(super) fn on_fake(config: Config) -> Self {
        let is_call = |reply: &str| reply.contains("get_weather");
        Self {
            config,
            extra_headers: None,
            model: None,
            rules: Rules::default(),
            measurements: Measurements::new(),
            tool_wording: ToolWording { prompt: str::to_owned, is_call },
            has_model: false,
        }
    }
}
