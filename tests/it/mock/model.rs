//! The model behind the mock, which a test supplies.

use std::sync::Arc;

use bytes::Bytes;

pub type Model = Arc<dyn Fn(&Question) -> Answer + Send + Sync>;

/// All that a model could know. One that forgets leaves some of it unread.
pub struct Question<'a> {
    pub prompt: &'a Prompt,
    /// The room's earlier turns, oldest first.
    pub earlier: &'a [Turn],
}

#[derive(Clone, Debug)]
pub struct Prompt {
    pub model: String,
    pub content: String,
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    pub content_type: String,
    pub bytes: Bytes,
}

#[derive(Clone, Debug)]
pub struct Turn {
    pub prompt: Prompt,
    /// The text so far.
    pub answer: String,
    pub(super) reasoning: String,
    pub(super) prompt_id: String,
    pub(super) answer_id: String,
}

/// What the model writes, in the pieces that it is sent in.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub reasoning: Vec<String>,
    pub text: Vec<String>,
}

impl Answer {
    /// `text`, in pieces of seven characters.
    pub fn saying(text: &str) -> Self {
        let characters: Vec<char> = text.chars().collect();
        let text = characters.chunks(7).map(String::from_iter).collect();
        Self { reasoning: Vec::new(), text }
    }
}

/// Counts from 1 to 30, whatever it is asked.
pub fn counting(_: &Question) -> Answer {
    let numbers: Vec<_> = (1..=30).map(|number| number.to_string()).collect();
    Answer::saying(&format!("Here you go: {}.", numbers.join(", ")))
}
