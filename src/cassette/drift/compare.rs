//! Lists how one route differs between two flows.

use std::collections::BTreeSet;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::shape::{Events, ITEMS, Message, Route, Tree, VALUE};
use super::{Kind, Side, Subject};

/// One difference, before it is weighed against the evidence and the other flows.
pub(super) struct Difference {
    pub side: Side,
    pub subject: Subject,
    pub kind: Kind,
    pub description: String,
    /// The subject is there in one flow and not in the other, and nothing took its place.
    pub is_presence: bool,
}

pub(super) fn routes(old: &Route, new: &Route) -> Vec<Difference> {
    let mut differences = Differences { found: Vec::new(), side: Side::Request };
    differences.names(&old.query, &new.query, Subject::Parameter);
    differences.messages(&old.request, &new.request);

    let only = |one: &Route, other: &Route| -> Vec<u16> {
        one.replies.keys().copied().filter(|status| !other.replies.contains_key(status)).collect()
    };
    let (gone, came) = (only(old, new), only(new, old));
    for &status in &gone {
        differences.side = Side::Reply(status);
        match came.first() {
            Some(now) => differences.changed(Subject::Status, format!("is now {now}")),
            None => differences.gone(Subject::Status),
        }
    }
    for &status in came.iter().skip(usize::from(!gone.is_empty())) {
        differences.side = Side::Reply(status);
        differences.came(Subject::Status);
    }
    for (&status, old) in &old.replies {
        differences.side = Side::Reply(status);
        new.replies.get(&status).inspect(|new| differences.messages(old, new));
    }
    differences.found
}

struct Differences {
    found: Vec<Difference>,
    side: Side,
}

impl Differences {
    fn messages(&mut self, old: &Message, new: &Message) {
        self.names(&old.headers, &new.headers, Subject::Header);
        if let (Some(was), Some(is)) = (old.media_types.first(), new.media_types.first())
            && old.media_types.is_disjoint(&new.media_types)
        {
            self.changed(
                Subject::Header("content-type".into()),
                format!("was {was}, and is now {is}"),
            );
            if old.events.order.is_empty() != new.events.order.is_empty() {
                return;
            }
        }
        if old.finished && !new.finished && new.cut && !old.cut {
            self.changed(Subject::Field(None, Vec::new()), "is now cut short".into());
        }
        if self.side == Side::Request || old.finished && new.finished {
            self.trees(None, &mut Vec::new(), &old.body, &new.body);
        }
        self.events(&old.events, &new.events, new.finished);
    }

    fn names(
        &mut self,
        old: &BTreeSet<String>,
        new: &BTreeSet<String>,
        subject: fn(String) -> Subject,
    ) {
        old.difference(new).for_each(|name| self.gone(subject(name.clone())));
        new.difference(old).for_each(|name| self.came(subject(name.clone())));
    }

    fn events(&mut self, old: &Events, new: &Events, finished: bool) {
        let (shared_old, mut gone): (Vec<_>, Vec<_>) = old.order.iter().partition(|it| new.has(it));
        let (shared_new, came): (Vec<_>, Vec<_>) = new.order.iter().partition(|it| old.has(it));
        let renamed = renames(&old.data, &new.data, &gone, &came);
        if !finished {
            // A stream that was not read to its end says nothing of the events that follow.
            let reached = old.order.iter().rposition(|it| new.has(it)).unwrap_or(0);
            let passed: BTreeSet<_> = old.order[..reached].iter().collect();
            gone.retain(|name| passed.contains(name) || renamed.iter().any(|pair| pair.0 == *name));
        }
        self.membership(&gone, &came, &renamed, |name| Subject::Event(name.clone()));

        for operation in capture_diff_slices(Algorithm::Myers, &shared_old, &shared_new) {
            if let DiffOp::Insert { .. } | DiffOp::Replace { .. } = operation {
                for index in operation.new_range() {
                    let place = match index.checked_sub(1) {
                        Some(before) => format!("now comes after {}", shared_new[before]),
                        None => "now comes first".into(),
                    };
                    self.changed(Subject::Event(shared_new[index].clone()), place);
                }
            }
        }
        let pairs: Vec<_> = shared_old.iter().map(|&name| (name, name)).chain(renamed).collect();
        for &(was, is) in &pairs {
            self.trees(Some(was), &mut Vec::new(), &old.data.children[was], &new.data.children[is]);
        }
        self.ids(old, new, &pairs);
    }

