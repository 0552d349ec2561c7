//! The gateway's real wording and reading of a call, for measuring whether a model makes one.

use std::collections::HashMap;
use std::sync::Arc;

use super::Flattened;
use crate::gateway::conversation::{
    Conversation, Form, Message, Output, Part, Role, Tool, ToolName, Tools,
};
use crate::gateway::reply::Reply;
use crate::model::TurnEvent;

/// The prompt for `question`, with the one tool `get_weather(city)` on offer.
pub fn prompt(question: &str) -> String {
    Flattened::new(&conversation(question), &HashMap::new()).text
}

/// Whether a client would get a call from this reply to that prompt, with no further turn.
pub fn is_call(text: &str) -> bool {
    let mut reply = Reply::new(Arc::new(conversation("")), 0);
    reply.handle(TurnEvent::Text(text));
    reply.end_turn(&[]).is_ok() && reply.outputs().any(|output| matches!(output, Output::Call(_)))
}

fn conversation(question: &str) -> Conversation {
    let schema = r#"{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}"#;
    let tool = Tool {
        name: ToolName::bare("get_weather".into()),
        description: "The weather in a city now.".into(),
        parameters: Some(schema.into()),
        form: Form::Function,
    };
    Conversation {
        messages: vec![Message::new(Role::User, vec![Part::Text(question.into())])],
        tools: Tools { offered: vec![tool], ..Tools::default() },
        ..Conversation::default()
    }
}
