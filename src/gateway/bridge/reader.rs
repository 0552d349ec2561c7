//! Reads a span of calls in any syntax.
//!
//! Every syntax is some order of a few pieces: tags and labels, a tool's name, JSON, and arguments
//! between tags. The reader takes pieces for as long as they come. A name starts a call, and
//! arguments go to the call that was started last.

use serde_json::Value;

use super::envelope::{self, Attempt, Written};
use super::json_repair;
use super::tables::{SYNTAXES, TagRole};
use super::tag::Tag;
use super::toolbox::{Toolbox, leading_name};

/// Text that is shaped like one call or more.
#[derive(Debug)]
pub(super) struct CallSpan {
    pub length: usize,
    pub attempts: Vec<Attempt>,
    pub markup: Markup,
    /// Whether it names a tool that is on offer.
    pub names_tool: bool,
}

impl CallSpan {
    /// Takes over the calls of `more`.
    pub fn join(&mut self, more: &mut Self) {
        self.attempts.append(&mut more.attempts);
        self.markup = self.markup.max(more.markup);
        self.names_tool |= more.names_tool;
    }
}

/// What shows that a span is a call, from the weakest sign to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Markup {
    /// Only its shape: bare JSON, or a name with arguments.
    None,
    /// Only special tokens that no syntax lists. Plain text can look like one, so they mark a call
    /// only if it names a tool that is on offer.
    Token,
    Foreign,
    Ours,
}

/// What the text at a possible call turned out to be.
pub(super) enum Reading {
    Calls(CallSpan),
    /// This many bytes, at least one character, are no call.
    Prose(usize),
}

/// How far ahead a name or a closing tag is looked for.
const NEAR_BYTES: usize = 300;

pub(super) fn read(text: &str, toolbox: &Toolbox, is_in_code: bool) -> Reading {
    let mut reader = Reader {
        text,
        toolbox,
        is_in_code,
        at: 0,
        end: 0,
        last: Last::Opening,
        call: None,
        attempts: Vec::new(),
        attempted: 0,
        markup: Markup::None,
        is_fenced: false,
        is_listed: false,
    };
    if let Err(why) = reader.pieces() {
        reader.fail(why);
    }
    reader.end_call();
    let Reader { end, attempts, markup, .. } = reader;
    let is_offered = |attempt: &Attempt| match attempt {
        Attempt::Call(call) => toolbox.find(&call.name).is_some(),
        Attempt::Broken { .. } => mentions_tool(&text[..end], toolbox),
    };
    let names_tool = attempts.iter().any(is_offered);
    if attempts.is_empty() || markup <= Markup::Token && !names_tool {
        return Reading::Prose(end.max(text.ceil_char_boundary(1)));
    }
    Reading::Calls(CallSpan { length: end, attempts, markup, names_tool })
}

/// Whether the start of `text` has a tool's name in it.
pub(super) fn mentions_tool(text: &str, toolbox: &Toolbox) -> bool {
    let start = &text[..text.floor_char_boundary(NEAR_BYTES)];
    let mut words = start.split(|next: char| !next.is_alphanumeric() && !"_-.".contains(next));
    words.any(|word| !word.is_empty() && toolbox.find(word).is_some())
}

struct Reader<'a> {
    text: &'a str,
    toolbox: &'a Toolbox,
    is_in_code: bool,
    at: usize,
    /// Where the last piece ended.
    end: usize,
    last: Last,
    /// The call that was started last.
    call: Option<Written>,
    attempts: Vec<Attempt>,
    /// Where the text starts that is in no attempt yet.
    attempted: usize,
    markup: Markup,
    /// Whether a code fence is open among the pieces.
    is_fenced: bool,
    /// Whether the bracket of a list of calls is.
    is_listed: bool,
}

/// The kind of the last piece, which decides what may follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Last {
    /// A name or a whole call must follow.
    Opening,
    Name,
    /// One argument, and more may follow.
    Argument,
    /// JSON, after which the call is whole.
    Json,
    Closing,
}

