//! Lists how two JSON shapes differ, and tells a move or an envelope from a rename.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::difference::{How, Path};
use super::tree::{Tree, VALUE, is_field};

/// With more candidates than this, no pairing of an old name with a new one is believable.
const MOST_CANDIDATES: usize = 32;

/// Each difference, at its path in `old`, or for a new field in `new`.
pub(super) fn compare(old: &Tree, new: &Tree) -> Vec<(Path, How)> {
    let mut found = Vec::new();
    compare_at(&mut Path::new(), old, new, &mut found);
    found
}

fn compare_at(path: &mut Path, old: &Tree, new: &Tree, found: &mut Vec<(Path, How)>) {
    let mut objects = Vec::new();
    walk(path, old, new, found, &mut objects);
    let mut new_fields = NewFields::default();
    for object in &objects {
        for &key in &object.added {
            new_fields.add(&mut joined(&object.path, key), &object.new.children[key]);
        }
    }

    // Moves are found first: a field with the same name elsewhere is likelier than a rename.
    for object in &mut objects {
        let Unmatched { path, old, gone, .. } = object;
        gone.retain(|&key| !new_fields.follow(joined(path, key), &old.children[key], found));
    }
    let mut renamed_to = HashSet::new();
    for object in &objects {
        let mut unexplained = object.added.clone();
        unexplained.retain(|key| !new_fields.explains(&joined(&object.path, key)));
        let renamed = renames(object.old, object.new, &object.gone, &unexplained);
        for &key in &object.gone {
            let path = joined(&object.path, key);
            match renamed.get(key) {
                Some(&now) => {
                    renamed_to.insert(joined(&object.path, now));
                    found.push((path, How::Renamed(now.clone())));
                }
                None => new_fields.follow_members(path, &object.old.children[key], found),
            }
        }
    }
    for object in &objects {
        for path in object.added.iter().map(|key| joined(&object.path, key)) {
            if !new_fields.explains(&path) && !renamed_to.contains(&path) {
                found.push((path, How::New));
            }
        }
    }
}

/// An object that both shapes have, with the members that only one of them has.
struct Unmatched<'a> {
    path: Path,
    old: &'a Tree,
    new: &'a Tree,
    gone: Vec<&'a String>,
    added: Vec<&'a String>,
}

/// Compares the types at each path that both shapes have, and notes where their members differ.
fn walk<'a>(
    path: &mut Path,
    old: &'a Tree,
    new: &'a Tree,
    found: &mut Vec<(Path, How)>,
    objects: &mut Vec<Unmatched<'a>>,
) {
    found.extend(change_of_type(old, new, path.is_empty()).map(|how| (path.clone(), how)));
    // An empty list or table, or a null, shows nothing of what it could hold.
    if old.lists_members() && new.lists_members() {
        let gone = members_only_in(old, new);
        let added = members_only_in(new, old);
        if !gone.is_empty() || !added.is_empty() {
            objects.push(Unmatched { path: path.clone(), old, new, gone, added });
        }
    }
    for (key, old_child) in &old.children {
        if let Some(new_child) = new.children.get(key) {
            path.push(key.clone());
            walk(path, old_child, new_child, found, objects);
            path.pop();
        }
    }
}

fn change_of_type(old: &Tree, new: &Tree, is_root: bool) -> Option<How> {
    if old.types() == 0 {
        return (is_root && new.types() != 0).then_some(How::New);
    }
    let has_new_type = new.types() & !old.types() != 0;
    let is_emptied = new.types() == 0 && (is_root || new.is_nullable() && !old.is_nullable());
    (has_new_type || is_emptied)
        .then(|| How::Retyped { was: old.type_names(), is: new.type_names() })
}

fn members_only_in<'a>(one: &'a Tree, other: &Tree) -> Vec<&'a String> {
    let members = one.children.keys().filter(|key| is_field(key) || key.starts_with(VALUE));
    members.filter(|key| !other.children.contains_key(*key)).collect()
}

