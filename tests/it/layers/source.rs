//! Finds the paths that a source file names.
//!
//! The source is read as tokens, so every way to name another module counts: `crate::`, a run of
//! `super::`, nested groups, and paths inside macros.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

/// The last segment of `use a::*`.
pub const GLOB: &str = "*";

pub struct SourceFile {
    /// Its path below `src/`.
    pub name: String,
    /// Its module's path below the crate's root.
    pub module: Vec<String>,
    pub mentions: Vec<Mention>,
    /// Whether it has a `#[path]`, a `#[macro_use]` or an `include!`. Each brings in code unnamed.
    pub includes_other_files: bool,
}

/// One path in a file.
pub struct Mention {
    /// The module that it stands in, which may be an inline one.
    pub module: Vec<String>,
    pub path: Vec<String>,
    /// The name that it gets, if it is in a `use`.
    pub bound_name: Option<String>,
    pub is_reexport: bool,
}

/// The library's files.
pub fn read_all(folder: &Path) -> Vec<SourceFile> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(folder).unwrap();
        let name = relative.to_str().unwrap().replace('\\', "/");
        if name.ends_with(".rs") && name != "main.rs" {
            files.push(SourceFile::parse(&name, &fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

/// Follows a path's leading `crate`, `super` and `self` from `module`. Returns the module that they
/// lead to, and the rest of the path.
pub fn starting_module<'m, 'p>(
    mut module: &'m [String],
    mut path: &'p [String],
) -> (&'m [String], &'p [String]) {
    while let [first, rest @ ..] = path {
        match first.as_str() {
            "crate" => module = &[],
            "super" => module = &module[..module.len() - 1],
            "self" => {}
            _ => break,
        }
        path = rest;
    }
    (module, path)
}

impl SourceFile {
    pub fn parse(name: &str, text: &str) -> Self {
        let stem = name.trim_end_matches(".rs").trim_end_matches("/mod");
        let module = match stem {
            "lib" => Vec::new(),
            _ => stem.split('/').map(String::from).collect(),
        };
        let mut file = Self {
            name: name.to_owned(),
            module: module.clone(),
            mentions: Vec::new(),
            includes_other_files: false,
        };
        file.read_code(text.parse().unwrap(), &module);
        file
    }

    fn read_code(&mut self, stream: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            rest = self.read_next(rest, module);
        }
    }

    /// Reads whatever `tokens` start with, and returns those that follow it.
    fn read_next<'a>(&mut self, tokens: &'a [TokenTree], module: &[String]) -> &'a [TokenTree] {
        if let Some(after) = after_visibility(tokens) {
            return self.read_use(after, module, true).unwrap_or(after);
        }
        if let Some(after) = self.read_use(tokens, module, false) {
            return after;
        }
        match tokens {
            [keyword, name, body, rest @ ..] if is(keyword, "mod") => {
                if let TokenTree::Group(body) = body {
                    self.read_code(body.stream(), &[module, &[spelling(name)]].concat());
                }
                rest
            }
            [hash, TokenTree::Group(attribute), ..] if is(hash, "#") => {
                self.read_attribute(attribute.stream(), module);
                &tokens[1..]
            }
            [name, bang, rest @ ..] if is(name, "include") && is(bang, "!") => {
                self.includes_other_files = true;
                rest
            }
            [TokenTree::Group(group), rest @ ..] => {
                self.read_code(group.stream(), module);
                rest
            }
            [TokenTree::Ident(_), ..] => {
                let (path, rest) = split_path(tokens);
                self.mentions.push(Mention {
                    module: module.to_vec(),
                    path,
                    bound_name: None,
                    is_reexport: false,
                });
                rest
            }
            _ => &tokens[1..],
        }
    }

    /// Reads what only an attribute can hold.
    fn read_attribute(&mut self, stream: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(stream);
        for attribute in tokens.split(|token| is(token, ",")) {
            match attribute {
                [name, ..] if is(name, "path") || is(name, "macro_use") => {
                    self.includes_other_files = true;
                }
                [name, TokenTree::Group(inner)] if is(name, "cfg_attr") => {
                    self.read_attribute(inner.stream(), module);
                }
                [_, TokenTree::Group(arguments)] => self.read_strings(arguments.stream(), module),
                _ => {}
            }
        }
    }

    /// serde takes a path as a string, as in `with = "crate::a"`.
    fn read_strings(&mut self, stream: TokenStream, module: &[String]) {
        for token in stream {
            match token {
                TokenTree::Group(group) => self.read_strings(group.stream(), module),
                TokenTree::Literal(text) if text.to_string().contains("::") => {
                    let code = text.to_string().trim_matches('"').parse();
                    self.read_code(code.unwrap_or_default(), module);
                }
                _ => {}
            }
        }
    }

    /// Reads the `use` declaration that `tokens` start with, if they do.
    fn read_use<'a>(
        &mut self,
        tokens: &'a [TokenTree],
        module: &[String],
        is_reexport: bool,
    ) -> Option<&'a [TokenTree]> {
        let [keyword, first, ..] = tokens else { return None };
        // `use<'a>` is a bound on a return type.
        if !is(keyword, "use") || is(first, "<") {
            return None;
        }
        let end = tokens.iter().position(|token| is(token, ";"))?;
        for (path, name) in use_tree_leaves(&[], &tokens[1..end]) {
            let module = module.to_vec();
            self.mentions.push(Mention { module, path, bound_name: Some(name), is_reexport });
        }
        Some(&tokens[end..])
    }
}

/// Each whole path in a tree such as `a::{b, c as d}`, with the name that it gets.
fn use_tree_leaves(prefix: &[String], tree: &[TokenTree]) -> Vec<(Vec<String>, String)> {
    let mut path = prefix.to_vec();
    for token in tree {
        match token {
            TokenTree::Group(branches) => {
                let tokens = Vec::from_iter(branches.stream());
                let branches = tokens.split(|token| is(token, ","));
                return branches.flat_map(|branch| use_tree_leaves(&path, branch)).collect();
            }
            _ if is(token, "as") => return vec![(path, spelling(&tree[tree.len() - 1]))],
            _ if is(token, ":") || is(token, "self") => {}
            segment => path.push(spelling(segment)),
        }
    }
    // A comma at the end of a group leaves an empty branch.
    let name = path.last().filter(|_| !tree.is_empty()).cloned();
    Vec::from_iter(name.map(|name| (path, name)))
}

/// The segments of the path that `tokens` start with, and what follows it.
fn split_path(tokens: &[TokenTree]) -> (Vec<String>, &[TokenTree]) {
    let mut path = vec![spelling(&tokens[0])];
    let mut rest = &tokens[1..];
    while let [first, second, segment @ TokenTree::Ident(_), after @ ..] = rest
        && is(first, ":")
        && is(second, ":")
    {
        path.push(spelling(segment));
        rest = after;
    }
    (path, rest)
}

/// What follows `pub` or `pub(…)`, if `tokens` start with that.
fn after_visibility(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (_, after) = tokens.split_first().filter(|(first, _)| is(first, "pub"))?;
    match after {
        [TokenTree::Group(scope), rest @ ..] if scope.delimiter() == Delimiter::Parenthesis => {
            // In a tuple struct, the brackets may be a field's type.
            let words = Vec::from_iter(scope.stream());
            let is_scope = words.len() == 1 || words.first().is_some_and(|first| is(first, "in"));
            Some(if is_scope { rest } else { after })
        }
        _ => Some(after),
    }
}

/// `r#name` is the same as `name`.
fn spelling(token: &TokenTree) -> String {
    token.to_string().trim_start_matches("r#").to_owned()
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(name) => name == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}
