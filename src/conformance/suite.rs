//! The interface by which a protocol plugs into the runner, the targets and the reports.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use serde::Serialize;

use super::{Error, Evidence, Level, Requirement, Target, Verdict, data};

/// A set of cases, and the means to run them.
pub trait Suite: Send + Sync {
    /// Everything that can be listed or explained without running anything.
    fn catalogue(&self) -> &Catalogue;

    /// Gets ready to run cases on `target`, or on tabtape's own implementation.
    ///
    /// An error here stops the whole run with exit code 2.
    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>>;

    /// For each case, what `target` lacks for it, as far as its file tells.
    fn unsupported(&self, _target: &Target) -> Result<Vec<Option<String>>, Error> {
        Ok(vec![None; self.catalogue().cases().len()])
    }
}

/// A suite running on one target. Dropping it ends every process and server that it started.
pub trait Session: Send + Sync {
    /// How many cases may be under way at once.
    fn concurrency(&self) -> usize;

    /// Whether the case at `index` has a process of its own, and so need not wait for the others.
    fn runs_apart(&self, _index: usize) -> bool {
        false
    }

    /// Runs the case at `index` in the catalogue.
    ///
    /// Whatever the target does wrong is a [`Verdict::Fail`]. An error means that the harness
    /// cannot go on, and stops the run.
    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>>;

    /// What the run showed of the target, apart from any case.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A suite's requirements and cases, known to be consistent with each other.
#[derive(Debug)]
pub struct Catalogue {
    name: &'static str,
    requirements: Vec<Requirement>,
    cases: Vec<Case>,
}

impl Catalogue {
    /// Joins `cases`, kept in order, to the requirements under `conformance/<name>/`.
    pub fn new(name: &'static str, cases: Vec<Case>) -> Result<Self, Error> {
        Self::with_requirements(name, cases, Requirement::load(name)?)
    }

    /// Joins `cases`, kept in order, to `requirements`.
    pub fn with_requirements(
        name: &'static str,
        cases: Vec<Case>,
        requirements: Vec<Requirement>,
    ) -> Result<Self, Error> {
        let catalogue = Self { name, requirements, cases };
        for case in &catalogue.cases {
            if case.requirements.is_empty() {
                return Err(Error::invalid(&case.id, "cites no requirement"));
            }
            let mut cited = case.requirements.iter();
            if let Some(id) = cited.find(|id| catalogue.requirement(id).is_none()) {
                let cause = format!("cites {id}, which is not a requirement of this suite");
                return Err(Error::invalid(&case.id, cause));
            }
        }
        Ok(catalogue)
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn requirements(&self) -> &[Requirement] {
        &self.requirements
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub fn case(&self, id: &str) -> Option<&Case> {
        self.cases.iter().find(|case| case.id == id)
    }

    pub fn requirement(&self, id: &str) -> Option<&Requirement> {
        self.requirements.iter().find(|rule| rule.id == id)
    }

    /// The requirements that `case` cites, in its order.
    pub fn cited<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = &'a Requirement> {
        (case.requirements.iter()).filter_map(|id| self.requirement(id))
    }

    /// The level and evidence of the weakest rule that `case` cites: its failure proves no more.
    pub fn grade(&self, case: &Case) -> (Level, Evidence) {
        let grades = self.cited(case).map(|rule| (rule.level, rule.evidence));
        grades.max().unwrap_or((Level::Policy, Evidence::Ours))
    }

    /// The cases that cite the requirement `id`.
    pub fn citing<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Case> {
        (self.cases.iter()).filter(move |case| case.requirements.iter().any(|cited| cited == id))
    }
}

/// What the runner and the reports know of a case. How it runs is its suite's business.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Case {
    /// Stable and path-like, starting with the suite's name: `gateway/stream/cut`.
    pub id: String,
    /// The right behaviour, as a sentence.
    pub title: String,
    /// Ids of the rules that it tests.
    pub requirements: Vec<String>,
    /// Needs real minutes, and so runs only when asked for.
    pub slow: bool,
    /// The case's own text, if it has a file to itself, for `--explain`.
    #[serde(skip)]
    pub source: Option<Cow<'static, [u8]>>,
}

impl Case {
    /// The case in `conformance/<suite>/cases/<path>.yaml`, whose id is `<suite>/<path>`.
    pub fn in_file(file: &data::File, title: String, requirements: Vec<String>) -> Self {
        let path = file.path.trim_start_matches("conformance/");
        Self {
            id: path.trim_end_matches(".yaml").replacen("/cases/", "/", 1),
            title,
            requirements,
            slow: false,
            source: Some(file.bytes.clone()),
        }
    }
}
