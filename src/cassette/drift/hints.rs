//! What a comparison is told about a protocol.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::difference::Subject;

/// What a protocol's traffic cannot show about itself. The default assumes nothing.
///
/// A route is written `METHOD /path`, with `{id}` for each id. The route `*` stands for all.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hints {
    /// Fields whose values act as names, and so are compared.
    pub naming_fields: BTreeSet<String>,
    /// By route: the events, and the fields and values in them, that only some streams have.
    pub occasional: BTreeMap<String, BTreeSet<String>>,
    /// By route: the occasional events that may come at any point of a stream.
    pub unordered: BTreeMap<String, BTreeSet<String>>,
    /// By route: the request headers and fields that the client sends, although the reconstructed
    /// cassettes leave them out.
    pub also_sent: BTreeMap<String, BTreeSet<String>>,
}

impl Hints {
    pub(super) fn is_occasional(&self, route: &str, subject: &Subject) -> bool {
        subject.event().is_some() && lists(&self.occasional, route, subject)
    }

    pub(super) fn is_unordered(&self, route: &str, subject: &Subject) -> bool {
        lists(&self.unordered, route, subject)
    }

    pub(super) fn is_also_sent(&self, route: &str, subject: &Subject) -> bool {
        lists(&self.also_sent, route, subject)
    }
}

fn lists(by_route: &BTreeMap<String, BTreeSet<String>>, route: &str, subject: &Subject) -> bool {
    let Some(name) = subject.name() else { return false };
    let mut lists = [route, "*"].into_iter().filter_map(|route| by_route.get(route));
    lists.any(|names| names.contains(name))
}
