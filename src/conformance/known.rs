//! Known failures: those in a target file, and those in the baseline that is kept beside it.

use super::target::KnownFailure;
use super::wildcard::is_wildcard_match;
use super::{CaseResult, Catalogue, Error, Failure, Outcome, Results, Target};
use crate::platform::files::{self, Readers};
use crate::yaml;

const HEADER: &str = "\
# Known failures, from `tabtape check --write-known-failures`. Reword the reasons as you like.
# A case that is listed here fails the run if it passes, or shows a symptom that is not listed.
";

/// Excuses the failures that `target` knows of, and fails each entry that excuses nothing.
pub(super) fn apply(target: &Target, catalogue: &Catalogue, results: &mut [CaseResult]) {
    for result in results.iter_mut().filter(|result| result.outcome == Outcome::Fail) {
        let (Some(known), Some(failure)) = (target.known_failure(&result.id), &mut result.failure)
        else {
            continue;
        };
        match new_symptom(known, failure) {
            Some(symptom) => {
                let news = format!("this known failure now fails in a new way ({symptom})");
                failure.message += &format!("\n{news}");
                result.reason = Some(news);
            }
            None => result.excuse(Outcome::KnownFailure, known.reason().to_owned()),
        }
    }
    for (pattern, known) in &target.known_failures {
        let names = |id: &str| is_wildcard_match(pattern, id);
        // A case that did not run, or was blocked, may be the one that the entry is for.
        let may_fail = |id: &str| match results.iter().find(|result| result.id == id) {
            Some(result) => result.failure.is_some(),
            None => true,
        };
        if catalogue.cases().iter().any(|case| names(&case.id) && may_fail(&case.id)) {
            continue;
        }
        let mut passed = results.iter_mut().filter(|result| result.outcome == Outcome::Pass);
        if let Some(result) = passed.find(|result| names(&result.id)) {
            let message =
                format!("passes, but is listed as a known failure: take {pattern} off the list");
            result.outcome = Outcome::Fail;
            result.blocking = true;
            result.stale = true;
            result.reason = Some(known.reason().to_owned());
            result.failure = Some(Box::new(Failure::new(message)));
        }
    }
}

/// A symptom of `failure` that `known` does not accept.
fn new_symptom<'a>(known: &KnownFailure, failure: &'a Failure) -> Option<&'a String> {
    let KnownFailure::Pinned { symptoms, .. } = known else { return None };
    failure.symptoms.iter().find(|symptom| !symptoms.contains(symptom))
}

/// Records the failures of `target` in its baseline, and marks them as known in `results`.
///
/// Reasons already there are kept, as are entries for cases that did not run this time.
pub fn write_known_failures(target: &Target, results: &mut Results) -> Result<(), Error> {
    let mut baseline = target.baseline()?;
    let failed = results.cases.iter_mut().filter(|case| case.outcome == Outcome::Fail);
    for case in failed.filter(|case| case.target == target.name) {
        let Some(failure) = &case.failure else { continue };
        if !case.stale {
            let reason = match baseline.get(&case.id) {
                Some(known) => known.reason().to_owned(),
                None => failure.message.lines().next().unwrap_or(&case.title).to_owned(),
            };
            let symptoms = failure.symptoms.clone();
            let known = KnownFailure::Pinned { reason: reason.clone(), symptoms };
            baseline.insert(case.id.clone(), known);
            case.excuse(Outcome::KnownFailure, reason);
        } else if baseline.remove(&case.id).is_some() {
            case.outcome = Outcome::Pass;
            case.blocking = false;
            case.stale = false;
            case.reason = None;
            case.failure = None;
        }
    }
    let text = HEADER.to_owned() + &yaml::to_string(&baseline).map_err(Error::harness)?;
    Ok(files::replace(&target.baseline_file(), Readers::Usual, text.as_bytes())?)
}