/// The fields that only the new shape has, at any depth, which an old field may have moved to.
#[derive(Default)]
struct NewFields<'a> {
    by_name: HashMap<String, Vec<(Path, &'a Tree)>>,
    /// The paths that a field has moved to, and the objects on the way there.
    explained: HashSet<Path>,
}

impl<'a> NewFields<'a> {
    fn add(&mut self, path: &mut Path, tree: &'a Tree) {
        if let Some(name) = path.last().filter(|name| is_field(name)) {
            self.by_name.entry(name.clone()).or_default().push((path.clone(), tree));
        }
        for (key, child) in &tree.children {
            path.push(key.clone());
            self.add(path, child);
            path.pop();
        }
    }

    fn explains(&self, path: &Path) -> bool {
        self.explained.contains(path)
    }

    /// Reports the field that was at `from` as moved, if exactly one new field could be it.
    fn follow(&mut self, mut from: Path, old: &Tree, found: &mut Vec<(Path, How)>) -> bool {
        let Some((to, new)) = self.destination(&from, old) else { return false };
        self.explained.extend((1..=to.len()).map(|length| to[..length].to_vec()));
        found.push((from.clone(), How::Moved(to)));
        compare_at(&mut from, old, new, found);
        true
    }

    /// Reports the field at `from` as gone, unless it was an envelope whose members have left it.
    fn follow_members(&mut self, from: Path, old: &Tree, found: &mut Vec<(Path, How)>) {
        let members = old.children.iter().map(|(key, member)| (joined(&from, key), member));
        if members.clone().all(|(path, member)| self.destination(&path, member).is_none()) {
            found.push((from, How::Gone));
            return;
        }
        for (path, member) in members {
            if !self.follow(path.clone(), member, found) {
                found.push((path, How::Gone));
            }
        }
    }

    fn destination(&self, from: &Path, old: &Tree) -> Option<(Path, &'a Tree)> {
        let same_name =
            self.by_name.get(from.last()?).filter(|all| all.len() <= MOST_CANDIDATES)?;
        let mut candidates = Vec::from_iter(same_name);
        candidates.retain(|(path, new)| new.types() == old.types() && !self.explains(path));
        // An envelope keeps the whole path, so the nearest such place is the one.
        let wrapped = candidates.iter().filter(|(path, _)| path.ends_with(from));
        match (wrapped.min_by_key(|(path, _)| path.len()), &candidates[..]) {
            (Some(&only), _) | (None, &[only]) => Some(only.clone()),
            _ => None,
        }
    }
}

/// Pairs a removed name with an added one, where each is the only one of its shape.
pub(super) fn renames<'a>(
    old: &Tree,
    new: &Tree,
    gone: &[&'a String],
    added: &[&'a String],
) -> BTreeMap<&'a String, &'a String> {
    if gone.len().max(added.len()) > MOST_CANDIDATES {
        return BTreeMap::new();
    }
    let is_only_change = gone.len() == 1 && added.len() == 1;
    let are_alike = |old: &Tree, new: &Tree| {
        let same_outline = old.types() == new.types() && member_names(old).eq(member_names(new));
        old == new || is_only_change && same_outline
    };
    let pairs = gone.iter().flat_map(|&was| added.iter().map(move |&is| (was, is)));
    let pairs =
        Vec::from_iter(pairs.filter(|&(was, is)| are_alike(&old.children[was], &new.children[is])));
    let is_sole = |&(was, is): &(&String, &String)| {
        let shares_a_name =
            |(old_name, new_name): &&(&String, &String)| *old_name == was || *new_name == is;
        pairs.iter().filter(shares_a_name).count() == 1
    };
    pairs.iter().copied().filter(is_sole).collect()
}

/// Values are left out: they are known only under the name of a field that acts as a name.
fn member_names(tree: &Tree) -> impl Iterator<Item = &String> {
    tree.children.keys().filter(|key| !key.starts_with(VALUE))
}

fn joined(path: &Path, key: &str) -> Path {
    let mut path = path.clone();
    path.push(key.into());
    path
}
