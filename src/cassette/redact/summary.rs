//! What was hidden: its kind, place and count, and the rule that would keep it. Never its value.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use crate::cassette::SecretKind;
use crate::text::{count, excerpt};

/// What found a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Header(String),
    Cookie(String),
    Field(String),
    /// A variable, or the program, said that it is secret.
    Given(String),
    Address,
    /// A pattern's name.
    Pattern(String),
    Other(&'static str),
}

impl Reason {
    /// What a summary lists all cookies under.
    const ANY_COOKIE: Self = Self::Other("a cookie");

    pub fn field(name: &[u8]) -> Self {
        Self::Field(String::from_utf8_lossy(name).into())
    }

    /// Whether the secret is found wherever it is, with no name beside it.
    pub fn is_pattern_match(&self) -> bool {
        matches!(self, Self::Address | Self::Pattern(_))
    }

    /// The entry under `keep` that would spare a value of `kind` on `route`.
    fn keep(&self, kind: SecretKind, route: &str) -> Option<String> {
        match (self, kind) {
            (Self::Field(name), _) | (Self::Header(name), SecretKind::Personal) => {
                Some(name.clone())
            }
            (Self::Address, SecretKind::Personal) => Some("*@*".into()),
            (Self::Pattern(_) | Self::Other(_), SecretKind::Personal) => Some(route.into()),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(name) => write!(out, "the header {name}"),
            Self::Cookie(name) => write!(out, "the cookie {}", excerpt(name, 64)),
            Self::Field(name) => write!(out, "the field {}", excerpt(name, 64)),
            Self::Given(name) | Self::Pattern(name) => out.write_str(name),
            Self::Address => out.write_str("an e-mail address"),
            Self::Other(what) => out.write_str(what),
        }
    }
}

/// Everything that a redactor has hidden.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary(pub Vec<Hidden>);

/// The values of one sort that were hidden in one place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hidden {
    /// What they are to replay.
    pub kind: SecretKind,
    /// What they are to a person, such as `the field password`.
    pub what: String,
    /// Where they were, such as `request body`.
    pub place: String,
    /// How many different values there were.
    pub count: usize,
    /// The entry under `keep` in a rules file that would spare them, if one can.
    pub keep: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return out.write_str("nothing had to be hidden");
        }
        out.write_str("hidden:")?;
        for Hidden { kind, what, place, count: values, keep } in &self.0 {
            let noun = match kind {
                SecretKind::Personal => "personal value",
                SecretKind::Signature => "signature",
                SecretKind::Credential | SecretKind::Unknown => "credential",
            };
            write!(out, "\n  {} in {place}", count(*values, noun))?;
            if !place.ends_with(what.trim_start_matches("the ")) {
                write!(out, ": {what}")?;
            }
            if let Some(entry) = keep {
                write!(out, " (to keep: `keep: [{entry:?}]`)")?;
            }
        }
        Ok(())
    }
}

/// Collects a [`Summary`].
#[derive(Default)]
pub(super) struct Tally(BTreeMap<(SecretKind, String, Reason), Row>);

struct Row {
    secrets: HashSet<usize>,
    /// The route of the first, or `/*` if they were on several.
    route: String,
}

impl Tally {
    pub fn add(
        &mut self,
        secret: usize,
        kind: SecretKind,
        reason: &Reason,
        place: &str,
        route: &str,
    ) {
        // A browser has hundreds of cookies, and none can be kept.
        let reason = match reason {
            Reason::Cookie(_) => Reason::ANY_COOKIE,
            other => other.clone(),
        };
        let new = || Row { secrets: HashSet::new(), route: route.into() };
        let row = self.0.entry((kind, place.into(), reason)).or_insert_with(new);
        row.secrets.insert(secret);
        if row.route != route {
            row.route = "/*".into();
        }
    }

    pub fn rows(&self) -> Vec<Hidden> {
        let hidden = |((kind, place, reason), row): (&(SecretKind, String, Reason), &Row)| Hidden {
            kind: *kind,
            what: reason.to_string(),
            place: place.clone(),
            count: row.secrets.len(),
            keep: reason.keep(*kind, &row.route).filter(|_| *reason != Reason::ANY_COOKIE),
        };
        self.0.iter().map(hidden).collect()
    }
}