/// Whether a piece was taken, or why the call is broken.
type Taken = Result<bool, &'static str>;

const UNREADABLE: &str = "it is not in the syntax asked for";
const CUT_SHORT: &str = "it is cut short";

impl<'a> Reader<'a> {
    fn pieces(&mut self) -> Result<(), &'static str> {
        loop {
            self.at = self.text.len() - self.rest().trim_start().len();
            if !(self.label() || self.tag()? || self.punctuation() || self.json()? || self.name()) {
                break;
            }
            self.end = self.at;
        }
        let rest = self.rest();
        // The answer may end within a closing tag.
        if rest.starts_with("</") && Tag::may_start_with(rest) {
            self.end = self.text.len();
        }
        match self.last {
            Last::Opening | Last::Name if rest.is_empty() => Err(CUT_SHORT),
            Last::Argument if rest.is_empty() => Ok(()),
            Last::Opening | Last::Name | Last::Argument => Err(UNREADABLE),
            // Arguments may have been left outside the object.
            Last::Json if self.is_in_markup() && rest.starts_with([',', '"']) => {
                self.call = None;
                Err("it is not valid JSON")
            }
            Last::Json | Last::Closing => Ok(()),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn tag(&mut self) -> Taken {
        let Some(tag) = Tag::read(self.rest()) else { return Ok(false) };
        if SYNTAXES.results.start_of(self.rest()).or(SYNTAXES.turns.start_of(self.rest())).is_some()
        {
            return Ok(false);
        }
        let is_in_call = matches!(self.last, Last::Name | Last::Argument);
        let is_tool = self.toolbox.find(tag.name).is_some();
        let after = self.at + tag.length;
        match tag.role {
            _ if tag.closes => return Ok(self.closing_tag(&tag)),
            Some(TagRole::Parameter) if tag.attribute("name").is_some() => {
                self.at = after;
                let is_json = tag.attribute("string") == Some("false");
                let value = self.contents(&tag)?;
                self.argument(tag.attribute("name").unwrap_or_default(), value, is_json)?;
            }
            Some(TagRole::Key) => {
                self.at = after;
                let key = self.contents(&tag)?;
                let rest = self.rest().trim_start();
                let opening = Tag::read(rest).filter(|next| next.role == Some(TagRole::Value));
                let opening = opening.ok_or(UNREADABLE)?;
                self.at = self.text.len() - rest.len() + opening.length;
                let value = self.contents(&opening)?;
                self.argument(key.trim(), value, false)?;
            }
            Some(TagRole::Arguments) => self.at = after,
            Some(TagRole::Name) if !is_in_call => {
                self.at = after;
                let name = self.contents(&tag)?;
                self.start_call(Written::named(name), Last::Name);
            }
            // A name with neither arguments nor a closing tag is no call of its own.
            Some(TagRole::Call) if self.last == Last::Name => return Ok(false),
            Some(TagRole::Call) => self.opening_tag(&tag, tag.attribute("name")),
            _ if tag.is_token => self.at = after,
            // An argument in an element of its own name.
            _ if is_in_call && self.text.starts_with('<') => {
                self.at = after;
                let value = self.contents(&tag)?;
                self.argument(tag.name, value, false)?;
            }
            None if is_tool && !is_in_call => self.opening_tag(&tag, Some(tag.name)),
            _ => return Ok(false),
        }
        let markup = match tag.role {
            Some(_) if tag.is_ours() => Markup::Ours,
            Some(_) => Markup::Foreign,
            None if tag.is_token => Markup::Token,
            None => Markup::None,
        };
        self.markup = self.markup.max(markup);
        Ok(true)
    }

    fn opening_tag(&mut self, tag: &Tag, name: Option<&str>) {
        self.end_call();
        self.at += tag.length;
        self.last = Last::Opening;
        let Some(name) = name else { return };
        let mut call = Written::named(name);
        let names_tool = |key: &str| key == "name" && tag.role.is_some();
        for (key, value) in tag.attributes().filter(|(key, _)| !names_tool(key)) {
            let is_extra = SYNTAXES.keys.ignored.has(key);
            let fields = if is_extra { &mut call.extra_fields } else { &mut call.arguments };
            fields.push((key.to_owned(), Value::from(value).to_string()));
        }
        self.start_call(call, if tag.is_empty { Last::Closing } else { Last::Name });
    }

    /// Any tag may close JSON. Elsewhere it must be one that belongs to a call.
    fn closing_tag(&mut self, tag: &Tag) -> bool {
        let closes_tool = self.call.as_ref().is_some_and(|call| call.name == tag.name);
        let is_taken = match self.last {
            Last::Opening => false,
            Last::Json => true,
            Last::Name | Last::Argument | Last::Closing => tag.is_markup() || closes_tool,
        };
        if is_taken {
            self.at += tag.length;
            self.last = Last::Closing;
            self.markup = self.markup.max(if tag.is_ours() { Markup::Ours } else { Markup::None });
        }
        is_taken
    }

    /// The text up to the tag that closes `opening`. The text may itself hold such a tag, so one
    /// counts only if another tag, or nothing, follows it.
    fn contents(&mut self, opening: &Tag) -> Result<&'a str, &'static str> {
        let rest = self.rest();
        if opening.is_empty {
            return Ok("");
        }
        for (at, tag) in tags(rest) {
            let after = rest[at + tag.length..].trim_start();
            let is_followed_well = || match Tag::read(after) {
                Some(next) => next.is_markup() || opening.role.is_none(),
                None => after.is_empty() || opening.role == Some(TagRole::Name),
            };
            if tag.closes && tag.name == opening.name && is_followed_well() {
                self.at += at + tag.length;
                return Ok(unwrapped(&rest[..at]));
            }
            // The closing tag was left out, and the value has run into the next argument.
            if !tag.closes && tag.role.is_some() && tag.name == opening.name {
                return Err("an argument's closing tag is missing");
            }
        }
        self.at = self.text.len();
        Err(CUT_SHORT)
    }

    /// A value between tags is text, until the tool's schema says otherwise.
    fn argument(&mut self, key: &str, value: &str, is_json: bool) -> Result<(), &'static str> {
        let call = self.call.as_mut().ok_or("it has no `name`")?;
        let mended = is_json.then(|| json_repair::read(value.trim()).ok()).flatten();
        let json = match mended.filter(|mended| mended.length == value.trim().len()) {
            Some(mended) => mended.json,
            None => Value::from(value).to_string(),
        };
        call.arguments.push((key.to_owned(), json));
        self.last = Last::Argument;
        Ok(())
    }

