//! The tools in a line each, such as `read(path: string, limit?: integer) - Reads a file.`

use std::collections::HashSet;

use serde_json::Value;

use super::units;
use crate::gateway::conversation::{Conversation, Part, Tool};
use crate::gateway::labels;
use crate::gateway::schema::{self, Budget, Schema};

/// The most that is shown of a description. A freeform tool's says what its one argument holds.
const SUMMARY_CHARACTERS: usize = 140;
const FREEFORM_CHARACTERS: usize = 900;
/// The most arguments or fields that are shown of one object, and the most values of an `enum`.
const MAX_FIELDS: usize = 40;
const MAX_OPTIONS: usize = 8;
/// How many levels of lists and objects within an argument are spelt out.
const MAX_DEPTH: usize = 2;
const MAX_ALTERNATIVES: usize = 8;
/// A longer type is left out.
const MAX_TYPE_BYTES: usize = 300;

/// Each tool's line at three lengths: its name, its argument names, and types with a summary.
pub struct Signatures {
    lines: Vec<[String; 3]>,
    /// The tools that the conversation has used, and then the others.
    by_need: Vec<usize>,
}

impl Signatures {
    /// Tools that could not fit in `most` units by name alone are not looked at.
    pub fn new(conversation: &Conversation, most: usize) -> Self {
        let tools = &conversation.tools.offered[..conversation.tools.offered.len().min(most / 2)];
        let parts = conversation.messages.iter().flat_map(|message| &message.parts);
        let used: HashSet<_> = parts
            .filter_map(|part| if let Part::Call(call) = part { Some(&call.name) } else { None })
            .collect();
        let mut by_need = Vec::from_iter(0..tools.len());
        by_need.sort_by_key(|index| !used.contains(&tools[*index].name));
        let mut lines = vec![<[String; 3]>::default(); tools.len()];
        let mut budget = Budget::default();
        for index in &by_need {
            lines[*index] = tool_lines(&tools[*index], &mut budget);
        }
        Self { lines, by_need }
    }

    /// The length of the list at its fullest.
    pub fn units(&self) -> usize {
        self.lines.iter().map(|[.., fullest]| units::length(fullest)).sum()
    }

    /// The list in at most `room` units. A line grows only once every tool has the shorter form.
    pub fn write(&self, mut room: usize) -> String {
        let mut chosen = vec![""; self.lines.len()];
        for level in 0..3 {
            let mut is_complete = true;
            for index in &self.by_need {
                let line = &self.lines[*index][level];
                match (room + units::length(chosen[*index])).checked_sub(units::length(line)) {
                    Some(left) => {
                        room = left;
                        chosen[*index] = line;
                    }
                    None => is_complete = false,
                }
            }
            if !is_complete {
                break;
            }
        }
        chosen.concat()
    }
}

fn tool_lines(tool: &Tool, budget: &mut Budget) -> [String; 3] {
    let name = tool.name.qualified();
    let line = |text: String| labels::escape(&text).into_owned() + "\n";
    let Ok(schema) = Schema::read(tool.parameters.as_deref().unwrap_or("{}"), budget) else {
        return [(); 3].map(|()| line(name.to_string()));
    };
    let mut writer = Types { schema: &schema, steps: 0 };
    let names = writer.fields(schema.root(), None);
    let typed = writer.fields(schema.root(), Some(MAX_DEPTH));
    [name.to_string(), format!("{name}({names})"), format!("{name}({typed}){}", summary(tool))]
        .map(line)
}

fn summary(tool: &Tool) -> String {
    let description = tool.description.trim();
    if tool.form.is_freeform() {
        return format!(" - {description:.FREEFORM_CHARACTERS$}");
    }
    let line = description.lines().find(|line| !line.starts_with('#') && !line.is_empty());
    let sentence = line.and_then(|line| line.split_inclusive(". ").next());
    sentence.map_or(String::new(), |text| format!(" - {:.SUMMARY_CHARACTERS$}", text.trim_end()))
}

/// Writes schemas in the manner of TypeScript.
struct Types<'a> {
    schema: &'a Schema,
    steps: usize,
}

impl Types<'_> {
    /// References can make a small schema stand for a huge one.
    const MAX_STEPS: usize = 500;

    /// An object's fields, with their types to `depth` if there is one.
    fn fields(&mut self, object: &Value, depth: Option<usize>) -> String {
        let mut seen = HashSet::new();
        let mut written = Vec::new();
        for alternative in self.schema.alternatives(object, MAX_ALTERNATIVES) {
            let required = schema::list(&alternative["required"]);
            for (key, field) in schema::fields(&alternative["properties"]).take(MAX_FIELDS) {
                if !seen.insert(key) {
                    continue;
                }
                let mut required = required.iter().take(MAX_FIELDS);
                let mark = if required.any(|name| name == key) { "" } else { "?" };
                let kind = depth.map(|depth| self.kind(field, depth)).unwrap_or_default();
                let colon = if kind.is_empty() { "" } else { ": " };
                written.push(format!("{key:.80}{mark}{colon}{kind}"));
            }
        }
        written.join(", ")
    }

    fn kind(&mut self, field: &Value, depth: usize) -> String {
        self.steps += 1;
        if self.steps > Self::MAX_STEPS {
            return String::new();
        }
        let mut kinds = Vec::new();
        for alternative in self.schema.alternatives(field, MAX_ALTERNATIVES) {
            let options = schema::list(&alternative["enum"]);
            if (1..=MAX_OPTIONS).contains(&options.len()) {
                let texts = options.iter().filter_map(Value::as_str);
                if texts.clone().count() == options.len() {
                    kinds.extend(texts.map(|option| format!("\"{option:.60}\"")));
                    continue;
                }
            }
            for name in schema::types(&alternative["type"]) {
                kinds.push(match (name, depth.checked_sub(1)) {
                    ("array", Some(depth)) => {
                        format!("[{}]", self.kind(&alternative["items"], depth))
                    }
                    ("object", Some(depth)) if alternative.get("properties").is_some() => {
                        format!("{{{}}}", self.fields(alternative, Some(depth)))
                    }
                    _ => name.to_owned(),
                });
            }
        }
        kinds.dedup();
        Some(kinds.join("|")).filter(|kind| kind.len() <= MAX_TYPE_BYTES).unwrap_or_default()
    }
}
