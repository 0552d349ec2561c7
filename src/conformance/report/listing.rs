//! `--list` and `--explain`: the suites as they stand, with nothing run.

use std::fmt;

use crate::conformance::{Case, Catalogue, Requirement, Selection, Suite};

/// One line for each chosen case: id, level, requirements and title.
pub fn list(suites: &[Box<dyn Suite>], selection: &Selection) -> String {
    let chosen = suites.iter().zip(selection.choose(suites)).flat_map(|(suite, indexes)| {
        let catalogue = suite.catalogue();
        indexes.into_iter().map(move |index| (catalogue, &catalogue.cases()[index]))
    });
    let chosen = Vec::from_iter(chosen);
    let width = chosen.iter().map(|(_, case)| case.id.len()).max().unwrap_or_default();
    let line = |(catalogue, case): (&Catalogue, &Case)| {
        let ((level, _), rules) = (catalogue.grade(case), case.requirements.join(","));
        format!("{:width$}  {level:9}  {rules:12}  {}\n", case.id, case.title)
    };
    chosen.into_iter().map(line).collect()
}

/// All that is known of the case or requirement called `id`.
pub fn explain(suites: &[Box<dyn Suite>], id: &str) -> Option<String> {
    suites.iter().map(|suite| suite.catalogue()).find_map(|catalogue| {
        if let Some(case) = catalogue.cases().iter().find(|case| case.id == id) {
            return Some(explain_case(catalogue, case).to_string());
        }
        let rule = catalogue.requirement(&id.to_uppercase())?;
        let cases = catalogue
            .citing(&rule.id)
            .map(|case| format!("  case: {} ({})\n", case.id, case.title));
        Some(explain_rule(rule).to_string() + &String::from_iter(cases))
    })
}

fn explain_case(catalogue: &Catalogue, case: &Case) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        writeln!(out, "{} [{}]\n  {}\n", case.id, catalogue.grade(case).0, case.title)?;
        catalogue.cited(case).try_for_each(|rule| writeln!(out, "{}", explain_rule(rule)))?;
        if let Some(source) = case.source {
            writeln!(out, "The case:\n")?;
            String::from_utf8_lossy(source)
                .lines()
                .try_for_each(|line| writeln!(out, "  {line}"))?;
            writeln!(out)?;
        }
        writeln!(out, "Run it: tabtape check --filter {}", case.id)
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