    fn label(&mut self) -> bool {
        let rest = self.rest();
        if let Some(label) = SYNTAXES.call_labels.start_of(rest) {
            self.end_call();
            self.last = if label.starts_with("[/") { Last::Closing } else { Last::Opening };
            // A label of plain words is no surer a sign than the shape of what follows it.
            if !label.starts_with(char::is_alphabetic) {
                self.markup = self.markup.max(Markup::Foreign);
            }
            self.at += label.len();
            return true;
        }
        let label = SYNTAXES.argument_labels.start_of(rest).filter(|_| self.last == Last::Name);
        self.at += label.map_or(0, str::len);
        label.is_some()
    }

    /// Code fences around JSON, the brackets and commas of a list of calls, and spare brackets.
    fn punctuation(&mut self) -> bool {
        let rest = self.rest();
        let is_waiting = matches!(self.last, Last::Opening | Last::Name);
        let is_whole = self.last == Last::Json;
        let length = match rest.chars().next() {
            Some('`') if self.is_fenced || is_waiting && self.end > 0 => {
                self.is_fenced = !self.is_fenced;
                rest.len() - rest.trim_start_matches('`').len()
            }
            Some('[') if self.last == Last::Opening && !self.is_listed => {
                self.is_listed = true;
                1
            }
            Some(',') if is_whole && self.is_listed => {
                self.last = Last::Opening;
                1
            }
            Some(']') if is_whole => {
                self.is_listed = false;
                1
            }
            Some('}') if is_whole => 1,
            _ => 0,
        };
        self.at += length;
        length > 0
    }

