//! `tabtape check` as its users run it. The cases themselves run in `tests/conformance.rs`.

mod capabilities;
mod data;
mod intercept;
mod known;
#[cfg(unix)]
mod launch;
mod local;
mod patterns;
mod readers;
mod reports;
mod requests;
mod runner;
mod selection;
mod small_runs;
#[cfg(unix)]
mod stubbed;
mod targets;
mod variations;

use std::fs;

use serde_json::Value;
use tabtape::conformance::gateway::CaseFile;
use tabtape::conformance::{Error, Target};
use tempfile::TempDir;

use crate::support::tabtape;

/// The case with these `keys` besides its title.
#[track_caller]
fn case_file(keys: &str) -> CaseFile {
    tabtape::yaml::from_slice(format!("title: A case\n{keys}").as_bytes()).unwrap()
}

/// A folder to run `check` in.
struct Folder(TempDir);

struct Ran {
    code: i32,
    /// Standard output, then standard error.
    output: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Writes `text` to `t.yaml`, and reads that as a target.
    fn target(&self, text: &str) -> Result<Target, Error> {
        self.write("t.yaml", text);
        Target::load(&self.0.path().join("t.yaml"))
    }

    /// Runs `check` as a user with a real account in the environment would.
    fn check(&self, arguments: &str) -> Ran {
        let mut command = tabtape(self.0.path());
        command.env("TABBIT_COOKIE", "token=the-real-one").env("NO_COLOR", "1");
        let ran = command.arg("check").args(arguments.split_whitespace()).output().unwrap();
        Ran {
            code: ran.status.code().unwrap(),
            output: String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap(),
        }
    }

    /// The exit code, and each case's id and outcome from the JSON report.
    fn outcomes(&self, arguments: &str) -> (i32, Vec<String>) {
        let ran = self.check(&format!("{arguments} --json out.json"));
        assert_ne!(ran.code, 2, "{}", ran.output);
        let report: Value = serde_json::from_str(&self.read("out.json")).unwrap();
        let line = |case: &Value| {
            format!("{} {}", case["id"].as_str().unwrap(), case["outcome"].as_str().unwrap())
        };
        (ran.code, report["cases"].as_array().unwrap().iter().map(line).collect())
    }
}

impl Ran {
    #[track_caller]
    fn assert(&self, code: i32, texts: &[&str]) {
        assert_eq!(self.code, code, "{}", self.output);
        for text in texts {
            assert!(self.output.contains(text), "no {text:?} in:\n{}", self.output);
        }
    }
}
