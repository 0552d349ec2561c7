//! Seeds one fault at a time into our gateway, from outside, and requires the suite to name it.
//!
//! This test binary doubles as the wrapper that does the seeding, and is run as an outside target.

mod wrapper;

use libtest_mimic::{Failed, Trial};
use serde::Deserialize;
use serde_json::json;
use tabtape::conformance::{CaseResult, Outcome};
use tabtape::yaml;
use tokio::runtime::Handle;

use crate::{PROGRAM, Suites, all_pass, check_as_target};
pub use wrapper::Wrapper;
use wrapper::{Edit, FLAG};

/// `timeouts` adds the faults that show only as one. `all` also tries every case on every fault.
const DEPTH: &str = "TABTAPE_SEEDED";

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    name: String,
    #[serde(default)]
    v1: bool,
    edits: Vec<Edit>,
    case: String,
    /// What that case's message has to say. Without it the edits are legal, and the case passes.
    says: Option<String>,
    /// A filter for more cases to run around it, all of which have to pass.
    among: Option<String>,
    /// A case in the same folder that is skipped for the sake of `case`, but fails when run alone.
    blocks: Option<String>,
    #[serde(default)]
    times_out: bool,
}

fn faults() -> Vec<Fault> {
    yaml::from_slice(include_bytes!("faults.yaml")).unwrap()
}

pub fn trials(runtime: &Handle, suites: Suites) -> Vec<Trial> {
    let depth = std::env::var(DEPTH).ok();
    let thorough = depth.as_deref() == Some("all");
    let faults = faults().into_iter().filter(|fault| depth.is_some() || !fault.times_out);
    let trial = |fault: Option<Fault>| {
        let runtime = runtime.clone();
        let name = format!("seeded/{}", fault.as_ref().map_or("none", |fault| &fault.name));
        Trial::test(name, move || match fault {
            Some(fault) => runtime.block_on(is_caught(suites, &fault, thorough)),
            // The control: the wrapper itself breaks nothing.
            None => all_pass(runtime.block_on(check(
                suites,
                None,
                Some("gateway/chat/").filter(|_| !thorough),
            ))?),
        })
    };
    faults.map(Some).chain([None]).map(trial).collect()
}

async fn is_caught(suites: Suites, fault: &Fault, thorough: bool) -> Result<(), Failed> {
    if let Some(blocked) = &fault.blocks {
        is_blocked(suites, fault, blocked).await?;
    }
    let thorough = thorough && fault.says.is_some();
    let filter = fault.among.as_deref().unwrap_or(&fault.case);
    let results = check(suites, Some(fault), Some(filter).filter(|_| !thorough)).await?;
    let Some(says) = &fault.says else { return all_pass(results) };
    let failed = results.iter().filter(|case| case.outcome == Outcome::Fail).count();
    if thorough {
        eprintln!("{} fails {failed} of {} cases", fault.name, results.len());
    } else if failed > 1 {
        return Err(format!("{failed} cases fail, where only {} should", fault.case).into());
    }
    let failure =
        results.iter().find(|case| case.id == fault.case).and_then(|case| case.failure.as_ref());
    match failure.map(|failure| format!("{}\n{}", failure.message, failure.log)) {
        Some(message) if message.contains(says) => Ok(()),
        Some(message) => Err(format!("caught, but not named as {says:?}:\n{message}").into()),
        None => Err(format!("{} does not catch it", fault.case).into()),
    }
}

async fn is_blocked(suites: Suites, fault: &Fault, blocked: &str) -> Result<(), Failed> {
    let folder = blocked.rsplit_once('/').map(|(folder, _)| folder);
    let together = check(suites, Some(fault), folder).await?;
    let result = together.iter().find(|case| case.id == blocked).ok_or("it did not run")?;
    assert_eq!((result.outcome, result.blocked_by()), (Outcome::Skip, Some(&fault.case)));
    let alone = check(suites, Some(fault), Some(blocked)).await?;
    assert_eq!(alone[0].outcome, Outcome::Fail);
    Ok(())
}

/// Runs the cases on our gateway inside the wrapper, judged as anyone else's would be.
async fn check(
    suites: Suites,
    fault: Option<&Fault>,
    filter: Option<&str>,
) -> Result<Vec<CaseResult>, Failed> {
    let program = std::env::current_exe()?;
    let name = fault.map_or("none", |fault| &fault.name);
    let protocol = if fault.is_some_and(|fault| fault.v1) { "v1" } else { "v3" };
    let mut keys = json!({ "pedantic": false, "parallel": false, "protocols": [protocol] });
    if filter.is_none() || fault.is_some_and(|fault| fault.times_out) {
        keys["timeout_seconds"] = 10.into();
    }
    check_as_target(suites, &[&program.to_string_lossy(), FLAG, name, PROGRAM], keys, filter).await
}
