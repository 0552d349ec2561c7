//! A shrunk failure, and how it is told from the others.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::aspects::{Aspect, Aspects};
use crate::conformance::Failure;
use crate::conformance::gateway::Place;

/// The symptom of a request that never ended.
pub const NO_END: &str = "outcome=open";
/// That of one that ended in neither an answer nor an error.
pub const BROKEN: &str = "outcome=broken";
/// That of a wrong prompt.
pub const PROMPT: &str = "prompt";
const CRASH: &str = "crash";
const ERROR: &str = "outcome=error";

/// A title names no more, even of a case that could not be shrunk.
const TITLE_ASPECTS: usize = 6;

/// What each symptom breaks, the gravest first. Any other is the id of a rule.
const PROMISES: &[(&str, &str, &str)] = &[
    (CRASH, "crash", "The process lives"),
    (NO_END, "hang", "The reply ends"),
    (BROKEN, "ending", "The reply ends in an answer or an error"),
    (ERROR, "error", "A sound turn is answered"),
    ("outcome=answer", "success", "What is not right ends in an error"),
    (PROMPT, "prompt", "The model gets this request's messages, whole and in order"),
    ("calls", "calls", "Calls arrive with the same values"),
    ("text", "text", "The answer arrives exactly"),
    ("reasoning", "reasoning", "The reasoning arrives exactly"),
];

/// Something that the target does wrong, with the smallest case that shows it.
#[derive(Debug)]
pub struct Finding {
    /// The number of the generated case that first showed it, from 1.
    pub number: u64,
    pub title: String,
    /// The text of the case file.
    pub case: String,
    pub failure: Failure,
    /// The target turned a case down with an error, which is within its rights.
    pub is_refusal: bool,
}

impl Finding {
    /// The name of its file, less the extension. Only the same case has the same name.
    pub fn name(&self) -> String {
        let symptom = gravest(&self.failure.symptoms).unwrap_or_default();
        let promise = PROMISES.iter().find(|(known, ..)| *known == symptom);
        let kind = promise.map_or(symptom, |(_, kind, _)| kind).to_lowercase();
        format!("{kind}-{}", hex::encode(&Sha256::digest(&self.case)[..3]))
    }
}

/// What is wrong, and what a case has to hold to show it.
#[derive(Debug, Clone)]
pub struct Cause {
    pub symptoms: Vec<String>,
    pub aspects: Aspects,
    pub is_refusal: bool,
}

impl Cause {
    /// The cause that a shrunk case with these `aspects` and this `failure` stands for.
    pub fn new(aspects: Aspects, failure: &Failure) -> Self {
        let mut needed = aspects.iter().filter(|aspect| !matches!(aspect, Aspect::Route(_)));
        let has_reason = needed.clone().next().is_some();
        let is_declined = matches!(failure.status, Some(400..500));
        let is_only_words = needed.all(|aspect| matches!(aspect, Aspect::Data(Place::Answer, _)));
        let is_refusal =
            failure.symptoms == [ERROR] && has_reason && (is_declined || is_only_words);
        Self { symptoms: failure.symptoms.clone(), aspects, is_refusal }
    }

    pub fn title(&self) -> String {
        let symptom = gravest(&self.symptoms).unwrap_or_default();
        let promise = match PROMISES.iter().find(|(known, ..)| *known == symptom) {
            Some((.., promise)) => (*promise).to_owned(),
            None => format!("{symptom} holds"),
        };
        let aspects =
            Vec::from_iter(self.aspects.iter().take(TITLE_ASPECTS).map(Aspect::to_string));
        if aspects.is_empty() { promise } else { format!("{promise}, with {}", aspects.join("; ")) }
    }

    /// Whether a case with these `aspects` would show `symptom` for this cause.
    pub fn explains(&self, symptom: &str, aspects: &Aspects) -> bool {
        self.symptoms.iter().any(|own| own == symptom) && self.aspects.is_subset(aspects)
    }

    /// Whether a case with these `aspects` would cost a restart or a timeout, and tell nothing new.
    pub fn would_stall(&self, aspects: &Aspects) -> bool {
        self.explains(CRASH, aspects) || self.explains(NO_END, aspects)
    }

    /// Whether `other` is most likely this again. The code that spoils a character on its way from
    /// the model often spoils the answer, the reasoning and the calls alike.
    pub fn is_like(&self, other: &Self) -> bool {
        let shares_symptom = self.symptoms.iter().any(|symptom| other.symptoms.contains(symptom));
        let is_alike = if shares_symptom && are_nested(&self.aspects, &other.aspects) {
            true
        } else if self.data().is_empty() && other.data().is_empty() {
            !self.shapes().is_empty() && self.shapes() == other.shapes()
        } else {
            !self.data().is_empty()
                && !other.data().is_empty()
                && are_nested(&self.data(), &other.data())
        };
        // A refusal does not stand for a fault.
        is_alike && (!self.is_refusal || other.is_refusal)
    }

    /// Each kind of data, and whether it comes from the client.
    fn data(&self) -> BTreeSet<(&'static str, bool)> {
        let data = self.aspects.iter().filter_map(|aspect| match aspect {
            Aspect::Data(place, kind) => Some((*kind, *place == Place::Prompt)),
            Aspect::Shape(_) | Aspect::Route(_) => None,
        });
        data.collect()
    }

    fn shapes(&self) -> Vec<&Aspect> {
        self.aspects.iter().filter(|aspect| matches!(aspect, Aspect::Shape(_))).collect()
    }
}

/// The one of `symptoms` to go after. A broken rule comes first: if every reply breaks it, it then
/// gets a finding of its own, and does not ride along with another.
pub fn first_to_shrink(symptoms: &[String]) -> Option<&str> {
    let is_rule = |symptom: &&str| PROMISES.iter().all(|(known, ..)| known != symptom);
    symptoms.iter().map(String::as_str).find(is_rule).or(gravest(symptoms))
}

/// The one of `symptoms` to name a finding by. A broken rule often follows from the rest.
fn gravest(symptoms: &[String]) -> Option<&str> {
    let mut known = PROMISES.iter().map(|(symptom, ..)| *symptom);
    let first = symptoms.first().map(String::as_str);
    known.find(|known| symptoms.iter().any(|symptom| symptom == known)).or(first)
}

fn are_nested<T: Ord>(first: &BTreeSet<T>, second: &BTreeSet<T>) -> bool {
    first.is_subset(second) || second.is_subset(first)
}
