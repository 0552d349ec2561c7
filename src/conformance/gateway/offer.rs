//! The keys of a gateway's target file, which say what it offers.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::api::Api;
use crate::fake::{Dialect, Protocol};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Offer {
    pub apis: Vec<Api>,
    /// A process is started for each, with `{protocol}` set. Left out, the first chat shows it.
    pub protocols: Vec<Protocol>,
    pub tool_dialect: Option<Dialect>,
    pub features: Vec<Feature>,
    /// The environment variable behind each setting.
    pub settings: BTreeMap<Setting, String>,
    /// Left out, it is taken from the target's own list.
    pub model: Option<String>,
    /// What the harness presents as a client. `{token}` stands for the login token.
    #[serde(deserialize_with = "secret")]
    pub api_key: String,
    /// Where the fake listens for a target that is already running.
    pub fake_listen: SocketAddr,
    /// Mounts the fake on wiremock, which cannot hold a reply open or cut it.
    pub wiremock: bool,
    /// Cases may share the target at the same time.
    pub parallel: bool,
    /// Any broken rule fails any case, and not only the cases that cite it.
    pub pedantic: bool,
}

impl Default for Offer {
    fn default() -> Self {
        Self {
            apis: vec![Api::Chat],
            protocols: Vec::new(),
            tool_dialect: None,
            features: Vec::new(),
            settings: BTreeMap::new(),
            model: None,
            api_key: "tabtape-check-key".to_owned(),
            fake_listen: ([127, 0, 0, 1], 8788).into(),
            wiremock: false,
            parallel: false,
            pedantic: false,
        }
    }
}

impl Offer {
    /// The first of `features` and `settings` that the target lacks, as a reason to skip.
    pub fn lack(
        &self,
        mut features: impl Iterator<Item = Feature>,
        mut settings: impl Iterator<Item = Setting>,
    ) -> Option<String> {
        let feature = features.find_map(|feature| match feature {
            Feature::Tools | Feature::TaggedCalls if self.tool_dialect.is_none() => {
                Some("the target has no `tool_dialect`".to_owned())
            }
            Feature::TaggedCalls if self.call_tags().is_none() => {
                Some("the target's `tool_dialect` is not JSON between tags".to_owned())
            }
            Feature::StreamingFake if self.wiremock => Some("wiremock cannot stream".to_owned()),
            Feature::Tools | Feature::TaggedCalls | Feature::StreamingFake => None,
            _ if self.features.contains(&feature) => None,
            Feature::ExampleModels => Some("needs the built-in catalogue".to_owned()),
            _ => Some(format!("the target's `features` lack {}", spelled(feature))),
        });
        let setting = settings.find(|setting| !self.settings.contains_key(setting));
        feature
            .or(setting.map(|setting| format!("the target's `settings` lack {}", spelled(setting))))
    }

    /// The tags around a call, in the dialects whose faults a case can spell out.
    pub fn call_tags(&self) -> Option<(&'static str, &'static str)> {
        match self.tool_dialect? {
            Dialect::DshJson => Some(("<dsh_function_call>", "</dsh_function_call>")),
            Dialect::TaggedJson => Some(("<tool_call>", "</tool_call>")),
            _ => None,
        }
    }
}

/// The usual error would quote a key that looks like a number.
fn secret<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    String::deserialize(input).map_err(|_| D::Error::custom("`api_key` needs quotes"))
}

/// Something that a gateway may do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// This and the next follow from `tool_dialect`.
    Tools,
    TaggedCalls,
    /// Follows from the cassettes: a recorded catalogue has none of the made-up models.
    ExampleModels,
    /// Follows from `wiremock`.
    StreamingFake,
    CustomTools,
    Reasoning,
    Images,
    Documents,
    LongPrompts,
    Stop,
    MaxTokens,
    JsonOutput,
    Usage,
    Resume,
    Store,
    CountTokens,
    Conversations,
    AgentMode,
    Widgets,
}

/// Something that a case must set, to be quick or to be about anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    KeepaliveMs,
    SilenceMs,
    MaxTurns,
    MaxWaiting,
    MaxPromptTokens,
    ModelAliases,
    SignKey,
    DefaultSignKey,
}

/// The name of a variant, as a file spells it.
pub fn spelled(variant: impl Serialize + fmt::Debug) -> String {
    match serde_json::to_value(&variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => format!("{variant:?}"),
    }
}
