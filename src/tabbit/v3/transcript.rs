//! Splices a room's snapshots and deltas into one text with no gap and no repeat.

use crate::tabbit::Error;

/// How a stream was joined, which decides what may follow its snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Join {
    #[default]
    BeforeSubmit,
    WithoutCursor,
    FromCursor,
}

/// The text of one message that has been passed on so far.
#[derive(Debug, Default)]
pub(super) struct Transcript {
    sent: String,
    /// A start and an end in `sent`. The text from the start on may be replayed as deltas, and the
    /// part up to the end has been.
    echo: Option<(usize, usize)>,
    /// How much of `sent` the cursor covers. It is less while a replay is under way.
    at_cursor: usize,
    /// How many bytes of deltas were taken for an echo.
    dropped: usize,
}

impl Transcript {
    pub fn sent(&self) -> &str {
        &self.sent
    }

    pub fn len(&self) -> usize {
        self.sent.len()
    }

    pub fn has_dropped(&self) -> bool {
        self.dropped > 0
    }

    pub fn handle_delta(&mut self, delta: &str, sink: &mut impl FnMut(&str)) {
        if let Some((start, end)) = self.echo {
            if self.sent[end..].starts_with(delta) {
                let end = end + delta.len();
                self.echo = (end < self.sent.len()).then_some((start, end));
                self.at_cursor = end;
                self.dropped += delta.len();
                return;
            }
            self.settle(sink);
        }
        self.sent.push_str(delta);
        self.at_cursor = self.sent.len();
        sink(delta);
    }

    /// Takes the whole message as a snapshot has it.
    ///
    /// Nobody knows whether a join with a cursor replays the deltas that its snapshot covers. So
    /// after such a snapshot, deltas that spell out exactly the missed text are dropped.
    pub fn handle_snapshot(
        &mut self,
        whole: &str,
        join: Join,
        sink: &mut impl FnMut(&str),
    ) -> Result<(), Error> {
        let common = self.sent.len().min(whole.len());
        if self.sent.as_bytes()[..common] != whole.as_bytes()[..common] {
            return Err(Error::Protocol("a snapshot contradicts the text already received".into()));
        }
        let missed = &whole[common..];
        self.sent.push_str(missed);
        // A replay starts at the cursor, so it never repeats what a lagging snapshot lacks.
        let echo = if join == Join::FromCursor { self.at_cursor } else { whole.len() };
        self.echo = (echo < self.sent.len()).then_some((echo, echo));
        sink(missed);
        Ok(())
    }

    /// The cursor has moved to a snapshot, which covers all the text.
    pub fn handle_cursor_move(&mut self) {
        self.at_cursor = self.sent.len();
    }

    /// Passes on deltas that began like an echo and turned out to be new text.
    pub fn settle(&mut self, sink: &mut impl FnMut(&str)) {
        if let Some((start, end)) = self.echo.take() {
            sink(&self.sent[start..end]);
            self.sent.extend_from_within(start..end);
            self.dropped -= end - start;
        }
    }
}
