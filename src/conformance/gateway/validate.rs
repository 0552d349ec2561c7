//! Finds the mistakes in a case that its types let through. Left in, each would be blamed on the
//! target, or would make a case that cannot fail.

use http::{HeaderName, Method};
use serde_json::Value;

use super::case::{Ask, CaseFile, OfferedTool, Step, Tool};
use super::holes::{self, Reference};
use super::view::View;
use crate::conformance::{Mistake, Requirement, pattern};
use crate::fake::{Cassettes, Protocol};
use crate::text::template::{self, Syntax};

const MAX_COPIES: usize = 255;
const MAX_EXTRA_TOOLS: usize = 10_000;

/// What a case may refer to by name.
pub struct Names<'a> {
    pub requirements: &'a [Requirement],
    pub tools: &'a [Tool],
}

impl Names<'_> {
    /// `document` is the case as plain data.
    pub fn check(&self, case: &CaseFile, document: &Value) -> Result<(), Mistake> {
        if case.title.trim().is_empty() || case.title.trim().contains(char::is_control) {
            return Err(Mistake::new("`title` must be one line of text").under("title"));
        }
        for key in ["steps", "requirements", "apis", "protocols"] {
            if document[key].as_array().is_some_and(Vec::is_empty) {
                return Err(Mistake::new(format!("`{key}` is empty")).under(key));
            }
        }
        each("requirements", &case.requirements, |_, id| self.requirement(id))?;
        each("steps", &case.steps, |index, step| {
            let earlier = &case.steps[..index];
            self.step(step, earlier)?;
            check_holes(&document["steps"][index], earlier)
        })
    }

    fn requirement(&self, id: &str) -> Result<(), Mistake> {
        if self.requirements.iter().any(|rule| rule.id == id) {
            return Ok(());
        }
        Err(Mistake::new(format!("there is no requirement {id}")))
    }

    fn step(&self, step: &Step, earlier: &[Step]) -> Result<(), Mistake> {
        for (key, name) in [("release", &step.release), ("leave", &step.leave)] {
            if let Some(name) = name.as_ref().filter(|name| !has_step(earlier, name)) {
                return Err(Mistake::new(format!("no earlier step is called {name}")).under(key));
            }
        }
        if step.copies > MAX_COPIES {
            return Err(Mistake::new(format!("the limit is {MAX_COPIES} copies")).under("copies"));
        }
        self.ask(&step.ask).map_err(|mistake| mistake.under("ask"))?;
        each("tolerate", &step.tolerate, |_, id| self.requirement(id))?;
        let expect = Some(Value::Object(step.expect.clone()));
        let patterns =
            [("expect", &expect), ("until", &step.until), ("eventually", &step.eventually)];
        for (key, pattern) in patterns {
            let Some(pattern) = pattern else { continue };
            let checked = pattern::validate(pattern).and_then(|()| check_fields(pattern));
            checked.map_err(|mistake| mistake.under(key))?;
        }
        Ok(())
    }

    fn ask(&self, ask: &Ask) -> Result<(), Mistake> {
        each("tools", &ask.tools, |_, offered| match offered {
            OfferedTool::Named(name) if self.tools.iter().all(|tool| tool.name != *name) => {
                let names = Vec::from_iter(self.tools.iter().map(|tool| tool.name.as_str()));
                let names = names.join(", ");
                Err(Mistake::new(format!("there is no tool {name}; define it, or use {names}")))
            }
            _ => Ok(()),
        })?;
        if ask.extra_tools > MAX_EXTRA_TOOLS {
            let cause = format!("the limit is {MAX_EXTRA_TOOLS} extra tools");
            return Err(Mistake::new(cause).under("extra_tools"));
        }
        let is_route = |route: &str| {
            route.split_once(" /").is_some_and(|(method, _)| method.parse::<Method>().is_ok())
        };
        if !ask.route.as_deref().is_none_or(is_route) {
            return Err(Mistake::new("`route` must be like GET /v1/models").under("route"));
        }
        if !ask.query.is_empty() && !ask.query.starts_with('?') {
            return Err(Mistake::new("`query` must start with ?").under("query"));
        }
        match ask.headers.keys().find(|name| name.parse::<HeaderName>().is_err()) {
            Some(name) => Err(Mistake::new(format!("{name:?} is no header name"))
                .under(name)
                .under("headers")),
            None => Ok(()),
        }
    }
}

