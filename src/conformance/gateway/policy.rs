//! What a gateway changes on purpose, which `explore` must not take for a fault.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// Texts that need not arrive as they were written.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// Where such a text is.
    #[serde(rename = "in")]
    place: Place,
    /// A regular expression that finds something in each such text.
    #[serde(deserialize_with = "regex")]
    #[schemars(with = "String")]
    matches: Regex,
}

/// Where a text passes through a gateway.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// A message, a tool's result or description, or an argument of an earlier call.
    Prompt,
    /// The model's text.
    Answer,
    /// The model's text after its last call.
    AfterCalls,
    /// The model's reasoning.
    Reasoning,
    /// A string in the arguments of the model's call.
    Arguments,
}

impl Policy {
    /// What any gateway may do, since each has to tell the roles apart within one text.
    pub(super) fn common() -> &'static [Self] {
        static COMMON: LazyLock<[Policy; 3]> = LazyLock::new(|| {
            let line_start = r"(?:^|[\n\r\v\f\x{85}\x{2028}\x{2029}])[\s\p{Cf}]*";
            let label = format!(r"{line_start}\\*\[(?i:system|user|assistant)\]");
            let policy = |place, pattern| Policy {
                place,
                matches: Regex::new(pattern).expect("the pattern is valid"),
            };
            [
                policy(Place::Prompt, &label),
                policy(Place::Answer, &label),
                policy(Place::Answer, r"^\s*<think(?:ing)?>"),
            ]
        });
        &*COMMON
    }

    pub(super) fn covers(&self, place: Place, text: &str) -> bool {
        self.place == place && self.matches.is_match(text)
    }
}

fn regex<'de, D: Deserializer<'de>>(input: D) -> Result<Regex, D::Error> {
    Regex::new(&String::deserialize(input)?).map_err(D::Error::custom)
}
