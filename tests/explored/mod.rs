//! `explore` on the reference gateway: it finds each fault that only some data provokes, and nothing
//! in any legal design.

mod findings;

use std::fs;
use std::process::Command;
use std::time::Duration;

use libtest_mimic::{Failed, Trial};
use regex::Regex;
use serde_json::Value;
use tabtape::conformance::explore::{Explorer, Finding, Options, report};
use tabtape::conformance::gateway::{CaseFile, Gateway};
use tabtape::conformance::{Setup, Target, Verdict};
use tokio::runtime::Handle;

use self::findings::Search;
use crate::{PROGRAM, reference};

/// Set, it has each finding printed.
const SHOW: &str = "TABTAPE_SHOW_FINDINGS";

const SEED: u64 = 1;
/// A fault has to show within this many cases.
const CASES_FOR_A_FAULT: u64 = 1_500;
const CASES_FOR_A_DESIGN: u64 = 100;

pub fn trials(runtime: &Handle, setup: &Setup) -> Vec<Trial> {
    let suite: &'static Gateway = Box::leak(Box::new(Gateway::load(setup).unwrap()));
    let mut trials = Vec::new();
    let designs = ["v1", "v3"].into_iter().cycle();
    for ((fault, _), design) in reference::DATA_FAULTS.into_iter().zip(designs) {
        let runtime = runtime.clone();
        trials.push(Trial::test(format!("explore/finds/{fault}"), move || {
            runtime.block_on(finds(suite, design, fault))
        }));
    }
    for (design, _) in reference::DESIGNS {
        let runtime = runtime.clone();
        trials.push(Trial::test(format!("explore/accepts/{design}"), move || {
            let target = load(&reference::target(design, None))?;
            match runtime.block_on(first_fault(suite, &target, CASES_FOR_A_DESIGN))? {
                Some(fault) => Err((report::finding(&fault, None) + &fault.case).into()),
                None => Ok(()),
            }
        }));
    }
    trials.push(Trial::test("explore/saves-one-case-that-check-runs", saves_one_case));
    trials.push(Trial::test("explore/names-one-fault-once", names_one_fault_once));
    trials.push(Trial::test("explore/counts-the-cases-that-a-crash-hides", counts_hidden_cases));
    trials.extend(findings::trials());
    trials
}

/// One fault, which many cases meet in many places, is saved once and is the same on every run.
fn saves_one_case() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    for (file, fault) in [("faulty.yaml", Some("percent-decoded")), ("mended.yaml", None)] {
        fs::write(folder.path().join(file), reference::target("v1", fault).to_string())?;
    }
    let run = |arguments: &str, code: i32| {
        let ran = Command::new(PROGRAM).args(arguments.split(' ')).current_dir(&folder).output()?;
        let output = String::from_utf8([ran.stdout, ran.stderr].concat())?;
        assert_eq!(ran.status.code(), Some(code), "{output}");
        Ok::<_, Failed>(output)
    };
    let output = run("explore --target faulty.yaml --seed 1 --count 100", 1)?;
    assert!(output.contains("1 fault in 100 cases"), "{output}");
    assert!(output.contains("expected '%' (U+0025)"), "{output}");
    let findings = folder.path().join("findings");
    let saved = fs::read_dir(&findings)?.next().ok_or("nothing saved")??.path();
    let edited = fs::read_to_string(&saved)? + "# A note of the user's.\n";
    let has_landmark = Regex::new(r#"user: "[a-z]{4,}%\w\w""#)?.is_match(&edited);
    assert!(has_landmark, "{edited}");
    fs::write(&saved, &edited)?;
    run("explore --target faulty.yaml --seed 1 --count 30", 1)?;
    assert_eq!(fs::read_dir(&findings)?.count(), 1);
    assert_eq!(fs::read_to_string(&saved)?, edited);

    let rerun =
        output.lines().find_map(|line| line.strip_prefix("  tabtape ")).ok_or("no rerun")?;
    run(rerun, 1)?;
    run(&rerun.replace("faulty.yaml", "mended.yaml"), 0)?;
    Ok(())
}

/// This fault spoils the answer and the arguments of a call alike, on any route.
fn names_one_fault_once() -> Result<(), Failed> {
    let output = explore("unescaped", 200)?;
    let titles = Vec::from_iter(output.lines().filter(|line| line.starts_with("FAULT")));
    assert_eq!(titles, ["FAULT The answer arrives exactly, with HTML entities in the answer"]);
    Ok(())
}

/// Cases that would end the process again are left out, and the summary owns up to each.
fn counts_hidden_cases() -> Result<(), Failed> {
    let output = explore("dies-at-nul", 100)?;
    let figure = |pattern: &str| -> Result<u64, Failed> {
        Ok(Regex::new(pattern)?.captures(&output).ok_or(&output)?[1].parse()?)
    };
    let ran = figure(r"1 fault in (\d+) cases")?;
    let repeats = figure(r"(\d+) more cases had the cause of a finding")?;
    assert!(ran < 100 && ran + repeats >= 100, "{output}");
    Ok(())
}

/// What the command prints for the reference gateway with `fault`.
fn explore(fault: &str, cases: u64) -> Result<String, Failed> {
    Ok(Search::run(&reference::target("v1", Some(fault)), &format!("--count {cases}"))?.output)
}

/// The saved case has to be short, and to pass once the fault is gone.
async fn finds(suite: &Gateway, design: &str, fault: &str) -> Result<(), Failed> {
    let faulty = load(&reference::target(design, Some(fault)))?;
    let found = first_fault(suite, &faulty, CASES_FOR_A_FAULT).await?.ok_or("not found")?;
    let shown = report::finding(&found, None) + &found.case;
    if std::env::var_os(SHOW).is_some() {
        eprintln!("{fault}: {shown}");
    }
    let case: CaseFile = tabtape::yaml::from_slice(found.case.as_bytes())?;
    let sound = load(&reference::target(design, None))?;
    match suite.start(Some(&sound)).await?.run_case(&case).await? {
        Verdict::Pass { .. } if found.case.lines().count() < 20 => Ok(()),
        Verdict::Pass { .. } => Err(format!("the case is too long: {shown}").into()),
        _ => Err(format!("the case does not pass without the fault: {shown}").into()),
    }
}

async fn first_fault(
    suite: &Gateway,
    target: &Target,
    cases: u64,
) -> Result<Option<Finding>, Failed> {
    let options = Options { seed: SEED, time: Duration::MAX, cases, strict: false };
    let mut explorer = Explorer::start(suite, Some(target), options).await?;
    while let Some(finding) = explorer.next_finding(&|_| {}).await? {
        if !finding.is_refusal {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

fn load(target: &Value) -> Result<Target, Failed> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, target.to_string())?;
    Ok(Target::load(file.path())?)
}
