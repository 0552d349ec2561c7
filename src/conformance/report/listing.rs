//! `--list` and `--explain`: the suites as they stand, with nothing run.

use std::fmt;

use serde::Serialize;

use crate::conformance::{
    Case, Catalogue, Error, Evidence, Level, Requirement, Selection, Suite, Target, VERSION,
};
use crate::text::shell_word;

/// The cases that a run would choose. It displays as a line for each.
#[derive(Serialize)]
pub struct Listing<'a> {
    tabtape: &'static str,
    cases: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    case: &'a Case,
    suite: &'static str,
    level: Level,
    evidence: Evidence,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a str>,
    /// Why the case would not run on that target.
    #[serde(skip_serializing_if = "Option::is_none")]
    skip: Option<String>,
}

impl<'a> Listing<'a> {
    /// With `targets`, there is an entry for each case on each of them.
    pub fn new(
        suites: &'a [Box<dyn Suite>],
        selection: &Selection,
        targets: &'a [Target],
    ) -> Result<Self, Error> {
        let mut cases = Vec::new();
        for (suite, chosen) in suites.iter().zip(selection.choose(suites)) {
            let catalogue = suite.catalogue();
            let own = targets.iter().filter(|target| target.suite == catalogue.name()).map(Some);
            for target in own.chain(targets.is_empty().then_some(None)) {
                let unsupported = target.map(|target| suite.unsupported(target)).transpose()?;
                for &index in &chosen {
                    let case = &catalogue.cases()[index];
                    let (level, evidence) = catalogue.grade(case);
                    let lack = || unsupported.as_ref()?[index].clone();
                    cases.push(Entry {
                        case,
                        suite: catalogue.name(),
                        level,
                        evidence,
                        target: target.map(|target| target.name.as_str()),
                        skip: selection.reason_to_skip(catalogue, target, case).or_else(lack),
                    });
                }
            }
        }
        if cases.is_empty() {
            return Err(Error::harness("no case matches"));
        }
        Ok(Self { tabtape: VERSION, cases })
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is text") + "\n"
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.cases.iter().map(|entry| entry.case.id.len()).max().unwrap_or_default();
        for Entry { case, level, target, skip, .. } in &self.cases {
            let rules = case.requirements.join(",");
            write!(out, "{:width$}  {level:9}  {rules:12}  {}", case.id, case.title)?;
            match (skip, target) {
                (Some(reason), Some(target)) => writeln!(out, " [skip on {target}: {reason}]")?,
                (Some(reason), None) => writeln!(out, " [skip: {reason}]")?,
                (None, _) => writeln!(out)?,
            }
        }
        Ok(())
    }
}

/// All that is known of the case or requirement called `id`. `command` starts a rerun line.
pub fn explain(suites: &[Box<dyn Suite>], id: &str, command: &str) -> Option<String> {
    suites.iter().map(|suite| suite.catalogue()).find_map(|catalogue| {
        if let Some(case) = catalogue.case(id) {
            return Some(explain_case(catalogue, case, command).to_string());
        }
        let rule = catalogue.requirements().iter().find(|rule| rule.id.eq_ignore_ascii_case(id))?;
        let cases = catalogue
            .citing(&rule.id)
            .map(|case| format!("  case: {} ({})\n", case.id, case.title));
        Some(explain_rule(rule).to_string() + &String::from_iter(cases))
    })
}

fn explain_case(catalogue: &Catalogue, case: &Case, command: &str) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        writeln!(out, "{} [{}]\n  {}\n", case.id, catalogue.grade(case).0, case.title)?;
        catalogue.cited(case).try_for_each(|rule| writeln!(out, "{}", explain_rule(rule)))?;
        if let Some(source) = &case.source {
            writeln!(out, "The case:\n")?;
            String::from_utf8_lossy(source)
                .lines()
                .try_for_each(|line| writeln!(out, "  {line}"))?;
            writeln!(out)?;
        }
        writeln!(out, "Run it: {command} --filter {}", shell_word(&case.id))
    })
}

fn explain_rule(rule: &Requirement) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        writeln!(
            out,
            "{} [{}, evidence: {}]\n  {}",
            rule.id, rule.level, rule.evidence, rule.text
        )?;
        let lists = [("breaks", &rule.clients), ("rests on", &rule.touches)];
        for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            writeln!(out, "  {label}: {}", items.join(", "))?;
        }
        rule.no_case.iter().try_for_each(|reason| writeln!(out, "  no case: {reason}"))
    })
}
