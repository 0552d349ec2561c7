//! `explore`: loads a target, searches it for faults and saves each as a case.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::check;
use crate::conformance::Target;
use crate::conformance::explore::{Explorer, Finding, Options, Tally, report};
use crate::conformance::gateway::Gateway;
use crate::platform::files::{self, Readers};
use crate::platform::signal;
use crate::text::shell_word;

pub struct Explore {
    /// With none, tabtape's own gateway is explored.
    pub target: Option<PathBuf>,
    /// The folder for the saved cases.
    pub out: PathBuf,
    pub options: Options,
}

impl Explore {
    /// Searches until the time is up or Ctrl-C is pressed, and returns how many faults it found.
    ///
    /// Each is saved and given to `print` as soon as it is confirmed.
    pub async fn run(
        &self,
        progress: &dyn Fn(&Tally),
        print: &dyn Fn(&str) -> std::io::Result<()>,
    ) -> anyhow::Result<usize> {
        let target = self.target.as_deref().map(Target::load).transpose()?;
        if let Some(Target { suite, file, .. }) = &target {
            ensure!(suite == "gateway", "{}: only a gateway can be explored", file.display());
        }
        self.check_out()?;
        let suite = Gateway::load(&check::setup(None, &[], target.as_slice())?)?;
        let shutdown = signal::shutdown()?;
        let start = Explorer::start(&suite, target.as_ref(), self.options.clone());
        let mut explorer = shutdown.run_until_cancelled(start).await.context("interrupted")??;

        while let Some(next) = shutdown.run_until_cancelled(explorer.next_finding(progress)).await {
            let Some(finding) = next? else { break };
            let rerun = (!finding.is_refusal).then(|| self.save(&finding)).transpose()?;
            print(&report::finding(&finding, rerun.as_deref()))?;
        }
        let tally = explorer.tally();
        print(&report::summary(tally, self.options.seed))?;
        // A search that was cut short, or judged nothing, must not look like a clean one.
        ensure!(tally.faults > 0 || !shutdown.is_cancelled(), "interrupted");
        ensure!(tally.faults > 0 || tally.cases > tally.undecided, "no case was judged");
        Ok(tally.faults)
    }

    /// Finds out now, and not at the first fault, that nothing can be saved.
    fn check_out(&self) -> anyhow::Result<()> {
        let nearest = self.out.ancestors().find(|folder| folder.exists());
        tempfile::tempfile_in(nearest.unwrap_or(Path::new(".")))
            .with_context(|| format!("cannot save cases in {}", self.out.display()))?;
        Ok(())
    }

    /// Writes the case of `finding`, and returns the command that runs it.
    fn save(&self, finding: &Finding) -> anyhow::Result<String> {
        let name = finding.name();
        let path = self.out.join(format!("{name}.yaml"));
        fs::create_dir_all(&self.out).map_err(files::about(&self.out))?;
        // The name follows from the text, so a file that has it is this case, perhaps since edited.
        if !path.exists() {
            files::replace(&path, Readers::Usual, finding.case.as_bytes())?;
        }
        let word = |path: &Path| shell_word(&path.to_string_lossy());
        let mut command = "tabtape check".to_owned();
        command.extend(self.target.iter().map(|file| format!(" --target {}", word(file))));
        command.extend(self.options.strict.then_some(" --strict"));
        Ok(format!("{command} --cases {} --filter local/{name}", word(&path)))
    }
}
