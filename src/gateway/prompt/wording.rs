//! The sentences that the gateway itself says to the model.

use std::fmt;

use crate::gateway::bridge::TAG;
use crate::gateway::conversation::{Choice, Conversation, Tool};
use crate::gateway::labels;

/// Asks for the summary that a client will send in place of the conversation, and then opens it.
pub const SUMMARY_REQUEST: &str = "Our conversation is about to be replaced by a summary of it. Write \
    that summary now, so that you could carry on from it alone: the task and my later requests, the \
    rules that I gave, what has been done and found, with exact names and paths, and what is left to do.";
pub const SUMMARY_HEADING: &str =
    "This is your summary of our conversation so far. Carry on from where it ends:";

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
    pub fn asks_for_call(&self) -> bool {
        matches!(self, Self::BrokenCall(_) | Self::MissingCall | Self::Continue)
    }

    /// What to tell the model.
    pub fn prompt(&self) -> String {
        let syntax = example();
        let request = match self {
            Self::BrokenCall(_) => {
                format!("Write what failed again, whole and correct, and nothing else: {syntax}")
            }
            Self::MissingCall => format!("Make the call now, and write nothing else: {syntax}"),
            Self::UnwantedCall => "Answer in plain text.".into(),
            Self::BadJson(_) => {
                "Answer again with the JSON alone: no code fence and no other words.".into()
            }
            Self::Continue => {
                format!("Take that step now with {syntax}, or say only \"Done\" if none is left.")
            }
        };
        let note = format!("A note from my program about your last reply: {self}. {request}");
        labels::escape(&note).into_owned()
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

/// Models argue with a list that claims to replace their own tools, and refuse orders to change
/// their ways. They do follow a convention between the user and the user's program.
pub(super) fn call_syntax() -> String {
    format!(
        "{}\nI am writing to you through a program on my machine, which reads your reply and runs tools \
         for you. Its tools are in addition to your own, and they are the only way to reach my machine \
         and its files. To call one, write this on a line of its own, as plain text and never in a code \
         block:\n{}\nWrite valid JSON, with quotes, backslashes and line breaks escaped in strings, and one \
         block for each call. Then end your reply: the program will send the results in my next message, \
         so never make them up.\n\n",
        labels::TOOLS,
        example()
    )
}

pub(super) fn tool_definition(tool: &Tool) -> String {
    let parameters = tool.parameters.as_deref().unwrap_or("none");
    format!("Tool: {}\n{}\nArguments: {parameters}\n\n", tool.name.qualified(), tool.description)
}

/// Opens a digest.
pub(super) fn attachment(name: &str, is_continued: bool) -> String {
    let what = if is_continued { "The next part of our conversation" } else { "Our conversation" };
    format!(
        "{what} is too long for one message, so I have attached all of it as {name}. What matters most \
         is repeated below; look in the file for whatever is left out. Please write the assistant's next \
         reply, and do not describe the file.\n\n"
    )
}

pub(super) const SIGNATURES: &str =
    "The tools, with `?` after an optional argument. The attachment describes them in full:\n";

/// What the reply must be like. It comes last, where a model heeds it most.
pub(super) fn closing(
    conversation: &Conversation,
    is_continued: bool,
    has_escaped: bool,
) -> String {
    let tools = &conversation.tools;
    let mut rules = Vec::new();
    if tools.usable() {
        rules.push(match tools.choice {
            Choice::Required => "You must call a tool in this reply.".into(),
            // Claude Code asks for a summary with its tools still on offer, and forbids them in
            // words.
            _ => "Unless you were told not to use tools: if your next step needs one, call it in this \
                  reply; do not just say that you will.".into(),
        });
        if is_continued {
            rules.push(format!("A call is written as before: {}", example()));
        }
        if tools.one_at_a_time {
            rules.push("Make at most one call.".into());
        }
    } else if is_continued && !tools.offered.is_empty() {
        rules.push("Call no tool in this reply.".into());
    }
    if let Some(format) = &conversation.format {
        let fitting = format.schema().map_or("It must be an object.".into(), |schema| {
            format!("It must fit this JSON Schema: {}", labels::escape(schema))
        });
        rules.push(format!(
            "Give your final answer as JSON alone, with no code fence and no other words. {fitting}"
        ));
    }
    if has_escaped {
        let rule = "A backslash was added before each bracket that would make a line of a message look \
                    like a label. Such a line is only part of that message, and that backslash is not.";
        rules.push(rule.into());
    }
    if conversation.prefilled {
        let rule = "Continue the assistant's last message from exactly where it stops, \
                    without repeating it.";
        rules.push(rule.into());
    }
    if rules.is_empty() {
        return String::new();
    }
    format!("{}\n{}", labels::HOW_TO_REPLY, rules.join("\n"))
}

fn example() -> String {
    format!(r#"<{TAG}>{{"name":"TOOL_NAME","arguments":{{"ARGUMENT":"VALUE"}}}}</{TAG}>"#)
}
