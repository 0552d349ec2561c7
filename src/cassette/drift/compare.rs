//! Lists how one route differs between two flows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::difference::{Difference, How, Side, Subject};
use super::fields::{self, renames};
use super::shape::{Events, Message, Route};
use super::tree::Tree;

/// `is_occasional` says which events and fields only some streams have.
pub(super) fn routes(
    old: &Route,
    new: &Route,
    is_occasional: &dyn Fn(&Subject) -> bool,
) -> Vec<Difference> {
    let mut comparison = Comparison { found: Vec::new(), side: Side::Request, is_occasional };
    comparison.names(&old.query, &new.query, Subject::Parameter);
    comparison.messages(&old.request, &new.request);
    comparison.statuses(old, new);
    for (&status, old_reply) in &old.replies {
        if let Some(new_reply) = new.replies.get(&status) {
            comparison.side = Side::Reply(status);
            comparison.messages(old_reply, new_reply);
        }
    }
    comparison.found
}

struct Comparison<'a> {
    found: Vec<Difference>,
    side: Side,
    is_occasional: &'a dyn Fn(&Subject) -> bool,
}

impl Comparison<'_> {
    fn statuses(&mut self, old: &Route, new: &Route) {
        let only = |one: &Route, other: &Route| -> Vec<u16> {
            one.replies
                .keys()
                .copied()
                .filter(|status| !other.replies.contains_key(status))
                .collect()
        };
        let mut gone = only(old, new);
        let mut added = only(new, old);
        // A route that now ends in a refusal has changed, even if it also answered before that.
        let now_refuses = new.ends_refused() && !old.ends_refused();
        if now_refuses && gone.is_empty() {
            gone.push(old.last_status);
        }
        let successor = if now_refuses { Some(new.last_status) } else { added.first().copied() };
        for status in gone {
            self.side = Side::Reply(status);
            added.retain(|status| Some(*status) != successor);
            let replaced =
                |status| How::Replaced { status, words: new.replies[&status].refusal_text() };
            self.add(Subject::Status, successor.map_or(How::Gone, replaced));
        }
        for status in added {
            self.side = Side::Reply(status);
            self.add(Subject::Status, How::New);
        }
    }

    fn messages(&mut self, old: &Message, new: &Message) {
        self.names(&old.headers, &new.headers, Subject::Header);
        if let (Some(was), Some(is)) = (old.media_types.first(), new.media_types.first())
            && old.media_types.is_disjoint(&new.media_types)
        {
            let how = How::Retyped { was: was.clone(), is: is.clone() };
            self.add(Subject::Header("content-type".into()), how);
            if old.events.order.is_empty() != new.events.order.is_empty() {
                return;
            }
        }
        let whole_body = || Subject::Field(None, Vec::new());
        if self.side == Side::Request || old.finished && new.finished {
            self.fields(None, &old.body, &new.body);
        } else if old.finished && new.cut && !old.cut {
            self.add(whole_body(), How::Cut);
        } else if old.finished && old.body.types() != 0 {
            self.add(whole_body(), How::Unread);
        }
        self.events(old, new);
    }

    fn names(
        &mut self,
        old: &BTreeSet<String>,
        new: &BTreeSet<String>,
        subject: fn(String) -> Subject,
    ) {
        for name in old.difference(new) {
            self.add(subject(name.clone()), How::Gone);
        }
        for name in new.difference(old) {
            self.add(subject(name.clone()), How::New);
        }
    }

    fn events(&mut self, old_reply: &Message, new_reply: &Message) {
        let old = &old_reply.events;
        let new = &new_reply.events;
        let gone = Vec::from_iter(old.order.iter().filter(|name| !new.has(name)));
        let mut added = Vec::from_iter(new.order.iter().filter(|name| !old.has(name)));
        added.retain(|name| !self.is_occasional_event(name));
        let renamed = renames(&old.data, &new.data, &gone, &added);

        // A stream that was not read to its end says nothing of the events that follow.
        let last_reached = old.order.iter().rposition(|name| new.has(name));
        let was_left = old_reply.finished && !new_reply.cut;
        for (position, name) in old.order.iter().enumerate().filter(|(_, name)| !new.has(name)) {
            let how = match renamed.get(name) {
                Some(&now) => How::Renamed(now.clone()),
                None if new_reply.finished || Some(position) < last_reached => How::Gone,
                None if was_left => How::Unread,
                None => continue,
            };
            self.add(Subject::Event(name.clone()), how);
        }
        for name in added {
            if !renamed.values().any(|now| *now == name) {
                self.add(Subject::Event(name.clone()), How::New);
            }
        }
        self.order(old, new);
        self.places_of_occasional(old, new);

        let shared = old.order.iter().filter(|name| new.has(name)).map(|name| (name, name));
        for (was, is) in shared.chain(renamed) {
            self.fields(Some(was), &old.data.children[was], &new.data.children[is]);
            match (old.with_id.contains(was), new.with_id.contains(is)) {
                (true, false) => self.add(Subject::EventId(was.clone()), How::Gone),
                (false, true) => self.add(Subject::EventId(was.clone()), How::New),
                _ => {}
            }
        }
    }

    /// Reports the fewest events whose moving explains the new order.
    fn order(&mut self, old: &Events, new: &Events) {
        let old_positions: HashMap<&String, usize> = old.order.iter().zip(0..).collect();
        let mut shared = Vec::from_iter(new.order.iter().filter(|name| old.has(name)));
        shared.retain(|name| !self.is_occasional_event(name));
        let positions = Vec::from_iter(shared.iter().map(|name| old_positions[name]));
        let stayed = longest_increasing(&positions);
        for index in (0..shared.len()).filter(|index| !stayed.contains(index)) {
            let before = index.checked_sub(1).map(|before| shared[before].clone());
            self.add(Subject::Event(shared[index].clone()), How::Reordered(before));
        }
    }

    /// Reports each occasional event that now follows another of the regular ones.
    fn places_of_occasional(&mut self, old: &Events, new: &Events) {
        let places = |own: &Events, other: &Events| {
            let mut places = BTreeMap::new();
            let mut last_regular = None;
            for name in own.order.iter().filter(|name| other.has(name)) {
                if self.is_occasional_event(name) {
                    places.insert(name.clone(), last_regular.clone());
                } else {
                    last_regular = Some(name.clone());
                }
            }
            places
        };
        let old_places = places(old, new);
        for (name, before) in places(new, old) {
            if old_places[&name] != before {
                self.add(Subject::Event(name), How::Reordered(before));
            }
        }
    }

    fn fields(&mut self, event: Option<&String>, old: &Tree, new: &Tree) {
        for (path, how) in fields::compare(old, new) {
            self.add(Subject::Field(event.cloned(), path), how);
        }
    }

    fn is_occasional_event(&self, name: &str) -> bool {
        (self.is_occasional)(&Subject::Event(name.into()))
    }

    fn add(&mut self, subject: Subject, how: How) {
        self.found.push(Difference { side: self.side, subject, how });
    }
}

/// The indexes of a longest increasing subsequence of `numbers`, by patience sorting.
fn longest_increasing(numbers: &[usize]) -> BTreeSet<usize> {
    // For each length, the index at which the lowest-ending subsequence of that length ends.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(numbers.len());
    for (index, number) in numbers.iter().enumerate() {
        let length = ends.partition_point(|&end| numbers[end] < *number);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    std::iter::successors(ends.last().copied(), |&index| previous[index]).collect()
}
