//! Walks through a reply's Markdown, and stops where something other than prose may start.

use super::TAG;
use super::reader::mentions_tool;
use super::tables::{SYNTAXES, TagRole};
use super::tag::Tag;
use super::toolbox::{Toolbox, leading_name};
use crate::gateway::labels::{self, Line};

/// How far into a JSON object the name of a tool is looked for.
const MAX_OBJECT_START_BYTES: usize = 200;
/// Longer runs of backticks are read in parts, so that waiting for a run's end stays cheap.
const MAX_RUN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    End,
    /// More text is needed to tell.
    Undecided,
    /// A call may start here.
    PossibleCall,
    /// Code opens here, and a call may be all that it holds.
    PossibleCallInCode(Fence),
    /// The start of what would be a made-up result, if a call came before it.
    Result(usize),
    OtherTurn,
    /// The model opens its reply with the label of its own turn.
    OwnLabel(usize),
}

/// What opens a block or a span of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fence {
    mark: char,
    run: usize,
    is_block: bool,
    /// The length of the marks, a block's language, and the white space after them.
    pub opening: usize,
}

#[derive(Debug, Default)]
pub(super) struct Cursor {
    is_mid_line: bool,
    has_text: bool,
    code: Option<Fence>,
}

/// What the cursor does at one place.
enum Move {
    Pass(usize),
    Stop(Stop),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Yes,
    No,
    /// More text is needed to tell.
    Undecided,
}

impl Cursor {
    /// Moves over prose, and returns its length and what ends it. `is_whole` says that no more
    /// text will come. With no tools on offer, it stops only at labels.
    pub fn advance(&mut self, text: &str, toolbox: &Toolbox, is_whole: bool) -> (usize, Stop) {
        let mut at = 0;
        loop {
            let rest = &text[at..];
            let plain = if self.is_mid_line {
                rest.bytes().position(|byte| b"\n`<{[".contains(&byte)).unwrap_or(rest.len())
            } else {
                rest.len() - rest.trim_start_matches([' ', '\t', '\r']).len()
            };
            at += plain;
            if at == text.len() {
                return (at, Stop::End);
            }
            match self.step(&Lookahead { rest: &text[at..], toolbox, is_whole }) {
                Move::Stop(stop) => return (at, stop),
                Move::Pass(length) => {
                    self.passed(&text[at..at + length], false);
                    at += length;
                }
            }
        }
    }

    /// Notes that `text` was read. What follows a call counts as a new line.
    pub fn passed(&mut self, text: &str, is_call: bool) {
        self.is_mid_line = !is_call && !text.ends_with('\n');
        self.has_text |= text != "\n";
    }

    pub fn enter(&mut self, fence: Fence) {
        self.code = Some(fence);
        self.is_mid_line = true;
    }

    fn step(&mut self, ahead: &Lookahead) -> Move {
        let rest = ahead.rest;
        let one_character = Move::Pass(rest.ceil_char_boundary(1));
        if rest.starts_with('\n') {
            self.code = self.code.filter(|fence| fence.is_block);
            return one_character;
        }
        if rest.starts_with(['`', '~']) {
            return self.marks(ahead);
        }
        if let Some(fence) = self.code {
            return self.in_code(fence, ahead).unwrap_or(one_character);
        }
        if !self.is_mid_line
            && let Some(stop) = self.label(ahead)
        {
            return Move::Stop(stop);
        }
        match ahead.starts_call(self.is_mid_line) {
            Verdict::Yes => Move::Stop(Stop::PossibleCall),
            Verdict::Undecided => Move::Stop(Stop::Undecided),
            Verdict::No => one_character,
        }
    }

