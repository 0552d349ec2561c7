//! The case language: what a case file may say.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::api::Api;
use super::capabilities::{Capabilities, Feature, Setting};
use crate::conformance::Failure;
use crate::fake::{Chunking, Piece, Protocol, Route, Turn};

/// A body is split inside this many characters at most, since each split costs a pause.
const MAX_SPLIT_CHARACTERS: usize = 16;

/// A case of the gateway suite.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    /// The right behaviour, as a sentence.
    pub title: String,
    /// The ids of the rules that it tests.
    #[serde(default = "local_requirement")]
    pub requirements: Vec<String>,
    /// By default, every API that the target has.
    apis: Option<Vec<Api>>,
    /// By default, every protocol that the target speaks.
    pub protocols: Option<Vec<Protocol>>,
    /// By default, both ways.
    stream: Option<bool>,
    /// Ways to cut the upstream reply, besides one chunk for each event.
    #[serde(default)]
    splits: Vec<Split>,
    /// Without these, a target skips the case.
    #[serde(default)]
    needs: Vec<Feature>,
    /// Gets its own fake and target process. `settings` and `queue` imply it.
    #[serde(default)]
    isolated: bool,
    /// Values for the variables that the target file names under `settings`.
    #[serde(default)]
    pub settings: BTreeMap<Setting, String>,
    /// Cassettes that answer the first requests to a route.
    #[serde(default)]
    pub queue: Vec<Queued>,
    pub steps: Vec<Step>,
}

fn local_requirement() -> Vec<String> {
    vec!["LOCAL".to_owned()]
}

impl CaseFile {
    /// The JSON Schema of a case file.
    pub fn schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }

    pub fn is_isolated(&self) -> bool {
        let disturbs = |step: &Step| step.restart || step.rotate_sign_key;
        self.isolated
            || !self.settings.is_empty()
            || !self.queue.is_empty()
            || self.steps.iter().any(disturbs)
    }

    pub fn is_slow(&self) -> bool {
        self.steps.iter().any(|step| step.wait_seconds.max(step.within_seconds) > 0)
    }

    /// What the case says that it `needs`, and what its steps show that it does.
    pub fn features(&self) -> Vec<Feature> {
        let offers_tools = self.steps.iter().any(|step| !step.ask.tools.is_empty());
        let holds = self.steps.iter().flat_map(|step| &step.script).any(|turn| turn.hold.is_some());
        let mixes = |say: &Vec<Piece>| {
            let is_text = |piece: &Piece| matches!(piece, Piece::Text(_));
            say.iter().any(is_text) && !say.iter().all(is_text)
        };
        let has_text_with_calls = (self.steps.iter())
            .any(|step| mixes(&step.say) || step.script.iter().any(|turn| mixes(&turn.say)));
        let mut features = Vec::new();
        features.extend(offers_tools.then_some(Feature::Tools));
        features.extend(has_text_with_calls.then_some(Feature::TextWithCalls));
        features.extend(holds.then_some(Feature::StreamingFake));
        features.extend(self.is_isolated().then_some(Feature::OwnProcess));
        features.extend(&self.needs);
        features
    }

    /// The runs that the case makes on a target, or else what the target lacks.
    pub fn variations(
        &self,
        capabilities: &Capabilities,
        spoken: &[Protocol],
    ) -> Result<Vec<Variation>, String> {
        let mut apis = common(&self.apis, &capabilities.apis)
            .map_err(|api| format!("the target's `apis` lack {api}"))?;
        if let Some(lack) = capabilities.lack(&self.features(), self.settings.keys().copied()) {
            return Err(lack);
        }
        let mut protocols = common(&self.protocols, spoken)
            .map_err(|protocol| format!("the target does not speak {protocol}"))?;
        let mut modes = self.stream.map_or(vec![false, true], |stream| vec![stream]);
        if self.is_isolated() {
            // Each run costs a process, so only what the case names is multiplied.
            apis.truncate(self.apis.as_ref().map_or(1, Vec::len));
            protocols.truncate(self.protocols.as_ref().map_or(1, Vec::len));
            modes.truncate(1);
        }
        let mut runs = Vec::new();
        for &protocol in &protocols {
            for &stream in &modes {
                let run = |api, split| Variation { api, protocol, stream, split };
                runs.extend(apis.iter().map(|&api| run(api, None)));
                // Each split runs on one API, in rotation: a gateway joins the chunks again before
                // its APIs differ.
                let turns = apis.iter().cycle().skip(runs.len() / apis.len());
                runs.extend(
                    self.splits.iter().zip(turns).map(|(&split, &api)| run(api, Some(split))),
                );
            }
        }
        Ok(runs)
    }
}

/// The `wanted` values that the target has. If it has none, the error lists the wanted ones.
fn common<T: Copy + PartialEq + fmt::Debug>(
    wanted: &Option<Vec<T>>,
    had: &[T],
) -> Result<Vec<T>, String> {
    let wanted = wanted.as_deref().unwrap_or(had);
    let both = Vec::from_iter(wanted.iter().copied().filter(|value| had.contains(value)));
    if both.is_empty() {
        Err(format!("{wanted:?}").to_lowercase().replace(['[', ']'], ""))
    } else {
        Ok(both)
    }
}

/// One run of a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variation {
    pub api: Api,
    pub protocol: Protocol,
    pub stream: bool,
    pub split: Option<Split>,
}

