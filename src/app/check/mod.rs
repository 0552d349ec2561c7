//! `check`: loads the suites and targets, runs them and writes the reports.

mod capture;
mod cassettes;
mod outputs;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

pub use outputs::Outputs;

use self::capture::Shortfalls;
use self::cassettes::overlaid;
use super::capture::Spending;
use crate::conformance::report::Listing;
use crate::conformance::upstream::Upstream;
use crate::conformance::{
    self, CaseResult, CassetteEvidence, Local, Results, Runner, SUITES, Selection, Setup, Suite,
    Target, report,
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
    /// Folders of the user's own cases, besides those that the targets name.
    pub cases: Vec<PathBuf>,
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
    shortfalls: Shortfalls,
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
            let file = file.display();
            let name = &target.name;
            let suite = target.suite.as_str();
            ensure!(SUITES.contains(&suite), "{file}: there is no suite called {suite}");
            ensure!(asked_for(suite), "{file}: its suite is {suite}, which --suite leaves out");
            ensure!(
                targets.iter().all(|other| other.name != *name),
                "{file}: another target is called {name}"
            );
            targets.push(target);
        }
        let folder = options.cassettes.as_deref();
        let shortfalls = folder.map(Shortfalls::of).transpose()?.unwrap_or_default();
        let setup =
            setup(folder, &options.cases, &targets).map_err(|error| shortfalls.before(error))?;
        let suites = SUITES.iter().filter(|suite| asked_for(suite));
        let suites = suites.filter(|suite| {
            targets.is_empty() || targets.iter().any(|target| target.suite == **suite)
        });
        let suites = Vec::from_iter(suites.copied());
        ensure!(
            setup.local.cases.is_empty() || suites.contains(&"gateway"),
            "--cases adds to the gateway suite, which this run leaves out"
        );
        let suites =
            suites.iter().map(|name| conformance::suite(name, &setup)).collect::<Result<_, _>>()?;
        Ok(Self { options, suites, targets, setup, shortfalls })
    }

    /// For a live check, asks the user first, and then points the suite at their account.
    pub async fn confirm_live(mut self) -> anyhow::Result<Self> {
        if let Some(spending) = &self.options.live {
            let upstream = Upstream::load(&self.setup)?;
            let chats = upstream.chats(&self.options.selection.choose(&self.suites).concat());
            self.suites = vec![Box::new(upstream.live(spending.ask(chats).await?))];
        }
        Ok(self)
    }

    /// The chosen cases, each with what the targets lack for it.
    pub fn list(&self) -> anyhow::Result<Listing<'_>> {
        Ok(Listing::new(&self.suites, &self.options.selection, &self.targets)?)
    }

    pub fn explain(&self, id: &str) -> anyhow::Result<String> {
        let command = self.command(&self.targets);
        report::explain(&self.suites, id, &command).with_context(|| {
            format!("{id} is neither a case nor a requirement; see `tabtape check --list`")
        })
    }

    /// The files that the run reads, which no report may replace.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let cases = self.setup.local.files().map(|file| PathBuf::from(&file.path));
        target_files(&self.targets).into_iter().chain(cases).collect()
    }

    /// Whether this is the run that `REPORT.md` describes: every case, with nothing swapped.
    pub fn is_whole(&self) -> bool {
        let Options { selection, cassettes, cases, .. } = &self.options;
        self.suites.len() == SUITES.len()
            && self.targets.is_empty()
            && selection.is_whole()
            && cassettes.is_none()
            && cases.is_empty()
    }

    /// The command line of this run on `targets`, less its choice of cases and all that it writes.
    fn command(&self, targets: &[Target]) -> String {
        let Options { suites, cassettes, cases, strict, live, .. } = &self.options;
        let mut command = "tabtape check".to_owned();
        command.extend(suites.iter().map(|name| flag("--suite", name)));
        command.extend(cassettes.iter().map(|folder| flag("--cassettes", folder.display())));
        // `--cases` is refused where no gateway runs.
        if targets.is_empty() || targets.iter().any(|target| target.suite == "gateway") {
            command.extend(cases.iter().map(|folder| flag("--cases", folder.display())));
        }
        command.extend(strict.then_some(" --strict"));
        command.extend(live.iter().map(|spending| format!(" --live{}", spending.flags())));
        command.extend(targets.iter().map(|target| flag("--target", target.file.display())));
        command
    }

    /// The command line of this run, with all its targets and its choice of cases.
    fn whole_command(&self) -> String {
        let Selection { filters, skips, level, shard, slow } = &self.options.selection;
        let mut command = self.command(&self.targets);
        command.extend(filters.iter().map(|text| flag("--filter", text)));
        command.extend(skips.iter().map(|text| flag("--skip", text)));
        command.extend(level.map(|level| flag("--level", level.to_string().to_lowercase())));
        command.extend(shard.map(|shard| flag("--shard", shard)));
        command.extend(slow.then_some(" --slow"));
        command
    }

    /// Runs the cases. Ctrl-C or SIGTERM ends the run, and with it every target.
    pub async fn run(&self, progress: &(dyn Fn(&str, usize) + Sync)) -> anyhow::Result<Results> {
        let Options { selection, strict, .. } = &self.options;
        let runner = Runner {
            suites: &self.suites,
            targets: &self.targets,
            selection,
            strict: *strict,
            command: &|targets| self.command(targets),
        };
        let Some(results) = signal::shutdown()?.run_until_cancelled(runner.run(progress)).await
        else {
            bail!("interrupted");
        };
        let mut results = results?;
        let uses_fake = |case: &CaseResult| ["gateway", "upstream"].contains(&case.suite);
        if self.options.live.is_none() && results.cases.iter().any(uses_fake) {
            results.cassettes = CassetteEvidence::of(&self.setup.cassettes);
        }
        for target in self.targets.iter().filter(|_| self.options.write_known_failures) {
            conformance::write_known_failures(target, &mut results)?;
            tracing::info!("wrote {}", target.baseline_file().display());
        }
        self.shortfalls.add_to(&mut results, &self.whole_command())?;
        Ok(results)
    }
}

/// What the suites are made from: `cassettes`, and the cases of the command line and of `targets`.
pub fn setup(
    cassettes: Option<&Path>,
    cases: &[PathBuf],
    targets: &[Target],
) -> anyhow::Result<Setup> {
    let folders = cases.iter().cloned().chain(targets.iter().filter_map(Target::cases));
    let local = Local::load(&Vec::from_iter(folders), &target_files(targets))?;
    let mut cassettes = cassettes.map_or(Ok(Cassettes::builtin()), overlaid)?;
    for folder in &local.cassette_folders {
        cassettes = cassettes.overlay(folder)?;
    }
    Ok(Setup { program: std::env::current_exe()?, cassettes, local })
}

fn target_files(targets: &[Target]) -> Vec<PathBuf> {
    targets.iter().flat_map(|target| [target.file.clone(), target.baseline_file()]).collect()
}

fn flag(name: &str, value: impl ToString) -> String {
    let value = value.to_string();
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!(" {name}{separator}{}", shell_word(&value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_with_no_options_is_the_whole_run() {
        assert!(Check::load(Options::default()).unwrap().is_whole());
    }
}