    fn label(&self, ahead: &Lookahead) -> Option<Stop> {
        let rest = ahead.rest;
        if rest.starts_with(['[', '<']) {
            let line = rest[..rest.floor_char_boundary(labels::MAX_BYTES)].split('\n').next()?;
            let could_grow =
                labels::may_start_with(line) || SYNTAXES.turns.may_start_with(line.trim_end());
            if could_grow && line.len() == rest.len() && !ahead.is_whole {
                return Some(Stop::Undecided);
            }
            match labels::read(line) {
                Line::Assistant if !self.has_text => {
                    return Some(Stop::OwnLabel(rest.len().min(line.len() + 1)));
                }
                Line::OtherRole => return Some(Stop::OtherTurn),
                Line::LikeResult if !ahead.toolbox.is_empty() => return Some(Stop::Result(1)),
                _ if SYNTAXES.turns.has(line.trim_end()) => return Some(Stop::OtherTurn),
                _ => {}
            }
        }
        // Results count only after a call, and all text after a call is held until it is whole.
        let result = ahead.is_whole.then(|| SYNTAXES.results.start_of(rest)).flatten();
        result.map(|start| Stop::Result(start.len()))
    }

    /// A run of backticks or tildes, which may open or close code.
    fn marks(&mut self, ahead: &Lookahead) -> Move {
        let rest = ahead.rest;
        let mark = if rest.starts_with('`') { '`' } else { '~' };
        let run = run_of(mark, rest);
        if run == rest.len() && !ahead.is_whole {
            return Move::Stop(Stop::Undecided);
        }
        if let Some(fence) = self.code {
            let closes = if fence.is_block { run >= fence.run } else { run == fence.run };
            if closes && mark == fence.mark {
                self.code = None;
            }
            return Move::Pass(run);
        }
        let is_block = run >= 3 && !self.is_mid_line;
        if mark == '~' && !is_block {
            return Move::Pass(run);
        }
        let mut fence = Fence { mark, run, is_block, opening: run };
        if !self.is_mid_line && !ahead.toolbox.is_empty() {
            let language = if is_block { leading_name(&rest[run..]) } else { "" };
            let body = rest[run + language.len()..].trim_start();
            let may_hold_call =
                language.is_empty() || SYNTAXES.fence_languages.has(&language.to_lowercase());
            let verdict = if body.is_empty() {
                ahead.if_more_comes(true)
            } else if may_hold_call {
                Lookahead { rest: body, ..*ahead }.starts_call(false)
            } else {
                Verdict::No
            };
            fence.opening = rest.len() - body.len();
            match verdict {
                Verdict::Yes => return Move::Stop(Stop::PossibleCallInCode(fence)),
                Verdict::Undecided => return Move::Stop(Stop::Undecided),
                Verdict::No => {}
            }
        }
        self.code = Some(fence);
        Move::Pass(run)
    }

    /// Looks for our own tag inside code. If that code is never closed, the model opened it by
    /// mistake, and the tag counts as a call.
    fn in_code(&mut self, fence: Fence, ahead: &Lookahead) -> Option<Move> {
        let name = ahead.rest.strip_prefix('<').filter(|_| !ahead.toolbox.is_empty())?;
        if !name.starts_with(TAG) {
            let is_undecided = ahead.if_more_comes(TAG.starts_with(name)) == Verdict::Undecided;
            return is_undecided.then_some(Move::Stop(Stop::Undecided));
        }
        let rest = ahead.rest;
        let end = if fence.is_block { fence.end_of_block(rest) } else { rest.find(['`', '\n']) };
        Some(match end {
            Some(end) if !fence.is_block && rest[end..].starts_with('`') => Move::Pass(end),
            Some(end) if fence.is_block && ahead.is_whole => Move::Pass(end),
            _ if !ahead.is_whole => Move::Stop(Stop::Undecided),
            _ => {
                self.code = None;
                Move::Stop(Stop::PossibleCall)
            }
        })
    }
}

impl Fence {
    /// The length of what closes this code, if `text` starts with that or is at its end.
    pub fn closing(&self, text: &str) -> Option<usize> {
        let run = run_of(self.mark, text);
        (run >= self.run || text.is_empty()).then_some(run)
    }

