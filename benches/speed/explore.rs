//! `explore` on tabtape's own gateway, as a user runs it: start-up, both sides and the judging.

use crate::measure::{median_seconds, row};
use crate::support::tabtape;

const CASES: u32 = 5_000;

pub fn run() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let arguments = ["explore", "--seed", "1", "--count", &CASES.to_string()];
    let explore = || {
        let ran = tabtape(folder.path()).args(arguments).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stdout));
    };
    row("tabtape explore", "cases/s", f64::from(CASES) / median_seconds(3, explore), &[]);
    Ok(())
}
