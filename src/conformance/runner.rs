//! Runs the chosen cases on each target, and turns verdicts into results.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    CaseResult, Catalogue, Error, Level, Note, Outcome, Results, Selection, Suite, Target, Verdict,
    known,
};
use crate::platform::files;
use crate::text::shell_word;

/// The name under which tabtape's own implementations are reported.
const OWN_TARGET: &str = "tabtape";

/// How many cases with a process of their own run beside the others.
const APART_AT_ONCE: usize = 2;

/// The open files that a run needs: for each case under way, and at most.
const FILES_PER_CASE: u64 = 128;
const FILES_AT_MOST: u64 = 1024;

/// One run: what to check, and how to judge it.
pub struct Runner<'a> {
    pub suites: &'a [Box<dyn Suite>],
    /// Each runs its own suite. With none, every suite checks tabtape itself.
    pub targets: &'a [Target],
    pub selection: &'a Selection,
    /// An outside target fails the run at every level, not only at MUST.
    pub strict: bool,
    /// The command line of this run on the given targets, less its choice of cases.
    pub command: &'a (dyn Fn(&[Target]) -> String + Sync),
}

/// The cases of one suite, on one target.
struct Job<'a> {
    suite: &'a dyn Suite,
    target: Option<&'a Target>,
    cases: &'a [usize],
}

