//! The file while it grows: secrets that are learnt late, and its limit.

use bytes::Bytes;
use tempfile::TempDir;

use super::{Journal, RECENT};
use crate::cassette::{Cassette, Exchange, Request, Response};
use crate::replay::RecordOptions;
use crate::replay::spool::Stored;
use crate::replay::stable::Position;

const ONE_KEY: &str = "Zq8Xk2Lp9Vw4Rt7Ym3Nb";
const OTHER_KEY: &str = "Hc1Jd5Gf6Ks0Wn8Bv2Px";

/// A journal of replies with these bodies, and the folder that it is in.
fn journal_of(bodies: &[&str]) -> (Journal, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape.yaml");
    let (mut journal, _) = Journal::create(&path, RecordOptions::default()).unwrap();
    for body in bodies {
        append(&mut journal, body);
    }
    (journal, folder)
}

fn append(journal: &mut Journal, body: &str) {
    let chunks = vec![Bytes::from(body.to_owned()).into()];
    let exchange = Exchange::new(Request::default(), Response { chunks, ..Response::default() });
    let start = 2 * journal.entries.len() as u64;
    let position = Position::new(start, start + 1, &exchange);
    journal.append(Stored::InMemory(exchange.into()), position);
}

/// Begins a request that shows `key` to be a credential.
fn learn(journal: &mut Journal, key: &str) {
    let mut request = Request::default();
    request.headers.insert("x-api-key", key.parse().unwrap());
    journal.learn_head(&request);
}

fn bodies_on_disk(journal: &Journal) -> Vec<Bytes> {
    let exchanges = Cassette::load(&journal.path).unwrap().exchanges;
    exchanges.iter().map(|exchange| exchange.response.body()).collect()
}

#[test]
fn each_secret_that_is_learnt_leaves_every_recent_exchange() {
    let (mut journal, _folder) = journal_of(&[ONE_KEY, OTHER_KEY, ONE_KEY]);
    let [one, other] = ["xxxxxxxxxxxxxxxxxxx1", "xxxxxxxxxxxxxxxxxxx2"];
    learn(&mut journal, ONE_KEY);
    assert_eq!(bodies_on_disk(&journal), [one, OTHER_KEY, one]);
    learn(&mut journal, OTHER_KEY);
    assert_eq!(bodies_on_disk(&journal), [one, other, one]);
}

#[test]
fn a_search_of_the_whole_file_is_due_once_after_a_new_secret() {
    let (mut journal, _folder) = journal_of(&["plain"]);
    assert_eq!(journal.overdue_bytes(), None);
    learn(&mut journal, ONE_KEY);
    assert_eq!(journal.overdue_bytes(), Some(journal.path.metadata().unwrap().len()));
    journal.search_all();
    assert_eq!(journal.overdue_bytes(), None);
}

#[test]
fn such_searches_stop_once_they_have_cost_8_mib_more_than_the_file() {
    let (mut journal, _folder) = journal_of(&["plain"; RECENT]);
    journal.search_all();
    assert_eq!(journal.searched_again_bytes, 0, "the recent exchanges are searched anyway");
    append(&mut journal, "plain");
    journal.search_all();
    assert_eq!(journal.searched_again_bytes, journal.length);

    learn(&mut journal, ONE_KEY);
    journal.searched_again_bytes += 8 << 20;
    assert!(journal.overdue_bytes().is_some());
    journal.searched_again_bytes += 1;
    assert_eq!(journal.overdue_bytes(), None);
}

#[test]
fn a_shorter_end_leaves_nothing_of_the_old_one() {
    let (mut journal, _folder) = journal_of(&["first", "second"]);
    let second = journal.entries[1].offset;
    journal.write_at(second, &mut &b"# shorter\n"[..]).unwrap();
    assert!(std::fs::read_to_string(&journal.path).unwrap().ends_with("# (saved)\n# shorter\n"));
}

/// The file has a hole in place of the earlier exchanges, which costs nothing on Unix.
#[cfg(unix)]
#[test]
fn an_exchange_that_would_take_the_file_past_its_limit_is_counted_as_lost() {
    let (mut journal, _folder) = journal_of(&["same"]);
    let entry_length = journal.length - journal.entries[0].offset;
    journal.length = (512 << 20) - entry_length;
    append(&mut journal, "same");
    assert_eq!(journal.lost, 0);
    append(&mut journal, "same");

    let recorded = journal.finish(super::Destination::Cassette).unwrap();
    assert_eq!((recorded.saved, recorded.lost), (2, 1));
}
