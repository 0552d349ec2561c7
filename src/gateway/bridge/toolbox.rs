//! Finds an offered tool by the name that a model wrote.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::tables::SYNTAXES;
use crate::gateway::conversation::{Tool, ToolName};

/// The names of the tools on offer.
#[derive(Debug, Default)]
pub struct Toolbox {
    /// Each tool's index in the list, by its name with and without its namespace, [`fold`]ed.
    indexes: BTreeMap<String, Vec<usize>>,
    names: Vec<ToolName>,
}

/// The most tools whose names may differ only in what [`fold`] ignores, and still be found.
const MAX_ALIKE: usize = 1024;
/// What may stand between the words of a name.
const MARKS: [char; 3] = ['_', '-', '.'];

impl Toolbox {
    pub fn new(tools: &[Tool]) -> Self {
        let mut indexes = BTreeMap::<_, Vec<_>>::new();
        for (index, Tool { name, .. }) in tools.iter().enumerate() {
            let bare = name.namespace.as_ref().map(|_| fold(&name.bare));
            for key in bare.into_iter().chain([fold(&name.qualified())]) {
                let alike = indexes.entry(key).or_default();
                if alike.len() < MAX_ALIKE {
                    alike.push(index);
                }
            }
        }
        Self { indexes, names: tools.iter().map(|tool| tool.name.clone()).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The index of the tool that has exactly this name.
    pub fn exactly(&self, name: &str) -> Option<usize> {
        self.alike(name).iter().copied().find(|index| self.names[*index].qualified() == name)
    }

    /// The index of the only tool that `name` can mean.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let find = |name| match self.alike(name) {
            [only] => Some(*only),
            _ => self.exactly(name),
        };
        find(name).or_else(|| find(undecorated(name)))
    }

    /// Whether `word` means a tool, with no markup to say so. A mark at either end is then no slip
    /// in spelling: `read-` is not `read`.
    pub(super) fn has_plainly(&self, word: &str) -> bool {
        let outer_marks = |name: &str| [name.starts_with(MARKS), name.ends_with(MARKS)];
        self.find(word).is_some_and(|index| {
            let name = &self.names[index].bare;
            outer_marks(undecorated(word)) == outer_marks(name)
        })
    }

    /// Whether `start` could grow into a name that is found.
    pub(super) fn may_start_with(&self, start: &str) -> bool {
        let folded = fold(undecorated(start));
        let mut later = self.indexes.range::<str, _>((Bound::Included(&*folded), Bound::Unbounded));
        SYNTAXES.name_prefixes.may_start_with(start)
            || later.next().is_some_and(|(name, _)| name.starts_with(&folded))
    }

    fn alike(&self, name: &str) -> &[usize] {
        self.indexes.get(&fold(name)).map_or(&[], Vec::as_slice)
    }
}

/// A name without what models get wrong in it: letter case, and the marks between its words.
pub(super) fn fold(name: &str) -> String {
    name.to_lowercase().replace(MARKS, "")
}

/// A name without what a syntax puts around it, as in Kimi's `functions.read:0`.
fn undecorated(mut name: &str) -> &str {
    while let Some(prefix) = SYNTAXES.name_prefixes.start_of(name) {
        name = &name[prefix.len()..];
    }
    match name.rsplit_once(':') {
        Some((name, number)) if number.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => name,
    }
}

/// The start of `text` that could be a tool's name, with its decoration.
pub(super) fn leading_name(text: &str) -> &str {
    const LONGEST: usize = 300;
    let text = &text[..text.floor_char_boundary(LONGEST)];
    let is_in_name = |character: char| character.is_alphanumeric() || "_-.:=".contains(character);
    text.split(|character| !is_in_name(character)).next().unwrap_or_default()
}
