//! What an implementation is held to, how firmly, and on what evidence.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, data};

/// One rule, as written in a `requirements*.yaml` file of its suite.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    /// Stable: ids are added, never renumbered.
    pub id: String,
    pub level: Level,
    #[serde(default)]
    pub evidence: Evidence,
    pub text: String,
    /// The clients known to break when the rule is not met.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clients: Vec<String>,
    /// The upstream routes, events and fields that the rule rests on, so that drift can name it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touches: Vec<String>,
    /// Why no case can test the rule from outside. A rule has either this or a case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_case: Option<String>,
}

impl Requirement {
    /// The JSON Schema of a requirements file.
    pub fn file_schema() -> serde_json::Value {
        schemars::schema_for!(Vec<Self>).to_value()
    }

    /// Reads every `requirements*.yaml` under `conformance/<suite>/`.
    pub fn load(suite: &str) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for file in data::files(suite) {
            if data::is_requirements(Path::new(&file.path)) {
                all.extend(file.parse::<Vec<Self>>()?);
            }
        }
        Ok(all)
    }

    /// Whether the rule rests on this route (a path, with `{…}` for each id), event or field.
    pub fn touches(&self, name: &str) -> bool {
        let is_hole = |segment: &str| segment.starts_with('{');
        self.touches.iter().any(|own| {
            own.split('/').count() == name.split('/').count()
                && (own.split('/').zip(name.split('/'))).all(|(a, b)| a == b || is_hole(a))
        })
    }
}

/// How firmly a rule binds, firmest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    /// A client or the user is harmed otherwise. Only this level fails an outside target.
    Must,
    /// Right for nearly everyone, but an implementation may have a reason to differ.
    Should,
    /// tabtape's own choice among legal behaviours.
    Policy,
    /// What a protocol's reference implementation does where its text is silent.
    Reference,
}

impl std::str::FromStr for Level {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut levels = [Self::Must, Self::Should, Self::Policy, Self::Reference].into_iter();
        let level = levels.find(|level| level.to_string().eq_ignore_ascii_case(name));
        level.ok_or("expected must, should, policy or reference")
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Must => "MUST",
            Self::Should => "SHOULD",
            Self::Policy => "POLICY",
            Self::Reference => "REFERENCE",
        })
    }
}

/// Why a rule is believed.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Default, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// A published specification says so.
    Spec,
    /// A real client was fed the fault and broke.
    Run,
    /// A public source reports seeing it on the live service.
    Observed,
    /// Published notes on the service say so.
    Documented,
    /// Read in the source of a client or another implementation.
    Code,
    /// A public bug report.
    Report,
    /// Our own decision or guess, and so never a MUST.
    Ours,
    /// The word of the gateway's author, in a requirement of their own.
    #[default]
    Local,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
