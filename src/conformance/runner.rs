//! Chooses cases, runs them on each target and turns verdicts into results.

use std::str::FromStr;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    Case, CaseResult, Catalogue, Error, Failure, Level, Outcome, Results, Suite, Target, Verdict,
};
use crate::text::shell_word;

/// The name under which tabtape's own implementations are reported.
const OWN_TARGET: &str = "tabtape";

/// Which cases to run. The default is all but the slow ones.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// A case's id, a requirement's id, or pieces of an id joined by `*`.
    pub filter: Option<String>,
    pub shard: Option<Shard>,
    pub slow: bool,
}

impl Selection {
    /// The indexes of the chosen cases, for each suite.
    pub fn choose(&self, suites: &[Box<dyn Suite>]) -> Vec<Vec<usize>> {
        let mut cases = suites.iter().flat_map(|suite| suite.catalogue().cases());
        let exact = cases.any(|case| Some(&case.id) == self.filter.as_ref());
        let wanted = |case: &Case| match self.filter.as_deref() {
            Some(filter) if exact => case.id == filter,
            Some(filter) => (self.slow || !case.slow) && is_match(case, filter),
            None => self.slow || !case.slow,
        };
        let mut position = 0;
        let mut in_shard = || {
            position += 1;
            (self.shard).is_none_or(|shard| (position - 1) % shard.count + 1 == shard.number)
        };
        let mut choose = |cases: &[Case]| {
            Vec::from_iter((0..cases.len()).filter(|&index| wanted(&cases[index]) && in_shard()))
        };
        suites.iter().map(|suite| choose(suite.catalogue().cases())).collect()
    }
}

fn is_match(case: &Case, filter: &str) -> bool {
    let cites = (case.requirements.iter()).any(|id| id.eq_ignore_ascii_case(filter));
    let rest = (filter.split('*'))
        .try_fold(case.id.as_str(), |rest, piece| rest.split_once(piece).map(|(_, after)| after));
    cites || rest.is_some()
}

/// Every `count`th case, starting with the `number`th.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(k, n): (&str, &str)| Some((k.parse().ok()?, n.parse().ok()?));
        match text.split_once('/').and_then(parse) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/4"),
        }
    }
}

/// One run: what to check, and how to judge it.
pub struct Runner<'a> {
    pub suites: &'a [Box<dyn Suite>],
    /// Each runs its own suite. With none, every suite checks tabtape itself.
    pub targets: &'a [Target],
    pub selection: &'a Selection,
    /// An outside target fails the run at every level, not only at MUST.
    pub strict: bool,
    /// The command line of this run, less its targets and its choice of cases.
    pub command: &'a str,
}

impl Runner<'_> {
    /// Runs the chosen cases, calling `progress` with each result and the number expected.
    pub async fn run(
        &self,
        progress: &(dyn Fn(&CaseResult, usize) + Sync),
    ) -> Result<Results, Error> {
        let chosen = self.selection.choose(self.suites);
        let mut jobs = Vec::new();
        let mut results = Results::default();
        for (suite, cases) in self.suites.iter().zip(&chosen) {
            if cases.is_empty() {
                continue;
            }
            let catalogue = suite.catalogue();
            results.requirements.extend_from_slice(catalogue.requirements());
            if self.targets.is_empty() {
                jobs.push((suite, None, cases));
            }
            for target in self.targets.iter().filter(|target| target.suite == catalogue.name()) {
                target.check_known_failures(catalogue)?;
                results.targets.push(target.name.clone());
                jobs.push((suite, Some(target), cases));
            }
        }
        let total = jobs.iter().map(|(_, _, cases)| cases.len()).sum();
        // tabtape's own suites share nothing. Outside targets may want the same fixed port.
        let at_once = if self.targets.is_empty() { jobs.len().max(1) } else { 1 };
        let progress = |result: &CaseResult| progress(result, total);
        let jobs = jobs
            .into_iter()
            .map(|(suite, target, cases)| self.run_suite(suite.as_ref(), target, cases, &progress));
        results.cases = stream::iter(jobs).buffered(at_once).try_concat().await?;
        if results.cases.iter().all(|case| case.outcome == Outcome::Skip) {
            let skipped = results.cases.into_iter().find_map(|case| case.reason);
            let reason = skipped.unwrap_or("none matches; see `tabtape check --list`".into());
            return Err(Error::NoCases { reason });
        }
        Ok(results)
    }

    async fn run_suite(
        &self,
        suite: &dyn Suite,
        target: Option<&Target>,
        cases: &[usize],
        progress: &(dyn Fn(&CaseResult) + Sync),
    ) -> Result<Vec<CaseResult>, Error> {
        let session = &suite.open(target).await?;
        let runs = cases.iter().map(|&index| async move {
            let started = Instant::now();
            let verdict = session.run(index).await?;
            let result = self.judge(suite.catalogue(), index, target, verdict, started.elapsed());
            progress(&result);
            Ok::<_, Error>((index, result))
        });
        let runs = stream::iter(runs).buffer_unordered(session.concurrency());
        let mut results: Vec<_> = runs.try_collect().await?;
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Weighs a verdict against the case's level and the target's known failures.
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
        let known = target.and_then(|target| target.known_failures.get(&case.id).cloned());
        let stale = known.is_some() && matches!(verdict, Verdict::Pass { .. });
        let (outcome, runs, reason, mut failure) = match verdict {
            Verdict::Pass { runs } if stale => {
                let message = "passes, but is listed as a known failure: take it off the list";
                (Outcome::Fail, runs, known, Some(Box::new(Failure::new(message))))
            }
            Verdict::Pass { runs } => (Outcome::Pass, runs, None, None),
            Verdict::Skip(reason) => (Outcome::Skip, 0, Some(reason), None),
            Verdict::Fail(failure) if known.is_some() => {
                (Outcome::KnownFailure, 0, known, Some(failure))
            }
            Verdict::Fail(failure) => (Outcome::Fail, 0, None, Some(failure)),
        };
        if let Some(failure) = &mut failure {
            failure.make_printable();
        }
        let binds = stale || level == Level::Must || self.strict || target.is_none();
        let file = target.map(|target| shell_word(&target.file.to_string_lossy()));
        let aim = file.map(|file| format!(" --target {file}")).unwrap_or_default();
        CaseResult {
            id: case.id.clone(),
            suite: catalogue.name(),
            target: target.map_or(OWN_TARGET, |target| &target.name).to_owned(),
            title: case.title.clone(),
            level,
            evidence,
            requirements: case.requirements.clone(),
            outcome,
            blocking: outcome == Outcome::Fail && binds,
            runs,
            reason,
            failure,
            rerun: format!("{}{aim} --filter {}", self.command, case.id),
            stale,
            duration,
        }
    }
}
