//! The history, as processes that share it see it.

use std::time::Duration;

use tabtape::brain::store::{self, Selector, Store};
use tempfile::TempDir;

fn open(folder: &TempDir) -> Store {
    Store::open(folder.path(), "ann".into()).unwrap()
}

#[test]
fn a_job_starts_once_and_only_when_it_is_first_in_its_conversation() {
    let folder = TempDir::new().unwrap();
    let mut store = open(&folder);
    let first = store.enqueue("a", "first").unwrap();
    let second = store.enqueue("a", "second").unwrap();
    let started = [&second, &first, &first].map(|job| store.try_start(job).unwrap());
    assert_eq!(started, [false, true, false]);
}

#[test]
fn a_poll_tells_once_of_another_process_s_change() {
    let folder = TempDir::new().unwrap();
    let mut watcher = open(&folder);
    let mut other = open(&folder);
    watcher.poll().unwrap();
    assert!(!watcher.poll().unwrap());

    other.enqueue("a", "task").unwrap();
    assert!(watcher.poll().unwrap());
    assert!(!watcher.poll().unwrap());
}

#[test]
fn what_an_earlier_process_may_have_left_is_erased_once() {
    let folder = TempDir::new().unwrap();
    let mut store = open(&folder);
    assert!(store.must_erase());
    store.erase(Duration::ZERO).unwrap();
    assert!(!store.must_erase());
}

#[test]
fn archiving_returns_the_conversation_as_it_now_is() {
    let folder = TempDir::new().unwrap();
    let mut store = open(&folder);
    store.enqueue("a", "task").unwrap();
    assert!(store.archive(&Selector::Label("a".into())).unwrap().archived);
}

#[test]
fn a_missing_history_is_no_fault_and_an_unreadable_one_is() {
    let folder = TempDir::new().unwrap();
    store::inspect(folder.path()).unwrap();
    std::fs::create_dir(store::path(folder.path())).unwrap();
    let error = store::inspect(folder.path()).unwrap_err().to_string();
    assert!(error.contains("history.sqlite"), "{error}");
}
