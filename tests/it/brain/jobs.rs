//! The queue, cancelling and crashes, within one process and between two.

use serde_json::json;

use super::{Host, World};
use crate::mock::{Mock, Options, cookie};
use crate::support::{Server, tabtape};

#[test]
fn turns_on_a_label_queue_across_processes_while_others_run() {
    let world = World::new();
    let (mut one, mut two) = (world.brain(), world.brain());
    let first = one.ask("a", "1");
    let mut held = world.asked();
    let (second, third) = (two.ask("a", "2"), one.ask("a", "3"));

    let (texts, other) = world.turn(&mut two, "b", "beside", "ok");
    assert_eq!(texts, ["beside"]);
    assert_ne!(other["conversationId"], held.header("x-brain-conversation-id"));
    assert_eq!(
        [&first, &second, &third].map(|job| two.state(job)),
        ["running", "queued", "queued"]
    );
    assert_eq!(
        one.call("_status", json!({ "jobId": first["jobId"], "waitSeconds": 0.01 }))["state"],
        "running"
    );

    held.answer("one");
    for (sent, answer) in
        [(&["1", "one", "2"][..], "two"), (&["1", "one", "2", "two", "3"], "three")]
    {
        let mut asked = world.asked();
        assert_eq!(asked.texts(), sent);
        assert_eq!(asked.header("x-brain-conversation-id"), held.header("x-brain-conversation-id"));
        asked.answer(answer);
    }
    assert_eq!(two.ended(&third, "completed")["result"]["content"], "three");
}

#[test]
fn any_process_can_cancel_a_job_and_the_gateway_sees_it() {
    let world = World::new();
    let (mut one, mut two) = (world.brain(), world.brain());
    for is_own in [true, false] {
        let (running, queued) = (one.ask("a", "lost"), one.ask("a", "never sent"));
        let asked = world.asked();
        let canceller = if is_own { &mut one } else { &mut two };
        for job in [queued, running] {
            assert_eq!(canceller.call("_cancel", job)["state"], "cancelled");
        }
        asked.wait_for_hang_up();
    }
    let (texts, receipt) = world.turn(&mut one, "a", "kept", "yes");
    assert_eq!(texts, ["kept"]);
    assert_eq!(one.call("_cancel", json!({ "jobId": receipt["jobId"] }))["state"], "completed");
}

#[test]
fn a_host_that_abandons_a_foreground_call_cancels_its_turn() {
    let world = World::new();
    let mut host = world.brain();
    host.begin("", json!({ "description": "d", "prompt": "lost", "run_in_background": false }));
    let asked = world.asked();
    let job = json!({ "jobId": asked.header("x-request-id") });
    host.write(
        json!({ "method": "notifications/cancelled", "params": { "requestId": host.last_id } }),
    );
    asked.wait_for_hang_up();
    assert_eq!(host.state(&job), "cancelled");
}

#[test]
fn a_foreground_call_reports_progress_until_it_is_answered() {
    let world = World::new();
    let mut host = world.brain();
    let arguments = json!({ "description": "d", "prompt": "p", "run_in_background": false });
    let meta = json!({ "progressToken": "mine" });
    host.request(
        "tools/call",
        json!({ "name": "tabbit_brain", "arguments": arguments, "_meta": meta }),
    );
    let mut asked = world.asked();

    let notices = [host.message(), host.message()];
    for notice in &notices {
        assert_eq!(notice["method"], "notifications/progress");
        assert_eq!(notice["params"]["progressToken"], "mine");
    }
    assert!(notices[0]["params"]["progress"].as_f64() < notices[1]["params"]["progress"].as_f64());
    asked.answer("done");
    assert_eq!(host.result()["structuredContent"]["content"], "done");
}

#[test]
fn a_gateway_that_times_turns_itself_may_keep_one_in_its_queue() {
    let world = World::new();
    world.configure("timeout_seconds: 1");
    let mut host = world.brain();
    let queued = host.ask("a", "patient");
    let mut asked = world.asked();
    assert_eq!(asked.header("x-turn-timeout-ms"), "1000");
    world.health("x-turn-timeout-ms: supported");
    let waited = host.call("_status", json!({ "jobId": queued["jobId"], "waitSeconds": 1 }));
    assert_eq!(waited["state"], "running");

    asked.reply(504, r#"{"error": {"message": "too slow", "code": "turn_timeout"}}"#);
    assert!(host.ended(&queued, "failed")["error"].to_string().contains("no answer within 1 s"));
}

#[test]
fn a_locked_history_holds_up_only_the_calls_that_need_it() {
    let world = World::new();
    let mut host = world.brain();
    let other = rusqlite::Connection::open(world.path("home/brain/history.sqlite")).unwrap();
    other.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    host.begin("", json!({ "description": "d", "prompt": "p" }));
    let blocked = host.last_id;

    for _ in 0..20 {
        host.request("ping", json!({}));
        assert_eq!(host.message()["id"], host.last_id);
    }
    other.execute_batch("COMMIT").unwrap();
    let reply = host.message();
    assert!(reply["id"] == blocked && reply["result"]["isError"] == false, "{reply}");
}

#[test]
fn a_crash_interrupts_its_own_jobs_and_frees_the_label() {
    let world = World::new();
    let (mut doomed, mut survivor) = (world.brain(), world.brain());
    let (_, finished) = world.turn(&mut doomed, "a", "kept", "yes");
    let (running, queued) = (doomed.ask("a", "lost"), doomed.ask("a", "lost too"));
    let _held = world.asked();
    let waiting = survivor.ask("a", "next");
    drop(doomed);

    let mut asked = world.asked();
    assert_eq!(asked.texts(), ["kept", "yes", "next"]);
    let mut restarted = world.brain();
    assert_eq!(
        [&running, &queued, &waiting].map(|job| restarted.state(job)),
        ["interrupted", "interrupted", "running"]
    );
    assert_eq!(restarted.ended(&finished, "completed")["result"], finished);
    asked.answer("done");
    restarted.ended(&waiting, "completed");
    assert_eq!(std::fs::read_dir(world.path("home/brain/workers")).unwrap().count(), 2);
}

#[test]
fn the_server_ends_when_its_host_does() {
    let world = World::new();
    let mut host = world.brain();
    let job = host.ask("a", "lost");
    let asked = world.asked();
    drop(host.process.stdin.take());
    assert!(host.process.wait().unwrap().success());
    asked.wait_for_hang_up();
    assert_eq!(world.brain().state(&job), "interrupted");
}

#[tokio::test(flavor = "multi_thread")]
async fn time_in_the_real_gateways_queue_does_not_count_against_a_job() {
    // A turn takes about a tenth of a second, so the last of these jobs waits for over six.
    let pace = std::time::Duration::from_millis(4);
    let mock = Mock::start(Options { pace, ..Options::default() }).await;
    let world = World::new();
    world.configure("{model: Default, timeout_seconds: 3}");
    let mut serve = tabtape(world.folder.path());
    serve.args(["serve", "--upstream", &mock.url, "--max-turns", "1"]);
    let gateway = Server::start(serve.env("TABBIT_COOKIE", cookie()));

    let mut host = Host::start(world.command().env("TABBIT_GATEWAY_URL", &gateway.url));
    let jobs = Vec::from_iter((0..64).map(|label| host.ask(&label.to_string(), "Count.")));
    for job in jobs {
        host.ended(&job, "completed");
    }
    assert_eq!(mock.chats().len(), 64);
}