impl Variation {
    /// The one of another case's `variations` that could fail as this one did with `failure`.
    pub fn counterpart(self, variations: &[Self], failure: &Failure) -> Option<Self> {
        let unsplit = Self { split: None, ..self };
        // What is sent upstream does not depend on how the answer is delivered.
        let is_upstream = |symptom: &String| ["prompt", "uploads", "session"].contains(&&**symptom);
        let other_mode = Self { stream: !self.stream, ..unsplit };
        let other_mode = failure.symptoms.iter().all(is_upstream).then_some(other_mode);
        [self, unsplit].into_iter().chain(other_mode).find(|near| variations.contains(near))
    }

    pub fn chunking(self) -> Chunking {
        match self.split {
            Some(Split::Whole) => Chunking::Whole,
            Some(Split::Byte) => Chunking::Byte,
            Some(Split::Character) | None => Chunking::Event,
        }
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.stream { "streamed" } else { "not streamed" };
        let split = match self.split {
            None => "a chunk for each event",
            Some(Split::Whole) => "the reply in one chunk",
            Some(Split::Byte) => "a chunk for each byte",
            Some(Split::Character) => "an event for each character",
        };
        f.write_str(&format!("{:?}, {:?}, {mode}, {split}", self.api, self.protocol).to_lowercase())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Whole,
    Byte,
    /// Cuts the model's text rather than the bytes, and so every marker in it.
    Character,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Queued {
    pub routes: Vec<Route>,
    pub tapes: Vec<String>,
}

/// Sends a request, or goes back to one that an earlier step left open, and judges what follows.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// By which later steps refer to this one.
    pub name: String,
    /// Real time to let pass first, and to allow for the answer. Either makes the case slow.
    pub wait_seconds: u64,
    pub within_seconds: u64,
    /// Kills the target first, and starts it again on the same folder.
    pub restart: bool,
    /// Changes the fake's signing key first.
    pub rotate_sign_key: bool,

    /// The request. By default, it asks the model to count to thirty.
    pub ask: Ask,
    /// Sends the request this many more times at once.
    pub copies: usize,
    /// The cassette that answers, if not `plain`.
    pub tape: Option<String>,
    /// What the model says in every turn.
    pub say: Vec<Piece>,
    /// What the model does, turn by turn.
    pub script: Vec<Turn>,

    /// Lets the named step's upstream reply go on, and reads the answer to its end.
    pub release: Option<String>,
    /// Closes the named step's connection.
    pub leave: Option<String>,

    /// Reads only until this holds, and leaves the request open.
    pub until: Option<Value>,
    /// A pattern for the fields of both sides. Unless it says otherwise, the request must succeed.
    pub expect: Map<String, Value>,
    /// Waits for this, which the target may do after it has answered.
    pub eventually: Option<Value>,
    /// Requirements that this step makes the target break.
    pub tolerate: Vec<String>,
}

/// A request, in terms that all three APIs share.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ask {
    pub model: Option<String>,
    pub system: Option<String>,
    pub history: Vec<Message>,
    /// The last user message, which carries the marker.
    pub user: Option<Content>,
    /// What follows it: calls, and their results.
    pub then: Vec<Message>,
    pub tools: Vec<OfferedTool>,
    /// Adds this many made-up tools, from `extra_1` on.
    pub extra_tools: usize,
    /// `none`, `required`, `auto` or a tool's name.
    pub tool_choice: Option<String>,
    pub parallel_calls: Option<bool>,
    pub max_tokens: Option<u64>,
    pub stop: Vec<String>,
    pub json_schema: Option<Value>,
    pub reasoning: bool,
    pub usage: bool,
    pub stream: Option<bool>,

    /// Fields that are set in the finished body, and fields that are taken out.
    pub with: Map<String, Value>,
    pub without: Vec<String>,
    /// The whole body, for one that is not JSON.
    pub raw: Option<String>,
    /// `METHOD /path`, for another route than the API's own.
    pub route: Option<String>,
    pub query: String,
    /// A null value leaves the header out.
    pub headers: BTreeMap<String, Option<String>>,
    /// Sends the body in pieces, with a pause after each.
    pub split_body: Option<BodySplit>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a tool's name, or `name`, `description` and `parameters`")]
pub enum OfferedTool {
    /// One of the suite's own, such as `read_file`.
    Named(String),
    Defined(Tool),
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

/// Where a request's body is cut.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodySplit {
    /// Inside each of the first characters that have several bytes.
    InsideCharacters,
    /// At these byte offsets.
    At(Vec<usize>),
}

impl BodySplit {
    /// The offsets inside `body`, in order.
    pub fn offsets(&self, body: &str) -> Vec<usize> {
        match self {
            Self::InsideCharacters => {
                let wide = body.char_indices().filter(|(_, character)| !character.is_ascii());
                wide.take(MAX_SPLIT_CHARACTERS).map(|(start, _)| start + 1).collect()
            }
            Self::At(offsets) => {
                let inside = offsets.iter().copied().filter(|at| (1..body.len()).contains(at));
                BTreeSet::from_iter(inside).into_iter().collect()
            }
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Message {
    User(Content),
    Assistant(String),
    /// An earlier answer, with the reasoning that came before it.
    Reasoned {
        reasoning: String,
        text: String,
    },
    Call {
        id: String,
        name: String,
        arguments: Value,
    },
    Result {
        id: String,
        content: Content,
    },
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or a list of `text`, `image` and other parts")]
pub enum Content {
    Text(String),
    Parts(Vec<Part>),
}

/// `image` is a PNG and `document` a PDF, both in base64.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Image(String),
    ImageUrl(String),
    Document(String),
}
