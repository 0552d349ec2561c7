//! The keys of a gateway's target file, which say what it offers.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::api::Api;
use super::policy::{Place, Policy};
use crate::conformance::{Error, Mistake, Target};
use crate::fake::{Cassettes, Dialect, Protocol};

const API_KEY: &str = "tabtape-check-key";

/// What a gateway's target file says besides how to start it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Capabilities {
    /// Serves Tabbit's own HTTPS origins through a proxy, for a gateway that takes no `{upstream}`.
    pub intercept: bool,
    /// The APIs that it serves.
    pub apis: Vec<Api>,
    /// A process is started for each, with `{protocol}` set. Left out, the first chat shows it.
    pub protocols: Vec<Protocol>,
    /// How it has the model write a call. Without it, tool cases are skipped.
    pub tool_dialect: Option<Dialect>,
    /// What it does beyond plain chats.
    pub features: Vec<Feature>,
    /// The texts that it changes on purpose, which `explore` then does not expect to arrive exactly.
    pub policies: Vec<Policy>,
    /// The environment variable behind each setting.
    pub settings: BTreeMap<Setting, String>,
    /// Left out, it is taken from the target's own list.
    pub model: Option<String>,
    /// What the harness presents as a client. `{token}` stands for the login token.
    #[serde(deserialize_with = "secret")]
    pub api_key: String,
    /// How long it may take over what it does after an answer, such as cancelling a turn.
    pub grace_seconds: u32,
    /// Where the fake listens for a target that is already running.
    pub fake_listen: SocketAddr,
    /// Mounts the fake on wiremock, which cannot hold a reply open or cut it.
    pub wiremock: bool,
    /// Cases may share the target at the same time.
    pub parallel: bool,
    /// Any broken rule fails any case, and not only the cases that cite it.
    pub pedantic: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            intercept: false,
            apis: vec![Api::Chat],
            protocols: Vec::new(),
            tool_dialect: None,
            features: Vec::new(),
            policies: Vec::new(),
            settings: BTreeMap::new(),
            model: None,
            api_key: API_KEY.to_owned(),
            grace_seconds: 2,
            fake_listen: ([127, 0, 0, 1], 8788).into(),
            wiremock: false,
            parallel: false,
            pedantic: false,
        }
    }
}

impl Capabilities {
    /// What `target` declares, and what follows from the rest of its file and from `cassettes`.
    pub fn of(target: &Target, cassettes: &Cassettes) -> Result<Self, Error> {
        let mut own: Self = target.options()?;
        own.validate(target).map_err(|mistake| target.mistake(mistake))?;
        let has_key = target.url.is_some() || target.takes("{api_key}") || own.api_key != API_KEY;
        let has_examples = cassettes.get("catalogue") == Cassettes::builtin().get("catalogue");
        let implied = [
            (Feature::Tools, own.tool_dialect.is_some()),
            (Feature::TaggedCalls, own.call_tags().is_some()),
            (Feature::TextWithCalls, own.tool_dialect.as_ref().is_some_and(Dialect::keeps_prose)),
            (Feature::StreamingFake, !own.wiremock),
            (Feature::OwnProcess, target.url.is_none()),
            (Feature::ClientKey, has_key && !own.api_key.contains("{token}")),
            (Feature::ExampleModels, has_examples),
        ];
        for (feature, holds) in implied {
            own.features.retain(|declared| *declared != feature);
            own.features.extend(holds.then_some(feature));
        }
        Ok(own)
    }

    /// The JSON Schema of a gateway's whole target file.
    pub fn target_schema() -> Value {
        /// A gateway, as `tabtape check --target` runs it.
        #[derive(JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct GatewayTarget {
            #[serde(flatten)]
            _shared: Target,
            #[serde(flatten)]
            _own: Capabilities,
        }
        schemars::schema_for!(GatewayTarget).to_value()
    }

    fn validate(&self, target: &Target) -> Result<(), Mistake> {
        let (key, cause) = if self.apis.is_empty() {
            ("apis", "`apis` is empty")
        } else if self.protocols.len() > 1 && !target.takes("{protocol}") {
            ("protocols", "several `protocols` need a command that takes {protocol}")
        } else if !self.api_key.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            ("api_key", "`api_key` is sent in a header, so it must be printable ASCII")
        } else if self.intercept && target.url.is_some() {
            ("intercept", "`intercept` needs a `command`, which it gives the proxy's variables")
        } else if self.intercept && self.wiremock {
            ("intercept", "`intercept` cannot be used with `wiremock`")
        } else {
            return Ok(());
        };
        Err(Mistake::new(cause).under(key))
    }

    /// The first of `features` and `settings` that the target lacks, as a reason to skip.
    pub fn lack(
        &self,
        features: &[Feature],
        mut settings: impl Iterator<Item = Setting>,
    ) -> Option<String> {
        let Some(feature) = features.iter().find(|feature| !self.features.contains(feature)) else {
            let setting = settings.find(|setting| !self.settings.contains_key(setting))?;
            return Some(format!("the target's `settings` lack {}", spelled(setting)));
        };
        let reason = match feature {
            Feature::Tools | Feature::TaggedCalls if self.tool_dialect.is_none() => {
                "the target has no `tool_dialect`"
            }
            Feature::TaggedCalls => "the target's `tool_dialect` is not JSON between tags",
            Feature::TextWithCalls => "the target's `tool_dialect` has no text beside a call",
            Feature::StreamingFake => "wiremock cannot stream",
            Feature::OwnProcess => "needs a process of its own, and the target has no `command`",
            Feature::ClientKey => "the target has no key of its own; pass it {api_key}",
            Feature::ExampleModels => "needs the built-in catalogue",
            _ => return Some(format!("the target's `features` lack {}", spelled(feature))),
        };
        Some(reason.to_owned())
    }

    /// Whether a policy lets the target change `text`.
    pub fn may_change(&self, place: Place, text: &str) -> bool {
        self.policies.iter().chain(Policy::common()).any(|policy| policy.covers(place, text))
    }

    pub fn grace(&self) -> Duration {
        Duration::from_secs(self.grace_seconds.into())
    }

    /// The tags around a call, in the dialects whose faults a case can spell out.
    pub fn call_tags(&self) -> Option<(&str, &str)> {
        self.tool_dialect.as_ref()?.call_tags()
    }
}

/// The usual error would quote a key that looks like a number.
fn secret<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    String::deserialize(input).map_err(|_| D::Error::custom("`api_key` needs quotes"))
}

/// Something that a gateway may do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// This and the next two follow from `tool_dialect`.
    Tools,
    TaggedCalls,
    TextWithCalls,
    /// Follows from the cassettes: a recorded catalogue has none of the made-up models.
    ExampleModels,
    /// Follows from `wiremock`.
    StreamingFake,
    /// Follows from `command`.
    OwnProcess,
    /// Follows from `{api_key}` and `api_key`: it has a key that is not the login token.
    ClientKey,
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
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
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
        Ok(Value::String(name)) => name,
        _ => format!("{variant:?}"),
    }
}
