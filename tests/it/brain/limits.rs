//! Past each limit, the refusal names it, the history stays, and the next call works.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use tabtape::brain::store::{self, MAX_UNFINISHED, Store};

use super::{Host, World};

const MIB: usize = 1 << 20;

/// Runs `exceed` between two good turns, which must be all that is stored.
fn check(exceed: impl FnOnce(&World, &mut Host)) {
    let world = World::new();
    let mut host = Host::start(world.command().stderr(Stdio::piped()));
    world.turn(&mut host, "default", "before", "yes");
    exceed(&world, &mut host);
    world.turn(&mut host, "default", "after", "yes");
    assert_eq!(host.history("default"), ["before", "yes", "after", "yes"]);
    assert_eq!(host.call("_list", json!({}))["conversations"].as_array().unwrap().len(), 1);
}

#[test]
fn a_message_has_16_mib() {
    check(|_, host| {
        let ask =
            json!({ "name": "tabbit_brain", "arguments": { "description": "d", "prompt": "@" } });
        let message =
            json!({ "jsonrpc": "2.0", "id": "big", "method": "tools/call", "params": ask });
        let line = format!("{message}\n").replace('@', &"a".repeat(16 * MIB));
        host.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();

        let mut reply = String::new();
        host.replies.read_line(&mut reply).unwrap();
        let reply: Value = serde_json::from_str(&reply).unwrap();
        assert!(reply["id"] == "big" && reply["error"].is_object(), "{reply}");
        // The MCP library makes this refusal, and names the limit only in the log.
        let log = BufReader::new(host.process.stderr.as_mut().unwrap()).lines().next().unwrap();
        assert!(log.as_ref().unwrap().contains("16777216"), "{log:?}");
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
