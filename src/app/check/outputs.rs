//! Which reports go to which files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use crate::conformance::Results;
use crate::conformance::report::{self, Listing};
use crate::platform::files::{self, Readers};

const DEFAULT_MARKDOWN: &str = "REPORT.md";

/// The files that a run writes.
#[derive(Debug, Default)]
pub struct Outputs {
    pub markdown: Option<PathBuf>,
    pub json: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub html: Option<PathBuf>,
}

impl Outputs {
    /// Adds `REPORT.md`, unless another name was given or someone else's file has that one.
    pub fn add_default(&mut self) {
        if self.markdown.is_some() {
            return;
        }
        if is_replaceable(Path::new(DEFAULT_MARKDOWN)) {
            self.markdown = Some(DEFAULT_MARKDOWN.into());
        } else {
            tracing::warn!(
                "{DEFAULT_MARKDOWN} was not written by tabtape, and is left alone; \
                 use --report FILE"
            );
        }
    }

    /// Finds a bad path before the run, rather than after it.
    pub fn prepare(&self, inputs: &[PathBuf]) -> anyhow::Result<()> {
        let inputs = Vec::from_iter(inputs.iter().filter_map(|input| input.canonicalize().ok()));
        for (path, _) in self.renderers() {
            let is_read = path.canonicalize().is_ok_and(|path| inputs.contains(&path));
            ensure!(!is_read, "{} is read by this run; name another file", path.display());
            ensure!(!path.is_dir(), "{} is a folder", path.display());
            let place = |path| std::path::absolute(path).ok();
            let same = self.renderers().filter(|(other, _)| place(*other) == place(path));
            ensure!(same.count() == 1, "two reports would go to {}", path.display());
            fs::create_dir_all(path.parent().unwrap_or(path)).map_err(files::about(path))?;
        }
        if let Some(path) = &self.markdown {
            ensure!(
                is_replaceable(path),
                "{} was not written by tabtape; remove it, or name another file",
                path.display()
            );
        }
        Ok(())
    }

    /// Writes each report, and returns the paths.
    pub fn write(&self, results: &Results) -> anyhow::Result<Vec<&Path>> {
        for (path, render) in self.renderers() {
            files::replace(path, Readers::Usual, render(results).as_bytes())?;
        }
        Ok(self.renderers().map(|(path, _)| path).collect())
    }

    /// Writes `listing` in place of the JSON report.
    pub fn write_listing(&self, listing: &Listing) -> anyhow::Result<()> {
        if let Some(path) = &self.json {
            files::replace(path, Readers::Usual, listing.json().as_bytes())?;
        }
        Ok(())
    }

    fn renderers(&self) -> impl Iterator<Item = (&Path, fn(&Results) -> String)> {
        let paths = [&self.markdown, &self.json, &self.junit, &self.html];
        let renderers = [report::markdown, report::json, report::junit, report::html];
        paths
            .into_iter()
            .zip(renderers)
            .filter_map(|(path, render)| Some((path.as_deref()?, render)))
    }
}

/// Whether `path` holds nothing, or only a report of ours.
fn is_replaceable(path: &Path) -> bool {
    let is_ours =
        |text: String| text.is_empty() || text.trim_end().ends_with(report::MARKDOWN_MARK);
    !path.is_file() || fs::read_to_string(path).is_ok_and(is_ours)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tests run in the repository, whose `REPORT.md` tabtape wrote.
    #[test]
    fn the_whole_run_goes_to_report_md_unless_another_file_is_named() {
        for (named, written) in [(None, "REPORT.md"), (Some("mine.md"), "mine.md")] {
            let mut outputs = Outputs { markdown: named.map(PathBuf::from), ..Outputs::default() };
            outputs.add_default();
            assert_eq!(outputs.markdown, Some(written.into()));
        }
    }
}
