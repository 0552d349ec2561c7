//! A small run claims no evidence, and needs no open files, beyond what it uses.

use super::Folder;

#[test]
fn a_run_that_never_uses_the_fake_claims_no_cassettes() {
    let folder = Folder::new();
    folder.outcomes("--suite vectors --filter vectors/sse/cr");
    let report: serde_json::Value = folder.read("out.json").parse().unwrap();
    assert_eq!(report["cassettes"].to_string(), "[]");
}

#[cfg(unix)]
#[test]
fn one_case_at_a_time_needs_128_open_files() {
    let folder = Folder::new();
    for (limit, code) in [(127, 2), (128, 0)] {
        let script =
            format!("ulimit -n {limit}; exec \"$0\" check --suite vectors --filter vectors/sse/cr");
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, super::targets::PROGRAM]).current_dir(&folder.0);
        assert_eq!(command.output().unwrap().status.code(), Some(code), "with {limit}");
    }
}