impl Runner<'_> {
    /// Runs the chosen cases, calling `progress` with each one's id and the number expected.
    pub async fn run(&self, progress: &(dyn Fn(&str, usize) + Sync)) -> Result<Results, Error> {
        if let Some(filter) = self.selection.unmatched(self.suites) {
            let reason = format!("none matches {filter}; see `tabtape check --list`");
            return Err(Error::NoCases { reason });
        }
        let chosen = self.selection.choose(self.suites);
        let mut jobs = Vec::new();
        let mut results = Results::default();
        for (suite, cases) in self.suites.iter().map(Box::as_ref).zip(&chosen) {
            if cases.is_empty() {
                continue;
            }
            let catalogue = suite.catalogue();
            results.requirements.extend_from_slice(catalogue.requirements());
            if self.targets.is_empty() {
                jobs.push(Job { suite, target: None, cases });
            }
            let case_ids = Vec::from_iter(catalogue.cases().iter().map(|case| case.id.as_str()));
            for target in self.targets.iter().filter(|target| target.suite == catalogue.name()) {
                target.check_case_names(&case_ids)?;
                results.targets.push(target.name.clone());
                jobs.push(Job { suite, target: Some(target), cases });
            }
        }
        let total = jobs.iter().map(|job| job.cases.len()).sum();
        let progress = |id: &str| progress(id, total);
        // tabtape's own suites share nothing. Outside targets may want the same fixed port.
        let at_once = if self.targets.is_empty() { jobs.len().max(1) } else { 1 };
        let runs = Vec::from_iter(jobs.iter().map(|job| self.run_job(job, &progress)));
        let mut runs = stream::iter(runs).buffered(at_once);
        while let Some((cases, notes)) = runs.try_next().await? {
            results.cases.extend(cases);
            results.notes.extend(notes);
        }
        if results.cases.iter().all(|case| case.outcome == Outcome::Skip && case.failure.is_none())
        {
            let skipped = results.cases.into_iter().find_map(|case| case.reason);
            let reason = skipped.unwrap_or("none matches; see `tabtape check --list`".into());
            return Err(Error::NoCases { reason });
        }
        Ok(results)
    }

    async fn run_job(
        &self,
        job: &Job<'_>,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<(Vec<CaseResult>, Vec<Note>), Error> {
        let catalogue = job.suite.catalogue();
        require_open_files(1)?;
        let session = &job.suite.open(job.target).await?;
        require_open_files(session.concurrency().min(job.cases.len()))?;
        let run = |index: usize| async move {
            let case = &catalogue.cases()[index];
            let started = Instant::now();
            let verdict = match self.selection.reason_to_skip(catalogue, job.target, case) {
                Some(reason) => Verdict::Skip(reason),
                None => session.run(index).await?,
            };
            progress(&case.id);
            let result = self.judge(catalogue, index, job.target, verdict, started.elapsed());
            Ok::<_, Error>((index, result))
        };
        let run_all = |cases: Vec<usize>, at_once| {
            stream::iter(Vec::from_iter(cases.into_iter().map(run))).buffer_unordered(at_once)
        };
        let (apart, shared) = job.cases.iter().partition(|&&index| session.runs_apart(index));
        let runs =
            stream::select(run_all(apart, APART_AT_ONCE), run_all(shared, session.concurrency()));
        let mut results: Vec<_> = runs.try_collect().await?;
        results.sort_by_key(|(index, _)| *index);
        let mut results: Vec<_> = results.into_iter().map(|(_, result)| result).collect();
        self.skip_blocked(job, &mut results);
        if let Some(target) = job.target {
            known::apply(target, catalogue, &mut results);
        }
        let note = |text| Note { target: name_of(job.target).to_owned(), text };
        Ok((results, session.notes().into_iter().map(note).collect()))
    }

    /// Turns each failure that only follows from another into a skip.
    ///
    /// The other failure has to be reported, by this run or another shard of it, or else be one
    /// that the user has left out. Otherwise a run could pass with neither of the two in it.
    fn skip_blocked(&self, job: &Job<'_>, results: &mut [CaseResult]) {
        let catalogue = job.suite.catalogue();
        for index in 0..results.len() {
            let failure = results[index].failure.as_ref();
            let blocker = failure.and_then(|failure| catalogue.case(failure.blocked_by.as_ref()?));
            let Some(blocker) = blocker else { continue };
            let is_reported = match results.iter().find(|result| result.id == blocker.id) {
                Some(result) => result.failure.is_some(),
                None => self.selection.wants(catalogue, blocker),
            };
            let left_out = self.selection.reason_to_skip(catalogue, job.target, blocker);
            if is_reported || left_out.is_some() {
                results[index].excuse(Outcome::Skip, format!("blocked by {}", blocker.id));
            }
        }
    }

    /// Weighs a verdict against the case's level.
    pub fn judge(
        &self,
        catalogue: &Catalogue,
        index: usize,
        target: Option<&Target>,
        verdict: Verdict,
        duration: Duration,
    ) -> CaseResult {
        let case = &catalogue.cases()[index];
        let (level, evidence) = catalogue.grade(case);
        let command = (self.command)(target.map(std::slice::from_ref).unwrap_or_default());
        let mut result = CaseResult {
            id: case.id.clone(),
            suite: catalogue.name(),
            target: name_of(target).to_owned(),
            title: case.title.clone(),
            level,
            evidence,
            requirements: case.requirements.clone(),
            outcome: Outcome::Pass,
            blocking: false,
            runs: 0,
            reason: None,
            failure: None,
            rerun: format!("{command} --filter {}", shell_word(&case.id)),
            stale: false,
            duration,
        };
        match verdict {
            Verdict::Pass { runs } => result.runs = runs,
            Verdict::Skip(reason) => result.excuse(Outcome::Skip, reason),
            Verdict::Fail(mut failure) => {
                failure.make_printable();
                result.outcome = Outcome::Fail;
                result.blocking = level == Level::Must || self.strict || target.is_none();
                result.runs = failure.runs_before + 1;
                result.failure = Some(failure);
            }
        }
        result
    }
}

fn name_of(target: Option<&Target>) -> &str {
    target.map_or(OWN_TARGET, |target| &target.name)
}

/// A socket that the harness cannot open would look like the target's failure.
fn require_open_files(cases_at_once: usize) -> Result<(), Error> {
    let needed = (FILES_PER_CASE * cases_at_once as u64).min(FILES_AT_MOST);
    match files::open_file_limit() {
        Some(limit) if limit < needed => Err(Error::Harness(format!(
            "this run needs {needed} open files, and the limit is {limit}; raise it with `ulimit -n`"
        ))),
        _ => Ok(()),
    }
}
