//! The case language: what a file under `conformance/gateway/cases/` may say.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::api::Api;
use super::offer::{Feature, Offer, Setting};
use crate::fake::{Chunking, Piece, Protocol, Route, Turn};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    pub title: String,
    pub requirements: Vec<String>,
    /// Left out, these three mean every value that the target has.
    apis: Option<Vec<Api>>,
    protocols: Option<Vec<Protocol>>,
    stream: Option<bool>,
    /// Ways to cut the upstream reply, besides one chunk for each event.
    #[serde(default)]
    splits: Vec<Split>,
    #[serde(default)]
    needs: Vec<Feature>,
    /// Gets its own fake and target process. `settings` and `queue` imply it.
    #[serde(default)]
    isolated: bool,
    #[serde(default)]
    pub settings: BTreeMap<Setting, String>,
    /// Cassettes that answer the first requests to a route.
    #[serde(default)]
    pub queue: Vec<Queued>,
    pub steps: Vec<Step>,
}

impl CaseFile {
    pub fn is_isolated(&self) -> bool {
        let disturbs = |step: &Step| step.restart || step.rotate_sign_key;
        self.isolated
            || !self.settings.is_empty()
            || !self.queue.is_empty()
            || self.steps.iter().any(disturbs)
    }

    pub fn is_slow(&self) -> bool {
        self.steps.iter().any(|step| step.wait_seconds + step.within_seconds > 0)
    }

    /// The runs that the case makes on a target, or else what the target lacks.
    pub fn variations(&self, offer: &Offer, spoken: &[Protocol]) -> Result<Vec<Variation>, String> {
        let offers_tools = self.steps.iter().any(|step| !step.ask.tools.is_empty());
        let holds = self.steps.iter().flat_map(|step| &step.script).any(|turn| turn.hold.is_some());
        let implied =
            [offers_tools.then_some(Feature::Tools), holds.then_some(Feature::StreamingFake)];
        let needs = implied.into_iter().flatten().chain(self.needs.iter().copied());
        offer.lack(needs, self.settings.keys().copied()).map_or(Ok(()), Err)?;
        let mut apis = common(&self.apis, &offer.apis)
            .map_err(|api| format!("the target's `apis` lack {api}"))?;
        let mut protocols = common(&self.protocols, spoken)
            .map_err(|v| format!("the target does not speak {v}"))?;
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
                // The APIs take turns, since a gateway has undone the split before they differ.
                let turns = apis.iter().cycle().skip(runs.len() / apis.len());
                runs.extend(
                    self.splits.iter().zip(turns).map(|(&split, &api)| run(api, Some(split))),
                );
            }
        }
        Ok(runs)
    }
}

/// What is both wanted and had; if nothing is, the name of what is wanted.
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
#[derive(Debug, Clone, Copy)]
pub struct Variation {
    pub api: Api,
    pub protocol: Protocol,
    pub stream: bool,
    pub split: Option<Split>,
}

impl Variation {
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Whole,
    Byte,
    /// Cuts the model's text rather than the bytes, and so every marker in it.
    Character,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Queued {
    pub routes: Vec<Route>,
    pub tapes: Vec<String>,
}

/// Sends a request, or goes back to one that an earlier step left open, and judges what follows.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// By which later steps refer to this one.
    pub name: String,
    /// Real time to let pass first, and to allow for the answer. Either makes the case slow.
    pub wait_seconds: u64,
    pub within_seconds: u64,
    /// Kills the target first, and starts it again on the same folder.
    pub restart: bool,
    pub rotate_sign_key: bool,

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
    pub expect: Map<String, Value>,
    /// Waits for this, which the target may do after it has answered.
    pub eventually: Option<Value>,
    /// Requirements that this step makes the target break.
    pub tolerate: Vec<String>,
}

/// A request, in terms that all three APIs share.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ask {
    pub model: Option<String>,
    pub system: Option<String>,
    pub history: Vec<Message>,
    /// The last user message, which carries the marker.
    pub user: Option<Content>,
    /// What follows it: calls, and their results.
    pub then: Vec<Message>,
    /// Names from `conformance/gateway/tools.yaml`.
    pub tools: Vec<String>,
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
}

#[derive(Debug, Clone, Deserialize)]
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

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<Part>),
}

/// `image` is a PNG and `document` a PDF, both in base64.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Image(String),
    ImageUrl(String),
    Document(String),
}
