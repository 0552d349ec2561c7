//! Imports run one way, as ARCHITECTURE.md draws them.
//!
//! The source is read as tokens, so every way to name another module counts: `crate::`, a run of
//! `super::`, nested groups, and paths inside macros.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::repository;

/// The modules that any module listed after them may import.
const PLUMBING: [&str; 5] = ["text", "yaml", "model", "platform", "net"];

/// Each module, and what it may import besides. It can only name modules above it, so no circle
/// can be allowed by mistake.
const LAYERS: &[(&str, &[&str])] = &[
    ("text", &[]),
    ("yaml", &[]),
    ("model", &[]),
    ("platform", &[]),
    ("net", &[]),
    ("sse", &[]),
    ("cassette", &["sse"]),
    ("replay", &["cassette", "sse"]),
    ("fake", &["replay", "cassette", "sse"]),
    ("tabbit", &["sse"]),
    ("gateway", &["tabbit", "sse"]),
    ("webproxy", &[]),
    ("brain", &[]),
    ("conformance", &["fake", "replay", "cassette", "sse", "tabbit", "webproxy"]),
    (
        "app",
        &[
            "sse",
            "conformance",
            "brain",
            "webproxy",
            "gateway",
            "tabbit",
            "fake",
            "replay",
            "cassette",
        ],
    ),
    (
        "cli",
        &[
            "app",
            "conformance",
            "brain",
            "webproxy",
            "gateway",
            "tabbit",
            "fake",
            "replay",
            "cassette",
        ],
    ),
];

/// Stands for a construct through which any module could be reached.
const ANYTHING: &str = "the whole crate";

#[test]
fn imports_run_one_way() {
    let source = repository("src");
    let mut faults = Vec::new();
    for file in rust_files(&source) {
        let relative = file.strip_prefix(&source).unwrap().with_extension("");
        let names = Vec::from_iter(relative.iter().map(|name| name.to_str().unwrap()));
        if names == ["lib"] || names == ["main"] {
            continue;
        }
        let depth = names.iter().filter(|name| **name != "mod").count();
        let allowed = allowed_for(names[0]);
        for import in imports(&fs::read_to_string(&file).unwrap(), depth) {
            if !allowed.contains(&import.as_str()) {
                faults.push(format!("{} imports {import}", relative.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    for (source, expected) in [
        ("use crate::{a::b, c::{d, e}, f};", &["a", "c", "f"][..]),
        ("use super::super::a;", &["a"]),
        ("use self::super::{super::a, b};", &["a"]),
        ("mod tests { use super::super::a; use super::super::super::b; }", &["b"]),
        ("fn f() { m!(<crate :: a::T>::new(), $crate::b) }", &["a", "b"]),
        ("use crate::*;", &[ANYTHING]),
        ("use crate as root;", &[ANYTHING]),
        ("use crate::{self as root};", &[ANYTHING]),
        ("use super::super as root;", &[ANYTHING]),
        ("extern crate self as root;", &[ANYTHING]),
        ("#[path = \"../a/b.rs\"] mod b;", &[ANYTHING]),
        ("include!(\"../a/b.rs\");", &[ANYTHING]),
        ("/// [`crate::a`]\npub(crate) const A: &str = \"crate::a\";", &[]),
    ] {
        assert_eq!(Vec::from_iter(imports(source, 2)), expected, "{source}");
    }
}

fn allowed_for(module: &str) -> Vec<&'static str> {
    let place = LAYERS.iter().position(|(name, _)| *name == module);
    let place = place.unwrap_or_else(|| panic!("give {module} its place in LAYERS"));
    let (name, listed) = LAYERS[place];
    let above = LAYERS[..place].iter().map(|(above, _)| *above);
    let allowed = above.filter(|above| PLUMBING.contains(above) || listed.contains(above));
    allowed.chain([name]).collect()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The top-level modules that `source` names, for a module `depth` levels below the crate's root.
fn imports(source: &str, depth: usize) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    scan(source.parse().unwrap(), depth, &mut found);
    found
}

fn scan(stream: TokenStream, depth: usize, found: &mut BTreeSet<String>) {
    let tokens = Vec::from_iter(stream);
    let is = |index: Option<usize>, text: &str| {
        let token = index.and_then(|index| tokens.get(index));
        token
            .is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
    };
    for (index, token) in tokens.iter().enumerate() {
        let is_before = |distance, text| is(index.checked_sub(distance), text);
        let is_next = |text| is(Some(index + 1), text);
        let continues_a_path = is_before(1, ":") && is_before(2, ":");
        match token {
            TokenTree::Group(group) => {
                let is_path_attribute = is_before(1, "#")
                    && group
                        .stream()
                        .into_iter()
                        .next()
                        .is_some_and(|name| name.to_string() == "path");
                let is_visibility =
                    is_before(1, "pub") && group.delimiter() == Delimiter::Parenthesis;
                // `follow` has been through the branches of a path.
                let is_followed = continues_a_path && group.delimiter() == Delimiter::Brace;
                let is_inline_module = is_before(2, "mod");
                if is_path_attribute {
                    found.insert(ANYTHING.into());
                } else if !is_visibility && !is_followed {
                    scan(group.stream(), depth + usize::from(is_inline_module), found);
                }
            }
            TokenTree::Ident(name) if name == "include" && is_next("!") => {
                found.insert(ANYTHING.into());
            }
            TokenTree::Ident(_) if !continues_a_path => follow(&tokens[index..], depth, found),
            _ => {}
        }
    }
}

/// Follows a path from a module at `depth`, for as long as it leads towards the crate's root.
fn follow(path: &[TokenTree], depth: usize, found: &mut BTreeSet<String>) {
    let depth = match path.first() {
        Some(TokenTree::Ident(name)) if name == "crate" => 0,
        Some(TokenTree::Ident(name)) if name == "super" => depth - 1,
        Some(TokenTree::Ident(name)) if name == "self" => depth,
        Some(TokenTree::Group(group)) => {
            let tokens = Vec::from_iter(group.stream());
            for branch in tokens.split(|token| is_punctuation(token, ',')) {
                follow(branch, depth, found);
            }
            return;
        }
        Some(TokenTree::Ident(name)) if depth == 0 => {
            found.insert(name.to_string());
            return;
        }
        Some(_glob) if depth == 0 => {
            found.insert(ANYTHING.into());
            return;
        }
        _ => return,
    };
    match path {
        [_, colon, _, rest @ ..] if is_punctuation(colon, ':') => follow(rest, depth, found),
        _ if depth == 0 => drop(found.insert(ANYTHING.into())),
        _ => {}
    }
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == character)
}