    fn json(&mut self) -> Taken {
        let rest = self.rest();
        let wants_arguments = self.call.as_ref().is_some_and(|call| {
            !call.has_arguments && call.arguments.is_empty() && self.last != Last::Json
        });
        let opens_call =
            self.last == Last::Opening || self.last == Last::Json && self.is_in_markup();
        let in_brackets = rest.strip_prefix('(').filter(|_| self.last == Last::Name);
        if in_brackets.is_none() && !(rest.starts_with('{') && (wants_arguments || opens_call)) {
            return Ok(false);
        }
        // `f({"a": 1})` has one object in its brackets, where `f(a=1)` has keywords.
        let object = in_brackets.map(str::trim_start).filter(|inner| inner.starts_with('{'));
        self.at = self.text.len() - object.unwrap_or(rest).len();
        let mended = json_repair::read(self.rest()).map_err(|unreadable| {
            self.at += unreadable.at;
            self.last = if rest.starts_with('{') { Last::Json } else { Last::Name };
            self.call = self.call.take().filter(|_| !wants_arguments);
            unreadable.why
        })?;
        self.at += mended.length;
        if object.is_some() {
            let after = self.rest().trim_start().strip_prefix(')').ok_or(UNREADABLE)?;
            self.at = self.text.len() - after.len();
        }
        self.last = Last::Json;
        if let Some(call) = self.call.as_mut().filter(|_| wants_arguments) {
            call.arguments = envelope::fields(&mended.json).unwrap_or_default();
            call.has_arguments = true;
            return Ok(true);
        }
        self.end_call();
        let calls = envelope::calls(&mended.json)?;
        // What shares a list with a call is a call too.
        if self.attempts.is_empty() && calls.iter().all(|call| self.is_data(call)) {
            self.end = self.at;
            return Ok(false);
        }
        for call in calls {
            self.start_call(call, Last::Json);
        }
        Ok(true)
    }

    /// Whether an object that is shaped like a call has too little markup to be one.
    fn is_data(&self, call: &Written) -> bool {
        match self.markup {
            Markup::None => !is_surely_a_call(call),
            Markup::Token => self.toolbox.find(&call.name).is_none(),
            Markup::Foreign | Markup::Ours => false,
        }
    }

    fn is_in_markup(&self) -> bool {
        self.markup > Markup::None
    }

    fn name(&mut self) -> bool {
        let word = leading_name(self.rest());
        if word.is_empty() || !matches!(self.last, Last::Opening | Last::Name) {
            return false;
        }
        let is_offered = self.toolbox.find(word).is_some();
        let after = self.rest()[word.len()..].trim_start();
        let is_filler = SYNTAXES.fillers.has(word) && self.end > 0;
        if is_filler && (self.last == Last::Name || !is_offered) {
            self.at += word.len();
            return true;
        }
        let is_followed_well = after.starts_with(['<', '{', '(', '[', '`'])
            || SYNTAXES.argument_labels.start_of(after).is_some();
        let may_be_tool = is_offered || self.markup >= Markup::Foreign;
        if self.last == Last::Name || !is_followed_well || !may_be_tool {
            return false;
        }
        self.start_call(Written::named(word), Last::Name);
        self.at += word.len();
        true
    }

    fn start_call(&mut self, call: Written, last: Last) {
        self.end_call();
        self.call = Some(call);
        self.last = last;
    }

    fn end_call(&mut self) {
        if let Some(call) = self.call.take() {
            self.attempts.push(Attempt::Call(call));
            self.attempted = self.end;
        }
    }

