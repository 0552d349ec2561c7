//! A schema's regular expressions, each compiled when it is first needed and paid for by its size.

use std::collections::HashMap;

use super::budget::{Budget, Fault, text_weight};

/// The longest pattern.
const MAX_PATTERN_BYTES: usize = 4096;
/// The sizes that a pattern may compile to. Nearly all fit the first.
const SIZES: [usize; 2] = [32 << 10, 1 << 20];
/// How often a pattern with a lookaround or a backreference may go back in one match.
const MAX_BACKTRACKS: usize = 20_000;

#[derive(Default)]
pub(super) struct Patterns<'a>(HashMap<&'a str, Pattern>);

enum Pattern {
    /// With the size that it was allowed.
    Linear(regex::Regex, usize),
    Backtracking(fancy_regex::Regex),
}

pub(super) fn is_valid(pattern: &str) -> bool {
    translate(pattern).is_some_and(|pattern| fancy_regex::Expr::parse_tree(&pattern).is_ok())
}

/// Schemas use JavaScript's dialect, in which `\d` and `\w` are ASCII.
fn translate(pattern: &str) -> Option<std::borrow::Cow<'_, str>> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return None;
    }
    jsonschema_regex::to_rust_regex(pattern).ok()
}

impl<'a> Patterns<'a> {
    pub fn is_match(
        &mut self,
        pattern: &'a str,
        text: &str,
        budget: &mut Budget,
    ) -> Result<bool, Fault> {
        budget.spend(1 + text_weight(pattern))?;
        if !self.0.contains_key(pattern) {
            self.0.insert(pattern, compile(pattern, budget)?);
        }
        match &self.0[pattern] {
            Pattern::Linear(regex, size) => {
                budget.spend(text.len().saturating_mul(size / SIZES[0]))?;
                Ok(regex.is_match(text))
            }
            Pattern::Backtracking(regex) => {
                // After each step back, the rest of the text may be read again.
                budget.spend(MAX_BACKTRACKS.saturating_mul(1 + text.len() / 8) / 8)?;
                regex.is_match(text).map_err(|_| Fault::TooCostly)
            }
        }
    }
}

/// A byte of compiled pattern costs a step, so the budget bounds their memory too.
fn compile(pattern: &str, budget: &mut Budget) -> Result<Pattern, Fault> {
    let unusable = || Fault::Pattern(pattern.to_owned());
    let translated = translate(pattern).ok_or_else(unusable)?;
    for size in SIZES {
        budget.spend(size)?;
        let mut builder = regex::RegexBuilder::new(&translated);
        match builder.size_limit(size).dfa_size_limit(size).build() {
            Ok(regex) => return Ok(Pattern::Linear(regex, size)),
            Err(regex::Error::CompiledTooBig(_)) => {}
            Err(_) => return compile_backtracking(&translated, budget)?.ok_or_else(unusable),
        }
    }
    Err(unusable())
}

/// Each stretch between two groups or repeats may be compiled on its own.
fn compile_backtracking(pattern: &str, budget: &mut Budget) -> Result<Option<Pattern>, Fault> {
    let stretches = pattern.split(['(', ')', '|', '*', '+', '{']).count();
    budget.spend(stretches * SIZES[0])?;
    let mut builder = fancy_regex::RegexBuilder::new(pattern);
    builder.backtrack_limit(MAX_BACKTRACKS);
    builder.delegate_size_limit(SIZES[0]).delegate_dfa_size_limit(SIZES[0]);
    Ok(builder.build().ok().map(Pattern::Backtracking))
}
