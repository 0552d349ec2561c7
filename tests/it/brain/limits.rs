//! Past each limit, the refusal names it, the history stays, and the next call works.

use std::io::Write;

use serde_json::json;
use tabtape::brain::store::{self, MAX_UNFINISHED, Store};

use super::{Host, World, column};

const MIB: usize = 1 << 20;

/// Runs `exceed` between two good turns, which must be all that is stored.
fn check(exceed: impl FnOnce(&World, &mut Host)) {
    let world = World::new();
    let mut host = world.brain();
    world.turn(&mut host, "default", "before", "yes");
    exceed(&world, &mut host);
    world.turn(&mut host, "default", "after", "yes");
    assert_eq!(host.history("default"), ["before", "yes", "after", "yes"]);
    assert_eq!(host.call("_list", json!({}))["conversations"].as_array().unwrap().len(), 1);
}

#[test]
fn a_request_that_cannot_be_read_is_answered_wherever_its_id_stands() {
    check(|_, host| {
        let long = "a".repeat(16 * MIB);
        let deep = format!("\", \"x\": {}{}, \"y\": \"", "[".repeat(999), "]".repeat(999));
        let call = r#""method": "tools/call", "params": {"arguments": {"id": 1, "prompt": "@"}}"#;
        for (version, prompt, why) in [
            ("2.0", &*long, "limit of 16777216 bytes"),
            // What JavaScript writes for a string that was cut inside an emoji.
            ("2.0", r"\ud83d", "escape"),
            ("2.0", &deep, "recursion limit"),
            ("1.0", "p", "cannot be read"),
        ] {
            let rest = format!(r#""jsonrpc": "{version}", {}"#, call.replace('@', prompt));
            for line in [format!(r#"{{"id": "x", {rest}}}"#), format!(r#"{{{rest}, "id": "x"}}"#)] {
                writeln!(host.process.stdin.as_mut().unwrap(), "{line}").unwrap();
                let reply = host.message();
                assert_eq!(reply["id"], "x");
                assert!(reply["error"]["message"].to_string().contains(why), "{reply}");
            }
        }
    });
}

#[test]
fn a_whole_number_may_be_written_with_a_fraction() {
    check(|_, host| {
        let read = json!({ "conversation": "default", "limit": 1.0, "before": 2.0 });
        assert_eq!(column(&host.call("_read", read)["messages"], "content"), ["before"]);
        assert_eq!(host.call("_list", json!({ "offset": 1.0 }))["conversations"], json!([]));
        assert_eq!(host.call("_list", json!({ "offset": 0.0 })), host.call("_list", json!({})));
        for limit in [1.5, -1.0] {
            host.refused("_list", json!({ "limit": limit }), "not a whole number");
        }
    });
}

#[test]
fn a_reply_has_16_mib_whether_or_not_it_states_its_length() {
    check(|world, host| {
        let length = 16 * MIB + 1;
        for (header, sent) in
            [(format!("content-length: {length}"), 0), ("connection: close".into(), length)]
        {
            let job = host.ask("default", "lost");
            let mut asked = world.asked();
            let reply = format!("HTTP/1.1 200 OK\r\n{header}\r\n\r\n{}", " ".repeat(sent));
            asked.socket.get_mut().write_all(reply.as_bytes()).unwrap();
            let error = host.ended(&job, "failed")["error"].to_string();
            assert!(error.contains("limit of 16777216 bytes"), "{error}");
        }
    });
}

#[test]
fn a_name_has_500_characters_and_the_settings_1_mib() {
    check(|world, host| {
        let ask = json!({ "description": "d", "prompt": "p" });
        for argument in ["conversation", "description", "model"] {
            let mut ask = ask.clone();
            ask[argument] = "名".repeat(501).into();
            host.refused("", ask, &format!("`{argument}` needs 1 to 500 characters"));
        }
        world.configure(&"#".repeat(MIB + 1));
        host.refused("", ask, "brain.yaml: the file is over the limit of 1048576 bytes");
        world.configure(&format!("model: {}", "名".repeat(500)));
    });
}

#[test]
fn a_page_has_200_entries_and_leads_to_the_rest() {
    let world = World::new();
    let mut host = world.brain();
    world.turn(&mut host, "a", "q", "a");
    let more = "
        CREATE TEMP TABLE n AS
            WITH RECURSIVE n(seq) AS (SELECT 3 UNION SELECT seq + 1 FROM n WHERE seq < 202)
            SELECT seq FROM n;
        INSERT INTO messages SELECT id, seq, 'user', '', '', '', '' FROM n, conversations;
        INSERT INTO conversations SELECT seq, owner, seq, 0, 0, 0, '', '' FROM n, conversations;";
    let history = rusqlite::Connection::open(store::path(&world.path("home/brain"))).unwrap();
    history.execute_batch(more).unwrap();

    for (tool, arguments, entries, next, place) in [
        ("_read", json!({ "limit": 201, "conversation": "a" }), "messages", "nextBefore", 3),
        ("_list", json!({ "limit": u32::MAX }), "conversations", "nextOffset", 200),
    ] {
        let page = host.call(tool, arguments);
        assert_eq!((page[entries].as_array().unwrap().len(), &page[next]), (200, &json!(place)));
    }
}

#[test]
fn the_queue_of_one_owner_is_bounded() {
    let folder = tempfile::tempdir().unwrap();
    let open = |owner: &str| Store::open(folder.path(), owner.into()).unwrap();
    let mut store = open("ann");
    let jobs = Vec::from_iter((0..MAX_UNFINISHED).map(|_| store.enqueue("a", "d").unwrap()));
    assert!(
        store.enqueue("b", "d").unwrap_err().to_string().contains("limit of 256 unfinished jobs")
    );
    open("bob").enqueue("a", "d").unwrap();
    store.cancel(&jobs[7].job_id).unwrap();
    store.enqueue("b", "d").unwrap();
}
