//! The `gateway` suite: plays the client on one side of a gateway, and Tabbit on the other.
//!
//! ```text
//! case --api::requests--> call --> target --> fake
//!   `--judge, pattern--> view <-- api grammars, and the fake's journal
//! ```

pub(super) mod api;
mod call;
mod capabilities;
mod case;
mod first_chat;
mod fixture;
pub(super) mod holes;
mod judge;
mod policy;
mod prerequisite;
mod run;
mod session;
mod timeline;
mod validate;
mod view;

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::json;

pub(super) use self::capabilities::spelled;
pub use self::capabilities::{Capabilities, Feature};
pub use self::case::CaseFile;
pub use self::fixture::placeholders;
pub use self::policy::{Place, Policy};
pub use self::session::GatewaySession;

use self::api::Tool;
use self::case::{Ask, OfferedTool};
use self::prerequisite::Prerequisite;
use self::validate::Names;
use super::data::{self, File};
use super::{Case, Catalogue, Error, Mistake, Requirement, Session, Setup, Suite, Target};
use crate::fake::Protocol;

const NAME: &str = "gateway";

pub struct Gateway {
    catalogue: Catalogue,
    /// In the catalogue's order.
    files: Vec<CaseFile>,
    prerequisites: Vec<Prerequisite>,
    tools: Vec<Tool>,
    setup: Setup,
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

    /// Starts `target`, or tabtape's own gateway, for the suite's cases or for any others.
    pub async fn start(&self, target: Option<&Target>) -> Result<GatewaySession<'_>, Error> {
        let target = target.cloned().map_or_else(|| Target::own(NAME, &self.setup.program), Ok)?;
        GatewaySession::open(self, target).await
    }

    /// The definitions of the tools that `ask` offers.
    fn tools(&self, ask: &Ask) -> Result<Vec<Tool>, Error> {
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

impl Suite for Gateway {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        async move { Ok(Box::new(self.start(target).await?) as Box<dyn Session>) }.boxed()
    }

    fn unsupported(&self, target: &Target) -> Result<Vec<Option<String>>, Error> {
        let capabilities = Capabilities::of(target, &self.setup.cassettes)?;
        let protocols = match &capabilities.protocols[..] {
            [] => &[Protocol::V1, Protocol::V3],
            declared => declared,
        };
        Ok(self.files.iter().map(|case| case.variations(&capabilities, protocols).err()).collect())
    }
}

/// The built-in requirements, and then those in the user's `files`.
fn requirements(files: &[File]) -> Result<Vec<Requirement>, Error> {
    let mut all = Requirement::load(NAME)?;
    for file in files {
        for (index, rule) in file.parse::<Vec<Requirement>>()?.into_iter().enumerate() {
            let cause = if all.iter().any(|other| other.id.eq_ignore_ascii_case(&rule.id)) {
                format!("there already is a requirement {}", rule.id)
            } else if !rule.id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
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
