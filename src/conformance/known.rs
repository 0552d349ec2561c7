//! The baseline of known failures that is kept beside a target file.

use super::{Error, Outcome, Results, Target};
use crate::platform::files::{self, Readers};
use crate::yaml;

const HEADER: &str = "\
# Known failures, from `tabtape check --write-known-failures`. Reword the reasons as you like.
# A case that is listed here and passes fails the run.
";

/// Records the failures of `target` in its baseline, and marks them as known in `results`.
///
/// Reasons already there are kept, as are entries for cases that did not run this time.
pub fn write_known_failures(target: &Target, results: &mut Results) -> Result<(), Error> {
    let mut baseline = target.baseline()?;
    let failed = results.cases.iter_mut().filter(|case| case.outcome == Outcome::Fail);
    for case in failed.filter(|case| case.target == target.name) {
        if !case.stale {
            let message = case.failure.as_ref().and_then(|failure| failure.message.lines().next());
            case.reason = Some(message.unwrap_or(&case.title).to_owned());
            baseline.extend(case.reason.clone().map(|reason| (case.id.clone(), reason)));
            (case.outcome, case.blocking) = (Outcome::KnownFailure, false);
        } else if baseline.remove(&case.id).is_some() {
            (case.outcome, case.blocking) = (Outcome::Pass, false);
            (case.reason, case.failure) = (None, None);
        }
    }
    let text = HEADER.to_owned() + &yaml::to_string(&baseline).map_err(Error::harness)?;
    Ok(files::replace(&target.baseline_file(), Readers::Usual, text.as_bytes())?)
}
