//! Imports run one way, as ARCHITECTURE.md draws them.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::repository;

const PLUMBING: &str = "model net platform text yaml";

/// Each module, and what it may import besides the plumbing.
const LAYERS: [(&str, &str); 11] = [
    ("net", ""),
    ("platform", ""),
    ("cassette", "sse"),
    ("replay", "cassette sse"),
    ("fake", "replay cassette sse"),
    ("tabbit", "sse"),
    ("gateway", "tabbit sse"),
    ("conformance", "fake replay cassette sse tabbit webproxy"),
    ("brain", ""),
    ("webproxy", ""),
    ("app", "conformance fake replay cassette sse gateway tabbit brain webproxy"),
];

#[test]
fn imports_run_one_way() {
    let import = Regex::new(r"\bcrate::(\w+|\{[\w, ]+)").unwrap();
    for (module, allowed) in LAYERS {
        let allowed = format!("{module} {allowed} {PLUMBING}");
        let source = source(&repository("src").join(module));
        for names in import.captures_iter(&source) {
            for name in names[1].split(['{', ',', ' ']).filter(|name| !name.is_empty()) {
                assert!(allowed.split(' ').any(|known| known == name), "{module} imports {name}");
            }
        }
    }
}

fn source(path: &Path) -> String {
    match path.extension() {
        None => fs::read_dir(path).unwrap().map(|entry| source(&entry.unwrap().path())).collect(),
        Some(extension) if extension == "rs" => fs::read_to_string(path).unwrap(),
        Some(_) => String::new(),
    }
}
