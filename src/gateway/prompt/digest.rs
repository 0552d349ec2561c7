//! What stays in `content` when the conversation moves to an attachment.
//!
//! Nobody knows how much of an attachment a model reads, so `content` alone should be enough for
//! the next step. After the call syntax, its room goes to these, in order:
//!
//! 1. the latest request and results;
//! 2. the tools' signatures;
//! 3. the first task with the project's rules, and the user's later messages;
//! 4. the last three steps;
//! 5. earlier steps and the other instructions.
//!
//! Each of the first four gets a share before any gets more, so one long result cannot push out
//! the task. A part that does not fit keeps its start and its end.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::signatures::Signatures;
use super::{Flattened, units, wording};
use crate::gateway::conversation::Role;

/// The percentage of the room that each tier is guaranteed.
const LATEST_SHARE: usize = 25;
const SIGNATURES_SHARE: usize = 28;
const TASK_SHARE: usize = 25;
const LATER_REQUESTS_SHARE: usize = 7;
const RECENT_STEPS_SHARE: usize = 15;
/// What the other instructions get ahead of earlier steps. They say where the agent is working.
const INSTRUCTIONS_SHARE: usize = 8;
/// The most that the closing rules may take, which hold the schema of JSON output.
const CLOSING_SHARE: usize = 25;

const RECENT_STEPS: usize = 3;
/// The most of one part of an earlier step, while any step is left out.
const EARLIER_PART_UNITS: usize = 600;
/// The least that is worth showing of a part.
const LEAST_UNITS: usize = 160;
const LEFT_OUT: &str = "[…]\n\n";

impl Flattened<'_> {
    /// The `content` to send, of at most `max_units` UTF-16 units, and the text of the attachment
    /// if `content` is only a digest of that. `max_units` is at least 2,000.
    pub fn into_content(self, max_units: usize) -> (String, Option<String>) {
        if units::fits(&self.text, max_units) {
            return (self.text, None);
        }
        (write(&self, max_units), Some(self.text))
    }
}

fn write(flattened: &Flattened, max_units: usize) -> String {
    let conversation = flattened.conversation;
    let has_tools = conversation.tools.usable() && flattened.known == 0;
    let mut opening = wording::attachment(&flattened.attachment_name(), flattened.known > 0);
    if has_tools {
        opening += &wording::call_syntax();
        opening += wording::SIGNATURES;
    }
    let closing = units::clip(&flattened.closing, max_units * CLOSING_SHARE / 100);
    let fixed = units::length(&opening) + "\n".len() + units::length(&closing);
    let room = max_units.saturating_sub(fixed);
    let share = |hundredths: usize| room * hundredths / 100;

    let mut plan = Plan::new(flattened, room);
    let tiers = Tiers::of(flattened, &plan.excerpts);
    let signatures = has_tools.then(|| Signatures::new(conversation, room));
    let signatures_need = signatures.as_ref().map_or(0, Signatures::units);

    plan.grant(&tiers.latest, share(LATEST_SHARE));
    let mut signatures_room = plan.set_aside(signatures_need.min(share(SIGNATURES_SHARE)));
    plan.grant(&tiers.task, share(TASK_SHARE));
    plan.grant(&tiers.later_requests, share(LATER_REQUESTS_SHARE));
    plan.grant(&tiers.recent_steps, share(RECENT_STEPS_SHARE));

    plan.grant(&tiers.latest, room);
    signatures_room += plan.set_aside(signatures_need - signatures_room);
    plan.grant(&tiers.task, room);
    plan.grant(&tiers.later_requests, room);
    plan.grant(&tiers.instructions, share(INSTRUCTIONS_SHARE));
    plan.grant(&tiers.recent_steps, room);
    for excerpt in &tiers.earlier_steps {
        plan.grant(&[*excerpt], EARLIER_PART_UNITS);
        if plan.excerpts[*excerpt].granted == 0 {
            break;
        }
    }
    plan.grant(&tiers.instructions, room);
    plan.grant(&tiers.earlier_steps, room);

    let listed = signatures.map(|signatures| signatures.write(signatures_room) + "\n");
    [opening, listed.unwrap_or_default(), plan.write(), closing.into_owned()].concat()
}

/// A part of a message, or the project's rules within one.
struct Excerpt {
    section: usize,
    range: Range<usize>,
    holds_rules: bool,
    /// Its length, which is counted no further than the room.
    need: usize,
    granted: usize,
}

/// How much of each excerpt is shown.
struct Plan<'a> {
    flattened: &'a Flattened<'a>,
    excerpts: Vec<Excerpt>,
    /// By section.
    is_shown: Vec<bool>,
    room: usize,
}

impl<'a> Plan<'a> {
    fn new(flattened: &'a Flattened, room: usize) -> Self {
        let mut excerpts = Vec::new();
        for (index, section) in flattened.sections.iter().enumerate() {
            let mut add = |range: Range<usize>, holds_rules| {
                // With its line break, so that even an empty result is shown.
                let need = units::count(&flattened.text[range.clone()], room) + 1;
                excerpts.push(Excerpt { section: index, range, holds_rules, need, granted: 0 });
            };
            if section.parts.is_empty() {
                add(section.label.end..section.label.end, false);
            }
            for part in &section.parts {
                let may_hold_rules = matches!(section.message.role, Role::System | Role::User);
                let rules = may_hold_rules.then(|| rules_start(&flattened.text[part.clone()]));
                match rules.flatten() {
                    Some(at) if at > 0 && section.message.role == Role::System => {
                        add(part.start..part.start + at - "\n".len(), false);
                        add(part.start + at..part.end, true);
                    }
                    rules => add(part.clone(), rules.is_some()),
                }
            }
        }
        Self { flattened, excerpts, is_shown: vec![false; flattened.sections.len()], room }
    }

