//! What counts as a secret: the built-in rules, and a user's additions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fmt, io};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::platform::files;
use crate::yaml;

/// The variable that names a file of rules for every command.
pub const RULES_VARIABLE: &str = "TABTAPE_RULES";
const MAX_RULES_BYTES: u64 = 1 << 20;

/// Where secrets are found. The default covers Tabbit and common HTTP services, and rules can
/// only be added to it.
#[derive(Clone)]
pub struct Rules {
    pub(super) compiled: Arc<Compiled>,
    /// Values known to be secret, each with a name that says what kind it is.
    pub(super) known: Vec<(String, String)>,
}

/// Why rules could not be read.
#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    /// Their file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// They are not YAML of the right shape.
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    /// A pattern does not compile. It is not quoted, since it may spell out a secret.
    #[error("the pattern `{0}` is not a regular expression: {1}")]
    Pattern(String, String),
    /// The cause is in this file.
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    InFile(PathBuf, Box<RulesError>),
}

impl Rules {
    /// The built-in rules and those in a YAML text.
    pub fn from_yaml(text: &[u8]) -> Result<Self, RulesError> {
        let added: Option<Lists> = yaml::from_slice(text)?;
        let compiled = Compiled::new(Lists::builtin().and(added.unwrap_or_default()))?;
        Ok(Self { compiled: Arc::new(compiled), known: Vec::new() })
    }

    /// The rules for a command: the built-in ones, those in `file` or else in the file that
    /// `TABTAPE_RULES` names, and the values of the variables that they list.
    pub fn configured(file: Option<&Path>) -> Result<Self, RulesError> {
        let named = std::env::var_os(RULES_VARIABLE).filter(|path| !path.is_empty());
        let mut rules = match file.or(named.as_ref().map(Path::new)) {
            Some(path) => Self::from_yaml(&files::read(path, MAX_RULES_BYTES)?)
                .map_err(|cause| RulesError::InFile(path.into(), cause.into()))?,
            None => Self::default(),
        };
        for name in &rules.compiled.lists.env {
            rules.known.extend(std::env::var(name).map(|value| (name.clone(), value)));
        }
        Ok(rules)
    }

    /// Also treats `value` as a secret wherever it appears.
    #[must_use]
    pub fn with_secret(mut self, value: &str) -> Self {
        self.known.push(("a given secret".into(), value.into()));
        self
    }

    /// Also treats each value in a `Cookie` header as a secret wherever it appears.
    #[must_use]
    pub fn with_cookie(mut self, header: &str) -> Self {
        self.known.push(("cookie".into(), header.into()));
        self
    }
}

impl Default for Rules {
    fn default() -> Self {
        static BUILTIN: LazyLock<Rules> =
            LazyLock::new(|| Rules::from_yaml(b"{}").expect("the built-in rules compile"));
        BUILTIN.clone()
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Rules").finish_non_exhaustive()
    }
}

/// How secret a value is, which decides whether it is also looked for elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// It grants access.
    Credential,
    /// It says who the user is.
    Identity,
    /// It is the user's own, but may be a common word.
    Private,
}

/// A rules file. `builtin.yaml` is one.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Lists {
    credentials: Vec<String>,
    identities: Vec<String>,
    private: Vec<String>,
    keep: Vec<String>,
    parameters: Vec<String>,
    signatures: Vec<String>,
    pub tools: Vec<String>,
    pub secret_replies: Vec<String>,
    pub private_replies: Vec<String>,
    patterns: BTreeMap<String, String>,
    env: Vec<String>,
}

impl Lists {
    fn builtin() -> Self {
        yaml::from_slice(include_bytes!("builtin.yaml")).expect("the built-in rules are valid")
    }

    fn and(mut self, more: Self) -> Self {
        self.credentials.extend(more.credentials);
        self.identities.extend(more.identities);
        self.private.extend(more.private);
        self.keep.extend(more.keep);
        self.parameters.extend(more.parameters);
        self.signatures.extend(more.signatures);
        self.tools.extend(more.tools);
        self.secret_replies.extend(more.secret_replies);
        self.private_replies.extend(more.private_replies);
        // The quotes keep a user's pattern from replacing a built-in one of the same name.
        self.patterns
            .extend(more.patterns.into_iter().map(|(name, it)| (format!("\"{name}\""), it)));
        self.env.extend(more.env);
        self
    }
}

