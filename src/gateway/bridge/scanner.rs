//! Separates tool calls from the text around them, wherever the chunks break.
//!
//! ```text
//!          marker          `{`            `}`           closing tag
//!   Text ----------> Header ----> Arguments ---> Trailer ------------> Closed --> Text
//!    |  ^               |             |             |
//!    v  |               +-------------+-------------+--> Unclear --> Text
//!   Quoted, Fenced                anything else
//! ```

use std::mem;

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use super::object::{Object, Progress};
use super::{RESULT_LABELS, TAG};

/// The longest call.
pub const MAX_CALL_BYTES: usize = 8 << 20;

const MARKER: &str = "<dsh_function_call";
/// How a line begins when a model falls back on the call syntax that it was trained on.
const FOREIGN: [&str; 5] =
    ["<tool_call>{", "<tool_call>\n", "<function_calls>\n", "<invoke name=\"", "<｜DSML｜"];
const MAX_CLOSING_TAG: usize = 64;
/// Longer runs of backticks are read in parts, so that waiting for a run's end stays cheap.
const MAX_BACKTICKS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// A balanced, mended object. It may still not be valid JSON.
    Call(&'a str),
    /// An attempt at a call, as it was written, that is cut short or in another syntax.
    Broken(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a tool call is over the limit of {MAX_CALL_BYTES} bytes")]
pub struct CallTooLarge;

/// Holds back only what could still be a call. No byte is looked at more than a few times.
#[derive(Debug, Default)]
pub struct Scanner {
    buffer: String,
    /// Where the text that has not been passed on starts.
    start: usize,
    /// How far the current state has looked.
    cursor: usize,
    state: State,
    code: Code,
    mid_line: bool,
    has_call: bool,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Text,
    /// A marker after a backtick. It is code if another follows on this line.
    Quoted,
    /// A marker in a fence of this many backticks. It is code if the fence is ever closed.
    Fenced(usize),
    Header,
    Arguments(Object),
    Trailer(Complete),
    /// After a closing tag, where a model may put more of them.
    Closed,
    /// The syntax went wrong. A closing tag would show that this was meant as a call.
    Unclear(Otherwise),
    /// The model has begun to make up a call's result, and all that follows rests on that.
    Invented,
}

#[derive(Debug)]
struct Complete {
    json: String,
    /// The length of the call as written, up to its last brace.
    length: usize,
}

/// What an unclear stretch is if no closing tag comes.
#[derive(Debug)]
enum Otherwise {
    Mention,
    /// Another syntax: a broken call, unless it is only a wrapper around ours.
    Foreign,
    Broken,
    Call(Complete),
}

/// The Markdown code that the text is in, with its number of backticks.
#[derive(Clone, Copy, Debug, Default)]
enum Code {
    #[default]
    None,
    Span(usize),
    Fence(usize),
}

enum Closing {
    Tag(usize),
    Undecided,
    Absent,
}

/// The next state, or the current one if it needs more text.
type Step = Result<State, State>;

impl Scanner {
    pub fn feed(&mut self, text: &str, sink: &mut impl FnMut(Piece)) -> Result<(), CallTooLarge> {
        self.buffer.push_str(text);
        self.run(false, sink)
    }

    /// Ends the answer, passing on whatever was held.
    pub fn finish(mut self, sink: &mut impl FnMut(Piece)) -> Result<(), CallTooLarge> {
        self.run(true, sink)
    }

    fn run(&mut self, last: bool, sink: &mut impl FnMut(Piece)) -> Result<(), CallTooLarge> {
        loop {
            let step = match mem::take(&mut self.state) {
                State::Text => self.text(last, sink),
                State::Quoted => self.quoted(last),
                State::Fenced(opening) => self.fenced(opening, last),
                State::Header => self.header(last),
                State::Arguments(object) => self.arguments(object, last),
                State::Trailer(call) => self.trailer(call, last, sink),
                State::Closed => self.closed(last),
                State::Unclear(otherwise) => self.unclear(otherwise, last, sink),
                State::Invented => {
                    (self.start, self.cursor) = (self.buffer.len(), self.buffer.len());
                    Err(State::Invented)
                }
            };
            if self.cursor - self.start > MAX_CALL_BYTES {
                return Err(CallTooLarge);
            }
            let waiting = step.is_err();
            let (Ok(state) | Err(state)) = step;
            self.state = state;
            if waiting {
                self.buffer.drain(..self.start);
                (self.start, self.cursor) = (0, self.cursor - self.start);
                return Ok(());
            }
        }
    }

    fn text(&mut self, last: bool, sink: &mut impl FnMut(Piece)) -> Step {
        let step = loop {
            if self.has_call && !self.mid_line && matches!(self.code, Code::None) {
                let is_blank = |byte: &u8| byte.is_ascii_whitespace() && *byte != b'\n';
                self.cursor += self.rest().bytes().take_while(is_blank).count();
                match begins(self.rest(), &RESULT_LABELS) {
                    Some(true) => break Ok(State::Invented),
                    None if !last => break Err(State::Text),
                    _ => {}
                }
            }
            let rest = self.rest();
            let (plain, rest) =
                rest.split_at(memchr3(b'<', b'`', b'\n', rest.as_bytes()).unwrap_or(rest.len()));
            let (plain, mid_line) = (plain.len(), self.mid_line || !plain.trim_ascii().is_empty());
            let (backticks, marker) = (backticks(rest), begins(rest, &[MARKER]));
            let foreign = if mid_line { Some(false) } else { begins(rest, &FOREIGN) };
            let undecided = rest.is_empty()
                || !last && (backticks == rest.len() || marker.and(foreign).is_none());
            let (marker, newline) = (marker == Some(true), rest.starts_with('\n'));
            (self.cursor, self.mid_line) = (self.cursor + plain, mid_line);
            self.code = match self.code {
                _ if undecided => break Err(State::Text),
                Code::None if marker => break Ok(State::Header),
                Code::None if foreign == Some(true) => {
                    break Ok(State::Unclear(Otherwise::Foreign));
                }
                Code::Fence(opening) if marker => break Ok(State::Fenced(opening)),
                Code::Span(_) if marker => break Ok(State::Quoted),
                Code::Span(_) if newline => Code::None,
                Code::None if backticks >= 3 && !mid_line => Code::Fence(backticks),
                Code::None if backticks > 0 => Code::Span(backticks),
                Code::Span(opening) if backticks == opening => Code::None,
                Code::Fence(opening) if backticks >= opening => Code::None,
                unchanged => unchanged,
            };
            (self.cursor, self.mid_line) = (self.cursor + backticks.max(1), !newline);
        };
        if self.start < self.cursor {
            sink(Piece::Text(&self.buffer[self.start..self.cursor]));
            self.start = self.cursor;
        }
        if matches!(step, Ok(State::Header | State::Quoted | State::Fenced(_))) {
            self.cursor += MARKER.len();
        }
        step
    }

    fn quoted(&mut self, last: bool) -> Step {
        self.cursor += memchr2(b'`', b'\n', self.rest().as_bytes()).unwrap_or(self.rest().len());
        match self.rest().bytes().next() {
            None if !last => return Err(State::Quoted),
            Some(b'`') => {}
            // The backtick was a stray one.
            _ => (self.cursor, self.code) = (self.start, Code::None),
        }
        Ok(State::Text)
    }

    /// Backticks in the middle of a line are more likely in a call's string than the fence's end.
    fn fenced(&mut self, opening: usize, last: bool) -> Step {
        loop {
            self.cursor += memchr(b'`', self.rest().as_bytes()).unwrap_or(self.rest().len());
            let run = backticks(self.rest());
            let next = self.rest().as_bytes().get(run);
            let stands_apart = self.buffer[..self.cursor].ends_with('\n')
                || next.is_none_or(u8::is_ascii_whitespace);
            match next {
                None if !last => return Err(State::Fenced(opening)),
                _ if run >= opening && stands_apart => break,
                None => {
                    (self.cursor, self.code) = (self.start, Code::None);
                    break;
                }
                Some(_) => self.cursor += run,
            }
        }
        Ok(State::Text)
    }

    fn header(&mut self, last: bool) -> Step {
        // Besides the `>`, a model may open a code fence for the object.
        match self.skip(">`json") {
            Some('{') => Ok(State::Arguments(Object::default())),
            Some(_) => Ok(State::Unclear(Otherwise::Mention)),
            None if last => Ok(State::Unclear(Otherwise::Broken)),
            None => Err(State::Header),
        }
    }

    fn arguments(&mut self, mut object: Object, last: bool) -> Step {
        let (length, closed) = match object.feed(self.rest()) {
            Progress::Closed(length) => (length, true),
            Progress::Interrupted(length) => (length, false),
            Progress::Open if last => (self.rest().len(), false),
            Progress::Open => {
                self.cursor = self.buffer.len();
                return Err(State::Arguments(object));
            }
        };
        self.cursor += length;
        Ok(match closed {
            true => {
                State::Trailer(Complete { json: object.json, length: self.cursor - self.start })
            }
            false => State::Unclear(Otherwise::Broken),
        })
    }

    /// The object is whole, so any closing tag will do, or the end of the answer.
    fn trailer(&mut self, call: Complete, last: bool, sink: &mut impl FnMut(Piece)) -> Step {
        self.skip("}]`");
        match self.closing_tag() {
            Closing::Undecided if !last => return Err(State::Trailer(call)),
            Closing::Undecided => self.cursor = self.buffer.len(),
            Closing::Tag(length) => self.cursor += length,
            Closing::Absent => return Ok(State::Unclear(Otherwise::Call(call))),
        }
        sink(Piece::Call(&call.json));
        self.start = self.cursor;
        Ok(State::Closed)
    }

    fn closed(&mut self, last: bool) -> Step {
        self.has_call = true;
        self.skip("");
        let about_calls =
            |tag: &str| ["call", "invoke", "DSML"].iter().any(|word| tag.contains(word));
        match self.closing_tag() {
            Closing::Undecided if !last => Err(State::Closed),
            Closing::Tag(length) if about_calls(&self.rest()[..length]) => {
                self.cursor += length;
                self.start = self.cursor;
                Ok(State::Closed)
            }
            _ => {
                (self.cursor, self.mid_line) = (self.start, false);
                Ok(State::Text)
            }
        }
    }

    fn unclear(&mut self, otherwise: Otherwise, last: bool, sink: &mut impl FnMut(Piece)) -> Step {
        let closing = format!("</{TAG}>");
        let rest = self.rest();
        let is_tag =
            |at: &usize| rest[*at..].starts_with(MARKER) || rest[*at..].starts_with(&closing);
        match memchr_iter(b'<', rest.as_bytes()).find(is_tag) {
            Some(at) => self.cursor += at,
            None if last => self.cursor = self.buffer.len(),
            None => {
                self.cursor += rest.floor_char_boundary(rest.len().saturating_sub(closing.len()));
                return Err(State::Unclear(otherwise));
            }
        }
        let closed = self.rest().starts_with(&closing);
        self.cursor += if closed { closing.len() } else { 0 };
        let written = &self.buffer[self.start..self.cursor];
        match otherwise {
            Otherwise::Mention if !closed && is_mention(written) => {
                (self.cursor, self.mid_line) = (self.start + MARKER.len(), true);
                return Ok(State::Text);
            }
            Otherwise::Foreign if !closed && !self.rest().is_empty() && is_wrapper(written) => {
                self.cursor += MARKER.len();
                return Ok(State::Header);
            }
            Otherwise::Call(call) if !closed => {
                sink(Piece::Call(&call.json));
                self.cursor = self.start + call.length;
            }
            _ => sink(Piece::Broken(written)),
        }
        self.start = self.cursor;
        Ok(State::Closed)
    }

    fn rest(&self) -> &str {
        &self.buffer[self.cursor..]
    }

    /// Moves past white space and any of `others`, and returns the next character.
    fn skip(&mut self, others: &str) -> Option<char> {
        let rest = self
            .rest()
            .trim_start_matches(|next: char| next.is_ascii_whitespace() || others.contains(next));
        self.cursor = self.buffer.len() - rest.len();
        self.rest().chars().next()
    }

    fn closing_tag(&self) -> Closing {
        let rest = self.rest().as_bytes();
        let Some(name) = rest.strip_prefix(b"</") else {
            return if b"</".starts_with(rest) { Closing::Undecided } else { Closing::Absent };
        };
        match memchr3(b'>', b'<', b'\n', &name[..name.len().min(MAX_CLOSING_TAG)]) {
            Some(end) if name[end] == b'>' => Closing::Tag("</>".len() + end),
            None if name.len() < MAX_CLOSING_TAG => Closing::Undecided,
            _ => Closing::Absent,
        }
    }
}

/// Whether `text` begins with one of `starts`, or nothing if it is too short to tell.
fn begins(text: &str, starts: &[&str]) -> Option<bool> {
    let whole = starts.iter().any(|start| text.starts_with(start));
    (whole || !starts.iter().any(|start| start.starts_with(text))).then_some(whole)
}

/// Whether what follows a marker shows no attempt at a call.
fn is_mention(written: &str) -> bool {
    written.starts_with(MARKER) && !written.contains("\"name\"") && !written.contains("name=")
}

/// Whether nothing is lost if `written` is dropped: it is bare tags, and names no tool.
fn is_wrapper(written: &str) -> bool {
    let is_tag = |word: &str| word.starts_with('<') && word.ends_with('>');
    written.split_whitespace().all(is_tag) && !written.contains("name")
}

fn backticks(text: &str) -> usize {
    text.bytes().take(MAX_BACKTICKS).take_while(|byte| *byte == b'`').count()
}