    fn set_aside(&mut self, wanted: usize) -> usize {
        let taken = wanted.min(self.room);
        self.room -= taken;
        taken
    }

    /// Spends up to `most` units on `tier`. In order, each excerpt gets its minimum until the units
    /// run out. What is left is then shared evenly among those that are shown.
    fn grant(&mut self, tier: &[usize], most: usize) {
        let mut left = self.set_aside(most);
        let mut shown = Vec::new();
        for index in tier {
            let excerpt = &mut self.excerpts[*index];
            if excerpt.granted == 0 {
                let label =
                    &self.flattened.text[self.flattened.sections[excerpt.section].label.clone()];
                let frame = units::length(label) + "\n".len() + units::length(LEFT_OUT);
                let least = excerpt.need.min(LEAST_UNITS);
                let cost = if self.is_shown[excerpt.section] { least } else { least + frame };
                let Some(rest) = left.checked_sub(cost) else { break };
                left = rest;
                excerpt.granted = least;
                self.is_shown[excerpt.section] = true;
            }
            shown.push(*index);
        }
        // Shortest first, so that what a short excerpt leaves goes to the long ones.
        shown.sort_by_key(|index| self.excerpts[*index].need - self.excerpts[*index].granted);
        for (done, index) in shown.iter().enumerate() {
            let excerpt = &mut self.excerpts[*index];
            let more = (left / (shown.len() - done)).min(excerpt.need - excerpt.granted);
            excerpt.granted += more;
            left -= more;
        }
        self.room += left;
    }

    fn write(&self) -> String {
        let Flattened { text, sections, .. } = self.flattened;
        let shown = Vec::from_iter(self.excerpts.iter().filter(|excerpt| excerpt.granted > 0));
        let mut written = String::new();
        for excerpts in shown.chunk_by(|one, next| one.section == next.section) {
            let section = excerpts[0].section;
            if section > 0 && !self.is_shown[section - 1] {
                written += LEFT_OUT;
            }
            written += &text[sections[section].label.clone()];
            for excerpt in excerpts {
                written += &units::clip(&text[excerpt.range.clone()], excerpt.granted - 1);
                written.push('\n');
            }
            written.push('\n');
        }
        written
    }
}

/// The excerpts of each kind, with those that matter most first.
#[derive(Default)]
struct Tiers {
    latest: Vec<usize>,
    task: Vec<usize>,
    later_requests: Vec<usize>,
    recent_steps: Vec<usize>,
    earlier_steps: Vec<usize>,
    instructions: Vec<usize>,
}

impl Tiers {
    fn of(flattened: &Flattened, excerpts: &[Excerpt]) -> Self {
        let role = |section: usize| &flattened.sections[section].message.role;
        // A step is what the assistant said in one turn, and all that came back before the next.
        let mut steps = Vec::new();
        let mut step = 0;
        for section in 0..flattened.sections.len() {
            let opens_step = *role(section) == Role::Assistant
                && (section == 0 || *role(section - 1) != Role::Assistant);
            step += usize::from(opens_step);
            steps.push(step);
        }
        let mut requests = (0..steps.len()).filter(|section| *role(*section) == Role::User);
        let first_request = requests.clone().next().map(|section| steps[section]);
        let last_request = requests.next_back().map(|section| steps[section]);

        let mut tiers = Self::default();
        for (index, excerpt) in excerpts.iter().enumerate().rev() {
            let its_step = steps[excerpt.section];
            let tier = match role(excerpt.section) {
                _ if excerpt.holds_rules => &mut tiers.task,
                Role::System => &mut tiers.instructions,
                Role::User if Some(its_step) == first_request => &mut tiers.task,
                Role::User => &mut tiers.later_requests,
                _ if step - its_step < RECENT_STEPS => &mut tiers.recent_steps,
                _ => &mut tiers.earlier_steps,
            };
            tier.push(index);
        }
        let is_latest_request = |index: &usize| {
            let Excerpt { section, holds_rules, .. } = excerpts[*index];
            *role(section) == Role::User && Some(steps[section]) == last_request && !holds_rules
        };
        let is_latest_result = |index: &usize| {
            let section = excerpts[*index].section;
            let is_prefill = flattened.conversation.prefilled && *role(section) == Role::Assistant;
            steps[section] == step && (is_prefill || matches!(role(section), Role::Tool { .. }))
        };
        let newest_first = (0..excerpts.len()).rev();
        tiers.latest.extend(newest_first.clone().filter(is_latest_request));
        tiers.latest.extend(newest_first.filter(is_latest_result));
        tiers
    }
}

/// Where a project's rules start in `text`: at the line that gives the path of their file. Agents
/// put them in a message of their own, or at the end of a long system prompt.
fn rules_start(text: &str) -> Option<usize> {
    static RULES: LazyLock<Regex> = LazyLock::new(|| {
        let files =
            r"(?:AGENTS|CLAUDE|GEMINI|QWEN|CONVENTIONS)\.md|\.(?:cursor|cline|windsurf)rules";
        Regex::new(&format!(r"(?:[/\\]|# )(?:{files})")).expect("the pattern is valid")
    });
    let found = RULES.find(text)?;
    Some(text[..found.start()].rfind('\n').map_or(0, |line_break| line_break + 1))
}