/// What a name says about its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Secret(Class),
    /// No rule about names applies to it, or to anything inside it.
    Keep,
    /// In a URL, it is a credential if it looks like one.
    Parameter,
    /// In a URL, it makes the whole query a credential.
    Signature,
}

pub(super) struct Compiled {
    pub lists: Lists,
    /// Rules most names out in one step.
    any_name: Regex,
    names: Vec<(Regex, Meaning)>,
    pub patterns: Vec<(String, Regex)>,
    /// Rules most texts out in one step.
    pub any_pattern: Regex,
}

impl Compiled {
    fn new(lists: Lists) -> Result<Self, RulesError> {
        let groups = [
            (&lists.keep, Meaning::Keep),
            (&lists.signatures, Meaning::Signature),
            (&lists.credentials, Meaning::Secret(Class::Credential)),
            (&lists.identities, Meaning::Secret(Class::Identity)),
            (&lists.private, Meaning::Secret(Class::Private)),
            (&lists.parameters, Meaning::Parameter),
        ];
        let any_name = names_regex(groups.iter().flat_map(|group| group.0))?;
        let names = groups.iter().map(|(names, meaning)| Ok((names_regex(*names)?, *meaning)));
        let patterns = lists.patterns.iter().map(|(name, it)| Ok((name.clone(), regex(name, it)?)));
        let all: Vec<_> = lists.patterns.values().map(|pattern| format!("(?:{pattern})")).collect();
        Ok(Self {
            any_name,
            names: names.collect::<Result<_, RulesError>>()?,
            patterns: patterns.collect::<Result<_, RulesError>>()?,
            any_pattern: regex("all together", &all.join("|"))?,
            lists,
        })
    }

    /// What the rules say about `name`, as a field of `parent` if it has one. The first wins.
    pub fn meanings(&self, parent: &[u8], name: &[u8]) -> impl Iterator<Item = Meaning> {
        // A longer name is data. Its end is enough for the rules that start with `*`.
        const LONGEST: usize = 64;
        let (mut path, mut length) = ([0; 2 * LONGEST + 1], 0);
        let tail = |name: &[u8]| name.len().saturating_sub(LONGEST);
        let (parent, name) = (&parent[tail(parent)..], &name[tail(name)..]);
        for byte in normal(parent).chain([b'.']).chain(normal(name)) {
            path[length] = byte;
            length += 1;
        }
        let rules = if self.any_name.is_match(&path[..length]) { &self.names[..] } else { &[] };
        rules.iter().filter(move |rule| rule.0.is_match(&path[..length])).map(|rule| rule.1)
    }

    /// The class of a header, cookie or parameter called `name`.
    pub fn class(&self, name: &[u8]) -> Option<Class> {
        self.meanings(b"", name).find_map(|meaning| match meaning {
            Meaning::Keep => Some(None),
            Meaning::Secret(class) => Some(Some(class)),
            Meaning::Parameter | Meaning::Signature => None,
        })?
    }
}

fn normal(name: &[u8]) -> impl Iterator<Item = u8> {
    let noise = |byte: &&u8| matches!(byte, b'-' | b'_' | b'.' | b'[' | b']' | b' ');
    name.iter().filter(move |byte| !noise(byte)).map(u8::to_ascii_lowercase)
}

/// Matches `parent.name`, normalised, for any of `names`.
fn names_regex<'a>(names: impl IntoIterator<Item = &'a String>) -> Result<Regex, RulesError> {
    let glob = |name: &str| -> String {
        let piece = |byte| if byte == b'*' { "[^.]*".into() } else { format!(r"\x{byte:02x}") };
        normal(name.as_bytes()).map(piece).collect()
    };
    let choices = names.into_iter().map(|name| {
        let (parent, name) = name.rsplit_once('.').unwrap_or(("*", name));
        format!(r"{}\.{}", glob(parent), glob(name))
    });
    regex("names", &format!("^(?:{})$", choices.collect::<Vec<_>>().join("|")))
}

/// `\w` and `\b` are ASCII, which keeps the search fast; `(?u)` turns Unicode on.
fn regex(name: &str, pattern: &str) -> Result<Regex, RulesError> {
    RegexBuilder::new(pattern).unicode(false).build().map_err(|error| {
        let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        RulesError::Pattern(name.trim_matches('"').into(), cause)
    })
}
