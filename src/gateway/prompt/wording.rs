//! The sentences that the gateway itself says to the model.

use std::fmt;

use crate::gateway::bridge::TAG;
use crate::gateway::conversation::{Choice, Conversation, Tool};

/// A further turn in the same session, and why it is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FollowUp {
    BrokenCall(String),
    MissingCall,
    UnwantedCall,
    BadJson(String),
    /// The reply only announced its next step.
    Continue,
}

impl FollowUp {
    /// What to tell the model.
    pub fn prompt(&self) -> String {
        let syntax = example();
        let request = match self {
            Self::BrokenCall(_) => {
                format!("Write that call again, whole and correct, and nothing else: {syntax}")
            }
            Self::MissingCall => format!("Make the call now, and write nothing else: {syntax}"),
            Self::UnwantedCall => "Answer in plain text.".into(),
            Self::BadJson(_) => {
                "Answer again with the JSON alone: no code fence and no other words.".into()
            }
            Self::Continue => format!(
                "Take that step now with {syntax}, or give your final answer if none is left."
            ),
        };
        format!("A note from the application about your last reply: {self}. {request}")
    }
}

impl fmt::Display for FollowUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BrokenCall(why) => write!(f, "a tool call could not be run, because {why}"),
            Self::MissingCall => f.write_str("a tool call is required, and there was none"),
            Self::UnwantedCall => f.write_str("it was only a tool call, and no tool may be called"),
            Self::BadJson(why) => write!(f, "the answer must be JSON, but {why}"),
            Self::Continue => f.write_str("it announced a step and did not take it"),
        }
    }
}

pub(super) fn call_syntax(text: &mut String) {
    text.extend([
        "[Tools]\nThe application that I am using can run tools for you. To call one, write this on a line \
         of its own, as plain text and never in a code block:\n",
        &example(),
        "\nWrite valid JSON, with quotes and line breaks escaped in strings, and one block for each call. \
         Then end your reply: the results will come in the next message, so never make them up. \
         Use these tools rather than your built-in ones.\n\n",
    ]);
}

pub(super) fn tool_definitions(text: &mut String, tools: &[Tool]) {
    for tool in tools {
        let parameters = tool.parameters.as_deref().unwrap_or("none");
        text.extend([
            "Tool: ",
            &tool.name.qualified(),
            "\n",
            &tool.description,
            "\nArguments: ",
            parameters,
            "\n\n",
        ]);
    }
}

/// What the reply must be like. It comes last, where a model heeds it most.
pub(super) fn closing(conversation: &Conversation) -> String {
    let tools = &conversation.tools;
    let mut rules = Vec::new();
    if tools.usable() {
        rules.push(match tools.choice {
            Choice::Required => "You must call a tool in this reply.".into(),
            // Claude Code asks for a summary with its tools still on offer, and forbids them in words.
            _ => "Unless you were told not to use tools: if your next step needs one, call it in this \
                  reply; do not just say that you will.".into(),
        });
        rules.extend(tools.one_at_a_time.then(|| "Make at most one call.".into()));
    }
    if let Some(format) = &conversation.format {
        let fitting = format.schema().map_or("It must be an object.".into(), |schema| {
            format!("It must fit this JSON Schema: {schema}")
        });
        rules.push(format!(
            "Give your final answer as JSON alone, with no code fence and no other words. {fitting}"
        ));
    }
    if conversation.prefilled {
        let rule = "Continue the assistant's last message from exactly where it stops, \
                    without repeating it.";
        rules.push(rule.into());
    }
    if rules.is_empty() { String::new() } else { format!("[How to reply]\n{}", rules.join("\n")) }
}

fn example() -> String {
    format!(r#"<{TAG}>{{"name":"TOOL_NAME","arguments":{{"ARGUMENT":"VALUE"}}}}</{TAG}>"#)
}
