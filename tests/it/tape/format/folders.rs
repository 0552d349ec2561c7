//! Which files are read from a folder, and how a scan reads them.

use std::fs;

use tabtape::cassette::{LoadError, Rules, Scan, scan};

fn scanned(name: &str, text: &str) -> Result<Scan, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    scan(&[path], &Rules::default())
}

#[cfg(unix)]
#[test]
fn a_link_in_a_circle_is_passed_over_and_a_broken_one_is_an_error() {
    use std::os::unix::fs::symlink;

    use tabtape::cassette::Cassette;

    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("tape.yaml"), super::FIXTURE).unwrap();
    symlink(folder, folder.join("again")).unwrap();
    assert_eq!(Cassette::load_all(folder).unwrap().len(), 1);

    symlink(folder.join("gone"), folder.join("broken.yaml")).unwrap();
    assert!(matches!(Cassette::load_all(folder), Err(LoadError::Io(_))));
}

#[test]
fn a_damaged_cassette_is_not_scanned_as_other_yaml() {
    for damaged in ["provenance: {}", "exchanges: []"] {
        assert!(matches!(scanned("a.yaml", damaged), Err(LoadError::Format(..))), "{damaged}");
    }
    assert_eq!(scanned("a.yaml", "keep: [author]").unwrap().files, 1);
}

#[test]
fn a_field_is_followed_over_the_data_lines_of_one_event_and_no_further() {
    for (between, leaks) in [("\n", 1), ("\r\n", 1), ("\n\n", 0), ("\r\n\r\n", 0)] {
        let stream = format!(r#"data: {{"access_token":{between}data: "plainword"}}"#);
        assert_eq!(scanned("a.txt", &stream).unwrap().leaks.len(), leaks, "{stream:?}");
    }
}
