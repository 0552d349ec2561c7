//! Takes reasoning off the start of an answer, where some models write it between tags.

use std::mem;

use super::tables::SYNTAXES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Reasoning,
    Answer,
}

#[derive(Debug, Default)]
pub struct Thinking {
    state: State,
    /// The end of the text, while it could be the start of a tag.
    held: String,
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    /// Nothing but white space has come.
    #[default]
    Start,
    Inside {
        closing_tag: &'static str,
    },
    /// The white space that follows the closing tag belongs to neither channel.
    Closed,
    Answer,
}

/// An answer that opens with more white space than this has no tag to wait for.
const MAX_LEADING_BYTES: usize = 64;

impl Thinking {
    pub fn feed(&mut self, text: &str, sink: &mut impl FnMut(Channel, &str)) {
        if let State::Answer = self.state {
            return sink(Channel::Answer, text);
        }
        let text = mem::take(&mut self.held) + text;
        let mut rest = text.as_str();
        loop {
            match self.state {
                State::Start => {
                    let visible = rest.trim_start();
                    let is_near = rest.len() - visible.len() <= MAX_LEADING_BYTES;
                    // Most answers cannot be a tag, and are spared the loading of the table.
                    let may_be_tag = is_near && !visible.starts_with(char::is_alphanumeric);
                    let known = if may_be_tag { &SYNTAXES.thinking[..] } else { &[] };
                    if let Some(tags) = known.iter().find(|tags| visible.starts_with(&tags.open)) {
                        rest = &visible[tags.open.len()..];
                        self.state = State::Inside { closing_tag: &tags.close };
                    } else if known.iter().any(|tags| tags.open.starts_with(visible)) {
                        break;
                    } else {
                        self.state = State::Answer;
                    }
                }
                State::Inside { closing_tag } => {
                    let Some((reasoning, after)) = rest.split_once(closing_tag) else {
                        let (reasoning, partial) = split_partial(rest, closing_tag);
                        sink(Channel::Reasoning, reasoning);
                        rest = partial;
                        break;
                    };
                    sink(Channel::Reasoning, reasoning);
                    rest = after;
                    self.state = State::Closed;
                }
                State::Closed => {
                    rest = rest.trim_start();
                    if rest.is_empty() {
                        break;
                    }
                    self.state = State::Answer;
                }
                State::Answer => return sink(Channel::Answer, rest),
            }
        }
        self.held = rest.to_owned();
    }

    /// Ends a message, passing on whatever was held.
    pub fn finish(&mut self, sink: &mut impl FnMut(Channel, &str)) {
        let Self { state, held } = mem::take(self);
        let is_inside = matches!(state, State::Inside { .. });
        sink(if is_inside { Channel::Reasoning } else { Channel::Answer }, &held);
    }
}

/// Splits off the end of `text` that could be the start of `tag`.
fn split_partial<'a>(text: &'a str, tag: &str) -> (&'a str, &'a str) {
    let mut positions = text.len().saturating_sub(tag.len())..text.len();
    let start = positions.find(|at| text.get(*at..).is_some_and(|end| tag.starts_with(end)));
    text.split_at(start.unwrap_or(text.len()))
}
