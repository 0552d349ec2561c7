//! Separates tool calls from the prose around them, wherever the chunks break.
//!
//! Prose streams until the first place where a call could start. Whether it is one depends on how
//! the reply goes on and ends, and calls wait for the end in any case. So all from there is held,
//! and read once when the message is whole.

use super::cursor::{Cursor, Fence, Stop};
use super::envelope::Attempt;
use super::prose::{self, CONTEXT_BYTES, Surroundings};
use super::reader::{self, CallSpan, Reading};
use super::toolbox::Toolbox;

/// The longest call.
pub const MAX_CALL_BYTES: usize = 8 << 20;
/// The most text that is held, from the first call on.
const MAX_HELD_BYTES: usize = 2 * MAX_CALL_BYTES;
/// How much text may wait to show that it is prose. With more, the rest of the message is held.
const MAX_LOOKAHEAD_BYTES: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Attempt(Attempt),
    /// The model went on to write another role's turn, which is dropped with all that follows.
    OtherTurn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a tool call is over the limit of {MAX_CALL_BYTES} bytes")]
pub struct CallTooLarge;

/// Scans one message after another.
#[derive(Debug, Default)]
pub struct Scanner {
    state: State,
    cursor: Cursor,
    /// The text that has not been passed on.
    held: String,
    /// The end of the text that has.
    passed: String,
    is_call_expected: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Streaming,
    Holding,
    Ended,
}

/// A place in the held text that is not plain prose.
struct Found {
    start: usize,
    end: usize,
    kind: Kind,
}

enum Kind {
    Calls {
        span: CallSpan,
        is_code: bool,
    },
    /// What would be a made-up result, if a call came before it.
    Result,
    OtherTurn,
    OwnLabel,
}

impl Scanner {
    /// `is_call_expected` says that the model was told to make a call.
    pub fn new(is_call_expected: bool) -> Self {
        Self { is_call_expected, ..Self::default() }
    }

    pub fn feed(
        &mut self,
        text: &str,
        toolbox: &Toolbox,
        sink: &mut impl FnMut(Piece),
    ) -> Result<(), CallTooLarge> {
        if self.state == State::Ended {
            return Ok(());
        }
        self.held.push_str(text);
        while self.state == State::Streaming {
            let (at, stop) = self.cursor.advance(&self.held, toolbox, false);
            self.pass(at, sink);
            match stop {
                Stop::End => break,
                Stop::Undecided if self.held.len() <= MAX_LOOKAHEAD_BYTES => break,
                Stop::OwnLabel(length) => _ = self.held.drain(..length),
                Stop::OtherTurn => {
                    self.state = State::Ended;
                    sink(Piece::OtherTurn);
                }
                _ => self.state = State::Holding,
            }
        }
        if self.held.len() > MAX_HELD_BYTES { Err(CallTooLarge) } else { Ok(()) }
    }

    fn pass(&mut self, length: usize, sink: &mut impl FnMut(Piece)) {
        if length == 0 {
            return;
        }
        sink(Piece::Text(&self.held[..length]));
        self.passed.push_str(&self.held[..length]);
        self.held.drain(..length);
        if self.passed.len() > 4 * CONTEXT_BYTES {
            self.passed.drain(..self.passed.floor_char_boundary(self.passed.len() - CONTEXT_BYTES));
        }
    }

    /// Whether text that may hold a call waits for [`finish`](Self::finish).
    pub fn is_holding(&self) -> bool {
        self.state == State::Holding
    }

    /// Ends the message, passes on all that was held, and makes ready for the next.
    pub fn finish(
        &mut self,
        toolbox: &Toolbox,
        sink: &mut impl FnMut(Piece),
    ) -> Result<(), CallTooLarge> {
        let finished = std::mem::replace(self, Self::new(self.is_call_expected));
        finished.read_held(toolbox, sink)
    }

