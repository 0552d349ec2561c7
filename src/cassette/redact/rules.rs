//! What counts as a secret: the built-in rules, and a user's additions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fmt, io};

use http::{HeaderName, Method};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::class::Class;
use super::names::{self, Names};
use crate::cassette::Request;
use crate::cassette::fields::form_pairs;
use crate::platform::files;
use crate::yaml;

/// The variable that names a file of rules for every command.
pub const RULES_VARIABLE: &str = "TABTAPE_RULES";
const MAX_RULES_BYTES: u64 = 1 << 20;

static BUILTIN_LISTS: LazyLock<Lists> = LazyLock::new(|| {
    yaml::from_slice(include_bytes!("builtin.yaml")).expect("the built-in rules are valid")
});

/// Where secrets are found. The default covers Tabbit and common HTTP services.
#[derive(Clone, Default)]
pub struct Rules {
    /// With none, the built-in rules are compiled when first used: a replay may never need them.
    extended: Option<Arc<Compiled>>,
    /// Values known to be secret, each with a name that says what kind it is.
    pub(super) known: Vec<(String, String)>,
}

/// Why rules could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    /// Their file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// They are not YAML of the right shape.
    #[error("{0}")]
    Yaml(String),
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
        let added: Option<Lists> =
            yaml::from_slice(text).map_err(|error| RulesError::Yaml(error.to_string()))?;
        let compiled = Compiled::new(added.unwrap_or_default())?;
        Ok(Self { extended: Some(Arc::new(compiled)), known: Vec::new() })
    }

    /// The rules for a command or a test: the built-in ones, those in `file` or else in the file
    /// that `TABTAPE_RULES` names, and the values of the variables that they list.
    pub fn configured(file: Option<&Path>) -> Result<Self, RulesError> {
        let named = std::env::var_os(RULES_VARIABLE).filter(|path| !path.is_empty());
        let mut rules = match file.or(named.as_ref().map(Path::new)) {
            Some(path) => Self::from_yaml(&files::read(path, MAX_RULES_BYTES)?)
                .map_err(|cause| RulesError::InFile(path.into(), cause.into()))?,
            None => Self::default(),
        };
        let lists = rules.extended.as_ref().map_or(&*BUILTIN_LISTS, |compiled| &compiled.lists);
        for name in &lists.env {
            rules.known.extend(std::env::var(name).map(|value| (name.clone(), value)));
        }
        Ok(rules)
    }

    /// Also treats `value` as a secret wherever it appears, unless it is a short, plain word.
    #[must_use]
    pub fn with_secret(mut self, value: &str) -> Self {
        self.known.push(("a given secret".into(), value.into()));
        self
    }

    /// Also treats each login in a `Cookie` header as a secret wherever it appears.
    #[must_use]
    pub fn with_cookie(mut self, header: &str) -> Self {
        self.known.push(("cookie".into(), header.into()));
        self
    }

    /// Whether `request` sends a file to an object store.
    pub(crate) fn is_upload(&self, request: &Request) -> bool {
        request.method == Method::PUT && self.compiled().is_presigned(request)
    }

    /// Whether a request's header is a credential, whatever its value.
    pub(crate) fn is_credential(&self, header: &HeaderName) -> bool {
        self.compiled().is_credential_header(&names::Name::new(header.as_ref()))
    }

    pub(super) fn compiled(&self) -> &Compiled {
        static BUILTIN: LazyLock<Compiled> =
            LazyLock::new(|| Compiled::new(Lists::default()).expect("the built-in rules compile"));
        self.extended.as_deref().unwrap_or_else(|| &BUILTIN)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Rules").finish_non_exhaustive()
    }
}

