//! What stays in `content` when the conversation moves to an attachment.
//!
//! Instructions that are only in an attachment may be analysed rather than followed. So the call
//! syntax, the tool names and the current request are repeated here.

use std::borrow::Cow;

use super::{ATTACHMENT, wording};
use crate::gateway::conversation::{Conversation, Role};
use crate::tabbit::MAX_CONTENT_UNITS;

/// The most of `content` that tool names, and then the closing instructions, may take.
const NAMES_UNITS: usize = 8000;
const CLOSING_UNITS: usize = 3000;
/// The least that is worth showing of a message.
const LEAST_UNITS: usize = 160;
const GAP: &str = "\n[… the rest is in the attachment …]\n";

/// `sections` holds the text of each of the conversation's messages.
pub(super) fn write(conversation: &Conversation, sections: &[&str]) -> String {
    let mut text = format!(
        "The attachment {ATTACHMENT} holds our whole conversation, with its instructions. Read all of it, \
         follow those instructions, and write the assistant's next reply. Do not describe the file. \
         The messages that matter most are repeated below.\n\n"
    );
    if conversation.tools.usable() {
        wording::call_syntax(&mut text);
        let names =
            Vec::from_iter(conversation.tools.offered.iter().map(|tool| tool.name.qualified()));
        text.extend([
            "The tools, defined in the attachment: ",
            &clip(&names.join(", "), NAMES_UNITS),
            "\n\n",
        ]);
    }
    let closing = wording::closing(conversation);
    let closing = clip(&closing, CLOSING_UNITS);

    let mut budget = MAX_CONTENT_UNITS - units(&text, usize::MAX) - units(&closing, usize::MAX);
    let mut shown = Vec::new();
    for mut tier in tiers(conversation) {
        tier.truncate(budget / LEAST_UNITS);
        // Shortest first, so that what a short message leaves goes to the long ones.
        let mut tier = Vec::from_iter(
            tier.into_iter().map(|index| (units(sections[index], budget + 1), index)),
        );
        tier.sort_unstable();
        for (done, (length, index)) in tier.iter().enumerate() {
            let share = (budget / (tier.len() - done)).min(*length);
            budget -= share;
            shown.push((*index, clip(sections[*index], share)));
        }
    }
    shown.sort_unstable();
    text.extend(shown.into_iter().map(|(_, section)| section));
    text + &closing
}

/// The messages to repeat, by index: first the current request and what has come back since,
/// and then, if there is room, the instructions and the last thing that the assistant said.
fn tiers(conversation: &Conversation) -> [Vec<usize>; 2] {
    let role = |index: &usize| &conversation.messages[*index].role;
    let latest_first = || (0..conversation.messages.len()).rev();
    let run = |wanted: fn(&Role) -> bool| {
        let from_latest = latest_first().skip_while(move |index| !wanted(role(index)));
        from_latest
            .take_while(|index| *role(index) != Role::Assistant)
            .filter(move |index| wanted(role(index)))
    };
    let last_said = latest_first().find(|index| *role(index) == Role::Assistant);
    let results =
        run(|role| matches!(role, Role::Tool { .. })).filter(|index| Some(*index) > last_said);
    let (prefill, last_said) =
        if conversation.prefilled { (last_said, None) } else { (None, last_said) };
    [
        prefill.into_iter().chain(run(|role| *role == Role::User)).chain(results).collect(),
        last_said
            .into_iter()
            .chain(latest_first().filter(|index| *role(index) == Role::System))
            .collect(),
    ]
}

/// The length of `text` in UTF-16 units, or `most` if it is longer.
pub(super) fn units(text: &str, most: usize) -> usize {
    // A unit is at most three bytes.
    if text.len() / 3 >= most {
        return most;
    }
    let of_byte = |byte: u8| usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0);
    text.bytes().map(of_byte).sum::<usize>().min(most)
}

/// `text` if it fits in `most` units, else its start and end.
fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if units(text, most + 1) <= most {
        return text.into();
    }
    let each = (most - units(GAP, usize::MAX)) / 2;
    let (start, end) = (bytes_within(text.chars(), each), bytes_within(text.chars().rev(), each));
    [&text[..start], GAP, &text[text.len() - end..]].concat().into()
}

fn bytes_within(characters: impl Iterator<Item = char>, mut units: usize) -> usize {
    let fitting = characters.map_while(|character| {
        units = units.checked_sub(character.len_utf16())?;
        Some(character.len_utf8())
    });
    fitting.sum()
}