    /// `pairs` has the old and the new name of each event that both streams hold.
    fn ids(&mut self, old: &Events, new: &Events, pairs: &[(&String, &String)]) {
        for &(was, is) in pairs {
            match (old.with_id.contains(was), new.with_id.contains(is)) {
                (true, false) => self.gone(Subject::EventId(was.clone())),
                (false, true) => self.came(Subject::EventId(was.clone())),
                _ => {}
            }
        }
    }

    fn trees(&mut self, event: Option<&String>, path: &mut Vec<String>, old: &Tree, new: &Tree) {
        let subject = |path: &[String]| Subject::Field(event.cloned(), path.into());
        let is_root = path.is_empty();
        let retyped = (old.types() != 0 || is_root) && new.types() & !old.types() != 0;
        let emptied = old.types() != 0
            && new.types() == 0
            && (is_root || new.is_nullable() && !old.is_nullable());
        if retyped && is_root && old.types() == 0 {
            return self.came(subject(path));
        }
        if retyped || emptied {
            let (was, is) = (old.type_names(), new.type_names());
            self.changed(subject(path), format!("was {was}, and is now {is}"));
        }
        // An empty list or table, or a null, shows nothing of what it could hold.
        if old.lists_members() && new.lists_members() {
            fn only<'a>(one: &'a Tree, other: &Tree) -> Vec<&'a String> {
                let is_field = |key: &&String| ![ITEMS, "{id}"].contains(&key.as_str());
                one.children
                    .keys()
                    .filter(is_field)
                    .filter(|key| !other.children.contains_key(*key))
                    .collect()
            }
            let (gone, came) = (only(old, new), only(new, old));
            let renamed = renames(old, new, &gone, &came);
            self.membership(&gone, &came, &renamed, |key| {
                subject(&[path, std::slice::from_ref(key)].concat())
            });
        }
        for (key, old) in &old.children {
            if let Some(new) = new.children.get(key) {
                path.push(key.clone());
                self.trees(event, path, old, new);
                path.pop();
            }
        }
    }

    fn membership(
        &mut self,
        gone: &[&String],
        came: &[&String],
        renamed: &[(&String, &String)],
        subject: impl Fn(&String) -> Subject,
    ) {
        for &name in gone {
            match renamed.iter().find(|pair| pair.0 == name) {
                Some((_, now)) => self.changed(
                    subject(name),
                    format!("is renamed to {}", now.trim_start_matches(VALUE)),
                ),
                None => self.gone(subject(name)),
            }
        }
        let is_new = |name: &&&String| !renamed.iter().any(|pair| pair.1 == **name);
        came.iter().filter(is_new).for_each(|name| self.came(subject(name)));
    }

    fn gone(&mut self, subject: Subject) {
        self.add(subject, Kind::Breaking, "is gone".into(), true);
    }

    fn came(&mut self, subject: Subject) {
        self.add(subject, Kind::Additive, "is new".into(), true);
    }

    fn changed(&mut self, subject: Subject, description: String) {
        self.add(subject, Kind::Breaking, description, false);
    }

    fn add(&mut self, subject: Subject, kind: Kind, description: String, is_presence: bool) {
        self.found.push(Difference { side: self.side, subject, kind, description, is_presence });
    }
}

/// Pairs a name that went with one that came, where each is the only one of its shape.
fn renames<'a>(
    old: &Tree,
    new: &Tree,
    gone: &[&'a String],
    came: &[&'a String],
) -> Vec<(&'a String, &'a String)> {
    /// With more changes than this in one object, no pairing would be believable.
    const MOST: usize = 32;
    if gone.len().max(came.len()) > MOST {
        return Vec::new();
    }
    let alike = |was: &String, is: &String| {
        let (was, is) = (&old.children[was], &new.children[is]);
        was == is
            || gone.len() + came.len() == 2
                && was.types() == is.types()
                && was.children.keys().eq(is.children.keys())
    };
    let pairs = gone.iter().flat_map(|&was| came.iter().map(move |&is| (was, is)));
    let pairs: Vec<_> = pairs.filter(|(was, is)| alike(was, is)).collect();
    let is_sole = |pair: &&(&String, &String)| {
        pairs.iter().filter(|other| other.0 == pair.0 || other.1 == pair.1).count() == 1
    };
    pairs.iter().filter(is_sole).copied().collect()
}
