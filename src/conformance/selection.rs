//! Which cases a run is about.

use std::fmt;
use std::str::FromStr;

use super::wildcard::is_wildcard_match;
use super::{Case, Catalogue, Level, Suite, Target};

/// Which cases to run. The default is all but the slow ones.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Each is a case's id, a requirement's id, or a part of an id in which `*` is a wildcard.
    /// A case is chosen if any of them names it.
    pub filters: Vec<String>,
    /// Written like filters. These cases are reported as skipped.
    pub skips: Vec<String>,
    /// The weakest level to run.
    pub level: Option<Level>,
    pub shard: Option<Shard>,
    pub slow: bool,
}

impl Selection {
    /// The cases that `filter` names.
    pub fn of(filter: &str) -> Self {
        Self { filters: vec![filter.to_owned()], ..Self::default() }
    }

    /// Whether this is the default.
    pub fn is_whole(&self) -> bool {
        let Self { filters, skips, level, shard, slow } = self;
        filters.is_empty() && skips.is_empty() && level.is_none() && shard.is_none() && !slow
    }

    /// The indexes of the chosen cases, for each suite.
    pub fn choose(&self, suites: &[Box<dyn Suite>]) -> Vec<Vec<usize>> {
        let mut position = 0;
        let mut chosen = Vec::new();
        for catalogue in suites.iter().map(|suite| suite.catalogue()) {
            let mut indexes = Vec::new();
            for (index, case) in catalogue.cases().iter().enumerate() {
                if self.wants(catalogue, case) {
                    if self.shard.is_none_or(|own| own.holds(position)) {
                        indexes.push(index);
                    }
                    position += 1;
                }
            }
            chosen.push(indexes);
        }
        chosen
    }

    /// Whether `case` is chosen, in this shard or another.
    pub(super) fn wants(&self, catalogue: &Catalogue, case: &Case) -> bool {
        let is_named = self.filters.is_empty()
            || self.filters.iter().any(|filter| names(filter, catalogue, case));
        let is_firm_enough = self.level.is_none_or(|weakest| catalogue.grade(case).0 <= weakest);
        let is_quick_enough = self.slow || !case.slow || self.filters.contains(&case.id);
        is_named && is_firm_enough && is_quick_enough
    }

    /// Why the user has left `case` out, here or in the target's file, if they have.
    pub(super) fn reason_to_skip(
        &self,
        catalogue: &Catalogue,
        target: Option<&Target>,
        case: &Case,
    ) -> Option<String> {
        if self.skips.iter().any(|skip| names(skip, catalogue, case)) {
            return Some("left out with --skip".to_owned());
        }
        target?.reason_to_skip(&case.id).map(str::to_owned)
    }

    /// A filter or a skip that names no case. It is a misspelling, and must not go unnoticed.
    pub fn unmatched(&self, suites: &[Box<dyn Suite>]) -> Option<&String> {
        self.filters.iter().chain(&self.skips).find(|filter| {
            let mut catalogues = suites.iter().map(|suite| suite.catalogue());
            !catalogues.any(|all| all.cases().iter().any(|case| names(filter, all, case)))
        })
    }
}

/// A filter that is a case's whole id names that case alone, though it may be the start of others.
fn names(filter: &str, catalogue: &Catalogue, case: &Case) -> bool {
    let cites = case.requirements.iter().any(|id| id.eq_ignore_ascii_case(filter));
    let is_part = is_wildcard_match(&format!("*{filter}*"), &case.id);
    case.id == filter || cites || (is_part && catalogue.case(filter).is_none())
}

/// Every `count`th case, starting with the `number`th.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    fn holds(self, position: usize) -> bool {
        position % self.count + 1 == self.number
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(k, n): (&str, &str)| Some((k.parse().ok()?, n.parse().ok()?));
        match text.split_once('/').and_then(parse) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/4"),
        }
    }
}
