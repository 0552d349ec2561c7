//! Every conformance case as a named test, and the seeded faults that prove the cases can fail.

mod explored;
mod fairness;
pub mod reference;
mod seeded;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use serde_json::{Value, json};
use tabtape::conformance::{
    self, CaseResult, Outcome, Runner, SUITES, Selection, Session, Setup, Suite, Target, data,
    report,
};
use tabtape::fake::Cassettes;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::OnceCell;

const PROGRAM: &str = env!("CARGO_BIN_EXE_tabtape");

type Suites = &'static [Box<dyn Suite>];

/// Cases mostly wait for another process, so more of them than cores can run at once.
const THREADS: usize = 8;

fn main() -> ExitCode {
    tabtape::platform::files::raise_open_file_limit();
    let runtime = Runtime::new().unwrap();
    if let Some(wrapper) = seeded::Wrapper::from_arguments() {
        return runtime.block_on(wrapper.run());
    }
    if let Some(gateway) = reference::Gateway::from_arguments() {
        return runtime.block_on(gateway.run());
    }
    let setup = Setup::new(PROGRAM, Cassettes::builtin());
    let suites = SUITES.iter().map(|name| conformance::suite(name, &setup).unwrap());
    let suites: Suites = Vec::from_iter(suites).leak();

    let handle = runtime.handle().clone();
    let mut trials = vec![Trial::test("wiremock/every-case-that-needs-no-streaming", move || {
        all_pass(handle.block_on(check_as_target(
            suites,
            &[PROGRAM],
            json!({ "wiremock": true }),
            None,
        ))?)
    })];
    trials.extend(seeded::trials(runtime.handle(), suites));
    trials.extend(explored::trials(runtime.handle(), &setup));
    trials.extend(fairness::trials(runtime.handle(), suites));
    for (suite, cases) in suites.iter().zip(Selection::default().choose(suites)) {
        // The last trial to go drops the session, which ends the suite's processes.
        let session = Arc::new(OnceCell::new());
        trials.extend(
            cases.into_iter().map(|index| {
                trial(runtime.handle().clone(), suite.as_ref(), session.clone(), index)
            }),
        );
    }
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(THREADS);
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn trial(
    runtime: Handle,
    suite: &'static dyn Suite,
    session: Arc<OnceCell<Box<dyn Session>>>,
    index: usize,
) -> Trial {
    let catalogue = suite.catalogue();
    Trial::ignorable_test(&catalogue.cases()[index].id, move || {
        let verdict = runtime.block_on(async move {
            session.get_or_try_init(|| suite.open(None)).await?.run(index).await
        })?;
        let runner = Runner {
            suites: &[],
            targets: &[],
            selection: &Selection::default(),
            strict: true,
            command: &|_| "tabtape check".to_owned(),
        };
        let result = runner.judge(catalogue, index, None, verdict, Duration::ZERO);
        match result.outcome {
            Outcome::Pass => Ok(Completion::Completed),
            Outcome::Skip => Ok(Completion::Ignored { reason: result.reason }),
            _ => {
                let text = report::failure(&result, catalogue.requirements(), false);
                Err(Failed::from(anstream::adapter::strip_str(&text)))
            }
        }
    })
}

/// Runs the gateway suite on our own target file, with `program` and `keys` put in.
async fn check_as_target(
    suites: Suites,
    program: &[&str],
    keys: Value,
    filter: Option<&str>,
) -> Result<Vec<CaseResult>, Failed> {
    let mut target: Value = data::file("gateway/target.yaml")?.parse()?;
    target["command"].as_array_mut().unwrap().splice(..1, program.iter().map(|word| json!(word)));
    target.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    check_target(suites, &target, &filter.map(Selection::of).unwrap_or_default()).await
}

/// Runs the gateway suite on the target file `target`, with every level binding.
async fn check_target(
    suites: Suites,
    target: &Value,
    selection: &Selection,
) -> Result<Vec<CaseResult>, Failed> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("target.yaml");
    std::fs::write(&file, target.to_string())?;
    let runner = Runner {
        suites,
        targets: &[Target::load(&file)?],
        selection,
        strict: true,
        command: &|_| String::new(),
    };
    Ok(runner.run(&|_, _| {}).await?.cases)
}

fn all_pass(results: Vec<CaseResult>) -> Result<(), Failed> {
    let failed = results.iter().find(|case| case.outcome == Outcome::Fail);
    failed.map_or(Ok(()), |case| Err(report::failure(case, &[], false).into()))
}