    /// Marks in the middle of a line are more likely in a call's string than the block's end.
    fn end_of_block(&self, text: &str) -> Option<usize> {
        text.match_indices(self.mark).map(|(at, _)| at).find(|at| {
            let run = run_of(self.mark, &text[*at..]);
            let stands_apart = text[..*at].ends_with('\n')
                || text[at + run..].chars().next().is_none_or(char::is_whitespace);
            run >= self.run && stands_apart
        })
    }
}

fn run_of(mark: char, text: &str) -> usize {
    text.chars().take(MAX_RUN).take_while(|next| *next == mark).count()
}

/// The text from one place on.
#[derive(Clone, Copy)]
struct Lookahead<'a> {
    rest: &'a str,
    toolbox: &'a Toolbox,
    is_whole: bool,
}

impl Lookahead<'_> {
    fn starts_call(&self, is_mid_line: bool) -> Verdict {
        let rest = self.rest;
        if self.toolbox.is_empty() {
            return Verdict::No;
        }
        if rest.starts_with('<') {
            return self.starts_with_tag();
        }
        if rest.starts_with('{') {
            return self.starts_with_object();
        }
        if let Some(label) = SYNTAXES.call_labels.start_of(rest) {
            let rest = rest[label.len()..].trim_start();
            return Lookahead { rest, ..*self }.starts_list_or_name();
        }
        match self.if_more_comes(SYNTAXES.call_labels.may_start_with(rest)) {
            Verdict::No if !is_mid_line => self.starts_list_or_name(),
            verdict => verdict,
        }
    }

    fn starts_with_tag(&self) -> Verdict {
        if Tag::may_start_with(self.rest) && !self.is_whole {
            return Verdict::Undecided;
        }
        let opens_call = Tag::read(self.rest).is_some_and(|tag| {
            let is_tool = || tag.role.is_none() && self.toolbox.find(tag.name).is_some();
            !tag.closes && (tag.role == Some(TagRole::Call) || tag.is_token || is_tool())
        });
        if opens_call { Verdict::Yes } else { Verdict::No }
    }

    /// The first key is one that calls have, and a tool's name comes soon.
    fn starts_with_object(&self) -> Verdict {
        let start = &self.rest[..self.rest.floor_char_boundary(MAX_OBJECT_START_BYTES)];
        let is_all = start.len() == self.rest.len();
        let inside = start[1..].trim_start();
        let Some(quoted) = inside.strip_prefix(['"', '\'']) else {
            return self.if_more_comes(inside.is_empty() && is_all);
        };
        let Some((key, _)) = quoted.split_once(['"', '\'']) else {
            return self.if_more_comes(is_all);
        };
        let keys = &SYNTAXES.keys;
        let call_keys = [&keys.name, &keys.arguments, &keys.wrapper, &keys.ignored];
        if !call_keys.iter().any(|list| list.has(key)) {
            return Verdict::No;
        }
        if key == "arguments" || mentions_tool(start, self.toolbox) {
            return Verdict::Yes;
        }
        self.if_more_comes(is_all)
    }

    /// `[{"name": …`, `[f(a=1)]`, or a tool's name and then its arguments.
    fn starts_list_or_name(&self) -> Verdict {
        let rest = self.rest.strip_prefix('[').map_or(self.rest, str::trim_start);
        if rest.starts_with('{') {
            return Lookahead { rest, ..*self }.starts_with_object();
        }
        let name = leading_name(rest);
        if name.len() == rest.len() {
            return self.if_more_comes(self.toolbox.may_start_with(name));
        }
        if name.is_empty() || !self.toolbox.has_plainly(name) {
            return Verdict::No;
        }
        let after = &rest[name.len()..];
        let next = after.trim_start();
        let labels = &SYNTAXES.argument_labels;
        if after.starts_with('(') || next.starts_with(['{', '<']) || labels.start_of(next).is_some()
        {
            return Verdict::Yes;
        }
        self.if_more_comes(labels.may_start_with(next))
    }

    /// No, unless it is `possible` that more text would make it yes.
    fn if_more_comes(&self, possible: bool) -> Verdict {
        if possible && !self.is_whole { Verdict::Undecided } else { Verdict::No }
    }
}