/// A rules file. `builtin.yaml` is one, and explains each list.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Lists {
    passwords: Vec<String>,
    credentials: Vec<String>,
    signatures: Vec<String>,
    identities: Vec<String>,
    profile: Vec<String>,
    private: Vec<String>,
    harmless: Vec<String>,
    suspects: Vec<String>,
    parameters: Vec<String>,
    key_names: Vec<String>,
    credential_headers: Vec<String>,
    plain_headers: Vec<String>,
    personal_headers: Vec<String>,
    signing_times: Vec<String>,
    content: Vec<String>,
    keep: Vec<String>,
    pub tools: Vec<String>,
    pub secret_replies: Vec<String>,
    pub private_replies: Vec<String>,
    keys: Vec<String>,
    patterns: BTreeMap<String, String>,
    personal_patterns: BTreeMap<String, String>,
    env: Vec<String>,
}

impl Lists {
    fn and(mut self, more: Self) -> Self {
        self.passwords.extend(more.passwords);
        self.credentials.extend(more.credentials);
        self.signatures.extend(more.signatures);
        self.identities.extend(more.identities);
        self.profile.extend(more.profile);
        self.private.extend(more.private);
        self.harmless.extend(more.harmless);
        self.suspects.extend(more.suspects);
        self.parameters.extend(more.parameters);
        self.key_names.extend(more.key_names);
        self.credential_headers.extend(more.credential_headers);
        self.plain_headers.extend(more.plain_headers);
        self.personal_headers.extend(more.personal_headers);
        self.signing_times.extend(more.signing_times);
        self.content.extend(more.content);
        self.keep.extend(more.keep);
        self.tools.extend(more.tools);
        self.secret_replies.extend(more.secret_replies);
        self.private_replies.extend(more.private_replies);
        self.keys.extend(more.keys);
        // The quotes keep a user's pattern from replacing a built-in one of the same name.
        let quoted = |(name, pattern)| (format!("\"{name}\""), pattern);
        self.patterns.extend(more.patterns.into_iter().map(quoted));
        self.personal_patterns.extend(more.personal_patterns.into_iter().map(quoted));
        self.env.extend(more.env);
        self
    }
}

/// What a name says about its value. Each is one of the lists in `builtin.yaml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Password,
    Credential,
    Signature,
    Identity,
    Profile,
    Private,
    Harmless,
    Suspect,
    Parameter,
    Key,
}

/// A regular expression that finds secrets.
pub(super) struct Pattern {
    pub name: String,
    pub regex: Regex,
    pub class: Class,
}

pub(super) struct Compiled {
    pub lists: Lists,
    meanings: Vec<(Names, Meaning)>,
    /// The names that the user says are secret. They count in content too, whatever their value.
    pub users_names: Names,
    /// Finds a word that the name of some credential has.
    pub credential_words: Regex,
    credential_headers: Names,
    pub plain_headers: Names,
    pub personal_headers: Names,
    pub signing_times: Names,
    pub content: Names,
    /// The names under `keep`, and those of them that have no `*`.
    pub kept_names: Names,
    pub kept_exactly: Names,
    pub keys: Regex,
    pub patterns: Vec<Pattern>,
}

