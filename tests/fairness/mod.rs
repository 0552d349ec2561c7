//! The suite is fair to the reference gateway: no legal design fails a MUST, and one fault fails
//! the cases of its own rule and hardly any other.

use libtest_mimic::{Failed, Trial};
use tabtape::conformance::{CaseResult, Level, Outcome, Selection};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::reference::{self, DESIGNS, FAULTS};
use crate::{Suites, check_target};

/// With one fault, at most this many cases may fail that do not cite its rule.
const MAX_BYSTANDERS: usize = 3;

/// Each fault, the design that it is seeded into, and the rule that it breaks.
const RULES: [(&str, &str, &str); FAULTS.len()] = [
    ("key-prefix", "v1", "GW-1"),
    ("open-models", "v3", "GW-1"),
    ("key-to-tabbit", "v1", "GW-1.1"),
    ("no-roles", "v3", "TB-16.1"),
    ("bad-references", "v1", "TB-35.1"),
    ("no-system", "v3", "TB-16"),
    ("shared-session", "v1", "TB-13"),
    ("bad-signature", "v1", "TB-2"),
    ("cookie-to-store", "v3", "TB-6"),
    ("cut-is-success", "v1", "TB-25"),
    ("no-done", "v3", "CC-35"),
    ("no-created", "v1", "CC-33"),
    ("any-model", "v3", "TB-10"),
    ("disabled-by-premium", "v1", "TB-29"),
    ("reasoning-as-text", "v1", "TB-24"),
];

pub fn trials(runtime: &Handle, suites: Suites) -> Vec<Trial> {
    let designs = DESIGNS.map(|(design, _)| {
        let runtime = runtime.clone();
        Trial::test(format!("fairness/design/{design}"), move || {
            runtime.block_on(passes_every_must(suites, design))
        })
    });
    let faults = RULES.map(|(fault, design, rule)| {
        let runtime = runtime.clone();
        Trial::test(format!("fairness/fault/{fault}"), move || {
            runtime.block_on(fails_its_own_cases(suites, design, fault, rule))
        })
    });
    designs.into_iter().chain(faults).collect()
}

async fn passes_every_must(suites: Suites, design: &str) -> Result<(), Failed> {
    let musts = Selection { level: Some(Level::Must), ..Selection::default() };
    let results = check_target(suites, &reference::target(design, None), &musts).await?;
    let unjudged = |case: &&CaseResult| case.failure.is_some();
    match results.iter().find(unjudged) {
        Some(_) => Err(describe(results.iter().filter(unjudged)).into()),
        None => Ok(()),
    }
}

async fn fails_its_own_cases(
    suites: Suites,
    design: &str,
    fault: &str,
    rule: &str,
) -> Result<(), Failed> {
    let sound = failures_without_fault(suites, design).await?;
    let target = reference::target(design, Some(fault));
    let results = check_target(suites, &target, &Selection::default()).await?;
    let failed = results.iter().filter(|case| case.outcome == Outcome::Fail);
    let new = failed.filter(|case| !sound.contains(&case.id));
    let (own, bystanders): (Vec<_>, Vec<_>) =
        new.partition(|case| case.requirements.iter().any(|id| id == rule));
    eprint!("{fault} fails {} of {rule}, and these:\n{}", own.len(), describe(bystanders.clone()));
    if own.is_empty() {
        return Err(format!("no case of {rule} catches it\n{}", describe(bystanders)).into());
    }
    if bystanders.len() > MAX_BYSTANDERS {
        return Err(describe(bystanders).into());
    }
    Ok(())
}

/// The ids of the cases that `design` fails as it is. It leaves some SHOULDs unmet.
async fn failures_without_fault(suites: Suites, design: &str) -> Result<&'static [String], Failed> {
    static V1: OnceCell<Vec<String>> = OnceCell::const_new();
    static V3: OnceCell<Vec<String>> = OnceCell::const_new();
    let run = || async {
        let results =
            check_target(suites, &reference::target(design, None), &Selection::default()).await?;
        let failed = results.into_iter().filter(|case| case.outcome == Outcome::Fail);
        Ok::<_, Failed>(failed.map(|case| case.id).collect())
    };
    Ok(if design == "v1" { &V1 } else { &V3 }.get_or_try_init(run).await?)
}

fn describe<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> String {
    let line = |case: &CaseResult| {
        let failure = case.failure.as_deref().cloned().unwrap_or_default();
        format!("{} ({}): {}\n", case.id, failure.run, failure.message)
    };
    cases.into_iter().map(line).collect()
}