    /// Ends the span with a broken call, or before what was no attempt at one.
    fn fail(&mut self, why: &'static str) {
        if matches!(self.last, Last::Name | Last::Argument) {
            self.call = None;
        }
        self.end_call();
        if self.is_attempt() {
            self.end = self.at + self.rest_of_broken_call();
            self.attempts.push(Attempt::Broken { why, length: self.end - self.attempted });
        } else {
            self.end = if self.attempts.is_empty() { self.at } else { self.attempted };
        }
    }

    fn is_attempt(&self) -> bool {
        let written = self.text[self.attempted..self.at].trim_start();
        let rest = self.rest();
        let near = &rest[..rest.floor_char_boundary(NEAR_BYTES)];
        // A special token such as `<|endoftext|>` is no call by itself.
        let has_only_tokens = written.starts_with('<')
            && tags(written).all(|(_, tag)| tag.role.is_none() && tag.is_token);
        let names_tool = || {
            mentions_tool(written, self.toolbox) || mentions_tool(leading_name(rest), self.toolbox)
        };
        if has_only_tokens && !names_tool() {
            return false;
        }
        if self.is_in_markup() {
            // A tag with prose after it, and no closing tag, is only being mentioned.
            let next_tag = tags(near).find(|(_, tag)| tag.role == Some(TagRole::Call));
            return self.last != Last::Opening
                || rest.is_empty()
                || next_tag.is_some_and(|(_, tag)| tag.closes)
                || rest.starts_with("\"name\"")
                || mentions_tool(leading_name(rest), self.toolbox);
        }
        let has_arguments = match self.last {
            Last::Json if written.starts_with(['{', '[']) => {
                SYNTAXES.keys.arguments.iter().any(|key| written.contains(key))
            }
            Last::Json | Last::Argument => true,
            // Values in brackets with no names, or an element that never ends.
            _ => {
                let line = near.lines().next().unwrap_or_default().trim_end_matches([' ', ']']);
                written.contains("(\"") && line.ends_with(')') || written.contains("><")
            }
        };
        has_arguments && mentions_tool(written, self.toolbox)
    }

    /// A broken call reaches to its closing tags, the next call, or the end of its code fence.
    fn rest_of_broken_call(&self) -> usize {
        let rest = self.rest();
        let end_at = |at: usize| match Tag::read(&rest[at..]) {
            Some(tag) if tag.role == Some(TagRole::Call) => Some(at + closing_tags(&rest[at..])),
            _ => (self.is_in_code && rest[at..].starts_with("\n```")).then_some(at),
        };
        memchr::memchr2_iter(b'<', b'\n', rest.as_bytes()).find_map(end_at).unwrap_or(rest.len())
    }
}

/// With no markup, an object that merely has a tool's name, such as the tool's definition, is data.
fn is_surely_a_call(call: &Written) -> bool {
    let has = |wanted: &str| call.extra_fields.iter().any(|(key, _)| key == wanted);
    let has_flat_arguments =
        call.extra_fields.iter().any(|(key, _)| !SYNTAXES.keys.ignored.has(key));
    (call.has_arguments || has_flat_arguments) && !has("description") && !has("version")
}

/// Each tag in `text`, with its place.
fn tags(text: &str) -> impl Iterator<Item = (usize, Tag<'_>)> {
    memchr::memchr_iter(b'<', text.as_bytes()).filter_map(|at| Some((at, Tag::read(&text[at..])?)))
}

/// The length of the closing tags that `text` starts with.
fn closing_tags(text: &str) -> usize {
    let mut rest = text;
    while let Some(tag) = Tag::read(rest.trim_start()).filter(|tag| tag.closes && tag.is_markup()) {
        rest = &rest.trim_start()[tag.length..];
    }
    text.len() - rest.len()
}

/// A value without its CDATA section, or the line breaks that set it off from its tags.
fn unwrapped(value: &str) -> &str {
    let data = value.trim().strip_prefix("<![CDATA[").and_then(|data| data.strip_suffix("]]>"));
    let set_off =
        || value.strip_prefix('\n').map(|inner| inner.strip_suffix('\n').unwrap_or(inner));
    data.or_else(set_off).unwrap_or(value)
}
