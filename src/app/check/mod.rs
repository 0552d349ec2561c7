//! `check`: loads the suites and targets, runs them and writes the reports.

mod outputs;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

pub use outputs::Outputs;

use super::capture::Spending;
use crate::conformance::upstream::Upstream;
use crate::conformance::{
    self, CaseResult, Results, Runner, SUITES, Selection, Setup, Source, Suite, Target, report,
};
use crate::fake::Cassettes;
use crate::platform::signal;
use crate::text::shell_word;

/// What to check.
#[derive(Debug, Default)]
pub struct Options {
    /// All of them, if empty.
    pub suites: Vec<String>,
    pub selection: Selection,
    pub cassettes: Option<PathBuf>,
    pub targets: Vec<PathBuf>,
    pub strict: bool,
    pub write_known_failures: bool,
    /// Runs the `upstream` suite alone, on Tabbit itself.
    pub live: Option<Spending>,
}

/// A check whose inputs have all been read.
pub struct Check {
    options: Options,
    suites: Vec<Box<dyn Suite>>,
    targets: Vec<Target>,
    setup: Setup,
}

impl Check {
    pub fn load(mut options: Options) -> anyhow::Result<Self> {
        if options.live.is_some() {
            let is_upstream = |suite: &String| suite == "upstream";
            ensure!(options.suites.iter().all(is_upstream), "--live runs only the upstream suite");
            options.suites = vec!["upstream".into()];
        }
        let asked_for = |suite: &str| {
            options.suites.is_empty() || options.suites.iter().any(|name| name == suite)
        };
        let mut targets: Vec<Target> = Vec::new();
        for file in &options.targets {
            let target = Target::load(file)?;
            let (file, name, suite) = (file.display(), &target.name, target.suite.as_str());
            ensure!(SUITES.contains(&suite), "{file}: there is no suite called {suite}");
            ensure!(asked_for(suite), "{file}: its suite is {suite}, which --suite leaves out");
            ensure!(
                targets.iter().all(|other| other.name != *name),
                "{file}: another target is called {name}"
            );
            targets.push(target);
        }
        let setup = Setup {
            program: std::env::current_exe()?,
            cassettes: options.cassettes.as_deref().map_or(Ok(Cassettes::builtin()), overlaid)?,
        };
        let suites = SUITES.iter().filter(|suite| asked_for(suite));
        let suites = suites.filter(|suite| {
            targets.is_empty() || targets.iter().any(|target| target.suite == **suite)
        });
        let suites =
            suites.map(|name| conformance::suite(name, &setup)).collect::<Result<_, _>>()?;
        Ok(Self { options, suites, targets, setup })
    }

    /// For a live check, asks the user's leave and aims the suite at their account.
    pub async fn ask_leave(mut self) -> anyhow::Result<Self> {
        if let Some(spending) = &self.options.live {
            let upstream = Upstream::load(&self.setup)?;
            let chats = upstream.chats(&self.options.selection.choose(&self.suites).concat());
            self.suites = vec![Box::new(upstream.live(spending.allow(chats).await?.0))];
        }
        Ok(self)
    }

    pub fn list(&self) -> anyhow::Result<String> {
        let list = report::list(&self.suites, &self.options.selection);
        ensure!(!list.is_empty(), "no case matches");
        Ok(list)
    }

    pub fn explain(&self, id: &str) -> anyhow::Result<String> {
        report::explain(&self.suites, id).with_context(|| {
            format!("{id} is neither a case nor a requirement; see `tabtape check --list`")
        })
    }

    /// The target files and their baselines, which no report may replace.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let files = |target: &Target| [target.file.clone(), target.baseline_file()];
        self.targets.iter().flat_map(files).collect()
    }

    /// Whether this is the run that `REPORT.md` describes: every case, with nothing swapped.
    pub fn is_whole(&self) -> bool {
        let Options { selection: Selection { filter, shard, slow }, cassettes, .. } = &self.options;
        self.suites.len() == SUITES.len()
            && self.targets.is_empty()
            && (filter.is_none() && shard.is_none() && !slow && cassettes.is_none())
    }

    /// Runs the cases. Ctrl-C or SIGTERM ends the run, and with it every target.
    pub async fn run(
        &self,
        progress: &(dyn Fn(&CaseResult, usize) + Sync),
    ) -> anyhow::Result<Results> {
        let Options { selection, strict, cassettes, .. } = &self.options;
        let mut command = "tabtape check".to_owned();
        if let Some(folder) = cassettes {
            command += &format!(" --cassettes {}", shell_word(&folder.to_string_lossy()));
        }
        if let Some(spending) = &self.options.live {
            command += &format!(" --live{}", spending.flags());
        }
        let runner = Runner {
            suites: &self.suites,
            targets: &self.targets,
            selection,
            strict: *strict,
            command: &command,
        };
        let Some(results) = signal::shutdown()?.run_until_cancelled(runner.run(progress)).await
        else {
            bail!("interrupted");
        };
        let mut results = results?;
        let uses_fake = |case: &CaseResult| ["gateway", "upstream"].contains(&case.suite);
        if self.options.live.is_none() && results.cases.iter().any(uses_fake) {
            results.cassettes = Source::of(&self.setup.cassettes);
        }
        for target in self.targets.iter().filter(|_| self.options.write_known_failures) {
            conformance::write_known_failures(target, &mut results)?;
            tracing::info!("wrote {}", target.baseline_file().display());
        }
        Ok(results)
    }
}

/// The built-in cassettes, with those under `folder` in their places.
///
/// Cases ask only for built-in names. A file with another name is left out, or a pass would seem
/// to vouch for traffic that was never played.
fn overlaid(folder: &Path) -> anyhow::Result<Cassettes> {
    let builtin = Cassettes::builtin();
    let all = builtin.overlay(folder)?;
    let is_played = |name: &&str| {
        let shared = name.strip_prefix("v1-").or(name.strip_prefix("v3-")).unwrap_or(name);
        builtin.names().any(|known| known == *name || known == shared)
    };
    let (played, unplayed): (Vec<_>, Vec<_>) = all.given().partition(is_played);
    let complaint = format!(
        "{}: no case plays {}; name a cassette after the one that it replaces, from \
         `tabtape fake --list`",
        folder.display(),
        unplayed.join(", ")
    );
    ensure!(!played.is_empty(), complaint);
    if !unplayed.is_empty() {
        tracing::warn!("{complaint}");
    }
    let cassette = |name: &str| Some((name.to_owned(), all.get(name)?.clone()));
    Ok(builtin.with(played.into_iter().filter_map(cassette)))
}
