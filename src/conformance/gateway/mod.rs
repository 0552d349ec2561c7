//! The `gateway` suite: plays the client on one side of a gateway, and Tabbit on the other.
//!
//! ```text
//! case --api::requests--> call --> target --> fake
//!   `--judge, pattern--> view <-- api grammars, and the fake's journal
//! ```

pub(super) mod api;
mod call;
mod case;
mod judge;
mod offer;
mod pattern;
mod rig;
mod run;
mod session;
mod template;
mod timeline;
mod view;

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::json;

pub use self::rig::placeholders;

use self::api::Tool;
use self::case::{Ask, CaseFile};
use self::offer::{Feature, Offer};
use super::{Case, Catalogue, Error, Session, Setup, Suite, Target, data};
use crate::fake::Cassettes;

const NAME: &str = "gateway";

pub struct Gateway {
    catalogue: Catalogue,
    files: Vec<CaseFile>,
    tools: Vec<Tool>,
    setup: Setup,
}

impl Gateway {
    pub fn load(setup: &Setup) -> Result<Self, Error> {
        let (mut cases, mut files) = (Vec::new(), Vec::new());
        for source in data::files("gateway/cases") {
            let file: CaseFile = source.parse()?;
            if file.steps.is_empty() {
                return Err(Error::invalid(&source.path, "a case with no steps could never fail"));
            }
            let checked = file.steps.iter().try_for_each(judge::validate);
            checked.map_err(|cause| Error::invalid(&source.path, cause))?;
            let case = Case::in_file(&source, file.title.clone(), file.requirements.clone());
            cases.push(Case { slow: file.is_slow(), ..case });
            files.push(file);
        }
        let tools = data::file("gateway/tools.yaml")?.parse()?;
        Ok(Self { catalogue: Catalogue::new(NAME, cases)?, files, tools, setup: setup.clone() })
    }

    /// The definitions of the tools that `ask` offers.
    fn tools(&self, ask: &Ask) -> Result<Vec<Tool>, String> {
        let named = ask.tools.iter().map(|name| {
            let tool = self.tools.iter().find(|tool| tool.name == *name);
            tool.cloned().ok_or_else(|| format!("tools.yaml has no {name}"))
        });
        let extra = (1..=ask.extra_tools).map(|number| Tool {
            name: format!("extra_{number}"),
            description: format!("Does chore {number}. ${{repeat 12 It is described at length. }}"),
            parameters: json!({
                "type": "object",
                "properties": { format!("option_{number}"): { "type": "string" } },
            }),
        });
        named.chain(extra.map(Ok)).collect()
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
        async move {
            let target =
                target.cloned().map_or_else(|| Target::own(NAME, &self.setup.program), Ok)?;
            let mut offer: Offer = target.options()?;
            if self.setup.cassettes.get("catalogue") == Cassettes::builtin().get("catalogue") {
                offer.features.push(Feature::ExampleModels);
            }
            if offer.apis.is_empty() {
                return Err(target.invalid("`apis` is empty"));
            }
            let model = offer.model.clone().unwrap_or_default();
            let subject = Subject { suite: self, target, offer, model };
            Ok(Box::new(session::Bench::open(subject).await?) as Box<dyn Session>)
        }
        .boxed()
    }
}

/// The gateway under test.
struct Subject<'a> {
    suite: &'a Gateway,
    target: Target,
    offer: Offer,
    /// What a case asks for when it names no model.
    model: String,
}