    fn read_held(
        mut self,
        toolbox: &Toolbox,
        sink: &mut impl FnMut(Piece),
    ) -> Result<(), CallTooLarge> {
        if self.state == State::Ended {
            return Ok(());
        }
        let mut start = self.passed.len();
        let text = std::mem::take(&mut self.passed) + &self.held;
        let mut prose_start = 0;
        let mut has_call = false;
        let mut next = self.find(&text, start, toolbox);
        while let Some(mut found) = next {
            next = self.find_after(&mut found, &text, toolbox);
            let prose_end = next.as_ref().map_or(text.len(), |next| next.start);
            let is_taken = match &found.kind {
                Kind::Calls { span, is_code } => {
                    let surroundings = Surroundings {
                        before: &text[prose_start..found.start],
                        after: &text[found.end..prose_end],
                        is_code: *is_code,
                        is_expected: has_call || self.is_call_expected,
                    };
                    prose::is_meant(span, &surroundings)
                }
                Kind::Result => has_call,
                Kind::OtherTurn | Kind::OwnLabel => true,
            };
            if !is_taken {
                continue;
            }
            sink(Piece::Text(&text[start..found.start]));
            start = found.end;
            prose_start = found.end;
            match found.kind {
                Kind::Calls { span, .. } => {
                    has_call = true;
                    for attempt in span.attempts {
                        if attempt.length() > MAX_CALL_BYTES {
                            return Err(CallTooLarge);
                        }
                        sink(Piece::Attempt(attempt));
                    }
                }
                Kind::OwnLabel => {}
                Kind::Result | Kind::OtherTurn => {
                    sink(Piece::OtherTurn);
                    return Ok(());
                }
            }
        }
        sink(Piece::Text(&text[start..]));
        Ok(())
    }

    /// What is found after `found`. Calls with only white space between them are joined to it,
    /// since the prose around them speaks of them all.
    fn find_after(&mut self, found: &mut Found, text: &str, toolbox: &Toolbox) -> Option<Found> {
        loop {
            let mut next = self.find(text, found.end, toolbox)?;
            let is_adjacent = text[found.end..next.start].trim().is_empty();
            match (&mut found.kind, &mut next.kind) {
                (Kind::Calls { span, is_code }, Kind::Calls { span: more, is_code: alike })
                    if is_adjacent && is_code == alike =>
                {
                    span.join(more);
                    found.end = next.end;
                }
                _ => return Some(next),
            }
        }
    }

    fn find(&mut self, text: &str, mut start: usize, toolbox: &Toolbox) -> Option<Found> {
        loop {
            let (passed, stop) = self.cursor.advance(&text[start..], toolbox, true);
            start += passed;
            let rest = &text[start..];
            let (length, kind) = match stop {
                Stop::End | Stop::Undecided => return None,
                Stop::OtherTurn => (rest.len(), Some(Kind::OtherTurn)),
                Stop::OwnLabel(length) => (length, Some(Kind::OwnLabel)),
                Stop::Result(length) => (length, Some(Kind::Result)),
                Stop::PossibleCall => match reader::read(rest, toolbox, false) {
                    Reading::Prose(length) => (length, None),
                    Reading::Calls(span) => {
                        (span.length, Some(Kind::Calls { span, is_code: false }))
                    }
                },
                Stop::PossibleCallInCode(fence) => self.read_code(rest, fence, toolbox),
            };
            if matches!(stop, Stop::PossibleCall | Stop::Result(_)) || kind.is_some() {
                self.cursor.passed(&rest[..length], matches!(kind, Some(Kind::Calls { .. })));
            }
            match kind {
                Some(kind) => return Some(Found { start, end: start + length, kind }),
                None => start += length,
            }
        }
    }

    /// Reads code that starts like a call. It is one only if it holds nothing else.
    fn read_code(&mut self, text: &str, fence: Fence, toolbox: &Toolbox) -> (usize, Option<Kind>) {
        let length = match reader::read(&text[fence.opening..], toolbox, true) {
            Reading::Prose(length) => length,
            Reading::Calls(mut span) => {
                loop {
                    let rest = text[fence.opening + span.length..].trim_start();
                    if let Some(closing) = fence.closing(rest) {
                        let kind = Kind::Calls { span, is_code: true };
                        return (text.len() - rest.len() + closing, Some(kind));
                    }
                    let Reading::Calls(mut more) = reader::read(rest, toolbox, true) else { break };
                    span.join(&mut more);
                    span.length = text.len() - rest.len() + more.length - fence.opening;
                }
                span.length
            }
        };
        self.cursor.enter(fence);
        (fence.opening + length, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_of_the_prose_that_was_passed_on_is_kept() {
        let mut scanner = Scanner::default();
        for _ in 0..100 {
            scanner.feed(&"word ".repeat(100), &Toolbox::default(), &mut |_| {}).unwrap();
            assert!((CONTEXT_BYTES..=4 * CONTEXT_BYTES).contains(&scanner.passed.len()));
        }
    }
}
