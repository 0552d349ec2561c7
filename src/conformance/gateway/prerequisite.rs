//! The basic cases on which others build. When one of them fails, a case that fails in the same way
//! shows nothing new, and is reported as blocked by it.

use serde::Deserialize;

use super::capabilities::spelled;
use super::case::{CaseFile, Step};
use crate::conformance::wildcard::is_wildcard_match;
use crate::conformance::{Catalogue, Error, Failure, data};
use crate::fake::Piece;

/// An entry of `conformance/gateway/prerequisites.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    case: String,
    #[serde(default)]
    of: Vec<String>,
}

pub struct Prerequisite {
    /// The case's place in the catalogue.
    pub index: usize,
    /// The cases that build on it are those that use one of these, or all cases if it is empty.
    of: Vec<String>,
}

impl Prerequisite {
    /// The most basic comes first.
    pub fn load(catalogue: &Catalogue) -> Result<Vec<Self>, Error> {
        let file = data::file("gateway/prerequisites.yaml")?;
        let locate = |Entry { case, of }| {
            let id = format!("{}/{case}", catalogue.name());
            let index = catalogue.cases().iter().position(|case| case.id == id);
            let unknown = || Error::invalid(&file.path, format!("there is no case {id}"));
            Ok(Self { index: index.ok_or_else(unknown)?, of })
        };
        file.parse::<Vec<Entry>>()?.into_iter().map(locate).collect()
    }

    /// Whether a failure of this prerequisite could block `case`, which is at `index`.
    ///
    /// A weaker rule never hides a firmer one, and a case that cites the same rule fails with it.
    pub fn supports(&self, catalogue: &Catalogue, index: usize, case: &CaseFile) -> bool {
        let own = &catalogue.cases()[self.index];
        let is_as_firm = catalogue.grade(own).0 <= catalogue.grade(&catalogue.cases()[index]).0;
        let used = what_it_uses(case);
        let is_used = |pattern: &String| used.iter().any(|name| is_wildcard_match(pattern, name));
        is_as_firm
            && !case.requirements.contains(&own.requirements[0])
            && (self.of.is_empty() || self.of.iter().any(is_used))
    }
}

/// Whether `cause` has every symptom of `failure`.
pub fn explains(cause: &Failure, failure: &Failure) -> bool {
    !failure.symptoms.is_empty()
        && failure.symptoms.iter().all(|symptom| cause.symptoms.contains(symptom))
}

/// Whether `failure` shows one of the rules that `case` cites to be broken, and not only a wrong
/// result that could have any cause.
pub fn breaks_own_rule(case: &CaseFile, failure: &Failure) -> bool {
    failure.symptoms.iter().any(|symptom| case.requirements.contains(symptom))
}

/// The features that `case` needs, `tape:NAME` for each of its cassettes, `calls` if the model
/// writes one, and `history` if the client sends more than one message.
fn what_it_uses(case: &CaseFile) -> Vec<String> {
    let mut used = Vec::from_iter(case.features().into_iter().map(spelled));
    for Step { ask, tape, say, script, .. } in &case.steps {
        let tapes = tape.iter().chain(script.iter().filter_map(|turn| turn.tape.as_ref()));
        used.extend(tapes.map(|name| format!("tape:{name}")));
        let mut pieces = say.iter().chain(script.iter().flat_map(|turn| &turn.say));
        if pieces.any(|piece| matches!(piece, Piece::Call { .. })) {
            used.push("calls".to_owned());
        }
        let has_own_messages = ["messages", "input"].iter().any(|key| ask.with.contains_key(*key));
        if ask.system.is_some() || ask.history.len() + ask.then.len() > 0 || has_own_messages {
            used.push("history".to_owned());
        }
    }
    used
}
