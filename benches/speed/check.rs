//! The whole offline `check`, as a user runs it.

use crate::measure::{median_seconds, row};
use crate::support::tabtape;

pub fn run() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let check = || assert!(tabtape(folder.path()).arg("check").output().unwrap().status.success());
    row("tabtape check", "s", median_seconds(5, check), &[]);
    Ok(())
}
