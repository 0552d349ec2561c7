//! Loads the gateway suite: its requirements, tools and cases, and the user's own.

use serde_json::json;

use super::case::{Ask, CaseFile, OfferedTool, Tool};
use super::prerequisite::Prerequisite;
use super::validate::{self, Names};
use crate::conformance::data::{self, File};
use crate::conformance::{Case, Catalogue, Error, Mistake, Requirement, Setup};

pub(super) const NAME: &str = "gateway";

/// The suite's cases, and what they refer to.
pub struct Gateway {
    pub(super) catalogue: Catalogue,
    /// In the catalogue's order.
    pub(super) files: Vec<CaseFile>,
    pub(super) prerequisites: Vec<Prerequisite>,
    tools: Vec<Tool>,
    pub(super) setup: Setup,
}

impl Gateway {
    /// The built-in cases, and then the user's own.
    pub fn load(setup: &Setup) -> Result<Self, Error> {
        let requirements = requirements(&setup.local.requirements)?;
        let tools: Vec<Tool> = data::file("gateway/tools.yaml")?.parse()?;
        let names = Names { requirements: &requirements, tools: &tools };
        let mut cases = Vec::new();
        let mut files = Vec::new();
        for source in data::files("gateway/cases") {
            let (case, file) = read_case(&source, &names)?;
            cases.push(case);
            files.push(file);
        }
        for (name, source) in &setup.local.cases {
            let (case, file) = read_case(source, &names)?;
            let tapes = validate::check_tapes(&file, &setup.cassettes);
            tapes.map_err(|mistake| source.mistake(mistake))?;
            cases.push(Case { id: format!("{NAME}/local/{name}"), ..case });
            files.push(file);
        }
        let catalogue = Catalogue::with_requirements(NAME, cases, requirements)?;
        let prerequisites = Prerequisite::load(&catalogue)?;
        Ok(Self { catalogue, files, prerequisites, tools, setup: setup.clone() })
    }

    /// The definitions of the tools that `ask` offers.
    pub(super) fn tools(&self, ask: &Ask) -> Result<Vec<Tool>, Error> {
        let offered = ask.tools.iter().map(|offered| match offered {
            OfferedTool::Defined(tool) => Ok(tool.clone()),
            OfferedTool::Named(name) => {
                let tool = self.tools.iter().find(|tool| tool.name == *name);
                tool.cloned().ok_or_else(|| Error::invalid(name, "there is no such tool"))
            }
        });
        let extra = (1..=ask.extra_tools).map(|number| Tool {
            name: format!("extra_{number}"),
            description: format!("Does chore {number}. ${{repeat 12 It is described at length. }}"),
            parameters: json!({
                "type": "object",
                "properties": { format!("option_{number}"): { "type": "string" } },
            }),
        });
        offered.chain(extra.map(Ok)).collect()
    }
}

/// The built-in requirements, and then those in the user's `files`.
fn requirements(files: &[File]) -> Result<Vec<Requirement>, Error> {
    let mut all = Requirement::load(NAME)?;
    for file in files {
        for (index, rule) in file.parse::<Vec<Requirement>>()?.into_iter().enumerate() {
            let is_allowed =
                |character: char| character.is_alphanumeric() || "-_.".contains(character);
            let cause = if all.iter().any(|other| other.id.eq_ignore_ascii_case(&rule.id)) {
                format!("there already is a requirement {}", rule.id)
            } else if !rule.id.chars().all(is_allowed) {
                "an id holds only letters, digits, dots, hyphens and underscores".to_owned()
            } else {
                all.push(rule);
                continue;
            };
            return Err(file.mistake(Mistake::new(cause).under("id").under(index)));
        }
    }
    Ok(all)
}

fn read_case(source: &File, names: &Names) -> Result<(Case, CaseFile), Error> {
    let file: CaseFile = source.parse()?;
    names.check(&file, &source.parse()?).map_err(|mistake| source.mistake(mistake))?;
    let case = Case::in_file(source, file.title.trim().to_owned(), file.requirements.clone());
    Ok((Case { slow: file.is_slow(), ..case }, file))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::Cassettes;

    /// At run time only the user's cases are checked for this, since it reads the cassettes.
    #[test]
    fn every_built_in_case_names_cassettes_that_exist() {
        let suite = Gateway::load(&Setup::new("tabtape", Cassettes::builtin())).unwrap();
        for (case, file) in suite.catalogue.cases().iter().zip(&suite.files) {
            assert_eq!(validate::check_tapes(file, &suite.setup.cassettes), Ok(()), "{}", case.id);
        }
    }
}