impl Compiled {
    /// The built-in rules, and a user's.
    fn new(added: Lists) -> Result<Self, RulesError> {
        let named = [&added.passwords, &added.credentials, &added.identities, &added.private];
        let users_names = Names::new(named.into_iter().flatten());
        let lists = BUILTIN_LISTS.clone().and(added);
        let exact_suspects =
            Vec::from_iter(lists.suspects.iter().filter(|name| !name.contains('*')).cloned());
        let meanings = [
            (&lists.passwords, Meaning::Password),
            (&lists.credentials, Meaning::Credential),
            (&lists.signatures, Meaning::Signature),
            (&lists.identities, Meaning::Identity),
            (&lists.profile, Meaning::Profile),
            (&lists.private, Meaning::Private),
            (&exact_suspects, Meaning::Suspect),
            (&lists.harmless, Meaning::Harmless),
            (&lists.suspects, Meaning::Suspect),
            (&lists.parameters, Meaning::Parameter),
            (&lists.key_names, Meaning::Key),
        ];
        let personal = [Meaning::Identity, Meaning::Profile, Meaning::Private, Meaning::Harmless];
        let credentials = meanings.iter().filter(|(_, meaning)| !personal.contains(meaning));
        let mut words: Vec<_> =
            credentials.flat_map(|(list, _)| *list).map(|name| names::last_word(name)).collect();
        words.sort();
        words.dedup();

        let mut patterns = Vec::new();
        for (list, class) in
            [(&lists.patterns, Class::Credential), (&lists.personal_patterns, Class::Identity)]
        {
            for (name, pattern) in list {
                patterns.push(Pattern { name: name.clone(), regex: regex(name, pattern)?, class });
            }
        }
        let kept_names = lists.keep.iter().filter(|entry| !entry.starts_with('/'));
        Ok(Self {
            meanings: meanings
                .iter()
                .map(|(list, meaning)| (Names::new(*list), *meaning))
                .collect(),
            users_names,
            credential_words: regex("names", &format!("(?i){}", words.join("|")))?,
            credential_headers: Names::new(&lists.credential_headers),
            plain_headers: Names::new(&lists.plain_headers),
            personal_headers: Names::new(&lists.personal_headers),
            signing_times: Names::new(&lists.signing_times),
            content: Names::new(&lists.content),
            kept_names: Names::new(kept_names.clone()),
            kept_exactly: Names::new(kept_names.filter(|name| !name.contains('*'))),
            keys: regex("keys", &lists.keys.join("|"))?,
            patterns,
            lists,
        })
    }

    /// What the rules say about a field.
    pub fn meaning(&self, field: &names::Name) -> Option<Meaning> {
        let (_, meaning) = self.meanings.iter().find(|(names, _)| names.has(field))?;
        Some(*meaning)
    }

    pub fn is_credential_header(&self, name: &names::Name) -> bool {
        match self.meaning(name) {
            Some(Meaning::Password | Meaning::Credential | Meaning::Signature) => true,
            Some(Meaning::Harmless) => false,
            _ => self.credential_headers.has(name),
        }
    }

    pub fn is_presigned(&self, request: &Request) -> bool {
        let query = request.url.query().unwrap_or_default().as_bytes();
        form_pairs(query, 0..query.len())
            .any(|(name, _)| self.meaning(&names::Name::new(&name)) == Some(Meaning::Signature))
    }

    /// Whether `keep` lists this personal value.
    pub fn keeps_value(&self, value: &[u8]) -> bool {
        self.lists.keep.iter().any(|glob| names::glob_matches(glob.as_bytes(), value))
    }

    /// Whether `keep` lists this path.
    pub fn keeps_route(&self, path: &str) -> bool {
        let mut routes = self.lists.keep.iter().filter(|glob| glob.starts_with('/'));
        routes.any(|glob| names::glob_matches(glob.as_bytes(), path.as_bytes()))
    }
}

/// `\w` and `\b` are ASCII, which keeps the search fast; `(?u)` turns Unicode on.
pub(super) fn regex(name: &str, pattern: &str) -> Result<Regex, RulesError> {
    RegexBuilder::new(pattern).unicode(false).build().map_err(|error| {
        let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        RulesError::Pattern(name.trim_matches('"').into(), cause)
    })
}

/// One of the redactor's own patterns.
pub(super) fn own_regex(pattern: &str) -> Regex {
    regex("built-in", pattern).expect("the pattern compiles")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_a_credential_by_its_name_unless_that_only_looks_like_one() {
        for (name, expected) in [
            ("authorization", true),
            ("x-vault-key", true),
            ("idempotency-key", false),
            ("accept", false),
        ] {
            assert_eq!(
                Rules::default().is_credential(&HeaderName::from_static(name)),
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn a_users_own_signature_marks_an_upload() {
        let upload = Request {
            method: Method::PUT,
            url: "/file?hmac=abc".parse().unwrap(),
            headers: Default::default(),
            body: Default::default(),
        };
        let extended = Rules::from_yaml(b"signatures: [hmac]").unwrap();
        assert!(extended.is_upload(&upload));
        assert!(!Rules::default().is_upload(&upload));
    }
}
