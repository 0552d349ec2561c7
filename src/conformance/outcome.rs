//! The result of a whole run, which every report is rendered from.

use std::time::Duration;

use serde::Serialize;

use super::{Evidence, Failure, Level, Requirement};
use crate::fake::{Cassettes, FlowEvidence};

/// Everything that a run found. It serialises as the JSON report.
#[derive(Debug, Default, Serialize)]
pub struct Results {
    /// The outside targets, in the order given. Empty when tabtape checked itself.
    pub targets: Vec<String>,
    /// The cassettes behind the fake, if a suite used it.
    pub cassettes: Vec<CassetteEvidence>,
    pub cases: Vec<CaseResult>,
    pub notes: Vec<Note>,
    /// The requirements of the suites that ran.
    pub requirements: Vec<Requirement>,
}

impl Results {
    /// The results that make the run exit with 1.
    pub fn blocking(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| case.blocking)
    }

    pub fn passed(&self) -> bool {
        self.blocking().next().is_none()
    }

    /// The requirements that `case` cites.
    pub fn cited<'a>(&'a self, case: &'a CaseResult) -> impl Iterator<Item = &'a Requirement> {
        let find = |id: &String| self.requirements.iter().find(|rule| rule.id == *id);
        case.requirements.iter().filter_map(find)
    }
}

/// What a run showed of a target, apart from any case.
#[derive(Debug, Clone, Serialize)]
pub struct Note {
    pub target: String,
    pub text: String,
}

/// Where one cassette came from.
#[derive(Debug, Clone, Serialize)]
pub struct CassetteEvidence {
    pub name: String,
    /// Whether its `evidence` is a recording of the live service.
    pub recorded: bool,
    pub evidence: FlowEvidence,
}

impl CassetteEvidence {
    pub fn new(name: &str, evidence: FlowEvidence) -> Self {
        Self { name: name.to_owned(), recorded: evidence == FlowEvidence::Recorded, evidence }
    }

    pub fn of(cassettes: &Cassettes) -> Vec<Self> {
        let source = |name: &str| {
            let mut source = Self::new(name, cassettes.evidence(name)?);
            source.recorded &= cassettes.is_from_tabbit(name);
            Some(source)
        };
        cassettes.names().filter_map(source).collect()
    }
}

/// One case on one target.
#[derive(Debug, Clone, Serialize)]
pub struct CaseResult {
    pub id: String,
    pub suite: &'static str,
    pub target: String,
    pub title: String,
    pub level: Level,
    pub evidence: Evidence,
    pub requirements: Vec<String>,
    pub outcome: Outcome,
    /// Whether this result fails the run.
    pub blocking: bool,
    /// How many variations were run, up to the first that failed.
    pub runs: usize,
    /// Why the case was skipped, or why its failure is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A case that is skipped because another blocks it has one too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// The command that runs this case alone.
    pub rerun: String,
    /// The target lists the case as a known failure, and it passed.
    #[serde(skip)]
    pub stale: bool,
    #[serde(skip)]
    pub duration: Duration,
}

impl CaseResult {
    /// The id of the failed case for whose sake this one was skipped.
    pub fn blocked_by(&self) -> Option<&String> {
        self.failure.as_ref()?.blocked_by.as_ref().filter(|_| self.outcome == Outcome::Skip)
    }

    /// Whether the case was judged and not met, be that known or not.
    pub fn is_unmet(&self) -> bool {
        matches!(self.outcome, Outcome::Fail | Outcome::KnownFailure)
    }

    /// Gives the case an outcome that does not fail the run.
    pub(super) fn excuse(&mut self, outcome: Outcome, reason: String) {
        self.outcome = outcome;
        self.blocking = false;
        self.reason = Some(reason);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    /// Unmet, at any level.
    Fail,
    Skip,
    /// Unmet, and the target's author has said why.
    KnownFailure,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Skip => "skip",
            Self::KnownFailure => "known-failure",
        }
    }
}
