//! One way in which two flows differ: where, in what, and how.

use std::fmt;

use super::tree::{ITEMS, VALUE};

/// One difference, before it is weighed against the evidence and the other flows.
pub(super) struct Difference {
    pub side: Side,
    pub subject: Subject,
    pub how: How,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Side {
    Request,
    /// The replies that have this status.
    Reply(u16),
}

/// Keys from the root of a body or of an event's data. The empty path is all of it.
pub(super) type Path = Vec<String>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Subject {
    Flow,
    Route,
    Status,
    Header(String),
    Parameter(String),
    Event(String),
    /// The `id:` line of the event with this name.
    EventId(String),
    /// A part of this event's data, or without an event a part of the body.
    Field(Option<String>, Path),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum How {
    Gone,
    New,
    Renamed(String),
    Moved(Path),
    Retyped {
        was: String,
        is: String,
    },
    /// The event now follows this one, or comes first.
    Reordered(Option<String>),
    /// Another status took its place, with these words if it is a refusal.
    Replaced {
        status: u16,
        words: Option<String>,
    },
    Cut,
    /// The reply was left before this point, which may or may not have come.
    Unread,
}

impl Subject {
    /// The event that this is, or is a part of.
    pub fn event(&self) -> Option<&str> {
        match self {
            Self::Event(name) | Self::EventId(name) | Self::Field(Some(name), _) => Some(name),
            _ => None,
        }
    }

    /// Its own name: a field's last key, or a value that acts as a name.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Header(name) | Self::Parameter(name) | Self::Event(name) => Some(name),
            Self::Field(_, path) => path.last().map(|key| key.trim_start_matches(VALUE)),
            Self::Flow | Self::Route | Self::Status | Self::EventId(_) => None,
        }
    }

    /// The same part of no event in particular, so that a change to an envelope is told once.
    pub fn in_any_event(&self) -> Self {
        match self {
            Self::EventId(_) => Self::EventId(String::new()),
            Self::Field(Some(_), path) => Self::Field(Some(String::new()), path.clone()),
            other => other.clone(),
        }
    }

    /// The subject in words. `events` says whose part it is, such as `event ready` or `3 events`.
    pub fn describe(&self, side: Side, events: &str) -> String {
        let whose = if side == Side::Request { "request " } else { "" };
        match (self, side) {
            (Self::Flow, _) => "flow".into(),
            (Self::Route, _) => "route".into(),
            (Self::Status, Side::Reply(status)) => format!("status {status}"),
            (Self::Status, Side::Request) => "status".into(),
            (Self::Header(name), _) => format!("{whose}header {name}"),
            (Self::Parameter(name), _) => format!("query parameter {name}"),
            (Self::Event(name), _) => format!("event {name}"),
            (Self::EventId(_), _) => format!("id line of {events}"),
            (Self::Field(None, path), _) if path.is_empty() => format!("{whose}body"),
            (Self::Field(None, path), _) => format!("{whose}field {}", dotted(path)),
            (Self::Field(Some(_), path), _) if path.is_empty() => format!("data of {events}"),
            (Self::Field(Some(_), path), _) => format!("field {} of {events}", dotted(path)),
        }
    }
}

impl fmt::Display for How {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gone => write!(out, "is gone"),
            Self::New => write!(out, "is new"),
            Self::Renamed(name) => write!(out, "is renamed to {}", name.trim_start_matches(VALUE)),
            Self::Moved(path) => write!(out, "is moved to {}", dotted(path)),
            Self::Retyped { was, is } => write!(out, "was {was}, and is now {is}"),
            Self::Reordered(Some(before)) => write!(out, "now comes after {before}"),
            Self::Reordered(None) => write!(out, "now comes first"),
            Self::Replaced { status, words: None } => write!(out, "is now {status}"),
            Self::Replaced { status, words: Some(words) } => {
                write!(out, "is now {status}: {words}")
            }
            Self::Cut => write!(out, "is now cut short"),
            Self::Unread => write!(out, "was not seen, as the reply was left before its end"),
        }
    }
}

/// `rows[].id`, or `code = 492`.
fn dotted(path: &[String]) -> String {
    let mut text = String::new();
    for key in path {
        if key.starts_with(VALUE) {
            text.push(' ');
        } else if key != ITEMS && !text.is_empty() {
            text.push('.');
        }
        text.push_str(key);
    }
    text
}
