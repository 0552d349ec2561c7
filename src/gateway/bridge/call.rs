//! Checks a call that the model wrote against the tool that it names.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::envelope::{self, Fields, NOT_AN_OBJECT, Written};
use super::tables::SYNTAXES;
use super::toolbox::{Toolbox, fold};
use crate::gateway::conversation::{Call, Tool, new_id};
use crate::gateway::schema::{self, Budget, Fault, Schema};

/// The most subschemas in which a tool's argument names are looked for.
const MAX_ALTERNATIVES: usize = 64;

/// Why a call is not delivered.
#[derive(Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The model could put this right. It is in words for the model.
    Wrong(String),
    /// The gateway cannot tell whether the arguments fit.
    Unchecked(String),
}

impl From<&str> for Rejection {
    fn from(why: &str) -> Self {
        Self::Wrong(why.to_owned())
    }
}

/// The call to deliver. An argument that needs no mending is passed on as it was written.
pub fn resolve(
    written: Written,
    tools: &[Tool],
    toolbox: &Toolbox,
    budget: &mut Budget,
) -> Result<Call, Rejection> {
    let Written { name, arguments, extra_fields, .. } = written;
    let unknown = || Rejection::Wrong(format!("`{name:.80}` is not one of the tools on offer"));
    let tool = &tools[toolbox.find(&name).ok_or_else(unknown)?];
    let unchecked = |fault: Fault| Rejection::Unchecked(format!("a call of `{name:.80}`: {fault}"));

    let schema = Schema::read(tool.parameters.as_deref().unwrap_or("{}"), budget);
    let schema = schema.map_err(unchecked)?;
    let declared = Declared::new(&schema);
    let mut arguments = unwrapped(arguments, tool, &declared)?;
    for (key, value) in extra_fields {
        if declared.spelling(&key).is_some() && !is_about_the_call(&key, &value) {
            arguments.push((key, value));
        } else if !SYNTAXES.keys.ignored.has(&key) {
            return Err(Rejection::Wrong(format!("`{key:.80}` is not inside `arguments`")));
        }
    }
    let mut seen = HashSet::new();
    for (key, _) in &mut arguments {
        *key = declared.spelling(key).unwrap_or(key).to_owned();
        if !seen.insert(key.clone()) {
            return Err(Rejection::Wrong(format!("it has the argument `{key:.80}` twice")));
        }
    }

    let written = schema::read(&object(&arguments)).map_err(|_| "it is not valid JSON")?;
    let arguments = match fit(&schema, &written, budget) {
        Ok(None) => object(&arguments),
        Ok(Some(mended)) => object(&with_changes(arguments, &written, &mended)),
        Err(misfit @ Fault::Misfit { .. }) => {
            return Err(Rejection::Wrong(format!("for `{name:.80}`, {misfit}")));
        }
        // The tool is still of use, and checks its own input.
        Err(fault @ Fault::Pattern(_)) => {
            tracing::warn!("a call's arguments were not checked: {fault}");
            object(&arguments)
        }
        Err(fault @ Fault::TooCostly) => return Err(unchecked(fault)),
    };
    Ok(Call { id: new_id("call_"), name: tool.name.clone(), arguments, form: tool.form })
}

/// The mended arguments, or none if they fit as they are.
fn fit(schema: &Schema, arguments: &Value, budget: &mut Budget) -> Result<Option<Value>, Fault> {
    match schema.check(arguments, "arguments", budget) {
        Err(Fault::Misfit { .. }) => {}
        other => return other.map(|()| None),
    }
    let mut mended = arguments.clone();
    schema.mend(&mut mended, budget)?;
    schema.check(&mended, "arguments", budget)?;
    Ok(Some(mended))
}

fn with_changes(arguments: Fields, written: &Value, mended: &Value) -> Fields {
    let changed = |(key, json): (String, String)| {
        let value = mended.get(&key)?;
        let json = if *value == written[&key] { json } else { value.to_string() };
        Some((key, json))
    };
    arguments.into_iter().filter_map(changed).collect()
}

/// The names of a tool's arguments.
struct Declared<'a> {
    exact: HashSet<&'a str>,
    /// By their [`fold`]ed form, or none where two share it.
    folded: HashMap<String, Option<&'a str>>,
}

impl<'a> Declared<'a> {
    fn new(schema: &'a Schema) -> Self {
        let mut alternatives = schema.alternatives(schema.root(), MAX_ALTERNATIVES);
        alternatives.sort_by_key(|alternative| std::ptr::from_ref(*alternative));
        alternatives.dedup_by_key(|alternative| std::ptr::from_ref(*alternative));
        let mut exact = HashSet::new();
        for alternative in alternatives {
            exact.extend(schema::fields(&alternative["properties"]).map(|(key, _)| key.as_str()));
            exact.extend(schema::list(&alternative["required"]).iter().filter_map(Value::as_str));
        }
        let mut folded = HashMap::new();
        for name in &exact {
            folded.entry(fold(name)).and_modify(|only| *only = None).or_insert(Some(*name));
        }
        Self { exact, folded }
    }

    /// The declared name that `key` can only mean.
    fn spelling(&self, key: &str) -> Option<&'a str> {
        self.exact.get(key).copied().or_else(|| *self.folded.get(&fold(key))?)
    }
}

/// The arguments without the wrappers that a model put around them: `arguments` within
/// `arguments`, the whole call again, or an object in a string.
fn unwrapped(mut arguments: Fields, tool: &Tool, declared: &Declared) -> Result<Fields, Rejection> {
    const MAX_WRAPPERS: usize = 3;
    for _ in 0..MAX_WRAPPERS {
        let is_own_name = |(key, value): &(String, String)| {
            key == "name"
                && !declared.exact.contains("name")
                && envelope::text(value).is_some_and(|name| name == tool.name.qualified())
        };
        let mut others = arguments.iter().filter(|field| !is_own_name(field));
        let Some((key, inner)) = others.next().filter(|_| others.next().is_none()) else { break };
        // With no declared argument, only `arguments` itself is sure to be a wrapper.
        let is_wrapper = SYNTAXES.keys.arguments.has(key)
            && !declared.exact.contains(key.as_str())
            && (key == "arguments" || !declared.exact.is_empty());
        if !is_wrapper {
            break;
        }
        arguments = match envelope::text(inner) {
            Some(text) if tool.form.is_freeform() && !text.starts_with("{\"input\"") => {
                vec![("input".into(), inner.clone())]
            }
            Some(text) => envelope::whole_object(&text).map_err(|_| NOT_AN_OBJECT)?,
            None => envelope::fields(inner).ok_or(NOT_AN_OBJECT)?,
        };
    }
    Ok(arguments)
}

/// Models copy the `id` that the prompt shows on past calls, and OpenAI's `type`.
fn is_about_the_call(key: &str, json: &str) -> bool {
    let starts = ["\"call", "\"toolu_", "\"function\"", "\"tool_use\""];
    SYNTAXES.keys.ignored.has(key) && starts.iter().any(|start| json.starts_with(start))
}

fn object(fields: &Fields) -> String {
    let field = |(key, json): &(String, String)| format!("{}:{json}", Value::from(key.as_str()));
    format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(","))
}
