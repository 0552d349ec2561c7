//! Reading, archiving, resetting and deleting, and whose history it is.

use std::fs;

use serde_json::{Value, json};
use tabtape::brain::store;

use super::{Host, World, column};
use crate::support::{eventually, repository};

#[test]
fn pages_run_backwards_with_no_gap_and_no_repeat() {
    let world = World::new();
    let mut host = world.brain();
    for turn in 1..=3 {
        world.turn(&mut host, "a", &format!("q{turn}"), &format!("a{turn}"));
    }
    for (limit, before, seqs, next) in [
        (4, None, &[3, 4, 5, 6][..], Some(3)),
        (4, Some(3), &[1, 2], None),
        (3, Some(4), &[1, 2, 3], None),
        (1, Some(99), &[6], Some(6)),
        (9, Some(1), &[], None),
    ] {
        let page =
            host.call("_read", json!({ "conversation": "a", "limit": limit, "before": before }));
        let found =
            page["messages"].as_array().unwrap().iter().map(|message| message["seq"].clone());
        assert_eq!(
            [Value::from_iter(found), page["nextBefore"].clone()],
            [json!(seqs), json!(next)]
        );
    }
    assert_eq!(host.history("a"), ["q1", "a1", "q2", "a2", "q3", "a3"]);
}

#[test]
fn no_tool_reaches_another_owner() {
    let world = World::new();
    let mut owner = world.brain();
    let (_, receipt) = world.turn(&mut owner, "a", "private", "yes");
    let elsewhere = Host::start(world.command().current_dir(world.path("home")));
    let named = Host::start(world.command().args(["--owner", "' OR 1 --"]));

    for mut stranger in [elsewhere, named] {
        assert_eq!(
            stranger.call("_list", json!({ "includeArchived": true }))["conversations"],
            json!([])
        );
        for tool in ["_read", "_archive", "_reset", "_delete"] {
            stranger.refused(
                tool,
                json!({ "conversationId": receipt["conversationId"] }),
                "no conversation",
            );
            stranger.refused(tool, json!({ "conversation": "a" }), "no conversation");
        }
        for tool in ["_status", "_cancel"] {
            stranger.refused(tool, json!({ "jobId": receipt["jobId"] }), "no job");
        }
        let (texts, own) = world.turn(&mut stranger, "a", "mine", "ok");
        assert!(texts == ["mine"] && own["conversationId"] != receipt["conversationId"]);
    }
    assert_eq!(owner.history("a"), ["private", "yes"]);
}

#[test]
fn archiving_hides_a_conversation_until_it_is_used() {
    let world = World::new();
    let mut host = world.brain();
    let labels = |host: &mut Host, arguments| {
        column(&host.call("_list", arguments)["conversations"], "conversation")
    };
    for label in ["a", "b"] {
        world.turn(&mut host, label, "q", "a");
    }
    assert_eq!(host.call("_list", json!({ "limit": 1 }))["nextOffset"], 1);
    assert_eq!(labels(&mut host, json!({ "offset": 1 })), ["a"]);

    host.call("_archive", json!({ "conversation": "a" }));
    assert_eq!(labels(&mut host, json!({})), ["b"]);
    assert_eq!(labels(&mut host, json!({ "includeArchived": true })), ["b", "a"]);
    assert_eq!(world.turn(&mut host, "a", "again", "ok").0, ["q", "a", "again"]);
    assert_eq!(labels(&mut host, json!({})), ["a", "b"]);
}

#[test]
fn reset_keeps_the_remote_session_and_delete_starts_afresh() {
    let world = World::new();
    let (mut host, label) = (world.brain(), json!({ "conversation": "a" }));
    let job = host.ask("a", "old");
    let mut asked = world.asked();
    for tool in ["_reset", "_delete"] {
        host.refused(tool, label.clone(), "queued or running job");
        host.refused(tool, json!({}), "give one of");
    }
    asked.answer("yes");
    let id = host.ended(&job, "completed")["conversationId"].take();

    assert_eq!(host.call("_reset", label.clone())["removedMessages"], 2);
    let (texts, receipt) = world.turn(&mut host, "a", "new", "ok");
    assert_eq!(
        (texts, &receipt["conversationId"], &receipt["droppedPairs"]),
        (vec!["new".into()], &id, &json!(0))
    );
    assert_eq!(host.call("_read", label.clone())["messages"][0]["seq"], 3);

    assert_eq!(host.call("_delete", json!({ "conversationId": id }))["removedMessages"], 2);
    host.refused("_read", label, "no conversation");
    host.refused("_status", job, "no job");
    assert_ne!(world.turn(&mut host, "a", "afresh", "ok").1["conversationId"], id);
}

fn is_on_disk(world: &World, text: &str) -> bool {
    fs::read_dir(world.path("home/brain")).unwrap().any(|entry| {
        let bytes = fs::read(entry.unwrap().path()).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(text)
    })
}

#[test]
fn removed_text_is_gone_from_the_disk_even_after_a_crash() {
    for tool in ["_reset", "_delete"] {
        let world = World::new();
        let mut host = world.brain();
        world.turn(&mut host, "a", "a private question", "a private answer");
        assert!(is_on_disk(&world, "a private"));
        host.call(tool, json!({ "conversation": "a" }));
        drop(host);
        assert!(!is_on_disk(&world, "a private"), "{tool}");
    }
}

#[test]
fn text_that_a_reader_keeps_on_the_disk_is_owned_up_to_and_erased_later() {
    for is_restarted in [false, true] {
        let world = World::new();
        let mut host = world.brain();
        world.turn(&mut host, "a", "a private question", "yes");
        let reader = rusqlite::Connection::open(store::path(&world.path("home/brain"))).unwrap();
        reader.execute_batch("BEGIN").unwrap();
        reader.query_row("SELECT count(*) FROM messages", [], |_| Ok(())).unwrap();

        host.refused("_delete", json!({ "conversation": "a" }), "still on the disk");
        if is_restarted {
            host = world.brain();
        }
        host.refused("_read", json!({ "conversation": "a" }), "no conversation");
        reader.execute_batch("COMMIT").unwrap();
        eventually("the text is erased", || !is_on_disk(&world, "a private"));
    }
}

#[test]
fn the_first_format_still_opens_and_a_newer_one_is_refused() {
    let world = World::new();
    let folder = world.path("home/brain");
    fs::create_dir(&folder).unwrap();
    fs::copy(repository("tests/fixtures/formats/brain-1.sqlite"), store::path(&folder)).unwrap();
    let mut host = Host::start(world.command().args(["--owner", "fixture"]));
    assert_eq!(host.history("default")[0], "Count to 30.");
    let job = json!({ "jobId": host.call("_list", json!({}))["conversations"][0]["lastJobId"] });
    assert_eq!(host.ended(&job, "completed")["result"]["model"], super::MODEL);
    drop(host);

    rusqlite::Connection::open(store::path(&folder))
        .unwrap()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    let error = String::from_utf8(world.command().output().unwrap().stderr).unwrap();
    for error in [error, store::inspect(&folder).unwrap_err().to_string()] {
        assert!(error.contains("format version 2 is newer than 1"), "{error}");
    }
}
