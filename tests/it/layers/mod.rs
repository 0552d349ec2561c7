//! Imports run one way, as ARCHITECTURE.md draws them: between modules, and between files.

mod graph;
mod source;

use std::collections::BTreeSet;

use self::graph::Graph;
use self::source::{Mention, SourceFile};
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

/// The conversation model, the API codecs and what lies between them, by how their paths start.
const BACKEND_NEUTRAL: [&str; 7] = [
    "model.rs",
    "gateway/conversation.rs",
    "gateway/api/",
    "gateway/bridge/",
    "gateway/prompt/",
    "gateway/reply/",
    "gateway/schema/",
];

/// Stands for a construct through which any module could be reached.
const ANYTHING: &str = "the whole crate";

#[test]
fn imports_run_one_way() {
    let mut faults = Vec::new();
    for file in source::read_all(&repository("src")) {
        let Some(module) = file.module.first() else {
            assert!(!file.includes_other_files, "{} imports {ANYTHING}", file.name);
            continue;
        };
        let allowed = allowed_for(module);
        for import in top_level_imports(&file) {
            if !allowed.contains(&import) {
                faults.push(format!("{} imports {import}", file.name));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = Graph::new(&source::read_all(&repository("src"))).circles();
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}

#[test]
fn no_file_imports_another_by_a_glob() {
    let globs = graph::globs(&source::read_all(&repository("src")));
    assert!(globs.is_empty(), "{}", globs.join("\n"));
}

#[test]
fn the_conversation_model_and_the_codecs_do_not_reach_tabbit() {
    let graph = Graph::new(&source::read_all(&repository("src")));
    let mut faults = Vec::new();
    for start in BACKEND_NEUTRAL {
        let files = Vec::from_iter(graph.files().filter(|file| file.starts_with(start)));
        assert!(!files.is_empty(), "no file's path starts with {start}");
        for file in files {
            let chain = graph.shortest_chain(file, |imported| imported.starts_with("tabbit/"));
            faults.extend(chain.map(|chain| graph.describe(&chain)));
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
        ("#[cfg_attr(unix, path = \"../a/b.rs\")] mod b;", &[ANYTHING]),
        ("#[macro_use] mod b;", &[ANYTHING]),
        ("use crate::r#a::B;", &["a"]),
        ("struct S(#[serde(default, with = \"crate::a\")] u8);", &["a"]),
        ("include!(\"../a/b.rs\");", &[ANYTHING]),
        ("/// [`crate::a`]\npub(crate) const A: &str = \"crate::a\";", &[]),
    ] {
        let file = SourceFile::parse("parent/child.rs", source);
        assert_eq!(Vec::from_iter(top_level_imports(&file)), expected, "{source}");
    }
}

#[test]
fn a_circle_is_found_however_its_files_name_each_other() {
    const WITH_PARENT: &[&str] = &["a/mod.rs -> a/x.rs (X) -> a/mod.rs (A)"];
    const WITH_SIBLING: &[&str] = &["a/x.rs -> a/y.rs (Y) -> a/x.rs (X)"];
    for (parent, x, y, expected) in [
        ("pub use x::X; struct A;", "use super::A;", "", &[][..]),
        ("pub(crate) use x::X; mod tests { use super::*; }", "use super::A;", "", &[]),
        ("use x::X;", "use super::A;", "", WITH_PARENT),
        ("pub use x::X; struct A(X);", "use super::A;", "", WITH_PARENT),
        ("fn f() { x::X::new() }", "fn g() { m!(crate::a::A) }", "", WITH_PARENT),
        ("", "use super::y::Y;", "use super::x::X;", WITH_SIBLING),
        ("", "use super::y::{self}; type X = y::Y;", "use crate::a::x::X;", WITH_SIBLING),
        ("pub use self::{x::X as Z, y::Y};", "use super::Y;", "use super::Z;", WITH_SIBLING),
        ("pub use y::Y;", "use super::r#Y;", "mod inner { use super::super::x::X; }", WITH_SIBLING),
    ] {
        let files = [("a/mod.rs", parent), ("a/x.rs", x), ("a/y.rs", y)];
        let graph = Graph::new(&files.map(|(name, text)| SourceFile::parse(name, text)));
        assert_eq!(graph.circles(), expected, "{files:?}");
    }
}

#[test]
fn a_glob_is_found_only_if_it_reaches_another_file() {
    for (parent, child, expected) in [
        ("pub use x::*;", "", &["a/mod.rs takes * from a/x.rs"][..]),
        ("", "use super::*;", &["a/x.rs takes * from a/mod.rs"]),
        ("use x::Enum::*;", "use other_crate::*; mod tests { use super::*; }", &[]),
    ] {
        let files = [SourceFile::parse("a/mod.rs", parent), SourceFile::parse("a/x.rs", child)];
        assert_eq!(graph::globs(&files), expected, "{parent} {child}");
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

/// The top-level modules that `file` names.
fn top_level_imports(file: &SourceFile) -> BTreeSet<&str> {
    let mut imports = BTreeSet::from_iter(file.mentions.iter().filter_map(top_level_module));
    if file.includes_other_files {
        imports.insert(ANYTHING);
    }
    imports
}

/// The module that a path enters from the crate's root, if it leads there.
fn top_level_module(mention: &Mention) -> Option<&str> {
    let (start, rest) = source::starting_module(&mention.module, &mention.path);
    if !start.is_empty() {
        return None;
    }
    match rest.first().map(String::as_str) {
        None | Some(source::GLOB) => Some(ANYTHING),
        module => module,
    }
}
