//! `capture`: runs flows with the user's account, and saves them as cassettes fit to publish.

mod consent;
pub(crate) mod folder;
mod keep;
mod report;
mod scrub;
mod stand_ins;
mod writer;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use tokio_util::sync::CancellationToken;

pub use consent::{Spending, account_with};
pub use report::{Captured, Report};
pub use scrub::Scrubber;

pub use crate::conformance::upstream::{Account, Flow};

use self::folder::cassette_path;
use self::writer::Writer;
use crate::cassette::store::may_replace;
use crate::conformance::upstream::{Driver, FlowError};
use crate::platform::signal;

/// What to capture, and where to.
#[derive(Debug)]
pub struct Options {
    /// The standard ones, if empty.
    pub flows: Vec<Flow>,
    pub out: PathBuf,
    pub overwrite: bool,
    pub spending: Spending,
}

/// A step of a capture, for a progress display.
pub enum Progress<'a> {
    /// This flow, one of so many, is starting.
    Starting(Flow, usize),
    Done(&'a Captured),
}

/// Asks the user, and then records. Ctrl-C ends it, and keeps what there is.
pub async fn capture(options: Options, progress: impl Fn(Progress)) -> anyhow::Result<Report> {
    let mut flows = Flow::value_variants().to_vec();
    flows.retain(|flow| options.flows.contains(flow));
    if flows.is_empty() {
        flows.extend(Flow::standard());
    }
    for name in flows.iter().flat_map(|flow| flow.names()) {
        may_replace(&cassette_path(&options.out, &name), options.overwrite)?;
    }
    let account = options.spending.ask(flows.iter().map(|flow| flow.chats()).sum()).await?;
    record(account, &flows, &options.out, &signal::shutdown()?, progress).await
}

/// Runs `flows` one by one. Each is on disk before the next starts.
pub async fn record(
    account: Account,
    flows: &[Flow],
    out: &Path,
    interrupt: &CancellationToken,
    progress: impl Fn(Progress),
) -> anyhow::Result<Report> {
    let origin = account.config.credentials.login().await?.origin;
    // This writes a file, so no quota is spent on traffic that cannot be saved.
    let mut writer = Writer::begin(out, flows, &origin, account.rules.clone())?;
    let mut driver = Driver::new(account);
    let mut captured = Vec::new();
    for &flow in flows {
        progress(Progress::Starting(flow, flows.len()));
        let steps = match interrupt.run_until_cancelled(driver.run(flow)).await {
            Some(steps) => steps,
            None => vec![driver.settle(Err(FlowError::Unmet("interrupted".into()))).await],
        };
        let done = Captured { finding: driver.finding(flow), ..writer.save(flow, &steps)? };
        progress(Progress::Done(&done));
        captured.push(done);
        // Every chat needs a session.
        let ends = |error: &FlowError| error.is_fatal() || flow == Flow::Panel && error.is_change();
        if interrupt.is_cancelled()
            || steps.iter().any(|step| step.outcome.as_ref().is_err_and(ends))
        {
            break;
        }
    }
    Ok(Report { out: out.into(), not_run: flows[captured.len()..].into(), captured })
}