/// Requires each cassette that `case` names to be there, for a protocol that it runs on.
pub fn check_tapes(case: &CaseFile, cassettes: &Cassettes) -> Result<(), Mistake> {
    let unknown = |name: &str| {
        Mistake::new(format!(
            "there is no cassette {name} among those of `tabtape fake --list` or in cassettes/"
        ))
    };
    let plays = |tape: &Option<String>| {
        let Some(name) = tape else { return Ok(()) };
        let has = |protocol: &Protocol| cassettes.resolve(name, *protocol).is_some();
        let wanted = case.protocols.as_deref().unwrap_or(&[Protocol::V1, Protocol::V3]);
        let mistake = match wanted.iter().find(|protocol| !has(protocol)) {
            None => return Ok(()),
            Some(lacking) if [Protocol::V1, Protocol::V3].iter().any(has) => Mistake::new(format!(
                "the cassette {name} has no {lacking} turn; leave that out of the case's `protocols`"
            )),
            Some(_) => unknown(name),
        };
        Err(mistake.under("tape"))
    };
    each("queue", &case.queue, |_, queued| {
        let exists = |name: &str| cassettes.get(name).map(drop).ok_or_else(|| unknown(name));
        each("tapes", &queued.tapes, |_, name| exists(name))
    })?;
    each("steps", &case.steps, |_, step| {
        plays(&step.tape)?;
        each("script", &step.script, |_, turn| plays(&turn.tape))
    })
}

/// A misspelt field would match `null` on every target.
fn check_fields(pattern: &Value) -> Result<(), Mistake> {
    let Value::Object(entries) = pattern else {
        return Err(Mistake::new("expected fields, as in { text: Hello }"));
    };
    entries.iter().try_for_each(|(key, operand)| match (key.as_str(), operand) {
        ("$any" | "$all", Value::Array(ways)) => each(key, ways, |_, way| check_fields(way)),
        ("$not", _) => check_fields(operand).map_err(|mistake| mistake.under(key)),
        _ if View::has_field(key) => Ok(()),
        _ => {
            let fields = Vec::from_iter(View::field_names()).join(", ");
            Err(Mistake::new(format!("there is no field `{key}` among {fields}")).under(key))
        }
    })
}

fn check_holes(value: &Value, earlier: &[Step]) -> Result<(), Mistake> {
    match value {
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            check_holes(item, earlier).map_err(|mistake| mistake.under(index))
        }),
        Value::Object(entries) => entries.iter().try_for_each(|(key, value)| {
            check_holes(value, earlier).map_err(|mistake| mistake.under(key))
        }),
        Value::String(text) => {
            let refers_back =
                |to: Reference| has_step(earlier, to.step) && View::has_field(to.field);
            let is_known = |name: &&str| {
                holes::NAMES.contains(name)
                    || holes::repetition(name).is_some()
                    || Reference::parse(name).is_some_and(refers_back)
            };
            match template::names(text, Syntax::Dollar).find(|name| !is_known(name)) {
                Some(name) => Err(Mistake::new(format!(
                    "${{{name:.40}}} is not a hole, a repeat of up to 16 MiB or a field of an \
                     earlier step; write $${{ for the text itself"
                ))),
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

fn has_step(steps: &[Step], name: &str) -> bool {
    steps.iter().any(|step| step.name == name)
}

/// Checks each item of the list under `key`.
fn each<T>(
    key: &str,
    items: &[T],
    check: impl Fn(usize, &T) -> Result<(), Mistake>,
) -> Result<(), Mistake> {
    items.iter().enumerate().try_for_each(|(index, item)| {
        check(index, item).map_err(|mistake| mistake.under(index).under(key))
    })
}

#[cfg(test)]
mod tests;
