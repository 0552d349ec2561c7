//! Which file imports which.
//!
//! A file imports another when it names something that the other defines. `mod x;` and `pub use`
//! only give names, so they are no imports, and a name that is reached through a re-export counts
//! for the file that defines it. A method call names nothing: a file that adds an `impl` block to a
//! type imports that type's file, and whoever calls those methods does not import it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::source::{GLOB, SourceFile, starting_module};

/// For each file, the files that it imports, each with the first name that it takes from there.
pub struct Graph(BTreeMap<String, BTreeMap<String, String>>);

impl Graph {
    pub fn new(files: &[SourceFile]) -> Self {
        let resolver = Resolver::new(files);
        let mut graph = BTreeMap::new();
        for file in files {
            let mut imports = BTreeMap::new();
            let used = file.mentions.iter().filter(|mention| !mention.is_reexport);
            for item in used.filter_map(|mention| resolver.resolve(&mention.module, &mention.path))
            {
                if item.file != file.name {
                    imports.entry(item.file.to_owned()).or_insert(item.name);
                }
            }
            graph.insert(file.name.clone(), imports);
        }
        Self(graph)
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Circles of imports, in words. Every file that is on some circle is on one of these.
    pub fn circles(&self) -> Vec<String> {
        let mut reported = BTreeSet::new();
        let mut circles = Vec::new();
        for file in self.files() {
            if !reported.contains(file)
                && let Some(circle) = self.shortest_chain(file, |imported| imported == file)
            {
                circles.push(self.describe(&circle));
                reported.extend(circle);
            }
        }
        circles
    }

    /// The files on the shortest chain of imports from `start` to a goal, with both ends.
    pub fn shortest_chain<'a>(
        &'a self,
        start: &'a str,
        is_goal: impl Fn(&str) -> bool,
    ) -> Option<Vec<&'a str>> {
        let mut seen = BTreeSet::new();
        let mut chains = VecDeque::from([vec![start]]);
        while let Some(chain) = chains.pop_front() {
            for imported in self.0[chain[chain.len() - 1]].keys() {
                let longer = [&chain[..], &[imported]].concat();
                if is_goal(imported) {
                    return Some(longer);
                }
                if seen.insert(imported) {
                    chains.push_back(longer);
                }
            }
        }
        None
    }

    /// `a.rs -> b.rs (Name)`, where `a.rs` takes `Name` from `b.rs`.
    pub fn describe(&self, chain: &[&str]) -> String {
        let mut text = chain[0].to_owned();
        for &[importer, imported] in chain.array_windows() {
            text += &format!(" -> {imported} ({})", self.0[importer][imported]);
        }
        text
    }
}

/// Each `use a::*` of another file, in words. The names that it brings could not be followed.
pub fn globs(files: &[SourceFile]) -> Vec<String> {
    let resolver = Resolver::new(files);
    let mut globs = Vec::new();
    for file in files {
        for mention in &file.mentions {
            if let Some(item) = resolver.resolve(&mention.module, &mention.path)
                && item.name == GLOB
                && item.file != file.name
            {
                globs.push(format!("{} takes * from {}", file.name, item.file));
            }
        }
    }
    globs
}

/// A name, and the file that defines it.
struct Item<'a> {
    file: &'a str,
    name: String,
}

/// Follows paths through modules and `use` declarations.
struct Resolver<'a> {
    /// The name of each module's file.
    files: BTreeMap<&'a [String], &'a str>,
    /// For each module, the path that each name from a `use` stands for.
    bindings: BTreeMap<&'a [String], BTreeMap<&'a str, &'a [String]>>,
}

impl<'a> Resolver<'a> {
    fn new(files: &'a [SourceFile]) -> Self {
        let mut bindings = BTreeMap::<_, BTreeMap<_, _>>::new();
        for mention in files.iter().flat_map(|file| &file.mentions) {
            if let Some(name) = mention.bound_name.as_deref().filter(|name| *name != GLOB) {
                bindings.entry(&mention.module[..]).or_default().insert(name, &mention.path[..]);
            }
        }
        let files = files.iter().map(|file| (&file.module[..], file.name.as_str())).collect();
        Self { files, bindings }
    }

    /// The item that `path` leads to from `module`, or none if it ends at a module. A name that
    /// leads nowhere else, such as another crate's, is taken for the module's own.
    fn resolve(&self, module: &[String], path: &[String]) -> Option<Item<'a>> {
        let (module, path) = starting_module(module, path);
        let (name, rest) = path.split_first()?;
        let child = [module, &path[..1]].concat();
        let is_module = self.files.contains_key(&child[..]);
        // A function may share its module's name, as after `pub use scan::scan`.
        if is_module && !rest.is_empty() {
            return self.resolve(&child, rest);
        }
        let binding = self.bindings.get(module).and_then(|names| names.get(name.as_str()));
        match binding {
            // `use anyhow::anyhow` does not lead to itself.
            Some(&target) if is_module || target[0] != *name => {
                self.resolve(module, &[target, rest].concat())
            }
            _ if is_module => None,
            _ => Some(Item { file: self.file_of(module)?, name: name.clone() }),
        }
    }

    /// An inline module is in the file of the nearest module around it that has one.
    fn file_of(&self, module: &[String]) -> Option<&'a str> {
        (0..=module.len()).rev().find_map(|length| self.files.get(&module[..length]).copied())
    }
}
