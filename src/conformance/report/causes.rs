//! Failures, grouped by the requirement that they have in common.

use std::cmp::Reverse;

use crate::conformance::{CaseResult, Level, Outcome, Requirement, Results};

/// The failures of one target that cite one requirement.
pub struct Cause<'a> {
    pub rule: Option<&'a Requirement>,
    /// Never empty. They have one level, and one target.
    pub cases: Vec<&'a CaseResult>,
    /// How many other cases they keep from being judged.
    pub blocked: usize,
}

impl<'a> Cause<'a> {
    /// The case whose failure stands for the others.
    pub fn example(&self) -> &'a CaseResult {
        self.cases[0]
    }

    pub fn level(&self) -> Level {
        self.example().level
    }
}

/// Every failure of the run in exactly one group. The firmest come first, and then the largest.
pub fn causes(results: &Results) -> Vec<Cause<'_>> {
    let mut left =
        Vec::from_iter(results.cases.iter().filter(|case| case.outcome == Outcome::Fail));
    let blocked_by = |cause: &CaseResult| {
        let is_blocked = |case: &&CaseResult| {
            case.target == cause.target && case.blocked_by() == Some(&cause.id)
        };
        results.cases.iter().filter(is_blocked).count()
    };
    let mut causes = Vec::new();
    while let Some(&first) = left.first() {
        let shares = |id: &String, case: &CaseResult| {
            (&case.target, case.level, case.blocking)
                == (&first.target, first.level, first.blocking)
                && !(case.stale || first.stale)
                && suspects(case).contains(&id)
        };
        let count = |id: &String| left.iter().filter(|case| shares(id, case)).count();
        let id = suspects(first).into_iter().min_by_key(|id| Reverse(count(id)));
        let is_member = |case: &mut &CaseResult| {
            std::ptr::eq(*case, first) || id.is_some_and(|id| shares(id, case))
        };
        let mut cases = Vec::from_iter(left.extract_if(.., is_member));
        cases.sort_by_cached_key(|case| Reverse(blocked_by(case)));
        causes.push(Cause {
            rule: results.requirements.iter().find(|rule| Some(&rule.id) == id),
            blocked: cases.iter().map(|case| blocked_by(case)).sum(),
            cases,
        });
    }
    causes.sort_by_key(|cause| {
        (!cause.example().blocking, cause.level(), Reverse(cause.cases.len() + cause.blocked))
    });
    causes
}

/// The cited rules that a failed case was seen to break, or else all that it cites.
fn suspects(case: &CaseResult) -> Vec<&String> {
    let symptoms = case.failure.as_ref().map_or(&[][..], |failure| &failure.symptoms);
    let broken = Vec::from_iter(case.requirements.iter().filter(|id| symptoms.contains(id)));
    if broken.is_empty() { case.requirements.iter().collect() } else { broken }
}
