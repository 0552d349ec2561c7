//! Proposes smaller scenarios, one at a time, and keeps those that still fail.
//!
//! proptest shrinks a value only along the choices that made it, and cannot go below a sample. These
//! edits work on the scenario itself, so two finds of one fault tend to end as the same case.

use std::collections::HashSet;

use serde_json::Value;

use super::edits::{self, Edit};
use super::scenario::{Route, Scenario};

pub struct Shrinker {
    best: Scenario,
    simplest: Route,
    /// The exchanges of `best`, as JSON.
    document: Value,
    edits: Vec<Edit>,
    next: usize,
    /// An edit has been kept since `next` was last 0.
    has_progressed: bool,
    tried: HashSet<(Route, String)>,
}

impl Shrinker {
    pub fn new(scenario: Scenario, simplest: Route) -> Self {
        let mut shrinker = Self {
            best: scenario.clone(),
            simplest,
            document: Value::Null,
            edits: Vec::new(),
            next: 0,
            has_progressed: false,
            tried: HashSet::new(),
        };
        shrinker.keep(scenario);
        shrinker
    }

    /// The smallest scenario that is known to fail.
    pub fn into_best(self) -> Scenario {
        self.best
    }

    /// Takes `scenario`, which failed too, as the one to shrink.
    pub fn keep(&mut self, scenario: Scenario) {
        self.document = scenario.document();
        self.tried.insert((scenario.route, self.document.to_string()));
        self.edits = edits::of(&scenario, &self.document, self.simplest);
        self.best = scenario;
        // Another edit has taken the place of the one that was kept.
        self.next = self.next.saturating_sub(1);
        self.has_progressed = true;
    }

    /// A sound scenario that has not been tried, until there is none.
    pub fn propose(&mut self) -> Option<Scenario> {
        loop {
            if self.next >= self.edits.len() {
                if !std::mem::take(&mut self.has_progressed) {
                    return None;
                }
                self.next = 0;
            }
            let candidate = self.edits.get(self.next)?.apply(self.best.route, &self.document);
            self.next += 1;
            let Some(candidate) = candidate.filter(Scenario::is_sound) else { continue };
            if self.tried.insert((candidate.route, candidate.document().to_string())) {
                return Some(candidate);
            }
        }
    }
}
